"""Withdrawn decisions, what came of an approved call, and the calls that the gateway has sent itself."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("approvals", sa.Column("withdrawals", sa.Integer, nullable=False, server_default="0"))
    op.add_column("approvals", sa.Column("run_by", sa.String))
    op.add_column("approvals", sa.Column("outcome", sa.JSON))
    op.add_column("held_calls", sa.Column("answer", sa.String))
    op.create_table(
        "runs",
        sa.Column("approval_id", sa.String, sa.ForeignKey("approvals.id"), primary_key=True),
        sa.Column("agent", sa.String, nullable=False),
        sa.Column("tool", sa.String, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("session", sa.String),
        sa.Column("ends_by", MOMENT, nullable=False),
        sa.Column("stands_until", MOMENT, nullable=False),
        sa.Column("has_ended", sa.Boolean, nullable=False),
        sa.Column("told_to", sa.String),
        sa.Column("was_repeated", sa.Boolean, nullable=False),
        sa.Column("head", sa.JSON),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
