"""One agent's texts in time order, and their number over time.

Every query is a range of the index on agent, origin and time, so no query scans the whole log.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, product
from typing import Any

from sqlalchemy import bindparam, func, or_, select, union_all

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.diagnosis.provenance.history.search import Passage, Search, latest_passages
from gateway.diagnosis.provenance.history.store import Part, Sql, Statement, one_of, through

_SLOTS = 48
_LONGEST_TEXT = 4000
_PEOPLE = (Origin.OPERATOR, Origin.TERMINAL, Origin.EXTERNAL)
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
    """Return a page of texts and the next page's cursor. Raises KeyError if the cursor is malformed."""
    found = _newest(search, (origin,) if origin else tuple(Origin), after, limit + 1)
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
        people = sum(heard[origin] for origin in _PEOPLE)
        own = _written(search, since, before) + heard[Origin.AGENT]
        slots.append(Slot(since, people, heard[Origin.UNVERIFIED], own))
    last = next((passage.time for passage in _newest(search.within(sees_held=False), _PEOPLE, None, 1)), None)
    return Activity(slots, last, _written(search, last or "", _END_OF_TIME))


def _newest(search: Search, origins: tuple[Origin, ...], after: str | None, limit: int) -> list[Passage]:
    time, given = _position(after)
    found: list[Passage] = []
    # A messenger's input names no agent, and a prompt that arrived unverified may have been settled since.
    for reader, arrived_as in product({search.scope.agent, None}, {*origins, Origin.UNVERIFIED}):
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
        # A row with no text only marks a turn, but a compaction is worth seeing without its summary.
        or_(t.folded != "", t.origin == "summary"),
        one_of(part.origin, origins),
    )


def _position(cursor: str | None) -> tuple[str, int]:
    time, _, given = (cursor or f"{_END_OF_TIME}~0").partition("~")
    if not (time.isascii() and given.isdecimal() and len(given) < 7):
        raise KeyError(cursor)
    return time, int(given)


def _heard(search: Search, since: str, before: str) -> Counter[str]:
    heard: Counter[str] = Counter()
    for origin, count in search.store.select_all(
        _count_inputs, agent=search.scope.agent, since=since, before=before
    ):
        heard[origin] += count
    return heard


def _written(search: Search, since: str, before: str) -> int:
    counts = search.store.select_all(_count_own, agent=search.scope.agent, since=since, before=before)
    return sum(count for (count,) in counts)


def _count_inputs(part: Part) -> Statement:
    t = part.texts.c
    inputs = through(select(part.origin.label("origin")), part.texts, "timeline").where(
        one_of(t.origin, (*_PEOPLE, Origin.UNVERIFIED)), _in_slot(part), t.folded != "", ~part.is_held
    )
    heard = union_all(inputs.where(t.agent == bindparam("agent")), inputs.where(t.agent.is_(None))).subquery()
    return select(heard.c.origin, func.count()).group_by(heard.c.origin)


def _count_own(part: Part) -> Statement:
    t = part.texts.c
    return select(func.count()).where(t.agent == bindparam("agent"), t.origin == "agent", _in_slot(part))


def _in_slot(part: Part) -> Sql:
    return (part.texts.c.time >= bindparam("since")) & (part.texts.c.time < bindparam("before"))


def _item(search: Search, passage: Passage) -> dict[str, Any]:
    item = passage.as_json(passage.text[:_LONGEST_TEXT]) | {"cut": max(0, len(passage.text) - _LONGEST_TEXT)}
    if passage.role == "call" and (verdict := search.store.fact("verdict", str(item.get("call")))):
        item["verdict"] = verdict
    return item
