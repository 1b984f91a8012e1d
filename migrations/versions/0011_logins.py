"""The OAuth tokens of upstreams."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "logins",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("upstream", sa.String, nullable=False),
        sa.Column("serial", sa.String, nullable=False),
        sa.Column("token_url", sa.String, nullable=False),
        sa.Column("resource", sa.String),
        sa.Column("client_id", sa.String, nullable=False),
        sa.Column("client_secret", sa.String),
        sa.Column("auth_method", sa.String),
        sa.Column("access_token", sa.String),
        sa.Column("refresh_token", sa.String),
        sa.Column("obtained_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("claimed_until", sa.DateTime(timezone=True)),
    )
