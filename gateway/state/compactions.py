"""Each conversation's last compaction, and whether it is still owed a brief.

They are read from memory, so a call costs no SQL. The table carries them through a restart, and to the
other replicas.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel, col, delete, select

from gateway.state.database import Database
from gateway.state.tables import new_id, now

FRESH_COMPACTION = timedelta(minutes=15)  # A transcript's older compactions are owed no brief.

_KEPT_FOR = timedelta(days=90)
_TOPIC = "compaction"
_MOST_SETTLED = 32  # For each agent. They are kept only to recognise a second report of one compaction.
_MOST_FOR_ONE = 1000


class Debt(StrEnum):
    """What the gateway still has to tell a conversation."""

    BRIEF = "brief"  # Calls are refused until the agent has been given its brief.
    NOTE = "note"  # The summary came after the brief, so its audit goes along with the next answer.
    NONE = "none"


class Compaction(SQLModel, table=True):
    __tablename__ = "compactions"

    agent: str = Field(primary_key=True)
    session: str = Field(primary_key=True)
    subagent: str = Field(primary_key=True)  # empty for the main conversation
    id: str = Field(default_factory=lambda: new_id("rg"))
    debt: str = Debt.BRIEF
    # A harness does not name its session to MCP and HTTP tools, so such a call may be this conversation's.
    owed_to_unnamed: bool = False
    reported_by: list[str] = Field(default_factory=list, sa_type=JSON)
    created_at: datetime = Field(default_factory=now)
    summary: str | None = None


class Compactions:
    """Memory is used on the agents' event loop only. `save` blocks, and is for another thread."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last: dict[str, dict[tuple[str, str], Compaction]] = {}
        self.in_debt: set[str] = set()  # The agents that are still owed a brief or a note.
        self._take_in(self._stored(None))

    def follow(self, on_agents_loop: Callable[..., object]) -> None:
        """Keep up with what other replicas save."""
        self._database.news.subscribe(_TOPIC, lambda id: on_agents_loop(self._take_in, self._stored(id)))

    def of(self, agent: str) -> list[Compaction]:
        """The last compaction of each of the agent's conversations, newest first."""
        return sorted(self._last.get(agent, {}).values(), key=lambda each: each.created_at, reverse=True)

    def last(self, agent: str, session: str, subagent: str | None) -> Compaction | None:
        return self._last.get(agent, {}).get((session, subagent or ""))

    def put(self, compaction: Compaction) -> list[Compaction]:
        """Take in a new or changed one. Returns those that are forgotten to make room."""
        agent = compaction.agent
        conversations = self._last.setdefault(agent, {})
        conversations[compaction.session, compaction.subagent] = compaction
        settled = [each for each in self.of(agent) if each.debt == Debt.NONE]
        forgotten = settled[_MOST_SETTLED:] or self.of(agent)[_MOST_FOR_ONE:]
        for each in forgotten:
            del conversations[each.session, each.subagent]
        owes = any(each.debt != Debt.NONE for each in conversations.values())
        (self.in_debt.add if owes else self.in_debt.discard)(agent)
        return forgotten

    def save(self, compaction: Compaction, forgotten: list[Compaction]) -> None:
        gone = col(Compaction.id).in_([each.id for each in forgotten])
        with self._database.writing() as session:
            session.merge(compaction)
            session.exec(delete(Compaction).where(gone | (col(Compaction.created_at) <= now() - _KEPT_FOR)))
            self._database.news.tell(session, _TOPIC, compaction.id)

    def _stored(self, compaction_id: str | None) -> list[Compaction]:
        query = select(Compaction).where(Compaction.created_at > now() - _KEPT_FOR)
        query = query.where(Compaction.id == compaction_id) if compaction_id else query
        with self._database.reading() as session:
            rows = session.exec(query.order_by(col(Compaction.created_at)))
            return [Compaction(**each.model_dump()) for each in rows]

    def _take_in(self, stored: list[Compaction]) -> None:
        for each in stored:
            known = self.last(each.agent, each.session, each.subagent)
            if known and known.id == each.id:  # It is updated in place, since its brief may be under way.
                self.put(known.sqlmodel_update(each.model_dump()))
            elif known is None or known.created_at <= each.created_at:
                self.put(each)
