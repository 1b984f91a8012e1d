"""How a door says where it is on the agent listener, and what it is given when a request arrives there.

The listener's OpenAPI document is made from these routes and from the models that check their bodies.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from gateway.base.call import LONGEST_NAME
from gateway.base.role import Role
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import PROBLEM_SCHEMA, Problem
from gateway.base.web.strict_json import utf8

Json = dict[str, Any]

_GROUP = re.compile(r"\(([^)]*)\)")
_SCHEMAS = "#/components/schemas/"
_OBJECT = {"application/json": {"schema": {"type": "object"}}}
_PROBLEM = {"application/problem+json": {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
_REPLIES = {
    "200": {"description": "Done. For a call, the agent may run it.", "content": _OBJECT},
    "default": {"description": "Refused, or failed.", "content": _PROBLEM},
}
_FOREIGN_REPLIES = {"default": {"description": "As the upstream or the harness's protocol has it."}}
_PROBES = {"/healthz": "Whether it answers", "/readyz": "Whether it takes calls"}


@dataclass(frozen=True, slots=True)
class Visit:
    """A request whose token has been checked. For a channel's token, `agent` is the channel's name."""

    exchange: Exchange
    agent: str
    token: str

    @property
    def session(self) -> str:
        """The Anchorgate-Session header. Without it, each agent has one session under its own name."""
        named = self.exchange.headers.get("anchorgate-session", "")
        if len(named) > LONGEST_NAME:
            raise Problem(400, "bad_header", f"A session's name is at most {LONGEST_NAME} characters.")
        return utf8(named.encode("latin-1"), "The session's name") or self.agent

    @property
    def gateway_url(self) -> str:
        """The URL at which this agent reaches us."""
        scheme = "https" if self.exchange.headers.get("x-forwarded-proto") == "https" else "http"
        return f"{scheme}://{self.exchange.headers['host']}"


@dataclass(frozen=True)
class Route:
    method: str | None  # None for any
    path: str  # a regular expression over the path as it was sent
    serve: Callable[..., Awaitable[None]]  # takes the visit, and the groups of `path`
    summary: str
    body: type | None = None  # the model that `serve` checks the JSON body against
    role: Role = Role.AGENT
    # Says no in the door's own protocol. It is also used when the caller is not admitted at all.
    refuse: Callable[[Exchange, Problem], Awaitable[None]] = Exchange.reply_problem

    # These are only for the OpenAPI document, as are `summary` and `body`.
    methods: tuple[str, ...] = ()  # for a route that takes any
    template: str | None = None  # for a path whose groups do not give one
    foreign: bool = False  # it answers in an upstream's or a harness's terms


def openapi_document(routes: Iterable[Route]) -> Json:
    paths: Json = {}
    schemas = {"Problem": PROBLEM_SCHEMA}
    for route in routes:
        path, patterns = _template(route)
        for method in route.methods or (route.method or "POST",):
            operation: Json = {
                "summary": route.summary,
                "description": f"It takes a token with the role `{route.role}`.",
                "parameters": [_parameter(name, patterns.get(name)) for name in re.findall(r"{(\w+)}", path)],
                "responses": _FOREIGN_REPLIES if route.foreign else _REPLIES,
            }
            if route.body and method not in ("GET", "DELETE"):
                schema = TypeAdapter(route.body).json_schema(ref_template=f"{_SCHEMAS}{{model}}")
                schemas |= schema.pop("$defs", {})
                for python_only in ("title", "description"):
                    schema.pop(python_only, None)
                content = {"application/json": {"schema": schema}}
                operation["requestBody"] = {"required": True, "content": content}
            paths.setdefault(path, {})[method.lower()] = operation
    for path, summary in _PROBES.items():
        paths[path] = {"get": {"summary": summary, "security": [], "responses": _REPLIES}}
    bearer = {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Anchorgate, for agents", "version": version("anchorgate")},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"bearer": bearer}},
        "security": [{"bearer": []}],
    }


def _template(route: Route) -> tuple[str, dict[str, str]]:
    """The path with each group named as `serve` names it, and the pattern of each."""
    if route.template:
        return route.template, {}
    _visit, *names = inspect.signature(route.serve).parameters
    patterns = dict(zip(names, _GROUP.findall(route.path), strict=True))
    return _GROUP.sub(lambda _: f"{{{names.pop(0)}}}", route.path), patterns


def _parameter(name: str, pattern: str | None) -> Json:
    schema = {"type": "string", **({"pattern": f"^({pattern})$"} if pattern else {})}
    return {"name": name, "in": "path", "required": True, "schema": schema}
