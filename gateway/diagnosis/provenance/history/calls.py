"""The calls of every door, newest first, with what became of each. It is for the operator."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import bindparam, select

from gateway.base.folding import encodable, fold
from gateway.base.loose_json import Json
from gateway.base.web.problem import Problem, UnknownCursor
from gateway.diagnosis.provenance.history.tables import Part, Statement, one_of, parts_of
from gateway.diagnosis.provenance.index.packing import unpack
from gateway.diagnosis.provenance.index.store import (
    EVERY_ROW,
    LONGEST_FILTER,
    OF_THE_RESULT,
    REFUSED,
    SENT,
    STILL_INDEXING,
    Row,
    Store,
)

_MOST_WORDS = 8
_BETWEEN_WORDS = re.compile(r"[\s=]+")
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
        """An argument's name and value are two words. The last keeps the rest of a long search together."""
        return list(filter(None, map(fold, _BETWEEN_WORDS.split(self.search.strip(), _MOST_WORDS - 1))))


class CallPage(NamedTuple):
    items: list[Json]
    next: str | None  # the id of the last of them, if there are more
    gaps: list[str]


def page(store: Store, wanted: CallFilter, after: str | None, limit: int) -> CallPage:
    """Raises UnknownCursor."""
    before = _NO_END
    if after is not None:
        if (last := store.call(after, whole=False)) is None:
            raise UnknownCursor
        before = last.id
    facets, words = wanted.facets, wanted.words
    values: Json = {**facets, "before": before, "limit": limit + 1}
    if len(words) == 1 and store.call(name := wanted.search.strip(), whole=False):
        values["name"], words = name, []
    values |= {f"word{number}": each for number, each in enumerate(words)}
    equal = tuple(key for key in ("name", *facets) if key in values and (key, values[key]) != _ALL_REFUSED)
    rows: list[Row] = []
    for part in parts_of(store.dialect, store.prefixes):
        way, trigrams = EVERY_ROW if "name" in values else store.call_filter(part.prefix, words, facets)
        options = equal, wanted.outcome == REFUSED, len(words), way
        rows += part.rows(store, _newest, *options, trigrams=trigrams, **values)
    newest = sorted(rows, key=itemgetter(0), reverse=True)[: limit + 1]
    calls = [_listed(json.loads(unpack(summary))) for _, summary in newest]
    return CallPage(calls[:limit], calls[limit - 1]["id"] if len(calls) > limit else None, [*store.gaps])


def one(store: Store, name: str) -> Json | None:
    """Raises a Problem if the call may be among those that the index lacks."""
    if found := store.call(name):
        call = found.fields
        if kept_apart := call.pop("result_text", None):
            number, length = kept_apart
            parts = parts_of(store.dialect, store.prefixes)
            ((text,),) = (row for part in parts for row in part.rows(store, _text, id=number))
            call["result"]["text"] = unpack(text)[:length]
        return call
    if STILL_INDEXING in store.gaps:
        raise Problem(503, "log_unavailable", STILL_INDEXING)
    return None


def summaries(store: Store, names: Iterable[str]) -> dict[str, Json]:
    found = ((name, store.call(name, whole=False)) for name in names)
    return {name: known.fields for name, known in found if known}


def _listed(call: Json) -> Json:
    return {key: value for key, value in call.items() if key not in OF_THE_RESULT}


def _newest(part: Part, equal: tuple[str, ...], is_refused: bool, words: int, way: str) -> Statement:
    c = part.calls.c
    scan = part.scan(part.calls, way)
    conditions = [c[name] == bindparam(name) for name in equal]
    conditions += [part.call_has(bindparam(f"word{number}")) for number in range(words)]
    conditions += [~one_of(c.outcome, SENT)] if is_refused else []
    found = select(c.id, c.summary).select_from(scan.source).order_by(scan.id.desc())
    found = found.where(scan.condition, scan.id < bindparam("before"), part.is_latest_of_a_call, *conditions)
    return found.limit(bindparam("limit"))


def _text(part: Part) -> Statement:
    return select(part.texts.c.text).where(part.texts.c.id == bindparam("id"))
