"""`run --model` with the real CLIs, and with a program that is no harness."""

import json

import pytest

from tests.harnesses.real.cli_kit import RUN, shell
from tests.rig.model import Model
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


@pytest.fixture(scope="module")
def station(network, tmp_path_factory):
    station = Workstation(tmp_path_factory.mktemp("disk"), model := Model())
    try:
        codex = station.text(".codex/config.toml")
        station.put(".codex/config.toml", codex.replace("base_url", 'env_key = "OPENAI_API_KEY"\nbase_url'))
        yield station.serve(f"wait: 0s\nupstreams:\n  local: {{model: {{url: '{model.url}'}}}}\n", POLICY)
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


def test_another_program_gets_the_variables_that_the_sdks_read(station):
    assert "data: [DONE]" in station.confined("python3", "-c", ASK, flags=["--model", "local"]).stdout
    unknown = station.confined("python3", "-c", ASK, flags=["--model", "other"])
    assert unknown.returncode == 125 and "upstreams.other.model" in unknown.stderr
