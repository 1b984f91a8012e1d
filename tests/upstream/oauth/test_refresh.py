"""Keeping a token fresh, with real databases and no gateway."""

import asyncio
import threading
from contextlib import ExitStack, closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from gateway.base.refusal import Refusal
from gateway.log.redaction.secrets import Secrets
from gateway.state import tables
from gateway.state.database import Database, StateUnavailable
from gateway.state.logins import CLAIM, LoginStore, login_id
from gateway.state.settings import Upstream
from gateway.upstream.oauth.login import Logins, configured
from tests.rig import eventually, postgres
from tests.rig.home import make_home
from tests.rig.postgres import needs_postgres
from tests.upstream.oauth.oauth_kit import Provider

SEED = "seed-refresh-token-1"


@pytest.fixture
def provider(upstream):
    return Provider(upstream)


@pytest.fixture
def place(request, tmp_path):
    is_shared = getattr(request, "param", None) == "postgresql"
    return postgres.cluster().fresh() if is_shared else make_home(tmp_path, "", "").database


@pytest.fixture
def process(place, tmp_path, provider):
    """Each call gives what one more process on the same database would have."""

    def start(url="https://api.example", name="api", **oauth):
        upstream = Upstream(url=url, oauth=provider.settings(**{"refresh_token": SEED} | oauth))
        store, alerts = LoginStore(cleanup.enter_context(closing(Database(place))), tmp_path / "stamp"), []
        merged = {}

        def report(signal, text, *, about, merge_for=0):
            if (signal, about) not in merged:
                alerts.append(merged.setdefault((signal, about), (signal, text)))

        alerter = SimpleNamespace(report=report)
        logins = cleanup.enter_context(closing(Logins(store, secrets := Secrets(), alerter)))
        login = logins.of(name, upstream)
        return SimpleNamespace(login=login, upstream=upstream, store=store, alerts=alerts, secrets=secrets)

    with ExitStack() as cleanup:
        yield start


@pytest.fixture
def later(monkeypatch):
    return lambda seconds: monkeypatch.setattr(tables.clock, "ahead", tables.clock.ahead + seconds)


async def getting(process):
    try:
        await process.login.ready()
        return (await process.login.authorize({}))["authorization"].removeprefix("Bearer ")
    except Refusal as refusal:
        return refusal.code


def token(process):
    return asyncio.run(getting(process))


def answer(process, status, **headers):
    sent = SimpleNamespace(headers={"authorization": f"Bearer {token(process)}"})
    process.login.answered(SimpleNamespace(status=status, headers=headers, request_info=sent))


@pytest.mark.parametrize("place", ["sqlite", pytest.param("postgresql", marks=needs_postgres)], indirect=True)
def test_one_refresh_serves_the_parallel_calls_of_all_processes(process, provider, later):
    processes = [process() for _ in range(3)]

    async def at_once():
        return set(await asyncio.gather(*(getting(each) for each in processes * 10)))

    for refreshes in (1, 2):
        assert asyncio.run(at_once()) == {provider.issued[-2]} and len(provider.requests) == refreshes
        later(3600)


def test_a_token_is_replaced_ahead_of_its_end_and_serves_on_while_that_fails(process, provider, later):
    one = process()
    first = token(one)
    later(3200)
    assert token(one) == first and one.login.is_ready and len(provider.requests) == 1
    later(200)
    provider.failure = (b"busy", 503)
    assert token(one) == first and len(provider.requests) == 2 and not one.alerts
    later(200)
    assert token(one) == "upstream_unreachable"
    assert [signal for signal, _ in one.alerts] == ["login_failing"]
    provider.failure = None
    assert token(one) in provider.access - {first}


def test_a_refresh_token_is_kept_if_the_answer_has_none(process, provider, later):
    provider.answer_with = {"refresh_token": None, "expires_in": "3599"}
    one = process()
    first = token(one)
    later(3600)
    assert token(one) in provider.access - {first}
    assert [each["refresh_token"] for each in provider.requests] == [SEED, SEED]


