"""Relays an HTTP reply to the agent, all but its end, which waits until the outcome is recorded.

A reply that arrives promptly is buffered whole, so that it can be withheld if it is suspect. Any other is
streamed, and can only be reported afterwards.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Collection
from typing import Unpack

import aiohttp

from gateway.base.background import offload
from gateway.base.refusal import Refusal
from gateway.base.web.disconnect import upon
from gateway.base.web.exchange import Exchange
from gateway.log.records import Outcome
from gateway.pipeline import Attempt, Held, Screening
from gateway.upstream.http.recording import Recording, codec_named
from gateway.upstream.http.reply_body import buffer, inflated, is_compressed
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.http.urls import Headers

_SCRUB_INLINE = 256 * 1024
_HOP_BY_HOP = frozenset({"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"})
_NEVER_RELAYED = _HOP_BY_HOP | {"content-length", "date"}  # We set these two ourselves.


def hop_by_hop(connection: str) -> frozenset[str]:
    """The headers that are about one connection, given its Connection header."""
    return _HOP_BY_HOP | {name.strip().lower() for name in connection.split(",")}


class Reply:
    """With a scrubber, the body is decompressed and our credentials are blanked in it.

    Without one it passes byte for byte, as a forward proxy must pass it.
    """

    def __init__(
        self, exchange: Exchange, attempt: Attempt, screening: Screening, scrubber: Scrubber | None = None
    ) -> None:
        self._exchange = exchange
        self._screening = screening
        self._scrubber = scrubber
        self._call = (b"anchorgate-call", attempt.id.encode())
        self._headers: Headers = [self._call, (b"anchorgate-origin", b"tool")]
        self._sent_at = time.perf_counter()
        self._status = 0
        self._facts: Outcome = {}
        self._unsent = b""
        self._recording = Recording(None, screening)
        attempt.received, attempt.relayed = self._received, lambda: exchange.replying

    def start_clock(self) -> None:
        self._sent_at = time.perf_counter()

    async def relay(
        self,
        response: aiohttp.ClientResponse,
        headers: Headers,
        patience: float | None = None,
        **facts: Unpack[Outcome],
    ) -> None:
        """`patience` bounds each wait for the agent to read on, and `facts` are recorded with the outcome."""
        if not 200 <= response.status < 600:
            raise Refusal.outcome_unknown(f"the upstream answered with the status {response.status}")
        self._status, self._facts = response.status, facts
        scrubber, length = self._scrubber, response.content_length
        self._headers += [(name, scrubber.whole(value)) for name, value in headers] if scrubber else headers
        if self._status in (204, 304):
            return None
        if self._exchange.method == "HEAD" or length == 0:
            return self._declare(None if scrubber and is_compressed(response) else length)

        charset, compressed = codec_named(response.charset), is_compressed(response)
        self._recording = Recording(charset, self._screening, compressed=compressed and not scrubber)
        self._scrubber = scrubber and scrubber.reading(charset)
        chunks: AsyncIterator[bytes] = response.content.iter_any()
        content, rest = await buffer(response, inflated(chunks) if compressed and scrubber else chunks)
        if rest is None:
            return await self._keep_whole(content)
        with upon([self._exchange.gone], response.close):
            await self._stream(content, rest, None if scrubber else length, patience)

    async def end(self, held: Held | None) -> None:
        if held and not held.seen:
            return await self._send_stub(held)
        await self._write(self._unsent, last=True)

    async def _keep_whole(self, content: bytes) -> None:
        if scrubber := self._scrubber:
            is_large = len(content) > _SCRUB_INLINE
            content = await offload(scrubber.whole, content) if is_large else scrubber.whole(content)
        self._recording.keep_all()
        await self._recording.add(content, last=True)
        self._unsent = content
        self._declare(len(content))

    async def _stream(
        self, pending: bytes, chunks: AsyncIterator[bytes], length: int | None, patience: float | None
    ) -> None:
        """The client must not take the reply for whole before `end`.

        So with a declared length its last chunk is kept back. With none, it lacks the closing chunk.
        """
        self._declare(length)
        if length is None:
            await self._exchange.start(self._status, self._headers)
        while True:
            ready, pending = self._scrubber.so_far(pending) if self._scrubber else (pending, b"")
            await self._recording.add(ready)
            if self._recording.size == length:
                self._unsent = ready
                break
            if ready:
                async with asyncio.timeout(patience):
                    await self._write(ready)
            if not (chunk := await anext(chunks, b"")):
                break
            pending += chunk
        if self._scrubber:
            self._unsent = pending = self._scrubber.whole(pending)
        await self._recording.add(pending, last=True)

    def _declare(self, length: int | None) -> None:
        if length is not None:
            self._headers.append((b"content-length", b"%d" % length))

    async def _write(self, chunk: bytes, *, last: bool = False) -> None:
        if not self._exchange.replying:
            await self._exchange.start(self._status, self._headers)
        await self._exchange.write(chunk, last=last)

    async def _send_stub(self, held: Held) -> None:
        """The status stays the upstream's: a call that ran must not look as if it should be repeated."""
        status = 200 if self._status == 206 or 300 <= self._status < 400 else self._status
        headers = [self._call, (b"anchorgate-origin", b"gateway"), (b"anchorgate-hold", held.id.encode())]
        headers += [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
        await self._exchange.reply(status, headers, json.dumps({"held": True, "stub": held.stub}).encode())

    def _received(self) -> Outcome:
        if not self._status:
            return {}
        milliseconds = round((time.perf_counter() - self._sent_at) * 1000, 2)
        return {"status": self._status, "ms": milliseconds, **self._recording.outcome(), **self._facts}


def headers_to_relay(response: aiohttp.ClientResponse, dropped: Collection[str], *prefixes: str) -> Headers:
    """A reply's headers, less `dropped` and those that begin with a prefix. No reply can label itself."""
    unwanted = (*prefixes, "anchorgate-")
    return [
        (raw_name.lower(), value)
        for raw_name, value in response.raw_headers
        if (name := raw_name.decode("latin-1").lower()) not in _NEVER_RELAYED
        and name not in dropped
        and not name.startswith(unwanted)
    ]
