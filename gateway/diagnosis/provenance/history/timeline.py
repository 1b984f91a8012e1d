"""One agent's texts in time order, and their number over time.

Every query is a range of the index on agent, origin and time, so no query scans the whole log.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise, product
from typing import Any

from sqlalchemy import CompoundSelect, bindparam, func, literal_column, or_, select, union_all

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.base.web.problem import UnknownCursor
from gateway.diagnosis.provenance.history.search import Passage, Search, latest_passages
from gateway.diagnosis.provenance.history.tables import Part, Sql, Statement, one_of, through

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
    """Return a page of texts and the next page's cursor. A malformed cursor raises UnknownCursor."""
    found = _newest(search, (origin,) if origin else tuple(Origin), after, limit + 1)
    items = [_item(search, passage) for passage in found[:limit]]
    if len(found) <= limit:
        return items, None
    # A row's id changes when it is indexed, so the cursor is a time and how many of that time were given.
    time, given = _position(after)
    last = found[limit - 1].time
    given_of_last = sum(each.time == last for each in found[:limit]) + (given if last == time else 0)
    return items, f"{last}~{given_of_last}"


def activity(search: Search, until: datetime, span: timedelta) -> Activity:
    """A held text has not reached the agent, so it is no input yet."""
    edges = [timestamp(until - span * (1 - step / _SLOTS)) for step in range(_SLOTS + 1)]
    slots = []
    for since, before in pairwise(edges):
        counts: Counter[str] = Counter()
        for origin, count in search.select(_count_all, since=since, before=before):
            counts[origin] += count
        people = sum(counts[origin] for origin in _PEOPLE)
        slots.append(Slot(since, people, counts[Origin.UNVERIFIED], counts[Origin.AGENT]))
    last = next((each.time for each in _newest(replace(search, sees_held=False), _PEOPLE, None, 1)), None)
    own_since = search.select(_count_own, since=last or "", before=_END_OF_TIME)
    return Activity(slots, last, sum(count for _, count in own_since))


def _newest(search: Search, origins: tuple[Origin, ...], after: str | None, limit: int) -> list[Passage]:
    time, given = _position(after)
    found: list[Passage] = []
    # A messenger's input names no agent, and a prompt that arrived unverified may have been settled since.
    for reader, arrived_as in product({search.agent, None}, {*origins, Origin.UNVERIFIED}):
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
        raise UnknownCursor
    return time, int(given)


def _count_all(part: Part) -> CompoundSelect[Any]:
    """Count the inputs by origin, and the agent's own texts."""
    t = part.texts.c
    inputs = through(select(part.origin.label("origin")), part.texts, "timeline").where(
        one_of(t.origin, (*_PEOPLE, Origin.UNVERIFIED)), _in_slot(part), t.folded != "", ~part.is_held
    )
    heard = union_all(inputs.where(t.agent == bindparam("agent")), inputs.where(t.agent.is_(None))).subquery()
    return union_all(select(heard.c.origin, func.count()).group_by(heard.c.origin), _count_own(part))


def _count_own(part: Part) -> Statement:
    t = part.texts.c
    counted: Statement = select(literal_column("'agent'"), func.count())
    return counted.where(t.agent == bindparam("agent"), one_of(t.origin, [Origin.AGENT]), _in_slot(part))


def _in_slot(part: Part) -> Sql:
    return (part.texts.c.time >= bindparam("since")) & (part.texts.c.time < bindparam("before"))


def _item(search: Search, passage: Passage) -> dict[str, Any]:
    item = passage.as_json(passage.text[:_LONGEST_TEXT]) | {"cut": max(0, len(passage.text) - _LONGEST_TEXT)}
    if passage.role == "call" and (verdict := search.store.fact("verdict", str(item.get("call")))):
        item["verdict"] = verdict
    return item
