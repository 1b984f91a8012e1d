"""Bringing a provider's reply to the agent, and ending it early in a way that clients take calmly.

- The bytes are the provider's, less the gateway's key. A stream's events pass as they come.
- A stream that is cut within a tool call is left unfinished. After a clean end, clients would repair the
  broken arguments and run them.
- The last event, or the whole body, waits until the outcome is recorded.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import aiohttp

from gateway.base.loose_json import Json, mapping, word
from gateway.base.refusal import Refusal
from gateway.base.web.exchange import Exchange, parsing
from gateway.doors.model.dialects import Dialect
from gateway.doors.model.events import Event, Splitter, json_object
from gateway.log.records import Outcome
from gateway.upstream.http.reply_body import inflated, is_compressed, read_whole
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.http.urls import Headers

_LARGEST = 64 * 2**20  # for a whole reply, and for what is held back of a stream
_AFTER_THE_END = 0.25  # seconds; a connection that ends within them can be used again
_LONGEST_ERROR = 500
_LAST_WRITE_SECONDS = 10


class Relay:
    def __init__(self, exchange: Exchange, call_id: str, dialect: Dialect | None) -> None:
        # Each is given every event of a stream, or the body of any other successful reply.
        self.listeners: list[Callable[[Json], None]] = []
        self._exchange = exchange
        self._call = (b"anchorgate-call", call_id.encode())
        self._dialect = dialect
        self._began = time.perf_counter()
        self._status = self._size = 0
        self._headers: Headers = []
        self._error: Json = {}
        self._last = bytearray()  # The whole body, or a stream from its last event on.

    async def take(
        self, response: aiohttp.ClientResponse, headers: Headers, scrubber: Scrubber, *, is_streamed: bool
    ) -> None:
        """Relay all of the reply but its end. `is_streamed` tells what the request asked for."""
        if not 200 <= response.status < 600:
            raise Refusal.outcome_unknown(f"the upstream answered with the status {response.status}")
        self._status = response.status
        values = _scrubbed([value for _, value in headers], scrubber)
        self._headers = [self._call, *zip([name for name, _ in headers], values, strict=True)]
        chunks: AsyncIterator[bytes] = response.content.iter_any()
        chunks = inflated(chunks) if is_compressed(response) else chunks
        kind = response.content_type  # Some servers do not label their streams.
        is_stream = kind == "text/event-stream" or (is_streamed and not kind.endswith("json"))
        if self._dialect and is_stream and response.status < 300:
            return await self._stream(chunks, self._dialect, scrubber)
        if (content := await read_whole(chunks, _LARGEST)) is None:
            raise Refusal.outcome_unknown("its reply is too large")
        self._size = len(content)
        body, data = await parsing(self._size, lambda: (it := scrubber.whole(content), json_object(it)))
        self._last += body
        if response.status < 300:
            self._hear(data)
        else:
            self._error = mapping(data.get("error"))

    async def end(self) -> None:
        if self._exchange.replying:
            await self._exchange.write(bytes(self._last), last=True)
        else:
            await self._exchange.reply(self._status, self._headers, bytes(self._last))

    async def end_with(self, text: str, code: str, *, is_streamed: bool) -> None:
        """End the turn with a sentence of ours, wherever the reply has got to.

        If that cannot be done cleanly, the reply is left unfinished. The client then drops what it has of it.
        """
        assert self._dialect, "only a request to the model has a turn to end"
        exchange = self._exchange
        headers = [self._call, (b"anchorgate-origin", b"gateway"), (b"anchorgate-refused", code.encode())]
        if not (is_streamed or exchange.replying):
            headers.append((b"content-type", b"application/json"))
            return await exchange.reply(200, headers, json.dumps(self._dialect.whole(text)).encode())
        if self._dialect.is_in_call or (ending := self._dialect.ending(text)) is None:
            return None
        if not exchange.replying:
            await exchange.start(200, [*headers, (b"content-type", b"text/event-stream")])
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WRITE_SECONDS):
                await exchange.write(ending, last=True)

    def outcome(self, *, quoting: bool) -> Outcome:
        """With `quoting`, the record has the provider's own words for an error, and not only its type."""
        if not self._status:
            return {}
        milliseconds = round((time.perf_counter() - self._began) * 1000, 2)
        outcome = Outcome(status=self._status, ms=milliseconds, bytes=self._size)
        if self._error:
            said = filter(None, (word(self._error.get(key)) for key in ("type", "message")[: 1 + quoting]))
            outcome |= Outcome(failed=True, reason=": ".join(said)[:_LONGEST_ERROR])
        return outcome

    async def _stream(self, chunks: AsyncIterator[bytes], dialect: Dialect, scrubber: Scrubber) -> None:
        await self._exchange.start(self._status, self._headers)
        splitter = Splitter()
        try:
            async with asyncio.timeout(None) as after_the_end:
                async for chunk in chunks:
                    self._size += len(chunk)
                    await self._pass_on(_scrubbed(splitter.feed(chunk), scrubber), dialect)
                    if len(self._last) + len(splitter.rest) > _LARGEST:
                        raise Refusal.outcome_unknown("its reply is too large")
                    if dialect.has_ended and after_the_end.when() is None:
                        after_the_end.reschedule(asyncio.get_running_loop().time() + _AFTER_THE_END)
        except (TimeoutError, aiohttp.ClientError):
            if not dialect.has_ended:
                raise
        rest = Event.read(scrubber.whole(bytes(splitter.rest)))
        self._last += rest.raw
        self._hear(rest.data)

    async def _pass_on(self, events: list[bytes], dialect: Dialect) -> None:
        """The events are parsed once they are on their way, so that the client need not wait for it."""
        ready, sent = dialect.arrived(events), 0
        self._last += b"".join(events[ready:])
        try:
            if ready:  # If the write is cut while it waits, it has written nothing.
                await self._exchange.write(b"".join(events[:ready]))
                sent = ready
        finally:
            for index, event in enumerate(map(Event.read, events)):
                if index < sent:
                    dialect.sent(event.data)
                self._hear(event.data)
                self._error = mapping(event.data.get("error")) or self._error

    def _hear(self, data: Json) -> None:
        for listener in self.listeners if data else ():
            listener(data)


def _scrubbed(texts: list[bytes], scrubber: Scrubber) -> list[bytes]:
    together = b"\n".join(texts)  # One search is enough, unless the key is there.
    return texts if scrubber.whole(together) == together else [*map(scrubber.whole, texts)]
