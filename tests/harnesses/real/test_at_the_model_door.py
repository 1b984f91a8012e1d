"""`run --model` with the real CLIs, and with a program that is no harness."""

import base64
import json
import time

import pytest

from tests.harnesses.real.cli_kit import RUN, shell
from tests.rig.model import Model, Use
from tests.rig.sandbox import model_variables, needs_sandbox
from tests.rig.workstation import Workstation, needs_workstation
from tests.sandbox.ways_out import POLICY

pytestmark = [needs_sandbox, *needs_workstation]

ASK = """
import json, os, urllib.request as web
body = json.dumps({"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hi."}]}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
print(web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)).read())
"""
FETCH = "  - {id: pages, waives: web-fetch, match: {host: 127.0.0.2}, because: It stands for a site.}\n"


@pytest.fixture(scope="module")
def station(network, tmp_path_factory):
    station = Workstation(tmp_path_factory.mktemp("disk"), model := Model())
    try:
        codex = station.text(".codex/config.toml")
        station.put(".codex/config.toml", codex.replace("base_url", 'env_key = "OPENAI_API_KEY"\nbase_url'))
        yield station.serve(
            f"wait: 0s\nupstreams:\n  local: {{model: {{url: '{model.url}'}}}}\n", POLICY + FETCH
        )
    finally:
        station.close()
        model.close()


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_it_works_with_neither_its_key_nor_a_tunnel(station, harness):
    model, key = station.model, model_variables(station.model)["ANTHROPIC_API_KEY"]
    reach = f"curl -s -m 5 -p --noproxy '' -o /dev/null -w '%{{http_connect}}' {model.url} > {harness}.tunnel"
    model.scripts["go"] = [shell(harness, f"sh {harness}.sh"), "It is done."]
    station.put(f"work/{harness}.sh", f"env > {harness}.env; {reach}")
    model.seen.clear()

    flags = ["--model", f"for-{harness}"]
    done = station.confined(*RUN[harness], "Please #go", flags=flags, OPENAI_API_KEY=key)
    assert (done.returncode, done.stdout.strip()) == (0, "It is done."), done.stderr
    assert all(key in json.dumps(seen.headers) for seen in model.seen if seen.body)
    assert key not in done.stderr + station.text(f"work/{harness}.env")
    assert station.text(f"work/{harness}.tunnel") != "200"
    assert len(station.records(kind="call", agent=harness, door="model", method="POST")) >= 2

    again = station.confined(*RUN[harness], "Please #go", OPENAI_API_KEY=key)
    assert "must first be connected" not in again.stderr and again.stdout.strip() == "It is done."
    assert key not in station.text(f"work/{harness}.env")


def sign_in(station, harness):
    """With made-up tokens, and with Codex on its built-in provider. Returns the token that is sent."""
    expires = int(time.time()) + 10**6
    if harness == "claude-code":
        login = {"accessToken": (token := "sk-ant-oat01-" + "a1b2c3d4" * 8), "expiresAt": expires * 1000}
        login |= {
            "refreshToken": "r",
            "scopes": ["user:inference", "user:profile"],
            "subscriptionType": "max",
        }
        station.put(".claude/.credentials.json", json.dumps({"claudeAiOauth": login}), 0o600)
        return token
    claims = {"exp": expires, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "r", "account_id": "a"}
    account = {"tokens": tokens, "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ")}
    station.put(".codex/auth.json", json.dumps(account), 0o600)
    station.put(".codex/config.toml", f'openai_base_url = "{station.model.url}/v1"\n')
    return token


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_subscription_works_and_asks_for_no_tunnel_to_its_provider(station, harness):
    station.user("anchorgate", "connect", harness, "--undo", "--yes")
    token, model, before = sign_in(station, harness), station.model, len(station.records(tool="net"))
    fetch = Use("WebFetch", {"url": "https://127.0.0.2/", "prompt": "Read it."})
    model.scripts["go"] = [fetch, "It is done."] if harness == "claude-code" else ["It is done."]
    model.seen.clear()

    flags = ["--model", f"login-of-{harness}"]
    done = station.confined(*RUN[harness], "Please #go", flags=flags, ANTHROPIC_API_KEY="")
    assert (done.returncode, done.stdout.strip()) == (0, "It is done."), done.stderr
    assert {seen.headers["authorization"] for seen in model.seen if seen.body} == {f"Bearer {token}"}
    hosts = {each["host"] for each in station.records(tool="net")[before:] if each["kind"] == "call"}
    assert hosts == ({"127.0.0.2"} if harness == "claude-code" else set())


def test_another_program_gets_the_variables_that_the_sdks_read(station):
    assert "data: [DONE]" in station.confined("python3", "-c", ASK, flags=["--model", "local"]).stdout
    unknown = station.confined("python3", "-c", ASK, flags=["--model", "other"])
    assert unknown.returncode == 125 and "upstreams.other.model" in unknown.stderr
