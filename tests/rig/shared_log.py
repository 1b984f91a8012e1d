"""A database for tests of the log's shared copy. Emptying one is far quicker than making another."""

import functools

from tests.rig.postgres import cluster, sql

_EMPTY = """
DO $$ DECLARE each text; BEGIN
    FOR each IN SELECT tablename FROM pg_tables
        WHERE tablename ~ '^(log|index)_' AND tablename !~ '_format$' ORDER BY tablename
    LOOP EXECUTE 'DELETE FROM ' || each; END LOOP;
END $$"""


@functools.cache
def _database():
    return cluster().fresh()


def emptied():
    sql(_database(), _EMPTY)
    return _database()
