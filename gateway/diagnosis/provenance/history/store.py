"""The index's tables, and the interface that a database provides for them.

Queries are written once, in SQLAlchemy Core, as functions from a `Part` to a statement. Each is built and
compiled once, and then runs on the driver's own connection. `sqlite` and `postgres` supply what differs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Dialect,
    FromClause,
    Select,
    TableClause,
    and_,
    bindparam,
    case,
    column,
    func,
    literal_column,
    or_,
    select,
    table,
    true,
)

from gateway.base.folding import encodable
from gateway.log.follow import Place

VERSION = 5  # An index of another version is rebuilt. Raise it when the tables or the folding change.

COLUMNS = {
    # A search scans only `texts`, so whatever only a hit needs is in `details`.
    "texts": ("id", "agent", "origin", "time", "hold", "name", "folded"),
    "details": ("id", "session", "subagent", "time", "role", "tool", "place", "text"),
    # In these three, a new row replaces the one that has the same first two columns.
    "facts": ("kind", "key", "value"),
    "reports": ("key", "name", "time", "session", "ref", "open"),
    "tally": ("agent", "what", "count", "since", "until"),
}

# Only these texts can be a person's. They have an index, so the last such message is found without a scan.
MAYBE_A_PERSONS = "(origin IN ('operator', 'terminal') OR name IS NOT NULL)"

Sql = ColumnElement[Any]
Statement = Select[*tuple[Any, ...]]
Query = Callable[..., Any]  # From a `Part` and any options to a statement. The function is the cache's key.
Row = tuple[Any, ...]


class Scan(NamedTuple):
    """A way through `texts` in the order of their ids."""

    source: FromClause
    id: Sql
    condition: Sql = true()


class Part(ABC):
    """One set of the index's tables, with the expressions that queries share."""

    dialect: ClassVar[Dialect]

    def __init__(self, tables: Mapping[str, TableClause], all_facts: Sequence[TableClause] = ()) -> None:
        """In a store of several parts, `all_facts` has each one's `facts` table, newest first."""
        self.texts, self.details = tables["texts"].alias("t"), tables["details"].alias("d")
        self.reports, self.tally = tables["reports"], tables["tally"]
        self._all_facts = all_facts or [tables["facts"]]

    def fact(self, kind: str | Sql, key: Sql) -> Sql:
        """The latest value of a fact, or NULL."""
        latest, *older = (
            select(facts.c.value).where(facts.c.kind == kind, facts.c.key == key).scalar_subquery()
            for facts in (each.alias() for each in self._all_facts)
        )
        return func.coalesce(latest, *older) if older else latest

    @property
    def origin(self) -> Sql:
        """A text's origin, as a later record may have settled it."""
        t = self.texts.c
        settled = func.coalesce(self.fact("settled", t.name), t.origin)
        return case((t.name.is_(None), t.origin), else_=settled)

    @property
    def is_held(self) -> Sql:
        return and_(self.texts.c.hold.is_not(None), self.fact("released", self.texts.c.hold).is_(None))

    @property
    def is_for_the_agent(self) -> Sql:
        """A messenger's input names no agent, and is every agent's."""
        return or_(self.texts.c.agent == bindparam("agent"), self.texts.c.agent.is_(None))

    # SQLite uses a partial index only if the query has the index's own condition, with no value bound.

    @property
    def may_be_a_persons(self) -> Sql:
        return literal_column(MAYBE_A_PERSONS)

    @property
    def is_a_call(self) -> Sql:
        return self.details.c.role == literal_column("'call'")

    @property
    def details_first(self) -> FromClause:
        """Both tables, for a query that finds its rows by their details."""
        return self.details.join(self.texts, self.texts.c.id == self.details.c.id)

    @abstractmethod
    def contains(self, text: Sql, piece: Sql | str) -> Sql: ...

    @abstractmethod
    def same(self, indexed: Sql, value: Sql) -> Sql:
        """Equality that holds between two NULLs too, written so that the column's index is used."""

    @abstractmethod
    def earliest(self) -> tuple[Sql, Sql]:
        """The id and the time of the earliest text in a group."""

    @abstractmethod
    def by_trigrams(self) -> Scan:
        """The texts that pass the filter in the parameter `trigrams`."""


class Store(ABC):
    """One transaction on an index. Queries read all of its parts, and new rows go into the last."""

    parts: Sequence[Part]

    def select(
        self, part: Part, query: Query, *options: Hashable, stream: bool = False, **values: Any
    ) -> Iterable[Row]:
        """With `stream`, rows need not fit in memory together. Read them all before the next query."""
        sql, constants = _compiled(part, query, *options)
        return self._execute(sql, constants | values, stream=stream)

    def select_all(self, query: Query, **values: Any) -> list[Row]:
        return [row for part in self.parts for row in self.select(part, query, **values)]

    def fact(self, kind: str, key: str | None) -> str | None:
        ((value,),) = self.select(self.parts[0], _fact, kind=kind, key=storable(key))
        return None if value is None else str(value)

    @abstractmethod
    def trigram_filter(self, part: Part, needle: str) -> str | None:
        """A filter for `Part.by_trigrams` that every text with this needle passes, if there is one."""

    @abstractmethod
    def places(self) -> dict[str, Place]:
        """How far each chain has been indexed."""

    @abstractmethod
    def save_places(self, places: Mapping[str, Place]) -> None: ...

    @abstractmethod
    def add(self, name: str, rows: Sequence[Row]) -> None:
        """Add one or more rows to the table of this name."""

    @abstractmethod
    def _execute(self, sql: str, values: Mapping[str, object], *, stream: bool) -> Iterable[Row]: ...


def tables(schema: str | None = None, prefix: str = "") -> dict[str, TableClause]:
    return {name: table(prefix + name, *map(column, each), schema=schema) for name, each in COLUMNS.items()}


def one_of(expression: Sql, words: Iterable[str]) -> Sql:
    """The words are written into the SQL, so they must be constants of ours."""
    return expression.in_([literal_column(f"'{word}'") for word in words])


def through(statement: Statement, source: FromClause, index: str) -> Statement:
    """Make SQLite read a table through the named index. PostgreSQL has statistics, and finds its own way."""
    return statement.with_hint(source, f"INDEXED BY {index}", "sqlite")


def storable(value: object) -> str | None:
    """Return a text without half surrogate pairs, which SQLite refuses, and None for anything but a text."""
    return encodable(str(value)) if isinstance(value, str) else None


def _fact(part: Part) -> Statement:
    return select(part.fact(bindparam("kind"), bindparam("key")))


@lru_cache(maxsize=512)
def _compiled(part: Part, query: Query, *options: Hashable) -> tuple[str, dict[str, object]]:
    """Return a query's SQL, and the values that it binds by itself."""
    compiled = query(part, *options).compile(dialect=part.dialect)
    constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
    return compiled.string, constants
