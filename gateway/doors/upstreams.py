"""What a door keeps for each upstream, and what a change of that upstream's settings does to its calls.

- A call keeps the settings that it arrived under, so it is forwarded as it was judged.
- If the name is removed or leads elsewhere, nothing more is sent to the old place, and what is open is cut.
- After any other change, such as a rotated key, only what could go on for long must begin again.
"""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import Generic, TypeVar

import aiohttp
from yarl import URL

from gateway.base.refusal import Code, Refusal
from gateway.base.web.problem import Problem, quoted
from gateway.doors.services import Services
from gateway.state.settings import Settings, Upstream
from gateway.upstream.http import client
from gateway.upstream.http.reply import headers_to_relay
from gateway.upstream.http.request import PASSED_HEADERS
from gateway.upstream.http.urls import BaseUrl, Headers, Target
from gateway.upstream.oauth.login import Login

T = TypeVar("T")
_Sending = AbstractAsyncContextManager[aiohttp.ClientResponse]

_CHANGED = "The upstream's settings have just changed. The call did not run; repeat it."
# The body is sent on decompressed. A session is a credential, and the rest would lead around the gateway.
_DROPPED_FROM_REPLIES = frozenset(
    {"content-encoding", "proxy-authenticate", "proxy-connection"}
    | {"set-cookie", "set-cookie2", "authorization", "alt-svc", "refresh"}
)
_MODEL_FEATURES = ("anthropic-beta", "openai-beta")  # The SDKs send these by themselves.


class HttpUpstream:
    """An HTTP service or a model's API."""

    def __init__(self, settings: Upstream, url: str, login: Login | None) -> None:
        self.login = login
        self.settings = settings
        self.base = BaseUrl(url)
        self.timeout = settings.timeout
        self._tls = settings.tls
        self.encoded_slashes = settings.encoded_slashes
        # The headers that we set, credentials among them, and the names of the agent's that are forwarded.
        self.added = {"accept-encoding": "gzip, deflate", **self.base.credentials, **settings.headers}
        listed = (*settings.pass_headers, *(_MODEL_FEATURES if settings.model else ()))
        self.passed = PASSED_HEADERS.union(listed).difference(self.added)

    def url_of(self, target: Target, *, bare: bool = False) -> URL:
        """Some clients of a model put `/v1` in the base URL and some in the path, so both may have it."""
        if self.settings.model and self.base.url.path.rstrip("/").endswith("/v1"):
            path = target.path.removeprefix("/v1") if target.path.startswith("/v1/") else target.path
            target = Target(path, target.query)
        return self.base.join(target, bare=bare)

    def refuse_fixed_parameters(self, target: Target) -> None:
        for name, _ in target.query:
            if self.base.fixes(name):
                detail = f"The gateway sets the parameter {quoted(name)}; leave it out."
                raise Problem(400, "fixed_parameter", detail)

    def send(
        self,
        session: aiohttp.ClientSession,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        content: bytes,
    ) -> _Sending:
        send = partial(
            client.send, session, method, url, content=content, patience=self.timeout, tls=self._tls
        )
        return _logged_in(self.login, send, headers) if self.login else send(headers)

    def reply_headers(self, response: aiohttp.ClientResponse, asked: URL, gateway_url: str) -> Headers:
        """`gateway_url` is where the agent reaches this upstream."""
        # An upstream must not open the gateway to web pages.
        kept = headers_to_relay(response, _DROPPED_FROM_REPLIES, "access-control-")
        return self.base.rewrite_links(asked, gateway_url, response.status, kept)


@asynccontextmanager
async def _logged_in(
    login: Login, send: Callable[[Mapping[str, str]], _Sending], headers: Mapping[str, str]
) -> AsyncIterator[aiohttp.ClientResponse]:
    """A login's token is not among an upstream's `added`, so that an approval outlasts a refresh."""
    async with send(await login.authorize(headers)) as response:
        login.answered(response)
        yield response


class PerUpstream(Generic[T]):
    """One object for each upstream of a door, which is built anew when its settings change.

    It is used on the agents' event loop only.
    """

    def __init__(
        self,
        services: Services,
        build: Callable[[str, Upstream], T | None],
        retire: Callable[[T], object] = lambda old: None,
    ) -> None:
        """`build` returns None for an upstream of another door."""
        self._services = services
        self._build = build
        self._retire = retire
        self._built_for: Settings | None = None
        self._built: dict[str, T] = {}

    @property
    def current(self) -> Mapping[str, T]:
        if (settings := self._services.settings) is not self._built_for:
            before = self._built_for.upstreams if self._built_for else {}
            for name in before | settings.upstreams:
                if (upstream := settings.upstreams.get(name)) != before.get(name):
                    self._replace(name, upstream)
            self._built_for = settings
        return self._built

    def _replace(self, name: str, upstream: Upstream | None) -> None:
        old = self._built.pop(name, None)
        if upstream and (new := self._build(name, upstream)):
            self._built[name] = new
        if old:
            self._retire(old)


def objection_to(services: Services, name: str, began_under: Upstream, *, is_waiting: bool) -> Refusal | None:
    """Why something that began under these settings may not go on.

    What `is_waiting`, for an approval or for a server's news, has no outcome to lose by beginning again.
    """
    upstream = services.settings.upstreams.get(name)
    if upstream is began_under or upstream == began_under:
        return None
    if upstream and upstream.destination == began_under.destination and not is_waiting:
        return None
    return Refusal(Code.UPSTREAM_UNREACHABLE, _CHANGED)
