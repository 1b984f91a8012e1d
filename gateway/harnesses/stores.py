"""Reading the SQLite database in which a harness keeps its transcripts, while the harness is using it.

- It is opened read-only, and only for a short batch, so the harness is not held up and no file is left.
- Only the tables that its `Store` names can be read. Others in the same file hold credentials.
- The agent can write the file, so each batch has a deadline.

`connect` copies this module into the transcript feed, so it runs on Python 3.8 with nothing installed.
"""

from __future__ import annotations

import base64
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3")

_SQLITE = b"SQLite format 3\0"
_IN_WAL_MODE = b"\2"  # at this offset of the header
_MODE_OFFSET = 18
_LOCK_SECONDS = 5
_BATCH_SECONDS = 30
_STEPS_BETWEEN_LOOKS = 100_000


class Store(NamedTuple):
    """How one harness's database is read.

    Each row becomes the record `{"store": name, COLUMN: value, ...}`. A format gets a BLOB as text, unpacked
    if it is zstd. The rows of all sessions come mixed, so each has to name its own.
    """

    name: str
    tables: Sequence[str]  # A database is known by having all of them.
    # It selects the rows whose integer `position` is at least its one parameter, in that order. A new row's
    # is the highest so far. The columns should be ones that never change, or the rows are sent again.
    query: str


class StoreFile:
    """Its methods raise OSError, also for what SQLite reports, and for a link that leads out of `within`."""

    def __init__(self, file: Path, store: Store, within: Path | None = None) -> None:
        self._file = file
        self._store = store
        self._within = within

    @classmethod
    def of(cls, file: Path, stores: Sequence[Store], within: Path | None = None) -> StoreFile | None:
        """Returns None for a database that is none of these."""
        with _opened(file, ["sqlite_master"], within) as database:
            tables = {
                row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            }
        return next((cls(file, each, within) for each in stores if tables.issuperset(each.tables)), None)

    def records(self, position: int, size: int) -> list[dict[str, Any]]:
        """The rows from `position` on, until they hold `size` characters. A BLOB is `{"base64": ...}`."""
        found = []
        with _opened(self._file, self._store.tables, self._within) as database:
            rows = database.execute(self._store.query, (position,))
            names = [column[0] for column in rows.description]
            for row in rows:
                values = map(_as_json, row)
                found.append({"store": self._store.name, **dict(zip(names, values))})  # noqa: B905 (3.8)
                size -= sum(len(each) if isinstance(each, (str, bytes)) else 8 for each in row)
                if size <= 0:
                    break
        return found

    def last_position(self) -> int:
        with _opened(self._file, self._store.tables, self._within) as database:
            query = f"SELECT max(position) FROM ({self._store.query})"
            return int(database.execute(query, (0,)).fetchone()[0] or 0)


def is_database(file: Path) -> bool:
    return _header(file).startswith(_SQLITE)


def write_ahead_log(file: Path) -> Path:
    """New rows go there first, so the database itself may not change for a long time."""
    return Path(f"{os.path.realpath(file)}-wal")


def _header(file: Path) -> bytes:
    if not file.is_file():  # A pipe would lose what we read of it.
        return b""
    with file.open("rb") as stream:
        return stream.read(_MODE_OFFSET + 1)


@contextmanager
def _opened(file: Path, tables: Sequence[str], within: Path | None) -> Iterator[Any]:
    import sqlite3  # Not every Python has it, and a feed of plain files does without.

    def authorize(action: int, table: str | None, *_: object) -> int:
        is_ours = action == sqlite3.SQLITE_READ and table in tables
        is_harmless = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if is_ours or is_harmless else sqlite3.SQLITE_DENY

    if not stat.S_ISREG(file.stat().st_mode):  # Opening a pipe would wait for ever.
        raise OSError(0, "it is not a plain file")
    # With no write-ahead log, nobody has it open. SQLite would make one, which the harness might not own.
    is_at_rest = _header(file)[_MODE_OFFSET:] == _IN_WAL_MODE and not write_ahead_log(file).exists()
    address = f"{file.absolute().as_uri()}?mode=ro&immutable={int(is_at_rest)}"
    deadline = time.monotonic() + _BATCH_SECONDS
    try:
        with closing(sqlite3.connect(address, timeout=_LOCK_SECONDS, uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            # SQLite is asked which file it has opened, since a link can be changed at any moment.
            opened = Path(database.execute("PRAGMA database_list").fetchone()[2]).resolve()
            if within and within.resolve() not in opened.parents:
                raise OSError(0, f"it is a link that leads out of {within}")
            database.set_authorizer(authorize)
            database.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
            yield database
    except sqlite3.Error as error:
        raise OSError(0, str(error)) from None


def _as_json(value: object) -> object:
    return {"base64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value
