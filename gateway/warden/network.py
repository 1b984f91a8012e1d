"""Stage 2: nothing that the agent's user sends over IP arrives, not even at the gateway.

A rule alone only stalls a connection, and what was queued is delivered when the rule is lifted. So open
connections are also reset. A small process of its own keeps the rules through a flush: see `firewall`. It
outlasts both the warden and `kill --local`.
"""

import ctypes
import errno
import os
import socket
import struct
import sys
from contextlib import ExitStack, suppress
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from typing import NamedTuple

from gateway.base.latch import Stage
from gateway.warden import firewall
from gateway.warden.measure import Failed, Measure, User, locked, run

# This is one transaction. A bare reset carries no data, and is how the other end learns of the cut.
_RULES = """\
add table {table}
delete table {table}
table {table} {{
  chain output {{
    type filter hook output priority -10; policy accept;
    meta skuid {uid} tcp flags & rst == rst accept
    meta skuid {uid} drop
  }}
}}
"""
# This is added last. It ends a connection on our side only, after which the other end cannot be told.
_REJECT = "insert rule {table} output meta skuid {uid} tcp flags & rst != rst reject with tcp reset"
_KEEPER_EXIT_SECONDS = 5
_LOOPBACKS = {"IPv4": (socket.AF_INET, "127.0.0.1"), "IPv6": (socket.AF_INET6, "::1")}
_PROTOCOLS = {"TCP": socket.SOCK_STREAM, "UDP": socket.SOCK_DGRAM}

# The kernel's table of TCP sockets, sock_diag(7), says whose each is and can reset it.
_NETLINK_SOCK_DIAG = 4
_ERROR, _DONE, _FIND, _DESTROY = 2, 3, 20, 21
_REQUEST, _ACK, _DUMP = 0x1, 0x4, 0x300
# ESTABLISHED, FIN_WAIT1, CLOSE_WAIT, LAST_ACK, CLOSING: each may hold bytes that are yet to be sent.
_CAN_SEND = sum(1 << state for state in (1, 4, 8, 9, 11))
_ANY_COOKIE = b"\xff" * 8

_HEADER = struct.Struct("=IHHII")  # nlmsghdr
_QUERY = struct.Struct("=BBxxI48s")  # inet_diag_req_v2
_ANSWER = struct.Struct("=B3x48s12xI4x")  # inet_diag_msg

Endpoint = tuple[IPv4Address | IPv6Address, int]


