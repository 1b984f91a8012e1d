"""One agent's texts in time order, and their number over time.

Every query is a range of the index on agent, origin and time, so no query scans the whole log.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, product
from typing import Any

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.search import HELD, ORIGIN, Passage, Search

_SLOTS = 48
_LONGEST_TEXT = 4000
_PEOPLE = (Origin.OPERATOR, Origin.TERMINAL, Origin.EXTERNAL)
_RANGE = "t.agent IS :agent AND t.origin = :arrived_as"
# A row with no text only marks a turn, but a compaction is worth seeing without its summary.
_SAYS_SOMETHING = "(t.folded != '' OR t.origin = 'summary')"
_END_OF_TIME = "9"


@dataclass
class Slot:
    start: str
    input: int
    unverified: int
    own: int


@dataclass
class Activity:
    slots: list[Slot]
    last_input: str | None
    own_since: int  # the texts that the agent has written since then


def page(
    search: Search, origin: Origin | None, after: str | None, limit: int
) -> tuple[list[dict[str, Any]], str | None]:
    """Raises KeyError on a false cursor."""
    found = _newest(search, [origin] if origin else list(Origin), after, limit + 1)
    items = [_item(search, passage) for passage in found[:limit]]
    if len(found) <= limit:
        return items, None
    # A row's id changes when it is indexed, so the cursor is a time and how many of that time were given.
    time, given = _position(after)
    last = found[limit - 1].time
    return (
        items,
        f"{last}~{sum(each.time == last for each in found[:limit]) + (given if last == time else 0)}",
    )


def activity(search: Search, until: datetime, span: timedelta) -> Activity:
    """A held text has not reached the agent, so it is no input yet."""
    edges = [timestamp(until - span * (1 - step / _SLOTS)) for step in range(_SLOTS + 1)]
    slots = []
    for since, before in pairwise(edges):
        heard = _heard(search, since, before)
        people = sum(heard.get(origin, 0) for origin in _PEOPLE)
        own = _written(search, since, before) + heard.get(Origin.AGENT, 0)
        slots.append(Slot(since, people, heard.get(Origin.UNVERIFIED, 0), own))
    last = next((passage.time for passage in _newest(search, list(_PEOPLE), None, 1, f"NOT {HELD}")), None)
    return Activity(slots, last, _written(search, last or "", _END_OF_TIME))


def _newest(
    search: Search, origins: list[Origin], after: str | None, limit: int, only: str = "TRUE"
) -> list[Passage]:
    time, given = _position(after)
    wanted = ", ".join(f"'{origin}'" for origin in origins)
    where = f"""{_RANGE} AND t.time <= :time AND {_SAYS_SOMETHING} AND {ORIGIN} IN ({wanted}) AND {only}
                ORDER BY t.time DESC, t.id DESC LIMIT {limit + given}"""
    found: list[Passage] = []
    # A prompt that arrived unverified may have been settled since.
    for part, agent, arrived_as in product(store.PARTS, _readers(search), {*origins, Origin.UNVERIFIED}):
        values = {"agent": agent, "arrived_as": arrived_as.value, "time": time}
        found += search.passages(part, f"{part}.texts t INDEXED BY timeline", where, values)
    return sorted(found, key=lambda each: each.order, reverse=True)[given : given + limit]


def _position(cursor: str | None) -> tuple[str, int]:
    time, _, given = (cursor or f"{_END_OF_TIME}~0").partition("~")
    if not (time.isascii() and given.isdecimal() and len(given) < 7):
        raise KeyError(cursor)
    return time, int(given)


def _readers(search: Search) -> set[str | None]:
    """A messenger's input names no agent, and is every agent's."""
    return {search.scope.agent, None}


def _heard(search: Search, since: str, before: str) -> dict[str, int]:
    arrived = ", ".join(f"'{origin}'" for origin in (*_PEOPLE, Origin.UNVERIFIED))
    each = [
        f"""SELECT {ORIGIN} AS origin FROM {part}.texts t INDEXED BY timeline
            WHERE t.agent IS {agent} AND t.origin IN ({arrived})
            AND t.time >= :since AND t.time < :before AND t.folded != '' AND NOT {HELD}"""
        for part, agent in product(store.PARTS, (":agent", "NULL"))
    ]
    counted = f"SELECT origin, count(*) FROM ({' UNION ALL '.join(each)}) heard GROUP BY origin"
    return dict(search.db.execute(counted, {"agent": search.scope.agent, "since": since, "before": before}))


def _written(search: Search, since: str, before: str) -> int:
    counted = store.in_both(
        "SELECT count(*) FROM {part}.texts WHERE agent = ?1 AND origin = 'agent' AND time >= ?2 AND time < ?3"
    )
    return sum(count for (count,) in search.db.execute(counted, (search.scope.agent, since, before)))


def _item(search: Search, passage: Passage) -> dict[str, Any]:
    item = passage.as_json(passage.text[:_LONGEST_TEXT]) | {"cut": max(0, len(passage.text) - _LONGEST_TEXT)}
    if passage.role == "call" and (verdict := search.fact("verdict", str(item.get("call")))):
        item["verdict"] = verdict
    return item
