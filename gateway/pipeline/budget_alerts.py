"""Telling the operator how a budget stands, once for each occasion."""

import json
from contextlib import suppress

from cachetools import LRUCache

from gateway.log.encoding import sha256
from gateway.policy.budget import as_text
from gateway.state.alerts import table
from gateway.state.alerts.raising import Alerts, alert_record
from gateway.state.budgets import Standing
from gateway.state.database import StateThread, StateUnavailable

_MOST_REMEMBERED = 1000


class BudgetAlerts:
    def __init__(self, state: StateThread, alerts: Alerts, link: str) -> None:
        self._state = state
        self._alerts = alerts
        self._link = link
        self._told: LRUCache[str, bool] = LRUCache(_MOST_REMEMBERED)  # The table of alerts lags a little.

    async def tell(
        self, standing: Standing, what: str, kind: str = "", signal: str = "budget_reached"
    ) -> None:
        """Each alert is raised once in a period. Its id says which it is, also to a restart and a replica."""
        budget, most = standing.budget, as_text(standing.budget.terms.max)
        occasion = json.dumps([budget.rule, most, str(standing.counted_from), kind])
        alert_id = f"al_{sha256(occasion.encode())[:16]}"
        if alert_id in self._told:
            return
        self._told[alert_id] = True
        with suppress(StateUnavailable):
            if await self._state.run(table.exists, self._state.database, alert_id):
                return
        used, ends = as_text(standing.used), f"{standing.ends:%Y-%m-%d %H:%M}"
        text = f"{what}\n{used} of {most} is counted, until {ends} UTC."
        self._alerts.announce(alert_record(alert_id, signal, text, None), {"seen": text, "link": self._link})

    async def tell_of_restore(self, standing: Standing) -> None:
        rule = standing.budget.rule
        text = f"The budget of `{rule}` counts as used up, since the home was restored."
        await self.tell(standing, f"{text} Say what was spent with `anchorgate budgets set {rule} AMOUNT`.")
