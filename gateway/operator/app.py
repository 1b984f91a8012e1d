"""Putting the operator's listener together: the API, the page, and the failures that both explain."""

from collections.abc import Callable, Iterable
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.log import LogUnavailable
from gateway.operator import (
    alerts,
    approval_list,
    approvals,
    budgets,
    calls,
    config,
    definitions,
    holds,
    kill,
    metrics,
    pins,
    policy,
    spending,
    suggestions,
    timeline,
    verification,
)
from gateway.operator.gate import ApiGate
from gateway.operator.openapi import DescribedApi
from gateway.operator.page import sign_in, views
from gateway.operator.page.render import render_problem
from gateway.operator.services import Services
from gateway.state.database import StateUnavailable, Unconfirmed
from gateway.state.holds import CannotDecide
from gateway.state.kill.switch import CannotResume
from gateway.state.pins import TooManyPins
from gateway.state.tables import NotFound

_API = (
    alerts,
    approval_list,
    approvals,
    budgets,
    calls,
    config,
    definitions,
    holds,
    kill,
    metrics,
    pins,
    policy,
    spending,
    suggestions,
    timeline,
    verification,
)
_PAGE = (sign_in, *views.MODULES)

# Routes let these exceptions pass. The API answers with the problem as JSON, and the page as a view.
_PROBLEMS: dict[type[Exception], Callable[[Any], Problem]] = {
    Problem: lambda problem: problem,
    RequestValidationError: lambda error: strict_json.invalid(error.errors()),
    HTTPException: lambda error: Problem(
        error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
    ),
    NotFound: lambda error: Problem(404, "not_found", str(error)),
    CannotDecide: lambda error: Problem(409, error.code, str(error)),
    CannotResume: lambda error: Problem(409, "still_stopped", str(error)),
    TooManyPins: lambda error: Problem(409, "too_many_pins", str(error)),
    LogUnavailable: lambda error: Problem(503, "log_unavailable", f"Nothing was changed: {error}"),
    StateUnavailable: lambda error: Problem(503, "state_unavailable", f"Nothing was changed: {error}"),
    Unconfirmed: lambda error: Problem(
        503, "state_unavailable", f"The change may have been made, so look before you repeat it: {error}"
    ),
}


def operator_app(services: Services) -> ASGIApp:
    """The page takes its own paths. Every other path is the API's, where a cookie counts for nothing."""
    # FastAPI's documentation pages are off because they load from a CDN.
    api = DescribedApi(title="Anchorgate", version=version("anchorgate"), docs_url=None, redoc_url=None)
    api.state.sign_ins = sign_in.SignIns(services)
    api.state.metrics = metrics.Metrics(services, api.version)
    api.state.verifier = verification.Verifier(services)
    _add_routes(api, [*(module.router for module in _API), sign_in.api_router], _problem_json)

    page = FastAPI(openapi_url=None, redirect_slashes=False)
    page.state = api.state
    _add_routes(page, (module.router for module in _PAGE), render_problem)

    api_gate, page_gate = ApiGate(api, services), sign_in.PageGate(page, services)
    of_page = {_first_segment(getattr(route, "path", "")) for each in _PAGE for route in each.router.routes}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (page_gate if _first_segment(scope["path"]) in of_page else api_gate)(scope, receive, send)

    return serve


def _add_routes(
    app: FastAPI, routers: Iterable[APIRouter], answer: Callable[[Request, Problem], Response]
) -> None:
    async def explain(request: Request, error: Exception) -> Response:
        kind = next(kind for kind in type(error).__mro__ if kind in _PROBLEMS)
        return answer(request, _PROBLEMS[kind](error))

    for router in routers:
        app.include_router(router)
    for kind in _PROBLEMS:
        app.add_exception_handler(kind, explain)


def _problem_json(_request: Request, problem: Problem) -> Response:
    return JSONResponse(problem.as_json(), problem.status, media_type="application/problem+json")


def _first_segment(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
