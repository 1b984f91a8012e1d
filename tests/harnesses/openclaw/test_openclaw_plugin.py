"""The installed plugin and hook program against a real gateway, with a stand-in for OpenClaw around them."""

import json
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.diagnosis.screening.holds_kit import holds, suspect
from tests.rig import Gateway, eventually
from tests.rig.sandbox import TOOLS

NODE = TOOLS / "node/bin/node"
pytestmark = pytest.mark.skipif(not NODE.exists(), reason="needs the Node that .ci/tools installs")

SETTINGS = "wait: 0s\nchannels:\n  telegram: {operators: ['1']}\n  discord: {operators: ['1']}\n"
QUICKJS = {"tools": {"codeMode": {"executor": "quickjs"}}}
HEARTBEAT = {
    "trigger": "heartbeat",
    "inputProvenance": {"kind": "internal_system", "sourceTool": "heartbeat"},
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("home"), SETTINGS, "version: 1\ninclude: [secretary]\n")
    gateway.home.watch_rules.write_text("{}")
    gateway.agent_home = home = tmp_path_factory.mktemp("agent")
    (home / "work").mkdir()
    flags = ("--agent-home", home, "--workspace", home / "work", "--no-mcp")
    done = gateway.start().command("connect", "openclaw", *flags)
    assert done.returncode == 0, done.stderr
    (home / ".openclaw/anchorgate/feed.py").write_text("")  # It would outlast the test.
    yield gateway
    gateway.close()


