"""Finding texts in the index. Every query for texts goes through `Search`, which adds the scope to it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice
from operator import attrgetter
from typing import Any

from sqlalchemy import FromClause, bindparam, case, func, select

from gateway.base.origin import Origin
from gateway.diagnosis.matching import occurs
from gateway.diagnosis.provenance.history.tables import Part, Query, Scan, Statement, parts_of, through
from gateway.diagnosis.provenance.index.store import Row, Store, Tally

_ORDER = attrgetter("order")


@dataclass
class Passage:
    """One text that a search has found."""

    store: Store
    part: Part
    id: int
    time: str
    origin: str
    hold: str | None  # It is set if the text was withheld, and has not been released.
    agent: str | None
    folded: str
    session: str | None
    subagent: str | None
    role: str
    tool: str | None
    place: str
    echo: bool = False

    @property
    def order(self) -> tuple[str, int, int]:
        return self.time, self.part.number, self.id

    @property
    def label(self) -> str:
        return Origin.ECHO.value if self.echo else self.origin

    @cached_property
    def text(self) -> str:
        ((text,),) = self.part.rows(self.store, _text, id=self.id)
        return str(text)

    def as_json(self, text: str) -> dict[str, Any]:
        known = {"agent": self.agent, "session": self.session, "subagent": self.subagent, "tool": self.tool}
        known |= {"arrived_as": self.origin if self.echo else None}
        said = {"origin": self.label, "time": self.time or None, "role": self.role, "text": text}
        held = {"held": True, "hold": self.hold} if self.hold else {}
        place: dict[str, Any] = json.loads(self.place)
        return said | {key: value for key, value in known.items() if value} | place | held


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

    def containing(self, needle: str, limit: int) -> tuple[list[Passage], Counter[str]]:
        """Return the first texts that contain a folded phrase, with the first of each origin after those.

        The rest are only counted, by origin.
        """
        found: list[Passage] = []
        rest: Counter[str] = Counter()
        for part in self.parts:
            found += (first := self.first(part, needle, limit))
            if len(first) == limit:
                for origin, count, earliest, _ in self._hits(part, _later, needle, after=first[-1].id):
                    found += self._passages(part, _by_id, id=earliest)
                    rest[origin] += count - 1
        return sorted(found, key=_ORDER), +rest

    def matching(
        self, needle: str, pattern: re.Pattern[str], limit: int
    ) -> tuple[list[Passage], Counter[str]]:
        """Like `containing`, but a pattern must occur in the text too, which only Python can test."""
        found: list[Passage] = []
        earliest: dict[str, Passage] = {}
        rest: Counter[str] = Counter()
        for part in self.parts:
            rows = self._hits(part, _with_text, needle, stream=True)
            matches = (Passage(self.store, part, *row) for *row, text in rows if occurs(pattern, text))
            found += islice(matches, limit)
            for each in matches:
                if each.role == "note":  # A card sets these apart, so none may be merely counted.
                    found.append(each)
                    continue
                earliest[each.origin] = min(earliest.get(each.origin, each), each, key=_ORDER)
                rest[each.origin] += 1
        return sorted([*found, *earliest.values()], key=_ORDER), rest - Counter(earliest.keys())

    def first(self, part: Part, needle: str, limit: int) -> list[Passage]:
        return [Passage(self.store, part, *row) for row in self._hits(part, _first, needle, limit=limit)]

    def _hits(self, part: Part, query: Query, needle: str, **values: Any) -> Iterable[Row]:
        trigrams = self.store.trigram_filter(part.prefix, needle)
        return self._rows(part, query, bool(trigrams), needle=needle, trigrams=trigrams, **values)

    def _rows(self, part: Part, query: Query, *options: Hashable, **values: Any) -> Iterable[Row]:
        limits = self.agent is not None, self.before is not None, not self.sees_held
        values |= {"agent": self.agent, "before": self.before}
        return part.rows(self.store, _scoped, limits, query, *options, **values)

    def _passages(self, part: Part, query: Query, *options: Hashable, **values: Any) -> list[Passage]:
        return [Passage(self.store, part, *row) for row in self._rows(part, query, *options, **values)]


def passages(part: Part, source: FromClause | None = None) -> Statement:
    """Select the columns of a `Passage`."""
    t, d = part.texts.c, part.details.c
    columns = t.id, t.time, part.origin, case((part.is_held, t.hold)), t.agent, t.folded
    selected = select(*columns, d.session, d.subagent, d.role, d.tool, d.place)
    return selected.select_from(part.texts.join(part.details, d.id == t.id) if source is None else source)


def latest_passages(part: Part, index: str) -> Statement:
    """Select the newest `limit` passages, through the named index of `texts`."""
    t = part.texts.c
    newest = passages(part).order_by(t.time.desc(), t.id.desc()).limit(bindparam("limit"))
    return through(newest, part.texts, index)


def _scoped(part: Part, limits: tuple[bool, bool, bool], query: Query, *options: Hashable) -> Statement:
    conditions = part.is_for_the_agent, part.texts.c.time < bindparam("before"), ~part.is_held
    statement: Statement = query(part, *options)
    return statement.where(*compress(conditions, limits))


def _scan(part: Part, by_trigrams: bool) -> Scan:
    """The texts that contain the parameter `needle`."""
    scan = part.by_trigrams() if by_trigrams else Scan(part.texts, part.texts.c.id)
    return scan._replace(condition=scan.condition & part.contains(part.texts.c.folded, bindparam("needle")))


def _all(part: Part, by_trigrams: bool) -> Statement:
    scan = _scan(part, by_trigrams)
    source = scan.source.join(part.details, part.details.c.id == part.texts.c.id)
    return passages(part, source).where(scan.condition).order_by(scan.id)


def _first(part: Part, by_trigrams: bool) -> Statement:
    return _all(part, by_trigrams).limit(bindparam("limit"))


def _with_text(part: Part, by_trigrams: bool) -> Statement:
    return _all(part, by_trigrams).add_columns(part.details.c.text)


def _later(part: Part, by_trigrams: bool) -> Statement:
    """Count the hits after the id `after` by origin, and find the earliest of each."""
    scan, origin = _scan(part, by_trigrams), part.origin.label("settled_origin")
    counted = select(origin, func.count(), *part.earliest()).select_from(scan.source).group_by(origin.name)
    return counted.where(scan.condition, scan.id > bindparam("after"))


def _by_id(part: Part) -> Statement:
    return passages(part).where(part.texts.c.id == bindparam("id"))


def _text(part: Part) -> Statement:
    return select(part.details.c.text).where(part.details.c.id == bindparam("id"))
