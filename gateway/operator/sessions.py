"""Who is signed in to the page.

- A session stands for a token, which is checked at every request, so it ends when the token does.
- It has two secrets, and neither is worth anything alone. A browser sends the cookie to every port of our
  host, an agent's own web server included. It keeps the key for our port only, but scripts can read it.
- Nothing is stored, so a broken database signs nobody out, and the home holds no credential.

Only the operator's event loop may use this.
"""

import hashlib
import secrets
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Header, Request
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway

SESSION_SECONDS = 30 * 24 * 3600
_LINK_SECONDS = 5 * 60
_MOST = 256  # sessions, and as many links; beyond that the oldest is dropped
_FAILURES_A_MINUTE = 10  # counted for all callers together, since an agent may share the operator's address

router = APIRouter()


@dataclass(frozen=True)
class _Entry:
    token: str
    until: float


class _Tokens:
    """Tokens, each under a secret. Secrets are looked up by their hash, so timing tells nothing of them."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[bytes, _Entry] = {}

    def add(self, secret: str, token: str) -> None:
        if len(self._entries) >= _MOST:
            del self._entries[next(iter(self._entries))]
        self._entries[_hash(secret)] = _Entry(token, time.time() + self._seconds)

    def find(self, secret: str) -> str | None:
        entry = self._entries.get(_hash(secret))
        return entry.token if entry and entry.until > time.time() else None

    def drop(self, secret: str) -> None:
        self._entries.pop(_hash(secret), None)


class Sessions:
    def __init__(self) -> None:
        self._links = _Tokens(_LINK_SECONDS)
        self._sessions = _Tokens(SESSION_SECONDS)
        self._failures: deque[float] = deque(maxlen=_FAILURES_A_MINUTE + 1)

    def new_link(self, token: str) -> str:
        self._links.add(code := secrets.token_urlsafe(), token)
        return code

    def redeem(self, code: str) -> str | None:
        token = self._links.find(code)
        self._links.drop(code)
        return token

    def begin(self, token: str) -> tuple[str, str]:
        """Start a session, and return its key and its cookie."""
        key, cookie = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._sessions.add(f"{key} {cookie}", token)
        return key, cookie

    def token_of(self, key: str, cookies: Iterable[str]) -> str | None:
        """Another port can plant cookies of the same name beside ours, so each is tried."""
        return next(filter(None, (self._sessions.find(f"{key} {cookie}") for cookie in cookies)), None)

    def end(self, key: str, cookies: Iterable[str]) -> None:
        for cookie in cookies:
            self._sessions.drop(f"{key} {cookie}")

    def count_failure(self) -> bool:
        """Return whether too many sign-ins have failed. A valid one is never throttled."""
        self._failures.append(now := time.monotonic())
        return len(self._failures) > _FAILURES_A_MINUTE and now - self._failures[0] < 60


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


class Link(BaseModel):
    path: str = Field(
        description="On the operator's listener. The secret is the fragment, which no GET sends."
    )
    url: str | None = Field(description="The path at `listen.public_url`, if that is set.")
    expires_in: int = Field(description="Seconds.")


@router.post("/v1/sign-in-links")
async def make_link(
    request: Request, gateway: Gateway, authorization: Annotated[str, Header(include_in_schema=False)]
) -> Link:
    """A link that signs one browser in to the page, as the holder of this token."""
    sessions: Sessions = request.app.state.sessions
    code = sessions.new_link(authorization.partition(" ")[2].strip())
    path, public = f"/sign-in#{code}", gateway.settings.listen.public_url
    return Link(path=path, url=public and public + path, expires_in=_LINK_SECONDS)
