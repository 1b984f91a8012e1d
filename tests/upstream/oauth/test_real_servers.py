"""`anchorgate login` at authorization servers that others wrote: oidc-provider, and the MCP SDK's own."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from gateway.state.database import open_database
from gateway.state.logins import LoginStore, login_id
from gateway.state.settings import load_upstream
from gateway.state.tables import now
from tests.doors.mcp.mcp_kit import Mcp, said, settings
from tests.rig import Gateway, eventually, refusal
from tests.rig.mcp_programs import node_program, serving
from tests.rig.sandbox import needs_sandbox, private_network
from tests.upstream.oauth.oauth_kit import CLIENT_SECRET, logging_in

pytestmark = needs_sandbox

SDK_SERVER = (
    "/mnt/tools/node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js"
)
OIDC = "http://127.0.0.1:3005"
POLICY = 'version: 1\nactions: [{id: all, class: read, match: {tool: [profile, "demo.*"]}}]'
UPSTREAMS = {
    "demo": {"mcp": {"url": "http://localhost:3000/mcp"}, "oauth": True},
    "profile": {
        "url": OIDC,
        "oauth": {
            "authorize_url": f"{OIDC}/auth?prompt=consent",
            "token_url": f"{OIDC}/token",
            "client_id": "ours",
            "client_secret": CLIENT_SECRET,
            "scopes": ["openid", "offline_access"],
        },
    },
}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    script = shutil.copy(Path(__file__).with_name("oidc_server.cjs"), folder)
    with (
        private_network(),
        serving(node_program(folder, script, 3005, CLIENT_SECRET), 3005),
        serving(node_program(folder, SDK_SERVER, "--oauth", "--oauth-strict"), 3000),
    ):
        gateway = Gateway(tmp_path_factory.mktemp("home"), settings(UPSTREAMS), POLICY)
        yield gateway.start()
        gateway.close()


def browse(gateway, name, *forms):
    with (
        logging_in(gateway.home, name) as login,
        httpx.Client(trust_env=False, follow_redirects=True) as browser,
    ):
        page = browser.get(login.link)
        for form in forms:
            page = browser.post(page.url, data=form)
        assert "Close this page" in page.text
    assert login.status == 0, login.output
    return login.output


def expire(gateway, name):
    """Returns the stored login."""
    with closing(open_database(gateway.home)) as database:
        store = LoginStore(database, gateway.home.logins_stamp)
        row = store.find(login_id(name, load_upstream(gateway.home, name)))
        row.expires_at = now()
        store.sign_in(row)
    return row


def test_a_login_at_oidc_provider_lasts_through_rotations_and_a_crash_until_it_is_revoked(gateway, agent):
    browse(gateway, "profile", {"prompt": "login", "login": "aiko", "password": "any"}, {"prompt": "consent"})
    refresh_tokens = set()
    for restart in (gateway.restart, lambda: None):
        refresh_tokens.add(expire(gateway, "profile").refresh_token)
        with ThreadPoolExecutor(20) as pool:
            replies = list(pool.map(agent.get, ["/proxy/profile/me"] * 20))
        assert [reply.json() for reply in replies] == [{"sub": "aiko"}] * 20
        restart()
    refresh_tokens.add(latest := expire(gateway, "profile").refresh_token)
    assert len(refresh_tokens) == 3

    revocation = {"token": latest, "client_id": "ours", "client_secret": CLIENT_SECRET}
    httpx.post(f"{OIDC}/token/revocation", data=revocation, trust_env=False).raise_for_status()
    assert refusal(agent.get("/proxy/profile/me")) == (502, "upstream_unreachable")
    assert "`anchorgate login profile`" in eventually(lambda: gateway.alerts("login_lapsed"))[0]["text"]


def test_the_mcp_sdks_server_is_discovered_and_takes_a_token_that_is_meant_for_it(gateway, agent):
    assert "gave no refresh token" in browse(gateway, "demo")
    assert (
        said(Mcp(agent, "demo").ask("tools/call", name="greet", arguments={"name": "Aiko"})) == "Hello, Aiko!"
    )
    assert "greet" in gateway.command("policy", "suggest", "demo", "--json").stdout
