"""The index of a home that is alone, in an SQLite file with FTS5.

Only the holder of a lock file writes to it. A query never waits for that writer: it reads the records that
the file lacks into temporary tables of its own, and searches both.
"""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from string import Template
from typing import TypeVar

from gateway.base import files
from gateway.base.home import Home
from gateway.diagnosis.provenance.index import trigrams, upgrade
from gateway.diagnosis.provenance.index.indexer import index_batch, waiting_time
from gateway.diagnosis.provenance.index.packing import pack, pack_text, packed_has, unpack_folded
from gateway.diagnosis.provenance.index.store import (
    BATCH,
    COLUMNS,
    EVERY_ROW,
    IS_NO_CALL,
    MAYBE_A_PERSONS,
    STILL_INDEXING,
    VERSION,
    CallRow,
    Filter,
    Progress,
    Row,
    Store,
    TextRow,
    Values,
)
from gateway.log.follow import FileSource, Place, PlaceLost

T = TypeVar("T")

_FILE, _TAIL = "main.", "temp."
_LONG_TAIL = 500  # records
_LONGEST_HURRIED_TAIL = 5000  # records; reading them takes a fraction of a second
_TABLES = Template(f"""
CREATE TABLE $schema.texts (id INTEGER PRIMARY KEY, {", ".join(COLUMNS["texts"][1:])});
CREATE INDEX $schema.persons ON texts (time) WHERE {MAYBE_A_PERSONS};
CREATE INDEX $schema.timeline ON texts (agent, origin, time);
CREATE INDEX $schema.named ON texts (name) WHERE name IS NOT NULL;
CREATE INDEX $schema.held ON texts (time) WHERE hold IS NOT NULL;
CREATE INDEX $schema.turns ON texts (session, time) WHERE {IS_NO_CALL};
CREATE TABLE $schema.calls (id INTEGER PRIMARY KEY, {", ".join(COLUMNS["calls"][1:])});
CREATE INDEX $schema.call_names ON calls (name);
CREATE TABLE $schema.reports (key, name, time, session, ref, open, PRIMARY KEY (key, name)) WITHOUT ROWID;
CREATE TABLE $schema.facts (kind, key, value, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE $schema.tally (agent, what, count, since, until, PRIMARY KEY (agent, what)) WITHOUT ROWID;
CREATE TABLE $schema.positions (chain PRIMARY KEY, segment, offset, hash) WITHOUT ROWID;
CREATE TABLE $schema.minutes (agent, minute, origin, count, last_id);
CREATE INDEX $schema.chart ON minutes (agent, minute, origin, count);
CREATE INDEX $schema.counted ON minutes (last_id);
""")


