"""The shared index's tables. They have the columns of those in `store`, and `texts` has one more.

Every text column compares by its bytes, as SQLite's do. A key that an agent can make as long as it likes
gets a hash index, because a row that a B-tree refused would stop the indexing for good.
"""

import logging
import sqlite3
import string

import psycopg

from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.postgres.dialect import SESSION_PREFIX
from gateway.log.postgres import DatabaseUnavailable
from gateway.log.postgres.database import Connection, exists, value

logger = logging.getLogger(__name__)

_COLUMNS = {
    "texts": "id agent origin time hold name folded grams",
    "details": "id session subagent time role tool place text",
    "reports": "key name time session ref open",
    "facts": "kind key value",
    "tally": "agent what count since until",
}
_TYPES = {"id": "bigint PRIMARY KEY", "open": "integer", "count": "bigint"}
_TEXT = 'text COLLATE "C"'
_INDEXES = f"""
CREATE INDEX ON index_texts (time) WHERE {store.MAYBE_A_PERSONS};
CREATE INDEX ON index_texts (agent, origin, time);
CREATE INDEX ON index_texts (time) WHERE hold IS NOT NULL;
CREATE INDEX ON index_details (left(session, {SESSION_PREFIX}), time);
CREATE INDEX ON index_details (time) WHERE role = 'call';
CREATE INDEX ON index_reports (key);
CREATE UNIQUE INDEX ON index_tally (agent, what);
CREATE INDEX ON index_facts USING hash (key);
CREATE TABLE index_positions (chain integer PRIMARY KEY, lines bigint NOT NULL);
CREATE TABLE index_format AS SELECT {store.VERSION} AS version;
"""
_COUNT = """
INSERT INTO index_tally AS old VALUES (%s, %s, %s, %s, %s) ON CONFLICT (agent, what) DO UPDATE SET
    count = old.count + excluded.count,
    since = least(old.since, excluded.since),
    until = greatest(old.until, excluded.until)
"""
_LETTERS = string.ascii_lowercase + string.digits


class _Spelling(dict[int, str]):
    def __missing__(self, code: int) -> str:
        first, second = divmod(code % len(_LETTERS) ** 2, len(_LETTERS))
        letters = _LETTERS[second] if code < 128 else _LETTERS[first] + _LETTERS[second]
        if code <= 0xFFFF:  # which bounds what is remembered
            self[code] = letters
        return letters


_SPELLING = _Spelling({ord(letter): letter for letter in _LETTERS})


def grams(folded: str) -> str:
    """The text in `a-z0-9`, character by character, so that a part of it is spelled as a part of this.

    pg_trgm indexes only what the database's locale calls a letter, which under `C` leaves out all Japanese.
    This is one word in every locale, and means nothing to LIKE.
    """
    return folded.translate(_SPELLING)


def is_current(db: Connection) -> bool:
    """To a snapshot that is older than a rebuild, the new tables are empty."""
    version = exists(db, "index_format") and (value(db, "SELECT version FROM index_format") or 0)
    if version > store.VERSION:
        raise DatabaseUnavailable("its index was made by a newer version of Anchorgate")
    return bool(version == store.VERSION)


def create(db: Connection) -> None:
    """Put an empty index in place of whatever is there. The caller has a transaction, and the lock."""
    # In the order in which a query first reads them.
    names = ", ".join(f"index_{table}" for table in ("format", "positions", *_COLUMNS))
    db.execute(f"DROP TABLE IF EXISTS {names} CASCADE")
    for table, columns in _COLUMNS.items():
        typed = ", ".join(f"{column} {_TYPES.get(column, _TEXT)}" for column in columns.split())
        db.execute(f"CREATE TABLE index_{table} ({typed})")
        db.execute(f"CREATE VIEW index_no_{table} AS SELECT * FROM index_{table} WHERE false")
    db.execute(_INDEXES)
    try:
        with db.transaction():
            db.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            schema = value(
                db, "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"
            )
            # Every search reads the list of pending entries whole, so it is kept short.
            db.execute(
                f"""CREATE INDEX index_grams ON index_texts USING gin (grams {schema}.gin_trgm_ops)
                    WITH (gin_pending_list_limit = 1024)"""
            )
    except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.errors.UndefinedFile) as error:
        logger.warning(
            "Checks will scan every text, since pg_trgm cannot be used (%s). Have the database's owner run "
            "CREATE EXTENSION pg_trgm, then run `anchorgate index rebuild`.",
            error.diag.message_primary,
        )


def add(db: Connection, staged: sqlite3.Connection) -> None:
    """Store the rows that a projection has put in `temp`. The caller has a transaction, and the lock."""
    last = value(db, "SELECT coalesce(max(id), 0) FROM index_texts")
    rows = {table: staged.execute(f"SELECT * FROM temp.{table}").fetchall() for table in _COLUMNS}
    rows["texts"] = [(last + number, *rest, grams(rest[-1])) for number, *rest in rows["texts"]]
    rows["details"] = [(last + number, *rest) for number, *rest in rows["details"]]
    db.cursor().executemany(_COUNT, rows.pop("tally"))
    # Left to itself, the planner reads each table whole for every batch.
    db.execute(
        "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_seqscan = off"
    )
    for table, one, other in (("facts", "kind", "key"), ("reports", "key", "name")):
        if rows[table]:
            db.execute(
                f"""DELETE FROM index_{table} t USING unnest(%s::text[], %s::text[]) AS new (one, other)
                    WHERE t.{one} = new.one AND t.{other} = new.other""",
                [[row[column] for row in rows[table]] for column in (0, 1)],
            )
    for table, some in rows.items():
        if some:
            with db.cursor().copy(f"COPY index_{table} FROM STDIN") as copy:
                for row in some:
                    copy.write_row(row)
