import threading
from unittest.mock import Mock

from gateway.server.maintenance import start_maintenance
from tests.rig import eventually, refusal
from tests.rig.mail import POLICY

READ = {"door": "http", "method": "GET", "path": "/messages"}


def test_a_saved_change_is_loaded_and_a_bad_one_keeps_the_old_policy(own_gateway):
    gateway = own_gateway()
    agent = gateway.agent()

    gateway.home.policy.write_text(POLICY.replace("deny:", "denny:"))
    [alert] = eventually(lambda: gateway.alerts("policy_rejected"))
    assert "policy.yaml:18:" in alert["text"]
    assert "did you mean `deny`" in gateway.output
    assert agent.get("/proxy/mail/messages").status_code == 200

    gateway.home.policy.unlink()
    eventually(lambda: len(gateway.alerts("policy_rejected")) == 2)
    assert agent.get("/proxy/mail/messages").status_code == 200

    gateway.change_policy("version: 1\n")
    assert refusal(agent.get("/proxy/mail/messages")) == (403, "denied")
    assert len({record["policy"] for record in gateway.records(kind="call")}) == 2


def test_an_included_file_is_watched_even_before_it_exists(rig, tmp_path):
    rig, included = rig(), tmp_path / "more.yaml"

    rig.change_policy(f"include: [{included}]\n{POLICY}")
    eventually(lambda: rig.records(signal="policy_rejected"))
    rig.change_policy("version: 1\ndeny: [{id: none, match: {tool: mail}}]\n", included)
    assert rig.call("mail", **READ).code == "denied"
    rig.change_policy("version: 1\n", included)
    assert rig.call("mail", **READ).code == "ran"


def test_a_sweep_that_waits_for_the_database_does_not_keep_a_change_waiting(rig):
    rig, sweeping, answered = rig(), threading.Event(), threading.Event()
    rig.parts.approvals.sweep = lambda: (sweeping.set(), answered.wait())
    with start_maintenance(rig.parts, indexer=Mock()):
        assert sweeping.wait(20)
        rig.home.policy.write_text("version: 1\n")
        eventually(lambda: rig.call("mail", **READ).code == "denied")
        answered.set()
