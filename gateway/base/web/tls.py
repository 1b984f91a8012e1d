"""TLS on the operator's listener, for the command that speaks to it, and towards upstreams."""

import re
import ssl
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# Any stranger can make us do a key exchange, and would pick a curve that costs several times as much.
# Python can name only one, and this is the one that TLS 1.3 requires of every client.
CURVE = "prime256v1"

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


class Tls(NamedTuple):
    context: ssl.SSLContext
    certificate: str  # It is our own, without its issuers.


def load(certificate: Path, key: Path) -> Tls:
    """Raises OSError. A key with a passphrase is refused, since nobody is there to type one."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.set_ecdh_curve(CURVE)
    context.load_cert_chain(certificate, key, password="")
    if (own := _CERTIFICATE.search(certificate.read_text(errors="replace"))) is None:
        raise OSError("the certificate is not in PEM form")
    return Tls(context, own[0])


def expecting(certificate: str) -> ssl.SSLContext:
    """Trusts this one certificate, under any name: on its own host the gateway is reached by address."""
    context = ssl.create_default_context(cadata=certificate)
    context.check_hostname = False
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def read_authorities(file: Path) -> str:
    """The certificates of a PEM file, without what surrounds them. A ValueError says what is wrong."""
    try:
        content = file.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    # PEM is ASCII, so this also reads a file that was saved as UTF-16 or with a byte order mark.
    found = "\n".join(_CERTIFICATE.findall(content.replace(b"\0", b"").decode("ascii", errors="ignore")))
    if not found:
        raise ValueError(f"{file} has no certificate in PEM form, which starts with -----BEGIN CERTIFICATE")
    try:
        trusting(found)
    except ssl.SSLError:
        raise ValueError(f"{file} has a certificate that is damaged") from None
    return found


@lru_cache(maxsize=64)
def trusting(authorities: str, *, and_the_systems: bool = False) -> ssl.SSLContext:
    """Trusts these in place of the system's. Each may be a root, an intermediate or a server's own."""
    context = ssl.create_default_context(cadata=authorities)
    if and_the_systems:
        context.load_default_certs()
    # Newer Pythons also ask for extensions that many a private authority lacks.
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
