"""The operator's JSON API, with the page beside it. The operator is told the detail of every failure."""

from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.log import LogUnavailable
from gateway.operator import (
    alerts,
    approvals,
    check,
    definitions,
    holds,
    kill,
    metrics,
    notifications,
    nudges,
    openapi,
    pins,
    policy,
    sessions,
    timeline,
    verification,
    warden,
)
from gateway.operator.gate import Gate
from gateway.operator.page.app import with_page
from gateway.server.lifecycle import Readiness
from gateway.server.parts import Parts
from gateway.state.approvals import UnknownApproval
from gateway.state.database import StateUnavailable, Unconfirmed
from gateway.state.holds import CannotDecide, UnknownHold

_PROBLEMS: dict[type[Exception], Callable[[Any], Problem]] = {
    Problem: lambda problem: problem,
    RequestValidationError: lambda error: strict_json.invalid(error.errors()),
    HTTPException: lambda error: Problem(
        error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
    ),
    UnknownApproval: lambda _: Problem(404, "not_found", "No approval has this id."),
    UnknownHold: lambda _: Problem(404, "not_found", "No hold has this id."),
    CannotDecide: lambda error: Problem(409, error.code, str(error)),
    LogUnavailable: lambda error: Problem(503, "log_unavailable", f"Nothing was changed: {error}"),
    StateUnavailable: lambda error: Problem(503, "state_unavailable", f"Nothing was changed: {error}"),
    Unconfirmed: lambda error: Problem(
        503, "state_unavailable", f"The change may have been made, so look before you repeat it: {error}"
    ),
}


def operator_app(parts: Parts, readiness: Readiness) -> ASGIApp:
    # FastAPI's documentation pages are off because they load from a CDN.
    app = FastAPI(title="Anchorgate", version=version("anchorgate"), docs_url=None, redoc_url=None)
    app.state.past = AsyncHistory(parts.home)
    app.state.sessions = sessions.Sessions()
    app.state.metrics = metrics.Metrics(parts, readiness, app.version)
    app.state.verifier = verification.Verifier()
    for routes in (
        alerts,
        approvals,
        check,
        definitions,
        holds,
        kill,
        metrics,
        notifications,
        nudges,
        pins,
        policy,
        sessions,
        timeline,
        verification,
        warden,
    ):
        app.include_router(routes.router)
    openapi.describe(app)
    for kind, explain in _PROBLEMS.items():
        app.add_exception_handler(kind, _handler(explain))
    return with_page(Gate(app, parts), parts, app.state, _PROBLEMS)


def _handler(explain: Callable[[Any], Problem]) -> Callable[[Request, Exception], Any]:
    async def handle(_request: Request, error: Exception) -> JSONResponse:
        problem = explain(error)
        return JSONResponse(problem.as_json(), problem.status, media_type="application/problem+json")

    return handle
