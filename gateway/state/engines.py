"""What differs between SQLite and PostgreSQL: how to connect, and how writers come to take turns."""

import re
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, event
from sqlmodel import create_engine

_LOCK_TIMEOUT = 5.0
_HALF_PAIR = re.compile("[\ud800-\udfff]")
_WRITERS_LOCK = int.from_bytes(b"anchorgw")  # An advisory lock is a number, unique in one database.
# A frozen replica loses its turn to write before those that wait behind it give up.
_TURN = "SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '7s'"


def create(place: Path | str) -> Engine:
    """Takes SQLite's file or PostgreSQL's URL. The latter raises ImportError without psycopg."""
    return _postgresql(place) if isinstance(place, str) else _sqlite(place)


def _sqlite(file: Path) -> Engine:
    file.touch(mode=0o600)  # SQLite gives its journal the same mode
    # SQLite must never create the file itself, since it would let everyone read it.
    existing = f"{file.absolute().as_uri()}?mode=rw"
    engine = create_engine(
        URL.create("sqlite", database=existing, query={"uri": "true"}),
        connect_args={"timeout": _LOCK_TIMEOUT},
        pool_timeout=_LOCK_TIMEOUT,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    event.listen(engine, "before_cursor_execute", _without_half_pairs, retval=True)
    return engine


def _postgresql(url: str) -> Engine:
    from gateway.base import postgres

    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: postgres.connect(url),
        pool_pre_ping=True,  # A restart of the server leaves the pool full of dead connections.
        pool_timeout=_LOCK_TIMEOUT,
        use_native_hstore=False,
        hide_parameters=True,
    )
    event.listen(engine, "begin", _begin_postgresql)
    return engine


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^@]*@", "", url).partition("?")[0]


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` opens transactions; the driver would do it too late
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")  # a spent approval stays spent through a power cut
    connection.execute("PRAGMA fullfsync = ON")  # on macOS no other sync reaches the disk
    connection.execute("PRAGMA foreign_keys = ON")


def _without_half_pairs(
    _connection: object, _cursor: object, statement: str, parameters: Any, *_: object
) -> tuple[str, Any]:
    """SQLite refuses half a surrogate pair, which would fail every snapshot of a shared database."""

    def storable(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return type(value)(map(storable, value))
        return _HALF_PAIR.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value

    return statement, storable(parameters)


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if _writes(connection) else "BEGIN")


def _begin_postgresql(connection: Connection) -> None:
    """A reader sees one moment. A writer must see what was committed while it waited for its turn."""
    if _writes(connection):
        lock = _WRITERS_LOCK + bool(connection.get_execution_options().get("apart"))
        connection.exec_driver_sql(
            f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_TURN}; SELECT pg_advisory_xact_lock({lock})"
        )
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def _writes(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get("writes"))
