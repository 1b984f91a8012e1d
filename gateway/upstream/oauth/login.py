"""Keeping an upstream's access token fresh.

- A call that got a 401 is not sent again, so a token is replaced well before it is likely to end.
- All the calls that need a refresh share one. It has a thread of its own, so no caller can cut it short.
- New tokens are stored before they are used, and are blanked from then on.
- A server could issue any text as a token, so as to hide that text. A short one that does not look random
  is therefore blanked only in its own upstream's replies.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from datetime import timedelta
from http import HTTPStatus
from itertools import chain

import aiohttp

from gateway.base.background import Ticker, submit
from gateway.base.credentials import looks_random
from gateway.base.home import Home
from gateway.log.redaction.secrets import Secrets
from gateway.state.database import StateUnavailable, open_database
from gateway.state.logins import CLAIM, LoginStore, StoredLogin, login_id
from gateway.state.settings import OAuth, Upstream
from gateway.state.tables import now
from gateway.upstream.oauth.failures import Alerter, Failures, Lapsed, Printer, refusal_for
from gateway.upstream.oauth.fetching import Declined, NoAnswer

_AHEAD = timedelta(minutes=5)  # A token is replaced this long before its end, or halfway through its life.
_ASSUMED_LIFE = timedelta(minutes=10)  # for a token whose server names none
_BETWEEN_FUTILE_REFRESHES = timedelta(seconds=30)
_PATIENCE_SECONDS = 25
_BRIEF_PATIENCE_SECONDS = 2  # while the old token still works
_POLL_SECONDS = 0.1
_CLOSE_SECONDS = 3
_TRIES_WITHOUT_PAUSE = 3
_LONGEST_PAUSE = 60
_LONG_TOKEN = 30  # characters; random letters of one case often pass for words


class Logins:
    """Every upstream's login. Each outlasts a reload that leaves its URL and its client as they were."""

    def __init__(self, store: LoginStore, secrets: Secrets, alerts: Alerter) -> None:
        self.store = store
        self.secrets = secrets
        self.alerts = alerts
        self.closed = threading.Event()
        self._logins: dict[tuple[str, str], Login] = {}

    def of(self, name: str, upstream: Upstream) -> "Login | None":
        if upstream.oauth is None:
            return None
        login = self._logins.setdefault((name, login_id(name, upstream)), Login(name, upstream, self))
        login.configure(upstream)
        return login

    def close(self) -> None:
        """A refresh that is under way gets a moment to end, since its answer cannot be had again."""
        self.closed.set()
        wait([login.renewal for login in self._logins.values() if login.renewal], _CLOSE_SECONDS)


@asynccontextmanager
async def login_for_a_command(
    home: Home | None, name: str, upstream: Upstream, secrets: Secrets, warn: Callable[[str], None]
) -> AsyncIterator["Login | None"]:
    """A command that reaches an upstream by itself shares the gateway's tokens, and prints its alerts."""
    with ExitStack() as cleanup:
        if home is None or upstream.oauth is None:
            yield None
            return
        store = LoginStore(cleanup.enter_context(closing(open_database(home))), home.logins_stamp)
        yield cleanup.enter_context(closing(Logins(store, secrets, Printer(warn)))).of(name, upstream)


class _Blanked:
    """What is blanked in one upstream's replies: all the gateway's credentials, and all its own tokens."""

    def __init__(self, holder: str, everywhere: Secrets) -> None:
        self._holder = holder
        self._everywhere = everywhere
        self._here = Secrets()

    def __iter__(self) -> Iterator[str]:
        return chain(self._everywhere, self._here)

    def hold(self, tokens: set[str]) -> None:
        words = {token for token in tokens if len(token) < _LONG_TOKEN and not looks_random(token)}
        self._everywhere.hold(self._holder, tokens - words, remember=2)
        self._here.hold(self._holder, words)


