"""The gateway's database, on either engine, and what can be done to it from outside."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from tests.rig import postgres
from tests.rig.wire import Wire

_WRITERS_LOCK = int.from_bytes(b"anchorgw")


class Sqlite:
    def __init__(self, folder):
        self.settings = {}
        self._file, self._copy = folder / "home" / "state.db", folder / "older.db"

    def close(self):
        """Its files go with the folder."""

    def take_copy(self):
        self._copy.unlink(missing_ok=True)
        with closing(sqlite3.connect(self._file)) as source, closing(sqlite3.connect(self._copy)) as copy:
            source.backup(copy)

    def put_back(self, *, beside_its_wal=False):
        """False if the copy and the newer `-wal` file make a damaged database together."""
        if not beside_its_wal:
            self.lose()
        shutil.copyfile(self._copy, self._file)
        return not beside_its_wal or self._is_sound()

    def lose(self, *, emptied=False):
        if emptied:
            self._file.write_bytes(b"")
            return
        for file in self._file.parent.glob("state.db*"):
            file.unlink(missing_ok=True)

    @contextmanager
    def locked(self):
        """Gives the function that ends the lock."""
        with closing(sqlite3.connect(self._file, 60, check_same_thread=False)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield database.rollback

    def mend(self):
        """No fault keeps a start from reaching the file."""

    def _is_sound(self):
        """It is tried on a copy, since opening the files would merge them."""
        trial = self._copy.with_name("trial")
        shutil.rmtree(trial, ignore_errors=True)
        trial.mkdir()
        for file in self._file.parent.glob("state.db*"):
            shutil.copy(file, trial)
        try:
            with closing(sqlite3.connect(trial / "state.db")) as database:
                return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        except sqlite3.DatabaseError:
            return False


class Postgresql:
    """A server of its own, which the gateway reaches over a wire that can be broken."""

    def __init__(self, folder):
        self._server = postgres.Postgres(postgres.programs()).start()
        self._url, self._dump = self._server.url(), folder / "older.dump"
        self.wire = Wire(self._server.port)
        self.settings = {"database": self._server.url(port=self.wire.port), "replica": "a", "lease": "2s"}

    def close(self):
        self.wire.close()
        self._server.close()

    def take_copy(self):
        self._run("pg_dump", "--format=custom", "--compress=0", f"--file={self._dump}", self._url)

    def put_back(self, *, beside_its_wal=False):
        self.lose()
        self._run("pg_restore", "--no-owner", "--single-transaction", f"--dbname={self._url}", self._dump)
        return True

    def lose(self, *, emptied=False):
        """The dead gateway's indexer may linger for a moment, so the wire is cut meanwhile."""
        self.wire.cut()
        others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
        postgres.sql(
            self._url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
        )
        postgres.sql(self._url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    @contextmanager
    def locked(self):
        import psycopg

        with psycopg.connect(self._url) as database:
            database.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITERS_LOCK])
            yield database.rollback

    def crash(self):
        self._server.stop(crash=True)
        self._server.start()

    def mend(self):
        self.wire.lose_the_answer_to_a_commit(None)
        self.wire.mend()

    def _run(self, program, *words):
        subprocess.run([self._server.programs / program, *words], check=True)
