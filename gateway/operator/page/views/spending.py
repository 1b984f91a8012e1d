"""What each model upstream has cost over time, and who spent it."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from fastapi import APIRouter, Request, Response

from gateway.operator import budgets, spending
from gateway.operator.page.render import render
from gateway.operator.services import Gateway
from gateway.policy.budget import BudgetTerms
from gateway.state.spending import budget_of
from gateway.state.tables import now

router = APIRouter()

_Step = Literal["hour", "day"]


@dataclass
class _Sum:
    tokens: int = 0
    usd: Decimal = Decimal(0)
    is_priced: bool = True

    def add(self, hour: spending.HourOfSpending) -> None:
        self.tokens += hour.tokens
        self.usd += Decimal(hour.usd or 0)
        self.is_priced &= hour.usd is not None


@dataclass
class _Chart:
    budget: budgets.BudgetState | None
    columns: dict[datetime, _Sum]  # by when each begins, oldest first
    total: _Sum = field(default_factory=_Sum)
    spenders: defaultdict[tuple[str, str], _Sum] = field(default_factory=lambda: defaultdict(_Sum))

    def add(self, hour: spending.HourOfSpending) -> None:
        starts = list(self.columns)
        if place := bisect(starts, hour.since):
            for each in (self.columns[starts[place - 1]], self.total, self.spenders[hour.agent, hour.model]):
                each.add(hour)


@router.get("/spending")
def show_spending(request: Request, gateway: Gateway, by: _Step = "hour") -> Response:
    hours = spending.list_spending(gateway, 1 if by == "hour" else 31).items
    states = {each.id: each for each in budgets.list_budgets(gateway).items}
    capped = {name: budget_of(name, api) for name, api in gateway.settings.models.items()}
    charts = {}
    for name in sorted({*capped, *(each.upstream for each in hours)}):
        state = states.get(budget.rule) if (budget := capped.get(name)) else None
        charts[name] = _Chart(state, {start: _Sum() for start in _starts(by, state.zone if state else "UTC")})
    for hour in hours:
        charts[hour.upstream].add(hour)
    return render(request, "spending.html", charts=charts, by=by)


def _starts(step: _Step, zone: str) -> list[datetime]:
    """The last 24 hours, or the last 30 days as the budget counts them."""
    if step == "hour":
        latest = now().replace(minute=0, second=0, microsecond=0)
        return [latest - timedelta(hours=ago) for ago in reversed(range(24))]
    calendar, starts = BudgetTerms(arg="none", max=0, per="day", zone=zone), [now()]
    for _ in range(30):
        starts.append(calendar.period_at(starts[-1] - timedelta.resolution)[0])
    return starts[:0:-1]
