import pytest

from gateway.base.call import Call
from gateway.policy import Decision, Limit, Verdict, decide, load_policy
from tests.policy.policy_kit import EXAMPLE, judge, load

ME = "me@example.com"
SEND = {"tool": "mail", "method": "POST", "path": "/send"}
HELD = Decision(
    Verdict.APPROVE, ("outbound",), ("mail-send",), "This outbound action needs the operator's approval."
)
WAIVED = Decision(
    Verdict.ALLOW,
    ("outbound",),
    ("mail-send", "mail-to-me"),
    "Allowed by the standing approval mail-to-me.",
    (Limit("mail-to-me", 30, 3600),),
)
SMALL = """
actions:
  - {id: send, class: outbound, match: {tool: t}, limit: 100/day}
  - {id: paid, class: billing, match: {tool: t, query: {express: true}}}
exceptions:
  - {id: small, waives: send, match: {args: {size: {lte: 10}}}, limit: 1/second, because: Small is fine.}
deny:
  - {id: not-bob, match: {agent: bob}, because: Bob only reads.}
"""


@pytest.fixture(scope="module")
def example():
    return load_policy(EXAMPLE)


def test_a_read_runs(example):
    expected = Decision(Verdict.ALLOW, ("read",), ("mail-read",), "This is a read action.")
    assert judge(example, tool="mail", method="GET", path="/messages") == expected


def test_an_unlisted_call_is_denied_or_held_as_the_policy_says(example):
    assert judge(example) == Decision(
        Verdict.DENY, reason="This is not one of the actions that the agent may take."
    )
    assert judge(load("unmatched: approve")) == Decision(
        Verdict.APPROVE, reason="This action is not listed, so it needs approval."
    )


@pytest.mark.parametrize(
    "call",
    [
        {"args": {"to": ME, "subject": "請求書", "body": ""}},
        {"args": {"to": [ME, ME]}},
        {"args": {"to[]": [ME]}},
        {"args": {"to": ME}, "query": {"to": ME}},
        {"query": {"to": ME}},
    ],
)
def test_an_exception_waives_the_action_in_every_file_that_names_it(example, call):
    assert judge(example, **SEND, **call) == WAIVED


@pytest.mark.parametrize(
    "call",
    [
        {},
        {"args": {"subject": "no recipient"}},
        *({"args": {"to": to}} for to in ("", [], None, {}, [ME, None], [ME, []], {"email": ME}, 7)),
        {"args": {"to": [ME, "x@evil.test"]}},
        {"args": {"to": f"{ME}, x@evil.test"}},
        {"args": {"to": ME, "bcc": "x@evil.test"}},
        {"args": {"to": ME, "TO": ME}},
        {"args": {"to": ME, "to[0]": "x@evil.test"}},
        {"args": {"to": ME, "to[cc]": "x@evil.test"}},
        {"args": {"to": ME}, "query": {"to": "x@evil.test"}},
        {"args": {"to": ME}, "query": {"cc": "x@evil.test"}},
        {"args": {"subject": "only the query has it"}, "query": {"to": ME}},
        {"args": [{"to": ME}]},
        {"args": {"to": ME}, "opaque_body": True},
    ],
)
def test_anything_that_could_reach_someone_else_voids_the_exception(example, call):
    assert judge(example, **SEND, **call) == HELD


def test_an_exception_does_not_cover_a_loose_spelling_of_its_action(example):
    assert judge(example, **SEND | {"path": "/Send/"}, args={"to": ME}) == HELD


@pytest.mark.parametrize("path", ["/messages", "/messages/", "/Messages", "/messages;v=1", "//%6dessages"])
def test_a_deny_cannot_be_dodged_by_spelling(example, path):
    assert judge(example, tool="mail", method="DELETE", path=path) == Decision(
        Verdict.DENY, ("irreversible",), ("mail-delete", "no-mailbox-wipe"), "This action is never permitted."
    )


