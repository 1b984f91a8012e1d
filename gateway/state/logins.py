"""The OAuth tokens of upstreams, as `anchorgate login` stores them and each refresh replaces them.

- A row's id is a digest of the upstream's name, URL and client, so an edit never sends a login elsewhere.
- Some servers end a login whose refresh token comes twice. So a process claims a row before it refreshes.
- Whoever changes a row touches a stamp file and tells the replicas. Using a token then costs no SQL.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import Field, SQLModel, col, delete

from gateway.state.database import Database
from gateway.state.settings import Upstream
from gateway.state.tables import new_id, now

CLAIM = timedelta(seconds=6)  # Its holder renews it, so this is how long a crash keeps the others waiting.

_TOPIC = "logins"


class StoredLogin(SQLModel, table=True):
    __tablename__ = "logins"

    id: str = Field(primary_key=True)
    upstream: str
    serial: str = Field(default_factory=lambda: new_id("tokens"))  # It changes whenever the tokens do.
    token_url: str
    resource: str | None = None
    client_id: str
    client_secret: str | None = Field(default=None, repr=False)  # only one that a registration gave us
    auth_method: str | None = None  # how the client proves itself, once that is known
    access_token: str | None = Field(default=None, repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    obtained_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None
    claimed_until: datetime | None = None

    @property
    def secrets(self) -> set[str]:
        return set(filter(None, (self.client_secret, self.access_token, self.refresh_token)))


def login_id(name: str, upstream: Upstream) -> str:
    """A configured refresh token is part of it, so that a new one takes the place of what the old led to.

    That token may work only once. So its successors go wherever it is written, under any name or URL, unless
    they are issued for one MCP server or may come from `login`.
    """
    oauth = upstream.oauth
    assert oauth
    follows_the_token = oauth.refresh_token and not (upstream.mcp or oauth.authorize_url)
    place = [] if follows_the_token else [name, upstream.address]
    client = oauth.token_url, oauth.client_id, oauth.refresh_token
    return hashlib.sha256(json.dumps([*place, *client]).encode()).hexdigest()


class LoginStore:
    """Its methods raise StateUnavailable, except for `version`."""

    def __init__(self, database: Database, stamp: Path) -> None:
        self._database = database
        self._stamp = stamp
        self._news = 0
        database.news.subscribe(_TOPIC, self._hear)

    def version(self) -> object:
        """A value that changes whenever a row may have."""
        try:
            return self._news, self._stamp.stat().st_mtime_ns
        except OSError:
            return self._news, None

    def find(self, row_id: str) -> StoredLogin | None:
        with self._database.reading() as session:
            return session.get(StoredLogin, row_id)

    def sign_in(self, row: StoredLogin) -> None:
        """Store a new login in place of all that the upstream has had."""
        with self._database.writing() as session:
            session.exec(delete(StoredLogin).where(col(StoredLogin.upstream) == row.upstream))
            session.merge(row)
            self._database.news.tell(session, _TOPIC)
        self._touch()

    def claim(self, row: StoredLogin) -> bool:
        """Whether the caller alone may refresh these tokens now. A row that is not stored yet is added."""
        with self._database.writing() as session:
            stored = session.get(StoredLogin, row.id) or session.merge(row)
            if stored.serial != row.serial or (stored.claimed_until and stored.claimed_until > now()):
                return False
            stored.claimed_until = now() + CLAIM
        return True

    def extend_claim(self, row: StoredLogin) -> None:
        with self._database.writing() as session:
            stored = session.get(StoredLogin, row.id)
            if stored and stored.serial == row.serial and stored.claimed_until:
                stored.claimed_until = now() + CLAIM

    def end_claim(self, row: StoredLogin, refreshed: StoredLogin | None) -> None:
        """Store what the refresh has brought, unless the operator has signed in anew meanwhile."""
        with self._database.writing() as session:
            stored = session.get(StoredLogin, row.id)
            if stored is None or stored.serial != row.serial:
                return
            stored.claimed_until = None
            if refreshed is None:
                return
            session.merge(refreshed)
            self._database.news.tell(session, _TOPIC)
        self._touch()

    def _hear(self, _about: str | None) -> None:
        self._news += 1

    def _touch(self) -> None:
        """We set the time, since a file system's clock is too coarse. A full disk only delays the news."""
        with suppress(OSError):
            self._stamp.touch(mode=0o600)
            os.utime(self._stamp, ns=(moment := time.time_ns(), moment))
