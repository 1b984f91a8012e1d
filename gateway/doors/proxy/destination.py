"""Where a request wants to go. A host is given one spelling here, and everything after uses that one."""

import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import unquote_to_bytes

from yarl import URL

from gateway.base.web.problem import Problem

Address = IPv4Address | IPv6Address

_URL = re.compile(rb"http://([^/?#]*)([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_AUTHORITY = re.compile(rb"(?:\[([0-9A-Fa-f:.]+)\]|([^:@\[\]]{1,1024}))(?::([0-9]{1,5})?)?")
_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_NUMBER = re.compile("[0-9]+|0x[0-9a-f]*")


@dataclass(frozen=True, slots=True)
class Destination:
    host: str
    port: int

    @classmethod
    def parse(cls, authority: bytes, default_port: int = 0) -> "Destination":
        if found := _AUTHORITY.fullmatch(authority):
            port = int(found[3] or default_port)
            with suppress(ValueError, OSError):
                host = str(unmapped(IPv6Address(found[1].decode()))) if found[1] else _host(found[2])
                if 0 < port < 65536:
                    return cls(host, port)
        raise Problem(400, "bad_destination", "The destination is not a host and a port, with no user name.")

    @property
    def authority(self) -> str:
        """The host and port as a Host header gives them."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == 80 else f"{host}:{self.port}"


def split_url(url: bytes) -> tuple[Destination, bytes, bytes]:
    """The destination, path and query of a plain request."""
    if not (found := _URL.fullmatch(url)):
        detail = "This is a forward proxy. Send a whole http:// URL, or CONNECT for anything else."
        raise Problem(400, "bad_destination", detail)
    return Destination.parse(found[1], 80), found[2], found[3] or b""


def address_in(host: str) -> Address | None:
    """Returns None for a host that is a name."""
    with suppress(ValueError):
        return ip_address(host)
    return None


def evident_address(host: str) -> Address | None:
    """Where a host leads, if that shows without a look-up."""
    return IPv4Address("127.0.0.1") if f".{host}".endswith(".localhost") else address_in(host)


def unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _host(written: bytes) -> str:
    host = unquote_to_bytes(written).decode()
    if not host.isascii():
        host = URL.build(host=host).raw_host or ""
    host = host.lower().removesuffix(".")
    if not _NAME.fullmatch(host):
        raise ValueError("not a host name")
    if _NUMBER.fullmatch(host.rpartition(".")[2]):
        # inet_aton only parses, and knows the forms that resolvers accept: 127.1, 0x7f.1, 2130706433.
        return socket.inet_ntoa(socket.inet_aton(host))
    return host
