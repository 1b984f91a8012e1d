"""The pins that stand, and the form that adds one."""

import unicodedata
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.base.web import strict_json
from gateway.operator import pins
from gateway.operator.page.render import render
from gateway.operator.page.views.common import Text, go_to
from gateway.operator.services import Gateway, Operator
from gateway.policy.schema import CLASSES_THAT_CHANGE

router = APIRouter()


@router.get("/pins")
async def list_pins(request: Request, gateway: Gateway) -> Response:
    page, exceptions = await pins.list_pins(gateway), pins.exceptions_of(gateway)
    return render(request, "pins.html", page=page, exceptions=exceptions, changes=[*CLASSES_THAT_CHANGE])


@router.get("/pins/tools")
def known_tools(request: Request, gateway: Gateway) -> Response:
    """The list of pins loads this separately, because it must not wait for the database itself."""
    return render(request, "pin_tools.html", tools=pins.known_tools(gateway))


@router.post("/pins")
def add_pin(
    gateway: Gateway,
    operator: Operator,
    what: Annotated[Literal["outbound", "billing", "changes"], Form()],
    keep: Annotated[list[str], Form(default_factory=list)],
    agent: Text = "",
    tool: Text = "",
    until: Text = "",
) -> Response:
    """`until` is a time, a number of hours such as `8h`, or empty."""
    classes = [*CLASSES_THAT_CHANGE] if what == "changes" else [what]
    tool = unicodedata.normalize("NFKC", tool).strip()  # A Japanese keyboard may type full-width letters.
    given = {"agent": agent, "tool": tool, "lasts" if until.endswith("h") else "until": until}
    filled_in = {name: value for name, value in given.items() if value}
    order = {"classes": classes, "keep": keep if "outbound" in classes else [], "once": True, **filled_in}
    pins.add_pin(gateway, operator, strict_json.validated(pins.NewPin, order))
    return go_to("/pins")


@router.post("/pins/{pin_id}/remove")
def remove_pin(gateway: Gateway, operator: Operator, pin_id: str) -> Response:
    pins.remove_pin(gateway, operator, pin_id)
    return go_to("/pins")
