"""The policy in force."""

from fastapi import APIRouter, Request, Response

from gateway.operator import budgets, config, policy
from gateway.operator.page.render import render
from gateway.operator.services import Gateway
from gateway.state.database import StateUnavailable

router = APIRouter()


@router.get("/policy")
def show_policy(request: Request, gateway: Gateway, q: policy.Search = "") -> Response:
    try:
        used = budgets.list_budgets(gateway).items
    except StateUnavailable:  # The policy is in memory, and can be shown all the same.
        used = []
    rules = policy.in_force(gateway, q)
    return render(request, "policy.html", policy=rules, q=q, files=_files(gateway), budgets=used)


@router.get("/policy/state")
def policy_state(request: Request, gateway: Gateway) -> Response:
    """The view polls this, so that it follows an edit without sending all the rules again."""
    return render(request, "policy_state.html", hash=gateway.policy.current.hash, files=_files(gateway))


def _files(gateway: Gateway) -> list[config.ConfigFile]:
    return config.config_files(gateway).items
