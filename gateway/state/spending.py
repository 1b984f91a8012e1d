"""What agents have spent on models, in tokens and in dollars, whether or not a budget caps it.

It is kept among the budgets' rows, so it is shared, corrected and recovered as they are. A row holds the
running total of one agent and one model within an hour, which keeps a month's sum quick.
"""

import json
import math
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import Session, col, select, update

from gateway.log import Log
from gateway.log.encoding import sha256
from gateway.policy.budget import Budget, BudgetTerms
from gateway.state.budgets import BudgetUse, Standing, opening_of, record_of, standing_of
from gateway.state.database import Database, StateUnavailable
from gateway.state.settings.model_api import ModelApi, Unit
from gateway.state.tables import now

_SHARED_SECONDS = 1
_UNCAPPED = BudgetTerms(arg="tokens", max=0, per="day")
_RAISE = (
    update(BudgetUse)
    .where(col(BudgetUse.call) == bindparam("key"), col(BudgetUse.rule) == bindparam("counter"))
    .values(amount=col(BudgetUse.amount) + bindparam("more"))
    .returning(col(BudgetUse.amount))
)


class Spent(NamedTuple):
    """One request's share. Amounts are in millionths, and lack `usd` if the price is unknown."""

    upstream: str
    api: ModelApi
    agent: str
    model: str
    amounts: Mapping[Unit, int]


def rule_of(upstream: str, unit: str) -> str:
    """No action's id has a colon."""
    return f"{upstream}:{unit}"


def budget_of(upstream: str, api: ModelApi) -> Budget | None:
    return _counter(upstream, api.budget.terms) if api.budget else None


def _counter(upstream: str, terms: BudgetTerms) -> Budget:
    return Budget(rule := rule_of(upstream, terms.arg), rule, terms)


class Spending:
    """`standing`, `save` and `since` run SQL, and raise StateUnavailable."""

    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log
        self._lock = threading.Lock()
        self._unsaved: deque[Spent] = deque()  # They stay here for as long as the database fails.
        self._standings: dict[Budget, tuple[Standing, float]] = {}  # each with the time of its reading
        self._good_for = _SHARED_SECONDS if database.is_shared else math.inf

    def add(self, spent: Spent) -> None:
        self._unsaved.append(spent)

    def known(self, budget: Budget) -> Standing | None:
        """The standing as this process last saw it, with what it has spent since. It may count that twice.

        Other replicas spend too, so with a shared database a standing is soon forgotten.
        """
        unsaved = sum(
            amount
            for spent in tuple(self._unsaved)  # It is read first, so that saving meanwhile hides nothing.
            for unit, amount in spent.amounts.items()
            if rule_of(spent.upstream, unit) == budget.rule
        )
        standing, read_at = self._standings.get(budget, (None, 0))
        if standing and now() < standing.ends and time.monotonic() - read_at < self._good_for:
            return standing._replace(used=standing.used + unsaved)
        return None

    def forget(self) -> None:
        with self._lock:
            self._standings = {}

    def standing(self, budget: Budget) -> Standing:
        self.save()
        with self._lock, self._database.reading() as session:
            standing = standing_of(session, budget)
            self._standings[budget] = standing, time.monotonic()
        return standing

    def save(self) -> None:
        with self._lock:
            while self._unsaved:
                spent = self._unsaved[0]
                with self._database.writing() as session:
                    session.connection()  # The clock is read under the write lock, after any new total.
                    since = _start_of_row(session, spent)
                    rows = [_add(session, spent, unit, since) for unit in spent.amounts]
                    if budget := budget_of(spent.upstream, spent.api):
                        standing = standing_of(session, budget)
                if budget:
                    self._standings[budget] = standing, time.monotonic()
                self._unsaved.popleft()
                self._log.post(*(record_of(row, "spent", agent=spent.agent) for row in rows))

    def close(self) -> None:
        with suppress(StateUnavailable):
            self.save()

    def since(self, moment: datetime) -> Sequence[BudgetUse]:
        self.save()
        with self._database.reading() as session:
            rows = select(BudgetUse).where(col(BudgetUse.model).is_not(None), BudgetUse.used_at >= moment)
            return session.exec(rows).all()


def _start_of_row(session: Session, spent: Spent) -> datetime:
    """A new period or a corrected total starts a new row, since a row counts from the time that it bears.

    The rows of both units bear the same time, by which the page pairs them.
    """
    counter = budget_of(spent.upstream, spent.api) or _counter(spent.upstream, _UNCAPPED)
    return max(opening_of(session, counter).counted_from, now().replace(minute=0, second=0, microsecond=0))


def _add(session: Session, spent: Spent, unit: Unit, since: datetime) -> BudgetUse:
    key = f"hour_{sha256(json.dumps([since.timestamp(), spent.agent, spent.model]).encode())[:16]}"
    rule, more = rule_of(spent.upstream, unit), spent.amounts[unit]
    total = session.connection().scalar(_RAISE, {"key": key, "counter": rule, "more": more})
    row = BudgetUse(
        call=key, rule=rule, amount=total or more, used_at=since, agent=spent.agent, model=spent.model
    )
    if total is None:
        session.add(row)
        session.flush()
    return row
