"""A message from a messenger, before Hermes acts on it.

Hermes's own hook misses a message that arrives during a turn, and would stall every chat while it waits.
Each messenger's adapter hands every message to `handle_message`, which is a coroutine, so that is wrapped.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from . import door, releases
from .hermes import wrap

_NOT_DELIVERED = "Anchorgate did not answer, so your message was not passed on. Send it again later."
_SCREENED = "_anchorgate_screened"  # Hermes hands a message in again if it came during its start.
_CARRIES_A_PROMPT = re.compile(r"/(?:steer|queue|background)(?:@\w+)?\s+(?=\S)")
_MENTION = re.compile(r"@\w+[,:-]*")  # The adapter takes the bot's own name out of a message.
_FORWARD_MARKS = ("forward_origin", "message_snapshots")  # on Telegram's and on Discord's own objects

direct_chats: dict[tuple[str, str], str] = {}  # for a channel and a chat, the person at its other end
_in_order: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)


def attach(_: Any) -> None:
    adapters = import_module("gateway.platforms.base").BasePlatformAdapter
    wrap(adapters, "handle_message", _around_message)
    wrap(adapters, "set_message_handler", releases.around_start)


async def _around_message(handle: Callable[..., Awaitable[None]], adapter: Any, event: Any) -> None:
    hold = getattr(event, releases.HOLD, None)
    if getattr(event, _SCREENED, False) or not (hold or _is_to_be_screened(adapter, event)):
        return await handle(adapter, event)
    source = event.source
    channel, sender, chat = source.platform.value, str(source.user_id or ""), str(source.chat_id)
    if source.chat_type == "dm" and sender:
        direct_chats[channel, chat] = sender
    said = (
        {"hold": hold, "text": event.text}
        if hold
        else {"route": releases.route_to(source), **authorship(event)}
    )
    async with _in_order[channel, chat]:
        answer = await asyncio.to_thread(
            door.ask, "MessageIn", {"channel": channel, "sender": sender, **said}
        )
    if not answer.refusal:
        setattr(event, _SCREENED, True)
        return await handle(adapter, event)
    if notice := _NOT_DELIVERED if answer.refusal == door.NO_ANSWER and not hold else answer.notice:
        await adapter.send(source.chat_id, notice, reply_to=event.message_id)
    return None


def _is_to_be_screened(adapter: Any, event: Any) -> bool:
    """What is passed over here is still screened if it becomes a prompt, and is then nobody's message."""
    is_hermes_own = event.internal or (event.raw_message is None and not event.message_id)
    if is_hermes_own or event.text.strip() == "/stop":
        return False
    # Hermes drops the message of someone whom it does not know, or offers to pair with them.
    runner = adapter.gateway_runner
    return runner is None or bool(runner._is_user_authorized(event.source))


def authorship(event: Any) -> dict[str, Any]:
    """Tells what the sender wrote from what came with it."""
    raw, text = event.raw_message, event.text or ""
    others = [event.channel_context, None if event.reply_to_is_own_message else event.reply_to_text]
    if hasattr(raw, "forward_origin"):
        # Telegram's adapter adds an attached file's content, and whatever was forwarded just after this.
        own = raw.text or raw.caption or ""
        if _MENTION.sub("", text).split() != _MENTION.sub("", own).split():
            own = own if own in text else ""
            others.append(text.replace(own, "", 1).strip())
            text = own
    if command := _CARRIES_A_PROMPT.match(text):
        text = text[command.end() :]
    is_forwarded = any(getattr(raw, mark, None) for mark in _FORWARD_MARKS)
    return {"text": text, "forwarded": is_forwarded, "quoted": "\n".join(filter(None, others)) or None}
