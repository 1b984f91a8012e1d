"""What the MCP door remembers through a restart. A change to a table here needs a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel, col, delete, select

from gateway.state.database import Database
from gateway.state.tables import new_id, now

_MOST_TASKS_FOR_AN_AGENT = 1000


class McpSession(SQLModel, table=True):
    __tablename__ = "mcp_sessions"

    id: str = Field(primary_key=True)
    agent: str
    upstream: str
    handshake: dict[str, Any] = Field(sa_type=JSON)
    upstream_id: str | None
    saved_at: datetime = Field(default_factory=now)


class McpTask(SQLModel, table=True):
    """The call that made one of a server's tasks."""

    __tablename__ = "mcp_tasks"
    __table_args__ = (Index("ix_mcp_tasks_task", "agent", "task"),)

    id: str = Field(default_factory=lambda: new_id("task"), primary_key=True)
    agent: str
    task: str  # a digest of the upstream's name and its id for the task
    mcp_session: str | None
    call: dict[str, Any] = Field(sa_type=JSON)
    created_at: datetime = Field(default_factory=now)


def sessions(database: Database) -> list[McpSession]:
    with database.reading() as session:
        return list(session.exec(select(McpSession).order_by(col(McpSession.saved_at))))


def save_session(database: Database, row: McpSession) -> None:
    with database.writing() as session:
        session.merge(row)


def forget_session(database: Database, session_id: str) -> None:
    with database.writing() as session:
        session.exec(delete(McpSession).where(col(McpSession.id) == session_id))


def add_task(database: Database, row: McpTask) -> None:
    """If the agent has too many tasks, its oldest is forgotten."""
    newest = select(McpTask.id).where(McpTask.agent == row.agent).order_by(col(McpTask.created_at).desc())
    with database.writing() as session:
        oldest = session.exec(newest.offset(_MOST_TASKS_FOR_AN_AGENT - 1)).all()
        session.exec(delete(McpTask).where(col(McpTask.id).in_(oldest)))
        session.add(row)


def find_task(database: Database, agent: str, task: str, mcp_session: str | None) -> McpTask | None:
    """A server may number each session's tasks from 1, so one of the same session comes first."""
    newest = select(McpTask).where(McpTask.agent == agent, McpTask.task == task)
    newest = newest.order_by(col(McpTask.created_at).desc())
    with database.reading() as session:
        same_session = session.exec(newest.where(McpTask.mcp_session == mcp_session)).first()
        return same_session or session.exec(newest).first()
