"""The expressions that queries need on the replicas' shared index."""

from typing import cast

import sqlalchemy as sql
from sqlalchemy import FromClause, bindparam, func, literal_column
from sqlalchemy.dialects.postgresql.base import PGDialect

from gateway.diagnosis.provenance.history.tables import Part, Scan, Sql
from gateway.diagnosis.provenance.index.store import SESSION_PREFIX


class PostgresPart(Part):
    dialect = PGDialect(paramstyle="pyformat")  # type: ignore[no-untyped-call]

    def contains(self, text: Sql, piece: Sql | str) -> Sql:
        return func.strpos(text, piece) > 0

    def same(self, indexed: Sql, value: Sql) -> Sql:
        """IS NOT DISTINCT FROM cannot use an index."""
        key, wanted = indexed, value
        if indexed is self.texts.c.session:
            key, wanted = func.left(indexed, SESSION_PREFIX), func.left(value, SESSION_PREFIX)
        return ((key == wanted) & (indexed == value)) | (key.is_(None) & value.is_(None))

    def unpacked(self, folded: Sql, text: Sql) -> Sql:
        return folded

    def scan(self, rows: FromClause, way: str) -> Scan:
        passes = literal_column(f"{cast(sql.Alias, rows).name}.grams").like(bindparam("trigrams"))
        return Scan(rows, rows.c.id, sql.true() if way == "scan" else passes)
