"""Which agent spent a budget's row, and on which model."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("budget_uses", sa.Column("agent", sa.String))
    op.add_column("budget_uses", sa.Column("model", sa.String))
