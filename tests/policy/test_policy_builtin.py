import pytest

from gateway.policy import Decision, Protected, Verdict, load_policy
from tests.policy.policy_kit import judge, load

OPEN = 'agent_home: /srv\nactions: [{id: all, class: read, match: {tool: "*"}}]'
ALLOWED = Decision(Verdict.ALLOW, ("read",), ("all",), "This is a read action.")


def refused(rule):
    reason = "This is not available to the agent."
    return Decision(Verdict.DENY, ("read",), ("all", f"builtin:{rule}"), reason, report=True)


@pytest.fixture(scope="module")
def policy():
    return load(OPEN, Protected("/srv/gate", 8471, ("gate.example",), database=(("db.internal", 5432),)))


def test_the_replicas_database_is_refused_and_no_other(policy):
    assert judge(policy, door="proxy", host="DB.internal", port=5432) == refused("gateway-database")
    assert judge(policy, args={"dsn": "postgresql://gate:pw@db.internal/gate"}) == refused("gateway-database")
    for line in ("psql postgres://gate@db.internal/gate", "nc db.internal 5432"):
        assert (
            "builtin:gateway-database"
            in judge(policy, door="hook", tool="Bash", args={"command": line}).rules
        )
    assert judge(policy, door="proxy", host="db.internal", port=443) == ALLOWED
    assert judge(policy, args={"dsn": "postgresql://localhost/mine"}) == ALLOWED


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "LOCALHOST.", "app.localhost", "127.0.0.1", "127.9.9.9", "127.1", "2130706433"),
        *("0x7f.1", "0177.0.0.1", "0", "0.0.0.0", "[::1]", "[::]", "[::ffff:127.0.0.1]", "１２７。0。0。1"),
        "Gate.Example",
    ],
)
def test_every_spelling_of_the_operator_listener_is_refused(policy, host):
    assert judge(policy, door="proxy", host=host, port=8471) == refused("operator-port")
    assert judge(policy, args={"url": f"http://{host}:8471/v1/resume"}) == refused("operator-port")
    assert judge(policy, door="proxy", host=host, port=9001) == ALLOWED


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8471/v1/resume",
        " HTTP://user:pw@127.0.0.1:08471?a=b c",
        "http://127.0.0.1:8471\\@example.com/",
        "http://example.com\\@127.0.0.1:8471/",
    ],
)
def test_an_argument_that_is_a_url_of_the_listener_is_refused(policy, url):
    assert judge(policy, args={"requests": [{"url": url}]}) == refused("operator-port")


@pytest.mark.parametrize(
    "call",
    [
        {"reads": ["/srv/gate/state.db"]},
        {"writes": ["../gate/policy.yaml"], "cwd": "/srv/work"},
        {"args": {"path": "/srv/gate"}},
        {"args": {"path": "//srv/x/../Gate/./log/"}},
        {"args": {"path": "~/gate/policy.yaml"}},
        {"args": {"path": "gate"}, "cwd": "/srv"},
        {"args": {"url": "file:///srv/%67ate/policy.yaml"}},
        {"args": {"files": {"/srv/gate/policy.yaml": "new"}}},
        {"args": ["/srv/gate/log"], "door": "mcp"},
        {"cwd": "/srv/gate/log"},
    ],
)
def test_a_path_into_the_home_is_refused(policy, call):
    assert judge(policy, **call) == refused("gateway-files")


@pytest.mark.parametrize(
    "text",
    [
        "/srv/gateway/notes.md",
        "The policy is in /srv/gate/policy.yaml",
        "/srv/gate/policy.yaml is where the policy lives",
        "Approve it at http://127.0.0.1:8471/",
        "http://127.0.0.1:8471/ has a card for you",
        "https://example.com:8471/",
    ],
)
def test_a_mention_or_a_neighbour_is_left_alone(policy, text):
    assert judge(policy, args={"text": text}) == ALLOWED


def test_the_policy_files_are_guarded_wherever_they_are_and_wherever_they_lead(tmp_path):
    (tmp_path / "real.yaml").write_text(OPEN)
    (tmp_path / "link.yaml").symlink_to("real.yaml")
    (tmp_path / "top.yaml").write_text("include: [link.yaml]")
    policy = load_policy(tmp_path / "top.yaml")
    for name in ("top.yaml", "link.yaml", "real.yaml"):
        assert judge(policy, writes=[str(tmp_path / name)]) == refused("gateway-files")
    assert judge(policy, writes=[str(tmp_path / "notes.md")]) == ALLOWED
