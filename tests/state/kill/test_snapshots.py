"""The gateway's snapshots hold no secret, cannot fill the disk, and are not verified when empty."""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from gateway.base.home import Home
from gateway.base.latch import Order
from gateway.base.role import Role
from gateway.log import Log, Redactor, read_records
from gateway.state.alerts import table
from gateway.state.database import Database
from gateway.state.home import first_run
from gateway.state.keys import Keyring
from gateway.state.kill import snapshot
from gateway.state.kill.snapshot import Snapshots, redact_old_snapshots
from tests import ROOT
from tests.rig import Gateway, eventually, postgres

OLD_HOME = ROOT / "tests/fixtures/homes/0.1/home"
SECRET, KNOWN = "hunter2-correct-horse", "an-upstreams-own-key"


def query(folder, sql):
    with closing(sqlite3.connect(f"file:{folder}/state.db?immutable=1", uri=True)) as copy:
        return copy.execute(sql).fetchall()


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def home(tmp_path):
    first_run.init(home := Home(tmp_path / "home"))
    return home


@pytest.fixture
def log(home):
    with Log(home.log, "gateway", home.log_key, Redactor([KNOWN])) as log:
        yield log


@pytest.fixture
def database(request, home, log):
    place = postgres.cluster().fresh() if getattr(request, "param", None) == "postgresql" else home.database
    with closing(Database(place)) as database:
        Keyring(database, home.keys_stamp).issue("secretary", Role.AGENT, None, log, "test")
        yield database


@pytest.fixture
def take(home, database, log):
    snapshots = Snapshots(home, database, log, lambda: (home.policy,))
    return lambda epoch=1: snapshots.take(Order(epoch))


def test_a_held_call_is_kept_without_its_secret(own_gateway):
    gateway = own_gateway()
    agent = gateway.agent()
    agent.post(f"/proxy/mail/send?access_token={SECRET}", json={"to": "a@b.example", "password": SECRET})
    agent.post("/proxy/mail/send", data={"to": "c@d.example"}, files={"password": (None, SECRET)})
    gateway.kill(1)
    folder = Path(eventually(lambda: gateway.records(name="snapshot", state="verified"))[0]["detail"])
    assert SECRET.encode() not in everything_in(folder)
    assert [json.loads(shown)["args"] for (shown,) in query(folder, "SELECT shown FROM held_calls")] == [
        {"to": to, "password": "[redacted]"} for to in ("a@b.example", "c@d.example")
    ]


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.system)], indirect=True
)
def test_every_table_is_copied_redacted_and_bounded(home, database, take):
    home.settings.write_text(f"upstreams: {{mail: {{headers: {{X-Key: {KNOWN}}}}}}}")
    for name, text in {"a": f"NUL \0, 日本語, half \ud83d and {KNOWN}", "b": "x" * 100_000}.items():
        table.add(database, table.raised(name, "signal", text))
    folder = take()
    first, second = (text for (text,) in query(folder, "SELECT text FROM alerts ORDER BY id"))
    assert first.startswith("NUL \0, 日本語, half ") and first.endswith(" and [redacted]")
    assert second == "[100000 characters; see the log]"
    assert KNOWN.encode() not in everything_in(folder)
    assert query(folder, "SELECT * FROM gateway_key") == []
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
    with closing(Database(shutil.copy(folder / "state.db", home.root / "opened.db"))) as opened:
        assert [key.name for key in Keyring(opened, home.keys_stamp).keys] == ["secretary"]


def test_a_database_that_is_gone_fails_the_snapshot_and_is_not_made_anew(home, take):
    home.database.unlink()
    with pytest.raises(OSError, match="is gone"):
        take()
    assert not home.database.exists()


def test_an_empty_state_is_never_verified(home, database, take):
    Keyring(database, home.keys_stamp).revoke("secretary", "test")
    for _ in range(2):  # The second time, the snapshot exists.
        with pytest.raises(OSError, match="is empty"):
            take()


def test_kill_after_kill_leaves_half_of_the_disk_free(home, database, take, monkeypatch):
    def used():
        return sum(file.stat().st_size for file in home.snapshots.rglob("*"))

    size = 2 * 2**20
    disk = lambda _: SimpleNamespace(f_bavail=size - used(), f_frsize=1, f_files=0)  # noqa: E731
    monkeypatch.setattr(os, "statvfs", disk)
    failures = []
    for epoch in range(1, 40):
        try:
            take(epoch)
        except OSError as error:
            failures.append(str(error))
    assert "room" in failures[-1] and used() <= size / 2
    assert take(1).exists()


