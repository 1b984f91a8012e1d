"""Keeping the shared index up to date, and asking it.

- Any process may index any replica's lines, but only one at a time. A batch and its positions are one
  transaction, so a crash repeats nothing and skips nothing.
- A query first has every replica ship its tail, and then indexes what is left. So it sees all that was
  recorded anywhere before it began, or it knows whose records may be missing.
"""

import heapq
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import TypeVar

from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.indexer import CHARACTERS_PER_RECORD, IndexUnavailable
from gateway.diagnosis.provenance.history.postgres import tables
from gateway.diagnosis.provenance.history.postgres.dialect import Respelled
from gateway.diagnosis.provenance.history.postgres.search import SharedSearch
from gateway.diagnosis.provenance.history.projection import Projection
from gateway.diagnosis.provenance.history.search import Scope, Search
from gateway.log import LogUnavailable, Record
from gateway.log.encoding import parse
from gateway.log.postgres import DatabaseUnavailable, homes, reading, shipping
from gateway.log.postgres.database import Connection, Lock, SharedLog, snapshot, value

T = TypeVar("T")

_BATCH = 1000  # records; a query may have to wait for one batch
_REPLICA_SECONDS = 1.0  # how long a query waits for another replica's tail
_INDEXING_SECONDS = 20.0  # and for the index, as during a rebuild
_LONGEST_KEY = 500  # no door writes a longer one where the index has a B-tree


class SharedIndex:
    def __init__(self, log: SharedLog) -> None:
        self._log = log

    def catch_up(self, limit: int) -> int:
        with self._writing() as db:
            shipping.ship(self._log, db)
            return index_batch(db, min(limit, _BATCH), wait=False)

    def rebuild(self) -> int:
        """From the copy, because the other replicas' files are out of reach."""
        with self._writing() as db:
            shipping.ship_all(self._log, db)
            with db.transaction():
                _lock(db, wait=True)
                tables.is_current(db)  # a newer version's index is not ours to replace
                tables.create(db)
            lines = _shared_lines(db)
            while not _covers(db, lines) and index_batch(db, wait=True):
                pass
            db.execute("ANALYZE index_texts, index_details, index_facts, index_reports")
            return sum(lines.values())

    def ask(self, scope: Scope, query: Callable[[Search], T], *, strict: bool = False) -> T:
        """A `strict` query would be misled by a gap, so only a silent replica may leave one."""
        with self._log.connection() as db:
            asked = homes.hurry(db)
            shipping.ship_all(self._log, db)
            late = homes.lagging(self._log, db, asked, homes.SILENT_SECONDS if strict else _REPLICA_SECONDS)
            if strict and not all(each.is_silent for each in late):
                raise DatabaseUnavailable("a replica is still sharing its records")
            lines, deadline = _shared_lines(db), time.monotonic() + _INDEXING_SECONDS
            while time.monotonic() < deadline:
                with snapshot(db):
                    if _covers(db, lines):
                        search = SharedSearch(Respelled(db), scope)
                        search.gaps += map(_gap, late)
                        if unshared := reading.unshared(db):
                            search.gaps.append(
                                f"Segments that were archived without being shared: {unshared}."
                            )
                        return query(search)
                index_batch(db, wait=True)
            raise DatabaseUnavailable("its index is still being built")

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        try:
            with self._log.connection() as db:
                yield db
        except OSError as error:
            raise IndexUnavailable(str(error)) from error


def index_batch(db: Connection, limit: int = _BATCH, *, wait: bool) -> int:
    """How many lines were indexed: 0 if there are no more, or another process is at work."""
    with db.transaction(), store.opened(None) as staged:
        if not _lock(db, wait=wait):
            return 0
        if not tables.is_current(db):
            tables.create(db)
        done, projection, count = _positions(db), _Staging(staged, Respelled(db)), 0
        # In time order, since what a result adds depends on its call, which may be another replica's.
        news = [_news(db, chain, done.get(chain.id, 0)) for chain in reading.chains(db)]
        moved = {}
        for _, chain, number, record in heapq.merge(*news, key=itemgetter(0)):
            _project(db, projection, record)
            moved[chain], count = number, count + 1
            if max(count, projection.characters / CHARACTERS_PER_RECORD) >= limit:
                break
        if moved:
            projection.finish()
            tables.add(db, staged)
            db.cursor().executemany(
                """INSERT INTO index_positions VALUES (%s, %s)
                   ON CONFLICT (chain) DO UPDATE SET lines = excluded.lines""",
                list(moved.items()),
            )
        return count


class _Staging(Projection):
    """It writes to an empty index in memory, and looks up in the shared one what earlier batches noted."""

    def __init__(self, staged: sqlite3.Connection, earlier: store.Tables) -> None:
        super().__init__(staged, "temp")
        self._earlier = earlier

    def _fact(self, kind: str, key: str | None) -> str | None:
        found = super()._fact(kind, key)
        return store.look_up(self._earlier, kind, key) if found is None else found


def _news(db: Connection, chain: reading.Chain, done: int) -> Iterator[tuple[str, int, int, Record | None]]:
    for row in reading.rows(db, chain, done):
        record, done = parse(row.data), row.number
        yield record["ts"] if record else "", chain.id, row.number, record
    if done < chain.lines:  # lines were deleted from the copy, and no query may wait for them
        yield "", chain.id, chain.lines, None


def _project(db: Connection, projection: Projection, record: Record | None) -> None:
    if record is None or any(len(str(record.get(key))) > _LONGEST_KEY for key in ("ts", "agent", "role")):
        return projection.count({}, "unread")
    try:
        record = reading.expand(db, record)
    except LogUnavailable:
        projection.count(record, "unread")
    projection.add(record)


def _lock(db: Connection, *, wait: bool) -> bool:
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    return value(db, f"SELECT {function}(%s)", Lock.INDEX.value) is not False


def _shared_lines(db: Connection) -> dict[int, int]:
    return {chain.id: chain.lines for chain in reading.chains(db)}


def _positions(db: Connection) -> dict[int, int]:
    return dict(db.execute("SELECT chain, lines FROM index_positions").fetchall())


def _covers(db: Connection, lines: dict[int, int]) -> bool:
    if not tables.is_current(db):
        return False
    done = _positions(db)
    return all(done.get(chain, 0) >= count for chain, count in lines.items())


def _gap(home: homes.Serving) -> str:
    state = "silent" if home.is_silent else "behind"
    since = f" since {home.complete_until}" if home.complete_until else ""
    return f"The replica {home.replica} is {state}, so not all of its records{since} were searched."
