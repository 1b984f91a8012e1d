"""Holding requests to a model to its upstream's budget, and counting what each has cost.

A request's cost is known only when it ends. So one may start while any of the budget is left, and those
under way each hold the most that they could cost. A request that would start only if they cost less waits
for them. However many run at once, a budget is therefore passed by about one request.
"""

import asyncio
import logging
from dataclasses import dataclass
from functools import cached_property

from gateway.base.background import offload
from gateway.base.refusal import Code, Refusal
from gateway.base.web.problem import quoted
from gateway.log.records import Outcome, Usage
from gateway.pipeline.attempt import Attempt, ModelUse, Progress
from gateway.pipeline.budget_alerts import BudgetAlerts
from gateway.policy.budget import MILLION, Budget, as_text
from gateway.state import prices
from gateway.state.alerts.raising import Alerts
from gateway.state.budgets import Standing
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.settings.model_api import ModelApi, Unit
from gateway.state.spending import Spending, Spent, budget_of

logger = logging.getLogger(__name__)

_PAGE = "/spending"
_WARN_AT_PERCENT = 80
_BYTES_PER_TOKEN = 3  # English has about four, so this errs on the high side.
_USUAL_MOST_OUTPUT = 32_000
_MOST_TOKENS = 10**9  # A provider's wild figure spends any budget, and must not overflow the count.


