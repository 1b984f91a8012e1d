"""Pages that stay put while rows are added and decided."""

from typing import TypeVar

from sqlmodel import Session, col, select, tuple_
from sqlmodel.sql.expression import SelectOfScalar

from gateway.state.mcp import McpTool
from gateway.state.tables import Alert, Approval, Hold

Row = TypeVar("Row", Approval, Alert, Hold, McpTool)


def newest_first(session: Session, table: type[Row], after: str | None) -> SelectOfScalar[Row]:
    """The rows of `table` that are older than the one with the id `after`. Raises KeyError on a false id."""
    query = select(table).order_by(col(table.created_at).desc(), col(table.id).desc())
    if after is None:
        return query
    if (last := session.get(table, after)) is None:
        raise KeyError(after)
    return query.where(tuple_(table.created_at, table.id) < (last.created_at, last.id))
