"""Connecting to the PostgreSQL that replicas share. Import it only when `database` is set: it needs psycopg.

- No wait on the server is endless, even if the connection stays open and nothing comes back.
- Any text can be stored and comes back the same, though PostgreSQL takes no NUL and no half surrogate pair.
- No error repeats the password.
"""

import re
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import Buffer
from psycopg.rows import TupleRow
from psycopg.types.string import StrDumperUnknown, TextLoader

from gateway.base.credentials import database_passwords

Result = TypeVar("Result")

_OLDEST_SERVER = 14
_CONNECT_SECONDS = 5
_SESSION = {
    "TimeZone": "UTC",
    "lock_timeout": "5s",
    "statement_timeout": "8s",
    "idle_in_transaction_session_timeout": "10s",  # a frozen replica must not keep the others from writing
    "synchronous_commit": "on",  # a spent approval stays spent through a power cut
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff\uffff]")  # U+FFFF is no character, so it serves as the escape
_ESCAPED = re.compile("\uffff([0-9a-f]{4})")


class Connection(psycopg.Connection[TupleRow]):
    patience: float = 10  # seconds for one answer; the server's own timeouts come first, if it is alive

    def wait(self, gen: Generator[Any, Any, Result], *args: Any, **options: Any) -> Result:
        """Every exchange with the server passes through here, and is woken several times a second."""
        return super().wait(self._within_patience(gen), *args, **options)

    def _within_patience(self, steps: Generator[Any, Any, Result]) -> Generator[Any, Any, Result]:
        deadline = time.monotonic() + self.patience
        try:
            wanted = next(steps)
            while time.monotonic() < deadline:
                wanted = steps.send((yield wanted))
        except StopIteration as done:
            result: Result = done.value
            return result
        self.pgconn.finish()
        raise psycopg.OperationalError(f"no answer in {self.patience:g} seconds")


def connect(url: str, *, autocommit: bool = False) -> Connection:
    """Raises psycopg.Error."""
    try:
        connection = Connection.connect(
            url,
            autocommit=True,
            connect_timeout=_CONNECT_SECONDS,
            client_encoding="utf8",
            fallback_application_name="anchorgate",
        )
    except psycopg.Error as error:
        text = " ".join(str(error).split())
        for password in database_passwords(url):
            text = text.replace(password, "***")
        raise psycopg.OperationalError(text) from None
    try:
        _prepare(connection)
    except psycopg.Error:
        with suppress(psycopg.Error):
            connection.close()
        raise
    connection.autocommit = autocommit
    return connection


def _prepare(connection: Connection) -> None:
    if connection.info.server_version < _OLDEST_SERVER * 10_000:
        raise psycopg.NotSupportedError(f"PostgreSQL {_OLDEST_SERVER} or later is needed")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise psycopg.NotSupportedError("the database's encoding must be UTF8")
    connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SESSION.items()))
    connection.adapters.register_dumper(str, _EscapingDumper)
    for kind in ("text", "varchar"):
        connection.adapters.register_loader(kind, _UnescapingLoader)


class _EscapingDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer:
        return _UNSTORABLE.sub(lambda found: f"\uffff{ord(found[0]):04x}", obj).encode()


class _UnescapingLoader(TextLoader):
    def load(self, data: Buffer) -> str:
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), str(data, "utf-8"))
