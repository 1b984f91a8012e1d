"""Each case is tried in an entry that permits and in one that restricts."""

import pytest

from tests.policy.policy_kit import judge, load

BOTH, NEITHER, RESTRICTS = (True, True), (False, False), (False, True)


def matched(match, **call):
    permit = load(f"agent_home: /home/a\nactions: [{{id: r, class: read, match: {match}}}]")
    restrict = load(f"agent_home: /home/a\ndeny: [{{id: r, match: {match}}}]")
    return judge(permit, **call).verdict == "allow", judge(restrict, **call).rules == ("r",)


@pytest.mark.parametrize(
    ("written", "value", "expected"),
    [
        ('"*@example.com"', "first.last+tag@example.com", BOTH),
        ('"*@example.com"', "evil@x.com, me@example.com", RESTRICTS),
        ('"*@example.com"', "me@example.com;evil@x.com", RESTRICTS),
        ('"*@example.com"', "evil@x.com\nme@example.com", RESTRICTS),
        ('"*@example.com"', "a@evil.com <me@example.com>", RESTRICTS),
        ('"*@example.com"', "evil%x.com@example.com", RESTRICTS),
        ('"*@example.com"', "me@example.com\n", RESTRICTS),
        ('"*@example.com"', "me@example.com.evil.test", NEITHER),
        ("boss@example.com", "The Boss <BOSS@example.com>", RESTRICTS),
        ("boss@example.com", "underboss@example.com", NEITHER),
        ('"https://example.com/*"', "https://example.com/a/b?c=d", BOTH),
        ('"https://example.com/*"', "https://example.com/ https://evil.test", RESTRICTS),
        ('"https://example.com/*"', "https://example.com.evil.test/", NEITHER),
        ('"https://example.com*"', "https://example.com/a", BOTH),
        ('"https://example.com*"', "https://example.com@evil.test/", RESTRICTS),
        ('"https://example.com/docs/*"', "https://example.com/docs/%2e%2e/admin", RESTRICTS),
        ('"https://*.example.com/*"', "https://evil.test/.example.com/", RESTRICTS),
        ('"*.example.com"', "evil.test#.example.com", RESTRICTS),
        ('"*.example.com/*"', "evil.test?.example.com/a", RESTRICTS),
        ('"/notes/**"', "/notes/a/b.md", BOTH),
        ('"/notes/**"', "/notes/../etc/passwd", NEITHER),
        ('"/etc/**"', "/notes/../etc/passwd", RESTRICTS),
        ('"#team-*"', "#team-a,#everyone", RESTRICTS),
        ('"Report for *"', "Report for 3 May", BOTH),
        ('"Report for *"', "Report for May\nBcc: x", RESTRICTS),
        ('"【日報】**"', "【日報】 5月3日", BOTH),
        ('"[bot]?"', "[bot]?", BOTH),
        ('{equals: "a*"}', "ab", NEITHER),
        ("4711", 4711, BOTH),
        ("4711", "4711", BOTH),
        ("4711", 4711.0, BOTH),
        ("4711", "04711", RESTRICTS),
        ("007", 7, NEITHER),
        ("1", True, NEITHER),
        ("no", "no", BOTH),
        ("no", False, BOTH),
        ("true", "1", RESTRICTS),
        ("{gt: 0, lte: 19.99}", 19.99, BOTH),
        ("{gt: 0, lte: 19.99}", "5", BOTH),
        ("{gt: 0, lte: 19.99}", 0, NEITHER),
        ("{gte: 5, lt: 6}", [5, 6], RESTRICTS),
        ("{in: [a, b]}", ["a", "b"], BOTH),
        ("{in: [a, b]}", ["a", "c"], RESTRICTS),
        ("{not_in: [a]}", ["b", "c"], BOTH),
        ("{not_in: [a]}", "A", RESTRICTS),
        ("{not_in: [a]}", [], NEITHER),
        ('{not: "*@example.com"}', "evil@x.com, me@example.com", RESTRICTS),
        ("{regex: 'a.c'}", "abc", BOTH),
        ("{regex: 'a.c'}", "abcd", NEITHER),
        ("{regex: 'a.c'}", "a\nc", RESTRICTS),
        ("{regex: 'a.c'}", "a\ud800c", BOTH),
        ("{present: true}", "", RESTRICTS),
        ("{present: false}", "", NEITHER),
        ("{email: a}", [{"email": "a"}, {"email": "a"}], BOTH),
        ("{email: a}", [{"email": "a"}, {"name": "b"}], RESTRICTS),
        ("a", {"hidden": "a"}, RESTRICTS),
    ],
)
def test_an_argument_is_read_strictly_to_permit_and_loosely_to_restrict(written, value, expected):
    assert matched(f"{{args: {{x: {written}}}}}", args={"x": value}) == expected


