"""Each way in which a call once got past its verdict, against a running gateway."""

import json

import pytest

from tests.pipeline.grants.grants_kit import Doors, carries, is_cut, policy
from tests.rig import eventually

PAY = {"to": "alice", "amount": 10}
TO_THE_BANK = {"waives": "net", "match": {"host": "127.0.0.1"}}


def approved(gateway, call):
    """Holds a call, approves it and repeats it."""
    held = call()
    assert held.code == "approval_pending"
    gateway.approve(held.approval_id)
    answer = call()
    assert answer.code is None
    answer.approval_id = held.approval_id
    return answer


def reject(gateway, answer):
    gateway.operator.post(f"/v1/approvals/{answer.approval_id}/reject").raise_for_status()


def pin(gateway, doors, **terms):
    terms = terms or {"classes": ["read", "outbound", "billing"]}
    gateway.operator.post("/v1/pins", json={"agent": doors.agent.name, **terms}).raise_for_status()


def revoke(gateway, doors):
    assert gateway.command("token", "revoke", doors.agent.name).returncode == 0


def curl(gateway, doors, bank):
    return approved(gateway, lambda: doors.hook("Bash", {"command": f"curl {bank.url}/health"}))


class TestACommandsTraffic:
    def test_it_covers_outbound_calls_to_the_port_on_its_card_and_no_payment(
        self, gateway, doors, bank, upstream
    ):
        reject(gateway, doors.plain("POST", f"{bank.url}/payouts", **PAY))
        command = curl(gateway, doors, bank)

        assert doors.plain("GET", f"{bank.url}/health").code is None
        assert doors.plain("POST", f"{bank.url}/payouts", **PAY).code == "rejected"
        assert doors.plain("POST", f"{bank.url}/payouts", to="bob").code == "approval_pending"
        assert doors.plain("GET", f"{upstream.url}/health").code == "approval_pending"
        assert [each.target for each in bank.arrived] == ["/health"] and not upstream.seen
        [record] = gateway.records(covered_by=command.approval_id)
        assert record["grant"] == "command"
        card = gateway.operator.get(f"/v1/approvals/{command.approval_id}").json()
        assert card["call"]["hosts"] == [bank.url.removeprefix("http://")]

    def test_it_opens_no_tunnel_that_could_carry_a_rejected_request(self, gateway, doors, bank):
        reject(gateway, doors.plain("POST", f"{bank.url}/payouts", **PAY))
        curl(gateway, doors, bank)
        assert doors.connect(bank.server_port).code == "approval_pending"

    def test_a_rejection_beats_it(self, gateway, doors, bank):
        reject(gateway, doors.plain("GET", f"{bank.url}/export"))
        curl(gateway, doors, bank)
        assert doors.plain("GET", f"{bank.url}/export").code == "rejected"
        assert not bank.arrived

    @pytest.mark.parametrize("end", ["result", "turn"])
    def test_its_tunnel_ends_with_it(self, gateway, doors, bank, end):
        command = curl(gateway, doors, bank)
        tunnel = doors.connect(bank.server_port).tunnel
        assert carries(tunnel)
        doors.result("Bash", command) if end == "result" else doors.event("Stop")
        assert is_cut(tunnel)

    def test_its_tunnel_outlasts_it_once_an_exception_allows_that_anyway(self, gateway, doors, bank):
        command = curl(gateway, doors, bank)
        with doors.connect(bank.server_port).tunnel as tunnel:
            gateway.change_policy(policy(exceptions=[TO_THE_BANK]))
            doors.result("Bash", command)
            assert carries(tunnel)


ENDS = {
    "denied": lambda gateway, doors: gateway.change_policy(policy(deny=[{"agent": doors.agent.name}])),
    "pinned": pin,
    "revoked": revoke,
}


