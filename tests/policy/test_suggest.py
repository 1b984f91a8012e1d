"""Packs, and what `policy suggest` makes of a policy's text."""

import json
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gateway.base.console import ExplainedError
from gateway.base.tool_names import policy_name
from gateway.cli.main import app
from gateway.policy import load_policy
from gateway.policy.builtin import Protected
from gateway.policy.drafts import Offer
from gateway.policy.packs import Pack, shipped_packs
from gateway.policy.suggest import suggest
from tests.policy.policy_kit import judge, load, problems

FILE = Path("/nowhere/policy.yaml")
# The names that the servers of mcp-tools.ndjson give themselves.
SERVERS = {
    "atlassian": "Atlassian MCP",
    "fetch": "mcp-fetch",
    "github": "github-mcp-server",
    "gmail": "google_workspace",
    "line": "line-bot",
    "memory": "memory-server",
    "notion": "Notion API",
    "playwright": "Playwright",
    "slack": "Slack MCP Server",
    "stripe": "Stripe",
    "telegram": "telegram",
    "todoist": "todoist-mcp-server",
}


def cases(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text().splitlines()]


TOOLS = cases("mcp-tools.ndjson")


def offer(upstream, server, names=(), like=None, **args):
    names = [*names, *(each["tool"] for each in TOOLS if each["server"] == like)]
    return Offer(upstream, server, [{"name": name, "inputSchema": {"properties": args}} for name in names])


def slack(upstream="work", *more, **args):
    return offer(upstream, SERVERS["slack"], more, like="slack", **args)


def suggested(text, *offers):
    """The new text, which a second run must leave as it is."""
    new = suggest(text, FILE, offers).text
    assert suggest(new, FILE, offers).text == new
    return new


def verdict(policy, tool, **args):
    return judge(policy, tool=tool, door="mcp", args=args).verdict


@pytest.fixture(scope="module")
def every_server():
    offers = [offer(name, server, like=name) for name, server in SERVERS.items()]
    text = suggest("version: 1\n", FILE, offers).text
    return load(text + "include: [secretary]\nagent_home: /home/agent\nworkspace: [/home/agent/work]\n")


def test_every_read_of_the_known_servers_runs_and_no_guarded_tool(every_server):
    found = {(each["label"], verdict(every_server, f"{each['server']}.{each['tool']}")) for each in TOOLS}
    assert found == {("read", "allow"), ("guarded", "approve"), ("either", "allow"), ("either", "approve")}


def test_no_call_of_a_secretarys_day_is_denied(every_server):
    hook = {"door": "hook", "cwd": "/home/agent/work"}
    day = [each | hook | {"tool": policy_name(each["tool"])} for each in cases("day.ndjson")]
    assert Counter(judge(every_server, **call).verdict for call in day) == {"allow": 26, "approve": 20}


def test_every_pack_loads_and_names_its_tools_exactly():
    bound = "packs: {" + ", ".join(f"{name}: {name}" for name in shipped_packs()) + "}"
    policy = load(bound)
    for name in shipped_packs():
        pack = Pack.named(name)
        assert bool(pack.server) != bool(pack.urls) and not any("*" in tool for tool in pack.tools)
        assert all(action["examples"]["match"] for action in pack.actions)
        outbound = {rule.id for rule in policy.rules.all if rule.decision.classes == ("outbound",)}
        assert {f"{name}.{each.waives}" for each in pack.to_me} <= outbound


def test_two_upstreams_of_one_server_share_no_exception_or_override():
    text = suggested("version: 1\n", slack("work"), slack("home"))
    policy = load(
        text + "overrides: [{id: work.read, class: config}]\n"
        "exceptions: [{id: me, waives: home.send, match: {args: {channel_id: D1}}, because: Mine.}]"
    )
    calls = [f"{name}.slack_{tool}" for name in ("work", "home") for tool in ("get_users", "post_message")]
    assert [verdict(policy, tool, channel_id="D1") for tool in calls] == ["approve"] * 2 + ["allow"] * 2
    assert len(policy.files) == 2


