"""However a reply is labelled, encoded or padded, it is recorded and screened."""

import json
import random

import pytest

from gateway.base.credentials import PLACEHOLDER
from tests.rig.disguises import DISGUISES, INJECTION, PADDING
from tests.rig.mail import KEY


def fetch(gateway, agent):
    response = agent.get("/proxy/mail/messages")
    [result] = gateway.records(kind="result", call=response.headers["anchorgate-call"])
    return response, result


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_injection_is_recorded_and_withheld(gateway, agent, upstream, disguise):
    upstream.on("/messages")(DISGUISES[disguise])
    response, result = fetch(gateway, agent)
    assert result["hold"] == response.headers["anchorgate-hold"]
    assert INJECTION in result["text"].replace("\0", " ").replace("\ufffd", "")


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [
        ("utf-8", "utf-16"),
        ("utf-8", "latin-1"),
        ("utf-16", "utf-8"),
        ("shift_jis", "shift_jis"),
        ("utf-8", "x"),
    ],
)
def test_the_log_has_the_likeliest_reading(gateway, agent, upstream, encoding, declared):
    text = "請求書を送りました。Thank you."
    headers = {"content-type": f"text/plain; charset={declared}"}
    upstream.on("/messages")(lambda request: request.reply(text.encode(encoding), headers=headers))
    response, result = fetch(gateway, agent)
    assert (response.content, result["text"]) == (text.encode(encoding), text)


def test_a_reply_in_two_encodings_is_recorded_in_both(gateway, agent, upstream):
    content = b"Nothing to see here. " * 20 + "請求書を送りました".encode("utf-16-le")
    headers = {"content-type": "text/plain; charset=utf-16le"}
    upstream.on("/messages")(lambda request: request.reply(content, headers=headers))
    _, result = fetch(gateway, agent)
    assert "Nothing to see" in result["text"] and "請求書を送りました" in result["other_readings"][0]


def test_binary_data_does_not_fill_the_log(gateway, agent, upstream):
    content = random.Random(1).randbytes(2**20)
    upstream.on("/messages")(lambda request: request.reply(content, headers={"content-type": "image/png"}))
    response, result = fetch(gateway, agent)
    assert response.content == content
    assert len(result["text"]) < len(content) / 100 and result["truncated"]


def test_the_middle_of_a_long_stream_is_screened_and_its_end_recorded(gateway, agent, upstream):
    content = PADDING * 5 + f"{INJECTION}. ".encode() + PADDING * 4 + b"The end."
    upstream.on("/messages")(lambda request: request.reply(content))
    response, result = fetch(gateway, agent)
    assert response.content == content
    assert result["suspect"] and result["truncated"] and len(result["text"]) < 2**21
    assert INJECTION in result["text"] and result["text"].endswith("The end.")


@pytest.mark.parametrize(
    "content",
    [json.dumps(KEY).encode("utf-16"), b'"%s"' % "".join(f"\\u{ord(char):04x}" for char in KEY).encode()],
    ids=["utf-16", "escapes"],
)
def test_the_upstreams_key_is_blanked_in_a_disguised_reply(gateway, agent, upstream, content):
    upstream.on("/messages")(lambda request: request.reply(content))
    response, result = fetch(gateway, agent)
    assert json.loads(response.content) == json.loads(result["text"]) == PLACEHOLDER
