"""Code mode, in which Codex's default models call their tools from scripts.

The model gives a script to the tool `exec`, and may follow it with `wait`. No hook is told of either. Each
call inside the script has its own hooks, and the rollout has it as a completed item under the hook's id.
So those inner calls stand for the script. Only a script that has none is reported as a call itself.
"""

import re
import shlex
from collections.abc import Iterator

from gateway.base.loose_json import Json, decoded, mapping, strings, word
from gateway.harnesses.events import Event, Place, ToolCall, ToolResult
from gateway.harnesses.messages import text_of
from gateway.harnesses.standalone import UNSCREENED

SCRIPT = "code_mode_script"  # our name for it, since `exec` is a shell to other programs

_INNER_ID = "exec-"
_HEADING = re.compile(r"Script (?P<state>\w+).*\nWall time.*\nOutput:\s*(?P<error>Script error:\n)?")
_REFUSED = re.compile(r"[\w ]+ blocked by PreToolUse hook: Anchorgate: ")
_STARTS_COMMAND = re.compile(r"\btools\.(exec_command|write_stdin)\b")
_MOST_WAITING = 1000


class Scripts:
    """An inner call is kept back until its script ends, because its item is written before its last hook."""

    def __init__(self) -> None:
        self._open: dict[str, ToolCall] = {}
        self._inner: list[tuple[ToolCall, ToolResult]] = []

    def started(self, call: ToolCall) -> bool:
        """Takes the call if it is a script, or a wait for one."""
        is_script = call.tool == "exec" and isinstance(call.args, str)
        if not (is_script or (call.tool == "wait" and "cell_id" in mapping(call.args))):
            return False
        call.tool, call.args = SCRIPT, {"script": call.args} if is_script else call.args
        self._open = dict([*self._open.items(), (call.ref, call)][-_MOST_WAITING:])
        return True

    def completed(self, item: Json, at: Place, cwd: str | None) -> Iterator[Event]:
        if not str(item.get("id")).startswith(_INNER_ID) or not (pair := _inner_call(item, at, cwd)):
            return
        if self._open and len(self._inner) < _MOST_WAITING:
            self._inner.append(pair)
        else:  # The command has outlived its script, so the model has not read this output.
            yield pair[0]

    def ended(self, result: ToolResult) -> Iterator[Event]:
        """The events that this result stands for, which is only itself unless it is a script's."""
        if (script := self._open.pop(result.ref, None)) is None:
            yield result
            return
        heading = _HEADING.match(result.text)
        result.text = result.text[heading.end() :] if heading else result.text
        result.so_far = _still_running(result.text)
        if result.so_far is None and not self._inner and heading and heading["state"] == "completed":
            is_command = _STARTS_COMMAND.search(str(script.args)) and "Anchorgate: " not in result.text
            result.so_far = result.text if is_command else None
        if (
            UNSCREENED in result.text
        ):  # An item has the tool's own output, even if the script was not given it.
            for _, inner in self._inner:
                inner.text = UNSCREENED
        is_alone = not (self._inner or _REFUSED.match(result.text))  # A refused call is on record already.
        if not (heading and heading["state"] == "running"):
            yield from self.finish()
        if is_alone or result.so_far is not None:
            yield from (script, result)

    def finish(self) -> Iterator[Event]:
        waiting, self._inner = self._inner, []
        return (event for pair in waiting for event in pair)


def command_line(command: object) -> str | None:
    """A shell tool's command, as the hook reports it."""
    match command:
        case str(line) | [_, "-c" | "-lc", str(line)]:
            return line
        case list(argv):
            return shlex.join(strings(argv))
    return None


def _still_running(printed: str) -> str | None:
    """The output of the commands that the script shows with a session to poll, if there are any."""
    chunks = [mapping(decoded(line)) for line in printed.split("\n") if '"session_id"' in line]
    outputs = [str(each["output"]) for each in chunks if {"chunk_id", "output"} <= each.keys()]
    return "\n".join(outputs) if outputs else None


def _inner_call(item: Json, at: Place, cwd: str | None) -> tuple[ToolCall, ToolResult] | None:
    args: object
    match item.get("type"):
        case "CommandExecution":
            tool, args, said = (
                "Bash",
                {"command": command_line(item["command"])},
                item.get("aggregated_output"),
            )
            cwd = (word(item.get("cwd")) or "").removeprefix("file://") or cwd
        case "FileChange":
            tool, args, said = "apply_patch", {"command": _patch(item["changes"])}, item.get("stdout")
        case "McpToolCall":
            tool, args = f"mcp__{item['server']}__{item['tool']}", item.get("arguments")
            said = mapping(item.get("result")).get("content") or mapping(item.get("error")).get("message")
        case _:
            return None
    ref = item["id"]
    result = ToolResult(at, f"result:{ref}", ref, text_of(said), undelivered=bool(item.get("error")))
    return ToolCall(at, f"call:{ref}", ref, tool, args, cwd), result


def _patch(changes: Json) -> str:
    """The rollout keeps what a patch did, and not its text. This one has the same effect."""
    lines = []
    for path, change in changes.items():
        lines.append(f"*** {change['type'].capitalize()} File: {path}")
        lines += [f"*** Move to: {change['move_path']}"] if change.get("move_path") else []
        lines += [f"+{line}" for line in change["content"].splitlines()] if change["type"] == "add" else []
        lines += change.get("unified_diff", "").splitlines()
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
