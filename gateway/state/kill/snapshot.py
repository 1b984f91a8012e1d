"""Stage 1: a copy of the gateway's state as it was when the operator pulled the switch.

- Nothing deletes a snapshot, so all of them share a bounded room, and each is redacted as the log is.
  The live tables hold calls and texts as they came, but only for days.
- The copy works from the source's own schema, so it covers every table, whichever release made it.
- It is verified only if every file reads back with its hash and the state in it is not empty.
"""

import hashlib
import json
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Column, Connection, MetaData, Table, Text, cast, create_engine, event, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool
from sqlmodel import SQLModel

from gateway.base.files import locked, sync, write_whole
from gateway.base.folding import encodable
from gateway.base.home import Home
from gateway.base.latch import Order
from gateway.base.snapshots import ENTRY_BYTES, MANIFEST, room_for_snapshot, sha256_of
from gateway.log import Log, LogUnavailable, Redactor
from gateway.log.records import SnapshotRedactedRecord
from gateway.state.alerts.raising import Alerts
from gateway.state.database import Database

_KILL = "kill.json"
_SETTINGS = "00-gateway.yaml"
_STATE = "state.db"
_FIRST_MANIFEST = "manifest-before-redaction.json"
_LONGEST_VALUE = 64 * 1024  # The log has the longer ones, and redacting them again would slow a kill.

_IS_REDACTED = 1  # A copy has this as SQLite's `user_version`.
_PAGE_BYTES = 4096
_ROWS_AT_ONCE = 16  # A row may hold a whole request.
_LEFT_EMPTY = ("gateway_key", "logins")


@dataclass(frozen=True)
class Snapshots:
    home: Home
    database: Database
    log: Log
    policy_files: Callable[[], tuple[Path, ...]]
    # Two snapshots that were filled at once would each count on the same room.
    _filling: threading.Lock = field(default_factory=threading.Lock)

    def take(self, order: Order) -> Path:
        """Take this epoch's snapshot unless it exists, and verify it by reading it back."""
        folder = self.home.snapshots / f"epoch-{order.epoch:06d}"
        with self._filling:
            if not (folder / MANIFEST).exists():
                self.home.snapshots.mkdir(mode=0o700, exist_ok=True)
                room = room_for_snapshot(self.home.snapshots)
                folder.mkdir(mode=0o700, exist_ok=True)
                with locked(folder):
                    self._fill(folder, order, room)
        with locked(folder, shared=True):
            if changed := _changed(folder, _read(folder / MANIFEST)):
                raise OSError(f"{folder / changed[0]} does not match the manifest")
            if not _has_tokens(folder / _STATE):
                raise OSError(f"The state in {folder} is empty: it has not even a token.")
        return folder

    def _fill(self, folder: Path, order: Order, room: int) -> None:
        redactor = self.log.redactor
        files = {_KILL: _json({**asdict(order), "redacted": True}), "log-head.json": _json(self.log.head())}
        if self.home.settings.is_file():
            files[_SETTINGS] = _redacted_text(self.home.settings, redactor)
        for number, source in enumerate(self.policy_files(), 1):
            if source.is_file():
                files[f"{number:02d}-{source.name}"] = source.read_bytes()
        room -= sum(len(content) + ENTRY_BYTES for content in files.values()) + 2 * ENTRY_BYTES
        if room < 0:
            raise OSError(f"There is no room for the settings and the policy in {folder}.")
        for name, content in files.items():
            write_whole(folder / name, content)
        # Opening a SQLite file that is gone would make an empty one in its place.
        if not (self.database.is_shared or self.home.database.exists()):
            raise OSError(f"{self.home.database} is gone, so there is no state to copy.")
        with self.database.reading() as session:
            state = session.connection()
            _write_copy(state, folder / _STATE, redactor, room=room, longest=_LONGEST_VALUE)
        manifest = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        write_whole(folder / MANIFEST, _json({**manifest, _STATE: sha256_of(folder / _STATE)}))


