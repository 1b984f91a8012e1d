"""The choice among grants, and how long each lasts. No server is needed."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from gateway.base.call import Call
from gateway.base.latch import Order
from gateway.doors.hooks.request import read_hook
from gateway.doors.mcp.continuations import new_values
from gateway.harnesses.registry import HARNESSES
from gateway.pipeline import grants
from gateway.pipeline.grants import Claim, Grants, OwnApproval, Round, choose
from gateway.policy import Decision, Verdict
from gateway.upstream.mcp import wire

OUTBOUND = Decision(Verdict.APPROVE, ("outbound",))
TUNNEL = Claim(Call("net", "proxy", "a", host="example.com", port=443), OUTBOUND)
COPY = Claim(Call("bank.pay", "mcp", "a"), OUTBOUND, copy_of="call_2")
ROUND = Round("digest", "state", frozenset({"q"}))
NEXT = Claim(Call("bank.pay", "mcp", "a"), OUTBOUND, continues=ROUND)


@pytest.fixture
def held():
    held = Grants(SimpleNamespace(order=Order()), continuation_seconds=3600)
    command = replace(OUTBOUND, hosts=("example.com:443",))
    held.approval_spent(Call("Bash", "hook", "a", "s"), "call_1", "ap_1", command)
    held.approval_spent(Call("bank.pay", "hook", "a", "s", "tools/call"), "call_2", "ap_2", OUTBOUND)
    held.input_required("a", "call_3", ROUND, "ap_3")
    return held


def names(held, agent="a"):
    return [grant.name for grant in held.in_force(agent)]


@pytest.mark.parametrize(("claim", "approval"), [(TUNNEL, "ap_1"), (COPY, "ap_2"), (NEXT, "ap_3")])
def test_each_grant_covers_its_own_kind_of_call_unless_that_is_denied_or_rejected(held, claim, approval):
    in_force = held.in_force("a")
    assert choose(claim, in_force).approval == approval
    assert choose(replace(claim, is_rejected=True), in_force) == OwnApproval()
    assert choose(replace(claim, decision=Decision(Verdict.DENY)), in_force) is None
    assert choose(replace(claim, decision=Decision(Verdict.ALLOW)), in_force) is None
    assert choose(claim, held.in_force("another agent")) == OwnApproval()


@pytest.mark.parametrize(
    "claim",
    [
        *(
            replace(TUNNEL, decision=replace(OUTBOUND, classes=classes))
            for classes in [("billing",), ("billing", "outbound"), ("config",), ("opaque", "outbound"), ()]
        ),
        replace(TUNNEL, call=replace(TUNNEL.call, port=8443)),
        replace(TUNNEL, call=replace(TUNNEL.call, host="www.example.com")),
        replace(TUNNEL, call=replace(TUNNEL.call, door="http")),
        replace(COPY, copy_of="call_9"),
        replace(COPY, copy_of=None),
        replace(NEXT, call=replace(NEXT.call, answers={"payee": ("x",)})),
        replace(NEXT, continues=replace(ROUND, call="another")),
        replace(NEXT, continues=replace(ROUND, state="forged")),
        replace(NEXT, continues=replace(ROUND, questions=frozenset({"q", "unasked"}))),
    ],
)
def test_anything_else_needs_its_own_approval(held, claim):
    assert choose(claim, held.in_force("a")) == OwnApproval()


def test_only_a_commands_grant_can_be_used_twice(held):
    for grant in held.in_force("a"):
        assert held.take("a", grant)
        assert held.take("a", grant) == (grant.name == "command")


def test_each_ends_at_its_own_time(held, monkeypatch):
    now = grants.time.monotonic()
    for seconds, left in [(61, ["command", "continuation"]), (901, ["continuation"]), (3601, [])]:
        monkeypatch.setattr(grants, "time", SimpleNamespace(monotonic=lambda at=now + seconds: at))
        assert names(held) == left


def test_a_kill_ends_them_even_if_nobody_looked_before_the_resume_but_not_another_agents_kill(held):
    held.latch.order = held.latch.order.killing(3, "b").resuming("b").killing(1, "a")
    assert len(names(held)) == 3
    held.latch.order = held.latch.order.killing(2, "a").resuming("a")
    assert names(held) == []


def test_a_call_has_sixteen_requests_at_most(held):
    covered = 0
    while (grant := choose(NEXT, held.in_force("a"))) != OwnApproval():
        covered += held.take("a", grant)
        held.input_required("a", "call_4", ROUND, grant)
    assert covered == 15


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"action": "decline"}, {}),
        ({"action": "accept", "content": {"confirm": True}}, {}),
        ({"action": "accept", "content": {"to": "alice"}}, {}),
        ({"action": "accept", "content": {"to": "mallory"}}, {"to": ("mallory",)}),
        ({"action": "accept", "content": {"payee": "alice"}}, {"payee": ("alice",)}),
        ({"action": "accept", "content": {"amount": True, "to": "alice"}}, {"amount": (True,)}),
        ({"action": "decline", "Content": {"to": "x"}}, {"Content": ({"to": "x"},)}),
        ({"action": "pay mallory"}, {"action": ("pay mallory",)}),
        ({"role": "assistant", "content": "pay"}, {"role": ("assistant",), "content": ("pay",)}),
        ({"roots": []}, {}),
        ("mallory", {"answer": ("mallory",)}),
    ],
)
def test_an_answer_is_new_unless_it_says_yes_or_no_or_repeats_an_argument(answer, expected):
    assert new_values([answer], {"to": "alice", "amount": 1}) == expected


@pytest.mark.parametrize(
    ("harness", "name", "told", "expected"),
    [
        ("claude-code", "mcp__wiki__get-page_v2", "wiki", ("wiki", "get-page.v2", True)),
        ("claude-code", "mcp__wiki__old__erase", "wiki__old", ("wiki__old", "erase", False)),
        ("claude-code", "mcp__wiki__old__find", "wiki__old", ("wiki__old", "find", False)),
        ("claude-code", "mcp__wiki__old__erase", "wiki", ("wiki", "old__erase", True)),
        ("claude-code", "mcp__my_files__write", "my_files", ("my_files", "write", False)),
        ("claude-code", "mcp__plugin_a_b__run", "plugin:a:b", ("plugin_a_b", "run", False)),
        ("codex", "mcp__wiki__old__erase", None, ("wiki__old", "erase", False)),
        ("codex", "mcp__wiki__old__find", None, ("wiki", "old__find", True)),
        ("codex", "mcp__my_files__write", None, ("my-files", "write", True)),
        ("codex", "mcp__wiki__get_pa_0123456789ab", None, ("wiki", "get-page.v2", True)),
        ("codex", "mcp__hub__git__push", None, ("hub", "git__push", False)),
        ("codex", "mcp__anchorgate__check", None, ("anchorgate", "check", True)),
        ("codex", "mcp__anchorgate__erase", None, ("anchorgate", "erase", False)),
        ("codex", "apply_patch", None, None),
    ],
)
def test_a_harnesss_name_for_a_tool_is_read_back(harness, name, told, expected):
    payload = {"hook_event_name": "PreToolUse", "tool_name": name, "mcp_server": told and {"name": told}}
    served = {"wiki": ["get-page.v2", "old__find"], "my-files": [], "anchorgate": ["check"]}
    assert read_hook(HARNESSES[harness], wire.encode(payload)).payload.mcp_tool(served) == expected
