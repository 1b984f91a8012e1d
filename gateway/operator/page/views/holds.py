"""The inbox of held texts."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.operator import holds
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS, go_to
from gateway.operator.services import Gateway, Operator

router = APIRouter()


@router.get("/holds")
def list_holds(
    request: Request, gateway: Gateway, state: Literal["held", "all"] = "held", after: str | None = None
) -> Response:
    return render(request, "holds.html", page=holds.list_holds(gateway, state, after, ROWS), state=state)


@router.get("/holds/{hold_id}")
def show_hold(request: Request, gateway: Gateway, hold_id: str) -> Response:
    return render(request, "hold.html", hold=holds.show_hold(gateway, hold_id))


@router.get("/holds/{hold_id}/state")
def hold_state(request: Request, gateway: Gateway, hold_id: str) -> Response:
    return render(request, "hold_state.html", hold=holds.show_hold(gateway, hold_id))


@router.post("/holds/{hold_id}")
def decide_hold(
    gateway: Gateway,
    operator: Operator,
    hold_id: str,
    choice: Annotated[Literal["release", "discard"], Form()],
) -> Response:
    hold = (holds.release if choice == "release" else holds.discard)(gateway, operator, hold_id)
    return go_to(f"/holds/{hold.id}")
