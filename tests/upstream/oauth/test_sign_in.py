"""The settings, discovery and the browser's answer, with no gateway."""

import asyncio
import json

import pytest

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.state.settings import Upstream, load_settings, load_upstream
from gateway.upstream.oauth.discovery import Discovery, is_no_deeper
from gateway.upstream.oauth.sign_in import SignIn
from tests.rig.certificates import Authority, TlsUpstream
from tests.upstream.oauth.oauth_kit import (
    CLIENT_SECRET,
    ISSUER_METADATA,
    RESOURCE_METADATA,
    Provider,
    query_of,
    visit,
)

API, SERVER = {"url": "https://api.example"}, {"mcp": {"url": "https://api.example/mcp"}}
CLIENT = {"token_url": "https://id.example/token", "client_id": "ours"}


@pytest.fixture
def provider(upstream):
    return Provider(upstream)


def home_with(folder, **upstreams):
    Home(folder).settings.write_text(json.dumps({"upstreams": upstreams}))
    return Home(folder)


def sign_in(upstream, consent):
    """Returns the row, and the link's parameters."""
    links = []
    row = SignIn("notes", upstream, lambda link: (links.append(link), visit(consent(link))), print).run()
    return row, query_of(links[0])


def discovered(provider, **oauth):
    return Upstream(mcp={"url": f"{provider.url}/mcp?key=1"}, headers={"X-Key": "ours"}, oauth=oauth or True)


