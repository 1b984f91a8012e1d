"""Bringing an upstream's reply to the agent, all but its end: that waits until the outcome is recorded."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable

import aiohttp

from gateway.base.background import offload
from gateway.base.refusal import Refusal
from gateway.base.web.exchange import Exchange
from gateway.pipeline import Attempt, Outcome
from gateway.pipeline.safeguards import Held, Screening
from gateway.upstream.http.recording import Recording, codec_named
from gateway.upstream.http.reply_body import gather, inflated, is_compressed
from gateway.upstream.http.scrub import Scrubber

Headers = list[tuple[bytes, bytes]]

_SCRUB_INLINE = 256 * 1024
_DROPPED = frozenset(
    b"connection keep-alive proxy-authenticate proxy-connection te trailer transfer-encoding upgrade "
    b"content-length content-encoding date "
    # A session is a credential, and the rest would lead the client around the gateway.
    b"set-cookie set-cookie2 authorization alt-svc refresh".split()
)


class Reply:
    def __init__(self, exchange: Exchange, scrubber: Scrubber, call_id: str) -> None:
        self._exchange = exchange
        self._scrubber = scrubber
        self._call = (b"anchorgate-call", call_id.encode())
        self._headers: Headers = [self._call, (b"anchorgate-origin", b"tool")]
        self._started = time.perf_counter()
        self._status = 0
        self._holding: Screening | None = None
        self._unsent = b""
        self._recording = Recording(None, self._is_suspect)

    def report_to(self, attempt: Attempt, holding: Screening) -> None:
        attempt.received, attempt.relayed = self.received, self.has_begun
        self._holding = holding

    def sending(self) -> None:
        self._started = time.perf_counter()

    async def take(
        self, response: aiohttp.ClientResponse, rewrite: Callable[[int, Headers], Headers]
    ) -> None:
        if not 200 <= response.status < 600:
            raise Refusal.outcome_unknown(f"the upstream answered with the status {response.status}")
        scrubber = self._scrubber.reading(self._begin(response))
        compressed = is_compressed(response)
        kept = [(name.lower(), value) for name, value in response.raw_headers if _is_passed(name.lower())]
        self._headers += [(name, self._scrubber.whole(value)) for name, value in rewrite(self._status, kept)]
        length = response.content_length
        if self._exchange.method == "HEAD" or self._status in (204, 304):
            if length is not None and self._exchange.method == "HEAD" and not compressed:
                self._headers.append((b"content-length", b"%d" % length))
            return
        chunks: AsyncIterator[bytes] = response.content.iter_any()
        content, rest = await gather(response, inflated(chunks) if compressed else chunks)
        if rest is None:
            large = len(content) > _SCRUB_INLINE
            self._unsent = await offload(scrubber.whole, content) if large else scrubber.whole(content)
            self._recording.keep_all()
            await self._note(self._unsent, last=True)
            self._headers.append((b"content-length", b"%d" % len(self._unsent)))
        else:
            await self._stream(response, scrubber, rest, content)

    def has_begun(self) -> bool:
        return self._exchange.replying

    async def end(self, held: Held | None) -> None:
        if held and not held.seen:
            return await self._send_stub(held)
        if not self._exchange.replying:
            await self._exchange.start(self._status, self._headers)
        await self._exchange.write(self._unsent, last=True)

    def received(self) -> Outcome:
        if not self._status:
            return {}
        milliseconds = round((time.perf_counter() - self._started) * 1000, 2)
        return {"status": self._status, "ms": milliseconds, **self._recording.outcome()}

    def _begin(self, response: aiohttp.ClientResponse) -> str | None:
        """Returns the charset that the reply declares."""
        charset = codec_named(response.charset)
        self._status, self._recording = response.status, Recording(charset, self._is_suspect)
        return charset

    async def _is_suspect(self, text: str) -> bool:
        return bool(self._holding and await self._holding.findings(text, "result"))

    async def _send_stub(self, held: Held) -> None:
        """The status stays the upstream's: a call that ran must not look as if it should be repeated."""
        status = 200 if self._status == 206 or 300 <= self._status < 400 else self._status
        headers = [self._call, (b"anchorgate-origin", b"gateway"), (b"anchorgate-hold", held.id.encode())]
        headers += [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
        await self._exchange.reply(status, headers, json.dumps({"held": True, "stub": held.stub}).encode())

    async def _stream(
        self,
        response: aiohttp.ClientResponse,
        scrubber: Scrubber,
        chunks: AsyncIterator[bytes],
        content: bytes,
    ) -> None:
        """Sent chunked whatever its length, so that the client cannot take it for whole before `end`."""

        def hang_up(_gone: asyncio.Future[object]) -> None:
            response.close()

        self._exchange.gone.add_done_callback(hang_up)
        try:
            await self._exchange.start(self._status, self._headers)
            while True:
                ready, content = scrubber.so_far(content)
                await self._note(ready)
                await self._exchange.write(ready)
                if not (chunk := await anext(chunks, b"")):
                    break
                content += chunk
        finally:
            self._exchange.gone.remove_done_callback(hang_up)
        self._unsent = scrubber.whole(content)
        await self._note(self._unsent, last=True)

    async def _note(self, chunk: bytes, *, last: bool = False) -> None:
        self._recording.count(chunk)
        await self._recording.read(chunk, last=last)


def _is_passed(name: bytes) -> bool:
    """An upstream cannot label its own reply, nor open the gateway to web pages."""
    return name not in _DROPPED and not name.startswith((b"anchorgate-", b"access-control-"))