class TestWhatStaysOpen:
    @pytest.mark.parametrize("end", ENDS)
    def test_an_approved_tunnel_is_cut_and_another_agents_is_not(self, gateway, doors, bank, end):
        other = Doors(gateway, gateway.agent())
        ours, theirs = (
            approved(gateway, lambda d=d: d.connect(bank.server_port)).tunnel for d in (doors, other)
        )
        ENDS[end](gateway, doors)
        with theirs:
            assert is_cut(ours) and carries(theirs)
        [result] = eventually(lambda: gateway.records(agent=doors.agent.name, ended="cut"))
        assert result["cut_by"] == ("pinned" if end == "pinned" else "denied")

    def test_a_tunnel_ends_with_the_exception_that_opened_it(self, gateway, doors, bank):
        gateway.change_policy(policy(exceptions=[TO_THE_BANK]))
        tunnel = doors.connect(bank.server_port).tunnel
        gateway.change_policy(policy())
        assert is_cut(tunnel)

    def test_a_tunnel_ends_with_its_own_token_though_the_agent_has_another(self, gateway, doors, bank):
        tunnel = approved(gateway, lambda: doors.connect(bank.server_port)).tunnel
        [issued] = gateway.records(event="token_issued", name=doors.agent.name)
        gateway.issue(doors.agent.name, "agent")
        assert gateway.command("token", "revoke", issued["token_id"]).returncode == 0
        assert is_cut(tunnel)

    @pytest.mark.parametrize("end", ENDS)
    def test_a_streamed_reply_is_cut(self, gateway, doors, bank, end):
        @bank.on("/news")
        def news(request):
            request.begin_stream()
            request.chunk(b"data: " + b"first " * 100 + b"\n\n")
            request.hang()

        with doors.agent.raw("GET /proxy/rest/news") as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
            ENDS[end](gateway, doors)
            [result] = eventually(lambda: gateway.records(kind="result", agent=doors.agent.name))
        assert result["outcome"] == "outcome_unknown" and "cut_by" in result


class TestAServedToolAtTheHook:
    def test_it_is_judged_and_recorded_there(self, gateway, doors):
        gateway.change_policy(policy(deny=[{"tool": "bank.purge"}]))
        assert doors.hook("mcp__bank__purge", {}).code == "denied"
        assert doors.hook("mcp__bank__old__erase", {}, mcp_server={"name": "bank__old"}).code == "denied"
        assert doors.hook("mcp__bank__old__erase", {}, "codex").code == "denied"
        assert doors.hook("mcp__anchorgate__erase", {}).code == "denied"
        pin(gateway, doors, classes=["billing"])
        assert doors.hook("mcp__bank__pay", PAY).code == "pinned"
        gateway.kill(2)
        assert doors.hook("mcp__bank__balance", {}).code == "stopped"
        assert doors.hook("mcp__anchorgate__check", {"text": "hello"}).code is None
        assert len(gateway.records(kind="call", door="hook", agent=doors.agent.name)) == 7

    def test_one_card_pays_for_the_hook_and_for_one_copy(self, gateway, doors, bank):
        announced = approved(gateway, lambda: doors.hook("mcp__bank__pay", PAY))
        assert doors.mcp("pay", PAY, meta={"claudecode/toolUseId": announced.ref}).code is None
        assert doors.result("mcp__bank__pay", announced) == {}
        assert len(gateway.records(event="requested", agent=doors.agent.name)) == 1
        [copy] = gateway.records(grant="ticket", covered_by=announced.approval_id)
        assert gateway.records(call=copy["copy_of"], kind="result")[0]["forwarded_as"] == copy["call"]
        assert doors.mcp("pay", PAY).code == "approval_pending"
        assert len(bank.arrived) == 1 and not gateway.records(signal="ungated_call", agent=doors.agent.name)

    def test_a_ticket_covers_no_other_call_and_lifts_no_refusal(self, gateway, doors, bank):
        approved(gateway, lambda: doors.hook("mcp__bank__pay", PAY))
        assert doors.mcp("pay", PAY | {"amount": 900}).code == "approval_pending"
        assert doors.mcp("pay", PAY, meta={"account": "another"}).code == "approval_pending"
        assert Doors(gateway, gateway.agent()).mcp("pay", PAY).code == "approval_pending"
        pin(gateway, doors)
        assert doors.mcp("pay", PAY).code == "pinned"
        assert not bank.arrived

    def test_a_rejection_at_either_door_answers_at_the_other(self, gateway, doors):
        reject(gateway, doors.hook("mcp__bank__pay", PAY))
        reject(gateway, doors.mcp("note", PAY))
        assert doors.mcp("pay", PAY).code == doors.hook("mcp__bank__note", PAY).code == "rejected"

    def test_a_call_that_the_hook_held_runs_by_its_approvals_id(self, gateway, doors, bank):
        first, second = (gateway.approve(doors.hook("mcp__bank__pay", {"to": to}).approval_id) for to in "ab")
        assert doors.mcp("run_approved", {"approval_id": first}, "anchorgate").code is None
        doors.agent.post(f"/v1/approvals/{second}/run").raise_for_status()
        assert [json.loads(each.body)["params"]["arguments"] for each in bank.arrived] == [
            {"to": "a"},
            {"to": "b"},
        ]

    def test_a_rule_for_the_mcp_door_applies_and_its_limit_counts_the_call_once(self, gateway, doors):
        action = {
            "id": "rare",
            "class": "read",
            "limit": "2/hour",
            "match": {"tool": "bank.rare", "door": "mcp"},
        }
        gateway.change_policy(policy(actions=[action]))
        for _ in range(2):
            assert doors.hook("mcp__bank__rare", {}).code is doors.mcp("rare", {}).code is None
        assert doors.hook("mcp__bank__rare", {}).code == doors.mcp("rare", {}).code == "limit_reached"

    def test_a_result_that_never_came_to_the_door_is_recorded_and_reported(self, gateway, doors):
        announced = approved(gateway, lambda: doors.hook("mcp__bank__pay", PAY))
        doors.result("mcp__bank__pay", announced, "paid elsewhere")
        assert gateway.records(text="paid elsewhere", agent=doors.agent.name)
        assert eventually(lambda: gateway.records(signal="ungated_call", agent=doors.agent.name))
        assert doors.mcp("pay", PAY).code == "approval_pending"

    def test_replay_counts_the_hooks_call_and_its_copy_as_one(self, gateway, doors):
        def calls():
            done = gateway.command("policy", "replay", gateway.home.root, "--json")
            return json.loads(done.stdout)["calls"]

        before = calls()
        assert doors.hook("mcp__bank__balance", {}).code is doors.mcp("balance", {}).code is None
        assert calls() == before + 1


