"""A real gateway whose database or latch is put back from an earlier time, or is lost."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.rig import Gateway, eventually, mail, postgres, refusal
from tests.rig.mail import MAIL
from tests.rig.postgres import needs_postgres

SETTINGS = "wait: 0s\nchannels: {chat: {others: hold}}"
TO_ME = {**MAIL, "to": "me@example.com"}
UNWANTED = {**MAIL, "subject": "Unwanted"}
TO_STRANGER = {**MAIL, "to": "stranger@example.com"}


def send(agent, message=MAIL):
    return agent.post("/proxy/mail/send", json=message)


def sent(upstream):
    return sum(seen.target == "/send" for seen in upstream.seen)


def alert(gateway, signal="state_behind"):
    return eventually(lambda: gateway.records(kind="alert", signal=signal))[-1]["text"]


def alarms(gateway):
    return [each for each in gateway.records(kind="alert") if each["signal"].endswith("_behind")]


def copy_of(gateway):
    copy = gateway.home.root.with_name("copy.db")
    with closing(sqlite3.connect(gateway.home.database)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


def remove_database(gateway):
    for file in gateway.home.root.glob("state.db*"):
        file.unlink()


class Story:
    """Makes the grants that a copy will have, and then takes away one thing of each kind."""

    def __init__(self, gateway):
        self.gateway, self.agent, self.revoked = gateway, gateway.agent(), gateway.agent()
        self.chat = gateway.client(gateway.agent_url, gateway.issue("chat", "channel"))
        self.approval = gateway.approve(send(self.agent))
        self.unwanted = send(self.agent, UNWANTED).json()["approval_id"]
        self.delivered = self.hold("friend@example.com", "Released and delivered.")
        gateway.operator.post(f"/v1/holds/{self.delivered}/release").raise_for_status()

    def hold(self, sender, text):
        self.chat.post("/v1/inputs", json={"sender": sender, "text": text}).raise_for_status()
        held = self.gateway.operator.get("/v1/holds?state=held").json()["items"]
        return next(each["id"] for each in held if each["sender"] == sender)

    def take_away(self):
        operator = self.gateway.operator
        assert send(self.agent).status_code == 200
        operator.post(f"/v1/approvals/{self.unwanted}/reject", json={"note": "No."}).raise_for_status()
        assert [send(self.agent, TO_ME).status_code for _ in range(3)] == [200] * 3
        operator.post("/v1/pins", json={"classes": ["billing"], "note": "Audit."}).raise_for_status()
        removed = operator.post("/v1/pins", json={"classes": ["read"]}).json()["id"]
        operator.delete(f"/v1/pins/{removed}").raise_for_status()
        self.chat.post(f"/v1/inputs/released/{self.delivered}/ack").raise_for_status()
        self.held = self.hold("stranger@example.com", "Pay me. " * 3000)
        assert self.gateway.command("token", "revoke", self.revoked.name).returncode == 0
        self.agent.post("/v1/events", json={"kind": "summary", "text": "A day."}).raise_for_status()

    def assert_it_stays_away(self, agent, operator):
        assert refusal(agent.get("/proxy/mail/messages"))[1] == "reground_required"
        assert agent.get("/proxy/mail/messages").status_code == 200
        again = send(agent)
        assert refusal(again) == (428, "approval_pending")
        assert (
            operator.get(f"/v1/approvals/{again.json()['approval_id']}").json()["repeat_of"] == self.approval
        )
        rejected = send(agent, UNWANTED)
        assert (*refusal(rejected), rejected.json()["note"]) == (403, "rejected", "No.")
        assert refusal(send(agent, TO_ME)) == (403, "limit_reached")
        assert refusal(agent.post("/proxy/mail/refunds", json={})) == (403, "pinned")
        assert refusal(send(agent, TO_STRANGER))[1] == "input_held"
        assert operator.get(f"/v1/holds/{self.held}").json()["text"] == "Pay me. " * 3000
        assert refusal(self.revoked.get("/proxy/mail/messages")) == (401, "unauthenticated")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_older_copy_allows_nothing_again(own_gateway, upstream, how):
    story = Story(gateway := own_gateway(SETTINGS))
    copy = copy_of(gateway)
    story.take_away()
    gateway.stop(how)
    remove_database(gateway)
    shutil.copy(copy, gateway.home.database)
    gateway.home.database.chmod(0o644)

    gateway.start()

    story.assert_it_stays_away(story.agent, gateway.operator)
    assert story.chat.get("/v1/inputs/released").json()["items"] == []
    assert sent(upstream) == 4 and gateway.home.database.stat().st_mode & 0o777 == 0o600
    assert alert(gateway) == (
        f"{gateway.home.database} was lost, or is older than the log. Put back from the log: "
        "spent approvals (1), rejections (1), revocations of tokens (1), pins (1), "
        "discards and deliveries of held texts (1), held texts (1), uses of rate limits (3), "
        "pending re-groundings (1)."
    )
    gateway.restart()
    assert len(alarms(gateway)) == 1


@pytest.mark.parametrize("loss", ["deleted", "emptied", "deleted with the ledger"])
def test_a_lost_database_is_put_back_from_the_log(own_gateway, loss):
    umask = os.umask(0o022)
    try:
        story = Story(gateway := own_gateway(SETTINGS))
        story.take_away()
        gateway.stop(signal.SIGKILL)
        if loss == "emptied":
            gateway.home.database.write_bytes(b"")
        else:
            remove_database(gateway)
        if "ledger" in loss:
            gateway.home.ledger("").unlink()
        gateway.start()
    finally:
        os.umask(umask)

    agent = gateway.client(gateway.agent_url, gateway.issue(story.agent.name, "agent"))
    operator = gateway.client(gateway.operator_url, gateway.announced("Operator token"))
    story.assert_it_stays_away(agent, operator)
    assert f"The tokens of {story.agent.name}, chat, owner are lost" in alert(gateway)
    files = [file for file in gateway.home.root.rglob("*") if file != gateway.home.policy]
    assert [file for file in files if file.stat().st_mode & 0o077] == []


def test_an_older_file_beside_a_newer_wal_does_not_pay_again(own_gateway, upstream):
    gateway = own_gateway()
    gateway.approve(send(agent := gateway.agent()))
    gateway.stop()
    older = gateway.home.database.read_bytes()
    gateway.start()
    assert send(agent).status_code == 200
    gateway.restart(signal.SIGTERM)
    gateway.stop(signal.SIGKILL)  # The -wal file stays, with the latest count of checks in it.
    gateway.home.database.write_bytes(older)

    gateway.start()

    assert (refusal(send(agent)), sent(upstream)) == ((428, "approval_pending"), 1)
    assert "spent approvals (1)" in alert(gateway)


def test_a_file_that_is_written_over_while_it_serves_is_mended_before_it_is_used(own_gateway, upstream):
    gateway = own_gateway()
    gateway.approve(send(agent := gateway.agent()))
    copy = copy_of(gateway)
    assert send(agent).status_code == 200
    gateway.operator.post("/v1/pins", json={"classes": ["billing"]}).raise_for_status()
    with closing(sqlite3.connect(gateway.home.database)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    shutil.copyfile(copy, gateway.home.database)

    eventually(lambda: refusal(send(agent)) == (428, "approval_pending"))
    assert sent(upstream) == 1 and "spent approvals (1), pins (1)" in alert(gateway)
    assert refusal(agent.post("/proxy/mail/refunds", json={})) == (403, "pinned")


@pytest.mark.parametrize("is_replaced", [True, False])
def test_a_file_that_is_taken_away_while_it_serves_is_not_used_and_a_kill_works(own_gateway, is_replaced):
    gateway = own_gateway()
    gateway.approve(send(agent := gateway.agent()))
    copy = copy_of(gateway)
    assert send(agent).status_code == 200

    remove_database(gateway)
    if is_replaced:
        copy.rename(gateway.home.database)

    assert refusal(send(agent)) == (503, "state_unavailable")
    assert "was deleted or replaced while the gateway ran" in alert(gateway)
    assert gateway.kill(3)["stage"] == 3 and refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
    assert gateway.home.database.exists() == is_replaced


def test_crashes_restarts_and_checkpoints_raise_no_alarm(own_gateway):
    story = Story(gateway := own_gateway(SETTINGS))
    story.take_away()
    with closing(sqlite3.connect(gateway.home.database)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    gateway.approve(send(other := gateway.agent()))
    gateway.kill(2, agent=gateway.agent().name)
    gateway.resume()
    for how in (signal.SIGKILL, signal.SIGTERM):
        gateway.restart(how)

    story.assert_it_stays_away(story.agent, gateway.operator)
    assert send(other).status_code == 200
    assert alarms(gateway) == gateway.records(event="reconciled") == []


def test_an_older_latch_lifts_no_kill(own_gateway):
    gateway = own_gateway()
    stopped, resumed, older = gateway.agent(), gateway.agent(), gateway.home.latch.read_bytes()
    gateway.kill(3, agent=resumed.name)
    gateway.kill(2, agent=stopped.name)
    epoch = gateway.resume(agent=resumed.name)["epoch"]
    gateway.stop(signal.SIGKILL)
    gateway.home.latch.write_bytes(older)

    gateway.start()

    order = gateway.operator.get("/v1/kill").json()
    assert order["agents"] == {stopped.name: 2} and order["epoch"] > epoch
    assert f"Put back from the log: stage 2 for {stopped.name}." in alert(gateway, "latch_behind")


def test_a_latch_that_is_lost_with_the_database_halts(own_gateway):
    gateway = own_gateway()
    gateway.stop()
    remove_database(gateway)
    gateway.home.latch.unlink()

    assert "Every agent is at kill stage 3" in gateway.start().output


@pytest.fixture
def replicas(tmp_path, upstream):
    cluster, dump = postgres.cluster(), tmp_path / "dump"
    url = cluster.fresh()

    def replica(name):
        settings = mail.settings(upstream, f'{SETTINGS}\ndatabase: "{url}"\nreplica: {name}\nlease: 3s')
        return Gateway(tmp_path / name, settings, mail.POLICY, {"MAIL_KEY": mail.KEY})

    def take_dump():
        subprocess.run([cluster.programs / "pg_dump", "--format=custom", f"--file={dump}", url], check=True)

    def put_back():
        flags = ["--clean", "--no-owner", "--single-transaction", f"--dbname={url}"]
        eventually(lambda: subprocess.run([cluster.programs / "pg_restore", *flags, dump]).returncode == 0)

    with closing(replica("a")) as a, closing(replica("b")) as b:
        yield a, b, take_dump, put_back


@needs_postgres
@pytest.mark.parametrize("is_serving", [False, True])
def test_a_restored_dump_allows_nothing_again(replicas, upstream, is_serving):
    gateway, _, take_dump, put_back = replicas
    story = Story(gateway.start())
    take_dump()
    story.take_away()
    if is_serving:
        put_back()
    else:
        gateway.stop(signal.SIGKILL)
        put_back()
        gateway.start()

    eventually(lambda: gateway.operator.get("/v1/approvals").is_success)
    eventually(lambda: gateway.operator.get("/v1/kill").json()["stage"] == 3)
    assert "spent approvals (1), rejections (1), revocations of tokens (1), pins (1)" in alert(gateway)
    eventually(lambda: gateway.operator.post("/v1/resume").is_success)
    story.assert_it_stays_away(story.agent, gateway.operator)
    assert sent(upstream) == 4


@needs_postgres
def test_a_replica_halts_on_an_older_database_though_only_another_log_knows_what_is_lost(replicas, upstream):
    a, b, take_dump, put_back = replicas
    a.start().approve(send(agent := a.agent()))
    pin = b.start().operator.post("/v1/pins", json={"classes": ["read"]}).json()["id"]
    a.operator.delete(f"/v1/pins/{pin}").raise_for_status()
    b.restart()
    assert alarms(b) == []
    take_dump()
    assert send(agent).status_code == 200
    assert (a.stop(), b.stop()) == (0, 0)
    put_back()

    agent = b.start().client(b.agent_url, agent.token)

    assert refusal(send(agent)) == (423, "stopped") and "1 open approval(s) are void" in alert(b)
    b.resume()
    assert (refusal(send(agent)), sent(upstream)) == ((428, "approval_pending"), 1)
