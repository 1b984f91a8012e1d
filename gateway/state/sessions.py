"""Sessions of the operator's page. The browser carries its session, so beginning one stores nothing.

- A session is an operator's token, encrypted into a cookie. The token is checked at every request, so the
  session ends when the token does.
- Decrypting it takes the key that the browser keeps beside the cookie, and the gateway's own key. So the home
  gives nobody a session, and a browser's two secrets give nobody the token.
- The gateway's key is in memory and in the database, so a session outlasts a restart, on any replica.
- Only sign-outs are stored. Each holds here at once, and reaches the table by way of the log if it must.
"""

import hashlib
import hmac
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from cryptography.fernet import Fernet, InvalidToken
from sqlmodel import Field, Session, SQLModel, col, delete, select

from gateway.base import background
from gateway.log import Log
from gateway.log.records import SignedOutRecord
from gateway.state.cache import TableCache
from gateway.state.database import Database
from gateway.state.keys import Keyring
from gateway.state.tables import now

SESSION_SECONDS = 30 * 24 * 3600


class SignOut(SQLModel, table=True):
    __tablename__ = "sign_outs"

    session: str = Field(primary_key=True)
    until: datetime  # By then the session would have ended anyway.


@dataclass(frozen=True)
class PageSession:
    id: str
    token: str
    until: datetime


class Sessions:
    def __init__(self, database: Database, keyring: Keyring, log: Log) -> None:
        self._keyring = keyring
        self._log = log
        self._stand_in = secrets.token_bytes()  # A home from release 0.1 may be yet to get its gateway key.
        self._ended_here: set[str] = set()
        self._ended = TableCache(database, "sign_outs", _signed_out)

    def begin(self, token: str) -> tuple[str, str]:
        """Return the new session's key and its cookie."""
        key = secrets.token_urlsafe()
        cookie = self._cipher(key).encrypt_at_time(token.encode(), int(now().timestamp()))
        return key, cookie.decode().rstrip("=")  # With `=`, a cookie's value would be quoted.

    def find(self, key: str, cookies: Iterable[str]) -> PageSession | None:
        """Another port can plant cookies of the same name beside ours, so each is tried."""
        session_id = hashlib.sha256(key.encode()).hexdigest()[:32]
        if session_id in self._ended_here or session_id in self._ended.value:
            return None
        cipher = self._cipher(key)
        for cookie in cookies:
            with suppress(InvalidToken):
                sealed = (cookie + "=" * (-len(cookie) % 4)).encode()
                token = cipher.decrypt_at_time(sealed, SESSION_SECONDS, int(now().timestamp()))
                until = datetime.fromtimestamp(cipher.extract_timestamp(sealed) + SESSION_SECONDS + 1, UTC)
                return PageSession(session_id, token.decode(), until)
        return None

    def end(self, session: PageSession, by: str) -> Future[None]:
        """It does not block. The future is done once the database has the sign-out, or has failed."""
        self._ended_here.add(session.id)
        until = session.until.isoformat()
        self._log.post(
            SignedOutRecord(kind="admin", event="signed_out", by=by, ended=session.id, until=until)
        )
        return background.submit("sign-out", partial(self._store, session))

    def _store(self, ended: PageSession) -> None:
        with self._ended.changing() as session:
            session.exec(delete(SignOut).where(col(SignOut.until) < now()))
            session.merge(SignOut(session=ended.id, until=ended.until))

    def _cipher(self, key: str) -> Fernet:
        gateway_key = self._keyring.gateway_key
        secret = gateway_key.secret if gateway_key else self._stand_in
        return Fernet(urlsafe_b64encode(hmac.digest(secret, f"page session {key}".encode(), "sha256")))


def _signed_out(session: Session) -> frozenset[str]:
    return frozenset(session.exec(select(SignOut.session)))
