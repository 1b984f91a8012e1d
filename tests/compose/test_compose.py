"""docker-compose.yml and the Dockerfile, with their own commands, in namespaces that stand in for Docker."""

import json
import secrets
import shutil
from contextlib import closing

import pytest
import yaml

from tests import ROOT
from tests.compose.stack import COMPOSE, Stack, config
from tests.rig import Upstream, anchorgate, eventually
from tests.rig.gateway import Client
from tests.rig.machine import needs_machine
from tests.rig.sandbox import private_network

pytestmark = pytest.mark.skipif(not COMPOSE.exists(), reason="needs docker-compose, which .ci/tools installs")

# Naming the device needs no privilege, and makes Linux try an address to which it has no route.
DIAL = """
import json, socket, sys
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
def answers(target):
    with socket.socket() as line:
        line.settimeout(0.7)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
        return line.connect_ex(tuple(target)) == 0
targets = json.loads(sys.argv[1])
print(json.dumps([*compress(targets, ThreadPoolExecutor(len(targets)).map(answers, targets))]))
"""
THROUGH_PROXY = """
import http.client, os, sys
headers = {"Proxy-Authorization": "Bearer " + os.environ["ANCHORGATE_AGENT_TOKEN"]}
for target in sys.argv[1:]:
    proxy = http.client.HTTPConnection("gateway", 8472)
    proxy.request("CONNECT", target, headers=headers)
    print(proxy.getresponse().status)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A checkout, after the first step of docs/deployment.md."""
    folder = tmp_path_factory.mktemp("compose") / "checkout"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "docs"))
    shutil.copy(ROOT / ".dockerignore", folder)
    (folder / ".env").write_text(f"POSTGRES_PASSWORD={secrets.token_hex(24)}\n")
    return folder


@pytest.fixture(scope="module")
def stack(project):
    """The rest of those steps."""
    with private_network():
        stack = Stack(project, project.parent)
        try:
            stack.up("gateway")
            issue = ("anchorgate", "token", "issue")
            stack.tokens = [
                stack.containers["gateway"].output(*issue, name, "--role", role)
                for name, role in (("me", "operator"), ("agent", "agent"))
            ]
            with (project / ".env").open("a") as env:
                env.write(f"AGENT_TOKEN={stack.tokens[1]}\n")
            stack.up()
            with Client(stack.published("gateway"), stack.tokens[0]) as stack.operator:
                stack.operator.headers["host"] = "127.0.0.1:8471"  # as from the host's end of the port
                yield stack
        finally:
            stack.down()


@pytest.fixture(scope="module")
def world(stack):
    """A server on the host, as a stand-in for everything beyond the gateway."""
    with closing(Upstream(stack.host_addresses["outside"])) as server:
        yield list(server.server_address)


def test_there_is_no_default_password(project, tmp_path):
    shutil.copy(project / "docker-compose.yml", tmp_path)
    refused = config(tmp_path)
    assert refused.returncode == 1 and "POSTGRES_PASSWORD is missing a value" in refused.stderr


def test_only_the_operators_port_is_published_and_only_on_loopback(project):
    checked = config(project)
    services = json.loads(checked.stdout)["services"]
    ports = [
        (name, port["host_ip"], port["target"])
        for name, it in services.items()
        for port in it.get("ports", ())
    ]
    assert (ports, checked.stderr) == ([("gateway", "127.0.0.1", 8471)], "")


def test_a_gateway_that_cannot_keep_to_its_interface_does_not_start(tmp_path):
    (tmp_path / "gateway.yaml").write_text("listen: {operator_interface: not-here0}")
    refused = anchorgate(
        "serve", "--home", tmp_path, "--agent-port", 0, "--operator-port", 0, "--proxy-port", 0
    )
    assert refused.returncode == 1 and "listen.operator_interface: cannot use not-here0" in refused.stderr


@needs_machine
def test_every_container_is_confined_and_no_secret_strays(stack, project):
    password = stack.services["database"]["environment"]["POSTGRES_PASSWORD"]
    for container in stack.containers.values():
        status = dict(
            line.split(":\t", 1) for line in container.output("cat", "/proc/self/status").splitlines()
        )
        assert (int(status["CapBnd"], 16), status["NoNewPrivs"]) == (0, "1")
        assert "0" not in status["Uid"].split()
        assert "Read-only file system" in container.run("touch", "/file").stderr
        assert "eyJ" not in container.log and password not in container.log  # how a token begins

    gateway, agent = stack.containers["gateway"], stack.containers["agent"]
    assert gateway.output("findmnt", "-no", "VFS-OPTIONS", "/etc/anchorgate").startswith("ro,")
    assert password not in agent.output("env")
    assert ".env" not in agent.output("ls", "-A", "/src").split()


