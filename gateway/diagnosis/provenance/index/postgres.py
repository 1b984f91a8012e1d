"""The index that replicas share, in PostgreSQL with pg_trgm. It is built from the shared copy of the log.

- Any process may index any replica's lines, but an advisory lock lets only one do so at a time.
- A query first has every replica ship its new lines, and then indexes what is left. So it sees all that was
  recorded anywhere before it began, or it knows whose records may be missing.
- A key that an agent can make as long as it likes never goes whole into a B-tree, because a row that the
  B-tree refused would stop the indexing for good.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import psycopg

from gateway.diagnosis.provenance.index.indexer import index_batch, waiting_time
from gateway.diagnosis.provenance.index.spelling import grams
from gateway.diagnosis.provenance.index.store import (
    COLUMNS,
    EVERY_ROW,
    IS_NO_CALL,
    MAYBE_A_PERSONS,
    SENT,
    SESSION_PREFIX,
    STILL_INDEXING,
    VERSION,
    CallRow,
    Filter,
    Row,
    Store,
    TextRow,
    Values,
)
from gateway.log.follow import Place, PlaceLost
from gateway.log.postgres import DatabaseUnavailable, homes, reading, shipping
from gateway.log.postgres.database import Connection, Lock, SharedLog, exists, snapshot, value

logger = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 1000  # records; a query may have to wait for one batch
_REPLICA_SECONDS = 1.0  # A query waits this long for another replica's new lines,
_INDEXING_SECONDS = 20.0  # and this long for the index to catch up,
_HURRIED_SECONDS = 2.0  # unless it is hurried.
_LONGEST_PIECE = 16  # More trigrams would cost more than the false candidates that they rule out.
_EARLIER_TABLES = ("details", "outcomes", "discards", "call_positions")  # A rebuild drops these too.
_TYPES = {
    "id": "bigint PRIMARY KEY",
    "open": "integer",
    "seq": "bigint",
    "count": "bigint",
    "last_id": "bigint",
}
_TEXT = 'text COLLATE "C"'  # It compares by bytes, as SQLite does.
_INDEXES = f"""
ALTER TABLE index_texts ADD grams {_TEXT};
CREATE INDEX ON index_texts (time) WHERE {MAYBE_A_PERSONS};
CREATE INDEX ON index_texts (agent, origin, time);
CREATE INDEX ON index_texts (time) WHERE hold IS NOT NULL;
CREATE INDEX ON index_texts (left(session, {SESSION_PREFIX}), time) WHERE {IS_NO_CALL};
CREATE INDEX ON index_reports (key);
CREATE UNIQUE INDEX ON index_tally (agent, what);
CREATE INDEX ON index_facts USING hash (key);
CREATE TABLE index_positions (chain integer PRIMARY KEY, lines bigint NOT NULL);
CREATE TABLE index_format AS SELECT {VERSION} AS version;
ALTER TABLE index_calls ADD grams {_TEXT};
CREATE INDEX ON index_calls (name);
CREATE INDEX ON index_calls (agent, id);
CREATE INDEX ON index_calls (tool, id);
CREATE INDEX ON index_calls (outcome, id);
CREATE INDEX ON index_calls (id) WHERE outcome NOT IN {SENT};
CREATE INDEX ON index_minutes (agent, minute);
CREATE INDEX ON index_minutes (last_id);
"""


class SharedIndex:
    """See `store.Index`. Any method may raise DatabaseUnavailable."""

    def __init__(self, log: SharedLog) -> None:
        self._log = log

    def catch_up(self, limit: int = _BATCH) -> int:
        with self._log.connection() as db:
            return _add_batch(db, min(limit, _BATCH), wait=False)

    def rebuild(self) -> int:
        with self._log.connection() as db:
            shipping.ship_all(self._log, db)
            with db.transaction():
                _lock(db, wait=True)
                _is_current(db)  # This raises if the index is a newer version's, and not ours to replace.
                _create(db)
            chains = reading.chains(db)
            while not _covers(db, chains) and _add_batch(db):
                pass
            db.execute("ANALYZE index_texts, index_facts, index_reports, index_calls")
            return sum(chain.lines for chain in chains)

    def ask(self, query: Callable[[Store], T], *, hurried: bool = False, for_ingest: bool = False) -> T:
        """A gap would mislead an ingest, so there only a silent replica may leave one."""
        with self._log.connection() as db:
            asked = homes.hurry(db)
            shipping.ship_all(self._log, db)
            patience = homes.SILENT_SECONDS if for_ingest else _REPLICA_SECONDS
            late = homes.lagging(self._log, db, asked, patience)
            if for_ingest and not all(each.is_silent for each in late):
                raise DatabaseUnavailable("a replica is still sharing its records")
            chains = reading.chains(db)
            deadline = time.monotonic() + (_HURRIED_SECONDS if hurried else _INDEXING_SECONDS)
            is_overdue = False
            while True:
                with snapshot(db):
                    if _covers(db, chains):
                        return query(_Store(db, [*_gaps(db, late)]))
                    if is_overdue and hurried and _is_current(db):
                        return query(_Store(db, [STILL_INDEXING, *_gaps(db, late)]))
                if is_overdue:
                    raise DatabaseUnavailable("its index is still being built")
                _add_batch(db)
                is_overdue = time.monotonic() > deadline

    def lag(self) -> float:
        """A record may wait to be shipped from this home's files, or in the copy, to be indexed."""
        with self._log.connection() as db:
            done = _Store(db).places() if _is_current(db) else {}
            chains = reading.chains(db)
            ages = [reading.age_of(db, each, done.get(str(each.id), Place()).offset + 1) for each in chains]
        shipped = {
            chain.name: Place(chain.segment, chain.start, chain.hash)
            for chain in chains
            if chain.key == self._log.key
        }
        return max([waiting_time(self._log.folder, shipped), *ages])


