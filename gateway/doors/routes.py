"""What every door knows about the request in front of it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from gateway.base.call import LONGEST_NAME
from gateway.base.role import Role
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.base.web.strict_json import utf8


@dataclass(frozen=True, slots=True)
class Visit:
    """An exchange with an agent whose token has been checked."""

    exchange: Exchange
    agent: str
    token: str

    @property
    def session(self) -> str:
        """The Anchorgate-Session header, or else one session for each agent."""
        named = self.exchange.headers.get("anchorgate-session", "")
        if len(named) > LONGEST_NAME:
            raise Problem(400, "bad_header", f"A session's name is at most {LONGEST_NAME} characters.")
        return utf8(named.encode("latin-1"), "The session's name") or self.agent

    @property
    def gateway_url(self) -> str:
        """Where this agent reaches us."""
        scheme = "https" if self.exchange.headers.get("x-forwarded-proto") == "https" else "http"
        return f"{scheme}://{self.exchange.headers['host']}"


# MERGED
# How a door says where it is on the agent listener.


@dataclass(frozen=True)
class About:
    """What the OpenAPI document cannot see from the route itself."""

    summary: str
    body: type | None = None  # what `serve` checks the JSON body against
    methods: tuple[str, ...] = ()  # for a route that takes any
    path: str | None = None  # as a template, where the pattern's groups do not give one
    foreign: bool = False  # it answers in an upstream's or a harness's terms


@dataclass(frozen=True)
class Route:
    method: str | None  # None for any
    path: str  # a regular expression over the path as it was sent
    serve: Callable[..., Awaitable[None]]  # takes the visit, and the groups of `path`
    about: About
    role: Role = Role.AGENT
    # Says no in the door's own protocol. It is also used when the caller is not admitted at all.
    refuse: Callable[[Exchange, Problem], Awaitable[None]] = Exchange.reply_problem
