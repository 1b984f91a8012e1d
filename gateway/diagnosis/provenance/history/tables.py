"""The index's tables in SQLAlchemy Core, and what differs between the two databases' SQL.

A query is written once, as a function from a `Part` to a statement. It is built and compiled once, and then
runs on the store's own connection.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple, cast

import sqlalchemy as sql
from sqlalchemy import FromClause, bindparam, column, func, literal_column
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler, SQLiteDialect

from gateway.diagnosis.provenance.index.store import (
    COLUMNS,
    IS_NO_CALL,
    MAYBE_A_PERSONS,
    Row,
    Store,
)

Sql = sql.ColumnElement[Any]
Statement = sql.Select[*tuple[Any, ...]]
Query = Callable[..., Any]  # From a `Part` and any options to a statement. The function is the cache's key.


class Scan(NamedTuple):
    """A way through `texts`, or through the calls, in the order of their ids."""

    source: FromClause
    id: Sql
    condition: Sql = sql.true()


class Part(ABC):
    """One set of the index's tables, with the expressions that queries share."""

    dialect: ClassVar[sql.Dialect]

    def __init__(self, prefix: str, all_prefixes: tuple[str, ...]) -> None:
        self.prefix, self.number = prefix, all_prefixes.index(prefix)
        self.texts, self.calls = _table(prefix, "texts").alias("t"), _table(prefix, "calls").alias("c")
        self.reports, self.minutes = _table(prefix, "reports"), _table(prefix, "minutes")
        self._all_facts = [_table(each, "facts") for each in reversed(all_prefixes)]
        self._texts_so_far = [_table(each, "texts") for each in all_prefixes[: self.number + 1]]

        t = self.texts.c
        self.folded = self.unpacked(t.folded, t.text)
        # This is a text's origin, as a later record may have settled it.
        settled = func.coalesce(self.fact("settled", t.name), t.origin)
        self.origin = sql.case((t.name.is_(None), t.origin), else_=settled)
        self.is_held = t.hold.is_not(None) & self.fact("released", t.hold).is_(None)
        # A messenger's input names no agent, and is every agent's.
        self.is_for_the_agent = (t.agent == bindparam("agent")) | t.agent.is_(None)
        # SQLite uses a partial index only if the query has the index's own condition, with no value bound.
        self.may_be_a_persons: Sql = literal_column(MAYBE_A_PERSONS)
        self.is_no_call: Sql = literal_column(IS_NO_CALL)
        # A later part may have a newer row for the same call.
        later = (_table(each, "calls").alias() for each in all_prefixes[self.number + 1 :])
        self.is_latest_of_a_call = sql.and_(
            sql.true(), *(self.calls.c.id.not_in(sql.select(each.c.id)) for each in later)
        )

    def rows(
        self, store: Store, query: Query, *options: Hashable, stream: bool = False, **values: Any
    ) -> Iterable[Row]:
        text, constants = _compiled(self, query, *options)
        return store.execute(text, constants | values, stream=stream)

    def fact(self, kind: str, key: Sql) -> Sql:
        """The latest value of a fact, or NULL."""
        latest, *older = (
            sql.select(facts.c.value).where(facts.c.kind == kind, facts.c.key == key).scalar_subquery()
            for facts in (each.alias() for each in self._all_facts)
        )
        return func.coalesce(latest, *older) if older else latest

    def call_has(self, word: Sql) -> Sql:
        """A call that was changed in a later part has its text in an earlier one."""
        c = self.calls.c
        in_a_text = (
            sql.exists().where(t.id == c.id, self.has(t.folded, t.text, word))
            for t in (each.alias().c for each in self._texts_so_far)
        )
        return sql.or_(self.contains(c.labels, word), self.has(c.folded, sql.null(), word), *in_a_text)

    @abstractmethod
    def unpacked(self, folded: Sql, text: Sql) -> Sql:
        """A folded text, from the columns in which it may be packed."""

    def has(self, folded: Sql, text: Sql, needle: Sql) -> Sql:
        """Whether that folded text contains the needle."""
        return self.contains(self.unpacked(folded, text), needle)

    def may_have(self, folded: Sql, needle: Sql) -> Sql:
        """Like `has`, but true of every text that would have to be unpacked."""
        return self.contains(folded, needle)

    @abstractmethod
    def contains(self, text: Sql, piece: Sql | str) -> Sql: ...

    @abstractmethod
    def same(self, indexed: Sql, value: Sql) -> Sql:
        """Equality that holds between two NULLs too, written so that the column's index is used."""

    @abstractmethod
    def scan(self, rows: FromClause, way: str) -> Scan:
        """The texts or calls that pass a `store.Filter`, whose trigrams are in the parameter of that name."""


