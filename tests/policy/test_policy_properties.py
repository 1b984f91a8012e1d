from collections import Counter
from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.base.call import Call
from gateway.policy import Protected, Verdict, decide, load_policy
from tests.policy.policy_kit import EXAMPLE, load

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
STRICTNESS = [Verdict.ALLOW, Verdict.APPROVE, Verdict.DENY]
one = st.sampled_from

# The vocabulary is small so that rules overlap, and calls hit several at once.
CONDITIONS = {
    "tool": ["a", "a.*", "*", ["a", "a.b"], {"not": "a"}, {"in": ["a.b"]}],
    "method": ["GET", ["GET", "POST"]],
    "path": ["/x", "/X/", "/x/*", "/x/**", "/**", "**/y", ["/x/y", "/z*"], {"regex": "/x.*"}],
    "host": ["h.test", "*.test"],
    "program": ["git", "g*"],
    "args": [{"to": "me"}, {"to": {"not_in": ["me"]}}, {"n": {"lte": 5}}, {"to": "m*", "n": {"gt": 1}}],
}
matches = st.lists(one(list(CONDITIONS)), min_size=1, max_size=2, unique=True).flatmap(
    lambda fields: st.fixed_dictionaries({field: one(CONDITIONS[field]) for field in fields})
)
any_calls = st.builds(
    Call,
    tool=one(["a", "a.b", "c"]),
    method=one(["GET", "POST"]),
    path=one([None, "/", "/x", "/X/", "/x/y", "/x;v/y", "/z1"]),
    host=one([None, "H.test.", "other.test"]),
    program=one([None, "git"]),
    args=one([None, {"to": "me", "n": 2}, {"to": ["me", "you"], "n": 9}, {"to": "me", "n": "two"}]),
    opaque_body=one([False, False, False, True]),
)


# An exception applies only if its action matches strictly too, which independent draws all but never give.
# So each outbound action gets a condition that is easy to meet, and half of the calls aim at a destination.
OUTBOUND = [{"tool": "a"}, {"tool": "*"}, {"method": "POST"}, {"path": "/x/**"}]
DESTINATIONS = [{"args": {"to": "me"}}, {"host": "h.test"}, {"path": "/x"}]
aimed_calls = st.builds(
    Call,
    tool=one(["a", "a", "c"]),
    method=one(["POST", "POST", "GET"]),
    path=one(["/x", "/x", "/x/y"]),
    host=one(["h.test", "other.test"]),
    args=one([{"to": "me"}, {"to": "me", "n": 2}, {"to": ["me", "you"]}]),
)
calls = st.tuples(*[any_calls, aimed_calls] * 4)


@st.composite
def policies(draw):
    classes = ["outbound", *draw(st.lists(one(["read", "local", "outbound", "billing"]), max_size=5))]
    actions = [
        {
            "id": f"a{n}",
            "class": name,
            "match": draw(one(OUTBOUND) | matches if name == "outbound" else matches),
            "limit": draw(one([None, "5/hour"])),
        }
        for n, name in enumerate(classes)
    ]
    destinations = st.lists(one(DESTINATIONS), min_size=1, max_size=2)
    exceptions = [
        {"id": f"{action['id']}e{n}", "waives": action["id"], "match": match, "because": "b"}
        for action in actions
        if action["class"] == "outbound"
        for n, match in enumerate(draw(destinations))
    ]
    denies = draw(st.lists(matches, max_size=2))
    return {
        "unmatched": draw(one(["deny", "approve"])),
        "actions": actions,
        "exceptions": exceptions,
        "deny": [{"id": f"d{n}", "match": match, "because": f"r{n}"} for n, match in enumerate(denies)],
    }


def shuffled(value, random):
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, random) for item in random.sample(value, len(value))]
    return value


def waived_in(decision, written):
    return [each for each in written["exceptions"] if each["id"] in decision.rules]


def test_an_exception_lifts_its_own_action_and_nothing_else():
    seen = Counter()

    @seeded
    @given(policies(), calls)
    def check(written, calls):
        policy, without = load(written), cache(partial(load_without, written))
        for call in calls:
            decision = decide(call, policy)
            waived = waived_in(decision, written)
            if not waived:
                assert decision == decide(call, without(frozenset()))
                continue
            seen[decision.verdict] += 1
            # The other entries say what they would say if the waived actions were not there at all.
            rest = decide(call, without(frozenset(each["waives"] for each in waived)))
            assert decision.verdict is (rest.verdict if rest.rules else Verdict.ALLOW)

    check()
    # The policies and calls are those of the tests below, so exceptions bear on them as often.
    assert seen[Verdict.ALLOW] >= 50
    assert min(seen[Verdict.APPROVE], seen[Verdict.DENY]) >= 10


def load_without(written, actions):
    """The policy with no exceptions, and without these actions."""
    kept = [action for action in written["actions"] if action["id"] not in actions]
    return load(written | {"actions": kept, "exceptions": []})


@seeded
@given(policies(), calls, st.randoms(use_true_random=True))
def test_the_order_of_rules_and_conditions_never_changes_a_decision(written, calls, random):
    first, second = load(written), load(shuffled(written, random))
    assert [decide(call, first) for call in calls] == [decide(call, second) for call in calls]


@seeded
@given(policies(), matches, calls)
def test_adding_a_deny_never_allows_more(written, match, calls):
    before = load(written)
    after = load(written | {"deny": [*written["deny"], {"id": "added", "match": match}]})
    for call in calls:
        old, new = decide(call, before), decide(call, after)
        assert STRICTNESS.index(new.verdict) >= STRICTNESS.index(old.verdict)
        assert new == old or new.verdict is Verdict.DENY


@seeded
@given(policies(), calls)
def test_the_index_decides_as_trying_every_rule_would(written, calls):
    indexed = load(written)
    plain = replace(indexed, rules=SimpleNamespace(candidates=lambda call: indexed.rules.all))
    assert [decide(call, indexed) for call in calls] == [decide(call, plain) for call in calls]


REAL = load_policy(EXAMPLE, Protected("/srv/gate", 8471))
texts = st.text(st.characters()) | st.text("/.:@[]\\%~\0 \ud800h8471") | st.just("me@example.com")
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(one(["to", "To", "to[]", "to[", "body"]) | texts, inner),
    max_leaves=10,
)


@settings(seeded, max_examples=300)
@given(json_values, one(["http", "api", "mcp"]))
def test_any_json_is_judged_and_only_mail_to_the_operator_runs(args, door):
    decision = decide(Call("mail", door, method="POST", path="/send", args=args), REAL)
    assert "builtin:error" not in decision.rules
    assert decision.verdict is not Verdict.ALLOW or "me@example.com" in repr(args)
