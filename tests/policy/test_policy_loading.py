import pytest

from gateway.base.document import DocumentError
from gateway.policy import Limit, load_policy
from tests.policy.policy_kit import EXAMPLE, judge, load, problems

SEND = "actions:\n  - {id: send, class: outbound, match: {tool: t}}\n"


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text)
    return folder / "top.yaml"


@pytest.mark.parametrize(
    ("match", "cause"),
    [
        ("{}", "is empty"),
        ("{metod: GET}", "unknown field; did you mean `method`?"),
        ("{method: DELET}", "did you mean `DELETE`?"),
        ("{door: htp}", "did you mean `http`?"),
        ("{path: messages}", "starts with /"),
        ('{path: "/a?b=c"}', "under `query`"),
        ('{path: "/a/{id}"}', "write * for one segment"),
        ("{path: /a/../b}", "dot segments"),
        ("{path: /a%20b}", "compared decoded"),
        ('{host: "https://example.com"}', "bare name"),
        ("{port: https}", "not a port number"),
        ('{tool: "a, b"}', "as a list"),
        ("{tool: ｍａｉｌ}", "write `mail`"),
        ("{tool: }", "has no value"),
        ("{tool: []}", "empty list"),
        ("{tool: {regex: '(a'}}", "not a valid RE2 expression: missing )"),
        ("{tool: {lte: 3}}", "never a number"),
        ("{reads: ~/.ssh/**}", "need `agent_home`"),
        ("{writes: notes/*}", "full path"),
        ("{args: text}", "expected names"),
        ("{args: {a: {lte: $5}}}", "expected a number"),
        ("{args: {a: {regexp: x}}}", "unknown operator; did you mean `regex`?"),
        ("{args: {a: {contains: x}}}", "unknown operator"),
        ('{args: {a: {in: ["*@example.com"]}}}', "compare exactly"),
        ("{args: {a: {present: maybe}}}", "true or false"),
        ("{args: {a: {not: {present: true}}}}", "stands alone"),
    ],
)
def test_a_match_that_cannot_work_is_refused_with_its_line(match, cause):
    [(line, message)] = problems(f"deny:\n  - id: d\n    match: {match}\n")
    assert line == 3
    assert cause in message


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# nothing yet\n", 1, "is empty"),
        ("- a\n", 1, "expected `key: value` pairs"),
        ("version: 2", 1, "reads version 1"),
        ("version: 1\nactons: []", 2, "actons: unknown key; did you mean `actions`?"),
        ("unmatched: allow", 1, "every tool that nobody thought of would run"),
        ("deny: []\n\ndeny: []", 3, "duplicate key `deny`, first given on line 1"),
        ("deny:\n\t- id: a", 2, "not tabs"),
        ("deny:\n  - id: a\n    match:\n      tool: *.send", 4, "in quotes"),
        ("deny:\n  - id: a\n    match:\n      tool: !mail", 4, "in quotes"),
        ("deny:\n  - id: a\n    match: {args: {<<: {a: b}}}", 3, "merges are not supported"),
        ("version:\u00a01\ndeny: []", 2, "no-break character"),
        ("```yaml\nversion: 1\n```", 1, "remove the ``` lines"),
        ("unmatched: Deny", 1, "not `Deny`"),
        ("deny: &loop [*loop]", 1, "alias"),
        ("version: 1\ninclude: [secretery]", 2, "did you mean `secretary`?"),
        ("include: [./none.yaml]", 1, "there is no file"),
        ("workspace: [work]", 1, "full path"),
        ("actions:\n  - {id: a, match: {tool: t}}", 2, "`class` is missing"),
        ("actions:\n  - {id: a, class: biling, match: {tool: t}}", 2, "did you mean `billing`?"),
        ("actions:\n  - {id: a, class: read, limit: 30, match: {tool: t}}", 2, "such as 30/hour"),
        ("deny:\n  - {id: 'builtin:x', match: {tool: t}}", 2, "an id is letters"),
        (SEND + "deny:\n  - {id: send, match: {tool: t}}", 4, "already used on line 2"),
        ("include: [secretary]\noverrides: [{id: run-test, drop: true}]", 2, "did you mean `run-tests`?"),
        ("include: [secretary]\noverrides: [{id: run-tests}]", 2, "give either"),
        (SEND + "overrides: [{id: send, drop: true}]", 3, "no included action"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(text, line, cause):
    [(found_line, message)] = problems(text)
    assert found_line == line
    assert cause in message


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("waives: mail-sned, match: {host: a}, because: b", "did you mean `mail-send`?"),
        ("waives: payments-refund, match: {host: a}, because: b", "`payments-refund` is billing"),
        ("waives: mail-send, match: {host: a}", "`because` is missing"),
        ('waives: mail-send, match: {args: {to: "*@*"}}, because: b', "fixes no destination"),
        ("waives: mail-send, match: {args: {to: {regex: .+}}}, because: b", "fixes no destination"),
        ("waives: mail-send, match: {args: {to: {not_in: [a]}}}, because: b", "fixes no destination"),
        ("waives: mail-send, match: {args: {to: a}}, only_args: [body], because: b", "lacks `to`"),
    ],
)
def test_an_exception_must_be_narrow_and_explained(rest, cause):
    [(line, message)] = problems(f"include: [secretary]\nexceptions: [{{id: e, {rest}}}]")
    assert line == 2
    assert cause in message