def test_a_token_without_a_lifetime_is_replaced_before_it_can_cost_a_call(process, provider, later):
    provider.answer_with = {"expires_in": None}
    one = process()
    first = token(one)
    later(290)
    assert token(one) == first
    later(20)
    assert (second := token(one)) != first
    provider.failure = (b"busy", 503)
    later(86400)
    assert token(one) == second and not one.alerts


def test_a_long_token_is_blanked_everywhere_even_if_it_reads_like_words(process, provider):
    provider.answer_with = {"access_token": "mokarutesavinelodupagewixobafu", "refresh_token": "approved"}
    token(one := process())
    assert "mokarutesavinelodupagewixobafu" in one.secrets
    assert "approved" not in one.secrets and "approved" in one.login.secrets


def test_a_caller_that_gives_up_does_not_lose_the_rotated_token(process, provider):
    one, gave_up = process(), threading.Event()
    provider.before_answering = gave_up.wait

    async def impatient():
        asking = asyncio.create_task(getting(one))
        await asyncio.to_thread(eventually, lambda: provider.requests)
        asking.cancel()

    asyncio.run(impatient())
    gave_up.set()
    assert token(process()) == provider.issued[0] and len(provider.requests) == 1


def test_new_tokens_wait_for_the_database_and_are_not_used_before_they_are_stored(process, provider):
    one, tries = process(), []
    end_claim = one.store.end_claim

    def failing_twice(*rows):
        tries.append(one.login.is_ready)
        if len(tries) <= 2:
            raise StateUnavailable("it is locked")
        end_claim(*rows)

    one.store.end_claim = failing_twice
    assert token(one) == token(process()) == provider.issued[0]
    assert tries == [False] * 3 and len(provider.requests) == 1


def test_the_claim_of_a_process_that_died_runs_out(process, provider, later):
    dead = process()
    row = configured("api", dead.upstream)
    row.refresh_token = SEED
    assert dead.store.claim(row) and not dead.store.claim(row)
    later(CLAIM / timedelta(seconds=1) + 1)
    assert token(process()) in provider.access


def test_a_refresh_does_not_overwrite_a_login_that_came_meanwhile(process, provider):
    one = process()
    row = configured("api", one.upstream)
    row.access_token = "of-the-new-login"
    provider.before_answering = lambda: process().store.sign_in(row)
    assert token(one) == "of-the-new-login"


@pytest.mark.parametrize(
    "edit",
    [{"url": "https://other.example"}, {"client_id": "theirs"}, {"token_url": "https://id.example/token"}],
)
def test_stored_tokens_belong_to_a_url_and_a_client(process, provider, edit):
    by_login = {"refresh_token": None, "authorize_url": f"{provider.url}/authorize"}
    one = process(**by_login)
    row = configured("api", one.upstream)
    row.access_token = "for-this-url"
    one.store.sign_in(row)
    edited = process(**by_login | edit)
    assert (token(one), token(edited)) == ("for-this-url", "upstream_unreachable")
    assert edited.alerts[0][1].endswith("Run `anchorgate login api`.") and not provider.requests


def test_a_new_refresh_token_in_the_settings_takes_over(process, provider):
    first = token(process())
    provider.refresh = {"seed-2"}
    assert token(process(refresh_token="seed-2")) in provider.access - {first}


def test_a_configured_refresh_token_stays_rotated_under_another_name_or_url(process, provider, later):
    for each in (process(), process("https://api.example/v2"), process("https://other.example", "calendar")):
        assert token(each) == provider.issued[-2]
        later(3600)
    assert [each["refresh_token"] for each in provider.requests].count(SEED) == 1


