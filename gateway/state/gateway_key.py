"""The key pair by which agents know their gateway. Each agent's token names its public half.

It is kept in the database with the tokens, so replicas share it and a backup restores it. Whoever reads the
private half can answer in the gateway's name, but gets no token from it.
"""

from base64 import urlsafe_b64encode

from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from sqlmodel import Session

from gateway.client.sealing import EXPONENT, KEY_BYTES, KEY_CLAIM
from gateway.state.tables import GatewayKeyRow

_ID = "gateway"
_OAEP = padding.OAEP(padding.MGF1(SHA256()), SHA256(), None)


class GatewayKey:
    def __init__(self, pem: str) -> None:
        # We made the key ourselves, and checking its primes again would cost every command 50 ms.
        private = load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
        assert isinstance(private, rsa.RSAPrivateKey)
        self._private = private
        modulus = private.public_key().public_numbers().n.to_bytes(KEY_BYTES)
        self.public = urlsafe_b64encode(modulus).decode().rstrip("=")

    @classmethod
    def stored(cls, session: Session) -> "GatewayKey | None":
        row = session.get(GatewayKeyRow, _ID)
        return cls(row.private_key) if row else None

    @classmethod
    def stored_or_new(cls, session: Session) -> "GatewayKey":
        """The session must be a writing one. Writers take turns, so replicas end up with the same key."""
        if key := cls.stored(session):
            return key
        private = rsa.generate_private_key(EXPONENT, 8 * KEY_BYTES)
        pem = private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
        session.add(GatewayKeyRow(id=_ID, private_key=pem))
        return cls(pem)

    @property
    def claims(self) -> dict[str, str]:
        return {KEY_CLAIM: self.public}

    def decrypt(self, sealed: bytes) -> bytes:
        """Raises ValueError for what was not encrypted to this key."""
        return self._private.decrypt(sealed, _OAEP)
