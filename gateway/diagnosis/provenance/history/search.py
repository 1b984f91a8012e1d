"""Finding texts in the index. Every query for texts goes through `Search`, which adds the scope to it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice, repeat, starmap
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import FromClause, String, bindparam, case, cast, func, select

from gateway.base.origin import PEOPLE, Origin
from gateway.diagnosis.matching import occurs
from gateway.diagnosis.provenance.history.tables import (
    Part,
    Query,
    Scan,
    Statement,
    one_of,
    parts_of,
    through,
)
from gateway.diagnosis.provenance.index.packing import Packed, unpack, unpack_folded
from gateway.diagnosis.provenance.index.store import Row, Store, Tally

_ORDER = attrgetter("order")
_SENDERS = (*PEOPLE, Origin.UNVERIFIED, Origin.EXTERNAL)
_COUNTED_IN_FULL = 1000  # hits, after those that are returned
_ENOUGH = 100  # If there are more, counting those of one origin stops at so many.
_PADDING = 10**15  # With this added, ids have one length, and sort as texts as they do as numbers.


@dataclass
class Passage:
    """One text that a search has found."""

    id: int
    time: str
    origin: str
    hold: str | None  # It is set if the text was withheld, and has not been released.
    agent: str | None
    session: str | None
    subagent: str | None
    role: str
    tool: str | None
    chain: str | None
    seq: int | None
    call: str | None
    place: str | None
    packed_folded: Packed
    packed_text: Packed
    echo: bool = False

    @property
    def order(self) -> tuple[str, int]:
        return self.time, self.id

    @property
    def label(self) -> str:
        return Origin.ECHO.value if self.echo else self.origin

    @cached_property
    def text(self) -> str:
        return unpack(self.packed_text)

    @cached_property
    def folded(self) -> str:
        return unpack_folded(self.packed_folded, self.packed_text)

    def as_json(self, text: str) -> dict[str, Any]:
        known: dict[str, Any] = {
            "agent": self.agent,
            "session": self.session,
            "subagent": self.subagent,
            "tool": self.tool,
        }
        known |= {"chain": self.chain, "call": self.call, "arrived_as": self.origin if self.echo else None}
        known |= {"seq": self.seq}
        said = {"origin": self.label, "time": self.time or None, "role": self.role, "text": text}
        held = {"held": True, "hold": self.hold} if self.hold else {}
        place: dict[str, Any] = json.loads(self.place or "{}")
        return said | {key: value for key, value in known.items() if value} | place | held


class Hits(NamedTuple):
    passages: list[Passage]  # in time order
    rest: Counter[str]  # These later hits were only counted, by origin.
    at_least: set[str]  # These origins have so many that the counting stopped.


@dataclass(frozen=True)
class Search:
    """A store, and the scope in which it is searched."""

    store: Store
    agent: str | None = None  # None stands for every agent.
    sees_held: bool = True
    before: str | None = None

    @property
    def parts(self) -> list[Part]:
        return parts_of(self.store.dialect, self.store.prefixes)

    def tallies(self) -> defaultdict[str, Tally]:
        """Count what is on record, by kind. What names no agent counts for all of them."""
        found: defaultdict[str, Tally] = defaultdict(Tally)
        for prefix in self.store.prefixes:
            for agent, what, *tally in self.store.execute(f"SELECT * FROM {prefix}tally"):
                if self.agent is None or agent in (self.agent, ""):
                    found[what].add(*tally)
        return found

    def select(self, query: Query, **values: Any) -> list[Row]:
        """Run a query on every part. It gets the parameter `agent`, and must keep to the scope itself."""
        return [
            row for part in self.parts for row in part.rows(self.store, query, agent=self.agent, **values)
        ]

    def newest(self, query: Query, *options: Hashable, **values: Any) -> list[Passage]:
        """Run a query for passages on every part, and return them all, newest first."""
        found = (self._passages(part, query, *options, **values) for part in self.parts)
        return sorted(chain(*found), key=_ORDER, reverse=True)

    def containing(self, needle: str, limit: int) -> Hits:
        """Return the first texts that contain a folded phrase, with the first of each origin after those."""
        hits = Hits([], Counter(), set())
        for part in self.parts:
            first = [Passage(*row) for row in self._hits(part, _first, needle, limit=limit)]
            hits.passages.extend(first)
            if len(first) == limit:
                self._count(part, needle, first[-1].id, hits)
        return Hits(sorted(hits.passages, key=_ORDER), +hits.rest, hits.at_least)

    def matching(self, needle: str, pattern: re.Pattern[str], limit: int) -> Hits:
        """Like `containing`, but a pattern must occur in the text too, which only Python can test."""
        found: list[Passage] = []
        earliest: dict[str, Passage] = {}
        rest: Counter[str] = Counter()
        for part in self.parts:
            candidates = (Passage(*row) for row in self._hits(part, _all, needle, stream=True))
            matches = (each for each in candidates if occurs(pattern, each.text))
            found += islice(matches, limit)
            for each in matches:
                if each.role == "note":  # A card sets these apart, so none may be merely counted.
                    found.append(each)
                    continue
                earliest[each.origin] = min(earliest.get(each.origin, each), each, key=_ORDER)
                rest[each.origin] += 1
        return Hits(sorted([*found, *earliest.values()], key=_ORDER), rest - Counter(earliest.keys()), set())

    def some_containing(self, needle: str, limit: int) -> Iterator[Passage]:
        """Yield the first texts that contain a folded phrase, unless it would take long to find them.

        The index cannot rule out most long texts for a few common letters, and a log has too many to read.
        Then only the oldest and the newest are read, and whatever a person may have written.
        """
        for part in self.parts:
            tried = [*starmap(Passage, self._hits(part, _candidates, needle, limit=limit))]
            if len(tried) == limit and not all(needle in each.folded for each in tried):
                tried += starmap(Passage, self._hits(part, _newest_candidates, needle, limit=limit))
                tried += starmap(Passage, self._hits(part, _first_of_people, needle, _SENDERS, limit=limit))
            yield from (each for each in tried if needle in each.folded)

    def _count(self, part: Part, needle: str, after: int, hits: Hits) -> None:
        """Count the hits after an id, a stretch at a time, and leave out each origin once it has enough.

        So the work does not grow with the log, and no origin's hits can hide another's.
        """
        counts, earliest = Counter[str](), dict[str, str]()
        for limit in chain([_COUNTED_IN_FULL], repeat(_ENOUGH)):
            wanted = [each.value for each in Origin if each not in hits.at_least]
            values: dict[str, Any] = {"after": after, "limit": limit, "wanted": " ".join(wanted)}
            narrowed = wanted if hits.at_least else None
            rows = list(self._hits(part, _later, needle, narrowed, by_origin=True, **values))
            for origin, count, first, last_id in rows:
                counts[origin] += count
                earliest[origin] = min(earliest.setdefault(origin, first), first)
                after = max(after, last_id)
            if sum(count for _, count, _, _ in rows) < limit:
                break
            hits.at_least.update(origin for origin in counts if counts[origin] >= _ENOUGH)
        for origin, first in earliest.items():
            hits.passages.extend(self._passages(part, _by_id, id=int(first.rpartition(" ")[2]) - _PADDING))
            hits.rest[origin] += counts[origin] - 1

    def _hits(
        self, part: Part, query: Query, needle: str, origins: Collection[str] | None = None, **values: Any
    ) -> Iterable[Row]:
        way, trigrams = self.store.text_filter(part.prefix, needle, self.agent, origins)
        return self._rows(part, query, way, needle=needle, trigrams=trigrams, **values)

    def _rows(
        self, part: Part, query: Query, *options: Hashable, by_origin: bool = False, **values: Any
    ) -> Iterable[Row]:
        limits = self.agent is not None, self.before is not None, not self.sees_held
        values |= {"agent": self.agent, "before": self.before}
        return part.rows(self.store, _by_origin if by_origin else _scoped, limits, query, *options, **values)

    def _passages(self, part: Part, query: Query, *options: Hashable, **values: Any) -> list[Passage]:
        return [Passage(*row) for row in self._rows(part, query, *options, **values)]


def passages(part: Part, source: FromClause | None = None) -> Statement:
    """Select the columns of a `Passage`."""
    t = part.texts.c
    columns = t.id, t.time, part.origin, case((part.is_held, t.hold)), t.agent, t.session, t.subagent
    selected = select(*columns, t.role, t.tool, t.chain, t.seq, t.call, t.place, t.folded, t.text)
    return selected.select_from(part.texts if source is None else source)


def latest_passages(part: Part, index: str) -> Statement:
    """Select the newest `limit` passages, through the named index of `texts`."""
    t = part.texts.c
    newest = passages(part).order_by(t.time.desc(), t.id.desc()).limit(bindparam("limit"))
    return through(newest, part.texts, index)


def _scoped(part: Part, limits: tuple[bool, bool, bool], query: Query, *options: Hashable) -> Statement:
    conditions = part.is_for_the_agent, part.texts.c.time < bindparam("before"), ~part.is_held
    statement: Statement = query(part, *options)
    return statement.where(*compress(conditions, limits))


def _scan(part: Part, way: str) -> Scan:
    """The texts that contain the parameter `needle`."""
    scan, t = part.scan(part.texts, way), part.texts.c
    return scan._replace(condition=scan.condition & part.has(t.folded, t.text, bindparam("needle")))


def _all(part: Part, way: str) -> Statement:
    scan = _scan(part, way)
    return passages(part, scan.source).where(scan.condition).order_by(scan.id)


def _first(part: Part, way: str) -> Statement:
    return _all(part, way).limit(bindparam("limit"))


def _first_of_people(part: Part, way: str) -> Statement:
    return _first(part, way).where(one_of(part.origin, _SENDERS))


def _candidates(part: Part, way: str, *, newest: bool = False) -> Statement:
    scan = part.scan(part.texts, way)
    found = passages(part, scan.source).order_by(scan.id.desc() if newest else scan.id)
    may_have = part.may_have(part.texts.c.folded, bindparam("needle"))
    return found.where(scan.condition, may_have).limit(bindparam("limit"))


def _newest_candidates(part: Part, way: str) -> Statement:
    return _candidates(part, way, newest=True)


def _later(part: Part, way: str) -> Statement:
    """The next hits after the id `after`, of the origins that are `wanted`."""
    scan, t = _scan(part, way), part.texts.c
    is_wanted = part.contains(bindparam("wanted", type_=String), part.origin)
    hits = select(t.id, t.time, part.origin.label("origin")).select_from(scan.source).order_by(scan.id)
    return hits.where(scan.id > bindparam("after"), is_wanted, scan.condition).limit(bindparam("limit"))


def _by_origin(part: Part, limits: tuple[bool, bool, bool], query: Query, *options: Hashable) -> Statement:
    """For each origin: the number of hits, the time and id of the earliest, and the highest id."""
    h = _scoped(part, limits, query, *options).subquery().c
    earliest = func.min(cast(h.time, String) + " " + cast(h.id + _PADDING, String))
    return select(h.origin, func.count(), earliest, func.max(h.id)).group_by(h.origin)


def _by_id(part: Part) -> Statement:
    return passages(part).where(part.texts.c.id == bindparam("id"))
