"""What a cron job does outside its turn, where no hook fires: it runs a script, and delivers its output."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from . import door, replies
from .calls import new_id
from .hermes import wrap
from .messages import direct_chats

_SESSION = "cron"
# Later releases define the functions in modules of their own, and import them into the first.
_MODULES = ("cron.scheduler", "cron.scheduler_script", "cron.scheduler_delivery")


def attach(_: Any) -> None:
    modules = [import_module(name) for name in _MODULES if find_spec(name)]
    for name, around in (("_run_job_script", _around_script), ("_deliver_result", _around_delivery)):
        if not (owners := [each for each in modules if hasattr(each, name)]):
            raise LookupError(f"This release of Hermes has no {name}")
        for owner in owners:
            wrap(owner, name, around)


def _around_script(run: Callable[..., tuple[bool, str]], script: str, *args: Any, **kwargs: Any) -> Any:
    call = {"tool_name": "cron_script", "tool_input": {"script": str(script)}}
    about = {**call, "tool_use_id": new_id(), "session_id": _SESSION}
    if refusal := door.ask("PreToolUse", about).refusal:
        return False, refusal
    succeeded, output = run(script, *args, **kwargs)
    refusal = door.ask("PostToolUse", {**about, "tool_response": output, "is_error": not succeeded}).refusal
    return (False, refusal) if refusal else (succeeded, output)


def _around_delivery(
    deliver: Callable[..., str | None], job: dict[str, Any], content: str, *args: Any, **kwargs: Any
) -> str | None:
    """Returns why it was not delivered, as Hermes's own function does."""
    for target in import_module("cron.scheduler")._resolve_delivery_targets(job):
        channel, chat = str(target["platform"]).lower(), str(target["chat_id"])
        to = direct_chats.get((channel, chat), chat)
        if refusal := replies.judge({"channel": channel, "to": to, "session_id": _SESSION}, content).refusal:
            return refusal
    return deliver(job, content, *args, **kwargs)