@pytest.mark.parametrize(
    ("upstream", "cause"),
    [
        (API | {"oauth": True}, "only an MCP server"),
        ({"mcp": {"command": ["server"]}, "oauth": True}, "a command"),
        (SERVER | {"oauth": "perhaps"}, "expected"),
        (
            SERVER | {"oauth": {"client_id": "ours", "client_secret": "s3cr3t"}},
            "`client_secret` needs `token_url`, and `authorize_url`",
        ),
        (SERVER | {"oauth": True, "headers": {"Authorization": "Bearer x"}}, "both"),
        (API | {"oauth": {"token_url": CLIENT["token_url"]}}, "needs `client_id`"),
        (API | {"oauth": CLIENT}, "`authorize_url`, `refresh_token` or `client_secret`"),
        (API | {"oauth": CLIENT | {"token_url": "https://a:b@id.example", "client_secret": "s"}}, "no user"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, upstream, cause):
    with pytest.raises(ExplainedError, match=cause):
        load_settings(home_with(tmp_path, notes=upstream))


def test_one_upstream_loads_without_the_variables_of_the_others(tmp_path):
    notes = API | {"oauth": CLIENT | {"client_secret": "opensesame", "refresh_token": "plain-words"}}
    home = home_with(tmp_path, notes=notes, other={"url": "${NOT_SET}"}, off=SERVER | {"oauth": False})
    assert load_upstream(home, "notes").credentials() == {"opensesame", "plain-words"}
    assert load_upstream(home, "off").oauth is load_upstream(home, "missing") is None


def test_an_mcp_server_is_discovered_and_a_client_is_registered(provider, upstream):
    provider.documents[ISSUER_METADATA]["scopes_supported"] = ["offline_access", "admin"]
    row, asked = sign_in(discovered(provider), provider.consent)
    assert (row.client_id, row.resource) == ("registered", f"{provider.url}/mcp") and row.access_token
    assert (asked["scope"], asked["prompt"], asked["resource"]) == (
        "notes offline_access",
        "consent",
        row.resource,
    )
    [registration] = [json.loads(each.body) for each in upstream.seen if each.target == "/register"]
    assert registration["redirect_uris"] == [asked["redirect_uri"]]
    assert [each.target for each in upstream.seen if "x-key" in each.headers] == ["/mcp?key=1"]


def test_the_challenge_names_the_metadata_and_the_scopes(provider, upstream):
    challenge = f'Bearer error="invalid_token", resource_metadata="{provider.url}/moved", scope="a b"'
    upstream.on("/mcp")(lambda handler: handler.reply(b"", 401, {"www-authenticate": challenge}))
    upstream.on("/moved")(lambda handler: handler.reply(b"", 302, {"location": RESOURCE_METADATA}))
    assert asyncio.run(Discovery(discovered(provider)).find()).scopes == ["a", "b"]
    assert asyncio.run(Discovery(discovered(provider, scopes=["c"])).find()).scopes == ["c"]


@pytest.mark.parametrize(
    "path", ["/.well-known/openid-configuration/tenant", "/tenant/.well-known/openid-configuration"]
)
def test_an_openid_provider_is_found_too(provider, upstream, path):
    metadata, provider.documents[ISSUER_METADATA] = provider.documents[ISSUER_METADATA], {}
    upstream.on(path)(lambda handler: handler.reply(metadata))
    assert asyncio.run(Discovery(discovered(provider)).find()).token_url == f"{provider.url}/token"


def test_a_server_of_the_first_revision_with_oauth_is_its_own_issuer(provider, upstream):
    metadata = provider.documents[ISSUER_METADATA] | {"issuer": provider.url}
    provider.documents[RESOURCE_METADATA] = {}
    upstream.on("/.well-known/oauth-authorization-server")(lambda handler: handler.reply(metadata))
    row, _ = sign_in(discovered(provider, client_id="registered"), provider.consent)
    assert row.access_token in provider.access and "/register" not in [each.target for each in upstream.seen]


@pytest.mark.parametrize(
    ("document", "field", "value", "cause"),
    [
        (RESOURCE_METADATA, "resource", "https://bank.example/mcp", "not its URL"),
        (RESOURCE_METADATA, "resource", "{url}/m", "not its URL"),
        (RESOURCE_METADATA, "resource", None, "no metadata"),
        (ISSUER_METADATA, "issuer", "https://bank.example", "another issuer"),
        (ISSUER_METADATA, "code_challenge_methods_supported", "plain", "PKCE"),
        (ISSUER_METADATA, "authorization_endpoint", "javascript:alert(1)", "must be an https"),
        (ISSUER_METADATA, "token_endpoint", "http://id.example/token", "must be an https"),
        (ISSUER_METADATA, "token_endpoint", 7, "must be an https"),
        (ISSUER_METADATA, "registration_endpoint", None, r'(?s)not let clients register.*scopes: \["notes"'),
    ],
)
def test_metadata_that_misleads_ends_the_login_before_any_link(provider, document, field, value, cause):
    provider.documents[document][field] = value.format(url=provider.url) if isinstance(value, str) else value
    if value is None:
        del provider.documents[document][field]
    with pytest.raises(ExplainedError, match=cause):
        sign_in(discovered(provider), pytest.fail)


@pytest.mark.parametrize(
    ("named", "server", "may"),
    [
        (["1.2.3.4"], ["127.0.0.1"], True),
        (["10.0.0.7"], ["10.0.0.5"], True),
        (["10.0.0.7"], ["1.2.3.4"], False),
        (["1.2.3.5", "::ffff:127.0.0.1"], ["10.0.0.5"], False),
        (["10.0.0.7"], ["1.2.3.4", "10.0.0.5"], False),
        (["169.254.0.1"], ["127.0.0.1"], False),
        (["0.0.0.0"], ["127.0.0.1"], False),
    ],
)
def test_metadata_leads_no_deeper_into_the_network_than_its_server_is(named, server, may):
    assert is_no_deeper(named, server) is may


def test_a_private_authority_holds_for_the_login_and_tls_is_never_left(tmp_path, upstream):
    secure = TlsUpstream(Authority(tmp_path))
    try:
        provider, server = Provider(secure), {"mcp": {"url": f"{secure.url}/mcp"}, "oauth": True}
        home = home_with(tmp_path, notes=server | {"ca": "ca.pem"}, unknown=server)
        assert sign_in(load_upstream(home, "notes"), provider.consent)[0].access_token in provider.access
        with pytest.raises(ExplainedError, match="certificate"):
            sign_in(load_upstream(home, "unknown"), pytest.fail)
        provider.documents[RESOURCE_METADATA]["authorization_servers"] = [upstream.url]
        with pytest.raises(ExplainedError, match="must be an https"):
            sign_in(load_upstream(home, "notes"), pytest.fail)
        assert not upstream.seen
    finally:
        secure.close()


@pytest.mark.parametrize("more", [{}, {"iss": "https://bank.example"}])
def test_a_code_from_another_issuer_is_not_handed_over(provider, more):
    provider.documents[ISSUER_METADATA]["authorization_response_iss_parameter_supported"] = not more
    with pytest.raises(ExplainedError, match="did not come from"):
        sign_in(discovered(provider), lambda link: provider.consent(link, **more))
    assert not provider.requests


def test_the_configured_link_keeps_its_parameters_and_only_its_own_answer_counts(provider):
    more = {
        "authorize_url": "https://id.example/auth?access_type=offline",
        "redirect_url": "http://localhost",
    }

    def consent(link):
        answer = provider.consent(link).replace("localhost", "127.0.0.1")
        assert visit(answer.replace("state=", "state=x")).status_code == 400
        return answer

    row, asked = sign_in(Upstream(**API, oauth=provider.settings(**more)), consent)
    assert asked["access_type"] == "offline" and "resource" not in asked and row.client_secret is None
    assert asked["redirect_uri"].removeprefix("http://localhost:").isdigit()


def test_a_refusal_is_quoted_without_the_secrets_that_it_repeats(provider):
    upstream = Upstream(**API, oauth=provider.settings(authorize_url="https://id.example/auth"))
    with pytest.raises(ExplainedError, match="declined: access_denied: No"):
        sign_in(upstream, lambda link: provider.consent(link, error="access_denied", error_description="No"))
    with pytest.raises(ExplainedError, match="invalid_grant") as refused:
        sign_in(upstream, lambda link: provider.consent(link).replace("code=", "code=x"))
    sent = provider.requests[-1]
    assert not any(
        each in str(refused.value) for each in (CLIENT_SECRET, sent["code"], sent["code_verifier"])
    )
