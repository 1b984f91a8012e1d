"""What has been spent from each budget."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "budget_uses",
        sa.Column("call", sa.String, primary_key=True),
        sa.Column("rule", sa.String, primary_key=True),
        sa.Column("match", sa.String, nullable=False),
        sa.Column("amount", sa.BigInteger, nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("reserved_until", sa.DateTime(timezone=True)),
        sa.Column("is_total", sa.Boolean, nullable=False),
    )
