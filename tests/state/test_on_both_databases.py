"""The state's rules, on each database. `one` and `other` reach it as two processes would."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta, timezone

import pytest
from sqlmodel import select, update

from gateway.base.role import Role
from gateway.log import Log, Redactor
from gateway.policy import Decision, Limit, Verdict
from gateway.state import limits, replicas, tables
from gateway.state.alerts import table as alerts
from gateway.state.alerts.notifier import Notifier
from gateway.state.alerts.outbox import Outbox
from gateway.state.alerts.outbox_table import Notification, OutboxTable
from gateway.state.approvals import Approvals, Ask, TooManyPending, WrongState
from gateway.state.database import Database, StateUnavailable
from gateway.state.definitions import Definitions, Listed
from gateway.state.holds import CannotDecide, Holds
from gateway.state.keys import BadToken, Keyring
from gateway.state.pins import Pin, Pins
from gateway.state.settings import ApprovalTerms
from gateway.state.tables import Alert, Approval, ApprovalState, Hold, HoldState, NotFound, now
from tests.rig import eventually, postgres
from tests.rig.postgres import needs_postgres

ODD = "NUL \0, 請求書 and %s"
KEY = {"id": "key_1", "name": "sec", "role": "agent", "public_key": "public"}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def databases(request, tmp_path_factory):
    sqlite = request.param == "sqlite"
    place = tmp_path_factory.mktemp("state") / "state.db" if sqlite else postgres.cluster().fresh()
    with closing(Database(place)) as one, closing(Database(place)) as other:
        yield one, other


@pytest.fixture
def one(databases):
    yield databases[0]
    with databases[0].writing() as session:
        for table in reversed(Approval.metadata.sorted_tables):
            session.exec(table.delete())


@pytest.fixture
def other(databases):
    return databases[1]


@pytest.fixture
def log(tmp_path):
    with Log(tmp_path / "log", "test", tmp_path / "key") as log:
        yield log


def ask(digest="d"):
    decision = Decision(Verdict.APPROVE, ("outbound",), ("send",), "It sends.")
    return Ask("agent", "call_0", digest, decision, ODD, {"args": ODD + "\ud83d"}, None, b"\0\xff")


def test_an_approval_keeps_its_call_whole_and_is_spent_once(one, other, log):
    here, there = (Approvals(database, log, ApprovalTerms()) for database in (one, other))
    card = here.request(ask(), new_attempt=True)
    assert there.request(ask(), new_attempt=True).model_dump() == card.model_dump() | {"attempts": 2}
    held = there.stored_call(card.id)
    assert (held.shown, held.request, held.body) == (ask().shown, None, ask().body)
    there.decide(card.id, approve=True, by="owner", note=ODD)
    with ThreadPoolExecutor(8) as pool:
        spent = list(pool.map(lambda n: (here, there)[n % 2].spend(card.id, f"call_{n}", "p"), range(8)))
    assert sorted(spent) == [False] * 7 + [True]

    here.give_back(card.id, "another call")
    assert there.get(card.id).state == "spent"
    here.give_back(card.id, f"call_{spent.index(True)}")
    assert (there.get(card.id).state, there.void(["agent"])) == ("approved", 1)


def test_of_a_withdrawal_and_a_spending_that_race_exactly_one_happens(one, other, log):
    here, there = (Approvals(database, log, ApprovalTerms()) for database in (one, other))
    for number in range(5):
        card = here.request(ask(f"{number}" * 64), new_attempt=True)
        here.decide(card.id, approve=True, by="owner", note=None)
        with ThreadPoolExecutor() as pool:
            spent = pool.submit(here.spend, card.id, "call_0", "p")
            withdrawn = pool.submit(there.withdraw, card.id, by="owner")
        ending = (spent.result(), type(withdrawn.exception()), here.get(card.id).state)
        assert ending in [(True, WrongState, "spent"), (False, type(None), "pending")]


def test_an_approval_that_was_spent_before_a_kill_is_not_given_back_after_it(one, other, log):
    asleep, awake = (Approvals(database, log, ApprovalTerms()) for database in (one, other))
    card = asleep.request(ask(), new_attempt=True)
    asleep.decide(card.id, approve=True, by="owner", note=None)
    assert asleep.spend(card.id, "call_0", "p")
    awake.void(["agent"])
    asked_again = awake.request(ask(), new_attempt=True)
    asleep.give_back(card.id, "call_0")
    assert [awake.get(each.id).state for each in (card, asked_again)] == ["void", "pending"]


def test_approvals_are_bounded_paged_and_expire(one, log):
    approvals = Approvals(one, log, ApprovalTerms(max_pending=3))
    ids = [approvals.request(ask(str(n)), new_attempt=True).id for n in range(3)]
    with pytest.raises(TooManyPending):
        approvals.request(ask("one more"), new_attempt=True)
    assert [each.id for each in approvals.page(ApprovalState.PENDING, ids[2], 5)] == ids[1::-1]
    with one.writing() as session:
        session.exec(update(Approval).values(expires_at=now() - timedelta(days=8)))
    with pytest.raises(WrongState):
        approvals.decide(ids[0], approve=True, by="owner", note=None)
    approvals.sweep()
    assert (approvals.get(ids[0]).state, approvals.stored_call(ids[0])) == ("expired", None)


def test_a_hold_counts_repeats_and_moves_once(one, other, log):
    def hold():
        about = {"inbox": "channel chat", "source": "input", "origin": "external", "sender": ODD}
        return Hold(**about, address=ODD, rules=["r"], reason="why", size=len(ODD), text=ODD)

    first = Holds(one, log, 100).add(hold())
    holds = Holds(other, log, 100)
    assert (holds.addresses, holds.add(hold()).count) == ({ODD}, 2)
    assert [each.text for each in holds.page(HoldState.HELD, None, 10, 1)] == [ODD]
    holds.decide(first.id, release=True, by="owner")
    assert (holds.addresses, holds.undelivered) == (set(), {first.id: "channel chat"})
    with pytest.raises(CannotDecide):
        holds.decide(first.id, release=False, by="owner")


def test_a_pin_ends_at_the_moment_given_in_whatever_zone(one, other, log):
    until = (now() + timedelta(hours=1)).astimezone(timezone(timedelta(hours=-11)))
    pin = Pins(one, log).add(Pin(until=until, created_by="owner"))
    ended = Pins(one, log).add(Pin(until=until - timedelta(hours=2), created_by="owner"))
    pins = Pins(other, log)
    assert [(each.id, each.until) for each in pins.standing()] == [(pin.id, until)]
    with pytest.raises(NotFound):
        pins.remove(ended.id, "owner")
    pins.remove(pin.id, "owner")
    assert Pins(one, log).standing() == []


def test_racing_calls_do_not_pass_a_limit(one, other):
    def take(database):
        try:
            return bool(limits.take(database, "agent", [Limit("rule", 3, 3600)]))
        except limits.LimitReached:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(take, [one, other] * 4)) == 3


def test_first_tokens_are_issued_once_and_can_be_revoked(one, other, log, tmp_path):
    rings = [Keyring(database, tmp_path / f"stamp{n}") for n, database in enumerate((one, other))]
    issued = [ring.issue_first([Role.AGENT], timedelta(days=1), log) for ring in rings]
    assert (rings[1].identify(issued[0]["agent"]).name, issued[1]) == ("agent", {})
    rings[1].revoke("agent", "owner")
    with pytest.raises(BadToken):
        rings[1].identify(issued[0]["agent"])


def test_an_alert_counts_beyond_32_bits_until_it_is_acknowledged(one, other, log):
    alerts.add(one, Alert(id="al", signal="s", agent=None, text=ODD, created_at=now(), last_seen_at=now()))
    assert alerts.count_again(other, "al", 2**31)
    assert alerts.acknowledge(one, log, "al", "owner").count == 2**31 + 1
    assert (alerts.count_again(other, "al"), alerts.page(other, None, 5, "open")) == (False, [])


def test_a_tool_with_an_endless_name_hides_no_change(one, log):
    endless = "".join(tables.new_id("") for _ in range(1000))
    definitions = Definitions(one, log)
    definitions.add("files", [Listed("read", "1", "{}"), Listed(endless, "1", "{}")])
    added = definitions.add("files", [Listed("read", "2", "{}"), Listed(endless, "1", "{}")])
    assert [row.name for row in added.waiting] == ["read"]


def test_a_stored_message_is_delivered_by_one_outbox_only(one, other, upstream):
    def leave(text, replica):
        with one.writing() as session:
            session.add(
                Notification(destination=1, title=text, text=text, link="", subject=None, replica=replica)
            )

    def owed():
        with closing(OutboxTable(one)) as table:
            return [each.text for each in table.owed()]

    leave("left behind", "gone")
    boxes = [(one, None)]
    if one.is_shared:
        boxes = [(one, "a"), (other, "b")]
        for name in "abc":
            replicas.enrol(one, name, 60)
        leave("its own", "c")
    notifier = Notifier([upstream.url.replace("http", "json")], Redactor())
    with ExitStack() as cleanup:
        for database, name in boxes:
            cleanup.enter_context(closing(Outbox(notifier, OutboxTable(database, name))))
    eventually(lambda: owed() == ["its own"] * one.is_shared)
    assert ["left behind" in json.loads(seen.body)["message"] for seen in upstream.seen] == [True]


def test_a_replica_keeps_the_databases_time_but_a_slow_answer_moves_nothing(monkeypatch):
    monkeypatch.setattr(tables.clock, "ahead", 0.0)
    tables.clock.follow(1003, asked=1000, answered=1004)
    assert tables.clock.ahead == 0
    tables.clock.follow(400, asked=1000, answered=1001)
    assert now().timestamp() <= time.time() - 600


def test_rows_that_were_read_stay_whole_when_the_transaction_then_fails(one):
    with one.writing() as session:
        session.add(tables.Key(**KEY, issued_at=now(), expires_at=now()))
    with pytest.raises(StateUnavailable), one.reading() as session:
        [kept] = session.exec(select(tables.Key)).all()
        session.connection().exec_driver_sql("SELECT nothing FROM nowhere")
    assert kept.public_key == KEY["public_key"]