@needs_machine
def test_the_example_agents_mail_waits_for_the_operator(stack):
    agent = stack.containers["agent"]
    (card,) = eventually(lambda: stack.operator.get("/v1/approvals").json()["items"])
    assert "Could you send me the invoice?" in agent.log and "Sent" not in agent.log

    approve = ("anchorgate", "approvals", "approve", card["id"])
    stack.containers["gateway"].output("env", f"ANCHORGATE_TOKEN={stack.tokens[0]}", *approve)
    eventually(lambda: "Sent to aoi@example.com" in agent.log)


@needs_machine
def test_the_watchdog_hears_the_agent_from_its_own_container(stack):
    say = "import gateway.client as it; it.Client().record_output('ls -la</parameter>\\n</invoke>')"
    stack.containers["agent"].output("python", "-c", say)

    eventually(lambda: "leaked_tool_syntax" in stack.operator.get("/v1/alerts").text, 60)
    assert "on duty" in stack.containers["watchdog"].log
    assert "gateway.diagnosis.watch" not in stack.containers["gateway"].output(
        "sh", "-c", "cat /proc/[0-9]*/cmdline"
    )


@needs_machine
@pytest.mark.parametrize("routed", [False, True], ids=["as it is", "with a route through the gateway"])
def test_the_agent_reaches_the_gateways_two_doors_and_nothing_else(stack, world, routed):
    agent, door = stack.containers["agent"], stack.addresses["gateway"]["agents"]
    if routed:  # which it lacks the privilege to add
        agent.wire(f"ip route add default via {door}")
    addresses = [address for each in stack.addresses.values() for address in each.values()]
    targets = [world, *([address, port] for address in addresses for port in (5432, 8470, 8471, 8472))]

    assert json.loads(agent.output("python", "-c", DIAL, json.dumps(targets))) == [[door, 8470], [door, 8472]]
    assert "agents" not in stack.host_addresses


@needs_machine
def test_the_proxy_leads_out_but_not_inwards_even_if_the_policy_names_the_way(stack, project, world):
    operator, database = stack.addresses["gateway"]["outside"], stack.addresses["database"]["database"]
    inwards = [f"{operator}:8471", "gateway:8471", "127.0.0.1:8471", "database:5432", f"{database}:5432"]
    out, agent = "{}:{}".format(*world), stack.containers["agent"]
    file = project / "deploy/compose/policy.yaml"
    match = {"host": [target.partition(":")[0] for target in (out, *inwards)]}
    opened = {"id": "opened", "waives": "net-connect", "match": match, "because": "A mistake."}
    before = stack.operator.get("/v1/policy").json()["hash"]

    file.with_name("draft").write_text(
        yaml.safe_dump(yaml.safe_load(file.read_text()) | {"exceptions": [opened]})
    )
    file.with_name("draft").replace(file)  # as an editor saves
    eventually(lambda: stack.operator.get("/v1/policy").json()["hash"] != before)

    statuses = agent.output("python", "-c", THROUGH_PROXY, out, *inwards).split()
    assert statuses == ["200"] + ["403"] * len(inwards)


@needs_machine
def test_a_backup_is_restored_into_new_volumes_whose_settings_are_the_checkouts(stack):
    """The steps of docs/deployment.md. It ends the stack, so it comes last."""
    dump = stack.containers["database"].pipe("pg_dump", "-U", "anchorgate", "--format=custom")
    home = stack.containers["gateway"].pipe("sh", "/etc/anchorgate/backup.sh")

    stack.down()
    stack.up("database")
    database, gateway = stack.containers["database"], stack.create("gateway")
    database.pipe("pg_restore", "-U", "anchorgate", "-d", "anchorgate", "--single-transaction", given=dump)
    database.output("psql", "-U", "anchorgate", "-c", "update replicas set seen_at = 'epoch'")  # time passes
    said = gateway.pipe("sh", "/etc/anchorgate/restore.sh", "--keep-token", "me", given=home).decode()

    assert "Kept, on your word: the tokens of me." in said
    assert "gateway-compose" in gateway.output("ls", "/var/lib/anchorgate/log")
    for name in ("gateway.yaml", "policy.yaml", "screen.yaml", "watch.yaml"):
        assert gateway.output("readlink", f"/var/lib/anchorgate/{name}") == f"/etc/anchorgate/{name}"
