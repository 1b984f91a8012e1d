"""The list of approvals."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.base.web.problem import Problem
from gateway.operator import approval_list
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS
from gateway.operator.preview import outline_for
from gateway.operator.services import Gateway, Operator
from gateway.state.tables import ApprovalState

router = APIRouter()

Shown = Literal["pending", "approved", "all"]


@router.get("/")
@router.get("/approvals")
def list_approvals(
    request: Request,
    gateway: Gateway,
    state: Shown = "pending",
    after: str | None = None,
    q: approval_list.Words = "",
) -> Response:
    wanted = None if state == "all" else ApprovalState(state)
    page = approval_list.list_approvals(gateway, wanted, after, ROWS, q)
    return render(
        request,
        "approvals.html",
        page=page,
        unrun=gateway.approvals.count_unused(),
        state=state,
        q=q,
        outline=partial(outline_for, gateway),
    )


@router.post("/approvals")
def reject_many(
    request: Request,
    gateway: Gateway,
    operator: Operator,
    ids: Annotated[list[str] | None, Form(max_length=approval_list.MOST_REJECTED)] = None,
    note: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    if not ids:
        raise Problem(422, "nothing_chosen", "Choose the calls to reject first.")
    asked = approval_list.Rejections(ids=ids, note=note.strip() or None)
    return render(
        request, "approvals_rejected.html", done=approval_list.reject_many(gateway, operator, asked)
    )
