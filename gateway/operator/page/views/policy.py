"""The policy in force."""

from fastapi import APIRouter, Request, Response

from gateway.operator import budgets, policy
from gateway.operator.page.render import render
from gateway.operator.services import Gateway
from gateway.state.database import StateUnavailable

router = APIRouter()


@router.get("/policy")
def show_policy(request: Request, gateway: Gateway) -> Response:
    try:
        used = budgets.list_budgets(gateway).items
    except StateUnavailable:  # The policy is in memory, and can be shown all the same.
        used = []
    return render(request, "policy.html", policy=policy.in_force(gateway), budgets=used)
