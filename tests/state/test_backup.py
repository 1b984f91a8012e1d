"""A backup can be made under load, and a restore allows nothing that was taken away since."""

import hashlib
import json
import shutil
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gateway.base.home import Home
from gateway.log import read_records
from gateway.state.home import first_run
from tests.rig import Gateway, eventually, mail, postgres, refusal
from tests.rig.mail import MAIL
from tests.rig.postgres import needs_postgres
from tests.state.operations_kit import command, contents

TO_ME = {**MAIL, "to": "me@example.com"}


def test_a_backup_under_load_restores_nothing_that_was_taken_away_since(own_gateway, upstream, tmp_path):
    gateway = own_gateway()
    agent, revoked, done = gateway.agent(), gateway.agent(), threading.Event()
    gateway.approve(agent.post("/proxy/mail/send", json=MAIL))
    pin = gateway.operator.post("/v1/pins", json={"classes": ["billing"]}).json()

    def write_large_records():
        while not done.is_set():
            revoked.post("/v1/events", json={"kind": "output", "text": f"{len(upstream.seen)} " * 10_000})
            revoked.get("/proxy/mail/messages")

    with ThreadPoolExecutor() as pool:
        pool.submit(write_large_records)
        eventually(lambda: len(upstream.seen) > 3)
        made = gateway.command("backup", file := tmp_path / "backup.zip")
        done.set()
    assert made.returncode == 0 and file.stat().st_mode & 0o777 == 0o600

    assert agent.post("/proxy/mail/send", json=MAIL).status_code == 200
    assert [agent.post("/proxy/mail/send", json=TO_ME).status_code for _ in range(4)] == [200, 200, 200, 403]
    command(gateway.home, "token", "revoke", revoked.name)
    last_epoch = gateway.kill(2)["epoch"]
    assert "already serving" in command(gateway.home, "restore", file).stderr
    gateway.stop()
    assert "is not empty" in command(gateway.home, "restore", file).stderr

    shutil.rmtree(gateway.home.root)
    result = command(gateway.home, "restore", file, "--keep-token", agent.name, "--keep-token", "owner")
    assert (
        "1 open approval(s) are void" in result.stdout and f"the tokens of {revoked.name}." in result.stdout
    )
    assert command(gateway.home, "log", "verify").exit_code == 0
    assert {path.stat().st_mode & 0o077 for path in [gateway.home.root, *gateway.home.root.rglob("*")]} == {0}

    gateway.start()
    sent = len(upstream.seen)
    assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
    assert gateway.alerts("restored") and gateway.resume()["epoch"] > last_epoch
    assert refusal(revoked.get("/proxy/mail/messages")) == (401, "unauthenticated")
    assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == (428, "approval_pending")
    assert refusal(agent.post("/proxy/mail/send", json=TO_ME)) == (403, "limit_reached")
    assert [each["id"] for each in gateway.operator.get("/v1/pins").json()["items"]] == [pin["id"]]
    assert (agent.get("/proxy/mail/messages").status_code, len(upstream.seen)) == (200, sent + 1)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    home = Gateway(folder / "home", "wait: 0s", "version: 1").home
    (folder / "outside.yaml").write_text("version: 1")
    home.policy.write_text("version: 1\ninclude: [secretary, ../outside.yaml]")
    made = json.loads(command(home, "backup", folder / "backup.zip", "--json").stdout)
    return home, folder / "backup.zip", made


def test_a_backup_replaces_nothing_and_says_what_it_lacks(small, tmp_path):
    home, file, made = small
    assert ["outside.yaml" in each for each in made["left_out"]] == [True]
    assert "exists" in command(home, "backup", file).stderr
    assert "cannot be kept in the home" in command(home, "backup", home.root / "backup.zip").stderr
    assert "not a gateway's home" in command(Home(tmp_path / "none"), "backup", tmp_path / "new.zip").stderr
    assert list(tmp_path.iterdir()) == []


def listing(name):
    def change(members, manifest):
        members[name] = b"x"
        manifest["files"][name] = {"bytes": 1, "sha256": hashlib.sha256(b"x").hexdigest()}

    return change


