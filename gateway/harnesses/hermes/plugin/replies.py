"""What a turn or a job says in a chat. Anyone but the operator gets only what has been judged."""

import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

from . import door

SILENCE = "NO_REPLY"  # Hermes delivers no reply that is only this word.

_SECONDS = 1500  # Hermes ends a turn that has been idle for 1,800.
# Hermes has ten threads for turns. Replies that wait for approval must leave some for the operator's own.
_waiting = threading.Semaphore(5)


def judge(fields: dict[str, Any], text: str, is_cancelled: Callable[[], bool] = bool) -> door.Answer:
    """`fields` names the chat and the session. If the answer is a card, it waits for the decision."""
    message = {**fields, "text": text, "media": _attachments(text)}
    if not _waiting.acquire(blocking=False):
        return door.ask("MessageOut", message, is_cancelled)
    try:
        return door.ask_patiently("MessageOut", message, _SECONDS, is_cancelled)
    finally:
        _waiting.release()


def mute(agent: Any) -> None:
    """Keeps drafts, progress and remarks from the chat. Hermes sets all this anew for each turn."""
    for name in [name for name in vars(agent) if name.endswith("_callback") and name != "clarify_callback"]:
        setattr(agent, name, None)
    # Or Hermes would post a background command's output there by itself.
    import_module("gateway.session_context").declare_stateless_channel()


def _attachments(text: str) -> list[str]:
    """Hermes attaches the files and the images that a text names."""
    adapter = import_module("gateway.platforms.base").BasePlatformAdapter
    named = [*adapter.extract_media(text)[0], *adapter.extract_images(text)[0]]
    return list(dict.fromkeys([*(place for place, _ in named), *adapter.extract_local_files(text)[0]]))