class Login:
    def __init__(self, name: str, upstream: Upstream, shared: Logins) -> None:
        self.renewal: Future[Exception | None] | None = None  # the latest, whose result is why it failed
        self.secrets = _Blanked(f"login {name}", shared.secrets)
        self._name = name
        self._upstream = upstream
        self._id = login_id(name, upstream)
        self._shared = shared
        self._store = shared.store
        self._failures = Failures(name, shared.alerts, self.secrets)
        self._starting = threading.Lock()
        self._row: StoredLogin | None = None
        self._version: object = None  # the store's, when the latest renewal began
        self._rejected: str | None = None  # the serial of the last tokens that were given up for a 401
        self._has_worked = True  # whether any token has, since then
        self._failed_tries = 0
        self._paused_until = 0.0

    def configure(self, upstream: Upstream) -> None:
        """The edit may be what mends it, such as a new secret, so it ends a pause."""
        if upstream != self._upstream:
            self._upstream, self._version = upstream, None

    @property
    def is_ready(self) -> bool:
        """Whether `ready` has nothing to do."""
        return self._version == self._store.version() and not self._is_due(self._row)

    async def ready(self) -> None:
        """Refresh the token if that is due. Raises Refusal if there is then none to use."""
        if failure := await self._why_no_token():
            self._report(failure)
            raise refusal_for(failure)

    async def has_token(self) -> bool:
        """Like `ready`, for a caller that asks again and again. It raises no alert."""
        return not await self._why_no_token()

    async def authorize(self, headers: Mapping[str, str]) -> dict[str, str]:
        """The headers with our token. Just after `ready` this waits for nothing."""
        while (row := self._row) is None or not self._is_usable(row):
            await self.ready()
        return {**headers, "authorization": f"Bearer {row.access_token}"}

    def answered(self, response: aiohttp.ClientResponse) -> None:
        """A 401 starts a refresh, unless the last one has not helped. The agent may not call again."""
        row, sent = self._row, response.request_info.headers.get("authorization")
        if row is None or sent != f"Bearer {row.access_token}" or row.serial == self._rejected:
            return
        if response.status != HTTPStatus.UNAUTHORIZED:
            self._has_worked = True
            if "insufficient_scope" in (challenge := response.headers.get("www-authenticate", "")):
                self._failures.report_missing_scope(challenge)
            return
        if self._has_worked and self._can_refresh(row):
            self._rejected, self._has_worked = row.serial, False
            self._start_renewal().add_done_callback(lambda renewal: self._report(renewal.result()))
        else:
            # The token stays in use, since the 401 may have been about that one call.
            # Tokens that are refused one after another count as one lapse.
            lapse = Lapsed(f"The upstream `{self._name}` refuses the token of its login.")
            self._failures.report(
                lapse, self._oauth, self._rejected if self._can_refresh(row) else row.serial
            )

    def _report(self, failure: Exception | None) -> None:
        if failure:
            self._failures.report(failure, self._oauth, self._row.serial if self._row else None)

    @property
    def _oauth(self) -> OAuth:
        assert self._upstream.oauth
        return self._upstream.oauth

    def _can_refresh(self, row: StoredLogin) -> bool:
        return bool(row.refresh_token) or self._oauth.acts_for_itself

    def _is_usable(self, row: StoredLogin | None) -> bool:
        if row is None or row.access_token is None or row.serial == self._rejected:
            return False
        return row.expires_at is None or now() < row.expires_at

    def _is_due(self, row: StoredLogin | None) -> bool:
        if row is None or not self._is_usable(row):
            return True
        if not self._can_refresh(row):
            return False
        age = now() - row.obtained_at
        if not self._has_worked and age > _BETWEEN_FUTILE_REFRESHES:
            return True
        life = row.expires_at - row.obtained_at if row.expires_at else _ASSUMED_LIFE
        return age > life - min(_AHEAD, life / 2)

    async def _why_no_token(self) -> Exception | None:
        if self.is_ready:
            return None
        # A renewal that was under way may have begun before a new login or a 401, so there is a second.
        for _ in range(2):
            renewal = self._start_renewal()
            patience = _BRIEF_PATIENCE_SECONDS if self._is_usable(self._row) else _PATIENCE_SECONDS
            await asyncio.wait([asyncio.wrap_future(renewal)], timeout=patience)
            if self._is_usable(self._row):
                return None
            failure = renewal.result() if renewal.done() else NoAnswer("The refresh is taking too long.")
            if failure and not (isinstance(failure, Lapsed) and self._version != self._store.version()):
                return failure
        return failure or NoAnswer("The upstream refuses each new token.")

    def _start_renewal(self) -> Future[Exception | None]:
        """During a pause, the latest failure answers for a new try."""
        with self._starting:
            is_paused = time.monotonic() < self._paused_until and self._version == self._store.version()
            if self.renewal is None or (self.renewal.done() and not is_paused):
                self.renewal = submit("login", self._renew)
            return self.renewal

    def _renew(self) -> Exception | None:
        version = self._store.version()  # It is read first, so a change in between is seen next time.
        try:
            self._read_or_refresh()
        except Exception as failure:  # Only a refusal gives a call its approval back.
            self._failed_tries += 1
            if self._failed_tries >= _TRIES_WITHOUT_PAUSE:
                pause = min(2 ** (self._failed_tries - _TRIES_WITHOUT_PAUSE), _LONGEST_PAUSE)
                self._paused_until = time.monotonic() + pause
            if not isinstance(failure, StateUnavailable):
                self._version = version
            return failure
        self._version, self._failed_tries, self._paused_until = version, 0, 0
        return None

    def _read_or_refresh(self) -> None:
        """Take the stored tokens if they will do, which they may once another process has refreshed them."""
        while self._is_due(row := self._read()):
            if not self._can_refresh(row):
                raise Lapsed(f"The login to `{self._name}` has expired, and came with no refresh token.")
            if self._store.claim(row):
                self._refresh(row)
                self._read()
                return
            if self._shared.closed.wait(_POLL_SECONDS):
                raise NoAnswer("The gateway is shutting down.")

    def _read(self) -> StoredLogin:
        row, oauth = self._store.find(self._id), self._oauth
        if row is None and (oauth.refresh_token or oauth.acts_for_itself):
            row = configured(self._name, self._upstream)
            row.refresh_token = oauth.refresh_token
        if row:
            self.secrets.hold(row.secrets)
        self._row = row
        if row is None:
            raise Lapsed(f"Nobody has signed in to `{self._name}` with its present URL and client.")
        return row

    def _refresh(self, row: StoredLogin) -> None:
        def extend_claim() -> None:
            with suppress(StateUnavailable):
                self._store.extend_claim(row)

        refreshed = None
        with closing(Ticker("login claim", CLAIM.total_seconds() / 3, extend_claim)):
            try:
                refreshed = self._request_tokens(row)
            finally:
                self._end_claim(row, refreshed)

    def _request_tokens(self, row: StoredLogin) -> StoredLogin:
        from gateway.upstream.oauth.token_endpoint import request_tokens  # Authlib is slow to import.

        if row.refresh_token:
            asking = request_tokens(self._upstream, row, "refresh_token", refresh_token=row.refresh_token)
        else:
            asking = request_tokens(self._upstream, row, "client_credentials", scope=self._oauth.scopes)
        try:
            return asyncio.run(asking)
        except Declined as declined:
            raise Lapsed(f"The login to `{self._name}` could not be renewed ({declined.code}).") from None

    def _end_claim(self, row: StoredLogin, refreshed: StoredLogin | None) -> None:
        """The server may have retired the old refresh token, so the new one waits out a database's outage."""
        while True:
            try:
                return self._store.end_claim(row, refreshed)
            except StateUnavailable:
                if refreshed is None or self._shared.closed.wait(_POLL_SECONDS):
                    raise


def configured(name: str, upstream: Upstream) -> StoredLogin:
    """A row without tokens, for an upstream whose settings name the client and its token endpoint."""
    oauth = upstream.oauth
    assert oauth and oauth.token_url and oauth.client_id
    return StoredLogin(
        id=login_id(name, upstream),
        upstream=name,
        token_url=oauth.token_url,
        client_id=oauth.client_id,
        resource=upstream.address if upstream.mcp else None,
    )
