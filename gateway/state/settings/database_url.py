"""The `database` setting: whether it is a PostgreSQL URL, and where it leads."""

import os
import re
from itertools import cycle
from urllib.parse import parse_qsl, unquote

from gateway.base.credentials import DATABASE_URL

_HOST_AND_PORT = re.compile(r"(\[.*\]|[^:]*)(?::(.*))?")
_DATABASE_PORT = 5432


def checked_database_url(text: str) -> str:
    """The error messages must not quote the text, which holds a password."""
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("expected a URL that starts with postgresql://; leave it out for SQLite")
    if not DATABASE_URL.fullmatch(text) or re.search(r"\s|%(?![0-9A-Fa-f]{2})", text):
        raise ValueError("in a user or password, write @ as %40, / as %2F, % as %25 and a space as %20")
    return text


def database_addresses(url: str) -> tuple[tuple[str, int], ...]:
    """The hosts and ports that libpq may connect to. A Unix socket has neither."""
    authority = re.split("[/?]", url.partition("://")[2].rpartition("@")[2])[0]
    written = [found.groups("") for found in map(_HOST_AND_PORT.fullmatch, authority.split(",")) if found]
    given = dict(parse_qsl(url.rpartition("@")[2].partition("?")[2]))

    def listed(key: str, in_authority: str = "") -> list[str]:
        return unquote(given.get(key) or in_authority or os.environ.get(f"PG{key.upper()}", "")).split(",")

    ports = listed("port", ",".join(port for _, port in written))
    return tuple(
        (host.strip("[]"), int(port) if port.isdecimal() else _DATABASE_PORT)
        for hosts in (listed("host", ",".join(host for host, _ in written)), listed("hostaddr"))
        for host, port in zip(hosts, cycle(ports))
        if host and not host.startswith(("/", "@"))
    )
