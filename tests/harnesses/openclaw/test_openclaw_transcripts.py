import json

from gateway.harnesses.events import Compaction, Text, ToolCall, ToolResult, Unread
from gateway.harnesses.transcripts import Transcripts


def test_a_session_tree_is_read_whole_and_its_user_is_not_taken_for_the_operator(tmp_path):
    call = {"type": "toolCall", "id": "c1", "name": "read", "arguments": {"path": "a"}}
    entries = [
        {"type": "model_change", "modelId": "m"},
        {"type": "message", "message": {"role": "user", "content": "Read it."}},
        {"type": "message", "message": {"role": "assistant", "content": [call]}},
        {"type": "message", "message": {"role": "toolResult", "toolCallId": "c1", "content": "Rent is due."}},
        {"type": "compaction", "summary": "It read a mail."},
        {"type": "message", "message": {"role": "novel"}},
    ]
    records = [{"type": "session", "id": "s1"}, *(each | {"id": f"e{n}"} for n, each in enumerate(entries))]
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))

    prompt, asked, result, summary, unknown = events = list(Transcripts([tmp_path]))

    assert list(map(type, events)) == [Text, ToolCall, ToolResult, Compaction, Unread]
    assert (prompt.origin, prompt.at.session, asked.args) == ("unverified", "s1", {"path": "a"})
    assert (result.tool, result.text, summary.summary) == ("read", "Rent is due.", "It read a mail.")
    assert unknown.why == "unknown role: novel"
