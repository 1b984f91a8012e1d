"""Finding an MCP server's authorization server, and registering there (RFC 9728, 8414 and 7591).

The server writes the metadata, so it is not trusted:

- It cannot claim another server's resource, or another issuer's name.
- A URL that it names must use TLS, and must lie no deeper in our network than the server itself does.
- Nothing that is configured goes to such a URL, except for a client's id and the scopes.
"""

import asyncio
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import IPv6Address, ip_address
from typing import Any

from yarl import URL

from gateway.base.console import ExplainedError
from gateway.base.refusal import Refusal
from gateway.state.settings import Upstream
from gateway.upstream.http.client import new_session
from gateway.upstream.mcp.endpoint import Endpoint
from gateway.upstream.mcp.link import own_request
from gateway.upstream.oauth.failures import Unauthorized
from gateway.upstream.oauth.fetching import Answer, Declined, fetch
from gateway.upstream.oauth.token_endpoint import SECRET_METHODS

_MOST_REDIRECTS = 3
_OFFLINE = "offline_access"
_PARAMETER = re.compile(r'([\w-]+) *= *(?:"([^"]*)"|([^\s,]*))')
_BY_HAND = (
    "If you trust its authorization server, set `token_url`, `authorize_url` and `client_id` under `oauth`."
)


@dataclass(frozen=True)
class AuthorizationServer:
    issuer: str
    authorize_url: str
    token_url: str
    resource: str
    scopes: list[str]
    metadata: dict[str, Any]