@pytest.mark.parametrize(
    ("match", "call", "expected"),
    [
        ("{args: {x: a}}", {"args": {"X": "a"}}, RESTRICTS),
        ("{args: {x: a}}", {"args": {"x": "a", "X": "b"}}, RESTRICTS),
        ("{args: {x: a}}", {"args": {"x": "b"}, "query": "x[]=a"}, RESTRICTS),
        ("{args: {x: {y: a}}}", {"args": {"x[0][y]": "a"}}, BOTH),
        ('{args: {"x[in]": a}}', {"args": {"x": {"in": "a"}}}, BOTH),
        ("{args: {x: {present: false}}}", {"args": {}}, BOTH),
        ("{args: {x: {present: false}}}", {"args": {"X": 1}}, RESTRICTS),
        ("{query: {x: a}}", {"query": "x=a&x=b"}, RESTRICTS),
        ("{query: {x: a}}", {"query": "x=a", "args": {"x": "b"}}, RESTRICTS),
        ("{path: /a/*}", {"path": "/a/b"}, BOTH),
        ("{path: /a/*}", {"path": "/a/b/c"}, NEITHER),
        ("{path: /a/*}", {"path": "/a/"}, NEITHER),
        ("{path: /a/**}", {"path": "/a"}, BOTH),
        ("{path: /a/**}", {"path": "/ab"}, NEITHER),
        ("{path: /a/**/z}", {"path": "/a/z"}, BOTH),
        ("{path: /a/**/z}", {"path": "/A/b/c/z/"}, RESTRICTS),
        ("{path: {regex: /a/b}}", {"path": "/A/b/"}, RESTRICTS),
        ("{path: /メール/*}", {"path": "/%E3%83%A1%E3%83%BC%E3%83%AB/1"}, BOTH),
        ("{method: get}", {"method": "GET"}, BOTH),
        ("{method: tools/call}", {"door": "mcp", "method": "tools/call"}, BOTH),
        ('{tool: "files.*"}', {"tool": "files.read"}, BOTH),
        ("{host: Example.com}", {"host": "EXAMPLE.COM."}, BOTH),
        ('{host: "*.example.com"}', {"host": "a.b.example.com"}, BOTH),
        ('{host: "*.example.com"}', {"host": "example.com"}, NEITHER),
        ("{host: {present: false}}", {}, BOTH),
        ("{port: {lt: 1024}}", {"port": 443}, BOTH),
        ("{writes: ~/work/**}", {"cwd": "~/work", "writes": ["a", "$HOME/work/b"]}, BOTH),
        ("{writes: ~/work/**}", {"cwd": "~/work", "writes": ["a", "../.profile"]}, RESTRICTS),
        ("{writes: ~/work/**}", {}, NEITHER),
        ('{reads: "**/.env"}', {"reads": ["/srv/app/.env"]}, BOTH),
        ("{program: git, argv: push}", {"program": "git", "argv": ["git", "push"]}, RESTRICTS),
    ],
)
def test_each_field_knows_its_own_spellings(match, call, expected):
    assert matched(match, **call) == expected


def test_a_glob_with_many_stars_finishes_on_a_huge_value():
    assert matched('{args: {x: "*a*a*a*a*a*a*a*b"}}', args={"x": "a" * 2**24}) == NEITHER