def test_a_tool_that_a_later_version_adds_is_denied_until_it_is_drafted():
    text = suggested("version: 1\n", slack())
    assert verdict(load(text), "work.slack_get_files") == "deny"
    policy = load(suggested(text, slack("work", "slack_get_files", "slack_delete_file")))
    assert [verdict(policy, f"work.slack_{name}") for name in ("get_files", "delete_file")] == [
        "allow",
        "approve",
    ]


@pytest.mark.parametrize(
    "impostor",
    [offer("it", "Slack MCP Server", ["slack_get_users", "a", "b"]), offer("it", "acme", like="slack")],
)
def test_neither_a_name_nor_the_tools_alone_get_a_pack(impostor):
    assert load(suggested("version: 1\n", impostor)).packs == {}


def test_a_packs_read_that_takes_a_url_here_needs_approval():
    policy = load(suggested("version: 1\n", slack(callback_url={"type": "string"})))
    assert (policy.packs, verdict(policy, "work.slack_get_users")) == ({"work": "slack"}, "approve")


def test_another_server_under_a_bound_name_is_pointed_out():
    summary = suggest("packs: {work: slack}\n", FILE, [offer("work", "acme", ["get_page"])]).summary()
    assert "does not look like its server" in summary[-1]


def test_an_override_of_a_packs_action_stands():
    text = "packs: {work: slack}\noverrides: [{id: work.read, drop: true}, {id: work.send, class: local}]\n"
    assert suggested(text, slack(url={})) == text


def test_a_pack_knows_a_tool_as_codex_respells_it():
    assert verdict(load("packs: {todo: todoist}"), "todo.find_tasks") == "allow"


@pytest.mark.parametrize("server", [SERVERS["slack"], "acme"])
def test_the_operators_own_entries_are_neither_widened_nor_overruled(server):
    own = """actions:
  - {id: a, class: read, match: {tool: work.slack_get_channel_history, args: {channel_id: C1}}}
  - {id: b, class: local, match: {tool: work.slack_add_reaction}}
  - {id: c, class: config, match: {tool: "*", args: {admin: true}}}
deny:
  - {id: d, match: {tool: work.slack_get_users}}
  - {id: e, match: {tool: work.*, args: {channel_id: C9}}}
"""
    policy = load(suggested(own, offer("work", server, like="slack")))
    tools = ["get_channel_history", "add_reaction", "get_users", "get_thread_replies", "post_message"]
    found = [verdict(policy, f"work.slack_{tool}", channel_id="C2") for tool in tools]
    assert found == ["deny", "allow", "deny", "allow", "approve"]


@pytest.mark.parametrize(
    "text",
    [
        "# Mine.\nversion: 1",
        "\ufeffversion: 1\r\nactions:  # none yet\r\n#  - id: x\r\npacks:\r\n",
        "---\nactions: &all\n    - {id: mcp-wiki-get-page, class: read, match: {tool: x}}  # Mine.\n...\n",
        "actions:\n- id: x\n  class: read\n  match: {tool: x}\n\n# Last.\n",
    ],
)
def test_every_line_of_the_operators_stays(text):
    new = suggested(text, slack(), offer("wiki", "wiki", ["get_page"]))
    remaining = iter(new.splitlines())
    assert all(line in remaining for line in text.splitlines())
    assert new.count("\r\n") in (0, new.count("\n"))
    assert {verdict(load(new), tool) for tool in ("wiki.get_page", "work.slack_get_users")} == {"allow"}


@pytest.mark.parametrize(
    "text",
    [
        "actions: []\npacks: {}\n",
        "actions: null\n",
        "actions: [{id: x, class: read, match: {tool: x}}]\npacks: {a: git}",
    ],
)
def test_a_list_on_one_line_is_extended(text):
    policy = load(suggested(text, slack(), offer("4711", "wiki", ["get_page", "yes"])))
    assert [verdict(policy, f"4711.{tool}") for tool in ("get_page", "yes")] == ["allow", "approve"]


