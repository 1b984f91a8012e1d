"""What has been spent from each budget. All agents and replicas share one count, and no restart forgets it.

- A call has one row for each action that charges it, and counts once in a sum.
- Every lasting row is logged as it is, so that one which the database has lost is put back.
- A row is never deleted while it could count. One that is given back has its amount set to nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from pydantic_core import to_jsonable_python
from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, delete, func, or_, select

from gateway.log import Log
from gateway.log.records import BudgetEvent, BudgetRecord, without_none
from gateway.policy.budget import Budget, Charge, as_text
from gateway.state.database import Database
from gateway.state.tables import new_id, now

KEPT_FOR = timedelta(days=33)  # This is longer than any month, in any time zone.

_EVERY = "*"  # No action can have this id.


class BudgetUse(SQLModel, table=True):
    __tablename__ = "budget_uses"

    call: str = Field(primary_key=True)
    rule: str = Field(primary_key=True)
    match: str = ""
    amount: int = Field(sa_type=BigInteger)  # in millionths
    used_at: datetime = Field(default_factory=now, index=True)
    reserved_until: datetime | None = None  # It stops counting then, unless its call has come by that time.
    # It stands for all that was spent before it. Under `_EVERY`, it says that this is unknown.
    is_total: bool = False
    # A row of spending on a model has these.
    agent: str | None = None
    model: str | None = None


class Standing(NamedTuple):
    budget: Budget
    used: int
    counted_from: datetime  # The period began then, or a total was set.
    ends: datetime
    is_unknown: bool  # The home was restored in this period, so the budget counts as used up.

    def has_room_for(self, amount: int) -> bool:
        return not self.is_unknown and self.used + amount <= self.budget.terms.max


class OverBudget(Exception):
    def __init__(self, standing: Standing, amount: int) -> None:
        self.standing = standing
        self.amount = amount


class Budgets:
    """Its methods raise StateUnavailable."""

    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log
        self.on_total_set: Callable[[], None] = lambda: None

    def standings(self, budgets: Iterable[Budget], *, without: str | None = None) -> list[Standing]:
        with self._database.reading() as session:
            return [standing_of(session, budget, without) for budget in budgets]

    def check(self, call: str, charges: Sequence[Charge]) -> None:
        """Raise OverBudget unless all of the charges fit."""
        with self._database.reading() as session:
            _standings_after(session, call, charges)

    def take(
        self, call: str, agent: str, charges: Sequence[Charge], reserve_for: float | None = None
    ) -> list[Standing]:
        """Count all of the charges, or none and raise OverBudget. They replace what the call had reserved."""
        largest = {each.budget.rule: each for each in sorted(charges, key=attrgetter("amount"))}
        with self._database.writing() as session:
            standings = _standings_after(session, call, charges)
            until = now() + timedelta(seconds=reserve_for) if reserve_for else None
            uses = [
                BudgetUse(call=call, rule=rule, match=budget.match, amount=amount, reserved_until=until)
                for rule, (budget, amount) in largest.items()
            ]
            for use in uses:
                session.merge(use)
        if not reserve_for:
            self._log.post(*(record_of(use, "charged", agent=agent) for use in uses))
        return standings

    def confirm(self, call: str, agent: str) -> None:
        """Count what a call had reserved, since it has run without coming back for it."""
        with self._database.writing() as session:
            uses = [use for use in _uses_of(session, call) if use.reserved_until]
            for use in uses:
                use.reserved_until = None
        self._log.post(*(record_of(use, "charged", agent=agent) for use in uses))

    def give_back(self, call: str, agent: str) -> None:
        """For a call that is known not to have been sent."""
        with self._database.writing() as session:
            uses = _uses_of(session, call)
            for use in uses:
                use.amount = 0
        self._log.post(*(record_of(use, "returned", agent=agent) for use in uses if not use.reserved_until))

    def set_used(self, budget: Budget, amount: int, by: str) -> None:
        """Take the operator's word for what has been spent in this period so far."""
        self._add_total(budget.rule, budget.match, amount, by)

    def use_up(self, by: str) -> None:
        """Treat every budget as used up until its period ends, since spending may have gone uncounted."""
        self._add_total(_EVERY, "", 0, by)

    def sweep(self) -> None:
        with self._database.writing() as session:
            session.exec(delete(BudgetUse).where(col(BudgetUse.used_at) < now() - KEPT_FOR))

    def _add_total(self, rule: str, match: str, amount: int, by: str) -> None:
        """A total can make room, so it is logged before it commits."""
        with self._database.writing() as session:
            session.connection()  # Its time is read under the write lock, so that no charge falls before it.
            total = BudgetUse(call=new_id("total"), rule=rule, match=match, amount=amount, is_total=True)
            session.add(total)
            self._log.write(record_of(total, "set", by=by))
        self.on_total_set()


def _uses_of(session: Session, call: str) -> Sequence[BudgetUse]:
    return session.exec(select(BudgetUse).where(BudgetUse.call == call)).all()


def _standings_after(session: Session, call: str, charges: Sequence[Charge]) -> list[Standing]:
    session.connection()  # A writer may wait here for its turn, so the clock is read afterwards.
    standings = []
    for budget, amount in charges:
        if not (standing := standing_of(session, budget, without=call)).has_room_for(amount):
            raise OverBudget(standing, amount)
        standings.append(standing._replace(used=standing.used + amount))
    return standings


def standing_of(session: Session, budget: Budget, without: str | None = None) -> Standing:
    use, moment = BudgetUse, now()
    begins, ends = budget.terms.period_at(moment)
    is_its_own = or_(use.rule == budget.rule, use.match == budget.match)
    totals = select(use).where(col(use.is_total), or_(is_its_own, use.rule == _EVERY), use.used_at >= begins)
    if total := session.exec(totals.order_by(col(use.used_at).desc())).first():
        begins = total.used_at
    by_call = (
        select(func.max(use.amount).label("amount"))
        .where(is_its_own, ~col(use.is_total), use.used_at >= begins, use.call != (without or ""))
        .where(or_(col(use.reserved_until).is_(None), col(use.reserved_until) > moment))
        .group_by(col(use.call))
        .subquery()
    )
    used = int(session.exec(select(func.sum(by_call.c.amount))).one() or 0) + (total.amount if total else 0)
    return Standing(budget, used, begins, ends, is_unknown=total is not None and total.rule == _EVERY)


def record_of(
    use: BudgetUse, event: BudgetEvent, agent: str | None = None, by: str | None = None
) -> BudgetRecord:
    return without_none(
        BudgetRecord(
            kind="budget",
            agent=agent,
            event=event,
            use=use.call,
            rule=use.rule,
            match=use.match or None,
            model=use.model,
            amount=as_text(use.amount),
            used_at=to_jsonable_python(use.used_at),
            by=by,
        )
    )
