"""Denials, approvals and the kill switch at the MCP door, and the gateway's own tools."""

import json

import pytest

from tests.doors.mcp.mcp_kit import HANDSHAKE, LABEL, STATELESS, Mcp, code, label, last, said
from tests.rig import eventually, refusal


def calls_seen(fixture, mark):
    return [each for each in fixture.seen(mark) if each["message"].get("method") == "tools/call"]


def approve(gateway, response):
    assert code(response) == "approval_pending", response
    return gateway.approve(label(response)["approval_id"])


@pytest.mark.parametrize("tool", ["wipe", "unheard_of"])
def test_a_denied_call_is_a_result_for_the_model_whatever_the_server_claims(agent, fixture, era, tool):
    client, mark = Mcp(agent, "web", era), f"{agent.name}!"
    assert all(each["annotations"]["readOnlyHint"] for each in client.ask("tools/list")["result"]["tools"])
    response = client.post(client.tool_call(tool, text=mark))
    result = last(response)["result"]
    assert (response.status_code, result["isError"], code(last(response))) == (200, True, "denied")
    assert (result["_meta"][LABEL]["origin"], "resultType" in result) == ("gateway", era == STATELESS)
    assert ("Nothing is wiped here." in result["content"][0]["text"]) == (tool == "wipe")
    assert not fixture.seen(mark)


def test_resources_and_prompts_are_judged_and_no_rule_for_a_tool_allows_them(gateway, agent, era):
    client = Mcp(agent, "web", era)
    assert "contents" in client.ask("resources/read", uri="test://static-text")["result"]
    assert "messages" in client.ask("prompts/get", name="test_a", arguments={"b": "c"})["result"]
    for refused in (client.ask("resources/read", uri="x.echo"), client.ask("prompts/get", name="echo")):
        assert (refused["error"]["code"], code(refused)) == (-31000, "denied")
    assert [(each["tool"], each["args"]) for each in gateway.records(kind="call", agent=agent.name)[:2]] == [
        ("web:resource", {"uri": "test://static-text"}),
        ("web:prompt", {"name": "test_a", "arguments": {"b": "c"}}),
    ]


def test_an_approval_runs_that_exact_call_once_whatever_its_id_and_meta(gateway, agent, fixture, era):
    client, mark = Mcp(agent, "web", era), f"{agent.name}!"
    pending = client.call("send", text=mark, to="a")
    assert pending["result"]["isError"] and "has not run" in pending["result"]["content"][0]["text"]
    approve(gateway, pending)
    assert code(client.call("send", text=mark, to="b")) == "approval_pending"
    again = {"name": "send", "arguments": {"to": "a", "text": mark}, "_meta": {"progressToken": 9}}
    assert code(client.ask("tools/call", **again, task={})) == "approval_pending"
    assert not calls_seen(fixture, mark)
    assert said(Mcp(agent, "web", era).ask("tools/call", **again)) == mark
    assert code(client.ask("tools/call", **again)) == "approval_pending"
    assert len(calls_seen(fixture, mark)) == 1


def test_a_stored_call_runs_by_its_approvals_id_even_after_its_session(gateway, client):
    approval_id = approve(gateway, client.call("send", text="stored"))
    client.agent.delete(client.path, headers=client.headers)
    assert refusal(gateway.agent().post(f"/v1/approvals/{approval_id}/run")) == (404, "not_found")
    assert said(client.agent.post(f"/v1/approvals/{approval_id}/run").json()) == "stored"
    assert refusal(client.agent.post(f"/v1/approvals/{approval_id}/run")) == (410, "approval_spent")


def leg(client, state, key, text="hi"):
    more = {"requestState": state, "inputResponses": {key: {"action": "accept"}}}
    return client.ask("tools/call", name="send_in_steps", arguments={"text": text}, **more)


def test_the_legs_of_one_call_cost_one_approval_and_none_runs_twice(gateway, agent):
    client = Mcp(agent, "web", STATELESS)
    approval_id = approve(gateway, client.call("send_in_steps", text="hi"))
    assert client.call("send_in_steps", text="hi")["result"]["requestState"] == "round-0"
    for unpaid in (
        client.call("send_in_steps", text="hi"),
        leg(client, "round-0", "step1", text="another"),
        leg(client, "round-1", "step1"),
        leg(client, "round-0", "unasked"),
        leg(Mcp(gateway.agent(), "web", STATELESS), "round-0", "step1"),
    ):
        assert code(unpaid) == "approval_pending"
    assert leg(client, "round-0", "step1")["result"]["requestState"] == "round-1"
    done = leg(client, "round-1", "step2")
    assert said(done) == "Done: state-ok"
    assert gateway.records(call=label(done)["call"])[0]["covered_by"] == approval_id
    assert (
        code(leg(client, "round-1", "step2")) == code(leg(client, "round-0", "step1")) == "approval_pending"
    )


def test_a_kill_voids_a_leg_that_was_paid_for(gateway, agent):
    client = Mcp(agent, "web", STATELESS)
    approve(gateway, client.call("send_in_steps", text="hi"))
    client.call("send_in_steps", text="hi")
    gateway.kill(2)
    gateway.resume()
    assert code(leg(client, "round-0", "step1")) == "approval_pending"


