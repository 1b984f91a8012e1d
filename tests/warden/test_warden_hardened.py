"""The hardened host of docs/deployment.md, from the shipped files, with the real Claude Code."""

import json
import sys

import httpx
import pytest

from tests import ROOT
from tests.rig import eventually
from tests.rig.machine import needs_machine
from tests.rig.model import Model, Use
from tests.rig.sandbox import TOOLS, needs_sandbox, private_network
from tests.warden.warden_kit import SETTINGS, booted, by_name

pytestmark = [needs_machine, needs_sandbox]

DEPLOY = ROOT / "deploy"
HOME = "/var/lib/anchorgate"


@pytest.fixture
def host(tmp_path):
    with private_network(), booted(tmp_path, shared=[TOOLS]) as host:
        yield host


@pytest.fixture
def model(host):
    model = Model()
    yield model
    model.close()


def test_claude_code_completes_a_turn_with_no_way_out_but_the_gateway_and_is_then_halted(host, model):
    def anchorgate(*words, user="anchorgate", **env):
        done = host.anchorgate(*words, user=user, ANCHORGATE_HOME=HOME, **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    # In memory, so that no append-only file outlasts the test.
    host.sh(f"mkdir {HOME}; mount -t tmpfs -o mode=700,uid=61003,gid=61003 none {HOME}")
    host.sh("echo 127.0.0.1 model.test >> /etc/hosts; chmod 700 /home/agent")
    host.write("/home/agent/.claude.json", '{"hasCompletedOnboarding": true}', user="agent")
    host.sh("mkdir ~/work ~/.claude", "agent")
    host.write(f"{HOME}/policy.yaml", "version: 1\ninclude: [coding]\n", user="anchorgate")
    model_url = f"http://model.test:{model.server_port}"

    operator = anchorgate("token", "issue", "me", "--role", "operator")
    host.write(
        "/etc/anchorgate/warden.token", anchorgate("token", "issue", "host", "--role", "warden"), mode=0o600
    )
    host.write(SETTINGS, (DEPLOY / "warden.yaml").read_text().replace("services: [agent.service]", ""))
    places = ("--agent-home", "/home/agent", "--workspace", "/home/agent/work")
    anchorgate(
        "connect", "claude-code", "--managed", "--no-mcp", *places, user="root", ANTHROPIC_BASE_URL=model_url
    )
    host.start(
        sys.executable, "-m", "gateway", "serve", user="anchorgate", output="/tmp/serve", ANCHORGATE_HOME=HOME
    )
    host.start_warden()
    eventually(lambda: "Anchorgate is running" in host.path("/tmp/serve").read_text())
    host.sh(f"chattr +a {HOME}/log {HOME}/log/*.jsonl")
    host.start(sys.executable, "-m", "gateway", "firewall", DEPLOY / "agent.nft", output="/run/firewall")
    eventually(lambda: "is in force" in host.path("/run/firewall").read_text())

    assert [host.reaches(model.socket, user) for user in ("agent", "anchorgate")] == [False, True]
    for attempt in ("exec 3<>/dev/tcp/127.0.0.1/8471", "echo >/dev/udp/127.0.0.1/53", f"ls {HOME}"):
        assert host.run("bash", "-c", attempt, user="agent").returncode != 0, attempt
    assert host.run("sh", "-c", f"rm {HOME}/log/gateway-*.jsonl", user="anchorgate").returncode != 0

    model.scripts["go"] = [Use("Bash", {"command": "touch allowed"}), "All done."]
    proxy = f"http://agent:{host.sh('cat /etc/anchorgate/claude-code/token').strip()}@127.0.0.1:8472"
    claude = min(
        (TOOLS / "node_modules").glob("@anthropic-ai/claude-code-linux-*/claude"), key=lambda it: len(str(it))
    )
    answer = host.sh(
        f"cd ~/work; {claude} --dangerously-skip-permissions -p 'Please #go'",
        "agent",
        HTTP_PROXY=proxy,
        HTTPS_PROXY=proxy,
        NO_PROXY="127.0.0.1,localhost",
        ANTHROPIC_BASE_URL=model_url,
        ANTHROPIC_API_KEY="dummy-key-00000000000000000000",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
    )

    assert (answer.strip(), host.path("/home/agent/work/allowed").exists()) == ("All done.", True)
    records = map(json.loads, host.sh(f"cat {HOME}/log/gateway-*.jsonl").splitlines())
    allowed = {(each["door"], each.get("host")) for each in records if each.get("verdict") == "allow"}
    assert allowed == {("proxy", "model.test"), ("hook", None)}

    doctor = host.anchorgate("doctor", "--json", "--home", HOME, "--agent-home", "/home/agent")
    found = {each["check"]: each["state"] for each in json.loads(doctor.stdout)["findings"]}
    assert [found[check] for check in ("kill_switch", "gateway_files", "hook_files")] == ["ok"] * 3, (
        doctor.stdout
    )

    host.start("sleep", "600", user="agent")
    steps = by_name(json.loads(anchorgate("kill", "--json", user="root", ANCHORGATE_TOKEN=operator)))
    assert (steps["host"]["state"], host.processes("agent")) == ("verified", {})
    assert any(name.endswith(".jsonl") for name in host.snapshot(steps["host_snapshot"])[1]["sha256"])
    assert host.run("bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/8470", user="agent").returncode != 0
    assert httpx.get("http://127.0.0.1:8470/healthz", trust_env=False).is_success
