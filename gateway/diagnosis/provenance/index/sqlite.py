"""The index of a home that is alone, in an SQLite file with FTS5.

Only the holder of a lock file writes to it. A query never waits for that writer: it reads the records that
the file lacks into temporary tables of its own, and searches both.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from string import Template
from typing import TypeVar

from gateway.base import files
from gateway.base.home import Home
from gateway.diagnosis.provenance.index.indexer import index_batch, waiting_time
from gateway.diagnosis.provenance.index.spelling import LETTERS, grams
from gateway.diagnosis.provenance.index.store import (
    BATCH,
    MAYBE_A_PERSONS,
    REFUSED,
    SENT,
    STILL_INDEXING,
    VERSION,
    Progress,
    Row,
    Store,
    Subject,
    Values,
)
from gateway.log.follow import FileSource, Place, PlaceLost

T = TypeVar("T")

_FILE, _TAIL = "main.", "temp."
_LONG_TAIL = 500  # records
_LONGEST_TAIL_OF_CALLS = 5000  # records; reading them takes a fraction of a second
_MOST_TRIGRAMS = 12  # More would cost more than the false candidates that they rule out.
_TEXT_TABLES = Template(f"""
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
CREATE TABLE $schema.minutes (agent, minute, origin, count, last_id);
CREATE INDEX $schema.chart ON minutes (agent, minute, origin, count);
CREATE INDEX $schema.counted ON minutes (last_id);
""")
_CALL_TABLES = Template("""
CREATE TABLE $schema.outcomes (id INTEGER PRIMARY KEY, name, agent, tool, outcome, summary, folded, rest);
CREATE INDEX $schema.call_names ON outcomes (name);
CREATE TABLE $schema.discards (hold PRIMARY KEY, time) WITHOUT ROWID;
CREATE TABLE $schema.call_positions (chain PRIMARY KEY, segment, offset, hash) WITHOUT ROWID;
""")
_TABLES = {Subject.TEXTS: _TEXT_TABLES, Subject.CALLS: _CALL_TABLES}
_GRAMS = {Subject.TEXTS: "grams", Subject.CALLS: "call_grams"}
# It only narrows a search to the rows that have the right trigrams, so it keeps no positions.
_FTS = "fts5(folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')"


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

    def ask(
        self, query: Callable[[Store], T], subject: Subject = Subject.TEXTS, *, for_ingest: bool = False
    ) -> T:
        def ask_in(opening: AbstractContextManager[FileStore]) -> tuple[T, Progress]:
            with opening as store:
                store.tail = self._follow(store, _LONGEST_TAIL_OF_CALLS if subject is Subject.CALLS else None)
                store.gaps = [STILL_INDEXING] if store.tail.has_more else []
                if not store.tail.records:  # Without the empty tail there are half as many queries to run.
                    store.prefixes = (_FILE,)
                return query(store), store.tail

        with _unavailable("read"):
            try:
                found, tail = ask_in(_opened(self._home.index, subject, with_tail=True))
            except (sqlite3.DatabaseError, PlaceLost):  # It is missing, damaged or outdated.
                found, tail = ask_in(temporary(subject))
        # A large ingest outruns the indexer, and each of its queries would then read all of it again.
        if for_ingest and tail.records > _LONG_TAIL:
            with suppress(OSError):
                self.catch_up(tail.records)
        return found

    def lag(self) -> float:
        places = {}
        with suppress(sqlite3.DatabaseError), _opened(self._home.index, Subject.TEXTS) as store:
            places = store.places()
        return waiting_time(self._home.log, places)

    def _add_batch(self, limit: int) -> int:
        sizes = []
        for subject in Subject:
            with _opened(self._home.index, subject) as store:
                store.make_tables()
                sizes.append(self._follow(store, limit).records)
        return max(sizes)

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

    def __init__(
        self, db: sqlite3.Connection, subject: Subject, prefixes: tuple[str, ...] = (_FILE,)
    ) -> None:
        self.subject, self.prefixes = subject, prefixes
        self._db = db
        self._has_grams = self._has(_GRAMS[subject])

    def make_tables(self) -> None:
        """Add the tables of this half that the file lacks."""
        is_new = not self._has(self.subject.value)
        _make_tables(self._db, self.subject, "main")
        if is_new:
            with suppress(sqlite3.OperationalError):  # A SQLite without FTS5 scans instead.
                self._db.execute(f"CREATE VIRTUAL TABLE {_GRAMS[self.subject]} USING {_FTS}")
                self._has_grams = True

    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterator[Row]:
        return self._db.execute(sql, values)

    def trigram_filter(self, prefix: str, needle: str) -> str | None:
        """FTS5 silently finds nothing for fewer than three characters."""
        if not self._has_grams or prefix != _FILE or (last := len(needle) - 3) < 0:
            return None
        starts = {*range(0, last, max(2, last // _MOST_TRIGRAMS + 1)), last}
        # A folded text has no quotation marks, so it cannot break out of these.
        return " ".join(f'"{needle[start : start + 3]}"' for start in sorted(starts))

    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> str | None:
        needles = [grams(word) if len(word) > 1 else _characters(word) for word in words]
        needles += [_facet(*each) for each in facets.items()]
        filters = [self.trigram_filter(prefix, needle) for needle in needles]
        for pair in (needle for needle in needles if len(needle) == 2):  # It begins one of 37 trigrams.
            choices = (self.trigram_filter(prefix, pair + third) for third in f"{LETTERS} ")
            filters.append(" OR ".join(filter(None, choices)))
        return " AND ".join(f"({each})" for each in filters if each) or None

    def places(self) -> dict[str, Place]:
        saved = self._db.execute(f"SELECT * FROM main.{self.subject.value}")
        return {chain: Place(*place) for chain, *place in saved}

    def save_places(self, places: Mapping[str, Place]) -> None:
        self.add(self.subject.value, [(chain, *at[:3]) for chain, at in places.items()])

    def add(self, name: str, rows: Sequence[Row]) -> None:
        prefix, marks = self.prefixes[-1], ", ".join("?" * len(rows[0]))
        with_grams = prefix == _FILE and self._has_grams
        if name == "outcomes" and with_grams:
            self._replace_call_grams(rows)
        self._db.executemany(f"REPLACE INTO {prefix}{name} VALUES ({marks})", rows)
        if name == "texts" and with_grams:
            # This is one statement, because FTS5 writes out what it has gathered after each.
            added = "SELECT id, folded FROM main.texts WHERE id >= ?"
            self._db.execute(f"INSERT INTO grams (rowid, folded) {added}", [rows[0][0]])

    def _replace_call_grams(self, rows: Sequence[Row]) -> None:
        """A table without content must be told the text of a row that it is to forget."""
        ids = json.dumps([row[0] for row in rows])
        old = self._db.execute("SELECT * FROM outcomes WHERE id IN (SELECT value FROM json_each(?))", [ids])
        for command, changed in (("delete", old.fetchall()), (None, rows)):
            self._db.execute(
                """INSERT INTO call_grams (call_grams, rowid, folded)
                   SELECT ?, CAST(key AS INTEGER), value FROM json_each(?)""",
                [command, json.dumps({row[0]: _call_grams(row) for row in changed}, ensure_ascii=False)],
            )

    def _has(self, table: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM main.sqlite_master WHERE name = ?", [table]).fetchall())


def _call_grams(row: Row) -> str:
    """The columns that calls are filtered by are trigrams too, so one index serves any mix of filters."""
    _, _, agent, tool, outcome, _, folded, _ = row
    facets = [("agent", agent), ("tool", tool), ("outcome", outcome)]
    facets += [] if outcome in SENT else [("outcome", REFUSED)]
    return " ".join([grams(folded), _characters(folded), *(_facet(*each) for each in facets)])


def _characters(folded: str) -> str:
    """A trigram for each character, since one can be a word. Letters and digits are in nearly every call."""
    return "".join(f"~{chr(0x4E00 + ord(each) % 2**14)}~" for each in sorted({*folded} - {*LETTERS}))


def _facet(column: str, value: str) -> str:
    """Three ideographs that stand for a column's value. No text is spelled with any."""
    code = zlib.crc32(f"{column}={value}".encode())
    return "".join(chr(0x4E00 + (code >> shift) % 2**11) for shift in (0, 11, 22))


