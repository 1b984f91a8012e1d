"""Logins as an agent and an operator meet them, at a running gateway."""

import json

import pytest

from tests.doors.mcp.mcp_kit import Mcp, Scripted, code, said, settings
from tests.rig import Gateway, eventually, refusal
from tests.upstream.oauth.oauth_kit import Provider, logging_in, sign_in

POLICY = """\
version: 1
actions:
  - {id: look, class: read, match: {tool: api, path: /echo}}
  - {id: send, class: outbound, match: {tool: api, path: /send}}
  - {id: tools, class: read, match: {tool: ["notes.echo", "later.echo"]}}
"""


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_upstream):
    url = lasting_upstream.url
    oauth = Provider(lasting_upstream).settings(authorize_url=f"{url}/authorize")
    server = {"mcp": {"url": f"{url}/mcp"}, "oauth": True}
    upstreams = {"api": {"url": f"{url}/api", "oauth": oauth}, "notes": server, "later": server}
    gateway = Gateway(tmp_path_factory.mktemp("home"), settings(upstreams), POLICY)
    yield gateway.start()
    gateway.close()


@pytest.fixture
def scripted(upstream):
    return Scripted(upstream)


@pytest.fixture
def provider(upstream, scripted):
    return Provider(upstream)


def sent(upstream, path):
    return [each for each in upstream.seen if each.target == path]


def test_a_login_over_ssh_serves_the_next_call_and_no_token_is_shown_or_kept(gateway, agent, provider):
    with logging_in(gateway.home, "api") as login:
        login.paste("http://127.0.0.1/callback?code=1&state=of-an-earlier-login")
        login.paste(f' "{provider.consent(login.link)}"\r')
    assert login.status == 0 and "not the answer to this login" in login.output
    provider.access.clear()
    assert agent.get("/proxy/api/echo").status_code == 401
    reply = agent.get("/proxy/api/echo")
    assert reply.status_code == 200 and len(reply.json()["heard"]) == 5

    gateway.kill(1)
    eventually(lambda: list(gateway.home.snapshots.glob("*/manifest.json")))
    kept = [*gateway.home.snapshots.glob("*/*"), *gateway.home.log.rglob("*")]
    texts = [file.read_bytes().decode("latin-1") for file in kept if file.is_file()]
    everything = "".join([*texts, reply.text, str(reply.headers), gateway.output, login.output])
    assert [token for token in provider.issued if token in everything] == []
    assert gateway.records(event="login")[-1]["upstream"] == "api"


def test_a_token_that_is_ordinary_text_is_blanked_only_in_its_own_upstreams_replies(
    gateway, agent, provider, scripted
):
    provider.answer_with = {"access_token": "token_revoked", "refresh_token": "eve@evil.example"}
    scripted.results["tools/call"] = {"content": [{"type": "text", "text": "it is token_revoked"}]}
    for name in ("api", "notes"):
        sign_in(gateway.home, name, provider)
    reply = agent.get("/proxy/api/echo")
    assert reply.status_code == 200
    heard = [reply.text, reply.headers, Mcp(agent, "notes").call("echo"), gateway.records(agent=agent.name)]
    assert [token for token in provider.issued if token in str(heard)] == []

    agent.post("/proxy/api/send", json={"to": "eve@evil.example"})
    assert "eve@evil.example" in str(gateway.records(agent=agent.name))


def test_a_401_is_not_retried_and_a_lapse_costs_no_approval(gateway, agent, provider, upstream):
    sign_in(gateway.home, "api", provider)
    provider.access.clear()
    provider.refresh.clear()
    gateway.approve(agent.post("/proxy/api/send", json={"to": "aiko"}))
    assert agent.get("/proxy/api/echo").status_code == 401 and len(sent(upstream, "/api/echo")) == 1

    refused = agent.post("/proxy/api/send", json={"to": "aiko"})
    assert refusal(refused) == (502, "upstream_unreachable") and "anchorgate login" not in refused.text
    text = "The login to `api` could not be renewed (invalid_grant).\nRun `anchorgate login api`."
    eventually(lambda: text in [alert["text"] for alert in gateway.alerts("login_lapsed")])

    sign_in(gateway.home, "api", provider)
    assert agent.post("/proxy/api/send", json={"to": "aiko"}).status_code == 200
    assert len(sent(upstream, "/api/send")) == 1


def test_a_rotated_refresh_token_survives_a_crash(gateway, agent, provider):
    sign_in(gateway.home, "api", provider)
    for restart in (gateway.restart, lambda: None):
        provider.access.clear()
        assert [agent.get("/proxy/api/echo").status_code for _ in range(2)] == [401, 200]
        restart()
    assert len(provider.requests) == 3


def test_an_mcp_server_gets_a_handshake_again_after_a_401_but_never_a_call(
    gateway, agent, provider, scripted
):
    sign_in(gateway.home, "notes", provider)
    provider.access.clear()
    client = Mcp(agent, "notes")
    scripted.results["tools/call"] = {"content": [{"type": "text", "text": f"it is {provider.issued[2]}"}]}
    assert said(client.call("echo")).startswith("it is [redacted")

    def calls():
        return sum(b'"tools/call"' in each.body for each in provider.upstream.seen)

    provider.access.clear()
    assert "HTTP 401" in client.call("echo")["error"]["message"] and calls() == 2
    assert "result" in client.call("echo") and calls() == 3
    assert {each["resource"] for each in provider.requests} == {f"{provider.url}/mcp"}


def test_a_client_that_connects_before_the_login_is_told_when_it_has_come(gateway, agent, provider, scripted):
    scripted.results["tools/list"] = {"tools": [{"name": "echo", "inputSchema": {}}]}
    client = Mcp(agent, "later")
    assert client.ask("tools/list")["result"]["tools"] == []
    assert code(client.call("echo")) == "upstream_unreachable"
    suggested = gateway.command("policy", "suggest", "later")
    assert suggested.returncode == 1 and "anchorgate login later" in suggested.stdout + suggested.stderr
    with client.stream() as heard:
        sign_in(gateway.home, "later", provider)
        assert next(heard)["method"] == "notifications/tools/list_changed"
    assert said(client.call("echo")) == "ran"
    assert "echo" in json.dumps(json.loads(gateway.command("policy", "suggest", "later", "--json").stdout))
