"""How many texts came from people, and how many the agent wrote, over time.

The cost does not grow with the number of texts, because most are read from the index's counts by minute.
Only two kinds are counted one by one: the newest, and those that a later record may release or settle.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from sqlalchemy import CompoundSelect, bindparam, func, literal_column, select, union_all

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.diagnosis.provenance.history.search import Search
from gateway.diagnosis.provenance.history.tables import Part, Sql, Statement, one_of, through
from gateway.diagnosis.provenance.history.timeline import END_OF_TIME, newest
from gateway.diagnosis.provenance.index.store import CANNOT_CHANGE, MINUTE

_SLOTS = 48
_PEOPLE = (Origin.OPERATOR, Origin.TERMINAL, Origin.EXTERNAL)
_ONE_MINUTE = timedelta(minutes=1)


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


def activity(search: Search, until: datetime, span: timedelta) -> Activity:
    """Slots begin on whole minutes. A held text has not reached the agent, so it is no input yet."""
    end = _minute_after(until)
    edges = [_minute_after(end - span * (1 - step / _SLOTS) - _ONE_MINUTE) for step in range(_SLOTS + 1)]
    one_by_one = search.select(_uncounted) + search.select(_changeable, since=timestamp(edges[0]))

    def counts(since: str, before: str) -> Counter[str]:
        since, before, found = since[:MINUTE], before[:MINUTE], Counter[str]()
        rows = [(origin, count) for minute, origin, count in one_by_one if since <= minute < before]
        for origin, count in rows + search.select(_counted, since=since, before=before):
            found[origin] += int(count)
        return found

    slots = []
    for since, before in pairwise(map(timestamp, edges)):
        found = counts(since, before)
        people = sum(found[origin] for origin in _PEOPLE)
        slots.append(Slot(since, people, found[Origin.UNVERIFIED], found[Origin.AGENT]))
    last = next((each.time for each in newest(replace(search, sees_held=False), _PEOPLE, None, 1)), None)
    whole_minutes = timestamp(_minute_after(datetime.fromisoformat(last))) if last else ""
    before_those = sum(count for (count,) in search.select(_own, since=last or "", before=whole_minutes))
    return Activity(slots, last, before_those + counts(whole_minutes, END_OF_TIME)[Origin.AGENT])


def _minute_after(time: datetime) -> datetime:
    return time.replace(second=0, microsecond=0) + _ONE_MINUTE


def _counted(part: Part) -> CompoundSelect[Any]:
    m = part.minutes.c
    within = select(m.origin, func.sum(m.count)).group_by(m.origin)
    within = within.where(m.minute >= bindparam("since"), m.minute < bindparam("before"))
    return union_all(within.where(m.agent == bindparam("agent")), within.where(m.agent.is_(None)))


def _uncounted(part: Part) -> Statement:
    t = part.texts.c
    is_newer = t.id > select(func.coalesce(func.max(part.minutes.c.last_id), 0)).scalar_subquery()
    found = _by_minute(part, t.origin).where(is_newer, literal_column(CANNOT_CHANGE), part.is_for_the_agent)
    return found.with_hint(part.texts, "NOT INDEXED", "sqlite")


def _changeable(part: Part) -> CompoundSelect[Any]:
    t = part.texts.c
    heard = _by_minute(part, part.origin).where(t.time >= bindparam("since"), t.folded != "", ~part.is_held)
    unverified = through(heard, part.texts, "timeline").where(t.origin == "unverified", t.hold.is_(None))
    return union_all(
        unverified.where(t.agent == bindparam("agent")),
        unverified.where(t.agent.is_(None)),
        through(heard, part.texts, "held").where(t.hold.is_not(None), part.is_for_the_agent),
    )


def _by_minute(part: Part, origin: Sql) -> Statement:
    columns = func.substr(part.texts.c.time, 1, MINUTE).label("minute"), origin.label("settled_origin")
    return select(*columns, func.count()).group_by(*(literal_column(each.name) for each in columns))


def _own(part: Part) -> Statement:
    t = part.texts.c
    own = select(func.count()).where(t.agent == bindparam("agent"), one_of(t.origin, [Origin.AGENT]))
    return own.where(t.time >= bindparam("since"), t.time < bindparam("before"))