CHANGES = {
    "does not match the manifest": lambda members, _: members.update({"policy.yaml": b"version: 1"}),
    "does not hold the files": lambda members, _: members.pop("kill.latch"),
    "the files that its manifest lists": lambda members, _: members.update({"extra": b""}),
    "'../../escaped' is not a path inside": listing("../../escaped"),
    "'log//x' is not a path inside": listing("log//x"),
    "newer Anchorgate": lambda _, manifest: manifest.update(v=2),
}


@pytest.mark.parametrize("complaint", CHANGES)
def test_a_changed_backup_is_refused_and_leaves_nothing(small, tmp_path, complaint):
    with zipfile.ZipFile(small[1]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop(".manifest.json"))
    CHANGES[complaint](members, manifest)
    with zipfile.ZipFile(file := tmp_path / "changed.zip", "w") as archive:
        for name, data in (members | {".manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)

    result = command(Home(tmp_path / "home"), "restore", file)
    assert result.exit_code == 1 and complaint in result.stderr
    assert list(contents(Home(tmp_path))) == [file]


def test_a_cut_file_or_a_mistyped_token_restores_nothing(small, tmp_path):
    home = Home(tmp_path / "home")
    (cut := tmp_path / "cut.zip").write_bytes(small[1].read_bytes()[:-100])
    assert "cannot be read as a backup" in command(home, "restore", cut).stderr
    assert "`ownr`" in command(home, "restore", small[1], "--keep-token", "ownr").stderr
    assert list(home.root.iterdir()) == []


def test_a_restore_that_was_cut_short_is_not_served(tmp_path):
    (home := Home(tmp_path)).restoring.mkdir()
    with pytest.raises(first_run.UnsafeHome, match="did not finish"):
        first_run.init(home)


def test_a_home_that_was_put_back_by_other_means_gets_the_same_protection(small, tmp_path):
    home = Home(shutil.copytree(small[0].root, tmp_path / "home"))
    done = json.loads(command(home, "restore", "--in-place", "--keep-limits", "--json").stdout)
    assert (done["tokens_revoked"], done["limits_used_up"]) == (["owner"], False)
    assert json.loads(command(home, "token", "list", "--json").stdout)["items"] == []
    assert [each["stage"] for each in read_records(home.log) if each["kind"] == "kill"] == [3]


@needs_postgres
def test_a_restored_dump_gets_the_same_protection_whichever_replica_starts(tmp_path, upstream):
    cluster, dump, backup = postgres.cluster(), tmp_path / "dump", tmp_path / "a.zip"
    url = cluster.fresh()

    def replica(name):
        settings = mail.settings(upstream, f'wait: 0s\ndatabase: "{url}"\nreplica: {name}\nlease: 3s')
        return closing(Gateway(tmp_path / name, settings, mail.POLICY, {"MAIL_KEY": mail.KEY}))

    with replica("a") as a, replica("b") as b:
        a.with_indexer = True  # Its indexer shares its log.
        agent = a.start().agent()
        a.approve(agent.post("/proxy/mail/send", json=MAIL))
        subprocess.run([cluster.programs / "pg_dump", "--format=custom", f"--file={dump}", url], check=True)
        assert "pg_dump" in command(a.home, "backup", backup).stdout
        assert agent.post("/proxy/mail/send", json=MAIL).status_code == 200
        assert "Replicas are serving" in command(b.home, "restore", "--in-place").stderr
        eventually(lambda: "\nanchorgate_index_lag_seconds 0.0" in a.operator.get("/metrics").text)
        assert a.stop() == 0

        shutil.rmtree(a.home.root)
        postgres.sql(url, "drop schema public cascade; create schema public")
        flags = ["--no-owner", "--single-transaction", f"--dbname={url}"]
        subprocess.run([cluster.programs / "pg_restore", *flags, dump], check=True)
        kept = ["--keep-token", agent.name, "--keep-token", "owner"]
        # The dump has `a` serving, until its lease has run out.
        done = eventually(lambda: command(a.home, "restore", backup, *kept, "--json").stdout)
        assert json.loads(done)["approvals_voided"] == 1

        agent = b.start().client(b.agent_url, agent.token)
        assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
        b.resume()
        assert refusal(agent.post("/proxy/mail/send", json=MAIL)) == (428, "approval_pending")
        assert json.loads(command(a.home, "log", "verify", "--json").stdout)["problems"] == []
