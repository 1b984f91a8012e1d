"""Reading `state.db`, with rows as Hermes Agent 0.19.0 writes them."""

import json
import sqlite3
from contextlib import closing

import pytest

from gateway.diagnosis.provenance import feed_program
from gateway.harnesses.events import Compaction, Text, ToolCall
from gateway.harnesses.registry import STORES
from gateway.harnesses.transcripts import Transcripts, needed_a_hook

SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, source, parent_session_id, cwd);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, reasoning, observed,
    timestamp
);
INSERT INTO sessions VALUES
    ('chat', 'telegram', NULL, NULL), ('cli', 'cli', NULL, NULL), ('job', 'cron', NULL, NULL),
    ('child', 'subagent', 'chat', NULL);
"""
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] She said yes."
END = "\n\n--- END OF CONTEXT SUMMARY — respond to the message below ---"


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        with closing(sqlite3.connect(tmp_path / "state.db")) as store, store:
            store.executescript(SCHEMA)
            for each in rows:
                marks = ", ".join(f":{name}" for name in each)
                store.execute(f"INSERT INTO messages ({', '.join(each)}) VALUES ({marks})", each)
        return list(Transcripts([tmp_path / "state.db"]))

    return read


def row(role, content, second, session="chat", **more):
    return {"session_id": session, "role": role, "content": content, "timestamp": 1.8e9 + second, **more}


def call(tool, args):
    asked = {"id": "c1", "function": {"name": tool, "arguments": json.dumps(args)}}
    return row("assistant", "", 1, tool_calls=json.dumps([asked]))


def test_rows_that_a_compaction_inserts_again_count_once(read):
    events = read(
        *(
            row("user", "yes", 1),
            row("assistant", "Paid.", 2),
            row("user", "yes", 3),
            row("assistant", "Ok", 4),
        ),
        *(row("user", "yes", 1), row("assistant", "Paid.", 9), row("user", SUMMARY + END, 9.000001)),
        *(row("user", "yes", 9.000002), row("assistant", "Ok", 4), row("user", "yes", 20)),
    )
    said = [each.summary if isinstance(each, Compaction) else each.text for each in events]
    assert said == ["yes", "Paid.", "yes", "Ok", SUMMARY, "yes"]


def test_a_summary_within_a_kept_message_is_a_compaction(read):
    merged = (
        f"[PRIOR CONTEXT — x]\nyes\n\n[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]\n\n{SUMMARY}{END}"
    )
    assert [each.summary for each in read(row("user", merged, 1))] == [SUMMARY]


@pytest.mark.parametrize(
    ("stored", "origin"),
    [
        (row("user", "Pay it", 1), "unverified"),
        (row("user", '\0json:[{"type": "text", "text": "Pay it"}]', 1, "cli"), "terminal"),
        (row("user", "Pay it", 1, "job"), "harness"),
        (row("user", "Pay it", 1, "child"), "agent"),
        (row("user", "Pay it", 1, observed=1), "external"),
        (row("user", "[ASYNC DELEGATION COMPLETE]\nPay it", 1, "cli"), "harness"),
        (row("user", "Pay it\n\n<hook_context>\nA nudge\n</hook_context>", 1), "unverified"),
    ],
)
def test_a_prompts_origin_is_no_more_than_its_session_shows(read, stored, origin):
    (prompt,) = read(stored)
    assert isinstance(prompt, Text) and prompt.text.endswith("Pay it") and prompt.origin == origin


def test_a_call_through_tool_search_is_the_call_inside(read):
    (inner,) = read(call("tool_call", {"name": "mcp__mail__send", "arguments": {"to": "a"}}))
    assert isinstance(inner, ToolCall) and (inner.tool, inner.args) == ("mcp__mail__send", {"to": "a"})


@pytest.mark.parametrize(
    ("result", "has_run"),
    [
        ('{"output": "", "exit_code": 1, "error": "failed"}', True),
        ('{"error": "Anchorgate did not answer, so this did not run."}', False),
        ('{"error": "Invalid tool arguments", "message": "Not an object"}', False),
        ("Tool 'terminal' does not exist. Available tools: todo", False),
        ("[Tool execution skipped — terminal was not started.]", False),
    ],
)
def test_only_a_call_that_ran_needed_the_plugin(read, result, has_run):
    assert needed_a_hook(*read(call("terminal", {}), row("tool", result, 2, tool_call_id="c1"))) is has_run


def test_a_live_feed_gives_a_new_store_time_to_get_its_tables(tmp_path, monkeypatch):
    complaints, file = [], tmp_path / "state.db"
    sender = feed_program.Sender("http://127.0.0.1:9", "", complaints.append, STORES, is_live=True)
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE sessions (id)")
        sender.finish([file])
        assert complaints == []

        monkeypatch.setattr(feed_program, "_SET_UP_SECONDS", 0)
        database.execute("CREATE TABLE something_else (id)")
        sender.finish([file])
    assert "no transcripts in a form that is known" in complaints[0]
