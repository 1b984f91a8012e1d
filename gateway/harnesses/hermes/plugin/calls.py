"""A tool call: judged before it runs, and its result screened before the model reads it."""

import json
import logging
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from . import door, replies, turns
from .hermes import working_folder

logger = logging.getLogger(__name__)

_FAILED = "Anchorgate: This did not run, because it could not be checked. Tell your operator."
_UNSCREENED = "Anchorgate: The call ran, but its result could not be checked, and is left out."
# Hermes abandons a batch of calls after 420 seconds, and a script after 300. Neither may run after that.
_CALL_SECONDS = 240
_POSTED = {"clarify": ("question", "choices"), "text_to_speech": ("text",)}  # Hermes puts these in the chat.
# A note would be lost in these results: Hermes tells the model to obey nothing in them, or cuts them short.
_DISTRUSTED = ("mcp_", "browser_", "web_")
_LONGEST_WITH_NOTE = 8000

_running: ContextVar[tuple[str, str, Any] | None] = ContextVar("running", default=None)


def attach(ctx: Any) -> None:
    ctx.register_middleware("tool_execution", _around_tool)


def _around_tool(
    tool_name: str, args: Any, next_call: Callable[[Any], Any], tool_call_id: str = "", **about: Any
) -> Any:
    """This is middleware, so it sees the arguments as they are after other plugins' `tool_request`."""
    # In a parallel batch a call comes through twice, and Hermes may change its arguments in between.
    if _running.get() == (tool_call_id, tool_name, args):
        return next_call(args)
    turn = turns.current.get()
    try:
        call = {
            "tool_name": tool_name,
            "tool_input": args,
            "tool_use_id": tool_call_id or new_id(),
            "cwd": working_folder(tool_name, about.get("task_id", "")),
            **(turn.ids if turn else {"session_id": about.get("session_id") or None}),
        }
        judged = (tool_call_id, tool_name, deepcopy(args))
        refusal = _judge(call, turn, seconds=_CALL_SECONDS if tool_call_id and door.is_to_wait() else 0)
    except Exception:  # Hermes would run the call.
        logger.exception("Anchorgate could not judge a call of %s", tool_name)
        refusal = _FAILED
    if refusal:
        return _error(refusal)

    token = _running.set(judged)
    try:
        result = next_call(args)
    except Exception as error:  # Its message is a result too.
        result = _error(f"{tool_name} failed: {error}")
    finally:
        _running.reset(token)
    try:
        return _screened(call, result, turn, is_in_script=not tool_call_id)
    except Exception:  # Hermes would show the result.
        logger.exception("Anchorgate could not screen a result of %s", tool_name)
        return _error(_UNSCREENED)


def new_id() -> str:
    """For a call that the model did not make itself, and that no transcript has."""
    return f"inner:{uuid.uuid4().hex}"


def _judge(call: dict[str, Any], turn: turns.Turn | None, seconds: float) -> str:
    if turn is None:
        return door.ask("PreToolUse", call).refusal
    answer = turn.obey(door.ask_patiently("PreToolUse", call, seconds, turn.is_interrupted))
    if not answer.refusal and turn.chat and (names := _POSTED.get(call["tool_name"])):
        posted = "\n".join(str(call["tool_input"][name]) for name in names if call["tool_input"].get(name))
        answer = turn.obey(replies.judge(turn.chat | turn.ids, posted, turn.is_interrupted))
        if answer.refusal:  # The call is on record as running, so it needs a result.
            door.ask("PostToolUse", {**call, "tool_response": "Its message was not sent.", "is_error": True})
    return answer.refusal


def _screened(call: dict[str, Any], result: Any, turn: turns.Turn | None, *, is_in_script: bool) -> Any:
    answer = door.ask("PostToolUse", {**call, "tool_response": result})
    if answer.refusal:
        result = _error(_UNSCREENED if answer.refusal == door.NO_ANSWER else answer.refusal)
    if turn is None:
        return result
    turn.obey(answer)
    turn.owe(answer.context)
    if is_in_script:  # The script parses this result, and the model may never see it.
        return result
    turn.admit_steers()
    is_plain = isinstance(result, str) and not call["tool_name"].startswith(_DISTRUSTED)
    return turn.with_notes(result) if is_plain and len(result + turn.owed) < _LONGEST_WITH_NOTE else result


def _error(text: str) -> str:
    return json.dumps({"error": text}, ensure_ascii=False)
