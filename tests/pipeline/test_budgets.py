import asyncio
from collections import Counter
from datetime import timedelta

import pytest

from gateway.base.refusal import Code, Refusal
from gateway.operator.budgets import Used, budgets_on_card, list_budgets, set_used
from gateway.pipeline import Round
from gateway.state import backup, tables
from gateway.state.tables import now
from tests.rig import eventually

POLICY = """\
version: 1
actions:
  - {id: pay, class: billing, match: {tool: [pay, shop.pay]}, budget: {arg: amount, max: 100, per: month}}
  - {id: tip, class: local, match: {tool: [tip, shop.tip]}, budget: {arg: amount, max: 100, per: day}}
  - {id: text, class: outbound, match: {tool: text}, budget: {arg: parts, max: 2, per: day}}
exceptions:
  - {id: text-me, waives: text, match: {args: {to: me}}, only_args: [to, parts], because: It is my phone.}
"""
HOOK, DOOR = {"door": "hook", "method": "tools/call"}, {"door": "mcp", "method": "tools/call"}


@pytest.fixture
def rig(rig, monkeypatch):
    later(monkeypatch, hours=25 - now().hour)  # No day ends during a test.
    return rig(POLICY)


def spend(rig, amount, tool="tip", **more):
    return rig.call(tool, {"amount": amount}, **{"door": "http", **more})


def used(rig, action="tip"):
    return next(each.used for each in list_budgets(rig.parts).items if each.id == action)


def alerts(rig):
    rig.parts.alerts.flush()
    rig.parts.log.write()
    return [record["text"] for record in rig.records(signal="budget_reached")]


def later(monkeypatch, **time):
    monkeypatch.setattr(tables.clock, "ahead", tables.clock.ahead + timedelta(**time).total_seconds())


def failing(code):
    async def forward():
        raise Refusal(code, "It failed.")

    return {"forward": forward}


def test_one_count_serves_all_agents_and_doors_and_its_end_is_told_once(rig, monkeypatch):
    assert spend(rig, "60.5").code == spend(rig, -1000).code == "ran"
    assert spend(rig, 39.5, door="api", agent="another").code == "ran"
    assert len(alerts(rig)) == 1
    rig.restart()

    refused = spend(rig, 0.01, "shop.tip", **DOOR)

    assert (refused.code, len(alerts(rig))) == ("over_budget", 1)
    later(monkeypatch, seconds=refused.facts["retry_after"])
    assert (spend(rig, 100).code, len(alerts(rig))) == ("ran", 2)


def test_a_call_above_the_whole_budget_does_not_use_up_the_alert(rig):
    assert [spend(rig, each).code for each in (10**30, 101, 90, 20, 20)].count("over_budget") == 4
    assert [("whole budget" in text, "90 of 100" in text) for text in alerts(rig)] == [(1, 0), (0, 1)]


def test_parallel_calls_never_go_over(rig):
    async def together():
        return await asyncio.gather(*(rig.calling("tip", {"amount": 30}, door="http") for _ in range(10)))

    assert Counter(each.code for each in rig.wait(together())) == {"ran": 3, "over_budget": 7}


def test_cards_take_no_room_and_one_that_no_longer_fits_keeps_its_approval(rig):
    assert (spend(rig, 101, "pay").code, spend(rig, "all", "pay").code) == ("over_budget", "denied")
    assert rig.cards() == []
    _, second = (rig.approve(spend(rig, each, "pay")) for each in (60, 70))

    assert [spend(rig, each, "pay").code for each in (60, 70)] == ["ran", "over_budget"]

    [shown] = budgets_on_card(rig.parts, "approved", rig.parts.approvals.stored_call(second).shown)
    assert (shown.used, shown.amount, shown.fits) == ("60", "70", False)
    rig.change_policy(POLICY.replace("max: 100, per: month", "max: 130, per: month"))
    assert spend(rig, 70, "pay").code == "ran"


def test_room_that_goes_while_a_call_waits_for_its_approval_is_missed(rig):
    rig.approve(spend(rig, 60, "pay"))
    rig.parts.waits.wait = 30
    waiting = rig.begin(rig.calling("pay", {"amount": 70}, door="http"))
    [card] = eventually(rig.cards)
    assert spend(rig, 60, "pay").code == "ran"

    rig.approve(card.id)

    assert waiting.result().code == "over_budget"
    assert [each.id for each in rig.cards("approved")] == [card.id]


def test_an_exception_does_not_lift_a_budget(rig):
    assert [rig.call("text", {"to": "me", "parts": 2}).code for _ in range(2)] == ["ran", "over_budget"]


def test_only_what_may_have_run_stays_counted(rig):
    spend(rig, 50, attempt=failing(Code.UPSTREAM_UNREACHABLE))
    spend(rig, 7, attempt=failing(Code.OUTCOME_UNKNOWN))
    assert used(rig) == "7"


