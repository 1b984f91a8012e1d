"""The exception that a card suggests loads, lets its call run, and lets nothing else through."""

from dataclasses import replace

import pytest

from gateway.base.call import Call
from gateway.base.invisible_chars import spelled_out
from gateway.policy import Verdict, decide, load_policy
from gateway.policy.narrowest import NoException, as_yaml, narrowest_exceptions

POLICY = """\
version: 1
unmatched: approve
actions:
  - {id: send, class: outbound, match: {tool: [mail, "chat.*", net, WebFetch]}}
  - {id: fetch, class: outbound, match: {program: [curl, git]}}
  - {id: pay, class: billing, match: {path: /pay}}
  - {id: filters, class: config, match: {path: /filters}}
exceptions:
"""
MAIL = {"to": "client@example.com", "subject": "請求書", "body": "Hello:\nit is attached."}
ODD = [
    "*",
    "*@example.com",
    "a|b.*",
    "~",
    "null",
    "no",
    "0123",
    "1e3",
    "- x: {y} #z",
    "'\"\\",
    "a\nb\r\0",
    " a ",
]
ODD += ["\u202egpj", "p\u0430ypal", "\u2028\x85", "😀 請求", "!!python/none", "&a", "<<", "${HOME}", "in"]


def http(args, path="/send", **fields):
    return Call("mail", "http", "ann", "s", "POST", path, args=args, **fields)


def shell(command):
    return Call("Bash", "hook", "ann", "s", args={"command": command, "description": "A step"}, cwd="/w")


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    (file := tmp_path_factory.mktemp("policy") / "policy.yaml").write_text(POLICY)
    return load_policy(file)


def runs_under(policy, call):
    """Paste the call's exception into the policy, and return what then says whether a call runs."""
    text = as_yaml(narrowest_exceptions(call, decide(call, policy), policy, "ap_1"))
    assert spelled_out(text, lambda _: "") == text
    relaxed = load_policy(policy.files[-1], content=(POLICY + text).encode())
    assert not relaxed.warnings
    return lambda other: decide(other, relaxed).verdict is Verdict.ALLOW


def test_only_the_prose_of_a_mail_may_change(policy):
    fields = {"query": {"mode": ("now",)}, "headers": {"x-account": "work"}}
    call = http(MAIL | {"cc": ["a@example.com", "b@example.com"], "urgent": False, "priority": 3}, **fields)
    runs = runs_under(policy, call)

    assert runs(call) and runs(
        replace(call, args=call.args | {"subject": "Other", "body": "Words\nin lines."})
    )
    changes = [
        {"to": "thief@example.net"},
        {"to": "client@example.com, thief@example.net"},
        {"bcc": "t@x.test"},
    ]
    changes += [
        {"cc": ["a@example.com", "t@x.test"]},
        {"body": {"bcc": "t@x.test"}},
        {"body[bcc]": "t@x.test"},
    ]
    changes += [{"urgent": True}, {"priority": 4}, {"To": "t@x.test"}]
    others = [replace(call, args=call.args | change) for change in changes]
    others += [replace(call, agent="bob"), replace(call, path="/send/all"), replace(call, method="PUT")]
    others += [replace(call, query={"mode": ("now",), "to": ("t@x.test",)}), replace(call, headers={})]
    assert [other for other in others if runs(other)] == []


@pytest.mark.parametrize("odd", ODD, ids=ascii)
def test_whatever_characters_a_call_has_stand_for_themselves(policy, odd):
    call = http({"to": odd, "cc": [odd, "b"], odd: "x"}, path=f"/rooms/{odd}/{{a}}?%41")
    runs = runs_under(policy, call)

    assert runs(call)
    for other in ("a", "bb", "thief@example.com", f"{odd}x"):
        assert not runs(replace(call, args=call.args | {"to": other}))
        assert not runs(replace(call, args=call.args | {"cc": other}))
        assert not runs(replace(call, path=call.path.replace(odd, other)))


@pytest.mark.parametrize(
    ("call", "same", "other"),
    [
        (
            Call("chat.post", "mcp", "ann", "s", "tools/call", args={"room": "C1", "text": "Hi"}),
            {"door": "hook", "args": {"room": "C1", "text": "Bye"}},
            {"args": {"room": "C2", "text": "Hi"}},
        ),
        (
            Call("net", "proxy", "ann", "s", "CONNECT", host="a.test", port=443),
            {"session": "t"},
            {"port": 22},
        ),
        (
            Call("net", "proxy", "ann", "s", "CONNECT", host="2001:db8::1", port=443),
            {},
            {"host": "2001:db8::2"},
        ),
        (
            shell("curl https://a.test/x?q=*"),
            {"args": {"command": "curl https://a.test/x?q=*"}},
            {"args": {"command": "curl https://a.test/x?q=secret"}},
        ),
        (
            Call("WebFetch", "hook", "ann", "s", args={"url": "https://a.test/x", "prompt": "Sum up"}),
            {"args": {"url": "https://a.test/x", "prompt": "Quote"}},
            {"args": {"url": "https://b.test/x", "prompt": "Sum up"}},
        ),
    ],
)
def test_each_door_has_its_destination_fixed(policy, call, same, other):
    runs = runs_under(policy, call)
    assert (runs(call), runs(replace(call, **same)), runs(replace(call, **other))) == (True, True, False)


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (http(MAIL, "/pay"), "moves money"),
        (http(MAIL, "/filters"), "Only an outbound"),
        (Call("unknown", "api", "ann", args=MAIL), "No action describes"),
        (http(None, opaque_body=True), "cannot read"),
        (http({"message": MAIL}), "further arguments"),
        (http({"message[to]": "a@example.com"}), "further arguments"),
        (http(MAIL | {"cc": []}), "is empty"),
        (http({"raw": "VG86IGFAZXhhbXBsZS5jb20" * 40}), "cannot see it"),
        (http({"message": "To: a@example.com\n\n" + "Hello. " * 100}), "cannot see it"),
        (http({"to": list(map(str, range(100)))}), "too many"),
        (Call("chat.tweet", "mcp", "ann", "s", "tools/call", args={"text": "Hi"}), "no destination"),
        (shell("git push"), "no destination"),
    ],
)
def test_there_is_none_where_the_destination_cannot_be_fixed(policy, call, why):
    with pytest.raises(NoException, match=why):
        narrowest_exceptions(call, decide(call, policy), policy, "ap_1")
