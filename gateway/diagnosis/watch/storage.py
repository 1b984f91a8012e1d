"""What a live watchdog works on: one home's files here, or the replicas' database in `postgres`.

The watchdog's logic is the same for both. A `Storage` only says where the records and the orders are, which
gateways fail to answer, and whether this watchdog is the one on duty.
"""

import http.client
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gateway.base.background import Periodic
from gateway.base.home import Home
from gateway.log import LogUnavailable, verify
from gateway.log.activity import Activity
from gateway.log.follow import FileSource, Source
from gateway.log.heads import own_keys
from gateway.log.verification import Sound
from gateway.state.watchdog_orders import HomeOrders, Orders

THIS_GATEWAY = "gateway"

_PROBE_SECONDS = 5.0  # This is the longest pause between two probes, and the time that one may take.
_REREAD_SECONDS = 7 * 86400  # A disk's own damage does not change an archive's ctime.


class Outage(NamedTuple):
    key: str  # It names what has failed, and is the same for as long as the outage lasts.
    what: str
    since: float
    is_overdue: bool = True  # It has lasted long enough to be told.


class Storage(ABC):
    """The methods that are not abstract suit a storage that has one watchdog, and cannot be lost."""

    orders: Orders
    patience: float  # A gateway may fail to answer for this many seconds before that is told.
    is_on_duty = True
    stands_by = False  # Another watchdog is on duty. While the storage is out of reach, neither is true.
    own_outage: Outage | None = None  # This is set while the storage is out of reach.
    reported_damage: object = None  # This changes when a gateway reports damage to its own log.

    @abstractmethod
    def source(self, *, wait: bool) -> Source:
        """Return the records. With `wait`, they include all that was written before now."""

    @abstractmethod
    def log_fault(self) -> str | None:
        """Verify the whole log, and return the first problem. It blocks, so another thread calls it."""

    @abstractmethod
    def outages(self, *, wait: bool) -> list[Outage] | None:
        """Return every gateway that fails to answer, or None if there is no fresh answer."""

    @abstractmethod
    def note_own_death(self) -> Outage:
        """Describe the end of the gateway that started this watchdog."""

    def log_paths(self) -> tuple[Path, ...]:
        """`log_fault` reads nothing else, unless this is empty."""
        return ()

    def is_quiet(self) -> bool:
        """Whether nothing has been recorded for a while. If so, asking costs next to nothing."""
        return False

    def connected(self) -> AbstractContextManager[None]:
        """Enclose a round. If the storage is lost, the block and the duty end, and `own_outage` is set."""
        return nullcontext()

    def claim_duty(self, *, wait: bool) -> bytes | None:
        """Go on duty if nobody is. Return a predecessor's state, if this watchdog must go on from that."""
        return None

    def share_state(self, state: bytes) -> None:
        """Leave the state where a successor on another host would find it."""
        return

    def close(self) -> None:
        return None


class HomeStorage(Storage):
    """A home that is alone. The watchdog that holds its lock is always on duty."""

    def __init__(self, home: Home, patience: float) -> None:
        self.orders = HomeOrders(home)
        self._home = home
        self.patience = patience
        self._probe = Periodic(lambda: gateway_fault(home))
        self._sound: Sound = {}
        self._sound_until = 0.0
        self._silent_since: float | None = None
        self._activity = Activity(home.log)

    def log_paths(self) -> tuple[Path, ...]:
        return self._home.log, self._home.log_key, *filter(Path.exists, [self._home.archive])

    def is_quiet(self) -> bool:
        self._activity.look()
        return self._activity.is_quiet

    def source(self, *, wait: bool) -> Source:
        return FileSource(self._home.log)

    def log_fault(self) -> str | None:
        if time.monotonic() >= self._sound_until:
            self._sound, self._sound_until = {}, time.monotonic() + _REREAD_SECONDS
        return log_fault(self._home, self._sound)

    def outages(self, *, wait: bool) -> list[Outage] | None:
        if (ended := self._probe.poll(wait=wait)) is None:
            return None
        fault, now = ended.exception() or ended.result(), time.time()
        self._probe.due = now + min(_PROBE_SECONDS, self.patience / 3)
        since = self._silent_since = (self._silent_since or now) if fault else None
        if since is None:
            return []
        return [
            Outage(THIS_GATEWAY, f"The gateway has stopped: {fault}", since, now - since >= self.patience)
        ]

    def note_own_death(self) -> Outage:
        return Outage(THIS_GATEWAY, "The gateway's process ended without being shut down", time.time())


def log_fault(home: Home, sound: Sound | None = None) -> str | None:
    """Return the first problem that `log verify` would find in the home's own files."""
    try:
        keys = own_keys(home.log_key)
    except (LogUnavailable, OSError) as error:
        return str(error)
    if not keys and not home.log.exists():
        return None  # Nothing has ever been written.
    problems = verify(home.log, keys=keys, sound=sound).problems
    return str(problems[0]) if problems else None


def gateway_fault(home: Home) -> str | None:
    """Say how the home's gateway fails to answer. A shutdown removes its address, and is no fault."""
    if (url := home.announced("agent")) is None:
        return None
    try:
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=_PROBE_SECONDS)) as connection:
            connection.request("GET", "/healthz")
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException) as error:
        return f"{url} does not answer ({error})"
    return None if status == 200 else f"{url} answers {status}"
