"""Mending the database and the kill latch, so that they take away all that the ledger does.

- A check holds the write lock, so no grant is between its record and its commit.
- All that it mends commits at once. If it fails, the next check finds the same again.
- An older database loses every open approval, since a rejection or a kill may have missed the log.
- Where this home's log cannot be the whole story, every agent is halted as well.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from sqlmodel import Session, col, select

from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.base.latch import ALL, Latch, Order, Stage
from gateway.log import Log
from gateway.log.reading import Sifter
from gateway.log.records import ApprovalRecord, HoldRecord, KillRecord, ReconciledRecord
from gateway.state.approvals import end_open
from gateway.state.database import Database, StateUnavailable
from gateway.state.holds import hold_entry
from gateway.state.home.replica import home_id
from gateway.state.kill import fleet
from gateway.state.kill.fleet import halt_all
from gateway.state.reconcile.findings import Comparison, Finding, Loss
from gateway.state.reconcile.ledger import Ledger
from gateway.state.settings import ApprovalTerms
from gateway.state.tables import CheckCount, Hold, HoldState, Key

TOPIC = "reconciled"

_BEFORE_JOINING = ("gateway", "command")  # These are the chains of a home that is no replica.


class Unmendable(StateUnavailable):
    """The database cannot be mended without the operator."""


@dataclass
class Outcome:
    """What a check found and did."""

    is_older: bool
    mended: dict[Loss, list[str]] = field(default_factory=dict)
    lost_tokens: list[str] = field(default_factory=list)  # These are names.
    ended: list[ApprovalRecord] = field(default_factory=list)
    held_again: list[HoldRecord] = field(default_factory=list)
    has_halted: bool = False

    @property
    def voided(self) -> int:
        return sum(entry["event"] == "void" for entry in self.ended)


class Checker:
    """Checks one home's database against its log. Any thread may use it."""

    def __init__(self, home: Home, database: Database, log: Log, terms: ApprovalTerms) -> None:
        self._home = home
        self._database = database
        self._log = log
        self.terms = terms
        self._name = home_id(home) if database.is_shared else ""
        self._file = home.ledger(self._name)
        self._sifter = Sifter(home.log)
        self._lock = threading.Lock()  # It guards the ledger, and is taken after the database's write lock.
        self.ledger = Ledger.read(self._file)

    def catch_up(self) -> bool:
        """Read the log's new records, and say whether there were any. Raises OSError."""
        with self._lock:
            before = repr(self.ledger.cursors)
            self.ledger.catch_up(self._sifter, self._chains())
            return repr(self.ledger.cursors) != before

    def look(self) -> tuple[bool, list[Finding]]:
        """Whether the database is older, and what a check would mend. It changes nothing."""
        with self._lock:
            self._catch_up_if_possible()
            with self._database.reading() as session:
                findings = self._comparison(session).findings()
                return self._is_older(session, findings), findings

    def check(self, halt: Callable[[], object], *, is_restored: bool = False) -> Outcome:
        """Raises StateUnavailable. `is_restored` says that the log may be as old as the database."""
        with self._writing() as session:
            self._catch_up_if_possible()
            comparison = self._comparison(session)
            findings = comparison.findings()
            outcome = Outcome(is_restored or self._is_older(session, findings))
            if outcome.is_older:
                self._refuse_if_damaged(session)
                findings = comparison.findings(is_older=True)
            for finding in findings:
                finding.mend()
                outcome.mended.setdefault(finding.loss, []).append(finding.subject)
            if outcome.is_older:
                outcome.lost_tokens = sorted({self.ledger.tokens[id] for id in comparison.lost_tokens()})
                outcome.ended = end_open(session)
                if is_restored or self._database.is_shared or self.ledger.has_gaps:
                    halt()
                    outcome.has_halted, outcome.held_again = True, _hold_owed_texts_again(session)
            if outcome.is_older or findings:
                self._database.news.tell(session, TOPIC)
            comparison.learn(is_older=outcome.is_older)
            count = max(self._count(session), self.ledger.checks) + 1
            session.merge(CheckCount(home=self._name, count=count))
        self._record(outcome)
        with self._lock:
            self.ledger.checks = count
            content = self.ledger.model_dump_json(exclude_defaults=True).encode()
        with suppress(OSError):  # An older ledger only means that the next start reads more of the log.
            write_whole(self._file, content)
        return outcome

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        with self._database.writing() as session:
            session.connection()  # A session takes the write lock only when it is first used.
            with self._lock:
                yield session

    def _chains(self) -> list[str]:
        """What a replica logged while it was alone counts only if it took its state along."""
        is_left_behind = self._database.is_shared and not self._home.moved_database.exists()
        return [each for each in self._sifter.chains() if not (is_left_behind and each in _BEFORE_JOINING)]

    def _catch_up_if_possible(self) -> None:
        """A log that cannot be read must not keep a kill from voiding approvals. No call runs without it."""
        with suppress(OSError):
            self.ledger.catch_up(self._sifter, self._chains())

    def _comparison(self, session: Session) -> Comparison:
        if not self._database.is_shared:  # The pages that SQLite has in memory may be of an earlier file.
            session.connection().exec_driver_sql("PRAGMA shrink_memory")
        return Comparison(session, self.ledger, self._sifter, self.terms, is_shared=self._database.is_shared)

    def _count(self, session: Session) -> int:
        return row.count if (row := session.get(CheckCount, self._name)) else 0

    def _is_older(self, session: Session, findings: list[Finding]) -> bool:
        if self._count(session) < self.ledger.checks or any(each.is_proof for each in findings):
            return True
        # Without an earlier check to go by, a database that has none of the log's tokens is a new one.
        is_first = not self.ledger.checks and not self._count(session)
        return is_first and bool(self.ledger.tokens) and session.exec(select(Key.id)).first() is None

    def _refuse_if_damaged(self, session: Session) -> None:
        """An older file beside a newer `-wal` file is a mixture of the two."""
        if not self._database.is_shared:
            verdict = session.connection().exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            if verdict != "ok":
                raise Unmendable(
                    f"{self._database.name} is older than the log, and damaged. Stop the gateway, and move "
                    "it aside with its -wal and -shm files. The next start puts back what the log has."
                )

    def _record(self, outcome: Outcome) -> None:
        if outcome.is_older or outcome.mended:
            mended = {loss.name.lower(): subjects for loss, subjects in outcome.mended.items()}
            summary = ReconciledRecord(
                kind="admin", event="reconciled", older=outcome.is_older, mended=mended
            )
            self._log.post(*outcome.ended, *outcome.held_again, summary)


