"""The calls of every door, newest first, with what became of each. It is for the operator."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import bindparam, select

from gateway.base.folding import encodable, fold
from gateway.base.loose_json import Json
from gateway.base.web.problem import Problem, UnknownCursor
from gateway.diagnosis.provenance.history.tables import Part, Scan, Statement, one_of, parts_of
from gateway.diagnosis.provenance.index.store import LONGEST_FILTER, REFUSED, SENT, STILL_INDEXING, Row, Store

_MOST_WORDS = 8
_NO_END = 2**62
_ALL_REFUSED = ("outcome", REFUSED)


@dataclass(frozen=True)
class CallFilter:
    agent: str | None = None
    tool: str | None = None
    outcome: str | None = None  # `refused` stands for every outcome that promises that nothing was sent.
    search: str = ""  # A call must have each of its words.

    @property
    def facets(self) -> dict[str, str]:
        given = {"agent": self.agent, "tool": self.tool, "outcome": self.outcome}
        return {name: encodable(value[:LONGEST_FILTER]) for name, value in given.items() if value}

    @property
    def words(self) -> list[str]:
        """The last word keeps the rest of a long search together."""
        return list(filter(None, map(fold, self.search.split(maxsplit=_MOST_WORDS - 1))))


class CallPage(NamedTuple):
    items: list[Json]
    next: str | None  # the id of the last of them, if there are more
    gaps: list[str]


def page(store: Store, wanted: CallFilter, after: str | None, limit: int) -> CallPage:
    """Raises UnknownCursor."""
    before = _NO_END
    if after is not None:
        if (last := store.call(after)) is None:
            raise UnknownCursor
        before = last[0]
    facets, words = wanted.facets, wanted.words
    values: Json = {**facets, "before": before, "limit": limit + 1}
    if len(words) == 1 and store.call(name := wanted.search.strip()):
        values["name"], words = name, []
    values |= {f"word{number}": each for number, each in enumerate(words)}
    equal = tuple(key for key in ("name", *facets) if key in values and (key, values[key]) != _ALL_REFUSED)
    rows: list[Row] = []
    for part in parts_of(store.dialect, store.prefixes):
        trigrams = None if "name" in values else store.call_filter(part.prefix, words, facets)
        options = equal, wanted.outcome == REFUSED, len(words), bool(trigrams)
        rows += part.rows(store, _newest, *options, trigrams=trigrams, **values)
    calls = [json.loads(summary) for _, summary in sorted(rows, key=itemgetter(0), reverse=True)[: limit + 1]]
    return CallPage(calls[:limit], calls[limit - 1]["id"] if len(calls) > limit else None, [*store.gaps])


def one(store: Store, name: str) -> Json | None:
    """Raises a Problem if the call may be among those that the index lacks."""
    if found := store.call(name):
        return found[1]
    if STILL_INDEXING in store.gaps:
        raise Problem(503, "log_unavailable", STILL_INDEXING)
    return None


def summaries(store: Store, names: Iterable[str]) -> dict[str, Json]:
    found = ((name, store.call(name, whole=False)) for name in names)
    return {name: known[1] for name, known in found if known}


def discarded(store: Store, holds: Iterable[str]) -> set[str]:
    parts = parts_of(store.dialect, store.prefixes)
    return {hold for hold in holds for part in parts if list(part.rows(store, _discard, hold=hold))}


def _newest(part: Part, equal: tuple[str, ...], is_refused: bool, words: int, by_trigrams: bool) -> Statement:
    c = part.calls.c
    scan = part.calls_by_trigrams() if by_trigrams else Scan(part.calls, c.id)
    conditions = [c[name] == bindparam(name) for name in equal]
    conditions += [part.contains(c.folded, bindparam(f"word{number}")) for number in range(words)]
    conditions += [~one_of(c.outcome, SENT)] if is_refused else []
    found = select(c.id, c.summary).select_from(scan.source).order_by(scan.id.desc())
    found = found.where(scan.condition, scan.id < bindparam("before"), part.is_latest_of_a_call, *conditions)
    return found.limit(bindparam("limit"))


def _discard(part: Part) -> Statement:
    return select(part.discards.c.time).where(part.discards.c.hold == bindparam("hold"))
