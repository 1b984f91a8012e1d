"""A real PostgreSQL on a private loopback port: a cluster for each test process, a database for each use."""

import atexit
import functools
import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.rig import eventually

_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",  # tests end processes, not the machine
    "shared_buffers": "16MB",
    "timezone": "Asia/Tokyo",  # nothing may depend on the server's being in UTC
}


class Postgres:
    def __init__(self, programs):
        self.programs = programs
        self.password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="anchorgate-postgres-"))
        self._numbers = itertools.count(1)
        self._process = None
        self._as = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self.folder / "password").write_text(self.password)
        flags = ["-U", "gate", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs / "initdb", *flags, "data"], check=True, capture_output=True, **self._as)

    def url(self, database="postgres", port=None):
        return f"postgresql://gate:{self.password}@127.0.0.1:{port or self.port}/{database}"

    def fresh(self):
        """The URL of a new, empty database."""
        name = f"test{next(self._numbers)}"
        sql(self.url(), f"create database {name}")
        return self.url(name)

    def start(self):
        """After a stop it has the same port and the same data."""
        flags = [f"--{name}={value}" for name, value in {**_SETTINGS, "port": self.port}.items()]
        with (self.folder / "out").open("a") as out:
            self._process = subprocess.Popen(
                [self.programs / "postgres", "-D", "data", *flags], stdout=out, stderr=out, **self._as
            )
        eventually(self._answers, 60)
        return self

    def stop(self, *, crash=False):
        """With `crash` it writes nothing more, and the next start recovers from its journal."""
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(30)

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def _answers(self):
        import psycopg

        assert self._process.poll() is None, (self.folder / "out").read_text()
        try:
            return sql(self.url(), "select 1")
        except psycopg.OperationalError:
            return False


def sql(url, statement, parameters=None):
    """The rows, if the statement has any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def _installed():
    """The folder of the newest PostgreSQL's programs, or None if it or psycopg is not installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb and find_spec("psycopg") else None


needs_postgres = pytest.mark.skipif(_installed() is None, reason="needs PostgreSQL and psycopg")


def programs():
    return _installed() or pytest.skip("needs PostgreSQL and psycopg")


@functools.cache
def cluster():
    """This process's running cluster. A test that stops it starts it again."""
    postgres = Postgres(programs())
    atexit.register(postgres.close)
    return postgres.start()
