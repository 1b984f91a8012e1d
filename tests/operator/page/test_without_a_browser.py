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
from gateway.operator.comparing import can_show, compare
from gateway.operator.page import sign_in
from gateway.operator.page.call_layout import Line, lay_out
from gateway.operator.page.render import TEMPLATES
from gateway.warden.settings import BUILT_IN_STEPS
from tests.rig import Gateway, mail, refusal


def test_every_built_in_step_of_a_kill_has_a_label():
    labelled = re.findall(r'"(\w+)": _\(', (TEMPLATES / "kill.html").read_text().partition("set labels")[2])
    assert {*labelled, "host"} == set(BUILT_IN_STEPS)  # `host` is shown as a notice


@pytest.mark.parametrize(
    "args",
    [
        {"To": "V1", "to": ["V2", {"name": "V3"}], "subject": "V4", "body": "V5", "text": "V6", "bcc": "V7"},
        {"command": "V1", "cmd": "V2", "description": "V3", "env": {"A": "V4"}},
        {"command": ["V1", "V2"]},
        {"file_path": "V1", "old_string": "V2", "new_string": "V3", "content": "V4"},
        {"file_path": "V1", "content": "V2"},
        {"command": "*** Begin Patch\n-V1\n+V2\n V3"},
        ["V1", {"a": "V2"}],
    ],
)
def test_no_shape_loses_a_value(args):
    call = {"tool": "t", "door": "hook", "args": args, "query": {"q": ["V8"]}, "headers": {"x": "V9"}}
    call["hosts"] = ["V0"]
    assert sorted(re.findall(r"V\d", repr(lay_out(call)))) == sorted(re.findall(r"V\d", repr(call)))


def test_an_edit_is_a_diff_and_a_binary_body_cannot_be_shown():
    edit = lay_out({"tool": "Edit", "args": {"old_string": "a\nb", "new_string": "a\nc"}})
    assert edit.diff == [Line("same", "a"), Line("removed", "b"), Line("added", "c")]
    assert not can_show({"tool": "files", "body": {"bytes": 3}})
    assert lay_out({"tool": "files", "args": {"f": {"filename": "a.pdf", "sha256": "0"}}}).has_unseen_files


def test_a_patchs_orders_stand_apart_and_a_proxied_call_is_headed_by_its_host():
    patch = lay_out(
        {"tool": "t", "args": {"input": "*** Begin Patch\n *** Delete File: a\n*** Delete File: a"}}
    )
    assert [line.change for line in patch.diff] == ["order", "same", "order"]
    call = {
        "tool": "net",
        "door": "proxy",
        "method": "PUT",
        "host": "files.example",
        "port": 80,
        "path": "/up",
    }
    assert lay_out(call).target == "net PUT files.example:80/up"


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
        ("Привет, Bob. 請求書 café", "Привет, Bob. 請求書 café"),
    ],
)
def test_what_would_be_missed_or_mistaken_is_spelled_out(text, shown):
    assert spelled_out(text, lambda _: "?") == shown


def test_a_link_expires_and_so_does_a_session_however_often_it_is_used():
    now = 0
    signed_in = sign_in.Sessions(lambda: now)
    code, (key, cookie) = signed_in.new_link("token"), signed_in.begin("token")
    now = 301
    assert (signed_in.redeem(code), signed_in.token_of(key, [cookie])) == (None, "token")
    now = sign_in.SESSION_SECONDS + 1
    assert signed_in.token_of(key, [cookie]) is None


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