@contextmanager
def temporary(subject: Subject = Subject.TEXTS) -> Iterator[FileStore]:
    """An empty index that lasts for the block. SQLite keeps it in memory until it grows large."""
    with _unavailable("built"), closing(sqlite3.connect("", isolation_level=None)) as db:
        db.execute("BEGIN")
        _make_tables(db, subject, "main")
        yield FileStore(db, subject)


@contextmanager
def _opened(file: Path, subject: Subject, *, with_tail: bool = False) -> Iterator[FileStore]:
    """One transaction on an existing file. With a tail, it writes nothing to the file."""
    existing = f"{file.absolute().as_uri()}?mode=rw"
    with closing(sqlite3.connect(existing, uri=True, isolation_level=None)) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise sqlite3.DatabaseError("its format is another version's")
        db.executescript("PRAGMA main.synchronous = NORMAL; BEGIN")
        if with_tail:
            _make_tables(db, subject, "temp")
        yield FileStore(db, subject, (_FILE, _TAIL) if with_tail else (_FILE,))
        db.commit()


def _make_tables(db: sqlite3.Connection, subject: Subject, schema: str) -> None:
    """`executescript` would commit the transaction that is open."""
    for statement in _TABLES[subject].substitute(schema=schema).split(";"):
        db.execute(statement.replace(f" {schema}.", f" IF NOT EXISTS {schema}."))


def _create(file: Path) -> None:
    """Put an empty index in place of whatever is there."""
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
    file.touch(mode=0o600)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA user_version = {VERSION}")


@contextmanager
def _unavailable(action: str) -> Iterator[None]:
    """Callers need to know only OSError."""
    try:
        yield
    except (sqlite3.Error, PlaceLost) as error:
        raise OSError(f"the index cannot be {action}: {error}") from error
