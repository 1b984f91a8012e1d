"""Reading a reply's body: decompressing it, and buffering it while that is affordable.

Only a reply that is whole before any of it is sent on can be withheld. aiohttp can decompress too, but it
takes a gzip stream that was cut short for a whole one.
"""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator, Iterator

import aiohttp

from gateway.base.refusal import Refusal

_SMALL = 2**20
LARGEST_WHOLE = 16 * 2**20
_MOST_LARGE = 4  # This many larger replies may be in memory at once. The others are streamed.
_DOCUMENT = re.compile(r"text/(?!event-stream).*|.*[/+](json|xml)")
# A reply that keeps us waiting longer than this, in seconds, is taken for a stream. One that calls itself
# a stream or a download is given a moment too, since its type may be false.
_PATIENCE, _BRIEF_PATIENCE = 1.0, 0.1
_FAST_RATE = 2**20  # bytes a second; what arrives earns more time at this rate
_PIECE = 256 * 1024  # However well it was compressed, no more than this is inflated at once.
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

_holding_large: set[asyncio.Task[object]] = set()


async def read_whole(chunks: AsyncIterator[bytes], limit: int) -> bytes | None:
    """Returns None as soon as there are more than `limit` bytes."""
    content = bytearray()
    async for chunk in chunks:
        content += chunk
        if len(content) > limit:
            return None
    return bytes(content)


async def buffer(
    response: aiohttp.ClientResponse, chunks: AsyncIterator[bytes]
) -> tuple[bytes, AsyncIterator[bytes] | None]:
    """Read as much as comes promptly. Returns that, and the rest of `chunks` unless it was all."""
    length = response.content_length
    if length is not None and length > LARGEST_WHOLE:
        return b"", chunks
    is_small = length is not None and length <= _SMALL
    clock = asyncio.get_running_loop().time
    is_document = _DOCUMENT.fullmatch(response.content_type)
    deadline = clock() + (_PATIENCE if is_document else _BRIEF_PATIENCE)
    content = bytearray()
    while len(content) <= _SMALL or (len(content) <= LARGEST_WHOLE and _may_hold_a_large_one()):
        if is_small:
            chunk = await anext(chunks, b"")
        else:
            # A read that is cancelled cannot be taken up again, so it is a task. The response ends it.
            coming = asyncio.ensure_future(anext(chunks, b""))
            coming.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait([coming], timeout=deadline + len(content) / _FAST_RATE - clock())
            # The events that came before a stream broke are still delivered.
            if not coming.done() or (coming.exception() and not is_document):
                return bytes(content), _after(coming, chunks)
            chunk = coming.result()
        if not chunk:
            return bytes(content), None
        content += chunk
    return bytes(content), chunks


def _may_hold_a_large_one() -> bool:
    """Each request is served by a task of its own, which keeps its place until the reply has been sent."""
    task = asyncio.current_task()
    if task and task not in _holding_large and len(_holding_large) < _MOST_LARGE:
        _holding_large.add(task)
        task.add_done_callback(_holding_large.discard)
    return task in _holding_large


async def _after(coming: asyncio.Future[bytes], chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    if first := await coming:
        yield first
        async for chunk in chunks:
            yield chunk


def is_compressed(response: aiohttp.ClientResponse) -> bool:
    """Refuses what we cannot decompress: it could hold a credential, and would be recorded as noise."""
    listed = ",".join(response.headers.getall("content-encoding", ())).lower().replace(",", " ").split()
    encodings = [name for name in listed if name != "identity"]
    if encodings not in ([], ["gzip"], ["x-gzip"], ["deflate"]):
        raise Refusal.outcome_unknown("its reply came in an encoding that was not asked for")
    return bool(encodings)


class Inflater:
    def __init__(self) -> None:
        self._stream: zlib._Decompress | None = None

    def feed(self, rest: bytes) -> Iterator[bytes]:
        piece = b""
        while rest or len(piece) == _PIECE:
            if self._stream is None:  # Some servers leave the zlib header off `deflate`.
                has_header = rest[0] == 0x1F or rest[0] & 0x0F == zlib.DEFLATED
                self._stream = zlib.decompressobj(_GZIP_OR_ZLIB if has_header else -zlib.MAX_WBITS)
            elif self._stream.eof and rest:  # gzip may come in several members.
                self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                piece = self._stream.decompress(rest, _PIECE)
            except zlib.error:
                raise Refusal.outcome_unknown("its reply could not be decompressed") from None
            if piece:
                yield piece
            rest = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail

    @property
    def is_cut_short(self) -> bool:
        return self._stream is not None and not self._stream.eof


async def inflated(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = Inflater()
    async for chunk in chunks:
        for piece in inflater.feed(chunk):
            yield piece
    if inflater.is_cut_short:
        raise Refusal.outcome_unknown("its reply was cut short")