def test_a_budget_that_arrives_just_before_the_sending_is_not_passed(rig):
    async def prepare():
        rig.change_policy(POLICY)

    rig.change_policy("actions: [{id: tip, class: local, match: {tool: tip}}]")
    assert (spend(rig, 500, attempt={"prepare": prepare}).code, rig.sent) == ("denied", [])


def test_a_hooks_call_and_its_copy_count_once(rig, monkeypatch):
    rig.approve(spend(rig, 60, "shop.pay", **HOOK))
    assert spend(rig, 60, "shop.pay", **HOOK).code == "ran"
    assert spend(rig, 50, "pay").code == "over_budget"
    assert spend(rig, 60, "shop.pay", **DOOR).code == "ran"
    later(monkeypatch, seconds=61)
    assert used(rig, "pay") == "60"


def test_a_hooks_call_counts_only_if_it_runs(rig, monkeypatch):
    spend(rig, 1, "shop.tip", **HOOK)
    spend(rig, 1, "shop.tip", **DOOR, attempt=failing(Code.UPSTREAM_UNREACHABLE))
    spend(rig, 20, "shop.tip", **HOOK)  # The harness itself refuses this one.
    elsewhere = spend(rig, 50, "shop.tip", **HOOK)
    assert used(rig) == "70"

    rig.wait(rig.parts.doors.pipeline.finish("secretary", {"text": "Done."}, call_id=elsewhere.id))
    later(monkeypatch, seconds=61)

    assert used(rig) == "50"


def test_the_answer_to_a_servers_question_counts_only_what_it_adds_and_only_once(rig):
    asked = Round("a digest", "a state", frozenset("q"))
    spend(rig, 30, "shop.tip", **DOOR, attempt={"asks": lambda: asked})
    spend(rig, 30, "shop.tip", **DOOR, attempt={"continues": asked}, answers={"amount": (5,)})
    assert used(rig) == "35"
    spend(rig, 30, "shop.tip", **DOOR, attempt={"follows_up": True})
    assert used(rig) == "35"
    spend(rig, 30, "shop.tip", **DOOR, attempt={"continues": asked})
    assert used(rig) == "65"


def test_a_task_that_was_paid_for_can_be_polled_and_cancelled_with_no_room_left(rig):
    spend(rig, 30, "shop.tip", **DOOR)
    set_used(rig.parts, "me", "tip", Used(used=150))
    assert spend(rig, 30, "shop.tip", **DOOR, attempt={"follows_up": True}).code == "ran"


def test_an_answer_that_adds_nothing_is_free_only_once(rig):
    asked = Round("a digest", "a state", frozenset("q"))
    spend(rig, 30, "shop.tip", **DOOR, attempt={"asks": lambda: asked})
    for _ in range(2):
        spend(rig, 30, "shop.tip", **DOOR, attempt={"continues": asked})
    assert used(rig) == "60"


def test_the_count_follows_a_new_id_or_a_new_match_or_an_override(rig, tmp_path):
    spend(rig, 80)
    rig.change_policy(POLICY.replace("id: tip", "id: gratuity"))
    assert used(rig, "gratuity") == "80"
    (tmp_path / "base.yaml").write_text("actions: [{id: tip, class: local, match: {tool: tip}}]")
    override = "{id: tip, budget: {arg: amount, max: 90, per: day}}"
    rig.change_policy(f"include: [{tmp_path}/base.yaml]\noverrides: [{override}]")
    assert [spend(rig, each).code for each in (11, 10)] == ["over_budget", "ran"]


def test_a_card_shows_once_a_budget_that_two_actions_share(rig):
    rig.change_policy("""\
packs: {stripe: stripe-api}
include: [secretary]
overrides: [{id: payments-refund, budget: {arg: amount, max: 100, per: day}}]
""")
    card = rig.approve(spend(rig, 60, "stripe", method="POST", path="/v1/refunds"))

    [shown] = budgets_on_card(rig.parts, "approved", rig.parts.approvals.stored_call(card).shown)

    assert (shown.id, shown.amount) == ("payments-refund", "60")


def test_a_lost_database_gets_its_counts_back_from_the_log(rig):
    spend(rig, 90)
    set_used(rig.parts, "me", "tip", Used(used=0))
    spend(rig, 40)
    spend(rig, 50, attempt=failing(Code.UPSTREAM_UNREACHABLE))
    with rig.parts.database.writing() as session:
        session.connection().exec_driver_sql("DELETE FROM budget_uses")

    rig.restart()

    assert used(rig) == "40"


def test_a_restored_home_has_no_room_until_the_operator_says_what_was_spent(rig):
    rig._cleanup.close()
    backup.invalidate(rig.home, backup.Vouched(frozenset(), limits=False))
    rig.restart()
    rig.resume()

    assert spend(rig, 1).code == "over_budget"
    assert "budgets set tip AMOUNT" in alerts(rig)[0]
    set_used(rig.parts, "me", "tip", Used(used="95"))
    assert [spend(rig, each).code for each in (6, 5)] == ["over_budget", "ran"]
