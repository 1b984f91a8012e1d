"""The list of approvals."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from gateway.operator import approvals
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS
from gateway.operator.services import Gateway
from gateway.state.tables import ApprovalState

router = APIRouter()


@router.get("/")
@router.get("/approvals")
def list_approvals(
    request: Request, gateway: Gateway, state: Literal["pending", "all"] = "pending", after: str | None = None
) -> Response:
    page = approvals.list_approvals(gateway, None if state == "all" else ApprovalState(state), after, ROWS)
    return render(request, "approvals.html", page=page, state=state)
