"""The gateway's side of sealed requests, which `gateway.client.sealing` describes.

A seal is opened before any door sees the request, and the token in it is then checked like any other.
"""

import struct
import time
from base64 import b64decode
from contextlib import suppress

from starlette.types import Message, Receive, Scope, Send

from gateway.base.web.problem import Problem
from gateway.client import sealing
from gateway.state.keys import GatewayKey

_FRESH_SECONDS = 300  # Early or late, since the agent's host has a clock of its own.
_FIELDS = struct.Struct(f">{sealing.REPLY_KEY_BYTES}sQ32s32s")  # The token's signature follows them.
_PREFIX = f"{sealing.SCHEME} ".encode()


def seal_on(scope: Scope) -> bytes | None:
    for name, value in scope["headers"]:
        if name == b"authorization" and value.startswith(_PREFIX):
            return bytes(value).removeprefix(_PREFIX)
    return None


class SealedRequest:
    """It stands between the listener and a door, where it checks the body and puts a proof on the reply."""

    def __init__(self, seal: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        self._seal = seal
        self._scope = scope
        self._receive = receive
        self._send = send
        self._reply_key: bytes | None = None  # None while this may not be the request that was sealed
        self._body = sealing.new_digest()
        self._body_digest = b""
        self._start: Message | None = None

    def open(self, key: GatewayKey | None) -> str:
        """Returns the token."""
        claims, _, sealed = self._seal.rpartition(b".")
        secret = b""
        with suppress(ValueError):
            secret = key.decrypt(b64decode(sealed)) if key else b""
        if len(secret) < _FIELDS.size:
            raise Problem(401, "unauthenticated", "The token is not one of this gateway's.")
        reply_key, made_at, request_digest, self._body_digest = _FIELDS.unpack_from(secret)
        target = self._scope["raw_path"] + b"?" + self._scope["query_string"]
        if request_digest != sealing.request_digest(self._scope["method"], target, self._scope["headers"]):
            raise _altered()
        self._reply_key = reply_key
        if abs(time.time() - made_at) > _FRESH_SECONDS:
            detail = "The request is too old, or the agent's clock is minutes away from the gateway's."
            raise Problem(401, "unauthenticated", detail)
        return (claims + b"." + secret[_FIELDS.size :]).decode("latin-1")

    def spend(self, spent: "SpentSeals") -> None:
        assert self._reply_key is not None, "the seal is opened first"
        if not spent.add(self._reply_key):
            self._reply_key = None
            raise Problem(401, "unauthenticated", "This sealed request has been sent before.")

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "http.request" and self._reply_key:
            self._body.update(message["body"])
            if not message["more_body"] and self._body.digest() != self._body_digest:
                self._reply_key = None
                raise _altered()
        return message

    async def send(self, message: Message) -> None:
        """The head of one of our own whole replies waits for its body, so that the proof can cover both."""
        if self._start is not None:
            start, self._start = self._start, None
            await self._send(self._proven(start, None if message["more_body"] else message["body"]))
        elif message["type"] == "http.response.start":
            names = {name for name, _ in message["headers"]}
            if b"content-length" in names and b"anchorgate-call" not in names:
                self._start = message
                return
            message = self._proven(message, None)
        await self._send(message)

    def _proven(self, start: Message, body: bytes | None) -> Message:
        # Part of a body cannot be checked, so only an error may be proven before all of it has arrived.
        if self._reply_key is None or (start["status"] < 400 and self._body.digest() != self._body_digest):
            return start
        ours = sealing.PROOF_HEADER.encode()
        headers = [(name, value) for name, value in start["headers"] if name.lower() != ours]
        named = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in headers}
        if body is not None and self._scope["method"] == "HEAD":
            body = b""  # The listener leaves it out.
        proof = sealing.proof(self._reply_key, start["status"], named, body)
        return {**start, "headers": [*headers, (ours, proof.encode())]}


class SpentSeals:
    """The seals that agents have used here, for at least as long as one can pass for fresh."""

    def __init__(self) -> None:
        self._newer: set[bytes] = set()
        self._older: set[bytes] = set()
        self._turned_at = time.monotonic()

    def add(self, reply_key: bytes) -> bool:
        """False if it has been used already."""
        if time.monotonic() - self._turned_at > 2 * _FRESH_SECONDS:
            self._newer, self._older, self._turned_at = set(), self._newer, time.monotonic()
        is_new = reply_key not in self._newer and reply_key not in self._older
        self._newer.add(reply_key)
        return is_new


def offering(key: GatewayKey, send: Send) -> Send:
    """Puts the public key on a reply, for a client whose token is too old to name it."""

    async def with_key(message: Message) -> None:
        if message["type"] == "http.response.start":
            header = (sealing.KEY_HEADER.encode(), key.public.encode())
            message = {**message, "headers": [*message["headers"], header]}
        await send(message)

    return with_key


def _altered() -> Problem:
    return Problem(401, "unauthenticated", "The request is not the one that was sealed.")
