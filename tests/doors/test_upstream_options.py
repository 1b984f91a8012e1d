"""An upstream's `ca` and `encoded_slashes`."""

from contextlib import closing

import pytest

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.settings import load_settings
from tests.rig import Gateway, refusal
from tests.rig.certificates import Authority, TlsUpstream

POLICY = """\
version: 1
actions:
  - {id: read, class: read, match: {method: GET, path: [/pages/*, /projects/*, /projects/*/issues]}}
  - {id: find, class: read, match: {tool: [tracker.find, public-tracker.find]}}
  - id: publish
    class: outbound
    match: {method: POST, path: /projects/*/publish}
    content: [{when: {path: "/projects/{id}/publish"}, get: "/projects/{id}"}]
deny:
  - {id: payroll, match: {path: /projects/acme%2fpayroll/**}}
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def lasting_upstream(authority):
    with closing(TlsUpstream(authority)) as upstream:
        yield upstream


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_upstream, authority):
    url, stranger = lasting_upstream.url, Authority(authority.file.parent, "stranger")
    settings = f"""\
wait: 0s
upstreams:
  wiki: {{url: "{url}", ca: {authority.file}}}
  pinned: {{url: "{url}", ca: {authority.server_file}}}
  forge: {{url: "{url}/api", ca: {authority.file}, encoded_slashes: true}}
  tracker: {{mcp: {{url: "{url}/mcp"}}, ca: {authority.file}}}
  public-tracker: {{mcp: {{url: "{url}/mcp"}}}}
  public: {{url: "{url}"}}
  stranger: {{url: "{url}", ca: {stranger.file}}}
  misnamed: {{url: "{url.replace("127.0.0.1", "localhost")}", ca: {authority.file}}}
"""
    with closing(Gateway(tmp_path_factory.mktemp("home"), settings, POLICY)) as gateway:
        yield gateway.start()


def test_a_private_authority_counts_only_for_its_upstream_and_its_names(agent, upstream):
    assert [agent.get(f"/proxy/{name}/pages/1").status_code for name in ("wiki", "pinned")] == [200, 200]
    # The connection that `wiki` has left open must not serve the others.
    for name in ("public", "stranger", "misnamed"):
        reply = agent.get(f"/proxy/{name}/pages/1")
        assert refusal(reply) == (502, "upstream_unreachable")
        assert "certificate" in reply.json()["detail"]
    assert len(upstream.seen) == 2


def test_it_counts_for_an_mcp_server_too(agent, upstream):
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
    accept = {"accept": "application/json, text/event-stream"}

    agent.post("/mcp/public-tracker", json=opening, headers=accept)
    assert upstream.seen == []
    agent.post("/mcp/tracker", json=opening, headers=accept)
    assert {seen.target for seen in upstream.seen} == {"/mcp"}


def settings_with(folder, upstream):
    Home(folder).settings.write_text(f"wait: 0s\nupstreams:\n  wiki: {upstream}\n")
    return load_settings(Home(folder))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_found_from_the_home_and_read_as_people_save_it(tmp_path, authority, encoding):
    text = f"# Főtanúsítvány\n{authority.file.read_text()}\n"
    (tmp_path / "our ca.pem").write_text(text, encoding, newline="\r\n")
    wiki = settings_with(tmp_path, '{url: "https://wiki.example", ca: our ca.pem}').upstreams["wiki"]
    assert [each["subject"] for each in wiki.tls.get_ca_certs()] == [((("commonName", "ca"),),)]


@pytest.mark.parametrize(
    ("upstream", "cause"),
    [
        ('{url: "https://a.example", ca: missing.pem}', "cannot read"),
        ('{url: "https://a.example", ca: ""}', "cannot read"),
        ('{url: "https://a.example", ca: gateway.yaml}', "no certificate in PEM form"),
        ('{url: "https://a.example", ca: damaged.pem}', "damaged"),
        ("{mcp: {command: [server]}, ca: damaged.pem}", "`ca` goes with a URL"),
        ('{mcp: {url: "https://a.example"}, encoded_slashes: true}', "`encoded_slashes` goes with `url`"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, upstream, cause):
    (tmp_path / "damaged.pem").write_text("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    with pytest.raises(DocumentError) as caught:
        settings_with(tmp_path, upstream)
    [problem] = caught.value.problems
    assert problem.line == 3
    assert cause in problem.cause


def test_an_encoded_slash_is_part_of_its_segment(gateway, agent, upstream):
    next_page = f"{upstream.url}/api/projects/acme%2Fsite/issues?page=2"
    upstream.on("/api/projects/acme%2Fcaf%C3%A9/issues")(
        lambda it: it.reply(headers={"link": f"<{next_page}>"})
    )

    reply = agent.get("/proxy/forge/projects/acme%2fcaf%c3%a9/issues")

    assert reply.headers["link"] == f"<{gateway.agent_url}/proxy/forge/projects/acme%2Fsite/issues?page=2>"
    assert gateway.records(kind="call", agent=agent.name)[0]["path"] == "/projects/acme%2Fcafé/issues"
    for path in ("/projects/acme/site/issues", "/projects%2Facme", "/projects/Acme%2FPayroll/issues"):
        assert refusal(agent.get(f"/proxy/forge{path}")) == (403, "denied")
    assert refusal(agent.get("/proxy/wiki/projects/acme%2Fsite")) == (400, "bad_path")
    assert len(upstream.seen) == 1


@pytest.mark.parametrize(
    "name", ["a%2F..%2Fb", "..%2Fb", "a%2F%2e%2e", "a%2F.;x", "a%252Fb", "a%5Cb", "a%%2Fb"]
)
def test_nothing_else_can_hide_beside_one(agent, upstream, name):
    assert agent.get(f"/proxy/forge/projects/{name}").status_code == 400
    assert upstream.seen == []


def test_an_approval_and_its_content_keep_the_slash(gateway, agent, upstream):
    approval = gateway.approve(agent.post("/proxy/forge/projects/acme%2Fsite/publish"))

    assert agent.post(f"/v1/approvals/{approval}/run").status_code == 200
    assert {(seen.method, seen.target) for seen in upstream.seen} == {
        ("GET", "/api/projects/acme%2Fsite"),
        ("POST", "/api/projects/acme%2Fsite/publish"),
    }
