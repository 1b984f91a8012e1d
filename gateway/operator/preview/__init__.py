"""A call that waits for approval, decoded for a person.

- A preview is for reading. The verdict and the approval rest on the call itself, never on this.
- No value is left out in silence. Each is shown, or decoded and shown, or named as a file that is not.
- What has more than one reading is shown as it was written, or in all of its readings.
- The work is bounded. A call that is too large to show whole has no preview, and the page cannot approve it.
"""

from threading import Lock

from cachetools import TTLCache, cached

from gateway.operator.preview.layout import preview_of
from gateway.operator.preview.model import Preview, Row, Section
from gateway.operator.services import Services

__all__ = ["Preview", "Row", "Section", "preview_for", "preview_of"]


def _size(preview: Preview | None) -> int:
    return 1000 + (len(preview.model_dump_json()) if preview else 0)


# A stored call never changes, and lists and searches ask for the same ones every few seconds.
@cached(TTLCache(16 * 2**20, ttl=600, getsizeof=_size), key=lambda _, approval_id: approval_id, lock=Lock())
def preview_for(gateway: Services, approval_id: str) -> Preview | None:
    """None if the call cannot be shown whole, or is no longer kept."""
    if (stored := gateway.approvals.stored_call(approval_id)) is None:
        return None
    call = {key: value for key, value in stored.shown.items() if key != "content"}
    return preview_of(call, stored.body, gateway.approvals.get(approval_id).rules)
