"""The operator's routes for pins."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import AwareDatetime, Field, model_validator

from gateway.base import units
from gateway.base.document import suggestion
from gateway.base.web.problem import Problem, quoted
from gateway.operator.agents import check_known
from gateway.operator.gate import Gateway, Operator
from gateway.operator.shapes import Order, Page
from gateway.operator.tools import check_known_tool
from gateway.policy.schema import ClassName
from gateway.state.pins import MOST_PINS, Pin, TooManyPins, UnknownPin
from gateway.state.tables import now

router = APIRouter(prefix="/v1/pins")

ToolName = Annotated[str, Field(pattern=r"^\w([\w.:/-]*\w)?$", max_length=200)]


class NewPin(Order):
    """Give `classes`, `tool` or both. Without `until` or `lasts`, it stands until it is removed."""

    agent: str | None = Field(default=None, description="One agent's name. Without it, all agents.")
    classes: list[ClassName] = Field(default_factory=list, description="Without any, every class.")
    tool: ToolName | None = Field(default=None, description="`mail` also stands for `mail.send`.")
    keep: list[str] = Field(default_factory=list, description="The ids of exceptions that stay open.")
    until: AwareDatetime | None = None
    lasts: str | None = Field(default=None, description="A duration, such as `8h`, in place of `until`.")
    note: str | None = Field(default=None, max_length=2000, description="The agent is not shown this.")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not (self.classes or self.tool):
            raise ValueError("say what to pause: give `classes`, `tool` or both")
        if self.until and self.lasts is not None:
            raise ValueError("give either `until` or `lasts`")
        if (end := self.end()) and end <= now():
            raise ValueError("the pin would already have ended")
        return self

    def end(self) -> datetime | None:
        if self.lasts is not None:
            return now() + timedelta(seconds=units.seconds(self.lasts))
        try:
            return self.until and self.until.astimezone(UTC)
        except OverflowError:
            raise ValueError("`until` is out of range") from None


@router.get("")
async def list_pins(gateway: Gateway) -> Page[Pin]:
    """The pins that stand, newest first. They always fit one page."""
    return Page(items=gateway.pins.standing(), next=None)


@router.post("", status_code=201)
def add_pin(gateway: Gateway, operator: Operator, order: NewPin) -> Pin:
    """Pause calls. It is in force when this answers."""
    check_known(gateway, order.agent)
    if order.tool:
        check_known_tool(gateway, order.tool)
    exceptions = gateway.policy.current.exceptions
    if unknown := [name for name in order.keep if name not in exceptions]:
        detail = f"The policy has no exception {quoted(unknown[0])}; {suggestion(unknown[0], exceptions)}"
        raise Problem(422, "unknown_exception", detail)
    pin = Pin(
        agent=order.agent,
        classes=list(dict.fromkeys(order.classes)),
        tool=order.tool,
        keep=sorted(set(order.keep)),
        until=order.end(),
        note=order.note,
        created_by=operator,
    )
    try:
        return gateway.pins.add(pin)
    except TooManyPins:
        raise Problem(409, "too_many_pins", f"{MOST_PINS} pins stand already; remove one first.") from None


@router.delete("/{pin_id}")
def remove_pin(gateway: Gateway, operator: Operator, pin_id: str) -> Pin:
    try:
        return gateway.pins.remove(pin_id, operator)
    except UnknownPin:
        raise Problem(404, "not_found", "No pin that stands has this id.") from None
