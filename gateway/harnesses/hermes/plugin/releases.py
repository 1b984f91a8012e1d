"""Bringing a withheld message back to its chat once the operator releases it, even after a restart."""

import asyncio
import json
import logging
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from . import door
from .hermes import adapters

logger = logging.getLogger(__name__)

HOLD = "_anchorgate_hold"  # on a message that comes back

_PAUSE_SECONDS = 2
_LONGEST_ROUTE = 256
_PLACE = ("chat_id", "chat_type", "thread_id", "profile")


def route_to(source: Any) -> str | None:
    """Profiles share one agent's holds, so a route also names the home whose bot got the message."""
    route = json.dumps([door.HOME.name, *(getattr(source, name, None) for name in _PLACE)])
    return route if len(route) <= _LONGEST_ROUTE else None


def around_start(set_handler: Callable[..., None], adapter: Any, *args: Any, **kwargs: Any) -> None:
    """Hermes calls this on its event loop as it starts each messenger."""
    set_handler(adapter, *args, **kwargs)
    is_first, adapters[adapter.platform.value] = not adapters, adapter
    if is_first:
        threading.Thread(target=_collect, args=[asyncio.get_running_loop()], daemon=True).start()


def _collect(loop: asyncio.AbstractEventLoop) -> None:
    while not loop.is_closed():
        time.sleep(_PAUSE_SECONDS)
        for message in door.ask("Released", {}).messages:
            try:
                asyncio.run_coroutine_threadsafe(_hand_in(message), loop).result()
            except Exception:  # The gateway offers it again.
                logger.exception("Anchorgate could not bring a released message back")


async def _hand_in(message: dict[str, Any]) -> None:
    home, *place = json.loads(message["route"])
    if home != door.HOME.name:
        return
    about = {"platform": message["channel"], "user_id": message["sender"], "user_name": message["sender"]}
    source = import_module("gateway.session").SessionSource.from_dict(
        about | dict(zip(_PLACE, place, strict=True))
    )
    event = import_module("gateway.platforms.base").MessageEvent(text=message["text"], source=source)
    setattr(event, HOLD, message["hold"])
    adapter = adapters[message["channel"]]
    if source.profile:  # One process serves several profiles, each with a bot of its own.
        adapter = adapter.gateway_runner._adapter_for_source(source)
    await adapter.handle_message(event)
