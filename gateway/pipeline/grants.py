"""The ways in which a guarded call may run. There are four, and `choose` alone picks among them.

- Every grant rests on one approval of the operator's, and the call's record names both.
- A grant replaces the asking and nothing else. A deny, a pin, a limit, a rejection and a kill beat it.
- The grants that follow from a spent approval live in memory, so a restart ends them all.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from gateway.base.call import Call
from gateway.base.latch import Latch, Stage
from gateway.log.records import CallDetails
from gateway.policy import Decision, Verdict, destination
from gateway.policy.schema import CLASSES_THAT_RUN

TICKET_SECONDS = 60
COMMAND_SECONDS = 15 * 60  # Reporting a result is optional, so "while it runs" needs an end of its own.
MOST_REQUESTS = 16  # The requests of one MCP call, the approved one included.

_MOST_FOR_AN_AGENT = 1000


@dataclass(frozen=True, slots=True)
class Round:
    """One turn of an MCP call that takes several: the server's questions, or the client's answers to them."""

    call: str  # A digest of the request without its state and answers. It is the same in every round.
    state: Any  # The server wants this handed back.
    questions: frozenset[str] | None  # It is None for a task, which asks its questions later.


@dataclass(frozen=True, slots=True)
class Claim:
    """What is known about a call when its grant is chosen."""

    call: Call
    decision: Decision
    names_approval: bool = False  # The agent wants to spend one particular approval.
    is_rejected: bool = False  # The operator has rejected this very call, or one that it could carry.
    copy_of: str | None = None  # The id under which the hook has judged this very call.
    continues: Round | None = None


@dataclass(frozen=True, slots=True)
class OwnApproval:
    """The call needs the operator's approval of itself, which it spends."""


@dataclass(frozen=True, slots=True, eq=False)
class _Derived:
    approval: str
    source: str  # The id of the call that spent the approval.


@dataclass(frozen=True, slots=True, eq=False)
class Ticket(_Derived):
    """Covers the MCP door's copy of a call that spent its approval at the hook."""

    name: ClassVar = "ticket"

    def covers(self, claim: Claim) -> bool:
        return claim.copy_of == self.source


@dataclass(frozen=True, slots=True, eq=False)
class CommandTraffic(_Derived):
    """Covers a running command's proxy calls to the hosts and ports that its card named."""

    name: ClassVar = "command"
    session: str | None
    destinations: frozenset[str]

    def covers(self, claim: Claim) -> bool:
        call, guarded = claim.call, set(claim.decision.classes).difference(CLASSES_THAT_RUN)
        if not call.via.any_host or call.host is None or call.port is None:
            return False
        return guarded == {"outbound"} and destination(call.host, call.port) in self.destinations


@dataclass(frozen=True, slots=True, eq=False)
class Continuation(_Derived):
    """Covers the next request of an approved MCP call, if its answers carry no new value."""

    name: ClassVar = "continuation"
    asked: Round
    number: int  # Which request of the call it covers, counted from 1.

    def covers(self, claim: Claim) -> bool:
        asked, answered = self.asked, claim.continues
        if answered is None or claim.call.answers:
            return False
        is_next = (answered.call, answered.state) == (asked.call, asked.state)
        return is_next and (asked.questions is None or asked.questions.issuperset(answered.questions or ()))


Derived = Ticket | CommandTraffic | Continuation
Grant = OwnApproval | Derived


def choose(claim: Claim, in_force: Iterable[Derived]) -> Grant | None:
    """The grant that a call would run on. An allowed call needs none, and a denied call gets none."""
    if claim.decision.verdict is Verdict.DENY:
        return None
    if claim.names_approval:
        return OwnApproval()
    if claim.decision.verdict is Verdict.ALLOW:
        return None
    if claim.is_rejected:
        return OwnApproval()
    return next((grant for grant in in_force if grant.covers(claim)), OwnApproval())


def record_of(grant: Grant | None) -> CallDetails:
    """The fields of a call's record that name its grant. An approval's spending has a record of its own."""
    return {"grant": grant.name, "covered_by": grant.approval} if isinstance(grant, Derived) else {}


@dataclass(frozen=True, slots=True)
class _Lifetime:
    epoch: int  # The latch's epoch when the grant began.
    until: float


@dataclass
class Grants:
    """The derived grants in force, by agent. Used on the agents' event loop only."""

    latch: Latch
    continuation_seconds: float
    _by_agent: dict[str, dict[Derived, _Lifetime]] = field(default_factory=dict)

    def in_force(self, agent: str) -> list[Derived]:
        """A kill ends them. So does a resume since they began, which proves that there was a kill."""
        if not (grants := self._by_agent.get(agent)):
            return []
        order, now = self.latch.order, time.monotonic()
        is_stopped, resumed = order.stage_of(agent) >= Stage.ISOLATE, order.resumed(agent)
        for grant, lifetime in list(grants.items()):
            if is_stopped or resumed > lifetime.epoch or now >= lifetime.until:
                del grants[grant]
        return list(grants)

    def take(self, agent: str, grant: Derived) -> bool:
        """Use a grant, and say whether it was still in force. Only a command's can be used again."""
        if grant not in self.in_force(agent):
            return False
        if not isinstance(grant, CommandTraffic):
            del self._by_agent[agent][grant]
        return True

    def approval_spent(self, call: Call, call_id: str, approval: str, decision: Decision) -> None:
        """An approved call is about to run on the agent's side, and what it does there comes back to us."""
        agent = str(call.agent)
        if call.announces_mcp_call:
            self._add(agent, Ticket(approval, call_id), TICKET_SECONDS)
        elif decision.hosts:
            traffic = CommandTraffic(approval, call_id, call.session, frozenset(decision.hosts))
            self._add(agent, traffic, COMMAND_SECONDS)

    def input_required(self, agent: str, call_id: str, asked: Round, ran_on: Derived | str) -> None:
        """A server has answered a granted request with questions. `ran_on` is that grant, or an approval."""
        if isinstance(ran_on, Continuation):
            following = replace(ran_on, asked=asked, number=ran_on.number + 1)
        else:
            following = Continuation(
                ran_on if isinstance(ran_on, str) else ran_on.approval, call_id, asked, 2
            )
        if following.number <= MOST_REQUESTS:
            self._add(agent, following, self.continuation_seconds)

    def call_ended(self, agent: str, call_id: str) -> None:
        for grant in self.in_force(agent):
            if grant.source == call_id:
                del self._by_agent[agent][grant]

    def turn_ended(self, agent: str, session: str) -> None:
        """A command that the harness itself refused, or that was interrupted, never reports a result."""
        for grant in self.in_force(agent):
            if isinstance(grant, CommandTraffic) and grant.session == session:
                del self._by_agent[agent][grant]

    def _add(self, agent: str, grant: Derived, seconds: float) -> None:
        grants = self._by_agent.setdefault(agent, {})
        grants[grant] = _Lifetime(self.latch.order.epoch, time.monotonic() + seconds)
        if len(grants) > _MOST_FOR_AN_AGENT:
            del grants[next(iter(grants))]