class _SqliteCompiler(SQLiteCompiler):
    """The index has no statistics, so the queries tell SQLite's planner which way to go."""

    def get_from_hint_text(self, table: FromClause, text: str | None) -> str | None:
        return text

    def visit_join(self, join: sql.Join, *_: Any, asfrom: bool = False, **options: Any) -> str:
        """SQLite takes the tables of a CROSS JOIN in the order in which they are written."""
        left, right = (self.process(side, asfrom=True, **options) for side in (join.left, join.right))
        return f"{left} CROSS JOIN {right} ON {self.process(cast(Sql, join.onclause), **options)}"


class _SqlitePart(Part):
    dialect = SQLiteDialect(paramstyle="named")
    dialect.statement_compiler = _SqliteCompiler

    def contains(self, text: Sql, piece: Sql | str) -> Sql:
        return func.instr(text, piece) > 0

    def same(self, indexed: Sql, value: Sql) -> Sql:
        return indexed.is_not_distinct_from(value)

    def unpacked(self, folded: Sql, text: Sql) -> Sql:
        return sql.case((func.typeof(folded) == "text", folded), else_=func.unpack_folded(folded, text))

    def has(self, folded: Sql, text: Sql, needle: Sql) -> Sql:
        is_plain = func.typeof(folded) == "text"
        return (
            sql.case((is_plain, func.instr(folded, needle)), else_=func.packed_has(folded, text, needle)) > 0
        )

    def may_have(self, folded: Sql, needle: Sql) -> Sql:
        return (func.typeof(folded) != "text") | self.contains(folded, needle)

    def scan(self, rows: FromClause, way: str) -> Scan:
        if way == "scan":
            return Scan(rows, rows.c.id)
        listed = sql.table("candidates", column("id"))
        if way == "listed":
            return Scan(listed.join(rows, rows.c.id == listed.c.id), listed.c.id)
        grams = sql.table("grams", column("rowid"), column("grams"))
        passing = grams.join(listed, listed.c.id == grams.c.rowid) if way == "both" else grams
        source = passing.join(rows, rows.c.id == grams.c.rowid)
        return Scan(source, grams.c.rowid, grams.c.grams.match(bindparam("trigrams")))


@cache
def parts_of(dialect: str, prefixes: tuple[str, ...]) -> list[Part]:
    if dialect == "sqlite":
        return [_SqlitePart(prefix, prefixes) for prefix in prefixes]
    from gateway.diagnosis.provenance.history.postgres import PostgresPart  # Only a replica loads it.

    return [PostgresPart(prefix, prefixes) for prefix in prefixes]


def one_of(expression: Sql, words: Iterable[str]) -> Sql:
    """The words are written into the SQL, so they must be constants of ours."""
    return expression.in_([literal_column(f"'{word}'") for word in words])


def through(statement: Statement, source: FromClause, index: str) -> Statement:
    """Make SQLite read a table through the named index. PostgreSQL has statistics, and finds its own way."""
    return statement.with_hint(source, f"INDEXED BY {index}", "sqlite")


def _table(prefix: str, name: str) -> sql.TableClause:
    schema, _, own_name = (prefix + name).rpartition(".")
    return sql.table(own_name, *map(column, COLUMNS[name]), schema=schema or None)


@lru_cache(maxsize=512)
def _compiled(part: Part, query: Query, *options: Hashable) -> tuple[str, dict[str, object]]:
    """Return a query's SQL, and the values that it binds by itself."""
    compiled = query(part, *options).compile(dialect=part.dialect)
    constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
    return compiled.string, constants
