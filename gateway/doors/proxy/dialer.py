"""From a host to a connection: resolve once, check every address, and dial only those.

The checks come after the policy has let a call through, and can only refuse more.

- A look-up is a way out too, so nothing is resolved before the call is recorded and let through.
- The gateway's own ports are never reached.
- An address that is not public is reached only if an entry that matches the call names the host that was
  asked for. A name counts when it is written out in full: whoever owns one name under `*.example.com`
  can point it anywhere. An approval names nothing.
- An address that a deny names is not reached by way of a name.
"""

import asyncio
import errno
import socket
from collections.abc import Awaitable, Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import chain, zip_longest

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import Caller, until
from gateway.doors.proxy.destination import Address, address_in, evident_address, unmapped
from gateway.doors.services import Services
from gateway.policy import Policy, Verdict, decide, names_host

_LOOK_UP_SECONDS = 15
_LOOK_UPS_AT_ONCE = 16
_MOST_TRIED = 4
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Multicast, protocol assignments and Azure's host agent: `is_global` is true of some or all of each.
_NOT_PUBLIC = tuple(map(ip_network, ("224.0.0.0/4", "192.0.0.0/24", "168.63.129.16/32")))


def may_reach(call: Call, addresses: Iterable[Address], policy: Policy) -> bool:
    """Whether the policy lets `call` go to the addresses that its host resolves to."""
    all_public = True
    for address in addresses:
        direct = replace(call, host=str(address))
        decision = decide(direct, policy)
        if decision.verdict is Verdict.DENY and (decision.report or names_host(direct, policy)):
            return False
        all_public = all_public and is_public(address)
    return all_public or names_host(call, policy)


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not any(address in network for network in _NOT_PUBLIC)
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if address.sixtofour:
        return is_public(address.sixtofour)
    return address.is_global and address in _GLOBAL_UNICAST


def is_this_machine(address: Address) -> bool:
    if address.is_loopback or address.is_unspecified:
        return True
    family = socket.AF_INET6 if isinstance(address, IPv6Address) else socket.AF_INET
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.bind((str(address), 0))  # Only our own address can be bound, and nothing is sent.
    except OSError as error:
        return error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
    return True


class Dialer:
    def __init__(self, services: Services, agents_ports: Collection[int]) -> None:
        self.policy = services.pipeline.policy
        self._alerts = services.alerts
        self._operator_port = services.settings.listen.operator_port
        self._own_ports = {self._operator_port, *agents_ports}
        # It has threads of its own, so that slow names cannot hold up the work of other doors.
        self._resolver = ThreadPoolExecutor(_LOOK_UPS_AT_ONCE, "resolver")

    def close(self) -> None:
        self._resolver.shutdown(wait=False, cancel_futures=True)

    async def checked_addresses(self, call: Call) -> list[Address]:
        address = address_in(call.host or "")
        addresses = [address] if address else (await self._resolve(call.host or ""))[:_MOST_TRIED]
        if refusal := self.objection(call, addresses):
            raise refusal
        if not (await self._database_addresses(call.port)).isdisjoint(addresses):
            raise self._report_and_refuse(call, "the database")
        return addresses

    def objection(self, call: Call, addresses: list[Address]) -> Refusal | None:
        if call.port in self._own_ports and any(map(is_this_machine, addresses)):
            if call.port != self._operator_port:
                return Refusal(Code.DENIED, "The gateway is reached directly, not through its own proxy.")
            return self._report_and_refuse(call, "the operator's listener")
        if not may_reach(call, addresses, self.policy()):
            return Refusal(Code.DENIED, "This host's address is private or closed to you. Nothing was sent.")
        return None

    def _report_and_refuse(self, call: Call, what: str) -> Refusal:
        text = f"{call.agent} tried to reach {what} as {call.host}, and was denied."
        self._alerts.report("guard_touched", text, call.agent)
        return Refusal(Code.DENIED, "This is not available to the agent.")

    async def _database_addresses(self, port: int | None) -> set[Address]:
        """They are looked up each time, since a failover moves them. The built-in rule knows only names."""
        hosts = [host for host, at in self.policy().builtin.protected.database if at == port]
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


class HostAddresses:
    """The addresses of one call's host. They are kept, since a later policy may close them."""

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
