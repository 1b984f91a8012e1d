"""`anchorgate pins`: pause some of an agent's calls, without touching the policy."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated

import typer

from gateway.cli.common import AgentOption, IdArgument, Lines, Table, fail
from gateway.cli.remote import Json, Remote, RemoteCommands, segment, table_of

app = RemoteCommands(help="Pause some of an agent's calls, for a while or until you say.")

_COLUMNS = ("Id", "Agent", "Class", "Tool", "Keeps", "Until", "Note")


def _row(pin: Json) -> tuple[object, ...]:
    scope = (pin["agent"] or "all", pin["classes"] or "all", pin["tool"] or "all")
    until = f"{datetime.fromisoformat(pin['until']).astimezone():%F %R %Z}" if pin["until"] else "removed"
    return pin["id"], *scope, pin["keep"], until, pin["note"]


@app.listing(table_of(_COLUMNS, _row))
def list_pins(remote: Remote) -> Json:
    """List the pins that stand, newest first."""
    return remote.all_pages("/v1/pins")


def moment(text: str) -> datetime:
    """A time of day means its next occurrence, and a time without an offset is in this machine's zone."""
    try:
        if not re.fullmatch(r"\d\d?:\d\d", text):
            return datetime.fromisoformat(text).astimezone()
        now = datetime.now()
        today = datetime.combine(now, time.fromisoformat(text.zfill(5)))
        return (today if today > now else today + timedelta(days=1)).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter("use a time such as 07:00 or 2026-03-01T07:00+09:00") from None


def _added(pin: Json) -> Lines:
    yield Table(_COLUMNS, [_row(pin)])
    if pin["closes"]:
        yield f"It also blocks what these exceptions allow: {', '.join(pin['closes'])}."
        yield "That may include the agent's messages to you. A pin with --keep ID spares one."
    elif "outbound" in pin["classes"] and not (pin["tool"] or pin["keep"]):
        yield "It also blocks the agent's messages to you."


@app.asking(_added)
def add(
    remote: Remote,
    classes: Annotated[
        list[str] | None, typer.Option("--class", help="A class to pause, such as outbound. May be repeated.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Pause every class but read.")] = False,
    tool: Annotated[str | None, typer.Option(help="Only this tool or upstream.")] = None,
    agent: AgentOption = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="An exception that stays open. May be repeated.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=moment, metavar="TIME", help="When it ends, such as 07:00.")
    ] = None,
    lasts: Annotated[str | None, typer.Option("--for", help="How long it lasts, such as 8h.")] = None,
    note: Annotated[str | None, typer.Option(help="For you; the agent is not shown it.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Add none if a pin like it stands.")] = False,
) -> Json:
    """Pause calls by class, by tool, or by both."""
    from gateway.policy.schema import CLASSES_THAT_CHANGE

    classes = [*(classes or []), *(CLASSES_THAT_CHANGE if read_only else ())]
    if not (classes or tool):
        fail("Say what to pause: give --class, --read-only or --tool.", 2)
    if until and lasts:
        fail("Give either --until or --for.", 2)
    what = {"agent": agent, "classes": classes, "tool": tool, "keep": keep or [], "note": note}
    end = {"until": until and until.isoformat(), "lasts": lasts}
    return remote.ask("POST", "/v1/pins", what | end | {"once": once})


@app.asking(lambda pin: [f"Removed {pin['id']}."])
def remove(remote: Remote, pin_id: IdArgument) -> Json:
    """Lift a pin."""
    return remote.ask("DELETE", f"/v1/pins/{segment(pin_id)}")
