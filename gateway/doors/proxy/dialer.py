"""From a host to a connection: resolve once, check every address, and dial only those.

A look-up is a way out too, so nothing here resolves before the call is recorded and let through.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from itertools import chain, zip_longest

from gateway.call import Call
from gateway.doors.proxy.destination import Address, address_in, evident_address, unmapped
from gateway.doors.proxy.reach import is_this_machine, may_reach
from gateway.pipeline import Caller, Pipeline
from gateway.policy import Policy
from gateway.refusal import Code, Refusal
from gateway.web.leaving import until

_LOOK_UP_SECONDS = 15
_LOOK_UPS_AT_ONCE = 16
_MOST_TRIED = 4


class Dialer:
    def __init__(self, pipeline: Pipeline, operator_port: int, agents_ports: Collection[int]) -> None:
        self.policy = pipeline.policy
        self._alerts = pipeline.alerts
        self._operator_port = operator_port
        self._own_ports = {operator_port, *agents_ports}
        # Threads of its own, so that slow names cannot hold up the work of other doors.
        self._resolver = ThreadPoolExecutor(_LOOK_UPS_AT_ONCE, "resolver")

    def close(self) -> None:
        self._resolver.shutdown(wait=False, cancel_futures=True)

    async def checked_addresses(self, call: Call) -> list[Address]:
        address = address_in(call.host or "")
        addresses = [address] if address else (await self._resolve(call.host or ""))[:_MOST_TRIED]
        if refusal := self.objection(call, addresses):
            raise refusal
        if not (await self._database_addresses(call.port)).isdisjoint(addresses):
            raise self._guarded(call, "the database")
        return addresses

    def objection(self, call: Call, addresses: list[Address]) -> Refusal | None:
        if call.port in self._own_ports and any(map(is_this_machine, addresses)):
            if call.port != self._operator_port:
                return Refusal(Code.DENIED, "The gateway is reached directly, not through its own proxy.")
            return self._guarded(call, "the operator's listener")
        if not may_reach(call, addresses, self.policy()):
            return Refusal(Code.DENIED, "This host's address is private or closed to you. Nothing was sent.")
        return None

    def _guarded(self, call: Call, what: str) -> Refusal:
        text = f"{call.agent} tried to reach {what} as {call.host}, and was denied."
        self._alerts.report("guard_touched", text, call.agent)
        return Refusal(Code.DENIED, "This is not available to the agent.")

    async def _database_addresses(self, port: int | None) -> set[Address]:
        """Looked up each time, since a failover moves them. The built-in rule knows only their names."""
        hosts = [host for host, at in self.policy().guard.protected.database if at == port]
        return {address for host in hosts for address in await self._resolve(host)}

    async def _resolve(self, name: str) -> list[Address]:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                found = await loop.run_in_executor(
                    self._resolver, socket.getaddrinfo, name, None, socket.AF_UNSPEC, socket.SOCK_STREAM
                )
        except OSError:
            raise unreachable("its name was not found") from None
        addresses = list(dict.fromkeys(unmapped(ip_address(each[4][0])) for each in found))
        # The two families take turns, since one of them often leads nowhere.
        preferred = [each for each in addresses if each.version == addresses[0].version]
        others = [each for each in addresses if each not in preferred]
        return [*filter(None, chain(*zip_longest(preferred, others)))]


class Route:
    """The way of one call to its host. It keeps the addresses, which a later policy may close."""

    def __init__(self, dialer: Dialer, call: Call, caller: Caller) -> None:
        self.call = call
        self._dialer = dialer
        self._caller = caller
        self._addresses = [address] if (address := evident_address(call.host or "")) else []
        self._cleared_by: Policy | None = None

    async def look_up(self) -> None:
        async with until(self._caller.gone, Refusal(Code.CALLER_GONE, "The caller left. Nothing was sent.")):
            self._addresses = await self._dialer.checked_addresses(self.call)

    async def dial(self, use: Callable[[Address], Awaitable[None]]) -> None:
        """Give `use` one address after another, for as long as it finds them unreachable."""
        for address in self._addresses[:-1]:
            try:
                return await use(address)
            except Refusal as failure:
                if failure.code is not Code.UPSTREAM_UNREACHABLE:
                    raise
        await use(self._addresses[-1])

    def objection(self) -> Refusal | None:
        policy = self._dialer.policy()
        if not self._addresses or policy is self._cleared_by:
            return None
        if (refusal := self._dialer.objection(self.call, self._addresses)) is None:
            self._cleared_by = policy
        return refusal


def unreachable(why: str) -> Refusal:
    return Refusal(Code.UPSTREAM_UNREACHABLE, f"The host cannot be reached: {why}. Nothing was sent.")
