"""How the SQLite index stores long values. A short one stays a text, which SQL can search by itself.

A long one becomes a blob of zstd. A long text's folded form is an empty blob if it is quickly made again.
"""

import sqlite3

from gateway.base.folding import fold_ascii
from gateway.base.zstd import zstd

Packed = str | bytes

_LONGEST_PLAIN = 900  # characters; compressing fewer costs as much as indexing them, and saves little
_LONGEST_TWICE = 400  # A text that is no longer than this is kept plain, and its folded form too.


def pack(value: str) -> Packed:
    return value if len(value) <= _LONGEST_PLAIN else zstd.compress(value.encode())


def pack_text(folded: str, text: str) -> tuple[Packed, Packed]:
    if len(text) <= _LONGEST_TWICE or not folded:  # A query tells by `folded = ''` that there are no words.
        return folded, pack(text)
    data = text.encode()
    is_implied = text.isascii() or fold_ascii(data) == folded.encode()
    return b"" if is_implied else pack(folded), zstd.compress(data)


def unpack(value: Packed) -> str:
    return value if isinstance(value, str) else _decompressed(value).decode()


def unpack_folded(folded: Packed, text: Packed) -> str:
    if folded == b"" and isinstance(text, bytes):
        return fold_ascii(_decompressed(text)).decode()
    return unpack(folded)


def packed_has(folded: bytes, text: Packed, needle: str) -> bool:
    """Python finds a needle in a long text several times as fast as SQLite does."""
    wanted = needle.encode()
    if folded or isinstance(text, str):
        return wanted in _decompressed(folded)
    # Folding leaves a folded needle as it is, so a text that has it already need not be folded.
    return wanted in (data := _decompressed(text)) or wanted in fold_ascii(data)


def _decompressed(value: bytes) -> bytes:
    try:
        return zstd.decompress(value)
    except zstd.ZstdError as error:
        raise sqlite3.DatabaseError(f"a value is damaged: {error}") from error
