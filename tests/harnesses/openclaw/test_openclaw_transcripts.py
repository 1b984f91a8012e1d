import json

from gateway.harnesses.events import Compaction, Text, ToolCall, ToolResult, Unread
from gateway.harnesses.transcripts import Reader, Transcripts, needed_a_hook


def read(tmp_path, *entries):
    """As one of the JSONL files of its older releases."""
    entries = [each if "type" in each else {"type": "message", "message": each} for each in entries]
    records = [{"type": "session", "id": "s1"}, *(each | {"id": f"e{n}"} for n, each in enumerate(entries))]
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return list(Transcripts([tmp_path]))


def call(name, **arguments):
    return {
        "role": "assistant",
        "content": [{"type": "toolCall", "id": "c1", "name": name, "arguments": arguments}],
    }


def result(text, **more):
    return {"role": "toolResult", "toolCallId": "c1", "content": text, **more}


def test_an_older_session_is_read_whole(tmp_path):
    prompt, asked, answer, summary, unknown = events = read(
        tmp_path,
        {"type": "model_change", "modelId": "m"},
        {"role": "user", "content": "Read it."},
        call("read", path="a"),
        result("Rent is due."),
        {"role": "assistant", "provider": "openclaw", "content": "A copy of what was delivered."},
        {"type": "compaction", "summary": "It read a mail."},
        {"role": "novel"},
    )

    assert list(map(type, events)) == [Text, ToolCall, ToolResult, Compaction, Unread]
    assert (prompt.at.session, asked.args) == ("s1", {"path": "a"})
    assert (answer.tool, answer.text, summary.summary) == ("read", "Rent is due.", "It read a mail.")
    assert unknown.why == "unknown role: novel"


def test_no_prompt_is_taken_for_a_persons(tmp_path):
    marks = [
        {},
        {"__openclaw": {"senderId": "1", "senderIsOwner": True}},
        {"__openclaw": {"senderId": "2", "senderIsOwner": False}},
        {"provenance": {"kind": "internal_system"}},
        {"provenance": {"kind": "internal_system"}, "content": "[OpenClaw cron wake]"},
        {"provenance": {"kind": "inter_session"}},
    ]
    prompts = read(tmp_path, *({"role": "user", "content": "Yes"} | each for each in marks))
    origins = ["unverified", "unverified", "external", "unverified", "harness", "agent"]
    assert [each.origin for each in prompts] == origins


def test_a_wrapped_call_is_read_as_the_plugin_reports_it(tmp_path):
    inner = {
        "toolCallId": "inner",
        "toolName": "Mail__listAll",
        "input": {"a": 1},
        "result": {"content": "Two"},
    }
    asked, answer = read(
        tmp_path,
        call("tool_call", id="Mail__listAll"),
        {"role": "custom", "customType": "openclaw.nested-tool.v1", "details": inner},
        result('{"result": "Two"}', toolName="tool_call"),
    )
    assert (asked.ref, asked.tool, asked.args, answer.text) == (
        "inner",
        "mcp__mail__listall",
        {"a": 1},
        "Two",
    )


def test_a_script_is_not_taken_for_a_shell_line(tmp_path):
    [asked] = read(tmp_path, call("exec", code="return 1"))
    assert asked.tool == "code_mode_script"


def test_a_command_that_failed_has_run_and_one_that_was_refused_has_not(tmp_path):
    failed = result("No such file", isError=True, details={"exitCode": 1})
    assert needed_a_hook(*read(tmp_path, call("exec", command="cat a"), failed))

    asked, refused = read(
        tmp_path, call("exec", command="rm a"), result("Anchorgate: No.", details={"status": "blocked"})
    )
    assert refused.origin == "gateway" and not needed_a_hook(asked, refused)


def test_a_wrapped_result_is_not_passed_on_before_the_plugin_has_had_its_turn():
    inner = {
        "toolCallId": "inner",
        "parentToolCallId": "c1",
        "toolName": "read",
        "result": {"content": "Two"},
    }
    stored = [
        {"role": "custom", "customType": "openclaw.nested-tool.v1", "details": inner},
        result("Another call's", toolCallId="c2", toolName="tool_call"),
        result("Two", toolName="tool_call"),
    ]
    reader = Reader("file")
    entries = (
        {"type": "message", "id": n, "parentId": None, "message": it} for n, it in enumerate(stored, 1)
    )
    assert [list(map(type, reader.feed(each, 1))) for each in entries] == [[ToolCall], [], [ToolResult]]
