"""The SQL database: opening it, migrating it, and the two kinds of transaction."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from sqlalchemy import Engine, MetaData, event, inspect, select, text
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import Session

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.state import engines
from gateway.state.breaker import Breaker
from gateway.state.home.replica import database_url
from gateway.state.news import News

Args = TypeVarTuple("Args")
Result = TypeVar("Result")

_ROWS_AT_ONCE = 16  # a row may hold a whole request
_migrating = threading.Lock()  # Alembic keeps the migration under way in globals, whatever the database
_queued_at: ContextVar[float] = ContextVar("queued_at")  # It is set for work that has stood in a queue.


class StateUnavailable(ExplainedError):
    """The database cannot be read or written. Unless this is `Unconfirmed`, nothing has changed."""


class Unconfirmed(StateUnavailable):
    """A shared database was lost just as it committed, so the change may have been made."""


def open_database(home: Home) -> "Database":
    """The PostgreSQL that the home's settings name, or else its own SQLite. Raises DocumentError too."""
    return Database(database_url(home) or home.database)


class Database:
    def __init__(self, place: Path | str) -> None:
        """Takes SQLite's file or PostgreSQL's URL."""
        self.is_shared = isinstance(place, str)
        self.name = engines.without_credentials(place) if isinstance(place, str) else str(place)
        try:
            # Writers that wait for their turn must not use up the connections that readers need.
            self._engine, writers = engines.create(place), engines.create(place)
        except ImportError as error:
            raise StateUnavailable(
                f"PostgreSQL needs its driver: pip install 'anchorgate[postgres]' ({error})"
            ) from error
        self._writer = writers.execution_options(writes=True)
        self._apart = self._engine.execution_options(writes=True, apart=True)
        # A lock stalls only those who take turns by it, so each kind of transaction has its own breaker.
        self._breakers = {
            engine: Breaker(partial(_begin, engine), SQLAlchemyError)
            for engine in (self._engine, self._writer, self._apart)
        }
        self.news = News(is_shared=self.is_shared)
        self.claimant = self.news.sender  # A replica puts its name here, so its claims outlast a restart.
        # This is called as each transaction begins, with whether it writes, and may raise StateUnavailable.
        self.guard: Callable[[Session, bool], None] = lambda session, writes: None
        self.version = max(script.name for script in (_migrations() / "versions").glob("*.py")).split("_")[0]
        try:
            if not self._is_current():
                self._migrate()
        except StateUnavailable:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Session]:
        return self._transaction(self._engine)

    def writing(self, *, apart: bool = False) -> AbstractContextManager[Session]:
        """Writers take turns from their first statement, so what one reads stays true until it commits.

        Writers that are `apart` take turns only with each other, so they must keep to their own tables.
        """
        return self._transaction(self._apart if apart else self._writer)

    def copy_into(self, target: Session) -> None:
        """Add the rows of every table that both databases have."""
        tables = MetaData()

        @event.listens_for(tables, "column_reflect")
        def portable(_inspector: object, _table: object, column: dict[str, Any]) -> None:
            column["type"] = column["type"].as_generic()

        wanted = set(inspect(target.connection()).get_table_names()) - {"alembic_version"}
        with self.reading() as session:
            source = session.connection()
            tables.reflect(source, only=lambda name, _: name in wanted)
            for table in tables.sorted_tables:
                # The target numbers rows itself, or its sequence would come to repeat them.
                columns = [column for column in table.columns if column is not table.autoincrement_column]
                found = source.execute(select(*columns).execution_options(yield_per=_ROWS_AT_ONCE))
                for rows in found.mappings().partitions():
                    target.connection().execute(table.insert(), [dict(row) for row in rows])

    def failure(self, cause: object, kind: type[StateUnavailable] = StateUnavailable) -> StateUnavailable:
        """The error has only the cause's first line, since PostgreSQL's further lines can quote a row."""
        first_line = str(cause).partition("\n")[0]
        return kind(f"{self.name}: {first_line}")

    def close(self) -> None:
        self._engine.dispose()
        self._writer.dispose()

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        breaker, is_committing = self._breakers[engine], False
        if not breaker.admits(_queued_at.get(time.monotonic())):
            raise self.failure("it is still locked, or still does not answer")
        try:
            with breaker.watching(), Session(engine, expire_on_commit=False) as session, session.begin():
                try:
                    if engine is not self._apart:
                        self.guard(session, engine is self._writer)
                    yield session
                    session.flush()
                finally:
                    session.expunge_all()  # a rollback would blank the rows, and callers keep them in caches
                is_committing = engine is not self._engine
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            if is_committing and getattr(error, "connection_invalidated", False):
                self.news.was_missed = True  # We would not hear of our own change, so all must reload.
                raise self.failure(cause, Unconfirmed) from error
            raise self.failure(cause) from error

    def _is_current(self) -> bool:
        """This needs neither Alembic, which is slow to import, nor the write lock."""
        with self.reading() as session:
            if not inspect(connection := session.connection()).has_table("alembic_version"):
                return False
            return bool(connection.scalar(text("SELECT version_num FROM alembic_version")) == self.version)

    def _migrate(self) -> None:
        """Alembic reads the version under the write lock, so of two that start together, one migrates."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
        with _migrating, self.writing() as session:
            config.attributes["connection"] = session.connection()
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StateUnavailable(
                    f"{self.name} was written by a newer Anchorgate ({error}). Nothing was changed. "
                    "Upgrade, or restore a backup."
                ) from error


class StateThread:
    """Runs the agents' SQL off their event loop.

    It is one thread, so however many calls arrive, at most one competes with the operator for the lock.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self._executor = ThreadPoolExecutor(1, "state")

    async def run(self, work: Callable[[*Args], Result], *args: *Args) -> Result:
        queued_at = time.monotonic()

        def in_turn() -> Result:
            _queued_at.set(queued_at)
            return work(*args)

        return await asyncio.get_running_loop().run_in_executor(self._executor, in_turn)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _begin(engine: Engine) -> None:
    """Beginning a transaction takes the lock that it needs, and a round trip to a server."""
    with engine.begin():
        pass


def _migrations() -> Path:
    """A wheel carries the migrations inside the package; a checkout has them at its top."""
    packaged = Path(__file__).with_name("migrations")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "migrations"
