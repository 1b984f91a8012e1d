"""Holding a call to its budgets. A budget can only refuse, and it beats every grant.

- A call is checked before the operator is asked, and counted just before it is sent. So cards take no room,
  and of several that fit only one by one, the first to be spent runs.
- What is known not to have been sent is given back. What may have run stays counted.
- One call counts once. A hook only reserves room for the MCP door's copy, and a later request of the same
  call counts only what its answers add.
"""

import json
import logging
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from cachetools import LRUCache

from gateway.base.refusal import Code, Refusal
from gateway.log.encoding import sha256
from gateway.pipeline.attempt import Progress
from gateway.pipeline.budget_alerts import BudgetAlerts
from gateway.pipeline.grants import TICKET_SECONDS, Round
from gateway.policy import decide
from gateway.policy.budget import Charge
from gateway.state.alerts.raising import Alerts
from gateway.state.budgets import Budgets, OverBudget
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.tables import now

logger = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_REMEMBERED = 1000


class Budgeting:
    """Used on the agents' event loop only. A call that no budget covers costs no SQL."""

    def __init__(self, budgets: Budgets, state: StateThread, alerts: Alerts) -> None:
        self._budgets = budgets
        self._state = state
        self._alerts = BudgetAlerts(state, alerts, "/policy")
        self._asked: LRUCache[str, bool] = LRUCache(_MOST_REMEMBERED)  # Counted calls that await answers.

    async def check(self, progress: Progress) -> None:
        if charges := self._owed(progress):
            await self._unless_over(progress, self._state.run(self._budgets.check, _use(progress), charges))

    async def take(self, progress: Progress) -> None:
        attempt, charges = progress.attempt, self._owed(progress)
        progress.charged = progress.decision.charges  # A kill may cut the wait, and the count is then undone.
        if progress.charged and attempt.continues:
            self._asked.pop(_key(attempt.continues), None)
        if not charges:
            return
        reserve_for = TICKET_SECONDS if attempt.call.announces_mcp_call else None
        taking = self._state.run(self._budgets.take, _use(progress), attempt.agent, charges, reserve_for)
        for standing in await self._unless_over(progress, taking):
            if not reserve_for and not standing.has_room_for(1):
                await self._alerts.tell(standing, f"The budget of `{standing.budget.rule}` is used up.")

    def refuse_if_uncounted(self, progress: Progress) -> None:
        if progress.decision.charges != progress.charged:
            raise Refusal(Code.DENIED, "The policy changed just now. The call did not run; repeat it.")

    def sent(self, progress: Progress) -> None:
        """If the server has answered with questions, the request that answers them is paid for, once."""
        if progress.charged and (asked := progress.attempt.asks()):
            self._asked[_key(asked)] = True

    async def give_back_if_unsent(self, progress: Progress, refusal: Refusal) -> None:
        is_counted = progress.charged or (progress.copy_of and progress.decision.charges)
        if is_counted and refusal.code is not Code.OUTCOME_UNKNOWN:
            with suppress(StateUnavailable):
                await self._state.run(self._budgets.give_back, _use(progress), progress.attempt.agent)

    async def ran_elsewhere(self, call_id: str, agent: str) -> None:
        """A call that a hook announced has a result, though its copy never came to the MCP door."""
        try:
            await self._state.run(self._budgets.confirm, call_id, agent)
        except StateUnavailable as error:
            logger.warning("%s could not be counted against its budget: %s", call_id, error)

    def _owed(self, progress: Progress) -> list[Charge]:
        attempt, charges = progress.attempt, progress.decision.charges
        is_paid_for = attempt.follows_up or (attempt.continues and _key(attempt.continues) in self._asked)
        if not (charges and is_paid_for):
            return list(charges)
        paid = dict(decide(replace(attempt.call, answers={}), progress.policy).charges)
        added = (Charge(budget, amount - paid.get(budget, 0)) for budget, amount in charges)
        return [each for each in added if each.amount > 0]  # Polling or cancelling a task needs no room.

    async def _unless_over(self, progress: Progress, counting: Awaitable[T]) -> T:
        try:
            return await counting
        except OverBudget as over:
            standing, amount = over.standing, over.amount
        agent, rule, terms = progress.attempt.agent, standing.budget.rule, standing.budget.terms
        if standing.is_unknown:
            await self._alerts.tell_of_restore(standing)
        elif amount > terms.max:
            # This says nothing of what is left, so running out is still news afterwards.
            text = f"{agent} was refused a call that is larger than the whole budget of `{rule}`."
            await self._alerts.tell(standing, text, kind="too large")
        else:
            await self._alerts.tell(standing, f"The budget of `{rule}` has no room for a call by {agent}.")
        detail = "This call would go over its budget. It did not run; carry on with other work."
        seconds = int((standing.ends - now()).total_seconds()) + 1
        raise Refusal(Code.OVER_BUDGET, detail, **({} if amount > terms.max else {"retry_after": seconds}))


def _use(progress: Progress) -> str:
    return progress.copy_of or progress.attempt.id


def _key(asked: Round) -> str:
    return sha256(json.dumps([asked.call, asked.state], sort_keys=True, default=str).encode())
