import base64
import html
import json
import random
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.base.credentials import PLACEHOLDER
from gateway.log import Redactor
from gateway.upstream.http.scrub import Scrubber

KEY = "a/b+c= <ü>&9x"


def streamed(scrubber, chunks):
    sent, held = b"", b""
    for chunk in chunks:
        ready, held = scrubber.so_far(held + chunk)
        sent += ready
    return sent + scrubber.whole(held)


def bytewise(content):
    return [bytes([byte]) for byte in content]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.lists(st.sampled_from([b"a", b"1", b"a1", b"a1a1", b"a1a1a1", b"c", b" ", b"%61", b"\\u0031", b"\0"]))
)
def test_no_way_of_cutting_a_stream_lets_a_secret_through(chunks):
    scrubber = Scrubber(["a1a1ac", "1a1a1a"])
    assert streamed(scrubber, chunks) == scrubber.whole(b"".join(chunks))


@pytest.mark.parametrize(
    "spelled",
    [
        KEY,
        quote(KEY),
        quote_plus(KEY).lower(),
        quote(quote(KEY, safe="")),
        json.dumps(KEY)[1:-1].replace("/", r"\/"),
        json.dumps(json.dumps(KEY)[1:-1])[1:-1],
        "".join(f"\\u{ord(char):04X}" for char in KEY),
        html.escape(KEY),
        "".join(f"&#x{ord(char):x};" for char in KEY),
        base64.b64encode(KEY.encode()).decode().rstrip("="),
    ],
)
def test_a_secret_is_found_in_each_spelling_whole_or_streamed(spelled):
    content, blanked = f"bad key: {spelled}.".encode(), f"bad key: {PLACEHOLDER}.".encode()
    assert Scrubber([KEY]).whole(content) == streamed(Scrubber([KEY]), bytewise(content)) == blanked


@pytest.mark.parametrize("key", ["key-7f3a9c", KEY, "swordfish"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "latin-1", "cp037"])
def test_a_reply_in_another_encoding_is_blanked_and_still_decodes(key, encoding):
    scrubber = Scrubber([key]).reading("cp037" if encoding == "cp037" else None)
    content = f"bad key: {key}.".encode(encoding)
    for blanked in (scrubber.whole(content), streamed(scrubber, bytewise(content))):
        assert blanked.decode(encoding) == f"bad key: {PLACEHOLDER}."


def test_only_the_possible_start_of_a_secret_is_held_back():
    scrubber = Scrubber(["key-7f3a9c"])
    assert scrubber.so_far(b"data: 1\n\n") == (b"data: 1\n\n", b"")
    assert scrubber.so_far(b"data: key-7") == (b"data: ", b"key-7")


def test_a_password_that_is_a_word_is_blanked_alone_but_not_in_names():
    scrubber = Scrubber(["calendar", "4711", "x9!"])
    names = b'{"calendar": "list_calendar_events get-calendar calendars", "n": [147112, 0.4711]}'
    assert scrubber.whole(names) == names
    said = r'{"error": "bob:calendar@db\ncalendar, x9!", "pin": 4711}'
    assert json.loads(scrubber.whole(said.encode())) == {
        "error": f"bob:{PLACEHOLDER}@db\n{PLACEHOLDER}, {PLACEHOLDER}",
        "pin": PLACEHOLDER,
    }


def test_a_new_credential_is_blanked_at_once_and_a_replaced_one_for_a_long_while():
    redactor = Redactor(["first-4f9a"])
    scrubber, text = Scrubber(redactor.secrets), "first-4f9a second-77c1"
    assert redactor.text(text) == "[redacted] second-77c1"

    redactor.secrets.hold("settings", ["second-77c1"])
    for number in range(40):
        redactor.secrets.hold("a login", [f"token-{number}-x"])

    assert redactor.text(text) == "[redacted] [redacted]"
    assert scrubber.whole(text.encode()) == f"{PLACEHOLDER} {PLACEHOLDER}".encode()
    assert redactor.text("token-0-x, token-20-x") == "token-0-x, [redacted]"


def long_token(seed):
    """Like a JWT, it begins as all the tokens of its issuer do."""
    return "eyJhbGciOiJSUzI1NiJ9" * 4 + "." + base64.b64encode(random.Random(seed).randbytes(1800)).decode()


@pytest.mark.parametrize(
    "spell", [str, quote_plus, lambda text: base64.b64encode(text.encode()).decode().rstrip("=")]
)
def test_tokens_of_thousands_of_characters_are_found_whole_or_streamed(spell):
    scrubber, other = Scrubber([long_token(seed) for seed in range(8)]), spell(long_token("not ours"))
    content = f'"{other}" "{spell(long_token(3))}"'.encode()
    pieces = [content[start : start + 37] for start in range(0, len(content), 37)]
    assert scrubber.whole(content) == streamed(scrubber, pieces) == f'"{other}" "{PLACEHOLDER}"'.encode()
