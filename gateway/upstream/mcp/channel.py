"""JSON-RPC with a server that says everything on one stream: a process's output, or an HTTP+SSE stream.

Requests get ids of our own, so that clients which share a channel cannot receive each other's responses.
"""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from gateway.base.refusal import Refusal
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import OnMessage, Reply, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

UNSOLICITED_BYTES = 2**20  # So much of what belongs to no request is kept for a client to collect.


class Mailbox:
    """Queues messages for one client. Beyond `limit` bytes, a slow client misses all but the response."""

    def __init__(self, limit: int) -> None:
        self._queue: asyncio.Queue[tuple[Json, int] | Refusal] = asyncio.Queue()
        self._room = limit

    def put(self, message: Json, size: int) -> None:
        if size <= self._room or "method" not in message:
            self._room -= size
            self._queue.put_nowait((message, size))

    def fail(self, refusal: Refusal) -> None:
        self._queue.put_nowait(refusal)

    async def take(self) -> tuple[Json, int]:
        item = await self._queue.get()
        if isinstance(item, Refusal):
            raise item
        self._room += item[1]
        return item


@dataclass(slots=True)
class _Pending:
    request: Message
    mailbox: Mailbox
    token: str | int | None  # the progress token that the server was given
    cancelled: bool = False


class Channel(ABC):
    """A subclass writes the messages, and hands each that it reads to `_deliver`."""

    def __init__(self, limit: int, unsolicited: Mailbox) -> None:
        self.used_at = time.monotonic()
        self.may_be_stuck = False  # A request was given up, and the server has said nothing since.
        self.open = True
        self.epoch = object()  # It is replaced when the server announces that its tools have changed.
        self._limit = limit
        self._unsolicited = unsolicited
        self._pending: dict[int, _Pending] = {}
        self._ids = itertools.count(1)

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    async def request(self, request: Message, on_message: OnMessage) -> Reply:
        if not self.open:
            raise unreachable("it has just gone away")
        own_id, value, token = next(self._ids), request.editable(), request.progress_token
        if token is not None and any(each.token == token for each in self._pending.values()):
            token = value["params"]["_meta"]["progressToken"] = f"anchorgate-{own_id}"
        pending = self._pending[own_id] = _Pending(request, Mailbox(self._limit), token)
        try:
            await self._write({**value, "id": own_id}, request.headers)
            while True:
                message, size = await pending.mailbox.take()
                _restore_ids(message, request)
                if "method" not in message:
                    return Reply(message | {"id": request.id}, size)
                await on_message(message)
        except BaseException:
            self.may_be_stuck = True
            if not pending.cancelled:
                self._put(wire.notification("cancelled", requestId=own_id))
            raise
        finally:
            del self._pending[own_id]
            self.used_at = time.monotonic()

    async def send(self, message: Message) -> None:
        value, self.used_at = message.editable(), time.monotonic()
        if message.method == "notifications/cancelled":
            theirs = message.params.get("requestId")
            own_id = next((id for id, each in self._pending.items() if each.request.id == theirs), None)
            if own_id is None:
                return
            value["params"]["requestId"], self._pending[own_id].cancelled = own_id, True
        await self._write(value, message.headers)

    @abstractmethod
    async def _write(self, value: Json, headers: Mapping[str, str]) -> None:
        """Send a message, or raise Refusal."""

    @abstractmethod
    def _put(self, value: Json) -> None:
        """Send a message if that is possible, without waiting."""

    def _deliver(self, message: Json, size: int) -> None:
        self.may_be_stuck = False
        if message.get("method") == wire.TOOLS_CHANGED:
            self.epoch = object()
        if mailbox := self._mailbox_for(message):
            mailbox.put(message, size)

    def _fail_all(self, refusal: Refusal) -> None:
        for pending in self._pending.values():
            pending.mailbox.fail(Refusal(refusal.code, refusal.detail))  # Each call adds its own facts.

    def _mailbox_for(self, message: Json) -> Mailbox | None:
        params = wire.part(message, "params")
        subscription = wire.part(params, "_meta").get(wire.SUBSCRIPTION_KEY)
        own_id = subscription if "method" in message else message.get("id")
        if own_id is not None or "method" not in message:
            pending = self._pending.get(own_id) if type(own_id) is int else None
            return pending.mailbox if pending else None
        waiting = [each for each in self._pending.values() if each.request.method != "subscriptions/listen"]
        if (token := params.get("progressToken")) is not None:
            return next((each.mailbox for each in waiting if each.token == token), self._unsolicited)
        # Nothing else says which request it belongs to. Stateless ones may be different clients'.
        calls = [each for each in waiting if each.request.method in (*wire.NAMED_BY, "tasks/result")]
        if len(calls) == 1 or (calls and not calls[-1].request.stateless):
            return calls[-1].mailbox
        return self._unsolicited


def _restore_ids(message: Json, request: Message) -> None:
    """Put the client's own id and progress token back wherever the server repeats ours."""
    body = wire.part(message, "params" if "method" in message else "result")
    if wire.SUBSCRIPTION_KEY in wire.part(body, "_meta"):
        body["_meta"][wire.SUBSCRIPTION_KEY] = request.id
    if "method" in message and "progressToken" in body:
        body["progressToken"] = request.progress_token
