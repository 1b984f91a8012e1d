"""Rate limits, counted per agent and rule over a sliding window. A restart forgets nothing."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic_core import to_jsonable_python
from sqlmodel import col, delete, func, select

from gateway.log.records import LimitRecord
from gateway.policy import Limit
from gateway.state.database import Database
from gateway.state.tables import LimitUse, now

_EVERY = "*"  # No agent can have this name.
_LONGEST_WINDOW = timedelta(days=1)


class LimitReached(Exception):
    def __init__(self, limit: Limit, frees_in: timedelta) -> None:
        self.limit = limit
        self.frees_in = frees_in


def take(database: Database, agent: str, limits: Sequence[Limit]) -> list[LimitRecord]:
    """Count one use against all of `limits`, or against none of them.

    Returns the records for the caller to log, from which a count that the database has lost is put back.
    """
    records = []
    with database.writing() as session:
        moment = now()
        uncounted_until = session.exec(
            select(func.max(LimitUse.used_at)).where(LimitUse.agent == _EVERY)
        ).one()
        for limit in limits:
            window = timedelta(seconds=limit.seconds)
            if uncounted_until and uncounted_until > moment - window:
                raise LimitReached(limit, uncounted_until + window - moment)
            recent = select(LimitUse.used_at).where(
                LimitUse.agent == agent, LimitUse.rule == limit.rule, LimitUse.used_at > moment - window
            )
            newest_first = recent.order_by(col(LimitUse.used_at).desc())
            if blocking := session.exec(newest_first.offset(limit.count - 1).limit(1)).first():
                raise LimitReached(limit, blocking + window - moment)
        # Entries that share an id share one count, kept for the longest of their windows.
        for rule in {limit.rule for limit in limits}:
            longest = timedelta(seconds=max(limit.seconds for limit in limits if limit.rule == rule))
            session.add(use := LimitUse(agent=agent, rule=rule, used_at=moment, forget_at=moment + longest))
            used_at, forget_at = to_jsonable_python([use.used_at, use.forget_at])
            records.append(
                LimitRecord(kind="limit", agent=agent, rule=rule, used_at=used_at, forget_at=forget_at)
            )
    return records


def use_up(database: Database) -> None:
    """Treat every limit as reached until its window has passed, since uses may have gone uncounted."""
    with database.writing() as session:
        session.add(LimitUse(agent=_EVERY, rule=_EVERY, used_at=now(), forget_at=now() + _LONGEST_WINDOW))


def sweep(database: Database) -> None:
    with database.writing() as session:
        session.exec(delete(LimitUse).where(col(LimitUse.forget_at) < now()))
