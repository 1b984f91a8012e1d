"""How often each home has checked the tables against its log."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "checks",
        sa.Column("home", sa.String, primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
    )
