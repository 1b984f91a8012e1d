"""The routes for pins, and the names by which a pin may address a tool."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

from fastapi import APIRouter
from pydantic import AwareDatetime, Field
from sqlmodel import select

from gateway.base import units
from gateway.base.document import suggestion
from gateway.base.tool_names import is_part_of, policy_name, server_of
from gateway.base.web.problem import Problem, quoted
from gateway.operator.kill import check_known_agent
from gateway.operator.policy import Entry, entries_of
from gateway.operator.services import Body, Gateway, Operator, Page, Services
from gateway.policy.match import listed
from gateway.policy.schema import ClassName
from gateway.state.database import StateUnavailable
from gateway.state.pins import Pin, PinFields
from gateway.state.tables import Approval, McpTool, now

router = APIRouter(prefix="/v1/pins")

_FORWARD_PROXY = "net"  # the tool that its calls name

_TOOL_NAME = re.compile(r"\w([\w.:/-]{0,198}\w)?")


class NewPin(Body):
    """Give `classes`, `tool` or both. Without `until` or `lasts`, it stands until it is removed."""

    agent: str | None = Field(default=None, description="One agent's name. Without it, all agents.")
    classes: list[ClassName] = Field(default_factory=list, description="Without any, every class.")
    tool: str | None = Field(default=None, description="`mail` also stands for `mail.send`.")
    keep: list[str] = Field(default_factory=list, description="The ids of exceptions that stay open.")
    until: AwareDatetime | None = None
    lasts: str | None = Field(default=None, description="A duration, such as `8h`, in place of `until`.")
    note: str | None = Field(default=None, max_length=2000, description="The agent is not shown this.")
    once: bool = Field(default=False, description="If a pin like it stands, answer with that and add none.")

    def end(self) -> datetime | None:
        if self.until and self.lasts is not None:
            raise _invalid("Give either `until` or `lasts`.")
        try:
            if self.lasts is None:
                end = self.until and self.until.astimezone(UTC)
            else:
                end = now() + timedelta(seconds=units.seconds(self.lasts))
        except OverflowError:
            raise _invalid("The pin's end is out of range.") from None
        except ValueError as error:
            raise _invalid(f"lasts: {error}") from None
        if end and end <= now():
            raise _invalid("That time has passed, so nothing was pinned.")
        return end


class ShownPin(PinFields):
    closes: list[str] = Field(
        description="The policy's exceptions that it may pause, such as the agent's way of writing to you."
    )


@router.get("")
async def list_pins(gateway: Gateway) -> Page[ShownPin]:
    """The pins that stand, newest first. They always fit one page."""
    return Page(items=_shown(gateway, gateway.pins.standing()), next=None)


@router.post("", status_code=201)
def add_pin(gateway: Gateway, operator: Operator, order: NewPin) -> ShownPin:
    """Pause calls. It is in force when this answers."""
    if not (order.classes or order.tool):
        raise _invalid("Say what to pause: give `classes`, `tool` or both.")
    until = order.end()
    check_known_agent(gateway, order.agent)
    if order.tool is not None:
        _check_known_tool(gateway, order.tool)
    exceptions = gateway.policy.current.exceptions
    if unknown := [name for name in order.keep if name not in exceptions]:
        detail = f"The policy has no exception {quoted(unknown[0])}; {suggestion(unknown[0], exceptions)}"
        raise Problem(422, "unknown_exception", detail)
    pin = Pin(
        agent=order.agent,
        classes=list(dict.fromkeys(order.classes)),
        tool=order.tool,
        keep=sorted(set(order.keep)),
        until=until,
        note=order.note,
        created_by=operator,
    )
    [shown] = _shown(gateway, [gateway.pins.add(pin, once=order.once)])
    return shown


@router.delete("/{pin_id}")
def remove_pin(gateway: Gateway, operator: Operator, pin_id: str) -> Pin:
    return gateway.pins.remove(pin_id, operator)


def exceptions_of(gateway: Services) -> list[Entry]:
    return [entry for entry in entries_of(gateway.policy.current) if entry.section == "exceptions"]


def _shown(gateway: Services, pins: list[Pin]) -> list[ShownPin]:
    entries = list(entries_of(gateway.policy.current)) if pins else []
    # An exception applies only to a tool that both it and the action that it waives match.
    exceptions = {
        exception.id: [_tools_of(each) for each in entries if each.id in (exception.id, waived)]
        for exception in entries
        if (waived := exception.written.get("waives"))
    }
    return [ShownPin(**pin.model_dump(), closes=_closed_by(pin, exceptions)) for pin in pins]


def _closed_by(pin: Pin, exceptions: dict[str, list[list[str]]]) -> list[str]:
    """Every call that an exception allows is outbound."""
    if pin.classes and "outbound" not in pin.classes:
        return []
    covered = (name for name, tools in exceptions.items() if all(_may_cover(pin, globs) for globs in tools))
    return [name for name in covered if name not in pin.keep]


def _may_cover(pin: Pin, globs: list[str]) -> bool:
    if pin.tool is None or not globs:
        return True
    tool = policy_name(pin.tool).casefold()
    return any(
        is_part_of(glob, tool) or fnmatchcase(tool, glob.casefold()) or "*" in server_of(glob)
        for glob in globs
    )


def known_tools(gateway: Services) -> list[str]:
    """The tools that the settings or the policy name, that an MCP server lists, or that have had a card."""
    names = {_FORWARD_PROXY, *gateway.settings.upstreams, *gateway.policy.current.knowledge.tools}
    for glob in _globs(gateway):
        names.add(server_of(glob) if "*" in glob else glob)
    with suppress(StateUnavailable), gateway.database.reading() as session:
        names.update(map(".".join, session.exec(select(McpTool.upstream, McpTool.name))))
        names.update(line.partition(" ")[0] for line in session.exec(select(Approval.summary).distinct()))
    return sorted({policy_name(name) for name in names if name and "*" not in name}, key=str.casefold)


def _check_known_tool(gateway: Services, tool: str) -> None:
    """Refuse a mistyped name, which would pause nothing."""
    if not _TOOL_NAME.fullmatch(tool):
        raise _invalid(f"{quoted(tool)} is not a tool's name. Give one name, such as `mail` or `mail.send`.")
    known = known_tools(gateway)
    if not (any(is_part_of(name, tool) for name in known) or _may_exist(gateway, tool, known)):
        detail = f"No tool is named {quoted(tool)}, so nothing was pinned; {suggestion(tool, known)}"
        raise Problem(422, "unknown_tool", detail)


def _may_exist(gateway: Services, tool: str, known: list[str]) -> bool:
    """The gateway cannot list the tools in an agent's process, so fitting a pattern of the policy will do."""
    server = server_of(tool)
    if "." in policy_name(tool) and _has_listed_its_tools(gateway, server):
        return False
    has_server = any(is_part_of(name, server) for name in known)
    globs = (glob for glob in _globs(gateway) if has_server or not glob.startswith("*"))
    return any(fnmatchcase(policy_name(tool).casefold(), glob.casefold()) for glob in globs)


def _has_listed_its_tools(gateway: Services, server: str) -> bool:
    with gateway.database.reading() as session:
        return session.exec(select(McpTool).where(McpTool.upstream == server)).first() is not None


def _globs(gateway: Services) -> Iterator[str]:
    for entry in entries_of(gateway.policy.current):
        yield from _tools_of(entry)


def _tools_of(entry: Entry) -> list[str]:
    return list(listed(entry.written.get("match", {}).get("tool")))


def _invalid(detail: str) -> Problem:
    return Problem(422, "invalid_request", detail)