@pytest.mark.parametrize(
    "path", ["/messages/../send", "/messages//1", "/messages/..;/x", "/messages/%2e%2e/x", "/messages/a%2Fb"]
)
def test_a_path_with_two_readings_is_denied(example, path):
    decision = decide(Call("mail", "http", method="GET", path=path), example)
    assert (decision.verdict, decision.rules) == (Verdict.DENY, ("builtin:ambiguous-path",))


def test_limits_come_from_the_action_and_the_exception():
    assert judge(load(SMALL), args={"size": 3}).limits == (Limit("send", 100, 86400), Limit("small", 1, 1))
    assert judge(load(SMALL), args={"size": 30}).limits == (Limit("send", 100, 86400),)


def test_a_second_guarded_action_still_holds_a_waived_call():
    assert judge(load(SMALL), args={"size": 3}, query="express=1") == Decision(
        Verdict.APPROVE,
        ("billing", "outbound"),
        ("paid", "send", "small"),
        "This billing action needs the operator's approval.",
        (Limit("send", 100, 86400), Limit("small", 1, 1)),
    )


def test_an_exception_never_beats_a_deny():
    assert judge(load(SMALL), args={"size": 3}, agent="bob") == Decision(
        Verdict.DENY,
        ("outbound",),
        ("not-bob", "send", "small"),
        "This action is never permitted. Bob only reads.",
    )


@pytest.mark.parametrize("size", ["ten", "NaN", float("nan"), float("inf"), True, {"n": 1}, "1_0", "１"])
def test_an_entry_that_cannot_be_evaluated_denies_and_is_named(size):
    reason = "This call's arguments are not in a form that rule small can check."
    assert judge(load(SMALL), args={"size": size}) == Decision(Verdict.DENY, (), ("small",), reason)


@pytest.mark.parametrize("match", ["{args: {a: x}, query: {b: y}}", "{query: {b: y}, args: {a: x}}"])
def test_an_unreadable_body_denies_only_where_the_other_conditions_match(match):
    policy = load(f"unmatched: approve\nactions: [{{id: r, class: config, match: {match}}}]")
    assert judge(policy, opaque_body=True, query="b=y").as_json() == {
        "verdict": "deny",
        "classes": [],
        "rules": ["r"],
        "reason": "This call's arguments are not in a form that rule r can check.",
    }
    assert judge(policy, opaque_body=True, query="b=n") == policy.unmatched


def test_endless_nesting_is_denied(example):
    to = [ME]
    for _ in range(5000):
        to = [to]
    assert decide(Call(**SEND, door="http", args={"to": to}), example).verdict is Verdict.DENY


def test_a_call_of_the_wrong_shape_is_denied_and_does_not_raise(example):
    expected = Decision(Verdict.DENY, rules=("builtin:error",), reason="This call could not be judged.")
    assert decide(Call(tool=None), example) == expected


@pytest.mark.parametrize(
    ("line", "verdict", "classes"),
    [
        ("mail GET /messages/7", "allow", "read"),
        ("mail POST /drafts", "allow", "local"),
        ("mail DELETE /messages/7", "approve", "irreversible"),
        ("mail POST /filters", "approve", "config"),
        ("gmail POST /gmail/v1/users/me/messages/send", "approve", "outbound"),
        ("chat GET /chat.postMessage", "approve", "outbound"),
        ("telegram GET /setwebhook", "approve", "config"),
        ("webhook GET /x", "approve", "outbound"),
        ("payments GET /balance", "allow", "read"),
        ("payments POST /charges", "approve", "billing"),
        ("payments POST /refunds", "approve", "billing"),
        ("shop POST /orders", "approve", "billing"),
        ("slack GET /some.newMethod", "deny", ""),
    ],
)
def test_the_secretary_policy_classes_a_working_day(example, line, verdict, classes):
    tool, method, path = line.split()
    decision = judge(example, tool=tool, method=method, path=path)
    assert (decision.verdict, decision.classes) == (verdict, tuple(classes.split()))


def test_trashing_in_process_is_limited_and_uses_the_network(example):
    assert judge(example, tool="trash_email") == Decision(
        Verdict.ALLOW,
        ("local",),
        ("tool-trash",),
        "This is a local action.",
        (Limit("tool-trash", 20, 3600),),
        remote=True,
    )