@pytest.fixture
def old(home):
    """A snapshot that release 0.1 took, with secrets in a held call, a hold and a deleted row."""
    folder = shutil.copytree(OLD_HOME / "snapshots", home.snapshots) / "epoch-000001"
    call = json.dumps({"args": {"to": "pending", "password": SECRET, "text": "long " * 20_000}})
    with closing(sqlite3.connect(folder / "state.db")) as state, state:
        state.execute("PRAGMA secure_delete = OFF")
        state.execute("UPDATE held_calls SET shown = ?, body = ?", [call, call.encode()])
        state.execute("UPDATE holds SET text = ?", [f"Use password={SECRET} to pay."])
        state.execute("DELETE FROM held_calls WHERE rowid = (SELECT min(rowid) FROM held_calls)")
    manifest = manifest_of(folder) | {"state.db": sha256(folder / "state.db")}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def redact(home, log):
    raised = []
    redact_old_snapshots(home, log, SimpleNamespace(report=lambda signal, text, about: raised.append(signal)))
    return raised


def redactions(home):
    return [record for record in read_records(home.log) if record.get("event") == "snapshot_redacted"]


def test_an_old_snapshot_loses_its_secrets_and_nothing_else(home, log, old, take):
    def rows():
        tables = query(old, "SELECT name FROM sqlite_master WHERE type = 'table'")
        changing = ("held_calls", "holds")
        return {
            name: query(old, f"SELECT {'1' if name in changing else '*'} FROM {name}") for (name,) in tables
        }

    before, manifest = rows(), manifest_of(old)
    assert (redact(home, log), redact(home, log)) == ([], [])

    assert SECRET.encode() not in everything_in(old)
    assert rows() == before
    shown = json.loads(query(old, "SELECT shown FROM held_calls")[0][0])
    assert shown == {"args": {"to": "pending", "password": "[redacted]", "text": "long " * 20_000}}
    (record,) = redactions(home)
    assert (record["before"], record["changed"], record["after"]) == (manifest, [], manifest_of(old))
    assert take(1) == old


def test_redacting_does_not_vouch_for_a_snapshot_that_was_changed(home, log, old, take):
    with closing(sqlite3.connect(old / "state.db")) as state, state:
        state.execute("DELETE FROM approvals")
    assert redact(home, log) == []
    assert redactions(home)[0]["changed"] == ["state.db"]
    with pytest.raises(OSError, match="does not match the manifest"):
        take(1)


def test_a_redaction_that_was_interrupted_is_finished(home, log, old, take, monkeypatch):
    manifest = manifest_of(old)
    with monkeypatch.context() as patch:
        patch.setattr(snapshot, "_redacted_text", lambda *_: Path("/no/such/file").read_bytes())
        assert redact(home, log) == ["snapshot_unredacted"]
    bodies = query(old, "SELECT body FROM held_calls")
    assert redact(home, log) == []
    assert (redactions(home)[0]["before"], query(old, "SELECT body FROM held_calls")) == (manifest, bodies)
    assert take(1) == old


def test_an_old_snapshot_that_cannot_be_read_is_kept_and_reported(home, log, old):
    (old / "state.db").write_bytes(b"damaged" * 1000)
    assert redact(home, log) == ["snapshot_unredacted"]
    assert (old / "state.db").read_bytes() == b"damaged" * 1000


def test_rows_that_are_still_in_the_write_ahead_log_are_kept(home, log, old):
    with closing(sqlite3.connect(old / "state.db")) as state:
        state.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE late (a TEXT); INSERT INTO late VALUES ('b')"
        )
        crashed = shutil.copytree(old, home.snapshots / "epoch-000002")
    assert redact(home, log) == []
    assert query(crashed, "SELECT a FROM late") == [("b",)]


def test_redacting_does_not_vouch_for_a_snapshot_that_was_never_finished(home, log, old, take):
    (old / "manifest.json").unlink()
    assert redact(home, log) == []
    assert SECRET.encode() not in everything_in(old)
    with pytest.raises(OSError, match="does not match the manifest"):
        take(1)


def test_an_unforeseen_failure_is_reported_and_the_next_snapshot_is_still_redacted(home, log, old):
    later = shutil.copytree(old, home.snapshots / "epoch-000002")
    with closing(sqlite3.connect(old / "state.db")) as state:
        state.execute("CREATE TABLE notes (untyped)")
    assert redact(home, log) == ["snapshot_unredacted"]
    assert SECRET.encode() not in everything_in(later)


def test_a_gateway_redacts_the_old_snapshots_as_it_starts(tmp_path):
    shutil.copytree(OLD_HOME, tmp_path / "home")
    with closing(Gateway(tmp_path / "home")) as gateway:
        gateway.start()
        assert eventually(lambda: gateway.records(event="snapshot_redacted"))[0]["changed"] == []
