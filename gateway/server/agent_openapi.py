"""The agent listener's OpenAPI document, made from its routes and from the models that check their bodies."""

import inspect
import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from gateway.base.web.problem import PROBLEM_SCHEMA
from gateway.doors.routes import About, Route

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


def document(routes: Iterable[Route]) -> Json:
    paths: Json = {}
    schemas = {"Problem": PROBLEM_SCHEMA}
    for route in routes:
        about = route.about
        path, patterns = _template(route, about)
        for method in about.methods or (route.method or "POST",):
            operation: Json = {
                "summary": about.summary,
                "description": f"It takes a token with the role `{route.role}`.",
                "parameters": [_parameter(name, patterns.get(name)) for name in re.findall(r"{(\w+)}", path)],
                "responses": _FOREIGN_REPLIES if about.foreign else _REPLIES,
            }
            if about.body and method not in ("GET", "DELETE"):
                schema = TypeAdapter(about.body).json_schema(ref_template=f"{_SCHEMAS}{{model}}")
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


def _template(route: Route, about: About) -> tuple[str, dict[str, str]]:
    """The path with each group named as `serve` names it, and the pattern of each."""
    if about.path:
        return about.path, {}
    _visit, *names = inspect.signature(route.serve).parameters
    patterns = dict(zip(names, _GROUP.findall(route.path), strict=True))
    return _GROUP.sub(lambda _: f"{{{names.pop(0)}}}", route.path), patterns


def _parameter(name: str, pattern: str | None) -> Json:
    schema = {"type": "string", **({"pattern": f"^({pattern})$"} if pattern else {})}
    return {"name": name, "in": "path", "required": True, "schema": schema}
