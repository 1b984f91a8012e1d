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
from collections.abc import Callable, Iterable, MutableMapping
from typing import Annotated

from cachetools import TTLCache
from fastapi import APIRouter, Header, Request
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway

SESSION_SECONDS = 30 * 24 * 3600
_LINK_SECONDS = 5 * 60
_MOST = 256  # sessions, and as many links; beyond that the least recently used is dropped
_FAILURES_A_MINUTE = 10  # counted for all callers together, since an agent may share the operator's address

router = APIRouter()


class Sessions:
    """Tokens, each under a secret. Secrets are looked up by their hash, so timing tells nothing of them."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._links: MutableMapping[bytes, str] = TTLCache(_MOST, _LINK_SECONDS, clock)
        self._sessions: MutableMapping[bytes, str] = TTLCache(_MOST, SESSION_SECONDS, clock)
        self._failures: deque[float] = deque(maxlen=_FAILURES_A_MINUTE + 1)

    def new_link(self, token: str) -> str:
        self._links[_hash(code := secrets.token_urlsafe())] = token
        return code

    def redeem(self, code: str) -> str | None:
        return self._links.pop(_hash(code), None)

    def begin(self, token: str) -> tuple[str, str]:
        """Start a session, and return its key and its cookie."""
        key, cookie = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._sessions[_hash(key, cookie)] = token
        return key, cookie

    def token_of(self, key: str, cookies: Iterable[str]) -> str | None:
        """Another port can plant cookies of the same name beside ours, so each is tried."""
        return next(filter(None, (self._sessions.get(_hash(key, cookie)) for cookie in cookies)), None)

    def end(self, key: str, cookies: Iterable[str]) -> None:
        for cookie in cookies:
            self._sessions.pop(_hash(key, cookie), None)

    def count_failure(self) -> bool:
        """Return whether too many sign-ins have failed. A valid one is never throttled."""
        self._failures.append(now := time.monotonic())
        return len(self._failures) > _FAILURES_A_MINUTE and now - self._failures[0] < 60


def _hash(*parts: str) -> bytes:
    return hashlib.sha256(" ".join(parts).encode(errors="replace")).digest()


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
