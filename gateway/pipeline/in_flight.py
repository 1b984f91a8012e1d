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
class _Call:
    agent: str
    refused_from: Stage
    scope: asyncio.Timeout
    review: Callable[[], None]  # It raises Refusal if the call may not go on.
    listens: bool  # It is a stream that only waits for news, so it never ends by itself.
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
        self._under_way: set[_Call] = set()
        self._next_review: asyncio.TimerHandle | None = None

    def is_stopped(self, agent: str, stage: Stage) -> bool:
        return self._latch.order.stage_of(agent) >= stage

    def is_any_stopped(self) -> bool:
        return self._latch.order.refuses

    def refuse_if_stopped(self, agent: str, stage: Stage) -> None:
        if self.is_stopped(agent, stage):
            raise stopped()
        if not self._holds_lease():  # There may be a kill that this replica has not heard of.
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot take calls just now. It did not run.")

    @asynccontextmanager
    async def track(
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
        call = _Call(agent, stage, asyncio.timeout(None), review, listens, is_sent)
        self._under_way.add(call)
        self._review_later()
        try:
            async with call.scope:
                yield
        except TimeoutError:
            if call.cut_for is None or not call.scope.expired():
                raise
            raise Cut(call.cut_for) from None
        finally:
            self._under_way.discard(call)

    def review(self) -> None:
        """Cut each open call that would be refused now."""
        for call in self._under_way:
            try:
                call.review()
            except Refusal as refusal:
                call.cut(refusal)
            except Exception:
                logger.exception("An open call could not be judged again.")
                call.cut(Refusal(Code.DENIED, "This call could not be judged."))

    async def cut(self) -> int:
        """Returns once every call that the latch forbids has let go of its upstream."""
        order = self._latch.order
        return await self._cut({c for c in self._under_way if order.stage_of(c.agent) >= c.refused_from})

    async def cut_sent(self) -> int:
        """Cut the calls that were sent. A lost lease refuses the others, which keep their approvals."""
        return await self._cut({call for call in self._under_way if call.is_sent()})

    async def cut_if_only_listening(self) -> None:
        """Streams are spared while a call is under way, since its server may ask the client something."""
        if all(call.listens for call in self._under_way):
            await self.cut_all()

    async def cut_all(self) -> int:
        return await self._cut(set(self._under_way))

    async def _cut(self, forbidden: set[_Call]) -> int:
        for call in forbidden:
            call.cut(stopped())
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