@dataclass
class _Hold:
    budget: Budget
    use: ModelUse
    size: int
    ended: asyncio.Future[None]

    @cached_property
    def amount(self) -> int:
        """It is priced only when another request asks for room, since pricing would delay this one."""
        output = self.use.most_output or _USUAL_MOST_OUTPUT
        most = _consistent(Usage(input_tokens=self.size // _BYTES_PER_TOKEN, output_tokens=output))
        unit: Unit = "usd" if self.budget.terms.arg == "usd" else "tokens"
        return max(_amounts(self.use.api, model, most).get(unit, 0) for model in self.use.models)


class ModelBudgeting:
    """Used on the agents' event loop only. While a budget has room, no SQL comes before a request."""

    def __init__(self, spending: Spending, state: StateThread, alerts: Alerts) -> None:
        self._spending = spending
        self._state = state
        self._alerts = alerts
        self._budget_alerts = BudgetAlerts(state, alerts, _PAGE)
        self._holds: dict[str, _Hold] = {}
        self._saving: set[asyncio.Task[None]] = set()
        self._has_prices = False

    async def admit(self, attempt: Attempt) -> None:
        if (use := attempt.model_use) is None:
            return
        if not self._has_prices:
            await offload(prices.price_list)
            self._has_prices = True
        if (budget := budget_of(use.upstream, use.api)) is None:
            return
        for model in use.models if budget.terms.arg == "usd" else ():
            if not prices.is_known(use.api, model):
                raise self._price_is_unknown(attempt.agent, use.upstream, model)
        await self._wait_for_room(budget)
        self._holds[attempt.id] = _Hold(budget, use, attempt.size, asyncio.get_running_loop().create_future())

    def count(self, progress: Progress) -> Outcome:
        """Count what the request has cost, however it ended. Returns that for its record."""
        attempt, use = progress.attempt, progress.attempt.model_use
        if hold := self._holds.pop(attempt.id, None):
            hold.ended.set_result(None)
        if not (use and progress.sent and (usage := use.usage())):
            return {}
        model = usage.get("model", use.model)[: prices.LONGEST_MODEL]
        amounts = _charged(use, usage := _consistent(usage))
        self._spending.add(Spent(use.upstream, use.api, attempt.agent, model, amounts))
        saving = asyncio.create_task(self._save(budget_of(use.upstream, use.api)))
        self._saving.add(saving)
        saving.add_done_callback(self._saving.discard)
        return {"usage": usage, "usd": as_text(amounts["usd"])} if "usd" in amounts else {"usage": usage}

    async def _wait_for_room(self, budget: Budget) -> None:
        while not self._has_room(self._spending.known(budget)):
            standing = await self._state.run(self._spending.standing, budget)
            if not standing.has_room_for(1):
                await self._tell(standing)
                resets = f"{standing.ends:%Y-%m-%d %H:%M} UTC"
                raise Refusal(Code.OVER_BUDGET, f"The budget for this model is used up until {resets}.")
            under_way = [hold.ended for hold in self._holds.values() if hold.budget.rule == budget.rule]
            if under_way and not self._has_room(standing):
                await asyncio.wait(under_way, return_when=asyncio.FIRST_COMPLETED)

    def _has_room(self, standing: Standing | None) -> bool:
        if standing is None:
            return False
        held = sum(hold.amount for hold in self._holds.values() if hold.budget.rule == standing.budget.rule)
        return standing.has_room_for(held + 1)

    async def _save(self, budget: Budget | None) -> None:
        try:
            await self._state.run(self._spending.save)
            if budget and (standing := self._spending.known(budget)):
                await self._tell(standing)
        except StateUnavailable as error:
            logger.warning("Spending on a model is counted in memory until it can be saved: %s", error)

    async def _tell(self, standing: Standing) -> None:
        alerts, rule = self._budget_alerts, standing.budget.rule
        if standing.is_unknown:
            await alerts.tell_of_restore(standing)
        elif not standing.has_room_for(1):
            await alerts.tell(standing, f"The budget of `{rule}` is used up, so its models answer no agent.")
        elif standing.used * 100 >= standing.budget.terms.max * _WARN_AT_PERCENT:
            text = f"{_WARN_AT_PERCENT}% of the budget of `{rule}` is used."
            await alerts.tell(standing, text, kind="warning", signal="budget_warning")

    def _price_is_unknown(self, agent: str, upstream: str, model: str) -> Refusal:
        text = (
            f"{agent} was refused the model {quoted(model)}, whose price is unknown. "
            f"Give it under `upstreams.{upstream}.model.prices`."
        )
        self._alerts.report("price_unknown", text, agent, about=upstream, link=_PAGE)
        return Refusal(Code.OVER_BUDGET, "This model has no known price, so the budget cannot cover it.")


def _charged(use: ModelUse, usage: Usage) -> dict[Unit, int]:
    """A provider names the model that answered by its version, which begins with the name that was asked.

    If the reply does not tell which one it was, it counts as the dearest.
    """
    named = max(filter(usage.get("model", "").startswith, use.models), key=len, default=None)
    possible = (_amounts(use.api, model, usage) for model in ([named] if named else use.models))
    return max(possible, key=lambda amounts: amounts.get("usd", -1))


def _amounts(api: ModelApi, model: str, usage: Usage) -> dict[Unit, int]:
    amounts: dict[Unit, int] = {"tokens": (usage["input_tokens"] + usage["output_tokens"]) * MILLION}
    if (usd := prices.cost(api, model, usage)) is not None:
        amounts["usd"] = usd
    return amounts


def _consistent(usage: Usage) -> Usage:
    """The figures are the provider's. None may be negative, and no part may be more than its whole."""
    made = usage.copy()

    def bounded(count: int, most: int = _MOST_TOKENS) -> int:
        return max(0, min(count, most))

    read, written = bounded(usage.get("cache_read_tokens", 0)), bounded(usage.get("cache_write_tokens", 0))
    made["input_tokens"] = max(bounded(usage["input_tokens"]), read + written)
    made["output_tokens"] = bounded(usage["output_tokens"])
    if "cache_read_tokens" in usage:
        made["cache_read_tokens"] = read
    if "cache_write_tokens" in usage:
        made["cache_write_tokens"] = written
    if "cache_write_1h_tokens" in usage:
        made["cache_write_1h_tokens"] = bounded(usage["cache_write_1h_tokens"], written)
    if "web_searches" in usage:
        made["web_searches"] = bounded(usage["web_searches"])
    return made
