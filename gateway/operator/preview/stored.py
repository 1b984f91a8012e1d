"""The previews of stored calls. A stored call never changes, and open views ask again every few seconds."""

from threading import Lock
from typing import NamedTuple

from cachetools import TTLCache, cached

from gateway.base.folding import fold_words
from gateway.operator.preview.layout import preview_of
from gateway.operator.preview.model import Preview
from gateway.operator.services import Services

_KEPT_SECONDS = 600
_GIST = 160  # characters
_PER_ROW = 40  # A row is about as much work as this many characters.


class Outline(NamedTuple):
    """What a list needs of a call. It is small, so a whole list's outlines stay in memory."""

    gist: str  # Just enough to tell the rows of a list apart. Nothing is approved from a list.
    words: str  # All that a search looks at, folded.
    cost: int  # It grows with the work of making this, so that a search can bound its own.


def _by_id(_: Services, approval_id: str) -> str:
    return approval_id


@cached(TTLCache[str, Preview | None](4, _KEPT_SECONDS), key=_by_id, lock=Lock())
def preview_for(gateway: Services, approval_id: str) -> Preview | None:
    """None if the call cannot be shown whole, or is no longer kept."""
    if (stored := gateway.approvals.stored_call(approval_id)) is None:
        return None
    call = {key: value for key, value in stored.shown.items() if key != "content"}
    return preview_of(call, stored.body, gateway.approvals.get(approval_id).rules)


@cached(TTLCache(32 * 2**20, _KEPT_SECONDS, getsizeof=lambda each: each.cost), key=_by_id, lock=Lock())
def outline_for(gateway: Services, approval_id: str) -> Outline:
    if (preview := preview_for(gateway, approval_id)) is None:
        return Outline("", "", _GIST * _PER_ROW)
    rows = preview.rows()
    texts = [
        *(text for row in rows for text in (row.value, *row.means)),
        *(line.text for section in preview.sections for line in section.diff),
        *(section.source or "" for section in preview.sections),
    ]
    gist = "  ·  ".join((" / ".join(row.means) or row.value)[:_GIST] for row in rows[:3])
    words = fold_words("\n".join(texts))
    return Outline(
        gist if len(gist) < _GIST else f"{gist[:_GIST]}…", words, len(words) + _PER_ROW * (len(texts) + 10)
    )
