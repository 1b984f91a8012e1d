"""Our parsers, on sound input that has been damaged. Each refuses in its own terms, or keeps its promise."""

import email
import json
import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from yarl import URL

from gateway.base.call import Call, Conversation
from gateway.base.origin import Origin
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.hooks.request import Unreadable, read_hook
from gateway.doors.proxy.destination import Destination, split_url
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.transcripts import Transcripts
from gateway.log import display, encoding
from gateway.policy import decide, load_policy
from gateway.policy.globs import Kind, compile_globs, folding
from gateway.upstream.http import multipart
from gateway.upstream.http.urls import Target, encode_pairs
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import SseParser
from tests.faults.effort import examples

fuzz = examples(80)

AWKWARD = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#$%&'()*,-./0:;=?@[\\]`{|}~\x7f\x80\xff"),
    *b"%00 %25 %2e %2F %c0%af .. // \\u0000 \\ud800 1e999 NaN null [] {} xn-- 0x ${ $( $' <<".split(),
    *(char.encode() for char in "\ufeff\u2028\u202e\u00ad。／İß²😀"),
    *(b"9" * 5000, b"[" * 2000, b"1e-" + b"9" * 30, b"\r\n"),
]
ODD_VALUES = [
    None,
    True,
    -1,
    10**30,
    1e999,
    "",
    "\0",
    "\ud800",
    "x" * 300,
    [],
    [None],
    [[]],
    {},
    {"type": []},
]


@st.composite
def damaged(draw, *samples):
    """One of the samples, with a few stretches replaced."""
    data = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 3))):
        at, cut = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 0, 1, 3, 12]))
        data = data[:at] + draw(st.sampled_from(AWKWARD) | st.binary(max_size=2)) + data[at + cut :]
    return data


@st.composite
def misshapen(draw, value):
    """The value, with something of another type in one place."""
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 7)) == 7:
        return draw(st.sampled_from(ODD_VALUES))
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[key] = draw(misshapen(value[key]))
    return changed


def damaged_json(*values):
    wrong_shape = st.sampled_from(values).flatmap(misshapen).map(lambda value: json.dumps(value).encode())
    return wrong_shape | damaged(*(json.dumps(value, ensure_ascii=False).encode() for value in values))


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    file = tmp_path_factory.mktemp("fuzz") / "policy.yaml"
    file.write_text("version: 1\ninclude: [coding, secretary]\nagent_home: /home/a\nworkspace: [/w]\n")
    return load_policy(file)


@fuzz
@given(damaged_json({"to": ["a@b.example", "請求書"], "n": [1, 2.5, 12345678901.25, 1e22], "o": {"k": None}}))
def test_json_that_is_accepted_means_what_it_means_to_another_parser(content):
    with suppress(Problem):
        value = strict_json.loads(content)
        assert value == json.loads(content)
        assert json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode()) == value
        assert json.dumps(strict_json.exact(content))


@fuzz
@given(damaged(b"/a/b%20c/d.e", b"/%E8%AB%8B/x;v=1/"), damaged(b"a=1&b=%26+x&a&c="))
def test_a_target_is_forwarded_as_it_was_judged(path, query):
    try:
        target = Target.parse(b"/" + path, query)
    except Problem:
        return
    sent_path, sent_query = target.encoded_path, encode_pairs(target.query)
    assert Target.parse(sent_path.encode(), sent_query.encode()) == target
    assert unquote(sent_path) == target.path
    assert not {".", ".."} & set(target.path.split("/"))
    assert parse_qsl(sent_query, keep_blank_values=True) == [
        (name, text or "") for name, text in target.query
    ]


FORM = (
    b'--b\r\nContent-Disposition: form-data; name="to"\r\n\r\nme\r\n'
    b'--b\r\nContent-Disposition: form-data; name=f; filename="a.txt"\r\nContent-Type: text/plain\r\n\r\n'
    b"one\r\n--two\r\n--b--\r\n"
)


@fuzz
@given(damaged(FORM), st.just(b"b") | damaged(b"b"))
def test_a_form_is_forwarded_with_the_parts_that_were_judged(content, boundary):
    try:
        parts = multipart.parse(content, boundary.decode("latin-1"))
    except Problem:
        return
    content_type, sent = multipart.encode(parts)
    assert multipart.parse(sent, content_type.partition("=")[2]) == parts
    as_mail = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + sent)
    assert not parts or len(as_mail.get_payload()) == len(parts)


@fuzz
@given(damaged(b"Example.com.:8080/a?b", b"[::ffff:10.0.0.1]:1/", b"0x7f.1", "例え.jp:443".encode()))
def test_a_destination_has_one_spelling(rest):
    try:
        destination, _, _ = split_url(b"http://" + rest)
    except Problem:
        return
    assert Destination.parse(destination.authority.encode(), 80) == destination
    dialled = URL(f"http://{destination.authority}/", encoded=True)
    assert (dialled.raw_host, dialled.port) == (destination.host, destination.port)


CALL = {"name": "send", "arguments": {"n": 1.10}, "_meta": {"progressToken": 1}}
STATELESS = {**CALL, "_meta": {wire.VERSION_KEY: wire.STATELESS_VERSION}}
MIRRORS = {"mcp-protocol-version": wire.STATELESS_VERSION, "mcp-method": "tools/call", "mcp-name": "send"}


@fuzz
@given(
    damaged_json(*(wire.request(1, "tools/call", each) for each in (CALL, STATELESS)), wire.result("a", {})),
    st.sampled_from([{}, MIRRORS])
    | damaged(b"=?base64?c2VuZA==?=").map(lambda name: MIRRORS | {"mcp-name": name.decode("latin-1")}),
)
def test_an_mcp_message_is_forwarded_as_it_was_judged(content, headers):
    with suppress(Problem):
        message = Message.parse(content, headers)
        assert json.loads(message.content) == json.loads(wire.encode(message.editable())) == message.value
        assert message.params == (message.value.get("params") or {})


