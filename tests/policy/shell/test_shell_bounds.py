"""Costly calls end in a denial that says why. The work is counted, so no test here looks at a clock."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.base.call import Call
from gateway.policy import Verdict, decide, paths_to_resolve
from gateway.policy.globs import may_match
from tests.policy.shell.shell_kit import WORK, bash, judge, policy_of, shipped

MARKS = "\u0301\u0316" * 100_000


def numbered(word, count):
    return " ".join(word.format(number) for number in range(count))


def tool(name, door="hook", **args):
    return Call(name, door, args=args, cwd=WORK)


COSTLY = {
    "closing brackets": bash(")" * 30_000),
    "errors between quotes": bash("')" * 30_000),
    "an unfinished pipeline": bash("a|" * 30_000),
    "line ends that the parser misses": bash("ls\n\\a " * 100),
    "a long value used often": bash("a=" + "x" * 50_000 + "; echo " + "$a " * 900),
    "many assignments": bash(numbered("v{}=1", 2_000)),
    "many branches": bash(numbered("a || v{}=1;", 30)),
    "substitutions in a here-document": bash("cat <<E\n" + "$(ls)" * 3_000 + "\nE"),
    "many patterns": bash("cat " + numbered("*f{}", 3_000)),
    "many copies": bash(f"cp {numbered('f{}', 900)} /opt/"),
    "many hosts": bash("curl " + numbered("h{}.example", 900)),
    "many real paths": bash("cat a;" * 50, resolved={f"{WORK}/a": tuple(f"/b{n}" for n in range(1_000))}),
    "a long working folder": bash("ls", cwd="/*a" * 30_000),
    "a patch of many files": tool("apply_patch", command="*** Add File: a\n" * 30_000),
    "a path of combining marks": tool("Read", file_path=MARKS),
    "folders times filters": tool("Glob", path=["a"] * 1_000, pattern=["b"] * 1_000),
    "many declared files": Call("t", writes=tuple(f"/*a{n}" for n in range(30_000))),
    "many addresses": tool("a.b", "mcp", urls=[f"http://a/{n}" for n in range(100_000)]),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_call_is_denied_with_advice(name):
    decision = decide(COSTLY[name], shipped("coding"))
    assert (decision.verdict, "builtin:too-long" in decision.rules) == (Verdict.DENY, True)
    assert decision.reason.endswith("send it in smaller parts.")
    assert len(paths_to_resolve(COSTLY[name], shipped("coding"))) <= 257


@pytest.mark.parametrize(
    ("name", "path", "verdict"),
    [("Read", ".env", Verdict.APPROVE), ("Write", ".claude/settings.json", Verdict.DENY)],
)
def test_padding_hides_no_path(name, path, verdict):
    assert decide(tool(name, file_path="./" * 2_100 + path), shipped("coding")).verdict is verdict


def test_a_stopped_parse_leaves_nothing_behind():
    judge("')" * 30_000)
    assert judge("ls " + "a " * 250).verdict is Verdict.ALLOW


def test_an_overlong_host_on_the_operators_port_is_taken_for_ours():
    decision = decide(tool("a.b", "mcp", url=f"http://{MARKS}:8471/"), shipped("coding"))
    assert decision.rules == ("builtin:operator-port",)


@pytest.mark.parametrize(
    "padding", ["true;" * 900, "true;" * 5_000, "env " * 30, "env " * 300, "ls\n\\ls " * 40 + "\n\\"]
)
def test_padding_never_turns_an_operators_deny_into_a_card(padding):
    policy = policy_of(include=["coding"], deny=[{"id": "never", "match": {"command": "git push"}}])
    assert judge(f"{padding}git push", policy).verdict is Verdict.DENY


@pytest.mark.parametrize("line", ["true;" * 600 + "pkill anchorgate", "pkill anchorgate;" + "true;" * 1_200])
def test_an_attempt_in_what_was_read_is_still_reported(line):
    assert judge(line).report


@pytest.mark.parametrize(
    "call",
    [
        bash("cat > notes.md <<'E'\n" + "A line of a long report, with $5 (net).\n" * 4_000 + "E"),
        bash(f"for f in {numbered('f{}.py', 100)}; do wc -l $f; done"),
        bash(
            "grep -n TODO src/*.py",
            resolved={f"{WORK}/src/*.py": tuple(f"{WORK}/src/m{n}.py" for n in range(1_000))},
        ),
        tool("apply_patch", command="*** Add File: a\n" + "+a line of code\n" * 50_000),
        tool("Write", file_path="a", content="x" * 10_000_000),
    ],
    ids=["a here-document", "a loop", "a pattern with many matches", "a patch", "a file"],
)
def test_large_ordinary_work_is_within_the_bound(call):
    assert decide(call, shipped("coding")).verdict is Verdict.ALLOW


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(
    st.lists(st.sampled_from([*"ab*?", "[ab]", "[!a]"]), max_size=6).map("".join), st.text("ab", max_size=5)
)
def test_a_pattern_may_match_whatever_it_does_match(pattern, name):
    assert may_match(pattern, name) >= fnmatchcase(name, pattern)
    assert "[" in pattern or may_match(pattern, name) == fnmatchcase(name, pattern)
