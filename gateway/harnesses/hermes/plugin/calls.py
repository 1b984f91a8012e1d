"""A tool call: judged before it runs, and its result screened before the model reads it."""

import json
import logging
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from . import door, turns
from .hermes import working_folder

logger = logging.getLogger(__name__)

_FAILED = "Anchorgate: This did not run, because it could not be checked. Tell your operator."
_UNSCREENED = "Anchorgate: The call ran, but its result could not be checked, and is left out."
# Hermes abandons a batch of calls after 420 seconds, and a script after 300. Neither may run after that.
_CALL_SECONDS = 240

_running: ContextVar[tuple[str, str, Any] | None] = ContextVar("running", default=None)


def around_tool(
    tool_name: str, args: Any, next_call: Callable[[Any], Any], tool_call_id: str = "", **about: Any
) -> Any:
    """This is middleware, so it sees the arguments as they are after other plugins' `tool_request`."""
    this = (tool_call_id, tool_name, args)
    if _running.get() == this:  # In a parallel batch, Hermes passes a call through here twice.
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
        refusal = _judge(call, turn, seconds=_CALL_SECONDS if tool_call_id else 0)
    except Exception:  # Hermes would run the call.
        logger.exception("Anchorgate could not judge a call of %s", tool_name)
        refusal = _FAILED
    if refusal:
        return _error(refusal)

    token = _running.set(this)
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
    refusal = turn.obey(door.ask_patiently("PreToolUse", call, seconds, turn.is_interrupted)).refusal
    if not refusal and call["tool_name"] == "clarify" and turn.chat:  # It posts its question in the chat.
        question = "\n".join(map(str, [call["tool_input"].get("question"), *_choices(call["tool_input"])]))
        message = {**turn.chat, "text": question, **turn.ids}
        return turn.obey(door.ask_patiently("MessageOut", message, seconds, turn.is_interrupted)).refusal
    return refusal


def _choices(args: dict[str, Any]) -> list[Any]:
    choices = args.get("choices") or []
    return choices if isinstance(choices, list) else [choices]


def _screened(call: dict[str, Any], result: Any, turn: turns.Turn | None, *, is_in_script: bool) -> Any:
    answer = door.ask("PostToolUse", {**call, "tool_response": result})
    if answer.refusal:
        result = _error(_UNSCREENED if answer.refusal == door.NO_ANSWER else answer.refusal)
    if turn is None:
        return result
    turn.obey(answer)
    if is_in_script:  # The script parses this result, and the model may never see it.
        turn.owe(answer.context)
        return result
    turn.admit_steers()
    return turn.with_notes(result, answer.context)


def _error(text: str) -> str:
    return json.dumps({"error": text}, ensure_ascii=False)
