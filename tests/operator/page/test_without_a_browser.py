"""What the page is made of: the layout of a call, comparing, marking, paging and signing in."""

import re
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gateway.base.home import Home
from gateway.base.invisible_chars import spelled_out
from gateway.diagnosis.provenance.history import History
from gateway.log import Log
from gateway.operator.comparing import compare
from gateway.operator.page import sign_in
from gateway.operator.page.render import TEMPLATES
from gateway.warden.settings import BUILT_IN_STEPS
from tests.rig import Gateway, mail, refusal

# A family, a heart, a keycap, two flags, a skin tone, and an emoji that is newer than Python.
EMOJI = (
    "\U0001f468\u200d\U0001f469\u200d\U0001f467 \u2764\ufe0f 1\ufe0f\u20e3 \U0001f3f3\ufe0f\u200d\U0001f308 "
    "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f "
    "\U0001f647\U0001f3fd\u200d\u2640\ufe0f \U0001fae9"
)


def test_every_built_in_step_of_a_kill_has_a_label():
    labelled = re.findall(r'"(\w+)": _\(', (TEMPLATES / "kill.html").read_text().partition("set labels")[2])
    of_sandboxes = {"sandbox", "outside"}  # A warden's own commands may have these names.
    assert {*labelled, "host"} == {*BUILT_IN_STEPS, *of_sandboxes}  # `host` is shown as a notice


@pytest.mark.parametrize("length", [30, 30_000])
def test_a_comparison_loses_nothing_of_either_side(length):
    old, new = ([str(number * step % 101) for number in range(length)] for step in (3, 7))
    runs = compare(old, new)
    assert [word for change, run in runs if change != "added" for word in run] == old
    assert [word for change, run in runs if change != "removed" for word in run] == new


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("bob@ex\u0430mple.com", "bob@ex?mple.com"),
        ("https://\u0430\u0440\u0440.com/", "https://???.com/"),
        ("a\u3164b\u202e\xa0", "a?b??"),
        ("a\r\nb\rc", "a\r\nb?c"),
        (EMOJI, EMOJI),
        (
            "a\u200db \U0001f469\u200d\u200d\U0001f4bb \u2764\ufe0f\ufe0f",
            "a?b \U0001f469??\U0001f4bb \u2764\ufe0f?",
        ),
        ("\U0001f3f4\U000e0070\U000e0061\U000e0079\U000e007f", "\U0001f3f4????"),
        ("Привет, Bob. 請求書 café", "Привет, Bob. 請求書 café"),
    ],
)
def test_what_would_be_missed_or_mistaken_is_spelled_out(text, shown):
    assert spelled_out(text, lambda _: "?") == shown


def test_a_link_expires():
    now = 0
    links = sign_in.Links(lambda: now)
    codes = links.make("token"), links.make("token")
    assert links.redeem(codes[0]) == "token"
    now = 301
    assert links.redeem(codes[1]) is None


def test_paging_skips_nothing_while_the_index_catches_up_and_a_settled_prompt_is_real_input(tmp_path):
    history, now = History(home := Home(tmp_path)), datetime.now(UTC)
    said = {"kind": "text", "agent": "a", "said_at": (now - timedelta(hours=1)).isoformat()}
    with Log(home.log, "gateway", home.log_key) as log:
        log.write(*({**said, "role": "output", "origin": "agent", "text": str(n)} for n in range(7)))
        log.write({**said, "role": "prompt", "origin": "unverified", "id": "p", "text": "7"})
        log.write({"kind": "text", "settles": "p", "origin": "terminal"}, {**said, "agent": "b", "text": "x"})
    seen, cursor = history.timeline("a", None, None, 3)
    while cursor:
        history.catch_up(4)
        items, cursor = history.timeline("a", None, cursor, 3)
        seen += items
    assert [item["text"] for item in seen] == list("76543210")
    slots = history.activity("a", now, timedelta(hours=6)).slots
    assert [(each.input, each.unverified, each.own) for each in slots if each.own] == [(1, 0, 7)]


def test_with_tls_the_command_still_works_and_the_cookie_is_secure(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=gate.example")
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    gateway = Gateway(
        tmp_path / "home", "listen: {operator_tls: {certificate: c.pem, key: k.pem}}", mail.POLICY
    )
    refused = gateway.command("serve", "--agent-port", 0, "--operator-port", 0, "--proxy-port", 0)
    assert refused.returncode == 1 and "listen.operator_tls" in refused.stderr
    (gateway.home.root / "c.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (gateway.home.root / "k.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    trust = ssl.create_default_context(cafile=gateway.home.root / "c.pem")
    trust.check_hostname = False
    try:
        gateway.start()
        url, _, code = gateway.command("open", token=gateway.operator.token).stdout.strip().partition("#")
        assert url.startswith("https://")
        reply = httpx.post(
            url, data={"code": code}, headers={"hx-request": "true"}, verify=trust, trust_env=False
        )
        assert "Secure" in reply.headers["set-cookie"]
    finally:
        gateway.close()


def test_a_plain_form_post_is_refused(gateway):
    posted = gateway.client(gateway.operator_url, None).post("/kill", data={"stage": 3})
    assert refusal(posted) == (403, "bad_origin")
    assert gateway.operator.get("/v1/kill").json()["stage"] == 0