class _Store(Store):
    dialect, placeholder, prefixes = "postgresql", "%s", ("index_",)

    def __init__(self, db: Connection, gaps: Sequence[str] = ()) -> None:
        self.gaps = gaps
        self._db = db

    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterable[Row]:
        return self._db.cursor().stream(sql, values) if stream else self._db.execute(sql, values).fetchall()

    def text_filter(
        self, prefix: str, needle: str, agent: str | None = None, origins: Collection[str] | None = None
    ) -> Filter:
        if len(spelled := grams(needle)) > 2 * _LONGEST_PIECE:  # A long phrase is known by its two ends.
            return Filter("trigrams", f"%{spelled[:_LONGEST_PIECE]}%{spelled[-_LONGEST_PIECE:]}%")
        return Filter("trigrams", f"%{spelled}%") if len(spelled) >= 3 else EVERY_ROW

    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> Filter:
        """The columns have indexes of their own, among which the planner chooses."""
        return self.text_filter(prefix, max(words, key=len, default=""))

    def places(self) -> dict[str, Place]:
        saved = self._db.execute("SELECT chain, lines FROM index_positions")
        return {str(chain): Place(offset=lines) for chain, lines in saved}

    def save_places(self, places: Mapping[str, Place]) -> None:
        self._db.cursor().executemany(
            """INSERT INTO index_positions VALUES (%s, %s)
               ON CONFLICT (chain) DO UPDATE SET lines = excluded.lines""",
            [(int(chain), place.offset) for chain, place in places.items()],
        )

    def add(self, name: str, rows: Sequence[Row]) -> None:
        if rows and name != "minutes":
            one, other, *_ = COLUMNS[name]
            self._db.execute(
                f"""DELETE FROM index_{name} t USING unnest(%s::text[], %s::text[]) AS new (one, other)
                    WHERE t.{one} = new.one AND t.{other} = new.other""",
                [[row[0] for row in rows], [row[1] for row in rows]],
            )
        self._copy(name, rows)

    def add_searched(self, texts: Sequence[TextRow], calls: Sequence[CallRow]) -> None:
        self._copy("texts", [(*row, grams(row.folded)) for row in texts])
        if ids := [row.id for row in calls]:
            self._db.execute("DELETE FROM index_calls WHERE id = ANY(%s)", [ids])
            of_texts = self._db.execute("SELECT id, grams FROM index_texts WHERE id = ANY(%s)", [ids])
            written: dict[int, str] = dict(of_texts.fetchall())
            rows = [(*row, grams(row.labels + row.folded) + written.get(row.id, "")) for row in calls]
            self._copy("calls", rows)

    def _copy(self, name: str, rows: Sequence[Row]) -> None:
        if rows:
            with self._db.cursor().copy(f"COPY index_{name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def _add_batch(db: Connection, limit: int = _BATCH, *, wait: bool = True) -> int:
    with db.transaction():
        if not _lock(db, wait=wait):
            return 0
        # Left to itself, the planner reads each table whole for every batch.
        db.execute("; ".join(f"SET LOCAL enable_{way} = off" for way in ("hashjoin", "mergejoin", "seqscan")))
        if _is_current(db):
            with suppress(PlaceLost):
                return index_batch(_Store(db), reading.CopySource(db), limit).records
        _create(db)
        return index_batch(_Store(db), reading.CopySource(db), limit).records


def _lock(db: Connection, *, wait: bool) -> bool:
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    return value(db, f"SELECT {function}(%s)", Lock.INDEX.value) is not False


def _covers(db: Connection, chains: list[reading.Chain]) -> bool:
    if not _is_current(db):
        return False
    done = _Store(db).places()
    return all(done.get(str(chain.id), Place()).offset >= chain.lines for chain in chains)


def _gaps(db: Connection, late: list[homes.Serving]) -> Iterator[str]:
    for home in late:
        state = "silent" if home.is_silent else "behind"
        lacking = f"its records since {home.complete_until}" if home.complete_until else "its records"
        yield f"The replica {home.replica} is {state}, so not all of {lacking} were searched."
    if unshared := value(db, "SELECT count(*) FROM log_seals"):
        yield f"Segments that were archived without being shared: {unshared}."


def _is_current(db: Connection) -> bool:
    """A snapshot that is older than a rebuild sees the new tables as empty, and so finds no version."""
    version = exists(db, "index_format") and (value(db, "SELECT version FROM index_format") or 0)
    if version > VERSION:
        raise DatabaseUnavailable("its index was made by a newer version of Anchorgate")
    return bool(version == VERSION)


def _create(db: Connection) -> None:
    """Put an empty index in place of whatever is there. The caller has a transaction, and the lock."""
    # The tables are locked in the order in which a query first reads them, so the two cannot deadlock.
    names = ("format", "positions", *COLUMNS, *_EARLIER_TABLES)
    db.execute(f"DROP TABLE IF EXISTS {', '.join(f'index_{name}' for name in names)} CASCADE")
    for name, columns in COLUMNS.items():
        typed = ", ".join(f"{each} {_TYPES.get(each, _TEXT)}" for each in columns)
        db.execute(f"CREATE TABLE index_{name} ({typed})")
    db.execute(_INDEXES)
    _index_trigrams(db, "index_grams", "index_texts")
    _index_trigrams(db, "index_call_grams", "index_calls")


def _index_trigrams(db: Connection, name: str, table: str) -> None:
    try:
        with db.transaction():
            db.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            schema = value(
                db, "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"
            )
            # Every search reads the list of pending entries whole, so it is kept short.
            db.execute(
                f"""CREATE INDEX {name} ON {table} USING gin (grams {schema}.gin_trgm_ops)
                    WITH (gin_pending_list_limit = 1024)"""
            )
    except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.errors.UndefinedFile) as error:
        logger.warning(
            "Searches will scan every row, since pg_trgm cannot be used (%s). Have the database's owner run "
            "CREATE EXTENSION pg_trgm, then run `anchorgate index rebuild`.",
            error.diag.message_primary,
        )
