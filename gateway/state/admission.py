"""Who may speak to a listener, and what they are told of a failure.

Loopback is not authentication, since any page in a browser can reach it. So every request needs a token.
"""

import binascii
import logging
from base64 import b64decode
from collections.abc import Collection
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from gateway.base import background
from gateway.base.refusal import Refusal
from gateway.base.role import Identity
from gateway.base.web import connection
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem, quoted
from gateway.state.database import StateUnavailable
from gateway.state.keys import BadToken, Keyring

logger = logging.getLogger(__name__)

TOKEN_HEADER = "anchorgate-token"  # for a client whose Authorization header is taken by a login of its own


def check_site(exchange: Exchange, names: Collection[str]) -> None:
    """Refuse what a web page sends from elsewhere, also under a name that it has rebound to our address."""
    host = exchange.headers.get("host", "")
    name = _name_in(host)
    if name is not None and name not in names:
        raise Problem(403, "bad_host", f"This gateway does not answer to the name {quoted(host)}.")
    origin = exchange.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
        raise Problem(403, "bad_origin", "Requests from other sites are refused.")


@lru_cache(maxsize=64)
def _name_in(host: str) -> str | None:
    """None for `localhost` and for an address, neither of which a stranger's DNS can rebind."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return host
    try:
        ip_address(name)
    except ValueError:
        return None if name == "localhost" else name
    return None


def presented_token(exchange: Exchange) -> str:
    """Bearer, or wherever else an existing tool already puts its API key."""
    if token := exchange.headers.get(TOKEN_HEADER):
        return token
    scheme, _, value = exchange.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        return basic_secret(value)
    return value.strip() or scheme or exchange.headers.get("x-api-key") or exchange.headers.get("api-key", "")


def basic_secret(encoded: str) -> str:
    """The password of Basic credentials. With no password, the user name."""
    try:
        user, _, password = b64decode(encoded.encode("latin-1")).decode("latin-1").partition(":")
    except binascii.Error:
        return ""
    return password or user


def identify(token: str, keyring: Keyring, *, even_if_stale: bool = False) -> Identity:
    """From here on the request's connection, and the work that it causes, count as this caller's."""
    if not token:
        raise Problem(401, "unauthenticated", "Send a token as `Authorization: Bearer …`.")
    try:
        identity = keyring.identify(token, even_if_stale=even_if_stale)
    except BadToken as error:
        raise Problem(401, "unauthenticated", str(error)) from None
    except StateUnavailable:
        raise Problem(503, "state_unavailable", "The gateway cannot check tokens just now.") from None
    connection.credit(identity)
    background.caller.set(identity.name)
    return identity


def forbidden(identity: Identity) -> Problem:
    return Problem(403, "forbidden", f"A token with the role {identity.role} cannot do this.")


def token_in_call() -> Problem:
    return Problem(400, "token_in_call", "The call holds your gateway token, which is never passed on.")


def as_problem(error: Exception) -> Problem:
    """The detail of our own faults goes to the operator's console, and not to the caller."""
    match error:
        case Problem():
            return error
        case Refusal():
            return Problem.of(error)
        case StateUnavailable():
            return Problem(503, "state_unavailable", "The gateway cannot look that up just now.")
    logger.error("A request failed.", exc_info=error)
    return Problem(500, "internal_error", "The gateway failed to handle the request.")
