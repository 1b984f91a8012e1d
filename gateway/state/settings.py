"""`gateway.yaml`. Every setting has a default. `live_settings` says which a running gateway can change."""

import os
import re
import socket
import ssl
from base64 import b64encode
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, StringConstraints, model_validator

from gateway.base import units
from gateway.base.credentials import DATABASE_URL, credentials_in, database_passwords
from gateway.base.document import Document, DocumentError, Section
from gateway.base.home import Home, url_at
from gateway.base.loose_json import mapping
from gateway.base.web import tls
from gateway.policy import Protected
from gateway.state.env_file import read_env_file
from gateway.state.substitution import Expanded, Substitutions

_HOST_AND_PORT = re.compile(r"(\[.*\]|[^:]*)(?::(.*))?")
_DATABASE_PORT = 5432
_LONGEST_REPLICA = 56  # With `gateway-` in front, it must fit a chain's name.

# These decide where a request ends, where it goes or what it does, behind the policy's back.
_FRAMING_HEADERS = {"connection", "content-length", "expect", "te", "transfer-encoding", "upgrade"}
_NEVER_PASSED = _FRAMING_HEADERS | {
    *("authorization", "proxy-authorization", "x-api-key", "api-key"),
    *("host", "forwarded", "x-forwarded-host", "x-original-url", "x-rewrite-url"),
    *("x-http-method-override", "x-http-method", "x-method-override"),
    *("accept-encoding", "content-encoding"),
}


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", text):
        raise ValueError("a name is up to 64 letters, digits, `_` or `-`")
    if text == "anchorgate":
        raise ValueError("this name is kept for the gateway's own tools")
    return text


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that starts with http:// or https://")
    if parts.fragment or re.search(r"\s", text):
        raise ValueError("a URL here has no spaces and no #fragment")
    return text


def _public_url(text: str) -> str:
    parts = urlsplit(_url(text))
    if "@" in parts.netloc or "?" in text or parts.path.strip("/"):
        raise ValueError("it goes into every notification, so give only a scheme, a host and a port")
    return text.rstrip("/")


def _database_url(text: str) -> str:
    """The error messages must not quote the text, which holds a password."""
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("expected a URL that starts with postgresql://; leave it out for SQLite")
    if not DATABASE_URL.fullmatch(text) or re.search(r"\s|%(?![0-9A-Fa-f]{2})", text):
        raise ValueError("in a user or password, write @ as %40, / as %2F, % as %25 and a space as %20")
    return text


def database_addresses(url: str) -> tuple[tuple[str, int], ...]:
    """The hosts and ports that libpq may connect to. A Unix socket has neither."""
    authority = re.split("[/?]", url.partition("://")[2].rpartition("@")[2])[0]
    written = [found.groups("") for found in map(_HOST_AND_PORT.fullmatch, authority.split(",")) if found]
    given = dict(parse_qsl(url.rpartition("@")[2].partition("?")[2]))

    def listed(key: str, in_authority: str = "") -> list[str]:
        return unquote(given.get(key) or in_authority or os.environ.get(f"PG{key.upper()}", "")).split(",")

    ports = listed("port", ",".join(port for _, port in written))
    return tuple(
        (host.strip("[]"), int(port) if port.isdecimal() else _DATABASE_PORT)
        for hosts in (listed("host", ",".join(host for host, _ in written)), listed("hostaddr"))
        for host, port in zip(hosts, cycle(ports))
        if host and not host.startswith(("/", "@"))
    )


def replica_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", text) or len(text) > _LONGEST_REPLICA:
        raise ValueError(f"a replica's name is up to {_LONGEST_REPLICA} letters, digits, `_`, `-` or `.`")
    return text


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "-", socket.gethostname()).lstrip("_.-")[:_LONGEST_REPLICA] or "host"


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


def archiving_age(seconds: float) -> float:
    if seconds < 86400:
        raise ValueError("the last day of the log is in use, so give at least 1d")
    return seconds


Duration = Annotated[float, BeforeValidator(units.seconds)]
Period = Annotated[Duration, Field(gt=0)]
Port = Annotated[int, Field(ge=0, le=65535)]
Name = Annotated[str, AfterValidator(_name)]
Url = Annotated[Expanded, AfterValidator(_url)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Expanded, AfterValidator(_header_value)]
Headers = Annotated[dict[HeaderName, HeaderValue], BeforeValidator(_distinct)]


class Tls(Section):
    certificate: Expanded
    key: Expanded


