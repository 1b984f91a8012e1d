"""Tokens: ES256 JWTs, each signed by a key pair of its own.

- Only the public half is stored, so reading the home gives nobody a token. Revoking deletes it.
- A token's name and role come from its stored key, never from its claims.
- Checking a token costs no SQL. Whoever changes the keys touches a stamp file, and every check looks at it.
  Replicas are told instead, and the change returns once they have heard.
- Checks run on event loops, so they wait for a database that hangs only briefly, and only once.
"""

import hashlib
import math
import os
import threading
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal

from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)
from jose import ExpiredSignatureError, JOSEError, jwk, jwt
from sqlmodel import Session, col, or_, select

from gateway.base import background
from gateway.base.console import ExplainedError
from gateway.base.role import TOKEN_NAME, Identity, Role
from gateway.client.sealing import EXPONENT, KEY_BYTES, KEY_CLAIM
from gateway.log import Log
from gateway.log.records import TokenRecord
from gateway.state import replicas
from gateway.state.database import Database, StateUnavailable
from gateway.state.tables import GatewayKeyRow, Key, new_id, now

_GATEWAY_KEY_ID = "gateway"
_OAEP = padding.OAEP(padding.MGF1(SHA256()), SHA256(), None)
_ALGORITHM = "ES256"
_AUDIENCE = "anchorgate"
_TOPIC = "keys"
_LONGEST_TOKEN = 2048
_MOST_REMEMBERED = 1024
# How many seconds a check waits for changed keys, if the last known ones would serve and if they would not.
_URGENT_PATIENCE = 0.2
_PATIENCE = 1.0
_UNKNOWN = "The token is not one of this gateway's, or it was revoked."
_EXPIRED = "The token has expired."


class BadToken(Exception):
    pass


class BadName(ExplainedError):
    """A token cannot have this name."""


class GatewayKey:
    """The key pair by which agents know their gateway. Each agent's token names its public half.

    It is kept in the database with the tokens, so replicas share it and a backup restores it. Whoever reads
    the private half can answer in the gateway's name, but gets no token from it.
    """

    def __init__(self, pem: str) -> None:
        # We made the key ourselves, and checking its primes again would cost every command 50 ms.
        private = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
        assert isinstance(private, rsa.RSAPrivateKey)
        self._private = private
        self.secret = hashlib.sha256(pem.encode()).digest()  # Other keys are derived from it.
        modulus = private.public_key().public_numbers().n.to_bytes(KEY_BYTES)
        self.public = urlsafe_b64encode(modulus).decode().rstrip("=")

    @classmethod
    def stored(cls, session: Session) -> "GatewayKey | None":
        row = session.get(GatewayKeyRow, _GATEWAY_KEY_ID)
        return cls(row.private_key) if row else None

    @classmethod
    def stored_or_new(cls, session: Session) -> "GatewayKey":
        """The session must be a writing one. Writers take turns, so replicas end up with the same key."""
        if key := cls.stored(session):
            return key
        private = rsa.generate_private_key(EXPONENT, 8 * KEY_BYTES)
        pem = private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
        session.add(GatewayKeyRow(id=_GATEWAY_KEY_ID, private_key=pem))
        return cls(pem)

    def decrypt(self, sealed: bytes) -> bytes:
        """Raises ValueError for what was not encrypted to this key."""
        return self._private.decrypt(sealed, _OAEP)


@dataclass
class _Loaded:
    """One reading of the keys. It is replaced whole, so no token verified under a revoked key lingers."""

    stamp: int | None
    keys: dict[str, Key]
    gateway_key: GatewayKey | None
    verified: dict[str, Identity] = field(default_factory=dict)
    is_overdue: bool = False  # A check has waited in vain for the reading that replaces this one.


