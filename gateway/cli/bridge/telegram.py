"""The part of Telegram's Bot API that the bridge uses."""

import logging
import re
import unicodedata
from functools import cached_property
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, Field, ValidationError

from gateway.base.folding import shortened
from gateway.cli.bridge.errors import RequestFailed

logger = logging.getLogger(__name__)

_POLL_SECONDS = 20
_ANSWER_SECONDS = 10
_BATCH = 100
_LONGEST_TEXT = 4096 // 2  # Telegram counts in UTF-16, where a character may take two units.
_STOP = re.compile(r"\s*/stop(?:@(\w+))?(?![\w@/-])", re.ASCII | re.IGNORECASE)


class _User(BaseModel):
    id: int


class _Chat(BaseModel):
    id: int
    type: str


class Incoming(BaseModel):
    """A message as Telegram gives it. Of the fields that may hold anything, only their presence matters."""

    message_id: int
    date: int
    chat: _Chat
    user: _User = Field(alias="from")
    text: Any = None
    caption: Any = None
    forward_origin: Any = None
    forward_date: Any = None  # A self-hosted server from before 2024 has no `forward_origin`.
    via_bot: Any = None
    sender_business_bot: Any = None
    sender_chat: Any = None  # With it, as for a group's anonymous administrator, `from` is a stand-in.
    pinned_message: Any = None
    is_edit: bool

    @property
    def words(self) -> str:
        return str(self.text or self.caption or "")

    @property
    def is_private(self) -> bool:
        return self.chat.type == "private"

    @property
    def sender(self) -> str:
        """The id, since anyone can take a name. What an operator passes on is not the operator's own word."""
        bots = (self.via_bot, self.sender_business_bot)
        marks = (self.forward_origin, self.forward_date, self.sender_chat, *bots)
        return f"{self.user.id}:forwarded" if any(mark is not None for mark in marks) else str(self.user.id)

    def says_stop_to(self, bot_name: str) -> bool:
        """In a group the command must name the bot, since it may be meant for another."""
        found = _STOP.match(unicodedata.normalize("NFKC", self.words))
        return found is not None and (found[1].lower() == bot_name.lower() if found[1] else self.is_private)


class Batch(NamedTuple):
    messages: list[Incoming]
    confirmation: int | None  # the offset that makes Telegram forget them
    is_full: bool  # Telegram shows nothing newer until it is confirmed.


class Bot:
    def __init__(self, url: str, token: str) -> None:
        self.id, _, self._secret = token.partition(":")
        self._client = httpx.Client(base_url=f"{url.rstrip('/')}/bot{token}")

    @cached_property
    def name(self) -> str:
        name = str(self._ask("getMe")["username"])
        logger.info("Listening as @%s.", name)
        return name

    def poll(self, confirmation: int | None) -> Batch:
        """Confirms the last batch, and waits for the next.

        An offset is never kept beyond that. After a quiet week Telegram starts its ids anew at a random
        number, and an old offset could then confirm messages that nobody has seen.
        """
        wanted = {"timeout": _POLL_SECONDS, "limit": _BATCH, "allowed_updates": ["message", "edited_message"]}
        updates = self._ask("getUpdates", wanted | {"offset": confirmation or 0}, _POLL_SECONDS)
        messages = [message for update in updates if (message := _message_in(update))]
        return Batch(messages, updates[-1]["update_id"] + 1 if updates else None, len(updates) >= _BATCH)

    def send(self, chat: str, text: str, reply_to: int | None) -> None:
        """Sends plain text, in which Telegram reads no markup."""
        body: dict[str, Any] = {"chat_id": chat, "text": shortened(text, _LONGEST_TEXT)}
        if reply_to:
            body["reply_parameters"] = {"message_id": reply_to, "allow_sending_without_reply": True}
        self._ask("sendMessage", body)

    def _ask(self, method: str, body: Any = None, waits: float = 0) -> Any:
        timeout = httpx.Timeout(_ANSWER_SECONDS, read=_ANSWER_SECONDS + waits)
        try:
            response = self._client.post(method, json=body, timeout=timeout)
        except httpx.HTTPError as error:
            raise RequestFailed(f"Telegram does not answer: {self._told(repr(error))}") from None
        try:
            answer = response.json()
            if answer["ok"]:
                return answer["result"]
            why, pause = answer["description"], float(answer.get("parameters", {}).get("retry_after", 0))
        except (ValueError, LookupError, TypeError):
            raise RequestFailed(f"What answered {response.status_code} is not Telegram.") from None
        raise RequestFailed(f"Telegram refused {method}: {self._told(why)}", response.status_code, pause)

    def _told(self, error: object) -> str:
        """The token is a part of each URL, so any error may repeat it."""
        return shortened(str(error).replace(self._secret, "…"), 300)


def _message_in(update: dict[str, Any]) -> Incoming | None:
    """Other kinds of update can still arrive from before they were turned off."""
    if not isinstance(message := update.get("message") or update.get("edited_message"), dict):
        return None
    try:
        return Incoming.model_validate(message | {"is_edit": "edited_message" in update})
    except ValidationError:
        logger.warning("Update %s has no sender or no chat, and is passed over.", update["update_id"])
        return None
