"""Running the index's queries, which are written for SQLite, on PostgreSQL.

Only our own SQL is respelled; every value stays bound. A query that uses more of SQLite than is listed here
fails in the tests, which run on both.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from gateway.diagnosis.provenance.history.store import Rows
from gateway.log.postgres.database import Connection

SESSION_PREFIX = 200  # characters that are indexed; a B-tree refuses a long key

_RESPELLINGS = [
    (r" INDEXED BY \w+", ""),  # these two only steer SQLite's planner
    (r"\bCROSS JOIN\b(?= \S+ \w+ ON )", "JOIN"),
    (r"\bmain\.", "index_"),
    (r"\btemp\.", "index_no_"),  # a query has shipped and indexed the tail before it begins
    (r"\bsum\((\w+)\)", r"sum(\1)::bigint"),
    (r"\binstr\(", "strpos("),
    # PostgreSQL's JSON cannot read an escaped NUL. A key in quotes cannot occur inside a JSON string.
    (r"\bjson_extract\((\S+), '\$\.(\w+)'\) IS NULL", r"""strpos(\1, '"\2": ') = 0"""),
    (r"([\w.]+) IS (:\w+)", r"(\1 = \2 OR \1 IS NULL AND \2 IS NULL)"),  # unlike DISTINCT FROM, it is indexed
    (r"(\w+\.session) = (:\w+)", rf"left(\1, {SESSION_PREFIX}) = left(\2, {SESSION_PREFIX}) AND \1 = \2"),
    (r"(\w+\.session) IS NULL", rf"left(\1, {SESSION_PREFIX}) IS NULL"),
    (r"%", "%%"),
    (r"(?<![\w:]):(\w+)", r"%(\1)s"),
]


class Respelled:
    """A connection that passes for SQLite's."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def execute(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = (), /) -> Rows:
        return self._db.execute(respelled(sql), _bound(values))

    def stream(self, sql: str, values: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
        """For rows that may not fit in memory together. Read to the end before the next query."""
        return self._db.cursor().stream(respelled(sql), _bound(values))


@lru_cache(maxsize=256)
def respelled(sql: str) -> str:
    numbers = count(1)
    sql = re.sub(r"\?(\d*)", lambda found: f":{found[1] or next(numbers)}", sql)
    for pattern, replacement in _RESPELLINGS:
        sql = re.sub(pattern, replacement, sql)
    return sql


def _bound(values: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    named = values.items() if isinstance(values, Mapping) else enumerate(values, 1)
    return {str(name): value for name, value in named}
