"""Whether the gateway is ready for calls, and how it ends on SIGINT or SIGTERM.

1. The gateway stops being ready, and calls that wait for an approval are answered "pending".
2. For `shutdown.notice` it still takes calls, so that a load balancer has time to see that.
3. The agents' listeners close, and calls in flight have `shutdown.grace` to finish.
4. What is left is cut, and recorded as "outcome unknown" if it was sent.

A second signal goes straight to the last step. The operator's listener stays open until all is over.
"""

import asyncio
import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gateway.base.background import SingleFlight
from gateway.base.web.listener import Listener
from gateway.log import Log
from gateway.pipeline.approval_waits import ApprovalWaits
from gateway.pipeline.in_flight import InFlight
from gateway.state import health
from gateway.state.database import Database
from gateway.state.membership import Membership
from gateway.state.settings import ShutdownTerms

logger = logging.getLogger(__name__)

_REST_SECONDS = 1.0  # Anyone may ask, so asking must not be a way to keep the database busy.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL_SECONDS = 0.05


class Readiness:
    """Whether a load balancer should send calls here.

    A kill stage does not count. A stopped gateway is doing its job: it must go on answering "stopped", which
    no client retries, and recording what the agent tries.
    """

    def __init__(self, database: Database, log: Log, membership: Membership | None) -> None:
        self.is_stopping = False
        self._database = database
        self._log = log
        self._membership = membership
        self._is_writable = SingleFlight(self._try_database, _REST_SECONDS)

    async def checks(self) -> dict[str, bool]:
        """For the operator. An agent learns only whether all of them pass."""
        return {"database": bool(await self._is_writable.result()), **self._in_memory()}

    async def is_ready(self) -> bool:
        """The database is asked only if every other check passes."""
        return all(self._in_memory().values()) and all((await self.checks()).values())

    def _in_memory(self) -> dict[str, bool]:
        lease = {"lease": self._membership.holds_lease()} if self._membership else {}
        return {**lease, "log": self._log.failure is None, "serving": not self.is_stopping}

    def _try_database(self) -> bool:
        health.try_writing(self._database)
        return True


@dataclass
class Shutdown:
    _terms: Callable[[], ShutdownTerms]
    _readiness: Readiness
    _waits: ApprovalWaits
    _in_flight: InFlight
    _listeners: Sequence[Listener]
    _task: asyncio.Task[None] | None = None
    _is_urgent: bool = False

    def on_signals(self) -> None:
        for number in _SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self.begin)

    def ignore_signals(self) -> None:
        """Once the listeners have closed, one more signal must not cost the log its last checkpoint."""
        for number in _SIGNALS:
            asyncio.get_running_loop().remove_signal_handler(number)
            signal.signal(number, signal.SIG_IGN)

    def begin(self) -> None:
        self._is_urgent = self._task is not None
        self._readiness.is_stopping = True
        self._waits.close()
        self._task = self._task or asyncio.create_task(self._wind_down())

    async def _wind_down(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._terms().notice):
                while not self._is_urgent:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
        for listener in self._listeners:
            listener.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._terms().grace):
                while not self._is_urgent:
                    await self._in_flight.cut_if_only_listening()
                    await asyncio.sleep(_POLL_SECONDS)
        for listener in self._listeners:
            listener.close_soon()
        while True:  # A request that was slow to arrive may yet become a call.
            if count := await self._in_flight.cut_all():
                logger.warning("The shutdown cut %d call(s) in flight.", count)
            await asyncio.sleep(_POLL_SECONDS)
