import json

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.policy import load_policy
from gateway.policy.packs import SHIPPED
from tests.policy.policy_kit import EXAMPLE

SCHEMA = json.loads((SHIPPED / "policy.schema.json").read_text())
SHIPPED_FILES = sorted(file for file in SHIPPED.rglob("*.yaml") if file.parent.name not in ("known", "packs"))


@pytest.fixture
def run(tmp_path):
    def run(*arguments, stdin=b""):
        done = CliRunner().invoke(
            app, ["policy", *map(str, arguments)], stdin, {"ANCHORGATE_HOME": str(tmp_path)}
        )
        return done.exit_code, done.stdout, done.stderr

    return run


def test_check_reports_a_valid_policy(run):
    code, out, _ = run("check", "--policy", EXAMPLE, "--json")
    assert (code, json.loads(out)["ok"], json.loads(out)["hash"]) == (0, True, load_policy(EXAMPLE).hash)


def test_check_reads_the_home_and_names_file_line_and_cause(run, tmp_path):
    file, cause = tmp_path / "policy.yaml", "denny: unknown key; did you mean `deny`?"
    file.write_text("version: 1\ndenny: []\n")
    assert run("check") == (1, "", f"{file}:2: {cause}\n")
    code, out, _ = run("check", file, "--json")
    assert (code, json.loads(out)["problems"]) == (1, [{"file": str(file), "line": 2, "cause": cause}])


def test_explain_answers_each_call_and_exits_0_whatever_the_verdicts(run, tmp_path):
    calls = [
        {"tool": "mail", "method": "get", "path": "/messages?q=請求書", "note": "ignored"},
        {
            "tool": "mail",
            "method": "POST",
            "path": "/send",
            "args": {"to": "me@example.com"},
            "query": "cc=x",
        },
        {"tool": "mail", "method": "GET", "path": "/messages/..%2Fsend"},
        {"tool": "read_email", "args": {"save_to": str(tmp_path / "state.db")}},
    ]
    stdin = "\r\n\r\n".join(json.dumps(call, ensure_ascii=False) for call in calls).encode("utf-8-sig")
    code, out, _ = run("explain", "--policy", EXAMPLE, "--json", stdin=stdin)
    answers = [json.loads(line) for line in out.splitlines()]
    assert code == 0
    assert list(answers[0]) == ["verdict", "classes", "rules", "reason"]
    assert [(answer["verdict"], answer["rules"]) for answer in answers] == [
        ("allow", ["mail-read"]),
        ("approve", ["mail-send"]),
        ("deny", ["builtin:ambiguous-path"]),
        ("deny", ["builtin:gateway-files", "tool-read"]),
    ]


def test_explain_keeps_lines_paired_when_one_is_malformed(run):
    lines = [b"{", b"{}", b"[]", b'{"tool": "a", "tool": "b"}', b"\xff", b'{"tool": "read_email"}']
    code, out, _ = run("explain", "--policy", "secretary", stdin=b"\n".join(lines))
    assert code == 1
    assert [line.split()[0] for line in out.splitlines()] == ["deny"] * 5 + ["allow"]
    assert out.splitlines()[1] == "deny    Line 2 is not a call: `tool` is missing"


def test_the_shipped_schema_is_the_one_that_the_model_gives(run):
    assert json.loads(run("schema")[1]) == SCHEMA, (
        "run: anchorgate policy schema > policies/policy.schema.json"
    )


@pytest.mark.parametrize("file", [EXAMPLE, *SHIPPED_FILES], ids=lambda file: file.name)
def test_an_editor_accepts_the_shipped_policies(file):
    assert list(jsonschema.Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(file.read_text()))) == []


@pytest.mark.parametrize(
    ("match", "valid"),
    [
        ("{port: 443, args: {id: [4711, true], a: {b: {lte: 5}}}}", True),
        ("{metod: GET}", False),
        ("{args: {a: {lte: [5]}}}", False),
        ("{}", False),
    ],
)
def test_an_editor_checks_inside_a_match(match, valid):
    policy = yaml.safe_load(f"deny: [{{id: 1, match: {match}}}]")
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(policy) is valid


def test_every_shipped_action_has_an_example():
    actions = [each for file in SHIPPED_FILES for each in yaml.safe_load(file.read_text()).get("actions", [])]
    assert actions
    assert [action["id"] for action in actions if "examples" not in action] == []