class FileIndex:
    """See `store.Index`."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def catch_up(self, limit: int = BATCH) -> int:
        with self._writing(wait=False) as is_our_turn:
            if not is_our_turn:
                return 0
            if not self._home.index.exists():
                self._create()
            try:
                return self._add_batch(limit)
            except sqlite3.OperationalError:  # It is full, busy or unreadable, so a new one would not help.
                raise
            except (sqlite3.DatabaseError, PlaceLost):  # It is damaged or outdated.
                self._create(partial(upgrade.keep_absent_archives, self._home))
                return self._add_batch(limit)

    def rebuild(self) -> int:
        with self._writing(wait=True):
            self._create()
            return sum(iter(lambda: self._add_batch(4 * BATCH), 0))

    def ask(self, query: Callable[[Store], T], *, hurried: bool = False, for_ingest: bool = False) -> T:
        def ask_in(opening: AbstractContextManager[FileStore]) -> tuple[T, Progress]:
            with opening as store:
                store.tail = self._follow(store, _LONGEST_HURRIED_TAIL if hurried else None)
                store.gaps = [STILL_INDEXING] if store.tail.has_more else []
                if not store.tail.records:  # Without the empty tail there are half as many queries to run.
                    store.prefixes = (_FILE,)
                return query(store), store.tail

        with _unavailable("read"):
            try:
                found, tail = ask_in(_opened(self._home.index, with_tail=True))
            except (sqlite3.DatabaseError, PlaceLost):  # It is missing, damaged or outdated.
                found, tail = ask_in(self._in_its_place())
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

    def _create(self, kept: Callable[[Store], None] = lambda _: None) -> None:
        """Put a new index in place of whatever is there, once `kept` has added to it."""
        file = self._home.index
        draft = file.with_name(f".{file.name}.new")
        _remove_journals(draft)
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with closing(_connect(draft.absolute().as_uri())) as db:
            db.executescript(f"BEGIN; {_TABLES.substitute(schema='main')} PRAGMA user_version = {VERSION}")
            db.commit()
            with suppress(sqlite3.OperationalError):  # A SQLite without FTS5 scans instead.
                db.executescript(trigrams.TABLES)
            db.execute("BEGIN")
            kept(FileStore(db))
            db.commit()
            db.execute("PRAGMA journal_mode = WAL")
        _remove_journals(file)
        draft.replace(file)  # One of the two is there at every moment, and with it what `kept` keeps.

    def _follow(self, store: Store, limit: int | None = None) -> Progress:
        """Archives are read too, or a quotation of an operator's old message would look invented."""
        return index_batch(store, FileSource(self._home.log), limit)

    @contextmanager
    def _in_its_place(self) -> Iterator["FileStore"]:
        with temporary() as store:
            upgrade.keep_absent_archives(self._home, store)
            yield store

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
        has_grams = db.execute("SELECT 1 FROM main.sqlite_master WHERE name = 'labels'").fetchall()
        self._trigrams = {_FILE: trigrams.Trigrams(db)} if has_grams else {}

    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterator[Row]:
        return self._db.execute(sql, values)

    def text_filter(
        self, prefix: str, needle: str, agent: str | None, origins: Collection[str] | None
    ) -> Filter:
        if not (grams := self._trigrams.get(prefix)):
            return EVERY_ROW
        settlements = f"SELECT 1 FROM {_TAIL}facts WHERE kind = 'settled' LIMIT 1"
        in_the_tail = _TAIL in self.prefixes and bool(self._db.execute(settlements).fetchall())
        return grams.text_filter(needle, agent, origins, lacks_settlements=in_the_tail)

    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> Filter:
        grams = self._trigrams.get(prefix)
        return grams.call_filter(words, facets) if grams else EVERY_ROW

    def places(self) -> dict[str, Place]:
        return {chain: Place(*place) for chain, *place in self._db.execute("SELECT * FROM main.positions")}

    def save_places(self, places: Mapping[str, Place]) -> None:
        self.add("positions", [(chain, *at[:3]) for chain, at in places.items()])

    def add(self, name: str, rows: Sequence[Row]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self._db.executemany(f"REPLACE INTO {self.prefixes[-1]}{name} VALUES ({marks})", rows)
        if name == "facts" and (grams := self._trigrams.get(self.prefixes[-1])):
            grams.settle({key: value for kind, key, value in rows if kind == "settled"})

    def add_searched(self, texts: Sequence[TextRow], calls: Sequence[CallRow]) -> None:
        if grams := self._trigrams.get(self.prefixes[-1]):
            grams.add(texts, calls)
        is_kept = self.prefixes[-1] == _FILE  # A tail lasts for one query, and is not worth packing.
        self.add("texts", [row[:-2] + pack_text(*row[-2:]) for row in texts] if is_kept else texts)
        self.add("calls", [(*row[:-3], *map(pack, row[-3:])) for row in calls] if is_kept else calls)


@contextmanager
def temporary() -> Iterator[FileStore]:
    """An empty index that lasts for the block. SQLite keeps it in memory until it grows large."""
    with _unavailable("built"), closing(_connect("")) as db:
        db.executescript(f"BEGIN; {_TABLES.substitute(schema='main')}")
        yield FileStore(db)


@contextmanager
def _opened(file: Path, *, with_tail: bool = False) -> Iterator[FileStore]:
    """One transaction on an existing file. With a tail, it writes nothing to the file."""
    with closing(_connect(f"{file.absolute().as_uri()}?mode=rw")) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise sqlite3.DatabaseError("its format is another version's")
        tail = _TABLES.substitute(schema="temp") if with_tail else ""
        db.executescript(f"PRAGMA main.synchronous = NORMAL; BEGIN; {tail}")
        yield FileStore(db, (_FILE, _TAIL) if with_tail else (_FILE,))
        if not with_tail:
            db.commit()


def _connect(uri: str) -> sqlite3.Connection:
    db = sqlite3.connect(uri, uri=True, isolation_level=None)
    db.create_function("unpack_folded", 2, unpack_folded, deterministic=True)
    db.create_function("packed_has", 3, packed_has, deterministic=True)
    return db


def _remove_journals(file: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


@contextmanager
def _unavailable(action: str) -> Iterator[None]:
    """Callers need to know only OSError."""
    try:
        yield
    except (sqlite3.Error, PlaceLost) as error:
        raise OSError(f"the index cannot be {action}: {error}") from error
