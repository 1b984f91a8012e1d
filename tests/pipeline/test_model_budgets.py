import asyncio
import shutil
from datetime import timedelta

import pytest
from pydantic import ValidationError

from gateway.base.refusal import Code, Refusal
from gateway.operator.spending import list_spending
from gateway.pipeline.attempt import ModelUse
from gateway.policy.budget import MILLION
from gateway.state import tables
from gateway.state.database import StateUnavailable
from gateway.state.prices import cost
from gateway.state.settings.model_api import ModelApi
from gateway.state.spending import budget_of
from gateway.state.tables import now
from tests.rig import eventually

POLICY = "version: 1\nactions: [{id: think, class: local, match: {tool: brain}}]"
PRICES = {"house": {"input": 2, "output": 10, "cache_read": "0.2"}}


def api(url="https://models.example.com", **budget):
    return ModelApi(url=url, prices=PRICES, budget={"per": "day", **budget} if budget else None)


TOKENS, DOLLARS = api(tokens=1000), api(usd=1)


@pytest.fixture
def rig(rig, monkeypatch):
    later(monkeypatch, hours=25 - now().hour)  # No day ends during a test.
    return rig(POLICY)


def later(monkeypatch, **time):
    monkeypatch.setattr(tables.clock, "ahead", tables.clock.ahead + timedelta(**time).total_seconds())


def asking(rig, settings, tokens, *, model="house", agent="secretary", most=100, fallbacks=(), **attempt):
    usage = {"input_tokens": tokens, "output_tokens": 0} if isinstance(tokens, int) else tokens
    use = ModelUse("brain", settings, model, most, lambda: usage, fallbacks)
    return rig.calling("brain", door="http", agent=agent, attempt={"model_use": use, **attempt})


def ask(rig, *args, **more):
    return rig.wait(asking(rig, *args, **more))


def used(rig, settings=TOKENS):
    return rig.parts.spending.standing(budget_of("brain", settings)).used / MILLION


def alerts(rig, signal):
    rig.parts.alerts.flush()
    rig.parts.log.write()
    return [record["text"] for record in rig.records(signal=signal)]


def test_all_agents_share_a_budget_which_warns_once_and_then_refuses_until_the_next_day(rig, monkeypatch):
    assert ask(rig, TOKENS, 799).code == "ran"
    assert used(rig) == 799 and not alerts(rig, "budget_warning")
    for _ in range(2):
        ask(rig, TOKENS, 1, agent="another")
        eventually(lambda: alerts(rig, "budget_warning"))
    assert ask(rig, TOKENS, 500).code == "ran"
    refused = ask(rig, TOKENS, 1)
    assert refused.code == "over_budget" and "used up until" in refused.detail
    assert len(rig.sent) == 4 and used(rig) == 1301
    assert len(alerts(rig, "budget_warning")) == len(eventually(lambda: alerts(rig, "budget_reached"))) == 1

    later(monkeypatch, days=1)
    assert ask(rig, TOKENS, 5).code == "ran" and used(rig) == 5


def test_spending_counts_before_there_is_a_budget_and_its_record_has_the_cost(rig):
    answer = ask(rig, api(), {"input_tokens": 500_000, "cache_read_tokens": 100_000, "output_tokens": 20_000})
    assert rig.records(kind="result", call=answer.id)[0]["usd"] == "1.02"
    assert ask(rig, DOLLARS, 1).code == ask(rig, TOKENS, 1).code == "over_budget"


def test_a_dollar_budget_refuses_a_model_with_no_price_and_tells_the_operator_where_to_give_it(rig):
    assert ask(rig, DOLLARS, 1, model="unheard-of").code == "over_budget" and not rig.sent
    assert "upstreams.brain.model.prices" in alerts(rig, "price_unknown")[0]
    assert ask(rig, TOKENS, 1, model="unheard-of").code == "ran"


def test_a_fallback_needs_a_price_and_is_counted_at_it(rig):
    assert ask(rig, DOLLARS, 1, fallbacks=("unheard-of",)).code == "over_budget" and not rig.sent
    assert "unheard-of" in alerts(rig, "price_unknown")[0]
    usage = {"input_tokens": 10_000, "output_tokens": 0, "model": "claude-opus-4-1-20250805"}
    answer = ask(rig, DOLLARS, usage, fallbacks=("claude-opus-4-1",))
    assert rig.records(kind="result", call=answer.id)[0]["usd"] == "0.15"


@pytest.mark.parametrize("answered", [{}, {"model": "a-name-of-the-providers-own"}])
def test_a_reply_that_names_none_of_the_models_is_counted_at_the_dearest(rig, answered):
    usage = {"input_tokens": 10_000, "output_tokens": 0, **answered}
    answer = ask(rig, DOLLARS, usage, fallbacks=("claude-opus-4-1",))
    assert rig.records(kind="result", call=answer.id)[0]["usd"] == "0.15"


@pytest.mark.parametrize("loss", ["nothing", "the database", "the newer part of the database"])
def test_a_restart_forgets_nothing(rig, tmp_path, loss):
    ask(rig, TOKENS, 400)
    rig.restart(lambda: shutil.copy(rig.home.database, tmp_path / "older"))
    ask(rig, TOKENS, 600)
    rig.restart(
        {
            "nothing": lambda: None,
            "the database": rig.home.database.unlink,
            "the newer part of the database": lambda: shutil.copy(tmp_path / "older", rig.home.database),
        }[loss]
    )
    assert ask(rig, TOKENS, 1).code == "over_budget" and used(rig) == 1000


