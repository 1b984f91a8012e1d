"""What the plugin takes from Hermes beyond its plugin API, which sees too little and stops too little."""

import functools
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

_WRAPPED = "_anchorgate"

adapters: dict[str, Any] = {}  # the messengers that this process has started, by channel


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Calls `around(original, ...)` in place of a function. Loading the plugin again adds no second layer."""
    original = getattr(owner, name)
    if getattr(original, _WRAPPED, False):
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(wrapper, _WRAPPED, True)
    setattr(owner, name, wrapper)


def is_resuming() -> bool:
    """After a crash, Hermes takes no message, even the operator's, until its resumed turns have ended."""
    runners = [each.gateway_runner for each in list(adapters.values())]
    return any(getattr(each, "_startup_restore_in_progress", False) for each in runners)


def working_folder(tool: str, task: str) -> str:
    """The folder against which this tool resolves a path. It follows the agent's `cd`."""
    if tool != "terminal":
        return str(import_module("tools.file_tools")._resolve_base_dir(task or "default"))
    terminal = import_module("tools.terminal_tool")
    session = import_module("tools.approval").get_current_session_key(default="") or task
    folder = terminal.get_session_cwd(session) or terminal.resolve_task_overrides(task).get("cwd")
    return str(Path(folder or terminal._get_env_config()["cwd"]).expanduser().absolute())


def text_of(content: Any) -> str:
    """The words of a message, which is a text or a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def with_note(content: Any, note: str) -> Any:
    """A message or a tool's result, with words of the gateway after it."""
    if not note:
        return content
    marked = f"\n\n<hook_context>\n{note}\n</hook_context>"
    if isinstance(content, list):
        return [*content, {"type": "text", "text": marked}]
    return f"{content or ''}{marked}"
