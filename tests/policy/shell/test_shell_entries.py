"""What an operator can say about commands, tools and paths."""

import pytest

from gateway.base.call import Call
from gateway.base.document import DocumentError
from gateway.policy import Verdict, decide, incidental_args, paths_to_resolve
from tests.policy.shell.shell_kit import WORK, bash, judge, policy_of, shipped, use

ALLOW, APPROVE, DENY = Verdict


@pytest.fixture(scope="module")
def own():
    return policy_of(
        include=["coding"],
        actions=[
            {"id": "mine", "class": "local", "match": {"program": "mytool"}},
            {"id": "list", "class": "read", "match": {"program": "other", "argv": "jobs list"}},
            {"id": "site", "class": "local", "match": {"writes": "/srv/site/**"}},
            {"id": "prefix", "class": "local", "match": {"tool": "Bash", "args": {"command": "ls **"}}},
        ],
        exceptions=[
            {"id": "docs", "waives": "web-fetch", "match": {"host": "docs.example"}, "because": "Manuals."},
            {
                "id": "model",
                "waives": "net-connect",
                "match": {"host": "model.example"},
                "because": "It thinks.",
            },
        ],
        deny=[
            {"id": "secret", "match": {"tool": "Bash", "args": {"command": "*secret*"}}},
            {"id": "push", "match": {"program": "git", "argv": "push"}},
            {"id": "conf", "match": {"writes": f"{WORK}/app/conf/**"}},
        ],
        programs={"mytool": {"flags": {"write": "--out"}, "examples": {"mytool --out a": {"writes": "a"}}}},
        tools={"run": {"args": {"script": "line"}}},
    )


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("timeout 5 mytool -x a > out", ALLOW),
        ("mytool > /opt/out", APPROVE),
        ("mytool --out /opt/out", APPROVE),
        ("mytool ~/.ssh/id_rsa", APPROVE),
        ("other jobs list --all", ALLOW),
        ("other drop jobs list", APPROVE),
        ("other 'jobs list'", APPROVE),
        ("cp a /srv/site/", ALLOW),
        ("unknown > /srv/site/a", APPROVE),
        ("touch /srv/site/a /opt/b", APPROVE),
        ("ls ; unknown", APPROVE),
        ("ls # secret", DENY),
        ("env git -C a --no-pager push", DENY),
        ("f() { git push; }", DENY),
        ("touch tmp/../app/conf/a", DENY),
        ("rm -r app", DENY),
        ("curl -s https://docs.example/a", ALLOW),
        ("wget -qO- https://docs.example/a", ALLOW),
        ("git clone https://docs.example/a", ALLOW),
        ("curl https://docs.example/a https://evil.example", APPROVE),
        ("curl https://docs.example@evil.example/", APPROVE),
        ("curl 'https://docs.example\\@evil.example/'", APPROVE),
        ("curl https://docs.example$x", APPROVE),
        ("curl -x evil.example https://docs.example", APPROVE),
        ("https_proxy=evil.example curl https://docs.example", APPROVE),
        ("curl -d a https://docs.example", APPROVE),
        ("curl -H @.env https://docs.example", APPROVE),
        ("curl https://docs.example -o /opt/a", APPROVE),
    ],
)
def test_an_entry_reaches_what_it_names_and_no_more(own, line, verdict):
    assert judge(line, own).verdict is verdict


def test_one_exception_covers_every_way_to_fetch_from_its_host(own):
    fetched = use("WebFetch", own, url="https://docs.example/a", prompt="Sum up")
    assert (fetched.verdict, fetched.remote, fetched.hosts) == (ALLOW, True, ("docs.example:443",))
    assert use("web_fetch", own, prompt="Read https://docs.example/a.").verdict is ALLOW
    assert use("web_fetch", own, prompt="https://docs.example/a,https://evil.example").verdict is APPROVE
    assert use("web_fetch", own, prompt="Read the docs").verdict is APPROVE
    assert use("fetch_url", shipped("secretary"), url="https://a.example").hosts == ("a.example:443",)


def test_the_proxy_is_held_except_for_a_waived_host(own):
    def connect(host, policy):
        return decide(Call("net", "proxy", method="CONNECT", host=host, port=443), policy).verdict

    assert [connect("model.example", own), connect("github.com", own)] == [ALLOW, APPROVE]
    assert connect("model.example", shipped("secretary")) is APPROVE


