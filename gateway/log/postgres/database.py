"""The copy's tables, and connections to them.

The tables are not in the state's migrations, because a watchdog or a verifier needs these and no others.
"""

import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any

import psycopg

from gateway.base import postgres
from gateway.log.heads import Signer
from gateway.log.postgres import DatabaseUnavailable

Connection = postgres.Connection

_FORMAT = 1
_TABLES = f"""
CREATE TABLE log_format AS SELECT {_FORMAT} AS version;
CREATE TABLE log_homes (
    key text PRIMARY KEY, replica text NOT NULL, serving boolean NOT NULL DEFAULT false,
    seen_at timestamptz, complete_at timestamptz, complete_until text,
    fault text, trouble text, trouble_since timestamptz
);
CREATE TABLE log_chains (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL REFERENCES log_homes ON DELETE CASCADE, name text NOT NULL, UNIQUE (key, name),
    lines bigint NOT NULL DEFAULT 0, head text,
    segment text NOT NULL DEFAULT '', start bigint NOT NULL DEFAULT 0, hash text NOT NULL DEFAULT '',
    ts text NOT NULL DEFAULT ''
);
CREATE TABLE log_lines (
    chain integer REFERENCES log_chains ON DELETE CASCADE, number bigint, PRIMARY KEY (chain, number),
    segment text NOT NULL, data bytea NOT NULL, shared_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE log_seals (
    chain integer REFERENCES log_chains ON DELETE CASCADE, segment text, PRIMARY KEY (chain, segment),
    seal jsonb NOT NULL
);
CREATE TABLE log_blobs (sha256 text PRIMARY KEY, data bytea NOT NULL);
CREATE TABLE log_watch (only_row boolean PRIMARY KEY DEFAULT true, state bytea NOT NULL);
"""
_LONGEST_QUERY = 30  # seconds; a phrase of one character is a scan of every text
_MOST_IDLE = 4


class Lock(IntEnum):
    """Advisory locks. The numbers only have to be ours alone."""

    TABLES = 0x616E63686F720101
    INDEX = 0x616E63686F720102
    WATCH = 0x616E63686F720103


class SharedLog:
    """The copy, as one home sees it. Any thread may use it."""

    def __init__(self, url: str, folder: Path, key_file: Path) -> None:
        self.folder = folder
        self._url = url
        self._key_file = key_file
        self._key: str | None = None
        self._idle: deque[Connection] = deque()
        weakref.finalize(self, _close, self._idle)

    @property
    def key(self) -> str | None:
        """This home's public key. It has none until it writes a record."""
        if self._key is None and self._key_file.exists():
            self._key = Signer(self._key_file).key
        return self._key

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Lend a connection in autocommit mode. A database error in the block becomes DatabaseUnavailable."""
        with unavailable():
            db = self._reuse() or self.connect()
            try:
                yield db
            except BaseException:
                db.close()
                raise
            if len(self._idle) < _MOST_IDLE:
                self._idle.append(db)
            else:
                db.close()

    def connect(self) -> Connection:
        """Open a connection that the caller keeps, and must close."""
        with unavailable():
            db = postgres.connect(self._url, autocommit=True)
            # With values bound by the client, each search is planned for its own phrase.
            db.cursor_factory = psycopg.ClientCursor
            try:
                db.execute("SET jit = off")  # Compiling takes longer than a search does.
                _prepare(db)
            except BaseException:
                db.close()
                raise
        return db

    def _reuse(self) -> Connection | None:
        """If one idle connection is dead they are all closed, since testing each may take a timeout."""
        with suppress(IndexError):
            db = self._idle.pop()
            with suppress(psycopg.Error):
                db.execute("")
                return db
            db.close()
            _close(self._idle)
        return None


@contextmanager
def unavailable() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise DatabaseUnavailable(str(error).strip().partition("\n")[0]) from error


@contextmanager
def snapshot(db: Connection) -> Iterator[None]:
    """A read-only transaction with one unchanging view. It blocks no writer, so it may last long."""
    usual, db.patience = db.patience, db.patience + _LONGEST_QUERY
    try:
        with db.transaction():
            db.execute(
                f"""SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
                    SET LOCAL idle_in_transaction_session_timeout = 0;
                    SET LOCAL statement_timeout = '{_LONGEST_QUERY}s'"""
            )
            yield
    finally:
        db.patience = usual


def value(db: Connection, query: str, *values: object) -> Any:
    """Return the first column of the first row, or None."""
    return (db.execute(query, values or None).fetchone() or (None,))[0]


def exists(db: Connection, table: str) -> bool:
    """This avoids `to_regclass`, whose cache may miss a table that was made while we waited for a lock."""
    return bool(value(db, "SELECT 1 FROM pg_class WHERE relname = %s AND pg_table_is_visible(oid)", table))


def _prepare(db: Connection) -> None:
    if not exists(db, "log_format"):
        with db.transaction():
            db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.TABLES.value])
            if not exists(db, "log_format"):
                db.execute(_TABLES)
    if value(db, "SELECT version FROM log_format") > _FORMAT:
        raise DatabaseUnavailable("its copy of the log was made by a newer version of Anchorgate")


def _close(idle: deque[Connection]) -> None:
    while idle:
        idle.pop().close()