@pytest.mark.parametrize("status", [403, 422])
def test_a_server_that_wants_the_secret_in_the_form_may_say_so_in_any_way(process, provider, status):
    def refuse_the_first():
        provider.failure = ({"detail": "Field required"}, status) if len(provider.requests) == 1 else None

    provider.before_answering = refuse_the_first
    assert token(process()) in provider.access


def test_a_client_alone_needs_no_login_and_finds_where_its_secret_goes(process, provider, later):
    provider.takes_basic = False
    one = process(refresh_token=None, scopes="mail.read mail.send")
    token(one)
    later(3600)
    assert token(one) == provider.issued[1]
    assert ["client_secret" in each for each in provider.requests] == [False, True, True]
    assert provider.requests[-1]["scope"] == "mail.read mail.send"


@pytest.mark.parametrize(
    ("failure", "signal"),
    [
        (({"error": "invalid_grant", "error_description": SEED}, 400), "login_lapsed"),
        (({"ok": False, "error": SEED}, 200), "login_lapsed"),
        (({"error": "rate_limited"}, 429), "login_failing"),
        (({"access_token": "two\r\nlines"}, 200), "login_failing"),
        ((b"[" * 300_000, 200), "login_failing"),
        ((b"", 307, {"location": "/elsewhere"}), "login_failing"),
    ],
    ids=["revoked", "declined with 200", "too often", "no header's value", "too large", "redirected"],
)
def test_a_failure_is_reported_in_our_own_words(process, provider, upstream, failure, signal):
    provider.failure, one = failure, process()
    assert token(one) == "upstream_unreachable"
    assert [(said, SEED in text) for said, text in one.alerts] == [(signal, False)]
    assert {each.target for each in upstream.seen} == {"/token"}
    assert one.store.find(login_id("api", one.upstream)).claimed_until is None


def test_a_flood_of_calls_is_no_flood_of_refreshes(process, provider):
    provider.failure, one = ({"error": "invalid_grant"}, 400), process()
    assert {token(one) for _ in range(50)} == {"upstream_unreachable"}
    assert len(provider.requests) < 10


def test_a_401_brings_a_new_token_unless_the_last_one_did_not_help(process, provider, later):
    one = process()
    for status in (401, 200, 401):
        answer(one, status)
    token(one)
    assert len(provider.requests) == 3 and not one.alerts
    for _ in range(5):
        answer(one, 401)
    assert len(provider.requests) == 3 and "refuses the token" in one.alerts[0][1]
    for _ in range(3):
        later(31)
        answer(one, 401)
    assert token(one) == provider.issued[10] and len(one.alerts) == 1


def test_a_revoked_login_is_reported_though_the_agent_never_calls_again(process, provider):
    one = process()
    token(one)
    provider.refresh.clear()
    answer(one, 401)
    assert "could not be renewed (invalid_grant)" in eventually(lambda: one.alerts)[0][1]


def test_a_token_that_cannot_be_refreshed_outlasts_a_401_but_not_its_expiry(process, provider, later):
    one = process(refresh_token=None, authorize_url=f"{provider.url}/authorize")
    row = configured("api", one.upstream)
    row.access_token, row.expires_at = "the-only-one", tables.now() + timedelta(hours=1)
    one.store.sign_in(row)
    answer(one, 401)
    assert token(one) == "the-only-one"
    later(3601)
    again = process(refresh_token=None, authorize_url=f"{provider.url}/authorize")
    assert token(one) == token(again) == "upstream_unreachable" and len(one.alerts) == 1
    assert "came with no refresh token" in again.alerts[0][1]


def test_a_missing_scope_is_reported_and_brings_no_refresh(process, provider, caplog):
    one = process()
    challenge = f'Bearer error="insufficient_scope", scope="notes.write", token="{token(one)}"'
    answer(one, 403, **{"www-authenticate": challenge})
    assert [signal for signal, _ in one.alerts] == ["login_lacks_scope"] and "notes" not in one.alerts[0][1]
    assert "notes.write" in caplog.text and token(one) not in caplog.text and len(provider.requests) == 1
