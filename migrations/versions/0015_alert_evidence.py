"""An alert keeps the evidence of its latest repeat, beside the text that it was raised with."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("evidence", sa.JSON))
