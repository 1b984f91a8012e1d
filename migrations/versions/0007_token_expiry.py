"""A token may have no expiry, and its key remembers the last warning that was given of one."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    with op.batch_alter_table("keys") as keys:
        keys.alter_column("expires_at", existing_type=sa.DateTime(timezone=True), nullable=True)
        keys.add_column(sa.Column("warned_days", sa.Integer))
