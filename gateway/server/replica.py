"""What a gateway does because it is a replica: it keeps its lease, and follows what the others post."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from gateway.base.background import Ticker
from gateway.server.parts import Parts
from gateway.server.watchdog import kill_as_asked
from gateway.state.alerts.raising import Alerts
from gateway.state.database import StateUnavailable
from gateway.state.membership import Membership, Peer
from gateway.state.watchdog_bulletins import PostedOrders

_LOOK_SECONDS = 0.2
_ADOPT_SECONDS = 10
_ROLL_OUT_SECONDS = 60  # Policies may differ for this long without an alert.


@contextmanager
def serving_as_replica(parts: Parts, agents_loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    """In the block, a replica holds its lease as long as the database answers. Raises StateUnavailable."""
    if (membership := parts.membership) is None:
        yield
        return

    def lost(why: str) -> None:
        # A kill could no longer reach what is under way.
        asyncio.run_coroutine_threadsafe(parts.in_flight.cut_sent(), agents_loop)
        text = f"The replica `{membership.name}` has lost the database, and refuses calls: {why}"
        parts.alerts.report("lease_lost", text)

    parts.doors.regrounding.compactions.follow(agents_loop.call_soon_threadsafe)
    wardens = parts.switch.wardens
    membership.on_lost = lost
    membership.facts["keys"] = lambda: parts.keyring.digest
    membership.facts["policy"] = lambda: parts.policy.current.hash
    membership.facts["wardens"] = wardens.first_hand
    membership.facts["outside_calls"] = parts.sandboxes.outside_calls

    def overhear() -> None:
        wardens.overhear(peer.facts.get("wardens", {}) for peer in membership.peers)
        parts.sandboxes.overhear(peer.facts.get("outside_calls", {}) for peer in membership.peers)

    membership.after_beat.append(overhear)
    chores = _Chores(parts, membership)
    with closing(membership):
        membership.start()
        with closing(Ticker("replica", _LOOK_SECONDS, chores.run)):
            yield


class _Chores:
    """Work that may wait for a writer's turn, and so cannot run on the thread that keeps the lease."""

    def __init__(self, parts: Parts, membership: Membership) -> None:
        self._parts = parts
        self._membership = membership
        self._orders = PostedOrders(parts.database)
        self._policies = PolicyDrift(membership.name, parts.alerts)
        self._adopted_at = time.monotonic()

    def run(self) -> None:
        with suppress(StateUnavailable):  # The end of the lease reports an outage.
            if self._membership.holds_lease():
                self._parts.nudges.include(self._orders.nudges.value)
                kill_as_asked(self._parts, self._orders.take_kills())
                self._policies.compare(self._membership.peers, time.monotonic())
                self._parts.approvals.give_back_unsent()
                self._adopt_messages()

    def _adopt_messages(self) -> None:
        if time.monotonic() - self._adopted_at > _ADOPT_SECONDS:
            self._adopted_at = time.monotonic()
            self._parts.outbox.adopt()


class PolicyDrift:
    """Alerts when the replicas' policies differ for longer than a roll-out. Only the first by name does."""

    def __init__(self, replica: str, alerts: Alerts) -> None:
        self._replica = replica
        self._alerts = alerts
        self._due: float | None = None

    def compare(self, peers: list[Peer], moment: float) -> None:
        hashes = {
            peer.name: peer.facts["policy"] for peer in peers if peer.answering and "policy" in peer.facts
        }
        if len(set(hashes.values())) <= 1:
            self._due = None
        elif self._due is None:
            self._due = moment + _ROLL_OUT_SECONDS
        elif moment >= self._due and min(hashes) == self._replica:
            self._due = None
            listed = ", ".join(f"{name} has {policy[:12]}" for name, policy in hashes.items())
            text = f"The replicas' policies differ, so a verdict depends on which one is asked: {listed}."
            self._alerts.report("policies_differ", text, about=listed)
