"""The official Anthropic and OpenAI SDKs, directly and through a real gateway."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.doors.model.model_kit import DIALECTS, WORDS, sse
from tests.rig import Upstream, eventually
from tests.rig.python_programs import start_python
from tests.rig.sandbox import needs_sandbox, private_network

pytestmark = needs_sandbox

# Each line of its input is one request. A stream goes through the SDK's own accumulator, which is strict.
CLIENT = """
import json, sys, warnings
import anthropic, openai
warnings.simplefilter("ignore")

def ask(name, url, key, request, stream):
    if name == "messages":
        api = anthropic.Anthropic(base_url=url, api_key=key).messages
    else:
        client = openai.OpenAI(base_url=url + "/v1", api_key=key)
        api = client.chat.completions if name == "chat" else client.responses
    if not stream:
        return api.create(**request)
    with api.stream(**request) as events:
        for number, _ in enumerate(events):
            if number == 0:
                print(json.dumps("begun"), flush=True)
        last = {"messages": "message", "chat": "completion", "responses": "response"}[name]
        return getattr(events, "get_final_" + last)()

for line in sys.stdin:
    try:
        answer = ask(**json.loads(line)).model_dump(mode="json")
    except Exception as error:
        answer = {"raised": type(error).__name__, "text": str(error)}
    print(json.dumps(answer), flush=True)
"""


@pytest.fixture(scope="module")
def lasting_upstream():
    with private_network(), closing(Upstream()) as upstream:
        yield upstream


@pytest.fixture(scope="module")
def sdk(lasting_upstream, tmp_path_factory):
    with start_python("sdks", tmp_path_factory.mktemp("sdk"), {}, ["-c", CLIENT], subprocess.PIPE) as process:

        def ask(name, url, key, stream, once_begun=lambda: None):
            request = {"name": name, "url": url, "key": key, "stream": stream}
            print(json.dumps(request | {"request": DIALECTS[name].request}), file=process.stdin, flush=True)
            while (answer := json.loads(process.stdout.readline() or process.stderr.read())) == "begun":
                once_begun()
            return answer

        yield ask


def turn_in(reply):
    """What an agent's loop goes by: the text, the calls, and whether the turn is over."""
    assert "raised" not in reply, reply
    if "choices" in reply:
        [choice] = reply["choices"]
        return (
            choice["message"]["content"],
            choice["message"]["tool_calls"] or [],
            choice["finish_reason"] == "stop",
        )
    items = reply.get("output", [reply])
    parts = [part for item in items for part in item.get("content", [item])]
    is_over = reply.get("stop_reason") == "end_turn" or reply.get("status") == "completed"
    return "".join(part.get("text", "") for part in parts), [it for it in parts if "text" not in it], is_over


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", DIALECTS)
def test_a_reply_is_the_same_as_a_direct_one(sdk, gateway, agent, provider, name, stream):
    direct = sdk(name, provider.url, "any-key", stream)
    assert sdk(name, f"{gateway.agent_url}/model/llm", agent.token, stream) == direct
    text, calls, _ = turn_in(direct)
    assert (text, len(calls)) == ("".join(WORDS), 1)
    assert provider.seen[0].body == provider.seen[1].body


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", DIALECTS)
def test_a_refusal_is_a_finished_turn_and_is_not_retried(sdk, gateway, agent, provider, name, stream):
    gateway.kill(3, agent=agent.name)
    text, calls, is_over = turn_in(sdk(name, f"{gateway.agent_url}/model/llm", agent.token, stream))
    assert (text.startswith("Anchorgate: "), calls, is_over) == (True, [], True)
    assert len(gateway.records(kind="call", agent=agent.name)) == 1


@pytest.mark.parametrize("name", DIALECTS)
def test_a_halt_in_mid_stream_is_a_finished_turn_with_no_call(sdk, gateway, agent, provider, name):
    dialect = DIALECTS[name]
    provider.on(dialect.path)(dialect.stalling_after(dialect.in_text))
    url = f"{gateway.agent_url}/model/llm"
    text, calls, is_over = turn_in(
        sdk(name, url, agent.token, True, lambda: gateway.kill(3, agent=agent.name))
    )
    assert (text.startswith(WORDS[0]), text.endswith("this turn ends here."), calls, is_over) == (
        True,
        True,
        [],
        True,
    )
    assert len(eventually(lambda: gateway.records(kind="call", agent=agent.name))) == 1


@pytest.mark.parametrize("name", DIALECTS)
def test_a_halt_within_a_call_gives_the_sdk_no_reply_to_act_on(sdk, gateway, agent, provider, name):
    dialect = DIALECTS[name]

    @provider.on(dialect.path)
    def stall(request):
        request.begin_stream()
        request.chunk(b"".join(map(sse, dialect.events[: dialect.in_call])))
        request.hang()

    url = f"{gateway.agent_url}/model/llm"
    assert "raised" in sdk(name, url, agent.token, True, lambda: gateway.kill(3, agent=agent.name))


@pytest.mark.parametrize("name", ["messages", "chat"])
def test_a_wrong_token_raises_the_sdks_own_error(sdk, gateway, provider, name):
    error = sdk(name, f"{gateway.agent_url}/model/llm", "sk-a-providers-key", False)
    assert (error["raised"], "Anchorgate: " in error["text"]) == ("AuthenticationError", True)
