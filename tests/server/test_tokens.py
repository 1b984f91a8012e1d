"""Who may do what on which listener."""

import base64
import hashlib
import hmac
import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from jose import jwt

from tests.rig import eventually, refusal
from tests.rig.mail import MAIL


def _part(value):
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _forged(gateway, header, sign=lambda signed: b""):
    real = gateway.operator.token
    signed = f"{_part({**jwt.get_unverified_header(real), **header})}.{real.split('.')[1]}"
    return f"{signed}.{_part(sign(signed.encode()))}"


def _signed_with_the_public_key(gateway, _agent):
    with closing(sqlite3.connect(gateway.home.database)) as database:
        [(public,)] = database.execute("select public_key from keys where name = 'owner'")
    return _forged(
        gateway, {"alg": "HS256"}, lambda signed: hmac.digest(public.encode(), signed, hashlib.sha256)
    )


def _signed_by_a_stranger(gateway, _agent):
    real, stranger = gateway.operator.token, ec.generate_private_key(ec.SECP256R1())
    return jwt.encode(jwt.get_unverified_claims(real), stranger, "ES256", jwt.get_unverified_header(real))


def _promoted(_gateway, agent):
    header, _, signature = agent.token.split(".")
    return f"{header}.{_part({**jwt.get_unverified_claims(agent.token), 'role': 'operator'})}.{signature}"


def _revoked(gateway, _agent):
    token = gateway.issue("deputy", "operator")
    assert gateway.client(gateway.operator_url, token).get("/v1/kill").status_code == 200
    assert gateway.command("token", "revoke", "deputy", token=token).returncode == 0
    return token


IMPOSTORS = {
    "agent": (lambda gateway, agent: agent.token, 403),
    "channel": (lambda gateway, agent: gateway.issue("chat", "channel"), 403),
    "warden": (lambda gateway, agent: gateway.issue("host", "warden"), 403),
    "none": (lambda gateway, agent: None, 401),
    "noise": (lambda gateway, agent: "a.b.c", 401),
    "expired": (lambda gateway, agent: gateway.issue("former", "operator", timedelta(seconds=-1)), 401),
    "revoked": (_revoked, 401),
    "unsigned": (lambda gateway, agent: _forged(gateway, {"alg": "none"}), 401),
    "signature removed": (lambda gateway, agent: _forged(gateway, {}), 401),
    "odd key id": (lambda gateway, agent: _forged(gateway, {"kid": ["x"]}), 401),
    "signed with the public key": (_signed_with_the_public_key, 401),
    "signed by a stranger": (_signed_by_a_stranger, 401),
    "promoted": (_promoted, 401),
}


@pytest.mark.parametrize("who", IMPOSTORS)
def test_only_an_operator_can_approve_kill_or_resume(gateway, agent, who):
    make, status = IMPOSTORS[who]
    approval_id = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    impostor = gateway.client(gateway.operator_url, make(gateway, agent))
    before = gateway.operator.get("/v1/kill").json()

    assert impostor.post(f"/v1/approvals/{approval_id}/approve").status_code == status
    assert impostor.post("/v1/kill", json={"stage": 3}).status_code == status
    assert impostor.post("/v1/resume").status_code == status
    assert impostor.get("/v1/approvals").status_code == status
    assert [card["id"] for card in gateway.cards(agent)] == [approval_id]
    assert gateway.operator.get("/v1/kill").json() == before
    if who == "warden":  # or the kills of later tests would wait for it
        assert gateway.command("token", "revoke", "host", token=gateway.operator.token).returncode == 0


def test_an_agents_token_at_the_operators_listener_is_reported(gateway, agent):
    gateway.client(gateway.operator_url, agent.token).get("/v1/approvals")
    eventually(lambda: [alert for alert in gateway.alerts("guard_touched") if alert["agent"] == agent.name])


def test_no_operator_power_exists_on_the_agent_listener(gateway, agent):
    approval_id = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    for client in (agent, gateway.client(gateway.agent_url, gateway.operator.token)):
        for path in ("/v1/kill", "/v1/resume", f"/v1/approvals/{approval_id}/approve"):
            assert refusal(client.post(path, json={"stage": 3})) == (404, "not_found")


def test_only_an_agents_token_makes_calls(gateway, upstream):
    assert refusal(gateway.client(gateway.agent_url, None).get("/proxy/mail/messages")) == (
        401,
        "unauthenticated",
    )
    operator = gateway.client(gateway.agent_url, gateway.operator.token)
    assert refusal(operator.get("/proxy/mail/messages")) == (403, "forbidden")
    assert upstream.seen == []


def test_a_tool_may_send_its_token_where_it_used_to_send_its_key(gateway, agent, upstream):
    tool = gateway.client(gateway.agent_url, None)
    for options in (
        {"headers": {"x-api-key": agent.token}},
        {"auth": (agent.token, "")},
        {"auth": ("api", agent.token)},
    ):
        assert tool.get("/proxy/mail/messages", **options).status_code == 200
    assert agent.token not in str(upstream.seen)


def test_a_token_in_use_stops_working_when_it_expires(gateway):
    agent = gateway.client(gateway.agent_url, gateway.issue("brief", "agent", timedelta(seconds=3)))
    assert agent.get("/proxy/mail/messages").status_code == 200
    eventually(lambda: agent.get("/v1/approvals/none").status_code == 401)


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"host": "rebound.example:8471"}, "bad_host"),
        ({"host": "127.0.0.1.rebound.example"}, "bad_host"),
        ({"origin": "https://page.example"}, "bad_origin"),
        ({"origin": "http://127.0.0.1:1"}, "bad_origin"),
        ({"origin": "null"}, "bad_origin"),
    ],
)
def test_a_web_page_cannot_reach_either_listener(gateway, agent, headers, code):
    assert refusal(agent.get("/proxy/mail/messages", headers=headers)) == (403, code)
    assert refusal(gateway.operator.post("/v1/kill", json={"stage": 3}, headers=headers)) == (403, code)


def test_a_listed_name_and_the_listeners_own_origin_are_accepted(own_gateway):
    gateway = own_gateway("listen: {names: [Gate.example]}")
    headers = {"host": "gate.example", "origin": "https://gate.example"}
    assert gateway.operator.get("/v1/kill", headers=headers).status_code == 200


def test_the_home_holds_no_token_and_is_the_owners_alone(gateway, agent):
    agent.post("/v1/calls", json={"tool": "take_note", "args": {"text": f"my token is {agent.token}"}})
    for path in [gateway.home.root, *gateway.home.root.rglob("*")]:
        assert path.stat().st_mode & 0o077 == 0, path
        if path.is_file():
            assert not any(
                token.encode() in path.read_bytes() for token in (agent.token, gateway.operator.token)
            )
