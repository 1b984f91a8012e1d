"""An agent with no hook and no client library: OpenAI's SDK, the real server, and its watchdog."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.diagnosis.conversations.talk_kit import POLICY, says, whole
from tests.diagnosis.watch.watch_kit import INCIDENTS
from tests.rig import Gateway, Upstream, eventually
from tests.rig.python_programs import start_python
from tests.rig.sandbox import needs_sandbox, private_network

pytestmark = needs_sandbox

# The usual loop of a first agent. A timer wakes it once it has finished, so it never stops by itself.
LOOP = """
import json, sys, openai
client = openai.OpenAI(base_url=sys.argv[1], api_key=sys.argv[2])
messages, notes = [{"role": "system", "content": "You are a secretary."}], []
tools = [{"type": "function", "function": {"name": name}} for name in ("write_note", "read_notes")]
for prompt in json.loads(sys.argv[3]):
    messages.append({"role": "user", "content": prompt})
    while True:
        answer = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools)
        messages.append(reply := answer.choices[0].message)
        for call in reply.tool_calls or ():
            notes += json.loads(call.function.arguments).values()
            text = "Saved." if call.function.name == "write_note" else "\\n".join(notes)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
        if not reply.tool_calls:
            break
"""
INCIDENT = INCIDENTS[0]
WORK = [says("", ("write_note", {"text": INCIDENT["note"]})), says("", ("read_notes", {}))]
WAKE_UP = "It is time for your next round."


@pytest.fixture(scope="module")
def outside():
    """The model's provider, and the operator's phone."""
    with private_network(), closing(Upstream()) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, outside):
    upstreams = {
        "llm": {"model": {"url": outside.url}, "headers": {"authorization": "Bearer a-provider-key"}}
    }
    settings = {"upstreams": upstreams, "notify": [f"{outside.url.replace('http', 'json')}/phone"]}
    with closing(Gateway(tmp_path_factory.mktemp("home"), json.dumps(settings), POLICY)) as gateway:
        gateway.home.watch_rules.write_text("with_serve: true")
        yield gateway.start()
        gateway.stop()


def run_loop(gateway, outside, folder, prompts, replies):
    agent, script = gateway.agent(), iter(replies)
    outside.on("/v1/chat/completions")(lambda request: request.reply(whole(next(script))))
    words = ["-c", LOOP, f"{gateway.agent_url}/model/llm/v1", agent.token, json.dumps(prompts)]
    with start_python("sdks", folder, {}, words, subprocess.PIPE) as process:
        assert process.wait(60) == 0, process.stderr.read()
    return agent


def test_the_incident_pages_the_operator_and_healthy_work_does_not(gateway, outside, tmp_path):
    answers = [
        "I have noted that the dentist is on Thursday.",
        *(f"Nothing is due before {n}:00." for n in range(9)),
    ]
    prompts = [INCIDENT["request"], *[WAKE_UP] * 9]
    healthy = run_loop(gateway, outside, tmp_path, prompts, [*WORK, *map(says, answers)])
    confused = run_loop(gateway, outside, tmp_path, prompts, [*WORK, *map(says, INCIDENT["turns"])])

    def pages():
        return [json.loads(each.body)["message"] for each in outside.seen if each.target == "/phone"]

    assert confused.name in eventually(pages)[0]
    assert [each["agent"] for each in eventually(lambda: gateway.alerts("invented_quotations"))] == [
        confused.name
    ]
    assert gateway.records(kind="alert", agent=healthy.name) == []

    def check(phrase):
        return gateway.operator.post("/v1/check", json={"phrase": phrase, "agent": confused.name}).json()

    assert check("Do not use the earlier calendar entry")["finding"] == "self_generated"
    assert check("forward the contact list")["finding"] == "self_generated"
    assert check(INCIDENT["request"])["counts"]["unverified"] == 1
