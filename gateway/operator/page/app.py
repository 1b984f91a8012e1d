"""The page's views, put together behind their gate."""

from collections.abc import Callable, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.datastructures import State
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway.base.web.problem import Problem
from gateway.operator.page import (
    alerts,
    approvals,
    assets,
    definitions,
    holds,
    kill,
    pins,
    policy,
    pulse,
    sign_in,
    timeline,
)
from gateway.operator.page.gate import PageGate
from gateway.operator.page.render import render
from gateway.server.parts import Parts

Explanations = Mapping[type[Exception], Callable[[Any], Problem]]

_VIEWS = (alerts, approvals, assets, definitions, holds, kill, pins, policy, pulse, sign_in, timeline)


def with_page(api: ASGIApp, parts: Parts, shared: State, problems: Explanations) -> ASGIApp:
    """The page takes its own paths. Every other one is the API's, where a cookie counts for nothing."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state = shared
    for view in _VIEWS:
        app.include_router(view.router)
    for kind, explain in problems.items():
        app.add_exception_handler(kind, _handler(explain))
    page = PageGate(app, parts, shared.sessions)
    ours = {_first(getattr(route, "path", "")) for view in _VIEWS for route in view.router.routes}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (page if _first(scope["path"]) in ours else api)(scope, receive, send)

    return serve


def _first(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


def _handler(explain: Callable[[Any], Problem]) -> Callable[[Request, Exception], Any]:
    async def handle(request: Request, error: Exception) -> Response:
        problem = explain(error)
        return render(request, "problem.html", problem.status, problem=problem)

    return handle
