"""Signed statements of where a chain ends, and the file that holds the latest one.

A head is `{v, chain, seq, hash, ts, key, sig}`. The same shape is kept in a checkpoint record, in a
chain's head file, and wherever an operator keeps one. It names its public key, so that anyone can
check the signature; `verification` decides whether that key is trusted.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from gateway.base import files
from gateway.log.encoding import VERSION, Tip, encode, now, parse_object
from gateway.log.segments import LogUnavailable, list_chains

Head = dict[str, Any]

_FIELDS = {"v": int, "chain": str, "seq": int, "hash": str, "ts": str, "key": str, "sig": str}
_NOTE_TITLE = re.compile(r"^Anchorgate: [^{\n]*", re.MULTILINE)
_SECTOR = 512  # A head file is one sector: overwriting it needs no new space and is not torn by a power cut.


class Signer:
    def __init__(self, key_file: Path) -> None:
        try:
            private = serialization.load_pem_private_key(key_file.read_bytes(), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            private = None
        if not isinstance(private, Ed25519PrivateKey):
            raise LogUnavailable(f"{key_file} is not an unencrypted Ed25519 key in PEM")
        self._private = private
        self.key = private.public_key().public_bytes_raw().hex()

    @classmethod
    def load_or_create(cls, key_file: Path) -> "Signer":
        if not key_file.exists():
            pem = Ed25519PrivateKey.generate().private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
            files.make_folder(key_file.parent)
            files.create_once(key_file, pem)
        return cls(key_file)

    def sign(self, chain: str, tip: Tip) -> Head:
        head = {"v": VERSION, "chain": chain, "seq": tip.seq, "hash": tip.hash, "ts": now(), "key": self.key}
        return head | {"sig": self.signature(_message(head))}

    def signature(self, message: bytes) -> str:
        return self._private.sign(message).hex()


def own_keys(key_file: Path) -> list[str]:
    """The public key to trust, if the home has made one yet. Raises LogUnavailable."""
    return [Signer(key_file).key] if key_file.exists() else []


def is_signed(head: Any) -> bool:
    """Whether this is a head, signed by the key that it names."""
    if not isinstance(head, dict) or {field: type(value) for field, value in head.items()} != _FIELDS:
        return False
    return signature_holds(head["key"], head["sig"], _message(head))


def signature_holds(key: str, signature: str, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), message)
    except (ValueError, InvalidSignature):
        return False
    return True


def _message(head: Head) -> bytes:
    return "anchorgate-head {v} {chain} {seq} {hash} {ts}".format_map(head).encode(errors="replace")


def parse_heads(text: str) -> list[Head]:
    """The heads in a text that an operator kept: one after another, in any JSON layout.

    A daily note may be pasted with its title.
    """
    decoder, heads, rest = json.JSONDecoder(), [], _NOTE_TITLE.sub("", text).strip()
    while rest:
        value, end = decoder.raw_decode(rest)
        heads += value if isinstance(value, list) else [value]
        rest = rest[end:].lstrip()
    if not heads:
        raise ValueError("it holds no checkpoint")
    return heads


def head_path(folder: Path, chain: str) -> Path:
    return folder / f"{chain}.head"


def known_chains(folder: Path) -> set[str]:
    """The chains that have a segment or a head. A blank head file is a chain about to begin."""
    return {*list_chains(folder), *(path.stem for path in folder.glob("*.head") if path.stat().st_size)}


def head_bytes(folder: Path, chain: str) -> bytes:
    """A read that meets the writer's overwrite is garbled, so this reads until two reads agree."""
    file = head_path(folder, chain)
    before, content = None, file.read_bytes()
    while content != before:
        before, content = content, file.read_bytes()
    return content


def read_head(folder: Path, chain: str) -> Head | None:
    """The chain's head file, if it is there and its signature holds."""
    try:
        head = parse_object(head_bytes(folder, chain))
    except FileNotFoundError:
        return None
    return head if head and is_signed(head) and head["chain"] == chain else None


def refuse_newer_head(folder: Path, chain: str) -> None:
    """A later release's head may not look signed to us, and its chain must not be taken for damaged."""
    with suppress(FileNotFoundError):
        match parse_object(head_path(folder, chain).read_bytes()):
            case {"v": int(version)} if version > VERSION:
                raise LogUnavailable(f"the chain {chain!r} in {folder} was written by a newer Anchorgate")


class HeadFile:
    """The head file, open for overwriting. Whoever holds its lock owns the chain."""

    def __init__(self, folder: Path, chain: str, *, wait: bool) -> None:
        self._path = head_path(folder, chain)
        self._fd = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if not files.try_lock(self._fd, wait=wait):
                raise LogUnavailable(f"another process is writing the chain {chain!r} in {folder}")
        except BaseException:
            self.close()
            raise

    def is_blank(self) -> bool:
        return os.fstat(self._fd).st_size == 0

    def is_in_place(self) -> bool:
        return files.is_at(self._fd, self._path)

    def overwrite(self, head: Head) -> None:
        os.pwrite(self._fd, encode(head).ljust(_SECTOR - 1) + b"\n", 0)

    def sync(self) -> None:
        files.sync(self._fd, data_only=True)
        files.sync_folder(self._path.parent)

    def close(self) -> None:
        os.close(self._fd)
