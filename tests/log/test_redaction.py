"""Secrets go and prose stays. The keys here are fakes, put together so that scanners pass over them."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gateway.log import Redactor

FILLER = "a1B2c3D4e5" * 4
CARD = "4242" * 4
redactor = Redactor()


@pytest.mark.parametrize(
    "key",
    [
        "ey" + "JhbGciOiJFUzI1NiJ9.ey" + f"JzdWIiOiJhIn0.{FILLER}",
        "sk" + "-ant-api03-" + FILLER,
        "sk" + "_live_" + FILLER,
        "wh" + "sec_" + FILLER,
        "gh" + "p_" + FILLER,
        "github" + "_pat_" + FILLER,
        "xo" + "xb-1234-" + FILLER,
        "AK" + "IA" + FILLER[:16].upper(),
        "AI" + "za" + FILLER[:35],
        "ya" + "29." + FILLER,
        "123456789" + ":AA" + FILLER[:33],
    ],
    ids=lambda key: key[:4],
)
@pytest.mark.parametrize(
    "around", ["use {} today", "鍵は{}です", '{{"note":"first\\n{}"}}', "\ud800 {}"], ids=ascii
)
def test_a_key_is_known_by_its_shape(key, around):
    assert redactor.text(around.format(key)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "template, secret",
    [
        ("Authorization: Bearer {}\nAccept: */*", "letmein"),
        ("curl -H 'authorization: Basic {}' x", "dXNlcjpwYXNz"),
        ("send Bearer {} along", FILLER),
        ("postgres://app:{}@db:5432/main", "p@ss-word"),
        ("https://api.example/bot{}/send", "123456789" + ":AA" + FILLER[:33]),
        ("https://hooks.slack" + ".com/services/{}", "T00/B00/" + FILLER),
        ("/cb?page_token=p1&access_token={}&x=1", "abc"),
        ("export DB_PASSWORD={} && run", "swordfish"),
        ("password: {}", "hunter2"),
        ("api_key: {}", "swordfish"),
        ("login --password {} --verbose", "swordfish"),
        ("Set-Cookie: {}\r\nVary: *", "sid=1; theme=dark"),
        ('{{"client_secret": "{}", "id": 4}}', 'two \\" words'),
        ('{{"accessToken":"{}', "a reply that was cut short"),
        ('{{"password": {}}}', "123456"),
        ('{{"body":"{{\\"password\\":\\"{}\\"}}"}}', "nested"),
        ("{{'X-Api-Key': '{}'}}", "swordfish"),
        ('{{"card": {{"number": "{}"}}}}', CARD),
        ("card[number]={}&amount=5", CARD),
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(template, secret):
    assert redactor.text(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize("spell", [str, json.dumps, lambda pem: pem[:120]])
def test_a_private_key_goes_whole_escaped_or_cut_short(spell):
    private = ec.generate_private_key(ec.SECP256R1())
    pem = private.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()
    redacted = redactor.text(spell(pem) + ", and then prose")
    assert not any(line[:12] in redacted for line in pem.splitlines()[1:-1])
    assert redacted.endswith(", and then prose")


@pytest.mark.parametrize(
    "prose",
    [
        "The secret: start early. I forgot my password, so reset the token.",
        "Password: see the note that Aiko left.",
        "パスワードは変更しました。password: 金庫にあります",
        "He is the bearer of bad news, with a basic understanding of basic infrastructure-as-code.",
        "Authorization: pending",
        "a risk-assessment-of-the-whole-project and a task-management-system-overview",
        "https://example.com:8080/a@b and mailto:me@example.com at 12:30:45",
        'max_tokens=4096&page_token=abc123 {"nextPageToken": "CAE1", "token_id": "t1", "secret": null}',
        f"order {CARD}, tracking number: 1234567890123456",
        "if password == other: pass",
        "sha256 " + "9f86d081" * 8,
    ],
)
def test_prose_stays(prose):
    assert redactor.text(prose) == prose


def test_a_known_credential_goes_in_each_spelling():
    secret = 'pä ss/"w+rd?>>~'
    spellings = [secret, quote(secret), quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]]
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        spellings.append(encode(secret.encode()).decode().rstrip("="))
    known = Redactor([f"Bearer {secret}", "", "the"])
    assert {known.text(f"the <{spelling}>") for spelling in spellings} == {"the <[redacted]>"}


def test_values_go_by_their_keys_at_any_depth():
    kept = {
        "max_tokens": 5,
        "page_token": "p1",
        "token_id": "t1",
        "secret": False,
        "number": "12",
        "id": CARD,
    }
    value = {
        "user": [{"Password": "x", "apiKey": ["k"], "card": {"number": int(CARD), "cvc": "123"}}],
        "headers": [("authorization", "anything"), ("accept", "*/*")],
        "query": {"card[number]": (CARD,)},
    }
    gone = "[redacted]"
    assert redactor.value(value | kept) == kept | {
        "user": [{"Password": gone, "apiKey": gone, "card": {"number": gone, "cvc": gone}}],
        "headers": [["authorization", gone], ["accept", "*/*"]],
        "query": {"card[number]": [gone]},
    }


def test_keys_that_redact_alike_keep_their_values():
    assert redactor.value({"sk" + "-a" + FILLER: 1, "sk" + "-b" + FILLER: 2}) == {
        "[redacted]": 1,
        "[redacted]#1": 2,
    }


@pytest.mark.parametrize(
    "unit", ["ey" + "J-", "://a:", "password", "-----BEGIN PRIVATE" + " KEY-----", "--token"]
)
def test_a_megabyte_of_near_misses_comes_back_whole(unit):
    hostile = unit * (2**20 // len(unit))
    assert redactor.text(hostile + " , api_key=x1") == hostile + " , api_key=[redacted]"