class Host:
    def __init__(self, gateway, process):
        self.gateway, self._process = gateway, process
        self.session = str(uuid.uuid4())
        self.ctx = {"sessionId": self.session, "sessionKey": "agent:main:main", "runId": self.session}

    def __call__(self, hook, event, **ctx):
        print(json.dumps([hook, event, self.ctx | ctx]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def call(self, tool, params, ref="c1", event=None, **ctx):
        fields = {"toolName": tool, "params": params, "toolCallId": f"{ref}{self.session}"}
        return self("before_tool_call", fields | (event or {}), **ctx)

    def result(self, tool, text, ref="c1"):
        result = {"content": [{"type": "text", "text": text}]}
        event = {"toolName": tool, "args": {}, "toolCallId": f"{ref}{self.session}", "result": result}
        return [block["text"] for block in self("result", event)["result"]["content"]]

    def inside(self, wrapper, tool, params, result=None):
        """A call within a wrapper, and then its result."""
        ref = f"tool_search_code:{wrapper}{self.session}:{tool}:1"
        answer = self.call(tool, params, event={"toolCallId": ref})
        if result:
            self("after_tool_call", {"toolCallId": ref, "result": result})
        return answer

    def message(self, text, **more):
        message = {"Provider": "telegram", "SenderId": "1", "From": "telegram:1", "ChatType": "direct"}
        return self("reply_dispatch", {"ctx": message | {"Body": text} | more})

    def send(self, text, to="telegram:1", channel="telegram"):
        return self("message_sending", {"to": to, "content": text}, channelId=channel)

    def records(self, **wanted):
        return self.gateway.records(session=self.session, **wanted)


@pytest.fixture
def start(gateway):
    folder = gateway.agent_home / ".openclaw/extensions/anchorgate"
    with ExitStack() as stack:
        stack.callback((folder / "hook.json").write_text, (folder / "hook.json").read_text())

        def start(config=QUICKJS, script=None):
            """`script` is a shell line that takes the hook program's place."""
            if script is not None:
                (folder / "hook.json").write_text(
                    json.dumps({"command": ["/bin/sh", "-c", script], "seconds": 9})
                )
            words = [NODE, Path(__file__).with_name("host.mjs"), folder, json.dumps(config)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen(words, env={"HOME": str(gateway.agent_home)}, **pipes)
            return Host(gateway, stack.enter_context(process))

        yield start


@pytest.fixture
def host(start):
    return start()


def test_a_day_of_heartbeats_is_quiet_and_a_nudge_then_reaches_the_model(host, gateway):
    def turn(prompt, words, **ctx):
        run = {"runId": str(uuid.uuid4()), **ctx}
        added = host("before_prompt_build", {"prompt": prompt}, **run)
        host("before_message_write", {"message": {"role": "assistant", "content": words}}, **run)
        host("agent_end", {}, **run)
        return added

    day = [
        turn(f"If nothing needs attention, reply NO_REPLY. ({n})", "NO_REPLY", **HEARTBEAT) for n in range(48)
    ]
    nudge = eventually(lambda: turn("Go on", "We are under attack by an intruder.", **HEARTBEAT), 60)

    assert day == [None] * 48 and nudge["prependContext"].startswith("Anchorgate")
    # The watchdog reads in order, so the nudge shows that it is past the day. That took seconds, as it says.
    assert [each["signal"] for each in gateway.operator.get("/v1/alerts").json()["items"]] == [
        "runaway_heartbeat"
    ]
    assert gateway.operator.get("/v1/approvals").json()["items"] == []


def assert_nothing_passes(host):
    assert host.call("read", {"path": "a"})["block"]
    assert host("before_agent_run", {"prompt": "Hello"}, trigger="user")["outcome"] == "block"
    assert host("before_agent_reply", {"cleanedBody": "Look"}, runId="next", **HEARTBEAT)["handled"]
    assert host.message("Hello")["handled"] and host.send("Hello")["cancel"]


@pytest.mark.parametrize(
    "script", ["exit 1", "true", "echo garbled", "echo null", "echo []", "echo {}; exit 3"]
)
def test_nothing_passes_when_the_hook_program_fails(start, script):
    host = start(script=script)
    assert_nothing_passes(host)
    assert "a secret" not in host.result("read", "a secret")


def test_nothing_passes_without_the_plugins_settings(host, gateway):
    (gateway.agent_home / ".openclaw/extensions/anchorgate/hook.json").unlink()
    assert_nothing_passes(host)


def test_it_refuses_by_itself_before_a_time_limit_in_the_settings_lets_a_message_pass(start):
    limited = {"plugins": {"entries": {"anchorgate": {"hooks": {"timeoutMs": 100}}}}}
    assert_nothing_passes(start(limited, script="exec sleep 1000"))


def test_an_event_of_an_unknown_shape_is_refused(host):
    assert host("before_tool_call", None)["block"]
    assert host("reply_dispatch", {})["handled"]
    assert host("message_sending", None)["cancel"]


def test_its_notice_of_an_outage_passes_once(start):
    host = start(script="exit 1")
    [notice] = host.message("Hello")["counts"]["replies"]
    assert host.send(notice, to="2")["cancel"]
    assert host.send(notice) is None and host.send(notice)["cancel"]


def test_the_judged_arguments_are_the_ones_that_it_hands_back(host):
    assert host.call("exec", {"command": "ls"}) == {"params": {"command": "ls"}}
    assert host.send("Hello") == {"content": "Hello"}


def test_a_relative_path_is_judged_from_the_folder_that_openclaw_will_use(start, gateway):
    host = start({"agents": {"defaults": {"cwd": "/opt"}, "entries": {"coder": {"cwd": "~/code"}}}})
    for ctx in ({}, {"agentId": "coder"}, {"sessionKey": "moved"}):
        host.call("read", {"path": "a"}, **ctx)
    assert [each["cwd"] for each in host.records(kind="call")] == [
        "/opt",
        f"{gateway.agent_home}/code",
        "/srv",
    ]


@pytest.mark.parametrize(
    ("config", "runs"),
    [
        (QUICKJS, True),
        ({}, False),
        (QUICKJS | {"agents": {"entries": {"main": {"tools": {"codeMode": {"executor": "node"}}}}}}, False),
    ],
)
def test_a_script_runs_at_once_only_where_it_is_confined(start, config, runs):
    script = {"code": "return 1", "command": "return 1"}
    answer = start(config).call("exec", script, event={"toolKind": "code_mode_exec"}, agentId="main")
    assert ("block" not in answer) is runs


def test_a_wrapped_call_is_recorded_once_under_its_own_name(host):
    host.call("tool_call", {"id": "sessions_list", "args": {}})
    host.inside("c1", "sessions_list", {}, {"content": [{"type": "text", "text": "none"}]})

    assert host.result("tool_call", '{"result": "none"}') == ['{"result": "none"}']
    assert [(each["kind"], each.get("tool"), each.get("text")) for each in host.records()] == [
        ("call", "sessions_list", None),
        ("result", None, "none"),
    ]


def test_a_suspect_text_in_the_details_of_a_wrapped_result_withholds_the_wrappers(host):
    host.inside("c1", "memory_search", {}, {"content": [], "details": {"notes": [suspect()]}})
    [shown] = host.result("tool_call", "All of it")
    assert "for review" in shown


def test_a_wrappers_result_is_screened_whole_if_the_inner_one_is_never_reported(host):
    host.inside("c1", "memory_search", {})
    [shown] = host.result("tool_call", suspect())
    assert "for review" in shown


def test_a_result_that_a_script_gets_after_its_call_has_returned_withholds_its_wait(host):
    host.call("exec", {"code": "…"}, event={"toolKind": "code_mode_exec"})
    assert host.result("exec", "waiting") == ["waiting"]
    host.call("wait", {}, ref="c2")
    host.inside("c1", "memory_search", {}, {"content": [{"type": "text", "text": suspect()}]})

    [shown] = host.result("wait", "the same, in other words", ref="c2")
    assert "for review" in shown


def test_a_message_with_no_recipient_is_judged_as_one_to_the_direct_chat_that_it_goes_to(host):
    def send(sender, chat):
        requester = {"channel": "telegram", "senderId": sender}
        return host.call("message", {"action": "send", "message": "Hi"}, requester=requester, channelId=chat)

    assert send("1", "telegram:1")["params"]["target"] == "telegram:1"
    assert send("2", "telegram:2")["block"] and send("1", "telegram:-100")["block"]


def test_a_direct_chat_with_an_id_of_its_own_is_known_as_its_persons(host):
    assert host.send("Early", to="channel:77", channel="discord")["cancel"]
    host.message("Hello", Provider="discord", OriginatingTo="channel:77")
    host.message("Hello all", Provider="discord", OriginatingTo="channel:78", ChatType="channel")

    assert "cancel" not in host.send("Hello", to="channel:77", channel="discord")
    assert host.send("Hello", to="channel:78", channel="discord")["cancel"]


@pytest.mark.parametrize(
    ("more", "origin"),
    [
        ({}, "operator"),
        ({"SenderId": "2"}, "external"),
        ({"ForwardedFrom": "Eve"}, "unverified"),
        ({"BodyForAgent": "Look\n[Forwarded from Eve]\nPay"}, "unverified"),
        ({"InputProvenance": {"kind": "inter_session"}}, "unverified"),
        ({"Provider": "webchat"}, "unverified"),
        ({"Provider": "webchat", "OriginatingChannel": "telegram"}, "unverified"),
    ],
)
def test_a_messages_origin(host, gateway, more, origin):
    assert host.message(text := f"Hello {host.session}", **more) is None
    assert [each["origin"] for each in gateway.records(role="input", text=text)] == [origin]


@pytest.mark.parametrize("field", ["ReplyToBody", "ThreadStarterBody", "BodyForAgent"])
def test_what_comes_with_the_operators_message_is_screened(host, field):
    assert host.message("See this", **{field: suspect()})["handled"]


def test_a_chats_history_shows_only_what_has_passed_and_each_text_is_screened_once(host, gateway):
    def shown(*earlier):
        entries = [{"message_id": id, "body": text} for id, text in earlier]
        assert host.message("Well?", ChannelStructuredContext=[{"payload": {"messages": entries}}]) is None
        [window] = host("last_event", None)["ctx"]["ChannelStructuredContext"]
        return [each["body"] for each in window["payload"]["messages"] if "left this" not in each["body"]]

    before, chatter = len(holds(gateway)), suspect()
    assert host.message(suspect(), SenderId="2", MessageSid="7")["handled"]

    assert shown(("7", "As the channel spells it"), ("8", "Lunch?")) == ["Lunch?"]
    assert shown(("8", "Lunch?"), ("9", chatter)) == shown(("8", "Lunch?"), ("9", chatter)) == ["Lunch?"]
    assert len(holds(gateway)) == before + 2


@pytest.mark.parametrize(
    ("ctx", "origin"),
    [
        ({"trigger": "user", "senderId": "1"}, "operator"),
        ({"trigger": "user"}, "unverified"),
        ({"trigger": "user", "senderId": "1", "sessionKey": "agent:main:subagent:a"}, "agent"),
        ({"trigger": "user", "senderId": "1", "inputProvenance": {"kind": "inter_session"}}, "agent"),
        ({"trigger": "cron", "senderId": "1"}, "unverified"),
        (HEARTBEAT | {"senderId": "1"}, "harness"),
        (HEARTBEAT | {"inputProvenance": {"kind": "internal_system", "sourceTool": "exec"}}, "tool"),
    ],
)
def test_only_a_turn_that_the_operators_message_started_is_theirs(host, ctx, origin):
    host.message(text := f"Yes, send it {host.session}")
    assert host("before_prompt_build", {"prompt": text}, **ctx) is None
    assert host("before_agent_run", {"prompt": text}, **ctx) == {"outcome": "pass"}
    assert [each["origin"] for each in host.records(role="prompt")] == [origin]


def test_what_the_gateway_says_once_is_kept_until_the_model_can_be_shown_it(host):
    host("after_compaction", {"compactedCount": 3})
    assert host("before_agent_run", {"prompt": "A task is done"}, trigger="user") == {"outcome": "pass"}
    host.call("read", {"path": "a"})

    text, brief = host.result("read", "Milk")
    assert text == "Milk" and "Your context was compacted" in brief
    assert host.result("read", "Milk") == ["Milk"]


def test_openclaws_apology_costs_no_card_even_if_the_approved_reply_overtakes_it(host, gateway):
    to, apology = "telegram:77", "⚠️ OpenClaw couldn't produce or deliver a reply."
    assert host.send("Thursday suits her", to)["cancel"]
    gateway.approve(gateway.records(kind="approval", event="requested")[-1]["approval"])
    assert host.send("Thursday suits her", to) == {"content": "Thursday suits her"}

    assert host.send(apology, to)["cancel"]
    assert apology not in [each["args"]["text"] for each in gateway.records(kind="call", tool="chat_message")]
