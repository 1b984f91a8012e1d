"""The check itself, on a real log and a real SQLite file, with no server."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing

import pytest
from sqlmodel import delete, select

from gateway.base.latch import Latch
from gateway.log import Log
from gateway.log.reading import Cursor, Sifter
from gateway.log.retention import archive_before
from gateway.state.database import Database
from gateway.state.definitions import Definitions, Listed
from gateway.state.logins import LoginStore, StoredLogin
from gateway.state.pins import Pin, Pins
from gateway.state.reconcile import Reconciler
from gateway.state.reconcile.check import Checker, Unmendable, mend_latch
from gateway.state.reconcile.findings import Loss
from gateway.state.runs import Runs
from gateway.state.settings import ApprovalTerms
from gateway.state.tables import Approval, CheckCount, DefinitionState, McpTool, now
from tests.rig.home import make_home


class Site:
    def __init__(self, folder, cleanup):
        self.home, self.halts = make_home(folder, "", "version: 1"), []
        self.log = cleanup.enter_context(Log(self.home.log, "gateway", self.home.log_key, segment_bytes=2000))
        self.database = cleanup.enter_context(closing(Database(self.home.database)))

    def checker(self):
        return Checker(self.home, self.database, self.log, ApprovalTerms())

    def check(self):
        return self.checker().check(lambda: self.halts.append(True))

    def approval(self, state, *events, **terms):
        """A row in this state, of which the log has these events."""
        terms |= {"classes": [], "rules": [], "reason": "", "summary": "", "expires_at": now().replace(2999)}
        with self.database.writing() as session:
            session.add(
                Approval(
                    id="ap_1", agent="a", digest="d", live_digest="d", state=state, created_at=now(), **terms
                )
            )
        whose = {"kind": "approval", "agent": "a", "approval": "ap_1", "call": "call_1"}
        self.log.write(*({**whose, "event": event} for event in events))

    def state(self):
        with self.database.reading() as session:
            return session.get(Approval, "ap_1").state

    def lose(self, table):
        with self.database.writing() as session:
            session.exec(delete(table))

    def archive(self):
        for _ in range(8):
            self.log.write({"kind": "text", "text": "x" * 1000})
        self.log.close()
        assert archive_before(self.home.log, self.home.log_key, "9999").seals


@pytest.fixture
def site(tmp_path):
    with ExitStack() as cleanup:
        yield Site(tmp_path / "home", cleanup)


@pytest.mark.parametrize(
    ("stored", "events", "result", "expected"),
    [
        ("pending", ["approved"], None, (False, "pending")),
        ("approved", ["spent"], None, (False, "spent")),
        ("approved", ["spent"], {"outcome": "outcome_unknown", "recovered": True}, (False, "spent")),
        ("approved", ["spent"], {"outcome": "state_unavailable"}, (False, "approved")),
        ("approved", ["spent", "returned"], None, (False, "approved")),
        ("spent", ["spent", "returned"], None, (False, "spent")),
        ("pending", ["void"], None, (False, "void")),
        ("approved", ["spent"], {"outcome": "completed"}, (True, "spent")),
        ("approved", ["spent"], {"outcome": "outcome_unknown"}, (True, "spent")),
        ("pending", ["approved", "spent"], None, (True, "spent")),
        ("pending", ["rejected"], None, (True, "rejected")),
        ("approved", ["void"], None, (True, "void")),
        ("approved", ["a_later_ending"], None, (True, "void")),
    ],
)
def test_what_a_crash_explains_is_no_alarm_and_nothing_is_granted(site, stored, events, result, expected):
    site.approval(stored, *events)
    if result:
        site.log.write({"kind": "result", "call": "call_1", **result})

    assert (site.check().is_older, site.state()) == expected
    assert not site.check().is_older and site.halts == []


@pytest.mark.parametrize(
    ("stored", "logged", "expected"),
    [
        (("approved", 0), [("approved", 0), ("withdrawn", 1)], (True, "void")),
        (("rejected", 0), [("rejected", 0), ("withdrawn", 1)], (False, "rejected")),  # Its commit failed.
        (("approved", 1), [("approved", 0), ("withdrawn", 1)], (False, "approved")),  # at another replica
        (("approved", 1), [("rejected", 0)], (False, "approved")),  # Another replica has withdrawn that.
        (("approved", 1), [("rejected", 1), ("withdrawn", 1)], (True, "rejected")),  # It was logged late.
    ],
)
def test_a_withdrawal_is_held_against_only_the_decision_that_it_took_back(site, stored, logged, expected):
    site.approval(stored[0], withdrawals=stored[1])
    whose = {"kind": "approval", "agent": "a", "approval": "ap_1"}
    site.log.write(*({**whose, "event": event, "withdrawals": count} for event, count in logged))

    assert (site.check().is_older, site.state()) == expected
    assert not site.check().is_older


def test_a_call_that_the_gateway_sent_is_still_not_sent_again_after_the_database_is_put_back(site):
    site.approval("pending")
    sent = {"event": "spent", "call": "call_1", "by": "owner", "tool": "mail"}
    site.log.write({"kind": "approval", "agent": "a", "approval": "ap_1", **sent})

    site.check()

    assert [(run.tool, run.digest) for run in Runs(site.database, float).of("a")] == [("mail", "d")]


def test_an_agents_text_that_looks_like_a_record_is_not_one(site):
    posing = {"kind": "admin", "event": "pin_added", "pin": "pin_1", "by": "owner"}
    odd = [{"kind": "approval", "approval": "ap_1", "event": "spent", "agent": []}, {"kind": "limit"}]
    site.log.write({"kind": "call", "args": posing}, *odd, {"kind": "compaction", "said_at": 7})

    outcome = site.check()

    assert (outcome.is_older, outcome.mended) == (False, {})


@pytest.mark.parametrize("archive", ["there", "gone", "damaged", "gone after a check"])
def test_archived_segments_count_and_a_gap_halts(site, archive):
    pins = Pins(site.database, site.log)
    pin = pins.add(Pin(classes=["billing"], created_by="owner"))
    site.archive()
    if archive == "gone after a check":
        site.check()
    if archive == "damaged":
        min(site.home.archive.iterdir()).write_bytes(b"PK")
    elif archive != "there":
        shutil.rmtree(site.home.archive)
    site.lose(Pin)
    has_gap = archive in ("gone", "damaged")

    with Log(site.home.log, "gateway", site.home.log_key) as site.log:
        site.approval("pending", "rejected")
        outcome = site.check()

    assert outcome.mended.get(Loss.PIN) == (None if has_gap else [pin.id])
    assert (outcome.is_older, outcome.has_halted, bool(site.halts)) == (True, has_gap, has_gap)


def test_a_pin_whose_record_was_lost_is_still_put_back(site):
    with site.database.writing() as session:
        session.add(pin := Pin(tool="mail", created_by="owner"))
    site.check()
    site.lose(Pin)

    assert site.check().mended == {Loss.PIN: [pin.id]}


def test_a_changed_tool_does_not_pass_for_a_new_one_once_its_rows_are_lost(site):
    Definitions(site.database, site.log).add("wiki", [Listed("read", "first", "{}")])
    site.lose(McpTool)

    assert site.check().mended == {Loss.TOOL: ["wiki.read"]}

    definitions = Definitions(site.database, site.log)
    definitions.add("wiki", [Listed("read", "changed", "{}")])
    assert [definitions.is_accepted("wiki", "read", each) for each in ("first", "changed")] == [True, False]


def test_a_rejected_definition_is_not_served_again(site):
    definitions = Definitions(site.database, site.log)
    definitions.add("wiki", [Listed("read", "first", "{}")])
    with site.database.reading() as session:
        older = McpTool(**session.exec(select(McpTool)).one().model_dump())
    definitions.decide([older.id], DefinitionState.REJECTED, "owner")
    site.log.write({"kind": "text"})  # The rejection was only posted.
    with site.database.writing() as session:
        session.merge(older)

    assert site.check().is_older
    assert not Definitions(site.database, site.log).is_accepted("wiki", "read", "first")


def test_an_older_file_that_is_damaged_is_refused(site):
    site.approval("pending", "rejected")
    with site.database.writing() as session:
        session.connection().exec_driver_sql("PRAGMA writable_schema = ON")
        session.connection().exec_driver_sql("DELETE FROM sqlite_master WHERE name = 'ix_approvals_digest'")
    site.database.close()

    with pytest.raises(Unmendable, match="move it aside"):
        site.check()


def test_a_kill_that_a_crash_kept_from_the_latch_stands_with_no_alarm(site):
    site.log.write({"kind": "kill", "event": "kill", "stage": 2, "epoch": 1, "agent": "a"})
    (checker := site.checker()).catch_up()

    assert mend_latch(Latch(site.home.latch), checker.ledger, site.database) is None
    assert Latch(site.home.latch).order.agents == {"a": 2}


def test_a_chain_is_read_on_from_its_cursor_and_again_if_it_was_changed(site):
    sifter, cursor = Sifter(site.home.log), Cursor()

    def news():
        return [record["n"] for record in sifter.sift("gateway", cursor, re.compile(b'"wanted"'))]

    site.log.write({"kind": "wanted", "n": 1}, {"kind": "text"})
    assert (news(), news()) == ([1], [])
    site.log.write({"kind": "wanted", "n": 2})
    site.log.close()
    segment = next(site.home.log.glob("*.jsonl"))
    whole = segment.read_bytes()
    segment.write_bytes(whole[: whole.index(b'"n":2')])
    assert news() == []
    segment.write_bytes(whole)
    assert news() == [2]
    segment.write_bytes(b"\n" + whole)
    assert news() == [1, 2]


def test_a_spending_that_is_about_to_commit_does_not_get_another_writer_refused(site):
    def read_as_a_writer():
        with site.database.writing() as session:
            return session.get(Approval, "ap_1").state

    site.approval("approved")
    serving = Reconciler(site.home, ApprovalTerms(), site.database, Latch(site.home.latch), site.log, None)
    with serving, ThreadPoolExecutor() as pool:
        with site.database.writing() as session:
            session.get(Approval, "ap_1").state = "spent"
            site.log.write({"kind": "approval", "agent": "a", "approval": "ap_1", "event": "spent"})
            site.home.database.touch()  # A checkpoint does this.
            wait([other := pool.submit(read_as_a_writer)], timeout=0.3)

        assert other.result() == "spent"


def test_a_check_that_waits_for_a_writer_does_not_deadlock_with_it(site):
    checker = site.checker()
    with ThreadPoolExecutor() as pool:
        with site.database.writing() as session:
            session.connection()
            wait([check := pool.submit(checker.check, lambda: None)], timeout=0.3)
            assert checker.look() == (False, [])

        assert not check.result().is_older


def test_a_database_that_has_missed_a_check_is_older_though_the_log_has_no_refusal(site):
    site.approval("approved")
    site.check()
    site.lose(CheckCount)

    assert (site.check().is_older, site.state()) == (True, "void")


def test_a_field_that_is_null_counts_as_absent(site):
    site.log.write(
        {"kind": "kill", "event": "kill", "stage": 3, "epoch": 1, "agent": None},
        {"kind": "compaction", "agent": "a", "session": "s", "subagent": None},
    )
    (checker := site.checker()).catch_up()
    mend_latch(Latch(site.home.latch), checker.ledger, site.database)

    assert Latch(site.home.latch).order.stage == 3
    assert site.check().mended == {Loss.BRIEF: ["a"]}


def test_a_login_that_was_replaced_does_not_come_back(site):
    store = LoginStore(site.database, site.home.logins_stamp)
    old, new = (StoredLogin(id=id, upstream="mail", token_url="", client_id="") for id in ("old", "new"))
    site.log.write(
        {"kind": "admin", "event": "login", "upstream": "mail", "obtained_at": str(new.obtained_at)}
    )
    store.sign_in(new)
    assert not site.check().mended
    store.sign_in(old)
    assert site.check().mended == {Loss.LOGIN: ["mail"]} and store.find("old") is None
