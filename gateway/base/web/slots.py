"""Who holds a listener's connections, and which of them gives way to a newcomer.

All listeners share one table of file descriptors, so each has a bound. A bound alone would let whoever
reaches it first lock everyone else out. So a connection is safe only while we work on a request of a caller
with a token. Whenever it is the client's turn (a handshake, a head, a body, an unread reply or silence), the
connection can be dropped, and the holder with the most such connections loses its oldest.
"""

from collections import Counter
from ipaddress import IPv6Address, ip_address
from typing import Protocol

_SPARE_SHARE = 8


class Occupant(Protocol):
    def drop(self) -> None: ...


class Slots:
    """It is used on one event loop only. A holder is a token's name, or else where a client comes from."""

    def __init__(self, most: int) -> None:
        """One caller may have `most` requests in progress. The slots beyond those are left for the others."""
        self.most = most
        self.capacity = most + max(1, most // _SPARE_SHARE)
        self.requests: Counter[str] = Counter()  # Those in progress, by the token's name.
        self._holders: dict[Occupant, str | None] = {}  # It is None for one that cannot be dropped.
        self._droppable: dict[str, dict[Occupant, None]] = {}  # By holder, oldest first.

    @property
    def occupants(self) -> list[Occupant]:
        return list(self._holders)

    def take(self, newcomer: Occupant, holder: str) -> bool:
        """False if every slot has a request that we are working on."""
        if len(self._holders) >= self.capacity:
            if not self._droppable:
                return False
            largest = max(self._droppable.values(), key=len)
            oldest = next(iter(largest))
            self.release(oldest)
            oldest.drop()
        self._holders[newcomer] = None
        self.expose(newcomer, holder)
        return True

    def protect(self, occupant: Occupant) -> None:
        if (holder := self._holders.get(occupant)) is not None:
            self._holders[occupant] = None
            del self._droppable[holder][occupant]
            if not self._droppable[holder]:
                del self._droppable[holder]

    def expose(self, occupant: Occupant, holder: str) -> None:
        """Make it droppable, as the last in line of that holder's connections."""
        if occupant in self._holders:
            self.protect(occupant)
            self._holders[occupant] = holder
            self._droppable.setdefault(holder, {})[occupant] = None

    def release(self, occupant: Occupant) -> None:
        self.protect(occupant)
        self._holders.pop(occupant, None)


def source_of(host: str) -> str:
    """The holder for a client without a token. One machine can use all of loopback, or of an IPv6 /64."""
    address = ip_address(host)
    if address.is_loopback:
        return "from loopback"
    return f"from {address.packed[:8].hex() if isinstance(address, IPv6Address) else address}"