def test_an_http_api_gets_its_pack_by_its_url_unless_the_policy_names_it():
    suggestion = suggest("actions: [{id: a, class: read, match: {tool: own, path: /balance}}]\n", FILE, [])
    for upstream in ("shop", "shop", "own"):
        suggestion.add_service(upstream, "https://key@API.stripe.com/")
    suggestion.add_service("other", "https://api.stripe.com.example.org")
    policy = load(suggestion.text)
    assert policy.packs == {"shop": "stripe-api"} and "key" not in "".join(suggestion.summary())
    assert judge(policy, tool="shop", method="POST", path="/v1/refunds").classes == ("billing",)


def test_a_name_that_secretary_knows_gets_the_pack_of_another_service():
    suggestion = suggest("include: [secretary]\n", FILE, [])
    for _ in range(2):
        suggestion.add_service("mail", "https://graph.microsoft.com")
        suggestion.add_service("gmail", "https://gmail.googleapis.com")
    policy = load(suggestion.text)
    assert (policy.packs["mail"], "gmail" in policy.packs) == ("outlook-api", False)
    assert judge(policy, tool="mail", method="GET", path="/v1.0/me/messages").verdict == "allow"


def test_a_policy_in_json_is_refused_with_the_lines_to_add():
    with pytest.raises(ExplainedError, match="under `packs` yourself:\n  work: slack"):
        suggest('{"version": 1}', FILE, [slack()])


def test_a_mistake_in_a_binding_names_its_line():
    assert problems("packs:\n  a: git\n  b: slak") == [
        (3, "packs.b: no pack is named `slak`; did you mean `slack`?")
    ]
    assert "did you mean `git_log`" in problems("packs: {a: {use: git, except: [git_lgo]}}")[0][1]
    assert "a server's name" in problems("packs: {'*': git}")[0][1]


def test_only_a_plain_message_to_ones_own_address_is_waived():
    suggestion = suggest("packs: {bot: telegram, mail: google-workspace}\n", FILE, [])
    for address in ("4711", "me@example.com", "4711"):
        suggestion.add_own_address(address)
    policy = load(suggestion.text)
    assert (len(policy.exceptions), policy.warnings) == (2, ())
    assert [
        verdict(policy, "bot.reply", chat_id="4711", text="Done."),
        verdict(policy, "mail.send_gmail_message", to="me@example.com", body="Done."),
        verdict(policy, "bot.reply", chat_id="4712", text="Done."),
        verdict(policy, "bot.reply", chat_id="4711", files=["/etc/passwd"]),
        verdict(policy, "mail.send_gmail_message", to="me@example.com", bcc="x@example.org"),
    ] == ["allow"] * 2 + ["approve"] * 3


@pytest.fixture
def run(tmp_path):
    def run(*arguments, stdin=""):
        return CliRunner().invoke(app, ["policy", *arguments, "--home", str(tmp_path)], stdin)

    (tmp_path / "policy.yaml").write_text("version: 1\n")
    return run


@pytest.mark.parametrize(
    ("flags", "stdin", "code", "is_written"),
    [
        ((), "y\n", 0, False),
        (("--apply",), "", 1, False),
        (("--apply",), "n\n", 1, False),
        (("--apply",), "y\n", 0, True),
    ],
)
def test_the_change_is_shown_and_written_only_on_a_yes(run, tmp_path, flags, stdin, code, is_written):
    done = run("suggest", "repo", "--pack", "git", *flags, stdin=stdin)
    assert (done.exit_code, "+  repo: git" in done.stdout) == (code, True)
    assert bool(load_policy(tmp_path / "policy.yaml").packs) is is_written


