"""Finding the texts that hold a phrase. Every query goes through `Search`, so none can forget its scope."""

import json
import re
import sqlite3
from abc import ABC, abstractmethod
from collections import Counter
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

from gateway.base.folding import normalised, pieces
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history import store

_SETTLED = f"coalesce({store.fact('settled', 't.name')}, t.origin)"
ORIGIN = f"CASE WHEN t.name IS NULL THEN t.origin ELSE {_SETTLED} END"
HELD = f"(t.hold IS NOT NULL AND {store.fact('released', 't.hold')} IS NULL)"
_COLUMNS = (
    f"t.id, t.time, {ORIGIN}, {HELD}, t.agent, t.folded, d.session, d.subagent, d.role, d.tool, d.place"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_WINDOW = 16 * 1024
_MOST_TRIGRAMS = 12  # more would cost more than the false candidates that they rule out


@dataclass(frozen=True)
class Scope:
    agent: str | None = None  # None for every agent
    sees_held: bool = True
    before: str | None = None


@dataclass
class Passage:
    db: store.Tables
    part: str
    id: int
    time: str
    origin: str
    held: bool
    agent: str | None
    folded: str
    session: str | None
    subagent: str | None
    role: str
    tool: str | None
    place: str
    echo: bool = False

    @property
    def order(self) -> tuple[str, str, int]:
        return self.time, self.part, self.id

    @property
    def label(self) -> str:
        return Origin.ECHO.value if self.echo else self.origin

    @cached_property
    def text(self) -> str:
        return str(
            self.db.execute(f"SELECT text FROM {self.part}.details WHERE id = ?", (self.id,)).fetchone()[0]
        )

    def as_json(self, text: str) -> dict[str, Any]:
        known = {"agent": self.agent, "session": self.session, "subagent": self.subagent, "tool": self.tool}
        known |= {"arrived_as": self.origin if self.echo else None}
        said = {"origin": self.label, "time": self.time or None, "role": self.role, "text": text}
        held = {"held": True} if self.held else {}
        return {
            **said,
            **{key: value for key, value in known.items() if value},
            **json.loads(self.place),
            **held,
        }


class Matching(NamedTuple):
    """SQL for the texts that hold a phrase, which is only ever a bound value."""

    tables: str
    where: str
    row: str  # a text's id
    values: dict[str, Any]


class Search(ABC):
    """A database supplies only the quick way to the texts that may match."""

    EARLIEST: str  # SQL for the id and the time of a group's earliest text

    def __init__(self, db: store.Tables, scope: Scope) -> None:
        self.db = db
        self.scope = scope
        self.gaps: list[str] = []  # what these tables are known to lack
        self.tail = store.Progress()  # what the index lacked, and was read from the log for this query

    def within(self, scope: Scope) -> Self:
        other = copy(self)
        other.scope = scope
        return other

    @property
    def _values(self) -> dict[str, Any]:
        return {"agent": self.scope.agent, "before": self.scope.before}

    @property
    def _in_scope(self) -> str:
        conditions = {
            "(t.agent = :agent OR t.agent IS NULL)": self.scope.agent is not None,
            "t.time < :before": self.scope.before is not None,
            f"NOT {HELD}": not self.scope.sees_held,
        }
        return " AND ".join(["TRUE", *(sql for sql, applies in conditions.items() if applies)])

    def holding(
        self, needle: str, limit: int, whole: re.Pattern[str] | None = None
    ) -> tuple[list[Passage], Counter[str]]:
        """The first texts that hold `needle`, with each origin's first; and the rest, counted.

        With `whole`, a text must also match that pattern once it is `plain`.
        """
        passages: list[Passage] = []
        rest: Counter[str] = Counter()
        for part in store.PARTS:
            found = self.first(needle, limit, whole, part)
            if len(found) == limit:
                tables, where, row, values = self._matching(part, needle, whole)
                counted = f"""SELECT {ORIGIN}, count(*), {self.EARLIEST} FROM {tables}
                              WHERE {where} AND {row} > :after GROUP BY 1"""
                for origin, count, first, _ in self.db.execute(counted, values | {"after": found[-1].id}):
                    found += self.passages(part, f"{part}.texts t", "t.id = :id", {"id": first})
                    rest[origin] += count - 1
            passages += found
        return sorted(passages, key=lambda each: each.order), +rest

    def first(self, needle: str, limit: int, whole: re.Pattern[str] | None, part: str) -> list[Passage]:
        tables, where, row, values = self._matching(part, needle, whole)
        return self.passages(part, tables, f"{where} ORDER BY {row} LIMIT {limit}", values)

    def fact(self, kind: str, key: str) -> str | None:
        return store.look_up(self.db, kind, key)

    def last_compaction(self) -> str | None:
        each = store.in_both("SELECT until FROM {part}.tally WHERE agent = :agent AND what = 'compaction'")
        time: str | None = self.db.execute(
            f"SELECT max(until) FROM ({each}) each_part", self._values
        ).fetchone()[0]
        return time

    def last_of_a_person(self) -> Passage | None:
        where = f"""{store.MAYBE_A_PERSONS} AND {ORIGIN} IN ('operator', 'terminal') AND t.folded != ''
                    AND {self._in_scope} ORDER BY t.time DESC, t.id DESC LIMIT 1"""
        return self._latest("{part}.texts t INDEXED BY persons", where, self._values)

    def last_in_turn(self, session: str | None, subagent: str | None) -> Passage | None:
        """The latest text of a conversation that is not a call."""
        where = f"""e.session IS :session AND e.subagent IS :subagent AND e.role != 'call'
                    AND e.time < :before AND {self._in_scope} ORDER BY e.time DESC, e.id DESC LIMIT 1"""
        tables = "{part}.details e CROSS JOIN {part}.texts t ON t.id = e.id"
        return self._latest(tables, where, self._values | {"session": session, "subagent": subagent})

    def last_replies(self, since: str, limit: int) -> list[Passage]:
        """Newest first, in any session, since an agent's doors and its transcript name one differently."""
        where = f"""t.agent = :agent AND t.origin = 'agent' AND t.time >= :since AND d.role = 'output'
                    AND {self._in_scope} ORDER BY t.time DESC, t.id DESC LIMIT {limit}"""
        tables = "{part}.texts t INDEXED BY timeline"
        return self._newest(tables, where, self._values | {"since": since})[:limit]

    def _latest(self, tables: str, where: str, values: dict[str, Any]) -> Passage | None:
        return next(iter(self._newest(tables, where, values)), None)

    def _newest(self, tables: str, where: str, values: dict[str, Any]) -> list[Passage]:
        found = (self.passages(part, tables.format(part=part), where, values) for part in store.PARTS)
        return sorted((each for some in found for each in some), key=lambda each: each.order, reverse=True)

    def passages(self, part: str, tables: str, where: str, values: dict[str, Any]) -> list[Passage]:
        sql = f"SELECT {_COLUMNS} FROM {tables} CROSS JOIN {part}.details d ON d.id = t.id WHERE {where}"
        return [Passage(self.db, part, *row) for row in self.db.execute(sql, values)]

    def _matching(self, part: str, needle: str, whole: re.Pattern[str] | None) -> Matching:
        where = f"instr(t.folded, :needle) > 0 AND {self._in_scope}"
        values = self._values | {"needle": needle}
        return self._narrowed(Matching(f"{part}.texts t", where, "t.id", values), part, needle, whole)

    @abstractmethod
    def _narrowed(self, scan: Matching, part: str, needle: str, whole: re.Pattern[str] | None) -> Matching:
        """The texts of `scan` that also match `whole`, found through an index if there is one."""


class FileSearch(Search):
    EARLIEST = "t.id, min(t.time)"

    def __init__(self, db: sqlite3.Connection, scope: Scope) -> None:
        super().__init__(db, scope)
        self._sqlite = db
        self._grams = store.has_grams(db)

    def _narrowed(self, scan: Matching, part: str, needle: str, whole: re.Pattern[str] | None) -> Matching:
        where = scan.where
        if whole:
            self._sqlite.create_function("is_whole", 1, partial(occurs, whole))
            where += f" AND (SELECT is_whole(text) FROM {part}.details WHERE id = t.id)"
        # The trigram index silently finds nothing for fewer than three characters.
        if part == "temp" or not self._grams or len(needle) < 3:
            return scan._replace(where=where)
        tables = "grams CROSS JOIN main.texts t ON t.id = grams.rowid"
        values = scan.values | {"grams": _trigrams(needle)}
        return Matching(tables, f"grams MATCH :grams AND {where}", "grams.rowid", values)


def plain(text: str) -> str:
    """Like `fold`, but words stay apart, so that a pattern can tell 500 from 1500."""
    return "".join(_THOUSANDS.sub("", normalised(piece).casefold()) for piece in pieces(text))


def occurs(pattern: re.Pattern[str], text: str) -> bool:
    """Whether a short pattern matches the `plain` text. It is tried in windows, so that others get a turn."""
    text = plain(text)
    for start in range(0, len(text), _WINDOW):
        # A match that starts in the second half may owe its end to the window's, so the next window decides.
        if (found := pattern.search(text, start, start + 2 * _WINDOW)) and found.start() < start + _WINDOW:
            return True
    return False


def _trigrams(needle: str) -> str:
    """A folded text has no quotation marks, so it cannot break out of these."""
    last = len(needle) - 3
    starts = {*range(0, last, max(2, last // _MOST_TRIGRAMS + 1)), last}
    return " ".join(f'"{needle[start : start + 3]}"' for start in sorted(starts))
