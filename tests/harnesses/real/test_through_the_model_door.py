"""Claude Code and Codex with nothing changed but their base URL and key: no hook, and the starter policy."""

import json
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests import ROOT
from tests.doors.model.model_kit import KEY, MESSAGES, RESPONSES, sse
from tests.harnesses.real.cli_kit import RUN, shell
from tests.rig import Gateway, eventually
from tests.rig.sandbox import needs_sandbox

pytestmark = [needs_sandbox, pytest.mark.parametrize("harness", ["claude-code", "codex"])]

LOGIN = "sk-ant-oat01-" + "a1b2c3d4" * 8
CODEX = """model_provider = "door"
[model_providers.door]
name = "door"
base_url = "{url}/v1"
env_key = "DOOR_TOKEN"
"""


@pytest.fixture
def door(box, harness, tmp_path):
    model = {"url": box.model.url, "budget": {"tokens": 10_000, "per": "month"}}
    upstreams = {"llm": {"model": model, "headers": {"x-api-key": KEY}}, "login": {"model": model}}
    policy = (ROOT / "gateway/state/home/starter/policy.yaml").read_text()
    with closing(Gateway(tmp_path / "gateway", json.dumps({"upstreams": upstreams}), policy)) as gateway:
        agent = gateway.start().agent()

        def turn(*steps, upstream="llm", codex=CODEX, **variables):
            url = f"{gateway.agent_url}/model/{upstream}"
            box.write(".codex/config.toml", codex.format(url=url))
            box.model.scripts["go"] = steps
            tokens = dict.fromkeys(("ANTHROPIC_API_KEY", "DOOR_TOKEN"), agent.token)
            return box.run(
                *RUN[harness], "Please #go", env={"ANTHROPIC_BASE_URL": url, **tokens, **variables}
            )

        def requests():
            return [each for each in gateway.records(kind="call", door="model") if each["method"] == "POST"]

        yield SimpleNamespace(gateway=gateway, agent=agent, turn=turn, requests=requests)


def test_a_turn_goes_as_it_does_directly_until_the_budget_is_spent(box, door, harness):
    box.model.scripts["go"] = steps = (
        shell(harness, "env | grep -E 'API_KEY|DOOR'; echo ran >> count"),
        "全部 done.",
    )
    direct = box.run(*RUN[harness], "Please #go")
    asked = len(box.model.seen)
    relayed = door.turn(*steps)

    assert (relayed.returncode, relayed.stdout) == (0, direct.stdout), relayed.stderr
    assert "全部 done." in relayed.stdout
    assert (box.work / "count").read_text() == "ran\nran\n"
    assert {seen.headers["x-api-key"] for seen in box.model.seen[asked:]} == {KEY}
    assert door.agent.token not in str(box.model.seen)
    assert {each["verdict"] for each in door.gateway.records(kind="call")} == {"allow"}
    assert (door.gateway.cards(door.agent), door.gateway.operator.get("/v1/alerts").json()["items"]) == (
        [],
        [],
    )

    box.model.context_tokens = 10_000
    door.agent.post("/model/llm/v1/messages", json=MESSAGES.request | {"stream": True})
    asked, before = len(box.model.seen), len(door.requests())
    ended = door.turn(*steps)
    assert (ended.returncode, "budget for this model is used up" in ended.stdout) == (0, True), ended.stderr
    assert (len(box.model.seen) - asked, len(door.requests()) - before) == (0, 1)


def test_a_halt_in_the_middle_of_a_call_ends_the_turn_and_runs_nothing(box, door, harness):
    dialect, use = (RESPONSES if harness == "codex" else MESSAGES), shell(harness, "touch half")
    events = json.dumps(dialect.events[: dialect.in_call]).replace('"shell"', json.dumps(use.tool))
    half = json.dumps(json.dumps(use.args)[:-1])[1:-1]  # A client that repairs JSON could run this.
    events = json.loads(events.replace('{\\"command\\": \\"rm -r', half))

    def stall(request):
        request.begin_stream()
        request.chunk(b"".join(map(sse, events)))
        threading.Timer(0.5, door.gateway.kill, [3]).start()
        request.hang()

    box.model.answers = {dialect.path: stall}
    ended = door.turn()

    assert (ended.returncode, "this turn ends here." in ended.stdout) == (0, True), (
        ended.stdout + ended.stderr
    )
    assert (len(door.requests()), (box.work / "half").exists()) == (2, False)  # It asks once more.


def test_the_harness_keeps_its_own_login(box, door, harness):
    codex = (
        CODEX + 'env_http_headers = {{ "Anchorgate-Token" = "GATEWAY_TOKEN" }}\nsupports_websockets = true\n'
    )
    done = door.turn(
        "Signed in.",
        upstream="login",
        codex=codex,
        DOOR_TOKEN=LOGIN,
        GATEWAY_TOKEN=door.agent.token,
        ANTHROPIC_API_KEY="",
        CLAUDE_CODE_OAUTH_TOKEN=LOGIN,
        ANTHROPIC_CUSTOM_HEADERS=f"Anchorgate-Token: {door.agent.token}",
    )

    assert "Signed in." in done.stdout, done.stderr
    assert {seen.headers["authorization"] for seen in box.model.seen} == {f"Bearer {LOGIN}"}
    assert door.agent.token not in str(box.model.seen)
    assert eventually(lambda: door.gateway.records(kind="result"))
    assert LOGIN[-24:] not in json.dumps(door.gateway.records())
