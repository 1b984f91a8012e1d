"""The calls that are under way, so that they can be cut wherever they have got to.

A kill cuts every call of its agent. A call that stays open, such as a tunnel or a stream, is also judged
again while it lasts, and is cut as soon as it would be refused.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gateway.base.latch import Latch, Stage
from gateway.base.refusal import Code, Refusal
from gateway.pipeline.attempt import Attempt
from gateway.policy import OWN_TOOL, Decision

logger = logging.getLogger(__name__)

# A token's revocation and the end of a grant's time send no signal, so open calls are looked at this often.
_REVIEW_SECONDS = 0.1


class Cut(Refusal):
    """A block was abandoned in the middle. Whatever it had sent by then may have taken effect."""

    def __init__(self, why: Refusal) -> None:
        super().__init__(why.code, why.detail, **why.facts)


@dataclass(eq=False, slots=True)
class _Flight:
    agent: str
    refused_from: Stage
    scope: asyncio.Timeout
    review: Callable[[], None]  # raises Refusal if the call may not go on
    listens: bool  # a stream that waits for news, and has no end to wait for
    is_sent: Callable[[], bool]
    cut_for: Refusal | None = None

    def cut(self, why: Refusal) -> None:
        if self.cut_for is None:
            self.cut_for = why
            self.scope.reschedule(0)


def refused_from(attempt: Attempt, decision: Decision) -> Stage:
    """Isolation spares only a read that stays on the agent's own machine, and the gateway's own tools."""
    stays = attempt.forward is None and not attempt.call.host and not decision.remote
    is_spared = OWN_TOOL in decision.rules or (stays and decision.classes == ("read",))
    return Stage.HALT if is_spared else Stage.ISOLATE


def stopped() -> Refusal:
    return Refusal(Code.STOPPED, "The operator has paused this agent. The call did not run.")


class InFlight:
    """Used on the agents' event loop only."""

    def __init__(self, latch: Latch, holds_lease: Callable[[], bool]) -> None:
        self._latch = latch
        self._holds_lease = holds_lease
        self._under_way: set[_Flight] = set()
        self._next_review: asyncio.TimerHandle | None = None

    def is_stopped(self, agent: str, stage: Stage) -> bool:
        return self._latch.order.stage_of(agent) >= stage

    def refuse_if_stopped(self, agent: str, stage: Stage) -> None:
        if self.is_stopped(agent, stage):
            raise stopped()
        if not self._holds_lease():  # there may be a kill that this replica has not heard of
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot take calls just now. It did not run.")

    @asynccontextmanager
    async def flight(
        self,
        agent: str,
        stage: Stage,
        *,
        review: Callable[[], None] = lambda: None,
        listens: bool = False,
        is_sent: Callable[[], bool] = lambda: True,
    ) -> AsyncIterator[None]:
        """Run a block, and abandon it with `Cut` once the agent is stopped at `stage` or `review` refuses."""
        self.refuse_if_stopped(agent, stage)
        flight = _Flight(agent, stage, asyncio.timeout(None), review, listens, is_sent)
        self._under_way.add(flight)
        self._review_later()
        try:
            async with flight.scope:
                yield
        except TimeoutError:
            if flight.cut_for is None or not flight.scope.expired():
                raise
            raise Cut(flight.cut_for) from None
        finally:
            self._under_way.discard(flight)

    def review(self) -> None:
        """Cut each open call that would be refused now."""
        for flight in self._under_way:
            try:
                flight.review()
            except Refusal as refusal:
                flight.cut(refusal)
            except Exception:
                logger.exception("An open call could not be judged again.")
                flight.cut(Refusal(Code.DENIED, "This call could not be judged."))

    async def cut(self) -> int:
        """Returns once every call that the latch forbids has let go of its upstream."""
        order = self._latch.order
        return await self._cut({f for f in self._under_way if order.stage_of(f.agent) >= f.refused_from})

    async def cut_sent(self) -> int:
        """When the lease ends. Any other call is refused before it is sent, and keeps its approval."""
        return await self._cut({flight for flight in self._under_way if flight.is_sent()})

    async def cut_if_only_listening(self) -> None:
        """While a call is under way, its server may need such a stream to ask the client something."""
        if all(flight.listens for flight in self._under_way):
            await self.cut_all()

    async def cut_all(self) -> int:
        return await self._cut(set(self._under_way))

    async def _cut(self, forbidden: set[_Flight]) -> int:
        for flight in forbidden:
            flight.cut(stopped())
        while forbidden & self._under_way:  # noqa: ASYNC110 (they end within a few turns of the loop)
            await asyncio.sleep(0.001)
        return len(forbidden)

    def _review_later(self) -> None:
        if self._next_review is None and self._under_way:
            self._next_review = asyncio.get_running_loop().call_later(_REVIEW_SECONDS, self._on_timer)

    def _on_timer(self) -> None:
        self._next_review = None
        self.review()
        self._review_later()
