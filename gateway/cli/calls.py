"""`anchorgate calls` and `anchorgate timeline`: what the agents did, and what they read and wrote."""

import json
from datetime import datetime
from typing import Annotated

import typer

from gateway.base.doors import traits
from gateway.base.folding import shortened, single_spaced
from gateway.cli.common import (
    AgentOption,
    HomeOption,
    IdArgument,
    JsonOption,
    Lines,
    Table,
    print_result,
    time_option,
)
from gateway.cli.remote import Json, Remote, RemoteCommands, UrlOption, segment

app = RemoteCommands(help="See every call, whether it ran, and why not.")

LimitOption = Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many to show.")]
AfterOption = Annotated[str | None, typer.Option(help="Go on from where an earlier page ended.")]

_COLUMNS = ("Id", "Time", "Agent", "Outcome", "Call", "Rules", "Reason")
_PREVIEW = 80  # characters


def _target(call: Json) -> str:
    names_host = "host" in call and traits(call.get("door")).any_host
    place = (f"{call['host']}:{call.get('port')}" if names_host else "") + call.get("path", "")
    return " ".join(filter(None, (call.get("tool"), call.get("method"), place)))


def _outcome(call: Json) -> str:
    if call["outcome"] != "ran":
        return str(call["outcome"])
    if call["open"]:
        return "let through"
    return f"ran ({call['status']})" if "status" in call else "ran (failed)" if call.get("failed") else "ran"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _row(call: Json) -> tuple[object, ...]:
    given = shortened(" ".join(_json(call[key]) for key in ("query", "args") if call.get(key)), _PREVIEW)
    what, reason = f"{_target(call)} {given}", None if call["outcome"] == "ran" else call.get("reason")
    return call["id"], call["time"], call.get("agent"), _outcome(call), what, call.get("rules"), reason


def _list_lines(page: Json) -> Lines:
    yield Table(_COLUMNS, map(_row, page["items"])) if page["items"] else "No call matches."
    yield from page["gaps"]
    yield from _more(page)


def _more(page: Json) -> list[str]:
    return [f"For older ones, add --after {page['next']}"] if page["next"] else []


def _call_lines(call: Json) -> Lines:
    yield f"{call['id']}  {_outcome(call)}  {call.get('agent')}: {_target(call)}"
    yield f"At {call['time']}, by the {call.get('door')} door."
    yield f"{call.get('reason')} Rules: {', '.join(call.get('rules', ())) or 'none matched'}."
    for key in ("query", "args", "body", "params", "approval", "copy_of", "forwarded_as"):
        if key in call:
            yield f"{key}: {_json(call[key])}"
    if text := call.get("result", {}).get("text"):  # The bar keeps the text from posing as our own lines.
        yield from ("What came back:", *(f"│ {line}" for line in text.split("\n")))


@app.listing(_list_lines)
def list_calls(
    remote: Remote,
    agent: AgentOption = None,
    tool: Annotated[str | None, typer.Option(help="Only calls to this tool.")] = None,
    outcome: Annotated[str | None, typer.Option(help="ran, a refusal's code, or refused for any.")] = None,
    search: Annotated[str | None, typer.Option(help="Words that a call must all have.")] = None,
    limit: LimitOption = 50,
    after: AfterOption = None,
) -> Json:
    """List calls, newest first."""
    wanted = {"agent": agent, "tool": tool, "outcome": outcome, "q": search}
    return remote.ask("GET", "/v1/calls", limit=str(limit), after=after, **wanted)


@app.asking(_call_lines)
def show(remote: Remote, call_id: IdArgument) -> Json:
    """Show one call whole, with its reason, its rules and the start of its result."""
    return remote.ask("GET", f"/v1/calls/{segment(call_id)}")


def timeline(
    agent: Annotated[str, typer.Argument(help="The agent's name.")],
    origin: Annotated[str | None, typer.Option(help="Only texts of this origin, such as operator.")] = None,
    until: Annotated[datetime | None, time_option("Begin at this time, or this long ago.")] = None,
    limit: LimitOption = 50,
    after: AfterOption = None,
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what an agent read and wrote, newest first."""
    wanted = {"agent": agent, "origin": origin, "until": until.isoformat() if until else None, "after": after}
    page = Remote(home, url).ask("GET", "/v1/timeline", limit=str(limit), **wanted)
    table = Table(("Time", "Origin", "What", "Text"), map(_text_row, page["items"]))
    print_result(as_json, page, table if page["items"] else "Nothing is on record.", *_more(page))


def _text_row(text: Json) -> tuple[object, ...]:
    what = [_target(text), _outcome(text)] if "outcome" in text else [text.get("tool") or text.get("sender")]
    what += [state for state in ("held", "discarded") if text.get(state)]
    begins = shortened(single_spaced(text["text"]), 2 * _PREVIEW)
    return text["time"], text["origin"], [*filter(None, what)], begins