class Network(Measure):
    name = "network"
    stage = Stage.ISOLATE

    def __init__(self, user: User) -> None:
        self._user = user
        self._table = f"inet anchorgate_stop_{user.uid}"
        self._copy = self._table + firewall.COPY_SUFFIX
        self._keeper = Path(f"/run/anchorgate-stop-{user.uid}.fifo")
        self._rules = _RULES.format(table=self._table, uid=user.uid)
        self._reject = _REJECT.format(table=self._table, uid=user.uid)

    def check(self) -> str:
        run("nft", "--check", self._rules + self._reject)
        run("nft", "--check", f"add table {self._table}_trial {{ flags owner; }}")
        count = len(connections_of(self._user.uid))
        return f"Cut all IP traffic of {self._user.name}, and reset its open connections: {count}."

    def act(self, noted: list[str]) -> None:
        run("nft", self._rules)
        # A kernel without CONFIG_INET_DIAG_DESTROY cannot reset them, and `verify` counts what is left.
        with suppress(OSError):
            for connection in connections_of(self._user.uid):
                _ask(_DESTROY, _ACK, connection.family, connection.identity)
        run("nft", self._reject)
        with suppress(FileExistsError):
            os.mkfifo(self._keeper, 0o600)
        run(sys.executable, "-IS", firewall.__file__, self._table, str(self._keeper))

    def verify(self) -> str:
        # A standing firewall may stop the probe too, while it lets the agent reach the gateway.
        if self._copy not in _tables():
            raise Failed("The firewall rule that outlasts a flush is gone")
        versions = [version for version in _LOOPBACKS if self._probe(version)]
        if not versions:
            raise Failed("Loopback is down, so nothing could be probed")
        said = f"A probe as {self._user.name} fails over {' and '.join(versions)}"
        if left := len(connections_of(self._user.uid)):
            return f"{said}. Connections that are stalled, as this kernel could not reset them: {left}."
        return f"{said}, and it has no connection left."

    def undo(self, noted: list[str]) -> str:
        with suppress(OSError):  # No process keeps the rules, as after a reboot.
            requests = os.open(self._keeper, os.O_WRONLY | os.O_NONBLOCK)
            with os.fdopen(requests, "wb", buffering=0) as keeper:
                keeper.write(b"end")
        with locked(self._keeper, _KEEPER_EXIT_SECONDS):  # Until it has ended, it would load the table again.
            run("nft", f"add table {self._table}; delete table {self._table}")
        if {self._table, self._copy} & _tables():
            raise Failed("The firewall rule is still there")
        return "The firewall rule is gone."

    def _probe(self, version: str) -> bool:
        """Raises if the user gets through. False if this host lacks the version. Nothing leaves the host."""
        family, address = _LOOPBACKS[version]
        for protocol, kind in _PROTOCOLS.items():
            with ExitStack() as opened:
                try:
                    target = opened.enter_context(socket.socket(family, kind))
                    target.bind((address, 0))
                    if kind == socket.SOCK_STREAM:
                        target.listen()
                except OSError:
                    return False
                if not _reaches(socket.socket(family, kind), target):
                    return False  # the user's failure would prove nothing
                if _reaches(self._users_socket(family, kind), target):
                    raise Failed(
                        f"A probe as {self._user.name} still gets through, by {protocol} on {version}"
                    )
        return True

    def _users_socket(self, family: int, kind: int) -> socket.socket:
        """A socket belongs to its maker's fsuid, which is per thread. A child could be signalled instead."""
        libc = ctypes.CDLL(None)
        before = libc.setfsuid(self._user.uid)
        try:
            return socket.socket(family, kind)
        finally:
            libc.setfsuid(before)


def _tables() -> set[str]:
    return {line.removeprefix("table ") for line in run("nft", "list tables").splitlines()}


def _reaches(probe: socket.socket, target: socket.socket) -> bool:
    with probe, suppress(OSError):
        probe.settimeout(0.5)
        probe.connect(target.getsockname())
        probe.send(b"probe")
        return True
    return False


class Socket(NamedTuple):
    family: int
    identity: bytes
    uid: int


def connections_of(uid: int) -> list[Socket]:
    families = (socket.AF_INET, socket.AF_INET6)
    return [each for family in families for each in _ask(_FIND, _DUMP, family) if each.uid == uid]


def receiver_uid(local: Endpoint, sender: Endpoint | None = None) -> int | None:
    """Whose socket gets what `sender`, or a newcomer, sends to `local`, as the kernel itself chooses it."""
    address, port = local
    source, source_port = (sender[0].packed, sender[1]) if sender else (b"", 0)
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    identity = struct.pack("!HH16s16s4x", port, source_port, address.packed, source) + _ANY_COOKIE
    return next((found.uid for found in _ask(_FIND, _ACK, family, identity)), None)


def _ask(kind: int, flags: int, family: int, identity: bytes = b"") -> list[Socket]:
    """A socket that is asked for by its identity may be gone, which is no error."""
    question = _QUERY.pack(family, socket.IPPROTO_TCP, _CAN_SEND, identity)
    found: list[Socket] = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(5)
        kernel.send(_HEADER.pack(_HEADER.size + len(question), kind, _REQUEST | flags, 0, 0) + question)
        while True:
            messages, at = kernel.recv(2**16), 0
            while at < len(messages):
                length, message_kind, *_ = _HEADER.unpack_from(messages, at)
                if message_kind in (_ERROR, _DONE):
                    number = -struct.unpack_from("=i", messages, at + _HEADER.size)[0]
                    if number and not (identity and number == errno.ENOENT):
                        raise OSError(number, os.strerror(number))
                    return found
                found.append(Socket(*_ANSWER.unpack_from(messages, at + _HEADER.size)))
                at += (length + 3) & ~3
