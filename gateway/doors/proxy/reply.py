"""A site's reply to a plain request. Its bytes, cookies and redirects pass unchanged."""

import asyncio

import aiohttp

from gateway.base.refusal import Refusal
from gateway.base.web.exchange import Exchange
from gateway.doors.proxy.destination import Address
from gateway.doors.proxy.tunnel import IDLE_SECONDS
from gateway.pipeline import Outcome
from gateway.upstream.http.reply import Reply
from gateway.upstream.http.reply_body import LARGEST_WHOLE, Inflater, gather, is_compressed
from gateway.upstream.http.scrub import Scrubber

_HOP_BY_HOP = frozenset({"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"})
_SET_BY_US = frozenset({"content-length", "date"})
_DENSEST = 100  # Real data does not compress better than this, and reading it costs us time.


def hop_by_hop(connection: str) -> frozenset[str]:
    """The headers that are about one connection, given its Connection header."""
    return _HOP_BY_HOP | {name.strip().lower() for name in connection.split(",")}


class SiteReply(Reply):
    def __init__(self, exchange: Exchange, call_id: str) -> None:
        super().__init__(exchange, Scrubber(()), call_id)
        self._address: Address | None = None
        self._inflater: Inflater | None = None
        self._size = self._inflated_size = 0

    async def pass_on(self, response: aiohttp.ClientResponse, address: Address) -> None:
        """All but its end, which waits until the outcome is recorded."""
        if not 200 <= response.status < 600:
            raise Refusal.outcome_unknown(f"the host answered with the status {response.status}")
        self._begin(response)
        self._address = address
        dropped = hop_by_hop(",".join(response.headers.getall("connection", ()))) | _SET_BY_US
        for raw_name, value in response.raw_headers:
            name = raw_name.decode("latin-1").lower()
            if name not in dropped and not name.startswith(("proxy-", "anchorgate-")):
                self._headers.append((raw_name, value))
        if self._status in (204, 304):
            return
        if (length := response.content_length) is not None:
            self._headers.append((b"content-length", b"%d" % length))
        if self._exchange.method == "HEAD" or length == 0:
            return
        self._inflater = Inflater() if is_compressed(response) else None
        content, rest = await gather(response, response.content.iter_any())
        if rest is None:
            self._recording.keep_all()
            self._unsent = content
            await self._note(content, last=True)
            return
        if length is None:
            await self._exchange.start(self._status, self._headers)
        while chunk := content or await anext(rest, b""):
            content = b""
            await self._note(chunk)
            if self._size == length:
                self._unsent = chunk
                break
            async with asyncio.timeout(IDLE_SECONDS):
                if not self._exchange.replying:
                    await self._exchange.start(self._status, self._headers)
                await self._exchange.write(chunk)
        await self._note(b"", last=True)

    async def _note(self, chunk: bytes, *, last: bool = False) -> None:
        """A site may compress although we asked it not to. The client inflates that, so we read it too."""
        self._size += len(chunk)
        if self._inflater is None:
            await super()._note(chunk, last=last)
            return
        self._recording.count(chunk)
        for piece in self._inflater.feed(chunk):
            self._inflated_size += len(piece)
            if self._inflated_size > LARGEST_WHOLE + _DENSEST * self._size:
                raise Refusal.outcome_unknown("its reply inflates to more than can be read")
            await self._recording.read(piece)
        await self._recording.read(b"", last=last)

    def received(self) -> Outcome:
        return {**super().received(), "address": str(self._address)} if self._address else {}
