"""Asking the gateway, through the hook program that `hook.json` names. No answer is a refusal."""

import json
import logging
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .hermes import is_resuming

logger = logging.getLogger(__name__)

NO_ANSWER = "Anchorgate did not answer, so this did not run. Try again later."
INTERRUPTED = "Anchorgate: This did not run, because the turn was interrupted."

_FOLDER = Path(__file__).parent
HOME = _FOLDER.parents[1]  # Hermes's own, or a profile's
_MAY_WAIT = ("PreToolUse", "MessageOut", "Wait", "Released")
_REPORT_SECONDS = 10
_LONGEST_SECONDS = 60  # for one answer, so that a long `wait` cannot outlast Hermes's own deadlines
_SLACK_SECONDS = 5  # after the program's own deadline
_GLANCE_SECONDS = 0.2


class Answer(NamedTuple):
    refusal: str = ""  # empty unless the event is blocked
    context: str = ""
    notice: str = ""
    pending: str = ""
    is_halted: bool = False
    to_operator: bool = False
    messages: Sequence[dict[str, Any]] = ()


def ask(event: str, fields: dict[str, Any], is_cancelled: Callable[[], bool] = bool) -> Answer:
    try:
        printed = _run(event, fields, is_cancelled)
        if printed is None:
            return Answer(INTERRUPTED)
        answer = json.loads(printed)
        return Answer(
            refusal=str(answer.get("reason") or NO_ANSWER) if "decision" in answer else "",
            context=answer.get("context", ""),
            notice=answer.get("notice", ""),
            pending=answer.get("pending", ""),
            is_halted=answer.get("continue") is False,
            to_operator=answer.get("to_operator") is True,
            messages=answer.get("messages", ()),
        )
    except Exception as error:
        level = logging.DEBUG if event == "Released" else logging.WARNING  # That one is asked all day.
        logger.log(level, "Anchorgate gave no answer to %s: %r", event, error)
        return Answer(NO_ANSWER)


def ask_patiently(
    event: str, fields: dict[str, Any], seconds: float, is_cancelled: Callable[[], bool] = bool
) -> Answer:
    """If the answer is a card, waits about `seconds` for the operator's decision, and then asks again."""
    deadline = time.monotonic() + (0 if is_resuming() else seconds)
    answer = ask(event, fields, is_cancelled)
    about = {"session_id": fields.get("session_id"), "approval": answer.pending}
    while answer.pending and time.monotonic() < deadline:
        if not ask("Wait", about, lambda: is_cancelled() or time.monotonic() > deadline).pending:
            is_over = is_cancelled() or time.monotonic() > deadline
            return answer if is_over else ask(event, fields, is_cancelled)
    return answer


def is_to_wait() -> bool:
    """With `wait: 0s`, the operator wants a held call refused at once."""
    return bool(_hook()["seconds"] > _REPORT_SECONDS)


def _hook() -> Any:
    return json.loads((_FOLDER / "hook.json").read_bytes())


def _run(event: str, fields: dict[str, Any], is_cancelled: Callable[[], bool]) -> bytes | None:
    """What the hook program printed, or None if it was cancelled."""
    hook = _hook()
    seconds = min(hook["seconds"], _LONGEST_SECONDS) if event in _MAY_WAIT else _REPORT_SECONDS
    known = {name: value for name, value in fields.items() if value is not None}
    store = str(HOME / "state.db")
    payload = json.dumps({"hook_event_name": event, **known, "transcript_path": store}).encode()
    command, pipe = [*hook["command"], str(seconds)], subprocess.PIPE
    deadline = time.monotonic() + seconds + _SLACK_SECONDS
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as program:
        printed: list[bytes] = []
        exchange = threading.Thread(target=lambda: printed.append(program.communicate(payload)[0]))
        exchange.start()
        try:
            while exchange.is_alive() and time.monotonic() < deadline:
                exchange.join(_GLANCE_SECONDS)
                if exchange.is_alive() and is_cancelled():
                    return None
        finally:
            program.kill()
            exchange.join()
    return printed[0]
