"""One entry of `upstreams`: an HTTP service, an MCP server or a model, and how the gateway signs in to it."""

import re
import ssl
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from gateway.base.credentials import credentials_in
from gateway.base.document import Section
from gateway.base.loose_json import mapping
from gateway.base.web import tls
from gateway.state.settings.model_api import ModelApi
from gateway.state.settings.values import Period, Url
from gateway.state.substitution import Expanded

# These decide where a request ends, where it goes or what it does, behind the policy's back.
_FRAMING_HEADERS = {"connection", "content-length", "expect", "te", "transfer-encoding", "upgrade"}
KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_NEVER_PASSED = _FRAMING_HEADERS | {
    *(*KEY_HEADERS, "proxy-authorization"),
    *("host", "forwarded", "x-forwarded-host", "x-original-url", "x-rewrite-url"),
    *("x-http-method-override", "x-http-method", "x-method-override"),
    *("accept-encoding", "content-encoding"),
}


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", text):
        raise ValueError(f"`{text}` is not a header name")
    if text.lower() in _FRAMING_HEADERS:
        raise ValueError(f"`{text}` is set by the gateway itself")
    return text.lower()


def _header_value(text: str) -> str:
    if not text.isprintable():
        raise ValueError("a header's value is one line, with no control characters")
    return text


def _distinct(headers: object) -> object:
    if isinstance(headers, dict):
        for name, times in Counter(map(str.lower, headers)).items():
            if times > 1:
                raise ValueError(f"`{name}` is given twice; a header's name ignores case")
    return headers


def _variable_name(text: str) -> str:
    if not text or "=" in text or not text.isprintable():
        raise ValueError(f"`{text}` is not the name of an environment variable")
    return text


def _passable(name: str) -> str:
    if name.replace("_", "-") in _NEVER_PASSED:
        raise ValueError(
            f"`{name}` carries the agent's token or redirects the call, so it is never passed on"
        )
    return name


HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Expanded, AfterValidator(_header_value)]
Headers = Annotated[dict[HeaderName, HeaderValue], BeforeValidator(_distinct)]


def _full_path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("expected a full path, such as /srv/notes")
    return path


class McpServer(Section):
    url: Url | None = None
    command: list[Expanded] = Field(default_factory=list)
    env: dict[Annotated[str, AfterValidator(_variable_name)], Expanded] = Field(default_factory=dict)
    env_file: Expanded | None = None  # `settings_in` adds its variables to `env`.
    cwd: Expanded | None = None
    # What the server is told in place of the client's roots. Without it, a `command` is told of none.
    roots: list[Annotated[Expanded, AfterValidator(_full_path)]] | None = None
    max_processes: int = Field(default=16, gt=0)
    idle: Period = 300
    longest_call: Period = 3600

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either `url` or `command`")
        if self.url and (
            given := self.model_fields_set & {"env", "env_file", "cwd", "max_processes", "idle"}
        ):
            raise ValueError(f"`{min(given)}` goes with `command`, not with `url`")
        return self


