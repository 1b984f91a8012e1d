"""The `compact` tool, and the put-off as the hook door answers it."""

import pytest

from gateway.client.rubric import load_rubric
from gateway.state.settings import CompactionTerms
from tests.diagnosis.compaction.grounding_kit import (
    INVENTED,
    call,
    context,
    hook,
    mcp,
    reground,
    start,
    tell,
    tool,
)
from tests.rig import refusal

FACT = "the backup finished at noon"
BLOCK = "block"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, lasting_upstream):
    more = "compaction: {put_off: {enabled: true, backstop: 0.8, most_rounds: 3}}\n"
    gateway = start(tmp_path_factory.mktemp("home"), lasting_upstream, more)
    yield gateway
    gateway.close()


def answers(quote=FACT, stuck="no"):
    return (
        "".join(f'{name}: yes "{quote}"\n' for name in ("closed", "few_facts", "progress"))
        + f"stuck: {stuck}"
    )


def finish(agent, started, text=FACT):
    agent.post(f"/v1/calls/{started.json()['id']}/result", json={"text": text}).raise_for_status()


def compact(agent, **asked):
    return agent.post("/v1/compact", json={"answers": answers(), **asked}).raise_for_status().json()["text"]


def test_its_description_carries_the_rubric(agent):
    [listed] = [
        each
        for each in mcp(agent, "anchorgate", "tools/list")["result"]["tools"]
        if each["name"] == "compact"
    ]
    assert load_rubric().text in listed["description"]
    assert listed["inputSchema"]["required"] == ["answers"]
    assert agent.get("/v1/compact").json()["description"] == listed["description"]


def test_evidence_must_be_on_record_and_new_and_asking_does_not_put_it_there(agent):
    for _ in range(2):
        assert tool(agent, "compact", answers=answers()) == "Continue. Quotation 1 is not on record."
    finish(agent, call(agent))
    assert compact(agent, answers=answers(stuck=f'yes "{FACT}"')).startswith("Continue. By the rubric")
    assert call(agent, "unheard_of").status_code == 403

    assert tool(agent, "compact", answers=answers(), summary=f"{FACT}. {INVENTED}").startswith("Compact.")
    assert refusal(call(agent)) == (428, "reground_required")
    assert [each["mark"] for each in reground(agent)["audit"]] == ["not_found"]
    assert compact(agent) == "Continue. Quotation 1 is not on record since the last compaction."


def test_it_holds_back_while_a_call_is_in_flight_in_that_conversation(agent):
    finish(agent, call(agent))
    running = call(agent, session="a")
    assert compact(agent, session="a") == f"Continue. A call has no result yet ({running.json()['id']})."
    assert compact(agent, session="b").startswith("Compact.")
    finish(agent, running)
    assert compact(agent, session="a").startswith("Compact.")


def test_it_holds_back_while_the_same_call_keeps_failing(agent):
    def run(event, number):
        fields = {"tool_name": "look_up", "tool_input": {"q": "x", "description": str(number)}}
        hook(agent, "PreToolUse", tool_use_id=str(number), **fields)
        hook(agent, event, tool_use_id=str(number), **fields)

    for number in range(3):
        finish(agent, call(agent))
        assert compact(agent).startswith("Compact.")
        run("PostToolUseFailure", number)
    assert compact(agent) == "Continue. The same call has failed 3 times in a row."
    run("PostToolUse", 3)
    assert compact(agent).startswith("Compact.")


def test_a_malformed_request_means_continue(agent):
    bodies = [b"", b"{", b"[]", b'{"answers": 7}', b'{"answers": "yes!", "summary": "x"}', b'{"answer": ""}']
    assert {agent.post("/v1/compact", content=body).json()["decision"] for body in bodies} == {"continue"}
    assert tool(agent, "compact", summary="x", closed=True).startswith("Continue.")
    assert call(agent).status_code == 200


def work(agent, text="ok", window=200_000, **more):
    fields = {
        "tool_name": "look_up",
        "tool_response": text,
        "context_window": {"context_window_size": window},
    }
    return context(hook(agent, "PostToolUse", **fields, **more))


def offer(agent, tokens=100_000, trigger="auto", **more):
    headers = {"anchorgate-usage": f"tokens={tokens}, age=60"} if tokens else {}
    return hook(agent, "PreCompact", trigger=trigger, headers=headers, **more).get("decision")


def test_a_compaction_is_put_off_until_the_agent_chooses_and_the_agent_is_told_once(agent):
    work(agent)
    assert offer(agent) == BLOCK
    assert ("call the `compact` tool" in work(agent), offer(agent), work(agent)) == (True, BLOCK, None)
    tell(agent, "output", FACT)
    assert compact(agent).startswith("Compact.")
    assert offer(agent) is None
    work(agent)
    assert offer(agent) == BLOCK


@pytest.mark.parametrize(
    ("before", "asked"),
    [
        ({}, {"tokens": 160_000}),
        ({"text": "a long result " * 10_000}, {}),
        ({}, {"tokens": None}),
        ({}, {"tokens": "-1"}),
        ({"window": None}, {}),
        ({}, {"trigger": "manual"}),
        ({"agent_id": "sub"}, {"agent_id": "sub"}),
    ],
    ids=["backstop", "growth", "no size", "bad size", "no window", "manual", "subagent"],
)
def test_at_the_backstop_or_in_doubt_it_goes_ahead(agent, before, asked):
    work(agent, **before)
    assert offer(agent, **asked) is None


def test_it_is_not_put_off_twice_in_one_round_nor_for_ever(agent):
    work(agent)
    assert [offer(agent), offer(agent)] == [BLOCK, None]
    assert [(work(agent), offer(agent))[1] for _ in range(4)] == [BLOCK, BLOCK, BLOCK, None]


@pytest.mark.parametrize("put_off", [{"backstop": 0.95}, {"due_at": 0.8, "backstop": 0.7}])
def test_the_backstop_must_lie_between_the_first_offer_and_a_full_context(put_off):
    with pytest.raises(ValueError, match="backstop"):
        CompactionTerms.model_validate({"put_off": put_off})
