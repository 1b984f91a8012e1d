"""Sealed requests: how a program on the agent's side tells its gateway from whatever else has the port.

An agent's token names the gateway's public RSA key. For each request, the secret part of the token is
encrypted to that key with RSA-OAEP, together with the time, digests of the request and a fresh reply key.

- An impostor learns no token. What it does see fits that one request, once, for a few minutes.
- Only the gateway can read the reply key, so only it can put the right proof on a reply. An old proof fits
  no new request, and nothing that the agent's account can read helps to make one.

`connect` copies this module into the programs that it installs. It therefore runs on Python 3.8, and uses
only those parts of the standard library that load quickly.
"""

from __future__ import annotations

import binascii
import time
from _blake2 import blake2b

try:
    from posix import urandom  # `os` would cost a hook more than all of this module
except ImportError:
    from os import urandom

# `hashlib` would load OpenSSL, which costs each hook a fifth of its time. Python has a SHA-256 of its own,
# under a name that changed in 3.12, and some builds leave it out.
try:
    from _sha2 import sha256  # type: ignore[import-not-found,unused-ignore]
except ImportError:
    try:
        from _sha256 import sha256  # type: ignore[import-not-found,no-redef,unused-ignore]
    except ImportError:
        from hashlib import sha256  # type: ignore[no-redef,unused-ignore]

SCHEME = "Sealed"
PROOF_HEADER = "anchorgate-proof"
KEY_HEADER = "anchorgate-key"  # asks for the public key, and carries it in the reply
KEY_CLAIM = "gateway"
KEY_BYTES = 256
EXPONENT = 65537
REPLY_KEY_BYTES = 16
# These headers bear on how a request is judged, so its seal covers them.
SEALED_HEADERS = (b"anchorgate-hook", b"anchorgate-missing", b"anchorgate-session")
# These headers decide how a reply is read, so its proof covers them.
PROVEN_HEADERS = ("anchorgate-call", "anchorgate-hook")

_DIGEST_BYTES = 32
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


class Seal:
    """One request's credentials, and the check of its reply. `target` is relative to the gateway's URL."""

    def __init__(
        self,
        token: str,
        key: int,
        method: str,
        target: bytes,
        headers: list[tuple[bytes, bytes]],
        body: bytes,
    ) -> None:
        claims, _, signature = token.rpartition(".")
        self._reply_key = urandom(REPLY_KEY_BYTES)
        secret = self._reply_key + int(time.time()).to_bytes(8, "big")
        secret += request_digest(method, target, headers) + new_digest(body).digest() + signature.encode()
        sealed = binascii.b2a_base64(_encrypt(secret, key), newline=False).decode()
        self.authorization = f"{SCHEME} {claims}.{sealed}"

    def proves(self, status: int, headers: dict[str, str], body: bytes | None) -> bool:
        """Whether the gateway gave this reply. The body of a streamed reply is None, and is not covered."""
        # The key serves for one comparison, so its timing can teach nobody anything.
        return headers.get(PROOF_HEADER) == proof(self._reply_key, status, headers, body)


def credentials(token: str, method: str, target: bytes, body: bytes) -> tuple[str, Seal | None]:
    """The Authorization header and the seal of a request that has none of `SEALED_HEADERS`.

    A token that names no key can only be sent as it is.
    """
    if (key := key_in(token)) is None:
        return f"Bearer {token}", None
    seal = Seal(token, key, method, target, [], body)
    return seal.authorization, seal


def key_in(token: str) -> int | None:
    """The modulus of the gateway's public key. Tokens that release 0.1 issued have none."""
    try:
        claims = _from_base64(token.split(".")[1]).decode()
        return key_from(claims.partition(f'"{KEY_CLAIM}":"')[2].partition('"')[0])
    except (IndexError, ValueError):
        return None


def key_from(text: str) -> int | None:
    try:
        key = int.from_bytes(_from_base64(text), "big")
    except ValueError:
        return None
    return key if key.bit_length() == 8 * KEY_BYTES else None


def new_digest(start: bytes = b"") -> blake2b:
    return blake2b(start, digest_size=_DIGEST_BYTES)


def request_digest(method: str, target: bytes, headers: list[tuple[bytes, bytes]]) -> bytes:
    """A reverse proxy may change how a target is escaped, so the digest is of what the escapes stand for."""
    if b"%" in target:
        from urllib.parse import unquote_to_bytes

        target = unquote_to_bytes(target)
    lines = sorted(
        b"%s: %s\n" % (name.lower(), value) for name, value in headers if name.lower() in SEALED_HEADERS
    )
    return new_digest(b"".join(lines) + b"\n" + method.encode() + b" " + target.rstrip(b"?")).digest()


def proof(reply_key: bytes, status: int, headers: dict[str, str], body: bytes | None) -> str:
    extent = "head" if body is None else "whole"
    head = "\n".join([extent, str(status), *(headers.get(name, "-") for name in PROVEN_HEADERS), ""])
    mac = blake2b(head.encode() + (body or b""), key=reply_key, digest_size=_DIGEST_BYTES)
    return f"{extent} {mac.hexdigest()}"


def _encrypt(message: bytes, key: int) -> bytes:
    """RSAES-OAEP with SHA-256, as in RFC 8017, section 7.1.1. The standard library has no RSA."""
    room = KEY_BYTES - 2 * _DIGEST_BYTES - 1
    if len(message) >= room:
        raise ValueError("This is not a gateway's token.")
    block = sha256().digest() + (b"\1" + message).rjust(room, b"\0")
    seed = urandom(_DIGEST_BYTES)
    block = _masked(block, seed)
    return pow(int.from_bytes(_masked(seed, block) + block, "big"), EXPONENT, key).to_bytes(KEY_BYTES, "big")


def _masked(data: bytes, seed: bytes) -> bytes:
    """`data` XOR the mask that MGF1 makes of `seed`."""
    counters = range(len(data) // _DIGEST_BYTES + 1)
    mask = b"".join(sha256(seed + counter.to_bytes(4, "big")).digest() for counter in counters)
    return bytes(byte ^ mask[index] for index, byte in enumerate(data))


def _from_base64(text: str) -> bytes:
    return binascii.a2b_base64(text.encode().translate(_FROM_URL_SAFE) + b"==")
