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
from sqlalchemy import BigInteger, bindparam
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


# These run for each request to a model, and building one costs ten times as much as running it.
_IS_ITS_OWN = or_(BudgetUse.rule == bindparam("rule"), BudgetUse.match == bindparam("match"))
_IS_RECENT = col(BudgetUse.used_at) >= bindparam("since")
_LAST_TOTAL = (
    select(BudgetUse.rule, BudgetUse.amount, BudgetUse.used_at)
    .where(col(BudgetUse.is_total), or_(_IS_ITS_OWN, BudgetUse.rule == _EVERY), _IS_RECENT)
    .order_by(col(BudgetUse.used_at).desc())
)
_BY_CALL = (
    select(func.max(BudgetUse.amount).label("amount"))
    .where(_IS_ITS_OWN, ~col(BudgetUse.is_total), _IS_RECENT, BudgetUse.call != bindparam("without"))
    .where(or_(col(BudgetUse.reserved_until).is_(None), col(BudgetUse.reserved_until) > bindparam("now")))
    .group_by(col(BudgetUse.call))
    .subquery()
)
_SUM = select(func.sum(_BY_CALL.c.amount))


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
    opening = opening_of(session, budget)
    given = {"rule": budget.rule, "match": budget.match, "since": opening.counted_from, "now": now()}
    spent = session.connection().scalar(_SUM, given | {"without": without or ""})
    return opening._replace(used=opening.used + int(spent or 0))


def opening_of(session: Session, budget: Budget) -> Standing:
    """How the budget stood when its period began, or when a total was last set."""
    begins, ends = budget.terms.period_at(now())
    given = {"rule": budget.rule, "match": budget.match, "since": begins}
    if total := session.connection().execute(_LAST_TOTAL, given).first():
        return Standing(budget, total.amount, total.used_at, ends, is_unknown=total.rule == _EVERY)
    return Standing(budget, 0, begins, ends, is_unknown=False)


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