class Depth(IntEnum):
    """How far inside our network an address is."""

    PUBLIC = 0
    PRIVATE = 1
    LOOPBACK = 2
    SPECIAL = 3  # such as link-local, where clouds serve a machine's credentials

    @classmethod
    def of(cls, text: str) -> "Depth":
        address = ip_address(text)
        address = (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
        if address.is_loopback:
            return cls.LOOPBACK
        if address.is_link_local or address.is_unspecified or address.is_multicast:
            return cls.SPECIAL
        return cls.PUBLIC if address.is_global else cls.PRIVATE


def is_no_deeper(addresses: Iterable[str], than: Iterable[str]) -> bool:
    return max(map(Depth.of, addresses)) <= min(Depth.LOOPBACK, *map(Depth.of, than))


class Discovery:
    """Its methods raise ExplainedError, and `register` raises Declined too."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._url = URL(upstream.address)

    async def find(self) -> AuthorizationServer:
        challenge = await self._challenge()
        protected = await self._resource_metadata(challenge.get("resource_metadata"))
        issuer = next(iter(_texts(protected.get("authorization_servers"))), None) or await self._own_issuer()
        metadata = await self._issuer_metadata(await self._checked(issuer))
        if not metadata:
            raise ExplainedError(f"{issuer} publishes no metadata for OAuth. {_BY_HAND}")
        if str(metadata.get("issuer")).removesuffix("/") != issuer.removesuffix("/"):
            raise ExplainedError(f"The metadata of {issuer} is that of another issuer. {_BY_HAND}")
        if "S256" not in _texts(metadata.get("code_challenge_methods_supported")):
            raise ExplainedError(f"{issuer} does not say that it supports PKCE. {_BY_HAND}")
        assert self._upstream.oauth
        asked = challenge.get("scope", "").split() or _texts(protected.get("scopes_supported"))
        scopes = self._upstream.oauth.scopes or asked
        if scopes and _OFFLINE not in scopes and _OFFLINE in _texts(metadata.get("scopes_supported")):
            scopes = [*scopes, _OFFLINE]
        authorize_url = await self._checked(metadata.get("authorization_endpoint"))
        if _OFFLINE in scopes:  # OpenID Connect grants that scope only on a page of consent.
            authorize_url = authorize_url.update_query(prompt="consent")
        token_url = await self._checked(metadata.get("token_endpoint"))
        resource = protected.get("resource", self._upstream.address)
        return AuthorizationServer(
            metadata["issuer"], str(authorize_url), str(token_url), resource, scopes, metadata
        )

    async def register(self, server: AuthorizationServer, redirect_url: str) -> dict[str, Any]:
        """Register a client for this login. Returns its fields of a `StoredLogin`."""
        if "registration_endpoint" not in server.metadata:
            raise ExplainedError(
                f"{server.issuer} does not let clients register themselves. Register one there, and set its "
                "`client_id` under `oauth`. If it has a secret, set these too:\n"
                f"  token_url: {server.token_url}\n  authorize_url: {server.authorize_url}\n"
                f"  scopes: {json.dumps(server.scopes)}"
            )
        offered = _texts(server.metadata.get("token_endpoint_auth_methods_supported"))
        method = next((each for each in ("none", *SECRET_METHODS) if each in offered), "none")
        client = {
            "client_name": "Anchorgate",
            "application_type": "native",
            "redirect_uris": [redirect_url],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
            **({"scope": " ".join(server.scopes)} if server.scopes else {}),
        }
        url = await self._checked(server.metadata["registration_endpoint"])
        answer = await fetch(self._upstream, url, json.dumps(client), {"content-type": "application/json"})
        client_id, secret = answer.body.get("client_id"), answer.body.get("client_secret")
        if answer.status >= 300 or not isinstance(client_id, str):
            raise Declined(answer)
        method = str(answer.body.get("token_endpoint_auth_method", method))
        has_secret = isinstance(secret, str) and method != "none"
        return {
            "client_id": client_id,
            "client_secret": secret if has_secret else None,
            "auth_method": method,
        }

    async def _challenge(self) -> dict[str, str]:
        """The parameters of the server's 401. An HTTP+SSE server gives one only to a GET."""
        async with new_session() as http:
            endpoint = Endpoint(self._upstream, http, lambda what, output: None)
            try:
                for method, message in (("POST", own_request("ping", {})), ("GET", None)):
                    async with asyncio.timeout(self._upstream.timeout):
                        async with endpoint.send(method, endpoint.headers, message):
                            pass
            except Unauthorized as refusal:
                found = _PARAMETER.findall(refusal.challenge)
                return {name.lower(): quoted or bare for name, quoted, bare in found}
            except Refusal as refusal:
                raise ExplainedError(refusal.detail.partition(". ")[0] + ".") from None
            except TimeoutError:
                raise ExplainedError("The server did not answer in time.") from None
        return {}

    async def _resource_metadata(self, named: str | None) -> dict[str, Any]:
        usual = [_well_known(url, "oauth-protected-resource") for url in (self._url, self._url.origin())]
        protected = await self._first_of([await self._checked(named)] if named else usual, "resource")
        if protected and not _covers(protected["resource"], self._url):
            raise ExplainedError(
                f"The server asks for a token for {protected['resource']}, which is not its URL."
            )
        return protected

    async def _own_issuer(self) -> str:
        """Under the revision 2025-03-26 a server has no metadata as a resource, only as an issuer."""
        if issuer := (await self._issuer_metadata(self._url.origin())).get("issuer"):
            return str(issuer)
        raise ExplainedError(f"The server publishes no metadata for OAuth. {_BY_HAND}")

    async def _issuer_metadata(self, issuer: URL) -> dict[str, Any]:
        inserted = [
            _well_known(issuer, name) for name in ("oauth-authorization-server", "openid-configuration")
        ]
        appended = issuer.with_path(f"{issuer.path.rstrip('/')}/.well-known/openid-configuration")
        return await self._first_of([*inserted, appended], "issuer")

    async def _first_of(self, urls: Collection[URL], key: str) -> dict[str, Any]:
        """The first document that has a text under `key`, or an empty one."""
        for url in dict.fromkeys(urls):
            answer = await self._get(url)
            if answer.status == 200 and isinstance(answer.body.get(key), str):
                return answer.body
        return {}

    async def _get(self, url: URL) -> Answer:
        answer = await fetch(self._upstream, url)
        for _ in range(_MOST_REDIRECTS):
            if not (300 <= answer.status < 400 and answer.location):
                break
            url = await self._checked(answer.location, relative_to=url)
            answer = await fetch(self._upstream, url)
        return answer

    async def _checked(self, named: object, relative_to: URL | None = None) -> URL:
        """A URL that the server has named, if we may go there.

        A name could lead elsewhere when it is looked up again, but what is there would lack its certificate.
        """
        with suppress(ValueError, TypeError):
            url = (relative_to or URL()).join(URL(named))  # type: ignore[arg-type]
            if url.host and url.user is None and await self._may_go_to(url):
                return url
        raise ExplainedError(
            f"The server's metadata names {named}. It must be an https:// URL, at an address that is no more "
            f"private than the server's own. {_BY_HAND}"
        )

    async def _may_go_to(self, url: URL) -> bool:
        if _origin(url) == _origin(self._url):
            return True
        if url.scheme == "http":
            return self._url.scheme == "http" and _is_loopback(url) and _is_loopback(self._url)
        return url.scheme == "https" and is_no_deeper(await _addresses(url), await _addresses(self._url))


def _origin(url: URL) -> tuple[object, ...]:
    return url.scheme, url.host, url.port


def _is_loopback(url: URL) -> bool:
    with suppress(ValueError):
        return url.host == "localhost" or Depth.of(str(url.host)) is Depth.LOOPBACK
    return False


async def _addresses(url: URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, url.port)
    except OSError:
        raise ExplainedError(f"The name {url.host} cannot be looked up.") from None
    return [str(address[0]) for *_, address in found]


def _covers(resource: str, url: URL) -> bool:
    """Whether the resource is the URL, or a folder above it."""
    with suppress(ValueError):
        named = URL(resource)
        return _origin(named) == _origin(url) and f"{url.path}/".startswith(f"{named.path.rstrip('/')}/")
    return False


def _well_known(url: URL, name: str) -> URL:
    return url.with_path(f"/.well-known/{name}{url.path.rstrip('/')}")


def _texts(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
