"""A page that was read with a blanked key cannot be saved over the real one."""

import base64
import json
import quopri
from contextlib import closing
from urllib.parse import quote

import pytest

from gateway.base.credentials import PLACEHOLDER
from tests.rig import Gateway, refusal
from tests.rig.mail import KEY, MAIL, POLICY

PAGE = f"Set-up notes\napi_key = {PLACEHOLDER}\n"


def test_a_page_with_a_blanked_key_is_not_saved_even_after_a_restart(own_gateway, upstream):
    upstream.on("/messages/1")(lambda request: request.reply({"text": f"key = {KEY}"}))
    gateway = own_gateway()
    with gateway.agent() as agent:
        page = agent.get("/proxy/mail/messages/1").json()
    gateway.stop()
    gateway.start()
    with gateway.agent() as agent:
        response = agent.put("/proxy/mail/drafts/1", json={"text": page["text"] + "\nmore"})

    assert refusal(response) == (403, "denied")
    assert "overwrite the real value" in response.json()["detail"]
    assert [seen.method for seen in upstream.seen] == ["GET"]


def raw(content, kind="application/octet-stream"):
    return {"content": content, "headers": {"content-type": kind}}


WRITES = {
    "form": {"data": {"text": PAGE}},
    "query": {"params": {"text": PAGE}},
    "text": raw(PAGE.encode(), "text/markdown"),
    "utf-16": raw(PAGE.encode("utf-16")),
    "large file": {"files": {"file": ("a.txt", b"\0" * 2**21 + PAGE.encode())}},
    "json in json": {"json": {"body": json.dumps({"text": PAGE})}},
    "percent-encoded": {"json": {"text": quote(PAGE)}},
    "quoted-printable": raw(quopri.encodestring(b"x" * 58 + PLACEHOLDER.encode()), "message/rfc822"),
    **{
        f"base64 after {lead}": {
            "json": {"content": base64.encodebytes(b"x" * lead + PAGE.encode()).decode()}
        }
        for lead in (18, 19, 20)
    },
}


@pytest.mark.parametrize("write", WRITES)
def test_the_placeholder_is_found_in_each_encoding_of_a_body(agent, upstream, write):
    response = agent.put("/proxy/mail/drafts/1", **WRITES[write])
    assert "overwrite the real value" in response.json()["detail"]
    assert upstream.seen == []


def test_a_tool_in_the_agents_process_is_refused_too(agent):
    response = agent.post("/v1/calls", json={"tool": "take_note", "args": {"text": PAGE}})
    assert refusal(response) == (403, "denied")


def test_the_operator_is_not_asked_about_such_a_call(gateway, agent):
    assert refusal(agent.post("/proxy/mail/send", json=MAIL | {"body": PAGE})) == (403, "denied")
    assert gateway.records(kind="approval", agent=agent.name) == []


def test_a_search_for_it_and_a_mention_of_redaction_pass(agent):
    assert agent.get("/proxy/mail/messages", params={"q": PLACEHOLDER}).status_code == 200
    assert agent.put("/proxy/mail/drafts/1", json={"text": "It said password=[redacted]."}).status_code == 200


def test_a_setting_whose_name_only_resembles_a_credentials_is_left_alone(tmp_path, upstream):
    headers = '{X-Service: "${OAUTH_SERVICE}", X-Login: "${DB_PASS}"}'
    settings = f'upstreams: {{mail: {{url: "{upstream.url}", headers: {headers}}}}}'
    upstream.on("/messages")(lambda request: request.reply({"error": "calendar refused x9!a"}))
    environment = {"OAUTH_SERVICE": "calendar", "DB_PASS": "x9!a"}
    with (
        closing(Gateway(tmp_path, settings, POLICY, environment).start()) as gateway,
        gateway.agent() as agent,
    ):
        assert agent.get("/proxy/mail/messages").json() == {"error": f"calendar refused {PLACEHOLDER}"}
        agent.post("/v1/calls", json={"tool": "take_note", "args": {"text": "calendar x9!a"}})
        assert gateway.records(tool="take_note")[0]["args"] == {"text": "calendar [redacted]"}


def test_a_harnesss_command_is_refused_through_its_hook(agent):
    call = {"tool_name": "Bash", "tool_input": {"command": f"echo '{PAGE}' > notes.md"}, "tool_use_id": "t1"}
    event = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": "/tmp/work", **call}
    answer = agent.post("/hooks/claude-code", json=event).json()["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    assert "overwrite the real value" in answer["permissionDecisionReason"]