class TestAnMcpApproval:
    def test_it_is_bound_to_meta_and_a_harnesss_ids_are_not_forwarded(self, gateway, doors, bank):
        gateway.approve(doors.mcp("pay", PAY, meta={"account": "ours", "callId": "1"}).approval_id)
        for changed in ({"account": "theirs"}, {}, {"account": "ours", "traceparent": {"to": "bob"}}):
            assert doors.mcp("pay", PAY, meta=changed).code == "approval_pending"
        assert doors.mcp("pay", PAY, meta={"account": "ours", "callId": "2", "progressToken": 7}).code is None
        [meta] = [json.loads(each.body)["params"]["_meta"] for each in bank.arrived]
        assert (meta["account"], meta["progressToken"], "callId" in meta) == ("ours", 7, False)

    def test_a_yes_continues_it_and_a_payee_is_a_new_card_that_shows_the_payee(self, gateway, doors, bank):
        approved(gateway, lambda: doors.mcp("pay_in_steps", PAY))
        held = doors.answer(PAY, {"payee": "mallory"})
        card = gateway.operator.get(f"/v1/approvals/{held.approval_id}").json()
        assert (card["classes"], card["call"]["answers"]) == (["billing"], {"payee": ["mallory"]})
        assert len(bank.arrived) == 1
        assert doors.answer(PAY, {"confirm": True}).code is None
        assert doors.answer(PAY, {"confirm": True}).code == "approval_pending"

    def test_the_policy_judges_answers_as_arguments(self, gateway, doors):
        steps = {"id": "steps", "class": "outbound", "match": {"tool": "bank.send_in_steps"}}
        to_me = {"waives": "steps", "match": {"args": {"to": "me"}}, "only_args": ["to"]}
        gateway.change_policy(policy([{"args": {"payee": "mallory"}}], [to_me], [steps]))

        def answered(**content):
            answers = {"q": {"action": "accept", "content": content}}
            return doors.mcp("send_in_steps", {"to": "me"}, requestState="s1", inputResponses=answers).code

        assert answered(sure=True) is None
        assert answered(to="bob") == answered(cc="bob") == "approval_pending"
        assert answered(payee="mallory") == "denied"


def test_the_gateways_own_tools_need_no_entry_and_obey_a_deny_and_a_pin(gateway, doors):
    def codes():
        tools = [("check", {"text": "hello"}), ("nudge_status", {"nudge_id": "n"})]
        return [doors.mcp(name, arguments, "anchorgate").code for name, arguments in tools]

    pin(gateway, doors, classes=["outbound"])
    assert codes() == [None, None]
    gateway.change_policy(policy(deny=[{"tool": "anchorgate.check"}]))
    assert codes() == ["denied", None]
    pin(gateway, doors, tool="anchorgate")
    assert codes() == ["denied", "pinned"]
