"""The previews of stored calls. A stored call never changes, and open views ask again every few seconds."""

from collections import defaultdict
from threading import Lock
from typing import NamedTuple

from cachetools import TTLCache, cached

from gateway.base.folding import fold_words
from gateway.operator.preview.layout import preview_of
from gateway.operator.preview.model import Preview
from gateway.operator.services import Services
from gateway.upstream.http.request import PASSED_HEADERS

_KEPT_SECONDS = 600
_GIST = 160  # characters
_LONGEST_COMPARED = 10_000  # A longer file is compared by its digest.
_NEW_EACH_TIME = ("Date", "Message-Id")
_SELECT_NOTHING = PASSED_HEADERS | {"content-type"}
_PER_ROW = 40  # A row is about as much work as this many characters.


class Outline(NamedTuple):
    """What a list or a comparison needs of a call. It is small, so a whole list's outlines stay in memory."""

    gist: str  # Just enough to tell the rows of a list apart. Nothing is approved from a list.
    words: str  # All that a search looks at, folded.
    decoded: dict[
        str, str
    ]  # Its fields, to compare calls by. It is empty unless they hold a mail or the like.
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
        return Outline("", "", {}, _GIST * _PER_ROW)
    rows = preview.rows()
    texts = [
        *(text for row in rows for text in (row.value, *row.means)),
        *(line.text for section in preview.sections for line in section.diff),
        *(section.source or "" for section in preview.sections),
    ]
    gist = "  ·  ".join((" / ".join(row.means) or row.value)[:_GIST] for row in rows[:3])
    words = fold_words("\n".join(texts))
    decoded = _by_name(preview) if len(preview.sections) > 1 else {}
    cost = len(words) + _PER_ROW * (len(texts) + 10) + sum(map(len, (*decoded, *decoded.values())))
    return Outline(gist if len(gist) < _GIST else f"{gist[:_GIST]}…", words, decoded, cost)


def _by_name(preview: Preview) -> dict[str, str]:
    """An agent writes a mail anew for each try, with another boundary, date and id. Those are left out."""
    values = defaultdict(list)
    for row in preview.context:  # A header may choose the account that sends it.
        if row.name.startswith("headers.") and row.name.removeprefix("headers.") not in _SELECT_NOTHING:
            values[row.name].append(row.value)
    for section in preview.sections:
        for row in (*section.head, *section.rest):
            if not (section.source and row.name in _NEW_EACH_TIME):
                values[row.name].append(row.value)
        is_short = section.text is not None and len(section.text) <= _LONGEST_COMPARED
        if text := section.text if is_short or not section.sha256 else f"SHA-256 {section.sha256}":
            values[str(section.source) if section.kind == "file" else "text"].append(text)
        for line in section.diff:
            values[line.change].append(line.text)
    return {name: "\n".join(each) for name, each in values.items()}