@fuzz
@given(damaged(b": hi\r\nid: 4\rretry: 20\ndata: a\r\ndata:b\r\n\r\ndata: c\n\n"), st.integers(1, 9))
def test_events_do_not_depend_on_how_the_stream_is_cut(stream, size):
    whole, cut = SseParser(2**20), SseParser(2**20)
    pieces = [event for at in range(0, len(stream), size) for event in cut.feed(stream[at : at + size])]
    assert (pieces, cut.last_id, cut.retry) == (whole.feed(stream), whole.last_id, whole.retry)


def texts(*samples):
    return damaged(*(sample.encode() for sample in samples)).map(lambda data: data.decode(errors="replace"))


@fuzz
@given(
    texts("/a/**/b*", "**/.env", "a/**", "*@x.example", "https://*.x.example/*", "mail.*"),
    st.sampled_from(Kind),
    st.just("") | texts("a", "a/b"),
)
@example("/home/**/.env", Kind.TEXT, "")
@example("**/.env", Kind.TEXT, "")
@example("keys/**", Kind.TEXT, "")
def test_a_glob_that_permits_never_matches_more_than_when_it_restricts(glob, kind, filling):
    stars = r"\*+" if filling else r"/\*\*|\*\*/|\*"
    text = re.sub(stars, lambda _: filling, glob)
    # Where outer spaces, `..` or `;parameters` are dropped, it is another text that is restricted.
    assume(all(folding(kind, False)(each).casefold() == each.casefold() for each in (glob, text)))
    strictly, loosely = (compile_globs([glob], kind, strict) for strict in (True, False))
    assert loosely(text) or not strictly(text)


LINES = (
    """cat "$HOME"/a\\ b{1,2} ~/x $'\\x41\\u00e9' ${v:-d} > out 2>&1""",
    "cd src && for f in *.py; do sed -n 1,3p $(basename $f); done | head -{1..3}",
    "X=1 env -i sh -c 'git push' <<EOF\n`date` $((1+2))\nEOF",
    "curl -sXPOST --url=https://x.example:8/a -d @f; find . -exec rm {} +",
)


@fuzz
@given(texts(*LINES))
def test_any_shell_line_is_judged(policy, line):
    decision = decide(Call("Bash", "hook", args={"command": line}, cwd="/w"), policy)
    assert "builtin:error" not in decision.rules


TOOL = {"session_id": "s", "cwd": "/w", "tool_name": "Read", "tool_input": {"file_path": "a"}}
PAYLOADS = (
    {"hook_event_name": "PreToolUse", **TOOL},
    {"hook_event_name": "BeforeTool", **TOOL, "mcp_context": {"server_name": "m", "tool_name": "t"}},
    {
        "hook_event_name": "PostToolUse",
        **TOOL,
        "tool_response": {"llmContent": [{"type": "text", "text": "a"}]},
    },
)


@fuzz
@given(
    st.sampled_from(list(HARNESSES.values())), damaged_json(*PAYLOADS), st.just(b"") | damaged(b"\0a\0/w/a\0")
)
def test_a_hook_payload_is_refused_or_can_be_judged_and_recorded(policy, harness, payload, resolved):
    assert Unreadable.of(harness, payload + resolved).event in harness.events
    with suppress(Problem):
        hook = read_hook(harness, payload + resolved)
        call = hook.call(Conversation("ada", "s"))
        assert "builtin:error" not in decide(call, policy).rules
        assert encoding.encode([hook.payload.ref, hook.payload.failed, hook.payload.result_text])


AT = {"uuid": "u", "sessionId": "s", "timestamp": "2026-03-01T12:00:00Z"}
USE = {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": {"command": "send-keys 'a'"}}
RESULT = {"type": "tool_result", "tool_use_id": "t", "content": '{"answers": {"a": "b"}}'}
FUNCTION = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": "{}"}
RECORDS = (
    {**AT, "type": "assistant", "message": {"role": "assistant", "content": [USE]}},
    {**AT, "type": "user", "uuid": "v", "message": {"role": "user", "content": [RESULT]}},
    {**AT, "type": "queue-operation", "operation": "enqueue", "content": "hello"},
    {**AT, "type": "response_item", "payload": FUNCTION},
    {**AT, "type": "gemini", "id": "g", "content": "a", "toolCalls": [{"id": "c", "name": "ls", "args": {}}]},
    {"messages": [{"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "a"}]}]},
)


@fuzz
@given(st.lists(damaged_json(*RECORDS), min_size=1, max_size=4))
def test_no_transcript_stops_a_reader_or_proves_the_operator(tmp_path, lines):
    (file := tmp_path / "transcript.jsonl").write_bytes(b"\n".join([json.dumps(RECORDS[0]).encode(), *lines]))
    assert Origin.OPERATOR not in [getattr(event, "origin", None) for event in Transcripts([file])]


ENVELOPE = {"v": 1, "chain": "gateway", "seq": 1, "ts": "2026-03-01T12:00:00.000000Z", "prev": "0" * 64}


@fuzz
@given(damaged_json({**ENVELOPE, "kind": "call", "agent": "ada", "tool": "t", "args": {"a": [1.5, "請"]}}))
@example(json.dumps({**ENVELOPE, "kind": "result", "ms": float("nan")}).encode())
def test_a_line_that_passes_for_a_record_can_be_shown_and_exported(line):
    if found := encoding.parse(line):
        assert display.summary(found)
        assert display.csv_row(found)
        assert display.json_line(found).isprintable()
