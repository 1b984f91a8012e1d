"""A copy of the state that may be kept for ever: every row, redacted as the log is.

The live tables hold calls and texts as they came, but only for days. The copy works from the source's own
schema, so it covers every table, whichever release made it.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Column, Connection, MetaData, Table, Text, cast, create_engine, event, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool
from sqlmodel import SQLModel

from gateway.files import sync
from gateway.log import Redactor

_IS_REDACTED = 1  # A copy has this as SQLite's `user_version`.
_PAGE_BYTES = 4096
_ROWS_AT_ONCE = 16  # A row may hold a whole request.
_LEFT_EMPTY = ("gateway_key",)


def write_copy(source: Connection, file: Path, redactor: Redactor, *, room: int, longest: int | None) -> None:
    """Write `file` whole or not at all, in at most `room` bytes. Raises OSError.

    A value of more than `longest` characters is replaced by a note of its length.
    """
    draft = file.with_name(f".{file.name}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        with _connected(draft, "mode=rw") as copy:
            copy.exec_driver_sql("PRAGMA journal_mode = OFF")
            copy.exec_driver_sql(f"PRAGMA page_size = {_PAGE_BYTES}")
            copy.exec_driver_sql(f"PRAGMA max_page_count = {max(1, room // _PAGE_BYTES)}")
            copy.exec_driver_sql(f"PRAGMA user_version = {_IS_REDACTED}")
            for table in _portable_tables(source):
                table.create(copy)
                if table.name not in _LEFT_EMPTY:
                    _copy_rows(source, copy, table, redactor, longest)
        with draft.open("rb") as written:
            sync(written.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def redact_in_place(file: Path, redactor: Redactor, *, room: int) -> None:
    """Replace an unredacted SQLite file by its copy, with no value left out. Raises OSError."""
    # Closing this connection moves into the file whatever a crash has left in its journals.
    with _connected(file, "mode=rw") as source:
        source.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
    with _connected(file, "immutable=1") as source:
        if source.exec_driver_sql("PRAGMA user_version").scalar() != _IS_REDACTED:
            write_copy(source, file, redactor, room=room, longest=None)
    for suffix in ("-wal", "-shm", "-journal"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


def has_tokens(file: Path) -> bool:
    """Every gateway that can be told to stop has a token, so a copy without one is not of its state."""
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as copy:
        try:
            return copy.execute("SELECT 1 FROM keys").fetchone() is not None
        except sqlite3.DatabaseError:
            return False


@contextmanager
def _connected(file: Path, options: str) -> Iterator[Connection]:
    uri = f"{file.absolute().as_uri()}?{options}"
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
    try:
        with engine.begin() as connection:
            yield connection
    except DBAPIError as error:  # Its own text would quote the row.
        reason = str(error.orig).partition("\n")[0]
        raise OSError(f"The state could not be copied: {reason}") from error


def _portable_tables(source: Connection) -> list[Table]:
    schema = MetaData()

    @event.listens_for(schema, "column_reflect")
    def portable(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        column["type"], column["default"] = column["type"].as_generic(), None

    # A shared database also holds the log and the index, which are no part of the state.
    state = {*SQLModel.metadata.tables, "alembic_version"}
    schema.reflect(source, only=lambda name, _: source.dialect.name == "sqlite" or name in state)
    return schema.sorted_tables


def _copy_rows(
    source: Connection, copy: Connection, table: Table, redactor: Redactor, longest: int | None
) -> None:
    # JSON is fetched as text, so that a value which is too long is never parsed.
    fetched = [cast(each, Text) if isinstance(each.type, JSON) else each for each in table.columns]
    found = source.execute(select(*fetched).execution_options(yield_per=_ROWS_AT_ONCE))
    for rows in found.partitions():
        redacted = [
            {
                column.name: _redacted(column, value, redactor, longest)
                for column, value in zip(table.columns, row, strict=True)
            }
            for row in rows
        ]
        copy.execute(table.insert(), redacted)


def _redacted(column: Column[Any], value: Any, redactor: Redactor, longest: int | None) -> Any:
    if isinstance(value, bytes):
        # A call's raw body cannot be redacted reliably. Its row also has the call as the operator saw it.
        return value and f"[{len(value)} bytes, sha256 {hashlib.sha256(value).hexdigest()}]".encode()
    if not isinstance(value, str):
        return value
    if longest is not None and len(value) > longest:
        return f"[{len(value)} characters; see the log]"
    if isinstance(column.type, JSON):
        return redactor.value(json.loads(value))
    # SQLite refuses half a surrogate pair, which a shared database can hold.
    text = value.encode(errors="replace").decode()
    return text if column.primary_key else redactor.text(text)