def test_requests_at_once_pass_a_budget_by_no_more_than_one(rig):
    async def at_once():
        slowly = {"forward": lambda: asyncio.sleep(0.02)}
        return await asyncio.gather(*(asking(rig, TOKENS, 300, most=300, **slowly) for _ in range(30)))

    assert [answer.code for answer in rig.wait(at_once())].count("ran") == 4


def test_a_request_that_waits_for_room_runs_when_the_others_cost_less_and_a_halt_ends_its_wait(rig):
    under_way, go_on = asyncio.Event(), asyncio.Event()

    async def slowly():
        under_way.set()
        await go_on.wait()

    first = rig.begin(asking(rig, TOKENS, 10, most=5000, forward=slowly))
    eventually(under_way.is_set)
    waiting = {agent: rig.begin(asking(rig, TOKENS, 10, agent=agent)) for agent in ("patient", "halted")}
    eventually(lambda: len(rig.records(kind="call")) == 3)
    rig.kill(3, "halted")
    assert waiting["halted"].result(20).code == "stopped" and not rig.sent

    async def release():
        go_on.set()

    rig.wait(release())
    assert first.result(20).code == waiting["patient"].result(20).code == "ran"


def test_a_reply_that_was_cut_counts(rig):
    async def cut():
        raise Refusal(Code.OUTCOME_UNKNOWN, "It was cut.")

    answer = ask(rig, TOKENS, 70, forward=cut)
    assert used(rig) == rig.records(kind="result", call=answer.id)[0]["usage"]["input_tokens"] == 70


def test_wild_figures_make_no_room_and_break_nothing(rig):
    ask(rig, TOKENS, {"input_tokens": -500, "cache_read_tokens": 40, "output_tokens": -1}, model="gpt-5")
    assert used(rig) == 40
    ask(rig, TOKENS, {"input_tokens": 10**40, "cache_write_1h_tokens": 9, "output_tokens": 0}, model="gpt-5")
    assert ask(rig, TOKENS, 1).code == "over_budget"


def test_the_operators_total_takes_effect_at_once_and_counting_goes_on_from_it(rig):
    ask(rig, TOKENS, 300)
    assert used(rig) == 300
    rig.parts.budgets.set_used(budget_of("brain", TOKENS), 1000 * MILLION, "owner")
    assert ask(rig, TOKENS, 1).code == "over_budget"
    rig.parts.budgets.set_used(budget_of("brain", TOKENS), 100 * MILLION, "owner")
    assert ask(rig, TOKENS, 7).code == "ran" and used(rig) == 107


def test_tokens_and_dollars_stay_paired_after_a_total_is_set(rig):
    rig.parts.budgets.set_used(budget_of("brain", DOLLARS), 0, "owner")
    ask(rig, DOLLARS, 1000)
    assert [(each.tokens, each.usd) for each in list_spending(rig.parts).items] == [(1000, "0.002")]


def test_while_the_database_fails_spending_counts_in_memory_and_is_saved_later(rig, monkeypatch):
    ask(rig, TOKENS, 100)
    assert used(rig) == 100

    def failing():
        raise StateUnavailable("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(rig.parts.database, "writing", failing)
        assert [ask(rig, TOKENS, 500).code for _ in range(3)] == ["ran", "ran", "state_unavailable"]
    assert used(rig) == 1100


@pytest.mark.parametrize(
    ("url", "model", "usage", "dollars"),
    [
        ("https://api.anthropic.com", "claude-sonnet-4-5-20250929", {}, 0.3),
        ("http://127.0.0.1:4000", "claude-sonnet-4-5", {"cache_read_tokens": 100_000}, 0.03),
        ("https://api.anthropic.com", "claude-sonnet-4-5", {"cache_write_tokens": 100_000}, 0.375),
        ("https://api.anthropic.com", "claude-sonnet-4-5", {"web_searches": 2}, 0.32),
        ("https://api.anthropic.com", "claude-sonnet-4-5", {"input_tokens": 300_000}, 1.8),
        ("https://api.anthropic.com", "claude-opus-5-5", {"tier": {"speed": "fast"}}, 0.8),
        ("https://api.openai.com/v1", "gpt-5", {}, 0.125),
        ("https://api.openai.com/v1", "gpt-5", {"model": "gpt-5.5"}, 0.5),
        ("https://api.openai.com/v1", "house", {"model": "gpt-5"}, 0.2),
        ("https://api.openai.com/v1", "claude-sonnet-4-5", {}, None),
        ("https://api.openai.com/v1", "tts-1", {}, None),
        ("https://api.openai.com/v1", "omni-moderation-latest", {}, 0),
        ("http://127.0.0.1:11434", "x" * 100_000, {}, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_prices(url, model, usage, dollars):
    found = cost(api(url), model, {"input_tokens": 100_000, "output_tokens": 0} | usage)
    assert found == (dollars and round(dollars * MILLION))


@pytest.mark.parametrize(
    "budget", [{"zone": "UTC"}, {"usd": 1, "tokens": 1}, {"usd": "$20"}, {"tokens": "2M"}]
)
def test_a_budget_has_one_plain_amount(budget):
    with pytest.raises(ValidationError, match=r"either `tokens` or `usd`|no unit or separator"):
        api(**budget)
