"""Checking the database and the kill latch against the log, in case either is older than it, or was lost.

`ledger` sums up what the log says was taken away, `findings` compares that with the tables, and `check` mends
them. Nothing here allows anything. It only takes away again what was taken away before.

A gateway checks at start, every half minute, and as it stops. Every transaction also takes the storage's
fingerprint first. If that has changed since the last check, as it does now and then in normal use, the
transaction goes ahead only if the tables still agree with the log.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlmodel import Session

from gateway.base import background
from gateway.base.home import Home
from gateway.base.latch import Latch
from gateway.log import Log
from gateway.state.alerts.raising import Alerts
from gateway.state.database import Database, StateUnavailable
from gateway.state.reconcile.check import TOPIC, Checker, Outcome, Unmendable, halt, mend_latch
from gateway.state.settings import ApprovalTerms

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 30
_PAUSE_SECONDS = 0.2
_LAST_CHECK_SECONDS = 1
_SIGNAL = "state_behind"
# A restore gives the table a new file, and a failover or a recovery is a new start of a server.
_POSTGRESQL_FINGERPRINT = "SELECT pg_relation_filenode('approvals'), pg_postmaster_start_time()"

_Fingerprint = tuple[object, ...]


class Reconciler:
    """A context manager that keeps checking while its block runs.

    Enter it before anything reads the tables or the latch's order. Raises StateUnavailable and OSError.
    """

    def __init__(
        self, home: Home, terms: ApprovalTerms, database: Database, latch: Latch, log: Log, alerts: Alerts
    ) -> None:
        self._file = home.database
        self.checker = Checker(home, database, log, terms)
        self._database = database
        self._latch = latch
        self._log = log
        self._alerts = alerts
        self._inode = None if database.is_shared else self._file.stat().st_ino
        self._checked: _Fingerprint | None = None
        self._refusal: str | None = None  # From then on, until a restart, no transaction is let through.
        self._checking = threading.local()
        self._due = threading.Event()
        self._closed = threading.Event()
        self._is_serving = False

    def __enter__(self) -> None:
        self.checker.catch_up()
        if text := mend_latch(self._latch, self.checker.ledger, self._database):
            self._alerts.report("latch_behind", text, link="/kill")
        try:
            self._check()
        except StateUnavailable:
            # The kill switch must come up on a full disk too, unless the state is known to be wrong.
            is_older, _ = self.checker.look()
            if is_older:
                raise
        self._database.guard = self._guard
        self._database.news.subscribe(TOPIC, self._reload_everything)
        self._is_serving = True
        self._thread = background.start("reconcile", self._run)

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._due.set()
        self._thread.join(_LAST_CHECK_SECONDS)

    def _guard(self, session: Session, writes: bool) -> None:
        if getattr(self._checking, "now", False):
            return
        if self._refusal:
            raise StateUnavailable(self._refusal)
        if self._fingerprint(session) == self._checked:
            return
        self._due.set()
        if writes:  # It takes the write lock now, so that no other writer's grant is half done.
            session.connection()
        with self._unguarded():
            is_older, findings = self.checker.look()
        # A reader may see a grant between its record and its commit, so only proof holds it up.
        if is_older or (writes and findings):
            raise StateUnavailable(f"{self._database.name} is behind the log, and is being mended.")

    def _fingerprint(self, session: Session) -> _Fingerprint:
        if self._database.is_shared:
            return tuple(session.connection().exec_driver_sql(_POSTGRESQL_FINGERPRINT).one())
        with suppress(OSError):
            # SQLite itself writes to this file only at a checkpoint.
            if (found := self._file.stat()).st_ino == self._inode:
                return found.st_size, found.st_mtime_ns, found.st_ctime_ns
        raise self._give_up(f"{self._file} was deleted or replaced while the gateway ran. Restart it.")

    def _run(self) -> None:
        is_last = False
        while not is_last and not self._refusal:
            is_due = self._due.wait(_CHECK_SECONDS)
            self._due.clear()
            is_last = self._closed.is_set()
            try:
                if is_due or self._database.is_shared or self.checker.catch_up():
                    self._check()
            except Unmendable as error:
                self._give_up(str(error))
            except (StateUnavailable, OSError):  # Whoever needs the storage reports that it fails.
                self._closed.wait(_PAUSE_SECONDS)
            except Exception:
                logger.exception("Checking the state against the log failed.")
                self._closed.wait(_PAUSE_SECONDS)

    def _check(self) -> None:
        with self._unguarded():
            with self._database.reading() as session:
                fingerprint = self._fingerprint(session)
            outcome = self.checker.check(self._halt)
        self._checked = fingerprint
        if outcome.is_older:
            text = _account(self._database, outcome)
            self._alerts.report(_SIGNAL, text, about=str(self.checker.ledger.checks))
        elif outcome.mended:
            logger.info("The database had missed its last changes. %s", _put_back(outcome))
        if (outcome.is_older or outcome.mended) and self._is_serving:
            self._database.news.was_missed = True
            if not self._database.is_shared:  # A replica reloads on the thread that keeps its lease.
                self._database.news.deliver(())

    def _halt(self) -> None:
        if self._is_serving and not self._database.is_shared:
            raise Unmendable(f"{self._file} was written over while the gateway ran. Restart it.")
        halt(self._latch, self._database, self._log, "reconcile")

    def _reload_everything(self, about: str | None) -> None:
        """Another replica has mended the tables. With None, everything is being reloaded already."""
        if about is not None:
            self._database.news.was_missed = True

    def _give_up(self, reason: str) -> StateUnavailable:
        """The pins and tokens that are in memory stay in force, so the kill switch goes on working."""
        self._refusal = reason
        self._alerts.report(_SIGNAL, f"{reason} Until then, calls that need the database are refused.")
        return StateUnavailable(reason)

    @contextmanager
    def _unguarded(self) -> Iterator[None]:
        self._checking.now = True
        try:
            yield
        finally:
            self._checking.now = False


def _account(database: Database, outcome: Outcome) -> str:
    unknown = "Other replicas' logs may have more" if database.is_shared else "Part of the log is gone"
    sentences = {
        f"{database.name} was lost, or is older than the log.": True,
        _put_back(outcome): True,
        f"{outcome.voided} open approval(s) are void, to be safe.": outcome.voided,
        f"{len(outcome.held_again)} released text(s) are held again.": outcome.held_again,
        f"The tokens of {', '.join(outcome.lost_tokens)} are lost; issue them again.": outcome.lost_tokens,
        f"{unknown}, so every agent is halted until you resume.": outcome.has_halted,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _put_back(outcome: Outcome) -> str:
    counts = ", ".join(f"{loss} ({len(subjects)})" for loss, subjects in outcome.mended.items())
    return f"Put back from the log: {counts}." if counts else "This home's log has no refusal that it lacked."