class Keyring:
    def __init__(self, database: Database, stamp: Path) -> None:
        self._database = database
        self._stamp = stamp
        self.agents_seen: set[str] = set()  # Revoked agents stay, since they may have calls under way.
        self._reloading = threading.Lock()
        self._starting = threading.Lock()
        self._reading: Future[None] | None = None
        database.news.subscribe(_TOPIC, lambda _: self.reload())
        self.reload()

    @property
    def digest(self) -> str:
        """A digest of the keys in force here, by which replicas see whether they agree."""
        return _digest(self._loaded.keys)

    @property
    def keys(self) -> list[Key]:
        return list(self._current(even_if_stale=True).keys.values())

    @property
    def gateway_key(self) -> GatewayKey | None:
        return self._current(even_if_stale=True).gateway_key

    def identify(self, token: str, *, even_if_stale: bool = False) -> Identity:
        """With `even_if_stale`, the last known keys serve when the database cannot be read."""
        loaded = self._current(even_if_stale)
        if (identity := loaded.verified.get(token)) is None:
            identity = _verify(token, loaded.keys)
            if len(loaded.verified) < _MOST_REMEMBERED:
                loaded.verified[token] = identity
        if identity.expires <= time.time():
            raise BadToken(_EXPIRED)
        return identity

    def issue(self, name: str, role: Role, lifetime: timedelta | None, log: Log, by: str) -> tuple[Key, str]:
        """A name may hold several tokens of one role, so that one can be replaced with no gap.

        A token without a lifetime stands until it is revoked.
        """
        if not TOKEN_NAME.fullmatch(name):
            raise BadName("A token's name is up to 64 letters, digits, `_`, `-`, `.` or `@`.")
        with self._database.writing() as session:
            if other := session.exec(select(Key).where(Key.name == name, Key.role != role)).first():
                raise BadName(f"`{name}` already names a token with the role {other.role}.")
            key, token = _mint(session, name, role, lifetime)
            self._add(session, key, log, by)
        self._announce()
        return key, token

    def issue_first(self, roles: Iterable[Role], lifetime: timedelta, log: Log) -> dict[str, str]:
        """Issue a token named after each role, if there is no token yet. Only one replica gets them."""
        tokens: dict[str, str] = {}
        if not (self.keys and self.gateway_key):
            with self._database.writing() as session:
                GatewayKey.stored_or_new(session)  # A home from release 0.1 has tokens, but no such key.
                self._database.news.tell(session, _TOPIC)
                for role in () if session.exec(select(Key)).first() else roles:
                    key, tokens[role.value] = _mint(session, role.value, role, lifetime)
                    self._add(session, key, log, "first start")
            self._announce()
        return tokens

    def revoke(self, name_or_id: str, by: str) -> list[TokenRecord]:
        """Returns the records for the caller to log: a failing log must not keep a token alive."""
        with self._database.writing() as session:
            keys = session.exec(select(Key).where(or_(Key.name == name_or_id, Key.id == name_or_id))).all()
            for key in keys:
                session.delete(key)
            self._database.news.tell(session, _TOPIC)
        self._announce()
        return [_entry("token_revoked", key, by) for key in keys]

    def reload(self) -> None:
        with self._reloading:  # An older reading must never replace a newer one.
            stamp = self._read_stamp()  # It is read first, so a change in between is seen next time.
            with self._database.reading() as session:
                keys = session.exec(select(Key).order_by(col(Key.issued_at)))
                self._loaded = _Loaded(stamp, {key.id: key for key in keys}, GatewayKey.stored(session))
            self.agents_seen = self.agents_seen | {
                key.name for key in self._loaded.keys.values() if key.role == Role.AGENT
            }

    def _add(self, session: Session, key: Key, log: Log, by: str) -> None:
        session.add(key)
        self._database.news.tell(session, _TOPIC)
        log.write(_entry("token_issued", key, by))

    def _current(self, even_if_stale: bool) -> _Loaded:
        if self._read_stamp() != self._loaded.stamp:
            try:
                self._await_reload(_URGENT_PATIENCE if even_if_stale else _PATIENCE)
            except StateUnavailable:
                if not even_if_stale:
                    raise
        return self._loaded

    def _await_reload(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        # A reading that is already under way may have begun before the latest change.
        while (loaded := self._loaded).stamp != self._read_stamp():
            with self._starting:
                if self._reading is None or self._reading.done():
                    self._reading = background.submit("keys", self.reload)
                reading = self._reading
            try:
                reading.result(0 if loaded.is_overdue else deadline - time.monotonic())
            except TimeoutError:
                loaded.is_overdue = True
                raise self._database.failure("the tokens cannot be read in time") from None

    def _read_stamp(self) -> int | None:
        if self._database.is_shared:  # Replicas are told of changes, so they need no stamp.
            return None
        try:
            return self._stamp.stat().st_mtime_ns
        except OSError:
            return None

    def _announce(self) -> None:
        if not self._database.is_shared:
            self._stamp.touch(mode=0o600)
            moment = time.time_ns()  # The file system's own clock is too coarse to tell two changes apart.
            os.utime(self._stamp, ns=(moment, moment))
        # The change is committed, so the next check reads it, as does a replica when it reconnects.
        with suppress(StateUnavailable):
            self.reload()
            if self._database.is_shared:
                replicas.wait_until_all_have(self._database, "keys", _stored_digest)


def _mint(session: Session, name: str, role: Role, lifetime: timedelta | None) -> tuple[Key, str]:
    private = ec.generate_private_key(ec.SECP256R1())
    public = private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    issued = now()
    key = Key(
        id=new_id("key"),
        name=name,
        role=role,
        public_key=public,
        issued_at=issued,
        expires_at=None if lifetime is None else issued + lifetime,
    )
    signer = private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    expiry = {"exp": key.expires_at} if key.expires_at else {}
    claims = {"sub": name, "role": role, "aud": _AUDIENCE, **expiry}
    if role is Role.AGENT:
        claims[KEY_CLAIM] = GatewayKey.stored_or_new(session).public
    return key, jwt.encode(claims, signer, _ALGORITHM, headers={"kid": key.id})


def _digest(key_ids: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(key_ids)).encode()).hexdigest()[:16]


def _stored_digest(session: Session) -> str:
    return _digest(session.exec(select(Key.id)))


def _verify(token: str, keys: dict[str, Key]) -> Identity:
    if len(token) > _LONGEST_TOKEN:
        raise BadToken(_UNKNOWN)
    try:
        key = keys[jwt.get_unverified_header(token)["kid"]]
        # A prebuilt key and a single algorithm: a token cannot choose how it is checked.
        public = jwk.construct(key.public_key, _ALGORITHM)
        required = {"require_exp": key.expires_at is not None, "require_aud": True}
        jwt.decode(token, public, algorithms=[_ALGORITHM], audience=_AUDIENCE, options=required)
    except ExpiredSignatureError:
        raise BadToken(_EXPIRED) from None
    except (JOSEError, KeyError, TypeError, ValueError, RecursionError):
        raise BadToken(_UNKNOWN) from None
    return Identity(key.name, Role(key.role), key.expires_at.timestamp() if key.expires_at else math.inf)


def _entry(event: Literal["token_issued", "token_revoked"], key: Key, by: str) -> TokenRecord:
    return TokenRecord(kind="admin", event=event, token_id=key.id, name=key.name, role=key.role, by=by)