def redact_old_snapshots(home: Home, log: Log, alerts: Alerts) -> None:
    """Release 0.1 copied the state as it was. Redact each of its snapshots, and keep every row of it."""
    for folder in sorted(home.snapshots.glob("epoch-*/")):
        try:
            with locked(folder):
                if not _is_redacted(folder):
                    _redact(folder, log)
        except Exception as error:
            # The text of an error that we did not foresee may quote a row.
            reason = error if isinstance(error, OSError | LogUnavailable) else type(error).__name__
            text = f"{folder} may hold secrets in clear, and could not be redacted: {reason}"
            alerts.report("snapshot_unredacted", text, about=folder.name)


def _is_redacted(folder: Path) -> bool:
    if not (folder / _KILL).exists():  # It is written first, so this snapshot was never begun.
        return not (folder / _STATE).exists()
    return "redacted" in _read(folder / _KILL) or _FIRST_MANIFEST in _read(folder / MANIFEST)


def _redact(folder: Path, log: Log) -> None:
    """Each step may be repeated after a crash. The log links the old hashes to the new ones."""
    manifest = _read(folder / MANIFEST)
    if not (folder / _FIRST_MANIFEST).exists():
        changed = _changed(folder, manifest)
        write_whole(folder / _FIRST_MANIFEST, _json({"sha256": manifest, "changed": changed}))
    first = json.loads((folder / _FIRST_MANIFEST).read_bytes())
    rewritten = [name for name in (_STATE, _SETTINGS) if (folder / name).exists()]
    if _STATE in rewritten:
        # The copy takes the place of a file that is at least as large, so it needs its room only briefly.
        _redact_in_place(folder / _STATE, log.redactor, room=shutil.disk_usage(folder).free // 2)
    if _SETTINGS in rewritten:
        write_whole(folder / _SETTINGS, _redacted_text(folder / _SETTINGS, log.redactor))
    # A file that no longer matched keeps its old hash, so that the snapshot still fails to verify.
    sound = [name for name in (*rewritten, _FIRST_MANIFEST) if name not in first["changed"]]
    manifest |= {name: sha256_of(folder / name) for name in sound}
    log.write(
        SnapshotRedactedRecord(
            kind="admin",
            event="snapshot_redacted",
            snapshot=folder.name,
            before=first["sha256"],
            changed=first["changed"],
            after=manifest,
        )
    )
    write_whole(folder / MANIFEST, _json(manifest))


def _changed(folder: Path, manifest: Mapping[str, str]) -> list[str]:
    """The state counts as changed where no manifest lists it, as in a snapshot that was never finished."""
    return [
        name
        for name in sorted({*manifest, _STATE})
        if not (folder / name).is_file() or sha256_of(folder / name) != manifest.get(name)
    ]


def _redacted_text(file: Path, redactor: Redactor) -> bytes:
    return redactor.text(file.read_bytes().decode(errors="replace")).encode()


def _read(file: Path) -> dict[str, str]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _json(value: Mapping[str, object]) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _write_copy(
    source: Connection, file: Path, redactor: Redactor, *, room: int, longest: int | None
) -> None:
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


def _redact_in_place(file: Path, redactor: Redactor, *, room: int) -> None:
    """Replace an unredacted SQLite file by its copy, with no value left out. Raises OSError."""
    # Closing this connection moves into the file whatever a crash has left in its journals.
    with _connected(file, "mode=rw") as source:
        source.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
    with _connected(file, "immutable=1") as source:
        if source.exec_driver_sql("PRAGMA user_version").scalar() != _IS_REDACTED:
            _write_copy(source, file, redactor, room=room, longest=None)
    for suffix in ("-wal", "-shm", "-journal"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)


def _has_tokens(file: Path) -> bool:
    """Every gateway that can be told to stop has a token, so a copy without one is not of its state."""
    with suppress(OSError), _connected(file, "immutable=1") as copy:
        return copy.exec_driver_sql("SELECT 1 FROM keys").first() is not None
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
    text = encodable(value)
    return text if column.primary_key else redactor.text(text)
