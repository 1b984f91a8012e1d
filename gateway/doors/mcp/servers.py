"""What the policy and the pins say about MCP traffic that is no call of its own. It can only refuse.

A server is open to an agent while some call to it could run, at once or on approval. Otherwise it is closed,
and nothing passes in either direction. Open streams ask this several times a second, so it raises no alert.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import Event, upon
from gateway.doors.mcp.continuations import Questions
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.pipeline.pinning import covers, paused
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.policy.mcp_servers import possible_calls
from gateway.state.pins import Pin, Pins
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Link, Reply, Session, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_MOST_CACHED = 1000


class Access:
    def __init__(self, server: str, policy: Callable[[], Policy], pins: Pins) -> None:
        self._server = server
        self._policy = policy
        self._pins = pins
        self._cached_for: Policy | None = None
        self._possible: dict[tuple[str, str], list[tuple[Call, Decision]]] = {}

    def closed(self, agent: str, conversation: str) -> Refusal | None:
        """Why this agent has no use of the server now, if it has none."""
        policy, pins, pin = self._policy(), self._pins.standing(), None
        for call, decision in self._possible_calls(policy, agent, conversation):
            if (pin := _covering(pins, call, decision, policy)) is None:
                return None
        if pin:
            return _pinned(pin)
        decision = decide(Call(f"{self._server}.*", "mcp", agent, conversation, "tools/call"), policy)
        is_unmentioned = decision == policy.unmatched
        detail = "The policy permits no use of this server." if is_unmentioned else decision.reason
        return Refusal(Code.DENIED, detail, rules=decision.rules)

    def refuse_if_closed(self, agent: str, conversation: str) -> None:
        if refusal := self.closed(agent, conversation):
            raise refusal

    def verdict(self, call: Call) -> Verdict:
        """The policy's verdict on a call, or DENY while a pin covers it."""
        decision = decide(call, policy := self._policy())
        return Verdict.DENY if _covering(self._pins.standing(), call, decision, policy) else decision.verdict

    def _possible_calls(self, policy: Policy, agent: str, conversation: str) -> list[tuple[Call, Decision]]:
        if policy is not self._cached_for or len(self._possible) > _MOST_CACHED:
            self._cached_for, self._possible = policy, {}
        if (key := (agent, conversation)) not in self._possible:
            self._possible[key] = possible_calls(policy, self._server, agent, conversation)
        return self._possible[key]


def _covering(pins: list[Pin], call: Call, decision: Decision, policy: Policy) -> Pin | None:
    return next((pin for pin in pins if covers(pin, call, decision, policy)), None)


def _pinned(pin: Pin) -> Refusal:
    detail = f"The operator has paused {paused(pin)}. Carry on with other work."
    return Refusal(Code.PINNED, detail, until=pin.until and pin.until.isoformat())


# MERGED
# One upstream as the door uses it: its link, within the bounds of time and size.


PassOn = Callable[[Json], Awaitable[None]]

_MOST_EVENTS = 100_000  # before one answer


@dataclass(frozen=True)
class Server:
    name: str
    link: Link
    sessions: Sessions
    passed: frozenset[str]  # the agent's headers that it gets
    silence: float
    longest_call: float
    limit: int
    roots: Sequence[str] | None  # what it is told in place of a client's, or None if it gets those
    access: Access
    tasks: Tasks
    questions: Questions = field(default_factory=Questions)

    async def ready(self, session: Session, request: Message, pass_on: PassOn) -> None:
        """Whatever fails here, the request itself was not sent."""
        if self.link.is_ready(session):
            return

        async def hear(message: Json | None) -> None:
            if message is not None:
                await pass_on(message)

        known_as = session.upstream_id
        try:
            async with asyncio.timeout(2 * self.silence):  # to find the server lost, and to start again
                await self.link.ready(session, request, hear)
        except (TimeoutError, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it is busy, or did not open a session") from None
        if session.upstream_id != known_as:
            await self.sessions.save(session)

    async def ask(
        self, session: Session, request: Message, pass_on: PassOn, gone: Event, given_up: Event
    ) -> Reply:
        """`gone` is done once the client has left, and `given_up` once the answer is no longer wanted."""
        clock = asyncio.get_running_loop().time
        endless = request.method == "subscriptions/listen"
        latest, events, size = clock() + self.longest_call, 0, 0
        # A person may take long over a server's question, and `tasks/result` waits by design.
        excused = request.method == "tasks/result"

        def deadline() -> float | None:
            if given_up.done():
                return 0
            if endless and events:
                return None
            return latest if excused and not gone.done() else min(latest, clock() + self.silence)

        def wind() -> None:
            if not scope.expired():
                scope.reschedule(deadline())

        async def hear(message: Json | None) -> None:
            nonlocal events, size, excused
            if message is None:
                return wind()
            events, size = events + 1, size + len(wire.encode(message))
            if not endless and (events > _MOST_EVENTS or size > self.limit):
                raise Refusal.outcome_unknown("the server sent events without end")
            excused = "id" in message or request.method == "tasks/result"
            wind()
            await pass_on(message)

        try:
            async with asyncio.timeout_at(deadline()) as scope:
                with upon((gone, given_up), wind):
                    return await self.link.ask(session, request, hear)
        except TimeoutError:
            if given_up.done():
                raise Refusal.outcome_unknown("the client cancelled it") from None
            if scope.when() == latest:
                raise Refusal.outcome_unknown(f"it took over {self.longest_call:g} seconds") from None
            raise self._silent() from None

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.silence):
                yield
        except TimeoutError:
            raise self._silent() from None

    def _silent(self) -> Refusal:
        return Refusal.outcome_unknown(f"the server was silent for {self.silence:g} seconds")