def _hold_owed_texts_again(session: Session) -> list[HoldRecord]:
    """A text that was released and still owed may have been delivered since, and acted on."""
    owed = session.exec(select(Hold).where(col(Hold.owed))).all()
    for hold in owed:
        hold.state, hold.owed, hold.decided_at, hold.decided_by = HoldState.HELD, False, None, None
    return [hold_entry(hold, "held", by="restore") for hold in owed]


def mend_latch(latch: Latch, ledger: Ledger, database: Database) -> str | None:
    """Put back the kills that the log has and the latch lacks. Returns the text of an alert, if one is due.

    This is needed only at start, since from then on calls obey the order in memory.
    A crash can come between a kill's record and its latch. That kill is put back too, with no alert.
    """
    if latch.was_unreadable:  # The gateway is halted already.
        return None
    order = latch.order
    spread = fleet.read(database).history if database.is_shared else []
    lost = {
        whom: logged
        for whom, logged in ledger.standing_kills().items()
        if logged.epoch > order.epoch and logged.epoch not in spread
    }
    # A replica's latch may lag, as long as the database has its kills.
    is_older = ledger.saved_epoch > order.epoch and (bool(lost) or not database.is_shared)
    if not lost and not is_older:
        return None
    for whom, (stage, epoch) in sorted(lost.items(), key=lambda each: each[1].epoch):
        order = order.killing(stage, None if whom == ALL else whom, epoch)
    if database.is_shared:
        latch.order = replace(order, unspread={**order.unspread, **{who: [*it] for who, it in lost.items()}})
    else:
        latch.order = replace(order, epoch=ledger.last_epoch + 1)  # An epoch must never come twice.
    with suppress(OSError):  # The order is in force, and the next start would put it back again.
        latch.save()
    if not is_older:
        return None
    kills = [f"stage {it.stage} for {'all agents' if whom == ALL else whom}" for whom, it in lost.items()]
    done = f"Put back from the log: {', '.join(kills)}." if kills else "No kill that stands was lost."
    return f"The kill latch was older than the log. {done}"


def halt(latch: Latch, database: Database, log: Log, by: str) -> Order:
    """Halt every agent. Replicas take the order from the database. Without replicas, nothing may be serving.

    Epochs may have been used that nothing here knows of, so the new one is the time, which exceeds any count.
    """
    if database.is_shared:
        order = halt_all(database, latch.order)
    else:
        order = latch.order.killing(Stage.HALT, None, max(latch.order.epoch, int(time.time())) + 1)
        latch.order = order
        latch.save()
    log.post(KillRecord(kind="kill", event="kill", stage=order.stage, epoch=order.epoch, by=by))
    return order
