"""The routes and commands that explain what happened."""

import json
import re
from types import SimpleNamespace

from gateway.operator import verification
from gateway.operator.builtin_rules import BUILT_IN
from gateway.operator.policy import entries_named
from gateway.operator.verification import Verification
from gateway.policy.sources import shipped_guards
from gateway.state.alerts import table
from gateway.state.tables import now
from tests import ROOT
from tests.rig import mail, refusal


def test_calls_of_every_outcome_are_listed_shown_and_printed(gateway, agent):
    agent.get("/proxy/mail/messages/1", params={"full": "1"})
    agent.delete("/proxy/mail/messages")
    pending = agent.post("/proxy/mail/send", json=mail.MAIL).json()
    agent.post("/v1/calls", json={"tool": "look_up"})
    agent.post("/v1/calls", content="{")

    def listed(**wanted):
        return gateway.operator.get("/v1/calls", params={"agent": agent.name, **wanted}).json()

    malformed, bare, held, denied, read = listed()["items"]
    assert (malformed["malformed"], bare["outcome"], bare["open"]) == (True, "ran", True)
    assert (held["outcome"], held["approval"], held["args"]) == (
        pending["code"],
        pending["approval_id"],
        mail.MAIL,
    )
    assert (denied["outcome"], denied["method"], denied["rules"]) == ("denied", "DELETE", ["no-wipe"])
    assert (read["outcome"], read["status"], read["query"]) == ("ran", 200, {"full": ["1"]})
    assert listed(outcome="refused", limit=2, after=malformed["id"]) == {
        "items": [held, denied],
        "next": None,
        "gaps": [],
    }
    assert gateway.operator.get(f"/v1/calls/{read['id']}").json()["result"]["status"] == 200
    assert refusal(gateway.operator.get("/v1/calls/call_0")) == (404, "not_found")
    assert gateway.operator.get("/v1/calls", params={"after": "call_0"}).status_code == 422

    def printed(*words):
        return gateway.command(*words, token=gateway.operator.token).stdout

    assert "no-wipe" in printed("calls", "list", "--agent", agent.name, "--search", "delete")
    assert "client@example.com" in printed("calls", "show", held["id"])
    assert re.search(
        "mail DELETE /messages, denied", printed("timeline", agent.name, "--until", denied["time"])
    )
    assert (
        json.loads(printed("policy", "show", "--search", "wipe", "--json"))["entries"][0]["id"] == "no-wipe"
    )
    assert printed("log", "status") == "not checked\n"


def test_every_built_in_rule_is_described():
    source = "".join(file.read_text() for file in (ROOT / "gateway/policy").rglob("*.py"))
    named = {*re.findall(r'(?:"builtin:|built_in_denial\(")([a-z-]+)', source)}
    named |= {rule.id.partition(".")[0] for rule in shipped_guards(None).all}
    assert named == {name for rules in BUILT_IN.values() for name in rules}


def test_the_rule_that_denied_a_call_is_shown_before_those_that_would_allow_it(rig):
    rules = entries_named(rig().parts.policy.current, {"look-up", "builtin:gateway-files"})
    assert [rule.id for rule in rules] == ["builtin:gateway-files", "look-up"]


def test_a_repeat_renews_an_alerts_evidence_and_leaves_its_text(rig):
    made = rig()
    calls = [made.call(tool, {}, reads=(str(made.home.policy),)) for tool in ("Read", "Grep")]
    made.parts.alerts.flush()
    [alert] = table.page(made.parts.database, None, 9)
    assert (alert.count, calls[0].id in alert.text, alert.evidence["call"]) == (2, True, calls[1].id)


def test_reported_damage_stands_until_it_is_acknowledged_and_a_later_check_has_passed(rig):
    parts = rig().parts

    def state(began_at):
        verifier = SimpleNamespace(latest=Verification(state="intact", at=now()), began_at=began_at)
        return verification.latest(parts, verifier).state

    before = now()
    assert state(before) == "intact"
    table.add(parts.database, table.raised("al_1", "log_damaged", "The log was changed."))
    assert state(before) == state(now()) == "damaged"
    table.acknowledge(parts.database, parts.log, "al_1", "owner")
    assert (state(before), state(now())) == ("damaged", "intact")
