"""The tables and their migrations, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from gateway.state import compactions, logins, mcp, pins, tables
from gateway.state import tables as checks
from gateway.state.alerts import outbox_table
from gateway.state.alerts import table as alerts
from gateway.state.database import Database, StateUnavailable
from gateway.state.kill import fleet
from tests.rig import postgres
from tests.rig.postgres import needs_postgres


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def place(request, tmp_path):
    return tmp_path / "state.db" if request.param == "sqlite" else postgres.cluster().fresh()


def alert(name, words="text"):
    moment = tables.now()
    return tables.Alert(id=name, signal="s", agent=None, text=words, created_at=moment, last_seen_at=moment)


def test_the_migrations_build_exactly_the_tables_of_the_code(place):
    with closing(Database(place)) as database, database.reading() as session:
        metadata = tables.Approval.metadata
        elsewhere = (
            fleet.SharedOrder,
            compactions.Compaction,
            logins.StoredLogin,
            mcp.McpSession,
            outbox_table.Notification,
            pins.Pin,
        )
        assert all(table.metadata is metadata for table in (*elsewhere, checks.CheckCount))
        assert compare_metadata(MigrationContext.configure(session.connection()), metadata) == []


def test_a_database_from_a_later_release_is_refused(place):
    with closing(Database(place)) as database, database.writing() as session:
        session.exec(text("update alembic_version set version_num = '9999'"))
    with pytest.raises(StateUnavailable, match="newer Anchorgate"):
        Database(place)


def test_writers_take_turns_so_no_count_is_lost(place):
    with closing(Database(place)) as one, closing(Database(place)) as other, ThreadPoolExecutor(4) as pool:
        alerts.add(one, alert("a"))
        list(pool.map(lambda database: alerts.count_again(database, "a"), [one, other] * 10))
        assert alerts.page(one, None, 1)[0].count == 21


def copy_of(database, file):
    with closing(Database(file)) as target, target.writing() as session:
        database.copy_into(session)


def test_a_copy_holds_the_rows_as_they_were_stored(place, tmp_path):
    stored = alert("a", "NUL \0, its escape \uffff0000, 日本語 and 100%s")
    with closing(Database(place)) as database:
        alerts.add(database, stored)
        assert alerts.page(database, None, 1)[0].model_dump() == stored.model_dump()
        copy_of(database, tmp_path / "copy.db")
    with closing(Database(tmp_path / "copy.db")) as copy:
        assert alerts.page(copy, None, 1)[0].model_dump() == stored.model_dump()


def test_half_a_surrogate_pair_fails_neither_a_write_nor_a_copy(place, tmp_path):
    with closing(Database(place)) as database:
        alerts.add(database, alert("a", "cut \ud83d"))
        copy_of(database, tmp_path / "copy.db")
    with closing(Database(tmp_path / "copy.db")) as copy:
        assert alerts.page(copy, None, 1)[0].text == "cut \ufffd"


def test_several_threads_can_each_make_a_database(tmp_path):
    def make(number):
        with closing(Database(tmp_path / f"{number}.db")) as database, database.reading() as session:
            return session.connection().exec_driver_sql("SELECT count(*) FROM keys").scalar()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(make, range(8))) == [0] * 8
