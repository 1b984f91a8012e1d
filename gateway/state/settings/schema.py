"""The keys of `gateway.yaml`. Every setting has a default."""

import re
import socket
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    StringConstraints,
    field_validator,
    model_validator,
)

from gateway.base import units
from gateway.base.document import Section
from gateway.base.home import Home, url_at
from gateway.state.settings.database_url import checked_database_url
from gateway.state.settings.model_api import ModelApi
from gateway.state.settings.sandbox import Sandbox
from gateway.state.settings.upstream import Upstream
from gateway.state.settings.values import Duration, Period, checked_url
from gateway.state.substitution import Expanded

_LONGEST_REPLICA = 56  # With `gateway-` in front, it must fit a chain's name.


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", text):
        raise ValueError("a name is up to 64 letters, digits, `_` or `-`")
    if text == "anchorgate":
        raise ValueError("this name is kept for the gateway's own tools")
    return text


def _public_url(text: str) -> str:
    parts = urlsplit(checked_url(text))
    if "@" in parts.netloc or "?" in text or parts.path.strip("/"):
        raise ValueError("it goes into every notification, so give only a scheme, a host and a port")
    return text.rstrip("/")


def replica_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", text) or len(text) > _LONGEST_REPLICA:
        raise ValueError(f"a replica's name is up to {_LONGEST_REPLICA} letters, digits, `_`, `-` or `.`")
    return text


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "-", socket.gethostname()).lstrip("_.-")[:_LONGEST_REPLICA] or "host"


def archiving_age(seconds: float) -> float:
    if seconds < 86400:
        raise ValueError("the last day of the log is in use, so give at least 1d")
    return seconds


Port = Annotated[int, Field(ge=0, le=65535)]
Name = Annotated[str, AfterValidator(_name)]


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
    archive_after: Annotated[Duration, AfterValidator(archiving_age)] | None = 86400

    @field_validator("archive_after", mode="before")
    @classmethod
    def _never(cls, value: object) -> object:
        return None if value == "never" else value

    @property
    def keeps_archives(self) -> bool:
        """Only an operator who has chosen an age may move archives away without saying so."""
        return "archive_after" not in self.model_fields_set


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
    sandboxes: dict[str, Sandbox] = Field(default_factory=dict)  # by agent, or under `*` for all
    unconfined_servers: list[str] = Field(default_factory=list)  # names of stdio servers, or "*"
    channels: dict[str, Channel] = Field(default_factory=dict)
    notify: list[Expanded] = Field(default_factory=list)
    language: Literal["en", "ja"] = "en"  # of notifications
    database: Annotated[Expanded, AfterValidator(checked_database_url)] | None = Field(
        default=None, repr=False
    )
    replica: Annotated[Expanded, AfterValidator(replica_name)] = Field(default_factory=_host_name)
    lease: Annotated[Duration, Field(ge=1, le=300)] = 5

    _secrets: frozenset[str] = PrivateAttr(default=frozenset())
    _credential_files: tuple[Path, ...] = PrivateAttr(default=())
    _files: tuple[Path, ...] = PrivateAttr(default=())

    @property
    def models(self) -> dict[str, ModelApi]:
        return {name: upstream.model for name, upstream in self.upstreams.items() if upstream.model}

    @property
    def has_models(self) -> bool:
        return any(map(attrgetter("model"), self.upstreams.values()))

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