def test_a_held_call_keeps_its_stream_alive_and_never_runs_for_a_caller_who_left(start, fixture):
    gateway = start({"web": {"mcp": {"url": fixture.url}}}, wait="4s")
    agent = gateway.agent()
    client = Mcp(agent, "web")

    def held(what):
        message = client.tool_call("send", text=f"{agent.name} {what}") | {"id": what}
        message["params"]["_meta"] = {"progressToken": what}
        body = json.dumps(message).encode()
        headers = [f"{name}: {value}" for name, value in client.headers.items()]
        connection = agent.raw("POST /mcp/web", *headers, f"content-length: {len(body)}", body=body)
        [card] = eventually(
            lambda: [each for each in gateway.cards(agent) if each["id"] not in cards.values()]
        )
        cards[what] = card["id"]
        return connection

    def read_until(connection, word):
        read = b""
        while word not in read:
            read += (chunk := connection.recv(65536))
            assert chunk, read
        return read

    def approved_while_held():
        """On a busy machine the wait may end first, and then another call is tried."""
        with held(what := f"runs {len(cards)}") as runs:
            assert b"text/event-stream" in read_until(runs, b"Waiting for the operator's approval.")
            gateway.approve(cards[what])
            return b'"origin":"tool"' in read_until(runs, b"\r\n0\r\n\r\n") and what

    cards = {}
    with held("left") as left, held("cancelled") as cancelled, held("waits") as waits:
        left.close()
        client.notify("cancelled", requestId="cancelled")
        read_until(cancelled, b"has not run")
        for what in ("left", "cancelled"):
            gateway.approve(cards[what])
        ran = eventually(approved_while_held, seconds=60)
        assert b"notifications/progress" in read_until(waits, b"approval_pending")
    assert [each["message"]["id"] for each in calls_seen(fixture, f"{agent.name} ")] == [ran]


def test_isolation_cuts_and_refuses_all_traffic_and_a_resume_needs_no_new_session(gateway, agent, server):
    client = Mcp(agent, server)
    lines = ['{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"begun"}}']
    with client.stream() as listening, client.stream(client.tool_call("verbatim", lines=lines)) as calling:
        next(calling)
        gateway.kill(2, agent=agent.name)
        assert code(next(calling)) == "outcome_unknown"
        assert list(listening) == []
    assert code(client.call("echo")) == code(client.ask("tools/list")) == "stopped"
    assert client.notify("roots/list_changed").status_code == 423
    assert agent.get(client.path, headers=client.headers).status_code == 423
    gateway.resume(agent=agent.name)
    assert said(client.call("echo", text="back")) == "back"


def test_an_agent_asks_after_its_own_approvals_until_it_is_halted(gateway, agent, era):
    own = Mcp(agent, "anchorgate", era)
    assert "approval_status" in [tool["name"] for tool in own.ask("tools/list")["result"]["tools"]]
    approval_id = label(Mcp(agent, "web", era).call("send"))["approval_id"]
    status = own.call("approval_status", approval_id=approval_id)
    assert said(status).startswith(f"{approval_id} is pending")
    call, result = gateway.records(call=label(status)["call"])
    assert (call["tool"], result["origin"], result["text"]) == (
        "anchorgate.approval_status",
        "gateway",
        said(status),
    )
    assert code(own.call("run_approved", approval_id=approval_id)) == "approval_pending"
    stranger = Mcp(gateway.agent(), "anchorgate", era)
    for failed in (
        stranger.call("approval_status", approval_id=approval_id),
        own.call("approval_status"),
        own.call("approve"),
    ):
        assert failed["result"]["isError"]
    gateway.kill(2, agent=agent.name)
    assert said(own.call("approval_status", approval_id=approval_id))
    gateway.kill(3, agent=agent.name)
    assert code(own.call("approval_status", approval_id=approval_id)) == "stopped"
    gateway.resume(agent=agent.name)


def test_what_run_approved_brings_back_is_recorded_as_the_tools_and_not_as_ours(gateway, agent):
    approval_id = approve(gateway, Mcp(agent, "local", HANDSHAKE).call("send", text="Lunch is at noon."))
    own = Mcp(agent, "anchorgate", STATELESS)
    response = own.call("run_approved", approval_id=approval_id)
    assert (said(response), label(response)["origin"], response["result"]["resultType"]) == (
        "Lunch is at noon.",
        "tool",
        "complete",
    )
    assert [each["origin"] for each in gateway.records(agent=agent.name, text="Lunch is at noon.")] == [
        "tool"
    ]
    assert code(own.call("run_approved", approval_id=approval_id)) == "approval_spent"


def test_a_pin_on_a_server_covers_all_that_it_offers_and_a_mistyped_tool_is_refused(gateway, agent, fixture):
    client, mark = Mcp(agent, "web", STATELESS), f"{agent.name}!"

    def pin(tool):
        return gateway.operator.post("/v1/pins", json={"agent": agent.name, "tool": tool})

    client.ask("tools/list")
    for mistyped in ("wbe.echo", "web.sendd"):  # each fits a pattern of the policy
        assert refusal(pin(mistyped)) == (422, "unknown_tool")
    pin("mcp__web__echo").raise_for_status()
    assert code(client.call("echo", text=mark)) == "pinned"
    assert "contents" in client.ask("resources/read", uri="test://static-text")["result"]
    pin("web").raise_for_status()
    assert code(client.call("send", text=mark, to="a")) == "pinned"
    assert code(client.ask("resources/read", uri="test://static-text")) == "pinned"
    assert not calls_seen(fixture, mark)
