"""`anchorgate pins`: pause some of an agent's calls, without touching the policy."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Any
from urllib.parse import quote

import typer

from gateway.cli.common import (
    AgentOption,
    HomeOption,
    IdArgument,
    JsonOption,
    fail,
    pass_options_on,
    print_json,
    print_table,
)
from gateway.cli.remote import Remote, UrlOption

app = typer.Typer(help="Pause some of an agent's calls, for a while or until you say.")


@app.callback(invoke_without_command=True)
def _standing(
    context: typer.Context, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    if context.invoked_subcommand is None:
        list_pins(home, url, as_json)
    pass_options_on(context)


@app.command("list")
def list_pins(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List the pins that stand, newest first."""
    pins = list(Remote(home, url).every("/v1/pins"))
    if as_json:
        print_json({"items": pins})
    elif pins:
        _table(pins)
    else:
        print("There are none.")


def moment(text: str) -> datetime:
    """A time of day is the next one. A time without an offset is this machine's."""
    try:
        if not re.fullmatch(r"\d\d?:\d\d", text):
            return datetime.fromisoformat(text).astimezone()
        now = datetime.now()
        today = datetime.combine(now, time.fromisoformat(text.zfill(5)))
        return (today if today > now else today + timedelta(days=1)).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter("use a time such as 07:00 or 2026-03-01T07:00+09:00") from None


@app.command()
def add(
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
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pause calls by class, by tool, or by both."""
    from gateway.policy.schema import CLASSES_THAT_CHANGE

    classes = [*(classes or []), *(CLASSES_THAT_CHANGE if read_only else ())]
    if not (classes or tool):
        fail("Say what to pause: give --class, --read-only or --tool.", 2)
    if until and lasts:
        fail("Give either --until or --for.", 2)
    what = {"agent": agent, "classes": classes, "tool": tool, "keep": keep or [], "note": note}
    end = {"until": until and until.isoformat(), "lasts": lasts}
    pin = Remote(home, url).ask("POST", "/v1/pins", what | end)
    if as_json:
        print_json(pin)
    else:
        _table([pin])


@app.command()
def remove(
    pin_id: IdArgument, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Lift a pin."""
    pin = Remote(home, url).ask("DELETE", f"/v1/pins/{quote(pin_id, safe='')}")
    if as_json:
        print_json(pin)
    else:
        print(f"Removed {pin['id']}.")


def _table(pins: list[dict[str, Any]]) -> None:
    rows = (
        (
            pin["id"],
            pin["agent"] or "all",
            ", ".join(pin["classes"]) or "all",
            pin["tool"] or "all",
            ", ".join(pin["keep"]),
            f"{datetime.fromisoformat(end).astimezone():%F %R %Z}" if (end := pin["until"]) else "removed",
            pin["note"] or "",
        )
        for pin in pins
    )
    print_table(("Id", "Agent", "Class", "Tool", "Keeps", "Until", "Note"), rows)
