"""Decompressing a reply. aiohttp can too, but it takes a gzip stream that was cut short for a whole one."""

import zlib
from collections.abc import AsyncIterator, Iterator

import aiohttp

from gateway.refusal import Refusal

_PIECE = 256 * 1024  # however well it was compressed, no more than this is in memory at once
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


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