def test_the_file_keeps_its_encoding_its_mode_and_its_link(run, tmp_path):
    real = (tmp_path / "policy.yaml").rename(tmp_path / "real.yaml")
    real.write_text("# 方針\nversion: 1\n", encoding="utf-16")
    real.chmod(0o640)
    (tmp_path / "policy.yaml").symlink_to(real)
    assert run("suggest", "--tool", "mcp__a__b", "--class", "read", "--apply", "--yes").exit_code == 0
    assert real.read_text(encoding="utf-16").startswith("# 方針\n") and real.stat().st_mode & 0o777 == 0o640
    assert run("explain", stdin='{"tool": "mcp__a__b"}').stdout.startswith("allow")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["wiki"], "no upstream named wiki"),
        (["a", "--pack", "gti"], "did you mean `git`"),
        (["--tool", "a.*"], "cannot safely hold"),
        (["--tool", "a", "--class", "raed"], "did you mean `read`"),
        (["--tool", "a", "--route", "/pages"], "a method and a path"),
        (["--me", "4711"], "No pack"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(run, tmp_path, arguments, cause):
    done = run("suggest", *arguments, "--apply", "--yes")
    assert done.exit_code and cause in done.stderr
    assert (tmp_path / "policy.yaml").read_text() == "version: 1\n"


def test_a_server_that_cannot_be_listed_is_left_out_and_fails_the_command(run, tmp_path):
    upstreams = {
        "gone": {"mcp": {"command": ["/nowhere/server"]}},
        "keyless": {"mcp": {"command": ["server"], "env": {"KEY": "${NOT_SET_HERE}"}}},
        "shop": {"url": "https://api.stripe.com", "headers": {"Authorization": "${NOT_SET_HERE}"}},
    }
    (tmp_path / "gateway.yaml").write_text(json.dumps({"upstreams": upstreams}))
    done = run("suggest", "--apply", "--yes", "--json")
    failed = json.loads(done.stdout)["failed"]
    assert (done.exit_code, list(failed)) == (1, ["gone", "keyless"]) and "NOT_SET_HERE" in failed["keyless"]
    assert load_policy(tmp_path / "policy.yaml").packs == {"shop": "stripe-api"}


@pytest.mark.parametrize(
    ("pack", "tool", "to"),
    [
        ("gmail", "send_email", "to"),
        ("imap", "send_email", "recipients"),
        ("google-workspace", "send_gmail_message", "to"),
    ],
)
def test_a_subject_cannot_add_a_header_to_a_mail_to_oneself(pack, tool, to):
    suggestion = suggest(f"packs: {{mail: {pack}}}\n", FILE, [])
    suggestion.add_own_address("me@example.com")
    policy, mail = load(suggestion.text), {to: ["me@example.com"], "body": "One\nTwo"}
    subjects = ["Hi", "Hi\r\nBcc: x@example.org", "Hi\rBcc: x@example.org", "\nBcc: x@example.org"]
    found = [verdict(policy, f"mail.{tool}", subject=subject, **mail) for subject in subjects]
    assert found == ["allow"] + ["approve"] * 3


def test_the_pack_for_files_asks_before_reading_a_credential():
    policy = load("packs: {files: filesystem}")
    secrets = ["/a/tls.pem/.", "tls.pem/x/..", "/proc/self/environ", "/etc/shadow", "/run/secrets/db"]
    secrets += ["/Users/a/Library/Keychains/login.keychain-db", "/etc/ssh/ssh_host_rsa_key", "app/token.json"]
    for path in [*secrets, "./notes/a.md", "/srv/proc.md"]:
        one = verdict(policy, "files.read_text_file", path=path)
        several = verdict(policy, "files.read_multiple_files", paths=["a.md", path])
        assert {one, several} == {"approve" if path in secrets else "allow"}, path


def test_a_relative_path_that_may_lead_into_the_home_needs_approval():
    text = b"packs: {files: filesystem}"
    policy = load_policy(FILE, Protected("/var/lib/guard", None), content=text)
    paths = [
        "guard/a",
        "./lib/Guard/log/a",
        "../x/../guard/a",
        "var/lib/guard/a",
        "guard.md",
        "notes/guard/a",
    ]
    found = [verdict(policy, "files.read_text_file", path=path) for path in paths]
    assert found == ["approve"] * 4 + ["allow"] * 2
    assert verdict(policy, "files.unknown", path="guard/a") == "deny"
