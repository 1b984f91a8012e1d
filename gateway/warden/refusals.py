"""What the warden will not do, whatever its settings say.

No refusal rests on anything that the agent can arrange, such as a process's name: it could then make
itself unstoppable by passing for the gateway.
"""

import os
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from gateway.warden.host import network
from gateway.warden.host.measure import User

_OUR_UNITS = ("anchorgate.service", "anchorgate-warden.service")


class Refused(Exception):
    pass


def check_roots_own(path: Path, *, secret: bool = False) -> None:
    """Nobody else may change it or any folder above it, by its name or where its links lead."""
    path = path.absolute()
    for step in (path, *path.parents, *path.resolve().parents):
        with suppress(FileNotFoundError):
            found = step.stat()
            if found.st_uid != 0 or found.st_mode & 0o022:
                raise Refused(f"{step} must belong to root, and be writable by nobody else.")
    if secret and path.exists() and path.stat().st_mode & 0o077:
        raise Refused(f"{path} must be readable by root alone.")


def target_user(name: str, gateway_uid: int | None) -> User:
    try:
        user = User.named(name)
    except KeyError:
        raise Refused(f"This host has no user `{name}`.") from None
    for uid, whose in (
        (0, "root"),
        (os.getuid(), "the warden's own user"),
        (gateway_uid, "the gateway's user"),
    ):
        if user.uid == uid:
            raise Refused(f"`{name}` is {whose}, which the warden never stops. Give the agent its own user.")
    return user


def check_service(unit: str) -> None:
    own_group = Path("/proc/self/cgroup")
    ours = own_group.read_text().replace("\n", "/").split("/") if own_group.exists() else []
    if unit in (*_OUR_UNITS, *ours):
        raise Refused(f"{unit} runs the gateway or the warden, which the warden never stops.")


def check_listener(url: str, users: list[User]) -> None:
    """Either the gateway runs as an agent's user, or an agent has taken its port to give itself orders."""
    parts = urlsplit(url)
    try:
        address = ip_address(parts.hostname or "")
    except ValueError:
        return
    if users and address.is_loopback and sys.platform == "linux":
        port = parts.port or (80 if parts.scheme == "http" else 443)
        _check_receiver(network.receiver_uid((address, port)), url, users)


def check_connection(connection: socket.socket, url: str, users: list[User]) -> None:
    """Before a byte is sent: the agent may have taken the port since `check_listener` looked."""
    ends = (connection.getpeername(), connection.getsockname())
    theirs, ours = ((ip_address(host), port) for host, port, *_ in ends)
    if users and (theirs[0].is_loopback or theirs[0] == ours[0]) and sys.platform == "linux":
        # In this order, since a connection may have no owner until it is accepted from the listener.
        for sender in (None, ours):
            _check_receiver(network.receiver_uid(theirs, sender), url, users)


def _check_receiver(uid: int | None, url: str, users: list[User]) -> None:
    for user in users:
        if user.uid == uid:
            raise Refused(
                f"What listens at {url} runs as `{user.name}`, whom the warden is to stop. "
                "Give the gateway and the agent a user each."
            )