def test_an_exception_without_only_args_is_warned_of():
    policy = load(SEND + "exceptions: [{id: e, waives: send, match: {args: {to: a}}, because: b}]")
    assert [(warning.line, "only_args" in warning.cause) for warning in policy.warnings] == [(3, True)]


def test_every_failing_example_is_named_by_its_line():
    text = """deny:
      - id: d
        match: {tool: t, args: {n: {gt: 5}}}
        examples:
          match:
            - {tool: t, args: {n: 6}}
            - {tool: t, args: {n: 5}}
            - {tool: t, arg: {n: 6}}
          no_match:
            - {tool: t, args: {n: 6}}
            - {tool: t, args: {n: six}}
    """
    assert problems(text) == [
        (7, "deny[0].examples.match[1]: `d` does not match this example"),
        (8, "deny[0].examples.match[2]: unknown field `arg`; did you mean `args`?"),
        (10, "deny[0].examples.no_match[0]: `d` matches this example"),
        (11, "deny[0].examples.no_match[1]: `d` cannot evaluate this example"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_works_as_people_save_it(tmp_path, encoding, newline):
    text = "actions:\ndeny:\n  - id: 4711\n    match: {tool: no, args: {件名: 1.10}}\n    because: 送らない\n"
    (tmp_path / "p.yaml").write_text(text, encoding=encoding, newline=newline)
    decision = judge(load_policy(tmp_path / "p.yaml"), tool="no", args={"件名": "1.10"})
    assert (decision.rules, decision.reason) == (("4711",), "This action is never permitted. 送らない")


def test_a_legacy_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "p.yaml").write_text("version: 1\n# 請求書\n", encoding="shift_jis")
    with pytest.raises(DocumentError, match=r"p\.yaml:2: .*save the file as UTF-8"):
        load_policy(tmp_path / "p.yaml")


def test_settings_are_kept_from_the_top_file_only(tmp_path):
    top = write(
        tmp_path, top="include: [a.yaml]\nagent_home: /h/\nworkspace: [~/w/*]", a="unmatched: approve"
    )
    policy = load_policy(top)
    assert (policy.agent_home, policy.workspace.roots, judge(policy).verdict) == ("/h", ("/h/w",), "deny")
    assert [warning.cause for warning in policy.warnings] == ["unmatched: has no effect in an included file"]


def test_a_file_included_twice_counts_once_and_its_change_changes_the_hash(tmp_path):
    top = write(tmp_path, top="include: [a.yaml, b.yaml]", a="include: [c.yaml]", b="include: [./c.yaml]")
    write(tmp_path, c=SEND)
    before = load_policy(top)
    assert [file.stem for file in before.files] == ["c", "a", "b", "top"]
    assert load_policy(top).hash == before.hash
    write(tmp_path, c=SEND + "# edited")
    assert load_policy(top).hash != before.hash


def test_a_cycle_is_refused(tmp_path):
    with pytest.raises(DocumentError, match=r"a\.yaml:1: .*cycle"):
        load_policy(write(tmp_path, top="include: [a.yaml]", a="include: [top.yaml]"))


def test_a_failed_load_names_every_file_that_could_mend_it(tmp_path):
    with pytest.raises(DocumentError) as caught:
        load_policy(write(tmp_path, top="include: [a.yaml, later.yaml]", a=SEND))
    assert [file.stem for file in caught.value.files] == ["top", "a", "later"]


def test_the_outer_override_has_the_last_word(tmp_path):
    inner = "include: [b.yaml]\noverrides: [{id: send, class: local, limit: 5/minute}]"
    top = write(tmp_path, top="include: [a.yaml]\noverrides: [{id: send, class: config}]", a=inner, b=SEND)
    decision = judge(load_policy(top))
    assert (decision.classes, decision.limits) == (("config",), (Limit("send", 5, 60),))


def test_two_includes_may_not_override_the_same_action(tmp_path):
    rival = "include: [c.yaml]\noverrides: [{id: send, class: local}]"
    with pytest.raises(DocumentError, match=r"b\.yaml:2: .*already overridden in .*a\.yaml"):
        load_policy(write(tmp_path, top="include: [a.yaml, b.yaml]", a=rival, b=rival, c=SEND))


def test_dropping_an_included_action_leaves_your_own_of_that_name():
    policy = load(
        "include: [secretary]\noverrides: [{id: mail-read, drop: true}]\n"
        "actions: [{id: mail-read, class: read, match: {tool: mail, path: /inbox}}]"
    )
    assert judge(policy, tool="mail", method="GET", path="/messages") == policy.unmatched
    assert judge(policy, tool="mail", method="GET", path="/inbox").rules == ("mail-read",)


def test_the_documented_example_loads_without_a_warning():
    assert load_policy(EXAMPLE).warnings == ()
