"""/v1/calls, for tools that run in the agent's own process."""

from tests.rig import eventually, refusal


def ask(agent, tool, **args):
    return agent.post("/v1/calls", json={"tool": tool, "args": args})


def test_an_allowed_call_gets_an_id_and_its_result_is_recorded_once(gateway, agent):
    call_id = agent.post("/v1/calls", json={"tool": "look_up", "args": {"q": "x"}, "session": "s"}).json()[
        "id"
    ]
    path = f"/v1/calls/{call_id}/result"

    assert refusal(gateway.agent().post(path, json={"text": "not mine"})) == (404, "not_found")
    assert agent.post(path, json={"text": "the operator says yes"}).status_code == 200
    assert refusal(agent.post(path, json={"text": "again"})) == (404, "not_found")
    call, result = gateway.records(call=call_id)
    assert (call["door"], call["origin"], call["args"]) == ("api", "agent", {"q": "x"})
    assert (result["session"], result["origin"], result["text"]) == ("s", "tool", "the operator says yes")


def test_a_refused_call_can_have_no_result(agent):
    denied = ask(agent, "unheard_of")
    assert refusal(denied) == (403, "denied")
    assert refusal(agent.post(f"/v1/calls/{denied.json()['call']}/result", json={"text": ""})) == (
        404,
        "not_found",
    )


def test_a_guarded_call_is_let_through_once(gateway, agent):
    approval_id = gateway.approve(ask(agent, "post", text="hello", tags=[1.5]))

    assert refusal(agent.post(f"/v1/approvals/{approval_id}/run")) == (400, "not_stored")
    assert ask(agent, "post", text="hello!", tags=[1.5]).status_code == 428
    assert (
        agent.post(
            "/v1/calls", json={"tool": "post", "args": {"text": "hello", "tags": [1.5]}, "cwd": "/x"}
        ).status_code
        == 428
    )
    assert ask(agent, "post", tags=[1.5], text="hello").status_code == 200
    assert ask(agent, "post", tags=[1.5], text="hello").status_code == 428


def test_an_agent_cannot_claim_a_name_or_an_origin(agent):
    for claim in ({"agent": "owner"}, {"origin": "operator"}, {"door": "http"}):
        assert refusal(agent.post("/v1/calls", json={"tool": "look_up", **claim})) == (422, "invalid_request")


def test_touching_the_home_or_the_operators_port_is_denied_and_reported_once(gateway, agent):
    assert refusal(ask(agent, "take_note", path=str(gateway.home.policy))) == (403, "denied")
    assert refusal(ask(agent, "search_web", url=f"{gateway.operator_url}/v1/resume")) == (403, "denied")

    eventually(
        lambda: [a for a in gateway.alerts("guard_touched") if (a["agent"], a["count"]) == (agent.name, 2)]
    )


def test_a_result_can_be_reported_after_a_restart(own_gateway):
    gateway = own_gateway()
    agent = gateway.agent()
    call_id = ask(agent, "look_up").json()["id"]
    gateway.restart()
    assert agent.post(f"/v1/calls/{call_id}/result", json={"text": "late"}).status_code == 200