class Listen(Section):
    agent_host: str = "127.0.0.1"
    agent_port: Port = 8470
    operator_host: str = "127.0.0.1"
    operator_port: Port = 8471
    operator_interface: str | None = Field(default=None, pattern=r"^[\w.-]{1,15}$")
    proxy_port: Port = 8472
    names: list[Annotated[str, StringConstraints(to_lower=True)]] = Field(default_factory=list)
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None
    operator_tls: Tls | None = None

    @model_validator(mode="after")
    def _answer_to_the_public_name(self) -> Self:
        if (host := urlsplit(self.public_url or "").hostname) and host not in self.names:
            self.names.append(host)
        return self

    @property
    def page_url(self) -> str:
        """Where a notification's link leads."""
        return self.public_url or self.operator_url

    @property
    def agent_urls(self) -> tuple[str, ...]:
        """The URLs that lead to the agent listener and nowhere else."""
        hosts = [self.agent_host]
        if self.agent_host in ("0.0.0.0", "::"):
            # The public name may be that of a proxy on another host.
            hosts += ["localhost", *set(self.names) - {urlsplit(self.public_url or "").hostname}]
        elif self.agent_host in ("127.0.0.1", "::1"):
            hosts.append("localhost")
        elif self.agent_host == "localhost":
            hosts.append("127.0.0.1")
        return tuple(sorted({url_at(host.lower(), self.agent_port) for host in hosts}))

    @property
    def operator_url(self) -> str:
        plain = url_at(self.operator_host, self.operator_port)
        return plain.replace("http", "https", 1) if self.operator_tls else plain


class Limits(Section):
    body: Annotated[int, BeforeValidator(units.size), Field(gt=0)] = 16 * 2**20
    read_timeout: Period = 10
    connections: int = Field(default=2048, gt=0)


class ApprovalTerms(Section):
    pending_for: Period = 24 * 3600
    decided_for: Period = 3600
    max_pending: int = Field(default=100, gt=0)


class ShutdownTerms(Section):
    notice: Duration = 0
    grace: Duration = 5  # With the steps after it, this fits the ten seconds that Docker allows.


class Retention(Section):
    archive_after: Annotated[Duration, AfterValidator(archiving_age)] | None = None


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
            raise ValueError(f"`{given[0]}` needs `token_url`")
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


class Upstream(Section):
    url: Url | None = None
    mcp: McpServer | None = None
    headers: Headers = Field(default_factory=dict)
    pass_headers: list[Annotated[HeaderName, AfterValidator(_passable)]] = Field(default_factory=list)
    timeout: Period = 60
    ca: Expanded | None = None
    encoded_slashes: bool = False
    oauth: Annotated[OAuth | None, BeforeValidator(_switched)] = None

    _authorities: str | None = PrivateAttr(default=None)  # The certificates in the file `ca`.

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.url) == bool(self.mcp):
            raise ValueError("give either `url` or `mcp`")
        if self.mcp and self.mcp.command and (self.headers or self.pass_headers):
            raise ValueError("a command gets no headers; give its credentials under `mcp.env`")
        if self.encoded_slashes and not self.url:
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
        if self.url and not self.oauth.token_url:
            raise ValueError("`oauth` needs `token_url`, since only an MCP server says where to sign in")
        if "authorization" in self.headers or self._parts.username is not None:
            raise ValueError("give `oauth` or your own Authorization, not both")
        return self

    @property
    def _parts(self) -> SplitResult:
        return urlsplit(self.url or (self.mcp and self.mcp.url) or "")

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
        return (self.mcp.url, self.mcp.command, self.mcp.cwd) if self.mcp else self.url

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


class PutOffTerms(Section):
    """Shares are of the model's context window."""

    enabled: bool = False
    due_at: float = Field(default=0.5, ge=0.01, lt=1)
    # A harness keeps the top of the window for its reply and the summary.
    backstop: float = Field(default=0.75, gt=0, le=0.85)
    most_rounds: int = Field(default=200, gt=0)

    @model_validator(mode="after")
    def _due_first(self) -> Self:
        if self.due_at >= self.backstop:
            raise ValueError("`due_at` must be lower than `backstop`")
        return self


class CompactionTerms(Section):
    never_refuse: list[str] = Field(default_factory=list)  # tools and hosts
    rubric: str = "agent"
    stuck_after: int = Field(default=3, gt=1)
    in_flight_for: Annotated[float, BeforeValidator(units.seconds)] = 300
    put_off: PutOffTerms = Field(default_factory=PutOffTerms)

    def rubric_file(self, home: Home) -> Path | None:
        """None if `rubric` names a preset."""
        return home.root / self.rubric if Path(self.rubric).suffix else None


class Channel(Section):
    operators: list[str] = Field(default_factory=list)
    others: Literal["pass", "hold"] = "pass"


