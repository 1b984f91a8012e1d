"""The index of a home that is alone, in an SQLite file with FTS5.

Only the holder of a lock file writes to it. A query never waits for that writer: it reads the records that
the file lacks into temporary tables of its own, and searches both.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from string import Template
from typing import TypeVar

from gateway.base import files
from gateway.base.home import Home
from gateway.diagnosis.provenance.index.indexer import index_batch, waiting_time
from gateway.diagnosis.provenance.index.store import (
    BATCH,
    MAYBE_A_PERSONS,
    VERSION,
    Progress,
    Row,
    Store,
    Values,
)
from gateway.log.follow import FileSource, Place, PlaceLost

T = TypeVar("T")

_FILE, _TAIL = "main.", "temp."
_LONG_TAIL = 500  # records
_MOST_TRIGRAMS = 12  # More would cost more than the false candidates that they rule out.
_TABLES = Template(f"""
CREATE TABLE $schema.texts (id INTEGER PRIMARY KEY, agent, origin, time, hold, name, folded);
CREATE INDEX $schema.persons ON texts (time) WHERE {MAYBE_A_PERSONS};
CREATE INDEX $schema.timeline ON texts (agent, origin, time);
CREATE INDEX $schema.held ON texts (time) WHERE hold IS NOT NULL;
CREATE TABLE $schema.details (id INTEGER PRIMARY KEY, session, subagent, time, role, tool, place, text);
CREATE INDEX $schema.turns ON details (session, time);
CREATE INDEX $schema.calls ON details (time) WHERE role = 'call';
CREATE TABLE $schema.reports (key, name, time, session, ref, open, PRIMARY KEY (key, name)) WITHOUT ROWID;
CREATE TABLE $schema.facts (kind, key, value, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE $schema.tally (agent, what, count, since, until, PRIMARY KEY (agent, what)) WITHOUT ROWID;
CREATE TABLE $schema.positions (chain PRIMARY KEY, segment, offset, hash) WITHOUT ROWID;
""")
# It only narrows a search to the texts that have the right trigrams, so it keeps no positions.
_GRAMS = """
CREATE VIRTUAL TABLE grams USING fts5(
    folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1'
)
"""


class FileIndex:
    """See `store.Index`."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def catch_up(self, limit: int = BATCH) -> int:
        with self._writing(wait=False) as is_our_turn:
            if not is_our_turn:
                return 0
            if not self._home.index.exists():
                _create(self._home.index)
            try:
                return self._add_batch(limit)
            except sqlite3.OperationalError:  # It is full, busy or unreadable, so a new one would not help.
                raise
            except (sqlite3.DatabaseError, PlaceLost):  # It is damaged or outdated.
                _create(self._home.index)
                return self._add_batch(limit)

    def rebuild(self) -> int:
        with self._writing(wait=True):
            _create(self._home.index)
            return sum(iter(lambda: self._add_batch(10 * BATCH), 0))

    def ask(self, query: Callable[[Store], T], *, for_ingest: bool = False) -> T:
        def ask_in(opening: AbstractContextManager[FileStore]) -> tuple[T, Progress]:
            with opening as store:
                store.tail = self._follow(store)
                if not store.tail.records:  # Without the empty tail there are half as many queries to run.
                    store.prefixes = (_FILE,)
                return query(store), store.tail

        with _unavailable("read"):
            try:
                found, tail = ask_in(_opened(self._home.index, with_tail=True))
            except (sqlite3.DatabaseError, PlaceLost):  # It is missing, damaged or outdated.
                found, tail = ask_in(temporary())
        # A large ingest outruns the indexer, and each of its queries would then read all of it again.
        if for_ingest and tail.records > _LONG_TAIL:
            with suppress(OSError):
                self.catch_up(tail.records)
        return found

    def lag(self) -> float:
        places = {}
        with suppress(sqlite3.DatabaseError), _opened(self._home.index) as store:
            places = store.places()
        return waiting_time(self._home.log, places)

    def _add_batch(self, limit: int) -> int:
        with _opened(self._home.index) as store:
            return self._follow(store, limit).records

    def _follow(self, store: Store, limit: int | None = None) -> Progress:
        """Archives are read too, or a quotation of an operator's old message would look invented."""
        log = self._home.log
        no_archiving = files.locked(log, shared=True) if log.is_dir() else nullcontext()
        with no_archiving:
            return index_batch(store, FileSource(log, self._home.archive), limit)

    @contextmanager
    def _writing(self, *, wait: bool) -> Iterator[bool]:
        """Yield whether we are the one writer, among all threads and processes."""
        with (
            _unavailable("written"),
            os.fdopen(os.open(self._home.index_lock, os.O_RDWR | os.O_CREAT, 0o600)) as lock,
        ):
            yield files.try_lock(lock.fileno(), wait=wait)


class FileStore(Store):
    dialect, placeholder = "sqlite", "?"

    def __init__(self, db: sqlite3.Connection, prefixes: tuple[str, ...] = (_FILE,)) -> None:
        self.prefixes = prefixes
        self._db = db
        self._has_grams = bool(db.execute("SELECT 1 FROM main.sqlite_master WHERE name = 'grams'").fetchall())

    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterator[Row]:
        return self._db.execute(sql, values)

    def trigram_filter(self, prefix: str, needle: str) -> str | None:
        """FTS5 silently finds nothing for fewer than three characters."""
        if not self._has_grams or prefix != _FILE or (last := len(needle) - 3) < 0:
            return None
        starts = {*range(0, last, max(2, last // _MOST_TRIGRAMS + 1)), last}
        # A folded text has no quotation marks, so it cannot break out of these.
        return " ".join(f'"{needle[start : start + 3]}"' for start in sorted(starts))

    def places(self) -> dict[str, Place]:
        return {chain: Place(*place) for chain, *place in self._db.execute("SELECT * FROM main.positions")}

    def save_places(self, places: Mapping[str, Place]) -> None:
        self.add("positions", [(chain, at.segment, at.offset, at.hash) for chain, at in places.items()])

    def add(self, name: str, rows: Sequence[Row]) -> None:
        prefix, marks = self.prefixes[-1], ", ".join("?" * len(rows[0]))
        self._db.executemany(f"REPLACE INTO {prefix}{name} VALUES ({marks})", rows)
        if name == "texts" and prefix == _FILE and self._has_grams:
            # This is one statement, because FTS5 writes out what it has gathered after each.
            added = "SELECT id, folded FROM main.texts WHERE id >= ?"
            self._db.execute(f"INSERT INTO grams (rowid, folded) {added}", [rows[0][0]])


@contextmanager
def temporary() -> Iterator[FileStore]:
    """An empty index that lasts for the block. SQLite keeps it in memory until it grows large."""
    with _unavailable("built"), closing(sqlite3.connect("", isolation_level=None)) as db:
        db.executescript(f"BEGIN; {_TABLES.substitute(schema='main')}")
        yield FileStore(db)


@contextmanager
def _opened(file: Path, *, with_tail: bool = False) -> Iterator[FileStore]:
    """One transaction on an existing file. With a tail, it writes nothing to the file."""
    existing = f"{file.absolute().as_uri()}?mode=rw"
    with closing(sqlite3.connect(existing, uri=True, isolation_level=None)) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise sqlite3.DatabaseError("its format is another version's")
        tail = _TABLES.substitute(schema="temp") if with_tail else ""
        db.executescript(f"PRAGMA main.synchronous = NORMAL; BEGIN; {tail}")
        yield FileStore(db, (_FILE, _TAIL) if with_tail else (_FILE,))
        db.commit()


def _create(file: Path) -> None:
    """Put an empty index in place of whatever is there."""
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
    file.touch(mode=0o600)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_TABLES.substitute(schema='main')}")
        with suppress(sqlite3.OperationalError):  # A SQLite without FTS5 scans instead.
            db.execute(_GRAMS)
        db.execute(f"PRAGMA user_version = {VERSION}")
        db.commit()


@contextmanager
def _unavailable(action: str) -> Iterator[None]:
    """Callers need to know only OSError."""
    try:
        yield
    except (sqlite3.Error, PlaceLost) as error:
        raise OSError(f"the index cannot be {action}: {error}") from error