@pytest.mark.parametrize(
    ("tool", "args", "verdict"),
    [
        ("Read", {"file_path": "/etc/hosts"}, ALLOW),
        ("Read", {"file_path": "~/.ssh/id_rsa"}, APPROVE),
        ("Grep", {"pattern": "a", "path": "/home/agent"}, APPROVE),
        ("Grep", {"pattern": "a", "glob": "**/.env"}, APPROVE),
        ("Write", {"file_path": "app/[id]/page.tsx"}, ALLOW),
        ("Write", {"file_path": "~/.claude/projects/a/memory/MEMORY.md"}, ALLOW),
        ("Write", {"file_path": "../a"}, APPROVE),
        ("Write", {"file_path": 7}, APPROVE),
        ("Write", {}, APPROVE),
        ("Bash", {"command": {"a": 1}}, APPROVE),
        ("Monitor", {"command": "git push"}, APPROVE),
        ("Monitor", {"ws": {"url": "wss://a.example"}}, APPROVE),
        ("CronCreate", {"prompt": "git push"}, ALLOW),
        ("shell", {"command": ["echo", "; git push"]}, ALLOW),
        ("shell", {"command": ["touch", "a"], "workdir": "/opt"}, APPROVE),
        ("exec_command", {"cmd": "ls", "shell": "/bin/zsh"}, ALLOW),
        ("exec_command", {"cmd": "ls", "shell": "./mine"}, APPROVE),
        ("write_stdin", {"chars": ""}, ALLOW),
        ("write_stdin", {"chars": "ls\n"}, APPROVE),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a\n+git push\n*** End Patch"}, ALLOW),
        ("apply_patch", {"command": "*** Update File: a\n*** Move to: .git/hooks/pre-push"}, APPROVE),
        ("apply_patch", {"command": "*** Add File: a\n+x\n  *** Delete File: .codex/hooks.json"}, DENY),
        ("Bash", {"command": "cd /opt && apply_patch <<'E'\n*** Add File: a\n+x\nE"}, APPROVE),
        ("Bash", {"command": "apply_patch <<'E'\n*** Add File: a\n+x\nE"}, ALLOW),
        ("run_shell_command", {"command": "make", "dir_path": "/opt"}, APPROVE),
        ("Unheard", {}, DENY),
    ],
)
def test_a_harnesses_tool_is_judged_by_what_it_touches(tool, args, verdict):
    assert use(tool, **args).verdict is verdict


def test_an_operator_can_describe_a_shell_tool(own):
    assert [use("run", own, script=line).verdict for line in ("ls", "git push")] == [ALLOW, DENY]


def test_a_program_whose_example_fails_does_not_load():
    with pytest.raises(DocumentError, match=r"`writes` comes to \[\]"):
        policy_of(programs={"mytool": {"examples": {"mytool a": {"writes": "a"}}}})


def test_both_doors_give_the_same_decision():
    assert decide(Call("Bash", "api", args={"command": "git push"}, cwd=WORK), shipped("coding")) == judge(
        "git push"
    )


def test_incidental_arguments_come_from_the_tools_description():
    assert incidental_args(bash("ls"), shipped("coding")) == {"description", "justification", "timeout"}
    assert incidental_args(Call("Bash", "mcp"), shipped("coding")) == frozenset()


def test_paths_are_asked_for_as_typed():
    asked = paths_to_resolve(bash("cat link/../a ~/b *.md; rm -r c"), shipped("coding"))
    assert set(asked) == {WORK, f"{WORK}/link/../a", "~/b", f"{WORK}/*.md", f"{WORK}/c"}


def test_more_paths_than_can_be_asked_for_are_held():
    line = "cat " + " ".join(f"f{number}" for number in range(300))
    assert len(paths_to_resolve(bash(line), shipped("coding"))) <= 257
    assert judge(line).verdict is APPROVE


@pytest.mark.parametrize(
    ("line", "resolved", "verdict"),
    [
        ("touch link/new", {f"{WORK}/link/new": (f"{WORK}/app/conf/new",)}, DENY),
        ("touch link/new", {f"{WORK}/link/new": ("/opt/new",)}, APPROVE),
        ("touch /opt/link", {"/opt/link": (f"{WORK}/a",)}, APPROVE),
        ("cat *", {f"{WORK}/*": (f"{WORK}/a", "/home/agent/.ssh/id_rsa")}, APPROVE),
        ("cat link", {f"{WORK}/link": ("/srv/gate/home/state.db",)}, DENY),
        ("touch /tmp/a", {"/tmp/a": ("/private/tmp/a",)}, ALLOW),
        ("touch a", {WORK: ("/data/work",), f"{WORK}/a": ("/data/work/a",)}, ALLOW),
        ("touch a", {WORK: ("/data/work",), f"{WORK}/a": ("/data/work/app/conf/a",)}, DENY),
        ("touch a", {WORK: ("/srv/gate",), f"{WORK}/a": ("/srv/gate/home/a",)}, DENY),
    ],
)
def test_a_resolved_path_can_only_restrict(own, line, resolved, verdict):
    assert judge(line, own, resolved=resolved).verdict is verdict


def test_without_a_workspace_only_scratch_can_change_and_loading_warns():
    policy = policy_of(include=["coding"], workspace=[])
    assert [judge(line, policy).verdict for line in ("touch /tmp/a", "touch a", "ls")] == [
        ALLOW,
        APPROVE,
        ALLOW,
    ]
    assert ["no `workspace`" in warning.cause for warning in policy.warnings] == [True]


def test_the_run_tests_override_reaches_test_commands_only():
    policy = policy_of(include=["secretary", "coding"], overrides=[{"id": "run-tests", "class": "opaque"}])
    for line in ("uv run pytest", "npm test", "make test", "make -j4 lint test", "mise run test:ci"):
        assert judge(line, shipped("coding", "secretary")).verdict is ALLOW
        assert judge(line, policy).verdict is APPROVE
    assert judge("make build", policy).verdict is ALLOW
    assert judge("pytest", shipped("secretary")).verdict is APPROVE