class Settings(Section):
    wait: Duration = 20
    listen: Listen = Field(default_factory=Listen)
    limits: Limits = Field(default_factory=Limits)
    approvals: ApprovalTerms = Field(default_factory=ApprovalTerms)
    shutdown: ShutdownTerms = Field(default_factory=ShutdownTerms)
    retention: Retention = Field(default_factory=Retention)
    compaction: CompactionTerms = Field(default_factory=CompactionTerms)
    upstreams: dict[Name, Upstream] = Field(default_factory=dict)
    channels: dict[str, Channel] = Field(default_factory=dict)
    notify: list[Expanded] = Field(default_factory=list)
    language: Literal["en", "ja"] = "en"  # of notifications
    database: Annotated[Expanded, AfterValidator(_database_url)] | None = Field(default=None, repr=False)
    replica: Annotated[Expanded, AfterValidator(replica_name)] = Field(default_factory=_host_name)
    lease: Annotated[Duration, Field(ge=1, le=300)] = 5

    _secrets: frozenset[str] = PrivateAttr(default=frozenset())
    _credential_files: tuple[Path, ...] = PrivateAttr(default=())
    _files: tuple[Path, ...] = PrivateAttr(default=())

    @property
    def secrets(self) -> frozenset[str]:
        """What must appear in no reply and no record."""
        return self._secrets

    @property
    def credential_files(self) -> tuple[Path, ...]:
        return self._credential_files

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that these settings take something from, besides `gateway.yaml`."""
        return self._files


def load_settings(home: Home, only: str | Collection[str] = (), *, is_reload: bool = False) -> Settings:
    """Read the settings, or `only` some keys of them, so that a command needs no upstream's variables.

    On a reload, a missing file or a misspelt key must not put the defaults in the place of what is in force.
    """
    file = home.settings
    document = Document.read(file) if is_reload or file.exists() else Document(file)
    if only and isinstance(document.data, dict):
        wanted = {only} if isinstance(only, str) else set(only)
        if is_reload:
            wanted |= document.data.keys() - Settings.model_fields
        document.data = {key: value for key, value in document.data.items() if key in wanted}
    return settings_in(document, home)


def load_upstream(home: Home, name: str) -> Upstream | None:
    """Read one upstream, so that a command needs no other's variables."""
    document = Document.read(home.settings)
    written = mapping(mapping(document.data).get("upstreams"))
    document.data = {"upstreams": {name: written[name]} if name in written else {}}
    return settings_in(document, home).upstreams.get(name)


def settings_in(document: Document, home: Home) -> Settings:
    """Validate a document, and read the files that it names. Raises DocumentError."""
    found = Substitutions(home.root)
    settings = found.validate(document, Settings)
    public = [*filter(None, [settings.compaction.rubric_file(home)])]
    for name, upstream in settings.upstreams.items():
        try:
            if (server := upstream.mcp) and server.env_file:
                place = ["mcp", "env_file"]
                found.files.append(home.root / server.env_file)
                server.env.update(read_env_file(found.files[-1]) | server.env)
            if upstream.ca is not None:
                place = ["ca"]
                public.append(home.root / Path(upstream.ca).expanduser())
                upstream._authorities = tls.read_authorities(public[-1])
        except (ValueError, RuntimeError) as error:
            problem = document.problem(("upstreams", name, *place), str(error))
            raise DocumentError([problem], [*found.files, *public]) from None
    found.secrets.update(settings.notify, *(each.credentials() for each in settings.upstreams.values()))
    found.secrets.update(database_passwords(settings.database or ""))
    settings._secrets, settings._credential_files = frozenset(found.secrets), tuple(found.files)
    settings._files = (*found.files, *public)
    return settings


def protected(home: Home, settings: Settings | None = None, pids: tuple[int, ...] = ()) -> Protected:
    """What the built-in rules guard for this home."""
    files = settings.credential_files if settings else _credential_files(home)
    if settings is None:
        settings = load_settings(home, only="listen")
        with suppress(DocumentError):  # Trying out a policy must work without the database's password.
            settings = settings.model_copy(update={"database": load_settings(home, only="database").database})
    listen, database = settings.listen, database_addresses(settings.database) if settings.database else ()
    hosts = (listen.operator_host, *listen.names)
    return Protected(
        str(home.root), listen.operator_port, hosts, pids, database, listen.agent_urls, tuple(map(str, files))
    )


def _credential_files(home: Home) -> tuple[Path, ...]:
    """Those of `${file:PATH}` are named even if this command can read neither them nor the variables."""
    found = Substitutions(home.root)
    with suppress(DocumentError):
        document = Document.read(home.settings)
        found.validate(document, Settings)
        return settings_in(document, home).credential_files
    return tuple(found.files)
