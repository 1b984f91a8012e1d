"""One agent's texts in time order.

Every query is a range of the index on agent, origin and time, so no query scans the whole log.
"""

from datetime import UTC, datetime
from itertools import product
from typing import Any

from sqlalchemy import bindparam, or_

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.base.web.problem import UnknownCursor
from gateway.diagnosis.provenance.history.search import Passage, Search, latest_passages
from gateway.diagnosis.provenance.history.tables import Part, Statement, one_of

_LONGEST_TEXT = 4000
END_OF_TIME = "9"


def page(
    search: Search, origin: Origin | None, after: str | None, limit: int
) -> tuple[list[dict[str, Any]], str | None]:
    """Return a page of texts and the next page's cursor. A malformed cursor raises UnknownCursor."""
    found = newest(search, (origin,) if origin else tuple(Origin), after, limit + 1)
    items = [_item(search, passage) for passage in found[:limit]]
    if len(found) <= limit:
        return items, None
    # A row's id changes when it is indexed, so the cursor is a time and how many of that time were given.
    time, given = _position(after)
    last = found[limit - 1].time
    given_of_last = sum(each.time == last for each in found[:limit]) + (given if last == time else 0)
    return items, f"{last}~{given_of_last}"


def cursor_at(time: datetime) -> str:
    """The cursor of the page that begins with the last text up to this time."""
    try:
        return f"{timestamp(time.astimezone(UTC))}~0"
    except OverflowError:
        raise UnknownCursor from None


def newest(search: Search, origins: tuple[Origin, ...], after: str | None, limit: int) -> list[Passage]:
    time, given = _position(after)
    found: list[Passage] = []
    # A messenger's input names no agent, and a prompt that arrived unverified may have been settled since.
    # The gateway's own words are not kept, so its rows would all be read only to be passed over.
    for reader, arrived_as in product({search.agent, None}, {*origins, Origin.UNVERIFIED} - {Origin.GATEWAY}):
        found += search.newest(
            _range, origins, reader=reader, arrived_as=arrived_as.value, time=time, limit=limit + given
        )
    return sorted(found, key=lambda each: each.order, reverse=True)[given : given + limit]


def _range(part: Part, origins: tuple[Origin, ...]) -> Statement:
    t = part.texts.c
    return latest_passages(part, "timeline").where(
        part.same(t.agent, bindparam("reader")),
        t.origin == bindparam("arrived_as"),
        t.time <= bindparam("time"),
        # A row with no text only marks a turn, unless it is a compaction, or a call that is no check.
        or_(t.folded != "", t.origin == "summary", (t.role == "call") & (t.tool != "")),
        one_of(part.origin, origins),
    )


def _position(cursor: str | None) -> tuple[str, int]:
    time, _, given = (cursor or f"{END_OF_TIME}~0").partition("~")
    if not (time.isascii() and given.isdecimal() and len(given) < 7):
        raise UnknownCursor
    return time, int(given)


def _item(search: Search, passage: Passage) -> dict[str, Any]:
    item = passage.as_json(passage.text[:_LONGEST_TEXT]) | {"cut": max(0, len(passage.text) - _LONGEST_TEXT)}
    if passage.role == "call" and (verdict := search.store.fact("verdict", str(item.get("call")))):
        item["verdict"] = verdict
    return item
