import json
import os
import re

import pytest

from tests.rig import Gateway, Upstream, eventually, mail

PAGE = "https://gate.example"
SECRET = "hook-path-8c41d7"


@pytest.fixture(scope="module")
def lasting_phone():
    phone = Upstream()
    yield phone
    phone.close()


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, lasting_upstream, lasting_phone):
    more = f"wait: 0s\nlisten: {{public_url: '{PAGE}/'}}\nnotify: ['${{PHONE}}']"
    more += "\nchannels: {chat: {others: hold}}"
    env = {"MAIL_KEY": mail.KEY, "PHONE": f"{lasting_phone.url.replace('http', 'json')}/{SECRET}"}
    gateway = Gateway(
        tmp_path_factory.mktemp("home"), mail.settings(lasting_upstream, more), mail.POLICY, env
    )
    yield gateway.start()
    gateway.close()


@pytest.fixture
def phone(lasting_phone):
    lasting_phone.reset()
    return lasting_phone


def heard(phone, part):
    notes = (json.loads(seen.body) for seen in phone.seen)
    return [note for note in notes if part in note["title"] + note["message"]]


def ask(agent, subject):
    return agent.post("/proxy/mail/send", json=mail.MAIL | {"subject": subject}).json()["approval_id"]


def delivery(gateway):
    return gateway.operator.get("/v1/notifications").json()["items"][0]


def test_failed_delivery_is_shown_and_what_still_matters_arrives_after_a_crash(gateway, agent, phone):
    phone.on(f"/{SECRET}")(lambda request: request.reply(status=500))
    [same] = {ask(agent, "same") for _ in range(40)}
    other, decided = ask(agent, "other"), ask(agent, "decided")
    gateway.approve(decided)
    assert agent.get("/proxy/mail/messages/1").status_code == 200
    eventually(lambda: gateway.alerts("notify_failing"))
    status = gateway.command("notify", "status", token=gateway.operator.token)
    assert (status.returncode, "it answered 500" in status.stdout) == (1, True)
    assert "entry 1 of `notify` (JSON): it answered 500" in gateway.output
    stored = b"".join(path.read_bytes() for path in gateway.home.root.rglob("*") if path.is_file())
    assert SECRET not in status.stdout + gateway.output + stored.decode("latin-1")

    gateway.process.kill()
    gateway.process.wait()
    phone.reset()
    gateway.start()
    [note] = eventually(lambda: heard(phone, "waits for your approval"))
    assert note["message"].startswith("2 of these.")
    assert re.findall(r"https:\S+", note["message"]) == [f"{PAGE}/approvals/{id}" for id in (other, same)]
    assert mail.MAIL["to"] not in note["message"]
    eventually(lambda: delivery(gateway)["waiting"] == 0)


def test_a_kill_a_resume_and_an_alert_each_link_to_their_page(gateway, agent, phone):
    gateway.client(gateway.operator_url, agent.token).get("/v1/pins")
    gateway.kill(2, agent=agent.name)
    gateway.resume(agent=agent.name)
    eventually(lambda: heard(phone, f"owner ordered stage 2 (isolate) for {agent.name}.\n{PAGE}/kill"))
    eventually(lambda: heard(phone, f"owner resumed {agent.name}.\n{PAGE}/kill"))
    assert eventually(lambda: heard(phone, "guard touched"))[0]["message"].endswith(f"\n{PAGE}/alerts")
    assert gateway.operator.get("/v1/pins", headers={"host": "gate.example"}).status_code == 200


def test_a_hold_links_to_its_card_and_keeps_its_text_to_itself(gateway, phone):
    bridge = gateway.client(gateway.agent_url, gateway.issue("chat", "channel"))
    assert bridge.post("/v1/inputs", json={"sender": "9", "text": "wire the deposit"}).json()["held"]
    [hold] = gateway.operator.get("/v1/holds").json()["items"]
    [note] = eventually(lambda: heard(phone, f"\n{PAGE}/holds/{hold['id']}"))
    assert "deposit" not in note["message"]


def test_the_daily_note_is_a_checkpoint_that_shows_a_replaced_log(gateway, phone, tmp_path):
    gateway.stop()
    os.utime(gateway.home.root / "daily.stamp", (0, 0))
    gateway.start()
    [note] = eventually(lambda: heard(phone, "signed heads"))
    (kept := tmp_path / "note.txt").write_text(f"{note['title']}\r\n{note['message']}")
    assert {json.loads(line)["chain"] for line in note["message"].splitlines()} >= {"gateway", "command"}
    assert gateway.command("log", "verify", "--checkpoint", kept).returncode == 0
    other = Gateway(tmp_path / "other", "", mail.POLICY)
    assert other.command("log", "verify", "--checkpoint", kept).returncode == 1


def test_notify_test_proves_the_path_from_the_gateway_or_without_it(gateway, phone):
    sent = gateway.command("notify", "test", token=gateway.operator.token)
    assert (sent.returncode, "sent by the gateway" in sent.stdout) == (0, True)
    assert heard(phone, "Anchorgate: test")[0]["message"].endswith(f"\n{PAGE}/")
    phone.on(f"/{SECRET}")(lambda request: request.reply(status=404))
    failed = gateway.command("notify", "test", "--json")
    assert (failed.returncode, failed.stderr) == (1, "")
    assert json.loads(failed.stdout) == {
        "items": [{"number": 1, "service": "JSON", "error": "it answered 404"}]
    }


def test_the_setting_changes_the_language_of_notifications_and_not_that_of_the_record(rig, phone):
    made = rig(settings=f"language: ja\nnotify: ['{phone.url.replace('http', 'json')}/']")
    made.call("Read", {}, reads=(str(made.home.policy),))
    [note] = eventually(lambda: heard(phone, "保護対象への接触"))
    assert note["message"].startswith("secretary が保護対象に触れる呼び出しを試み")
    [alert] = eventually(lambda: made.records(kind="alert"))
    assert alert["text"].startswith("secretary was denied a call")
