"""Pins. The common ones take two taps: this view's tab, and one button."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from gateway.operator import pins as api
from gateway.operator.gate import Gateway, Operator
from gateway.operator.page.render import render, see
from gateway.operator.tools import known_tools
from gateway.policy.schema import CLASSES_THAT_CHANGE

router = APIRouter(prefix="/pins")

Text = Annotated[str, Form()]

_CLASSES = {
    "outbound": ["outbound"],
    "billing": ["billing"],
    "changes": list(CLASSES_THAT_CHANGE),
}


@router.get("")
async def listing(request: Request, gateway: Gateway) -> Response:
    return render(request, "pins.html", page=await api.list_pins(gateway), changes=_CLASSES["changes"])


@router.get("/tools")
def tools(request: Request, gateway: Gateway) -> Response:
    """Apart from the view, which must not wait for the database."""
    return render(request, "pin_tools.html", tools=known_tools(gateway))


@router.post("")
def add(
    gateway: Gateway,
    operator: Operator,
    what: Annotated[Literal["outbound", "billing", "changes"], Form()],
    agent: Text = "",
    tool: Text = "",
    until: Text = "",
) -> Response:
    """`until` is a time, a number of hours, or empty."""
    given = {"agent": agent, "tool": tool.strip(), "lasts" if until.endswith("h") else "until": until}
    try:
        order = api.NewPin.model_validate(
            {"classes": _CLASSES[what], **{name: value for name, value in given.items() if value}}
        )
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    api.add_pin(gateway, operator, order)
    return see("/pins")


@router.post("/{pin_id}/remove")
def remove(gateway: Gateway, operator: Operator, pin_id: str) -> Response:
    api.remove_pin(gateway, operator, pin_id)
    return see("/pins")
