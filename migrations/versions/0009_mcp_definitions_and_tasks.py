"""MCP tools' definitions with the operator's decision on each, and the calls that made MCP tasks.

Until now every definition was served, and only its digest was kept. So each of those counts as accepted,
and gets its text when a server next lists it.
"""

import secrets
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    served = op.get_bind().execute(sa.text("SELECT upstream, name, digest FROM mcp_tools")).mappings().all()
    op.drop_table("mcp_tools")
    tools = op.create_table(
        "mcp_tools",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("upstream", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("definition", sa.String),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("suspect", sa.String),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("decided_at", MOMENT),
        sa.Column("decided_by", sa.String),
        sa.UniqueConstraint("upstream", "name", "digest", name="uq_mcp_tools_definition"),
    )
    accepted = {"state": "accepted", "size": 0, "created_at": datetime.now(UTC)}
    op.bulk_insert(tools, [{"id": f"def_{secrets.token_hex(8)}", **row, **accepted} for row in served])
    op.create_table(
        "mcp_tasks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("agent", sa.String, nullable=False),
        sa.Column("task", sa.String, nullable=False),
        sa.Column("mcp_session", sa.String),
        sa.Column("call", sa.JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Index("ix_mcp_tasks_task", "agent", "task"),
    )
