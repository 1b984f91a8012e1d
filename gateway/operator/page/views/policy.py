"""The policy in force."""

from fastapi import APIRouter, Request, Response

from gateway.operator import policy
from gateway.operator.page.render import render
from gateway.operator.services import Gateway

router = APIRouter()


@router.get("/policy")
def show_policy(request: Request, gateway: Gateway) -> Response:
    return render(request, "policy.html", policy=policy.in_force(gateway))