def _endpoint(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise ValueError("this URL has no user or password; give `client_id` and `client_secret`")
    return url


def _words(value: object) -> object:
    return value.split() if isinstance(value, str) else value


class OAuth(Section):
    """Without `token_url`, an MCP server's metadata says where to sign in."""

    token_url: Annotated[Url, AfterValidator(_endpoint)] | None = None
    authorize_url: Annotated[Url, AfterValidator(_endpoint)] | None = None
    redirect_url: Url | None = None
    client_id: Expanded | None = None
    client_secret: Expanded | None = Field(default=None, repr=False)
    refresh_token: Expanded | None = Field(default=None, repr=False)
    scopes: Annotated[list[str], BeforeValidator(_words)] = Field(default_factory=list)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        # A secret never goes to an endpoint that a server has named.
        given = [key for key in ("client_secret", "refresh_token", "authorize_url") if getattr(self, key)]
        if given and not self.token_url:
            also = ", and `authorize_url` if a user signs in" if given == ["client_secret"] else ""
            raise ValueError(f"`{given[0]}` needs `token_url`{also}")
        if self.token_url and not self.client_id:
            raise ValueError("`token_url` needs `client_id`")
        if self.token_url and not given:
            raise ValueError("to get a token, give `authorize_url`, `refresh_token` or `client_secret`")
        return self

    @property
    def acts_for_itself(self) -> bool:
        """Whether the client's own secret gets the tokens, with no user behind it."""
        return bool(self.client_secret) and not (self.authorize_url or self.refresh_token)


def _switched(value: object) -> object:
    return {"true": {}, "false": None}.get(str(value).lower(), value)


def has_model_key(written: Mapping[str, Any]) -> bool:
    """Whether the gateway signs in to this model itself. Otherwise an agent's own sign-in is passed on.

    It takes the entry as it is written, since `connect` may lack the variables that the gateway has.
    """
    address, _, query = str(mapping(written.get("model")).get("url")).partition("?")
    named = [*mapping(written.get("headers")).items(), *parse_qsl(query)]
    is_signed_in = _switched(written.get("oauth")) is not None or bool(re.match(r"\w+://[^/]*@", address))
    return is_signed_in or any(
        name.lower() in KEY_HEADERS or credentials_in(name, str(value), in_header="${" in str(value))
        for name, value in named
    )


class Upstream(Section):
    url: Url | None = None
    mcp: McpServer | None = None
    model: ModelApi | None = None
    headers: Headers = Field(default_factory=dict)
    pass_headers: list[Annotated[HeaderName, AfterValidator(_passable)]] = Field(default_factory=list)
    timeout: Period = 60
    ca: Expanded | None = None
    encoded_slashes: bool = False
    oauth: Annotated[OAuth | None, BeforeValidator(_switched)] = None

    _authorities: str | None = PrivateAttr(default=None)  # The certificates in the file `ca`.
    _has_model_key: bool = PrivateAttr(default=False)

    @model_validator(mode="wrap")
    @classmethod
    def _as_written(cls, given: object, validated: Callable[[object], Self]) -> Self:
        upstream = validated(given)
        if upstream.model and isinstance(given, dict):
            upstream._has_model_key = has_model_key(given)
        return upstream

    @model_validator(mode="before")
    @classmethod
    def _time_to_think(cls, given: object) -> object:
        """A reply that is not streamed begins only when the model has finished. The SDKs wait this long."""
        return {"timeout": "10m", **given} if isinstance(given, dict) and given.get("model") else given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.url, self.mcp, self.model))) != 1:
            raise ValueError("give either `url` or `mcp` or `model`")
        if self.mcp and self.mcp.command and (self.headers or self.pass_headers):
            raise ValueError("a command gets no headers; give its credentials under `mcp.env`")
        if self.encoded_slashes and self.mcp:
            raise ValueError("`encoded_slashes` goes with `url`, not with `mcp`")
        if self.ca is not None and self.mcp and self.mcp.command:
            raise ValueError("`ca` goes with a URL; a command checks its own connections")
        return self

    @model_validator(mode="after")
    def _one_login(self) -> Self:
        if self.oauth is None:
            return self
        if self.mcp and self.mcp.command:
            raise ValueError("`oauth` goes with a URL; a command signs in by itself")
        if self.http_url and not self.oauth.token_url:
            raise ValueError("`oauth` needs `token_url`, since only an MCP server says where to sign in")
        if "authorization" in self.headers or self._parts.username is not None:
            raise ValueError("give `oauth` or your own Authorization, not both")
        return self

    @property
    def has_model_key(self) -> bool:
        """A variable may also bring a whole URL with a key in it."""
        return self._has_model_key or bool(self.credentials())

    @property
    def http_url(self) -> str | None:
        """The URL to which a request's path is joined. An MCP server has none."""
        return self.model.url if self.model else self.url

    @property
    def _parts(self) -> SplitResult:
        return urlsplit(self.http_url or (self.mcp and self.mcp.url) or "")

    @property
    def address(self) -> str:
        """Its URL without the query, which may hold a key."""
        return self._parts._replace(query="").geturl()

    def tls_for(self, host: str | None) -> ssl.SSLContext | None:
        """An authorization server on another host may be under its `ca`, or be a public one."""
        is_other = self._authorities and host != self._parts.hostname
        return tls.trusting(self._authorities, and_the_systems=True) if is_other else self.tls

    @property
    def tls(self) -> ssl.SSLContext | None:
        """What its certificate is checked against. None stands for the system's authorities."""
        return tls.trusting(self._authorities) if self._authorities else None

    @property
    def destination(self) -> object:
        """Where its calls go."""
        return (self.mcp.url, self.mcp.command, self.mcp.cwd) if self.mcp else self.http_url

    def credentials(self) -> set[str]:
        """The credentials that are written out in the file, in the forms that a reply could repeat."""
        url = self._parts
        named = [*self.headers.items(), *(self.mcp.env.items() if self.mcp else ()), ("url", url.geturl())]
        found = {credential for name, value in named for credential in credentials_in(name, value)}
        if url.username is not None:
            user, password = unquote(url.username), unquote(url.password or "")
            found |= {password or user, b64encode(f"{user}:{password}".encode()).decode()}
        if self.oauth:
            found.update(filter(None, (self.oauth.client_secret, self.oauth.refresh_token)))
        return found
