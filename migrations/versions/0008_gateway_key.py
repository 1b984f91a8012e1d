"""The key pair by which agents know their gateway."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "gateway_key",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("private_key", sa.String, nullable=False),
    )
