"""The index's tables. A connection has them twice: `main` is the file, and `temp` holds the log's tail."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

VERSION = 5  # An index of another version is rebuilt. Raise it when the tables or the folding change.
PARTS = ("main", "temp")

# Only these texts can be a person's, so the last such message is found without a scan.
MAYBE_A_PERSONS = "(origin IN ('operator', 'terminal') OR name IS NOT NULL)"

# `texts` is all that a search scans, so whatever only a hit needs is in `details`.
_TABLES = f"""
CREATE TABLE {{part}}.texts (id INTEGER PRIMARY KEY, agent, origin, time, hold, name, folded);
CREATE INDEX {{part}}.persons ON texts (time) WHERE {MAYBE_A_PERSONS};
CREATE INDEX {{part}}.timeline ON texts (agent, origin, time);
CREATE INDEX {{part}}.held ON texts (time) WHERE hold IS NOT NULL;
CREATE TABLE {{part}}.details (id INTEGER PRIMARY KEY, session, subagent, time, role, tool, place, text);
CREATE INDEX {{part}}.turns ON details (session, time);
CREATE INDEX {{part}}.calls ON details (time) WHERE role = 'call';
CREATE TABLE {{part}}.reports (key, name, time, session, ref, open, PRIMARY KEY (key, name)) WITHOUT ROWID;
CREATE TABLE {{part}}.facts (kind, key, value, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE {{part}}.tally (agent, what, count, since, until, PRIMARY KEY (agent, what)) WITHOUT ROWID;
CREATE TABLE {{part}}.positions (chain PRIMARY KEY, segment, offset, hash) WITHOUT ROWID;
"""
# It only narrows a search to the texts that have the right trigrams, so it keeps no positions.
_GRAMS = """
CREATE VIRTUAL TABLE grams USING fts5(
    folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1'
)
"""


class Rows(Protocol):
    def __iter__(self) -> Iterator[Any]: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Tables(Protocol):
    """What a query reads. Its SQL is SQLite's, as far as it can be respelled for PostgreSQL."""

    def execute(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = ..., /) -> Rows: ...


class Progress(NamedTuple):
    """What one pass took in from the log."""

    records: int = 0
    oldest: str | None = None  # when the first of them was written


class Outdated(sqlite3.DatabaseError):
    """The file is not an index of this log, in this version's format."""


@contextmanager
def opened(file: Path | None) -> Iterator[sqlite3.Connection]:
    """One transaction on an existing file, or with None on an empty index. The caller commits."""
    address = f"{file.absolute().as_uri()}?mode=rw" if file else ":memory:"
    with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as db:
        if file is None:
            db.executescript(_TABLES.format(part="main"))
        elif db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise Outdated("its format is another version's")
        db.executescript(f"PRAGMA main.synchronous = NORMAL; {_TABLES.format(part='temp')} BEGIN;")
        yield db


def create(file: Path) -> None:
    """Put an empty index in place of whatever is there."""
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
    file.touch(mode=0o600)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_TABLES.format(part='main')}")
        with suppress(sqlite3.OperationalError):  # a SQLite without FTS5 scans instead
            db.execute(_GRAMS)
        db.execute(f"PRAGMA user_version = {VERSION}")
        db.commit()


def has_grams(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM main.sqlite_master WHERE name = 'grams'").fetchone() is not None


def fact(kind: str, key: str) -> str:
    """SQL for the latest value of a fact, or NULL. `key` is SQL too."""
    each = (f"(SELECT value FROM {part}.facts WHERE kind = '{kind}' AND key = {key})" for part in PARTS[::-1])
    return f"coalesce({', '.join(each)})"


def look_up(db: Tables, kind: str, key: str | None) -> str | None:
    value: str | None = db.execute(f"SELECT {fact(kind, '?1')}", (storable(key),)).fetchone()[0]
    return value


def in_both(select: str) -> str:
    """SQL for the rows of a query over `{part}`, from the file and from the tail."""
    return " UNION ALL ".join(select.format(part=part) for part in PARTS)


def storable(value: object) -> str | None:
    """A text that SQLite accepts, which one with half a surrogate pair is not. None for anything else."""
    if not isinstance(value, str):
        return None
    return str(value) if value.isascii() else value.encode(errors="replace").decode()
