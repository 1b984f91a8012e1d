"""The approved calls that the gateway has sent itself, because the operator chose "approve and run".

The agent does not know that such a call was sent, and will repeat it. So for a while a repeat is answered
from here and is not sent, whatever the policy says of it by then.

- A run's row is added in the transaction that spends its approval, so no repeat can slip between the two.
- A row can only keep a call from being sent. It allows nothing.
- Every call asks whether it repeats a run, so the answer is cached in memory.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, select, update

from gateway.state.cache import TableCache
from gateway.state.database import Database
from gateway.state.tables import Approval, now

_LONGEST_RUN = timedelta(hours=1)
_WAITS_FOR_THE_AGENT = timedelta(days=7)
_AFTER_TELLING = timedelta(hours=12)  # This is under a day, so that a daily call gets its own card again.


class Run(SQLModel, table=True):
    """The reply comes last, so that a query of the other columns does not read it."""

    __tablename__ = "runs"

    approval_id: str = Field(primary_key=True, foreign_key="approvals.id")
    agent: str
    tool: str
    digest: str  # It is that of the call alone, since sending a draft changes or removes the draft.
    session: str | None = None  # The conversation that made the call.
    # After this it counts as ended, in case the replica that sent it has died.
    ends_by: datetime = Field(default_factory=lambda: now() + _LONGEST_RUN)
    stands_until: datetime = Field(default_factory=lambda: now() + _WAITS_FOR_THE_AGENT)
    has_ended: bool = False
    told_to: str | None = None  # The last conversation to which a notice has brought its result.
    was_repeated: bool = False
    head: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class StoredReply:
    """What a door would have answered the agent."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes


class StandingRun(NamedTuple):
    approval_id: str
    agent: str
    tool: str
    digest: str
    session: str | None
    ends_by: datetime
    stands_until: datetime
    has_ended: bool
    told_to: str | None
    was_repeated: bool

    @property
    def is_under_way(self) -> bool:
        return not self.has_ended and self.ends_by > now()


class Runs:
    def __init__(self, database: Database, decided_for: Callable[[], float]) -> None:
        self.on_changed: Callable[[], object] = lambda: None
        self._database = database
        self._decided_for = decided_for
        self._cache = TableCache(database, "runs", _by_agent)
        self._cache.on_reloaded = lambda: self.on_changed()

    def of(self, agent: str) -> list[StandingRun]:
        """The agent's runs that still answer for their calls, oldest first. This runs no SQL."""
        runs = self._cache.value.get(agent)
        return [run for run in runs if run.stands_until > now()] if runs else []

    def find(self, agent: str, digest: str) -> StandingRun | None:
        """This asks the database, since another replica's news may be on its way."""
        with self._database.reading() as session:
            return standing_run(session, agent, digest)

    @contextmanager
    def changing(self) -> Iterator[Session]:
        with self._cache.changing() as session:
            yield session
        self.on_changed()

    def end(self, approval_id: str, reply: StoredReply | None = None) -> None:
        with self.changing() as session:
            if (run := session.get(Run, approval_id)) and not run.has_ended:
                run.has_ended = True
                if reply:
                    run.head, run.body = {"status": reply.status, "headers": reply.headers}, reply.body

    def end_those_of(self, call_ids: Collection[str]) -> None:
        """After a restart: end the runs whose calls this home has recorded as over."""
        if all(run.has_ended for runs in self._cache.value.values() for run in runs):
            return
        ours = select(Approval.id).where(col(Approval.spent_on).in_(call_ids))
        with self.changing() as session:
            session.exec(update(Run).where(col(Run.approval_id).in_(ours)).values(has_ended=True))

    def tell(self, runs: list[StandingRun], conversation: str) -> list[str]:
        """Note that a notice takes these results to the agent. Returns those that no other has taken."""
        taken = []
        with self._cache.changing() as session:
            for seen in runs:
                if (run := session.get(Run, seen.approval_id)) and run.told_to == seen.told_to:
                    run.told_to = conversation
                    run.stands_until = min(run.stands_until, now() + _AFTER_TELLING)
                    taken.append(run.approval_id)
        return taken

    def repeat(self, approval_id: str, *, has_failed: bool) -> tuple[StoredReply | None, bool]:
        """Note that the agent has repeated the call. Returns its reply, and whether this is the first repeat.

        Once the agent has heard of a failure, it may ask for the call anew.
        """
        with self._cache.changing() as session:
            if (run := session.get(Run, approval_id)) is None:
                return None, False
            is_first, run.was_repeated = not run.was_repeated, True
            if is_first:
                run.stands_until = now() + timedelta(seconds=0 if has_failed else self._decided_for())
            return StoredReply(**run.head, body=run.body) if run.head else None, is_first


def lost_run(approval: Approval, tool: str, digest: str, sent_at: datetime) -> Run:
    """A run of which only the log knows. Its reply is gone."""
    times: dict[str, Any] = {
        "ends_by": sent_at,
        "stands_until": sent_at + _WAITS_FOR_THE_AGENT,
        "has_ended": True,
    }
    return Run(approval_id=approval.id, agent=approval.agent, tool=tool, digest=digest, **times)


def standing_run(session: Session, agent: str, digest: str) -> StandingRun | None:
    return next(reversed(_standing(session, Run.agent == agent, Run.digest == digest)), None)


def _by_agent(session: Session) -> Mapping[str, list[StandingRun]]:
    runs = defaultdict(list)
    for run in _standing(session):
        runs[run.agent].append(run)
    return dict(runs)


def _standing(session: Session, *conditions: Any) -> list[StandingRun]:
    columns = (getattr(Run, name) for name in StandingRun._fields)
    query = select(*columns).where(Run.stands_until > now(), *conditions).order_by(col(Run.ends_by))
    return [StandingRun(*row) for row in session.exec(query)]
