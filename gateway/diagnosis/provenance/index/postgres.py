"""The index that replicas share, in PostgreSQL with pg_trgm. It is built from the shared copy of the log.

- Any process may index any replica's lines, but an advisory lock lets only one do so at a time.
- A query first has every replica ship its new lines, and then indexes what is left. So it sees all that was
  recorded anywhere before it began, or it knows whose records may be missing.
- A key that an agent can make as long as it likes never goes whole into a B-tree, because a row that the
  B-tree refused would stop the indexing for good.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import psycopg

from gateway.diagnosis.provenance.index.indexer import index_batch, waiting_time
from gateway.diagnosis.provenance.index.spelling import grams
from gateway.diagnosis.provenance.index.store import (
    COLUMNS,
    LATER_COLUMNS,
    MAYBE_A_PERSONS,
    SENT,
    SESSION_PREFIX,
    STILL_INDEXING,
    VERSION,
    Row,
    Store,
    Subject,
    Values,
)
from gateway.log.follow import Place, PlaceLost
from gateway.log.postgres import DatabaseUnavailable, homes, reading, shipping
from gateway.log.postgres.database import Connection, Lock, SharedLog, exists, snapshot, value

logger = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 1000  # records; a query may have to wait for one batch
_REPLICA_SECONDS = 1.0  # A query waits this long for another replica's new lines,
_INDEXING_SECONDS = {Subject.TEXTS: 20.0, Subject.CALLS: 2.0}  # and this long for the index to catch up.
_LONGEST_PIECE = 16  # More trigrams would cost more than the false candidates that they rule out.
_TYPES = {"id": "bigint PRIMARY KEY", "open": "integer", "count": "bigint", "last_id": "bigint"}
_TEXT = 'text COLLATE "C"'  # It compares by bytes, as SQLite does.
_INDEXES = f"""
ALTER TABLE index_texts ADD grams {_TEXT};
CREATE INDEX ON index_texts (time) WHERE {MAYBE_A_PERSONS};
CREATE INDEX ON index_texts (agent, origin, time);
CREATE INDEX ON index_texts (time) WHERE hold IS NOT NULL;
CREATE INDEX ON index_details (left(session, {SESSION_PREFIX}), time);
CREATE INDEX ON index_details (time) WHERE role = 'call';
CREATE INDEX ON index_reports (key);
CREATE UNIQUE INDEX ON index_tally (agent, what);
CREATE INDEX ON index_facts USING hash (key);
CREATE TABLE index_positions (chain integer PRIMARY KEY, lines bigint NOT NULL);
CREATE TABLE index_format AS SELECT {VERSION} AS version;
"""
_LATER_INDEXES = f"""
ALTER TABLE index_outcomes ADD grams {_TEXT};
CREATE INDEX ON index_outcomes (name);
CREATE INDEX ON index_outcomes (agent, id);
CREATE INDEX ON index_outcomes (tool, id);
CREATE INDEX ON index_outcomes (outcome, id);
CREATE INDEX ON index_outcomes (id) WHERE outcome NOT IN {SENT};
CREATE INDEX ON index_minutes (agent, minute);
CREATE INDEX ON index_minutes (last_id);
CREATE INDEX ON index_discards (hold);
CREATE TABLE index_call_positions (chain integer PRIMARY KEY, lines bigint NOT NULL);
"""


class SharedIndex:
    """See `store.Index`. Any method may raise DatabaseUnavailable."""

    def __init__(self, log: SharedLog) -> None:
        self._log = log

    def catch_up(self, limit: int = _BATCH) -> int:
        with self._log.connection() as db:
            return max([_add_batch(db, subject, min(limit, _BATCH), wait=False) for subject in Subject])

    def rebuild(self) -> int:
        with self._log.connection() as db:
            shipping.ship_all(self._log, db)
            with db.transaction():
                _lock(db, wait=True)
                _is_current(db)  # This raises if the index is a newer version's, and not ours to replace.
                _create(db)
            chains = reading.chains(db)
            for subject in Subject:
                while not _covers(db, subject, chains) and _add_batch(db, subject):
                    pass
            db.execute("ANALYZE index_texts, index_details, index_facts, index_reports, index_outcomes")
            return sum(chain.lines for chain in chains)

    def ask(
        self, query: Callable[[Store], T], subject: Subject = Subject.TEXTS, *, for_ingest: bool = False
    ) -> T:
        """A gap would mislead an ingest, so there only a silent replica may leave one."""
        with self._log.connection() as db:
            asked = homes.hurry(db)
            shipping.ship_all(self._log, db)
            patience = homes.SILENT_SECONDS if for_ingest else _REPLICA_SECONDS
            late = homes.lagging(self._log, db, asked, patience)
            if for_ingest and not all(each.is_silent for each in late):
                raise DatabaseUnavailable("a replica is still sharing its records")
            chains, deadline = reading.chains(db), time.monotonic() + _INDEXING_SECONDS[subject]
            is_overdue = False
            while True:
                with snapshot(db):
                    if _covers(db, subject, chains):
                        return query(_Store(db, subject, [*_gaps(db, late)]))
                    if is_overdue and subject is Subject.CALLS and _has_tables(db):
                        return query(_Store(db, subject, [STILL_INDEXING, *_gaps(db, late)]))
                if is_overdue:
                    raise DatabaseUnavailable("its index is still being built")
                _add_batch(db, subject)
                is_overdue = time.monotonic() > deadline

    def lag(self) -> float:
        """A record may wait to be shipped from this home's files, or in the copy, to be indexed."""
        with self._log.connection() as db:
            done = _Store(db, Subject.TEXTS).places() if _is_current(db) else {}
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

    def __init__(self, db: Connection, subject: Subject, gaps: Sequence[str] = ()) -> None:
        self.subject, self.gaps = subject, gaps
        self._db = db

    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterable[Row]:
        return self._db.cursor().stream(sql, values) if stream else self._db.execute(sql, values).fetchall()

    def trigram_filter(self, prefix: str, needle: str) -> str | None:
        if len(spelled := grams(needle)) > 2 * _LONGEST_PIECE:  # A long phrase is known by its two ends.
            return f"%{spelled[:_LONGEST_PIECE]}%{spelled[-_LONGEST_PIECE:]}%"
        return f"%{spelled}%" if len(spelled) >= 3 else None

    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> str | None:
        """The columns have indexes of their own, among which the planner chooses."""
        return self.trigram_filter(prefix, max(words, key=len, default=""))

    def places(self) -> dict[str, Place]:
        saved = self._db.execute(f"SELECT chain, lines FROM index_{self.subject.value}")
        return {str(chain): Place(offset=lines) for chain, lines in saved}

    def save_places(self, places: Mapping[str, Place]) -> None:
        self._db.cursor().executemany(
            f"""INSERT INTO index_{self.subject.value} VALUES (%s, %s)
               ON CONFLICT (chain) DO UPDATE SET lines = excluded.lines""",
            [(int(chain), place.offset) for chain, place in places.items()],
        )

    def add(self, name: str, rows: Sequence[Row]) -> None:
        if name == "texts":
            rows = [(*row, grams(row[-1])) for row in rows]
        elif name == "outcomes":
            rows = [(*row, grams(row[-2])) for row in rows]
            self._db.execute("DELETE FROM index_outcomes WHERE id = ANY(%s)", [[row[0] for row in rows]])
        elif name not in ("details", "discards", "minutes"):
            one, other, *_ = COLUMNS[name]
            self._db.execute(
                f"""DELETE FROM index_{name} t USING unnest(%s::text[], %s::text[]) AS new (one, other)
                    WHERE t.{one} = new.one AND t.{other} = new.other""",
                [[row[0] for row in rows], [row[1] for row in rows]],
            )
        with self._db.cursor().copy(f"COPY index_{name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _add_batch(db: Connection, subject: Subject, limit: int = _BATCH, *, wait: bool = True) -> int:
    with db.transaction():
        if not _lock(db, wait=wait):
            return 0
        # Left to itself, the planner reads each table whole for every batch.
        db.execute("; ".join(f"SET LOCAL enable_{way} = off" for way in ("hashjoin", "mergejoin", "seqscan")))
        if _is_current(db):
            if not exists(db, "index_call_positions"):
                _create_later_tables(db)
            with suppress(PlaceLost):
                return index_batch(_Store(db, subject), reading.CopySource(db), limit).records
        _create(db)
        return index_batch(_Store(db, subject), reading.CopySource(db), limit).records


def _lock(db: Connection, *, wait: bool) -> bool:
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    return value(db, f"SELECT {function}(%s)", Lock.INDEX.value) is not False


def _has_tables(db: Connection) -> bool:
    return _is_current(db) and exists(db, "index_call_positions")


def _covers(db: Connection, subject: Subject, chains: list[reading.Chain]) -> bool:
    if not _has_tables(db):
        return False
    done = _Store(db, subject).places()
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
    names = ("format", "positions", *COLUMNS, "call_positions", *LATER_COLUMNS)
    db.execute(f"DROP TABLE IF EXISTS {', '.join(f'index_{name}' for name in names)} CASCADE")
    _create_tables(db, COLUMNS, _INDEXES)
    _index_trigrams(db, "index_grams", "index_texts")
    _create_later_tables(db)


def _create_later_tables(db: Connection) -> None:
    _create_tables(db, LATER_COLUMNS, _LATER_INDEXES)
    _index_trigrams(db, "index_call_grams", "index_outcomes")


def _create_tables(db: Connection, tables: Mapping[str, Sequence[str]], indexes: str) -> None:
    for name, columns in tables.items():
        typed = ", ".join(f"{each} {_TYPES.get(each, _TEXT)}" for each in columns)
        db.execute(f"CREATE TABLE index_{name} ({typed})")
    db.execute(indexes)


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
