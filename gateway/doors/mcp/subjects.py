"""From a client's request to the call that the policy judges.

- Only a tool's name follows a dot, so no rule for a tool can match anything else of a server's.
- A request about a resource or a prompt is judged as reading that resource or getting that prompt.
- A request about a task is judged as the call that made the task.
"""

import re
from dataclasses import replace
from typing import Any

from gateway.call import Call
from gateway.doors.mcp.continuations import answers_in, new_values
from gateway.doors.mcp.line import Line
from gateway.mcp import wire
from gateway.mcp.message import Message
from gateway.mcp.wire import Json

JUDGED = frozenset({*wire.NAMED_BY, *wire.ABOUT_A_TASK, *wire.ABOUT_A_RESOURCE, "completion/complete"})

_VARIABLE = re.compile(r"\{[+]?(\w{1,100})\*?\}")  # in a URI template
_MOST_VARIABLES = 8


async def call_of(line: Line, request: Message) -> Call:
    """The request's method is one of `JUDGED`."""
    call = await _subject(line, request)
    arguments = call.args if call.method == "tools/call" else wire.part(call.args, "arguments")
    answers = new_values(answers_in(request.params), wire.part(arguments))
    return replace(call, answers=answers) if answers else call


async def _subject(line: Line, request: Message) -> Call:
    params = request.params
    match request.method:
        case "tools/call":
            return line.call(f".{params['name']}", "tools/call", params.get("arguments") or {})
        case "prompts/get":
            return _prompt(line, params["name"], params.get("arguments") or {})
        case "resources/read" | "resources/subscribe" | "resources/unsubscribe":
            return line.resource(params["uri"])
        case "completion/complete":
            return _completed(line, params)
        case _:
            made_by = await line.server.tasks.made_by(line.session, params["taskId"])
            return made_by or line.call(":task", str(request.method), params)


def _prompt(line: Line, name: str, arguments: Any) -> Call:
    return line.call(":prompt", "prompts/get", {"name": name, "arguments": arguments})


def _completed(line: Line, params: Json) -> Call:
    """The prompt or the resource as it stands with what has been typed so far."""
    ref, argument = params["ref"], params["argument"]
    typed = wire.part(params, "context", "arguments") | {argument["name"]: argument.get("value")}
    if ref["type"] == "ref/prompt":
        return _prompt(line, ref["name"], typed)

    def value(variable: re.Match[str]) -> str:
        return text if isinstance(text := typed.get(variable[1]), str) and text else variable[0]

    return line.resource(_VARIABLE.sub(value, ref["uri"], count=_MOST_VARIABLES))
