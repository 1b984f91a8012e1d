"""Putting the gateway together, and taking it apart in the reverse order."""

import asyncio
import logging
import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial

from gateway.base.background import start
from gateway.base.call import Call
from gateway.base.home import Home
from gateway.base.latch import Latch
from gateway.base.live import LiveFiles
from gateway.base.role import Role, RunToken
from gateway.base.sandbox_wire import SandboxFiles
from gateway.base.web.connection import caller_over_network
from gateway.diagnosis.compaction.briefing import Briefing
from gateway.diagnosis.compaction.regrounding import Regrounding
from gateway.diagnosis.compaction.timing import CompactTool, PutOff, rubric_for
from gateway.diagnosis.conversations.recorder import Conversations
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.provenance.ingest import Feeds
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import live_screen
from gateway.diagnosis.screening.texts import Texts
from gateway.diagnosis.watch.rules import live_overrides
from gateway.doors.services import McpStore
from gateway.doors.services import Services as DoorServices
from gateway.log import Log, Redactor, read_tail
from gateway.log.activity import Activity
from gateway.pipeline import Pipeline
from gateway.pipeline.approval_waits import ApprovalWaits
from gateway.pipeline.authorizer import Authorizer
from gateway.pipeline.budgeting import Budgeting
from gateway.pipeline.grants import Grants
from gateway.pipeline.in_flight import InFlight
from gateway.pipeline.live_policy import LivePolicy
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.pipeline.model_budgeting import ModelBudgeting
from gateway.pipeline.notices import Notices
from gateway.pipeline.open_calls import OpenCalls
from gateway.pipeline.outcomes import Outcomes
from gateway.pipeline.own_approvals import OwnApprovals
from gateway.pipeline.pinning import Pinning
from gateway.server.lifecycle import Readiness
from gateway.server.operator_runs import OperatorRuns
from gateway.state import admission
from gateway.state.alerts.daily_note import DailyNote
from gateway.state.alerts.notifier import Notifier
from gateway.state.alerts.outbox import Outbox
from gateway.state.alerts.outbox_table import OutboxTable
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.budgets import Budgets
from gateway.state.database import StateThread, open_database
from gateway.state.definitions import Definitions
from gateway.state.holds import Holds
from gateway.state.home.replica import gateway_chain, home_id
from gateway.state.keys import BadToken, Keyring
from gateway.state.kill.fleet import Fleet
from gateway.state.kill.sandboxes import Sandboxes
from gateway.state.kill.snapshot import Snapshots
from gateway.state.kill.switch import Switch
from gateway.state.kill.wardens import Wardens
from gateway.state.lapses import report_lapses
from gateway.state.live_settings import LiveSettings
from gateway.state.logins import LoginStore
from gateway.state.membership import Membership
from gateway.state.pins import Pins
from gateway.state.reconcile import Reconciler
from gateway.state.replicas import move_in
from gateway.state.settings import Settings, protected
from gateway.state.spending import Spending
from gateway.state.tables import Approval, now
from gateway.state.watchdog_orders import Nudges
from gateway.upstream.oauth.login import Logins

logger = logging.getLogger(__name__)

_RECOVERY_BYTES = 8 * 2**20  # Start-up looks this far back for calls and inputs that were left open.
_CUT_SECONDS = 10


class Parts:
    """Everything that a running gateway is made of.

    Doors get only `doors`. The operator's listener sees the attributes that its own `Services` names.
    """

    def __init__(
        self, home: Home, settings: Settings, agents_loop: asyncio.AbstractEventLoop, cleanup: ExitStack
    ) -> None:
        self.home = home
        self.activity = Activity(home.log)
        # These come first, so that a mistake in their files stops the start before anything is opened.
        self.live_settings, self._rubric = LiveSettings(home, settings), rubric_for(home, settings.compaction)
        self.live_screen, self.live_watch_rules = live_screen(home.screen), live_overrides(home.watch_rules)
        self._open_storage(cleanup)
        self._load_decisions(cleanup)
        self.live_files = LiveFiles(self.policy, self.live_settings, self.live_screen, self.live_watch_rules)
        self._track_calls(agents_loop)
        self.doors = self._build_doors(cleanup)
        self.switch = self._build_switch(agents_loop, cleanup)
        self.sandboxes = cleanup.enter_context(closing(self._build_sandboxes()))
        self.history = AsyncHistory(home)
        self.daily_note = DailyNote(self.outbox, self.log, home.daily_stamp)
        self.readiness = Readiness(self.database, self.log, self.membership)
        self.readiness_checks = self.readiness.checks

    @property
    def settings(self) -> Settings:
        return self.live_settings.current

    def notifier_for(self, settings: Settings) -> Notifier:
        return Notifier(
            settings.notify, self.log.redactor, lambda: settings.listen.page_url, settings.language
        )

    def _open_storage(self, cleanup: ExitStack) -> None:
        """Where every other part keeps things, and how it says that something is wrong."""
        home, settings = self.home, self.settings
        redactor = Redactor(settings.secrets)
        self.log = cleanup.enter_context(Log(home.log, gateway_chain(settings), home.log_key, redactor))
        self.database = database = cleanup.enter_context(closing(open_database(home)))
        self.membership: Membership | None = None
        is_state_left = False
        if settings.database:
            membership = Membership(
                database, settings.database, settings.replica, home_id(home), settings.lease
            )
            self.membership = cleanup.enter_context(closing(membership))
            is_state_left = not move_in(home.database, database)  # before anything reads the tables

        notifier = self.notifier_for(settings)
        replica = self.membership.name if self.membership else None
        self.outbox = cleanup.enter_context(closing(Outbox(notifier, OutboxTable(database, replica))))
        alerts = Alerts(lambda: database, self.log, self.outbox, redactor)
        self.alerts = cleanup.enter_context(closing(alerts))
        self.outbox.on_failing = lambda text, number: alerts.report("notify_failing", text, about=str(number))
        if is_state_left:
            text = f"The tokens, pins and holds in {home.database} do not apply: {database.name} was in use."
            alerts.report("state_left_behind", f"{text} Set again what you need, and remove that file.")
        self._state = cleanup.enter_context(closing(StateThread(database)))

    def _load_decisions(self, cleanup: ExitStack) -> None:
        """What the operator has decided."""
        home, settings, database, log = self.home, self.settings, self.database, self.log
        self.policy = LivePolicy(home.policy, protected(home, settings, (os.getpid(),)), log)
        self._latch = Latch(home.latch)
        self.reconciler = Reconciler(home, settings.approvals, database, self._latch, log, self.alerts)
        cleanup.enter_context(self.reconciler)
        self.keyring = Keyring(database, home.keys_stamp)
        self.approvals = Approvals(database, log, settings.approvals)
        self.holds = Holds(database, log, self.live_screen.current.max_held)
        self.pins = Pins(database, log)
        self.budgets = Budgets(database, log)
        self.spending = cleanup.enter_context(closing(Spending(database, log)))
        self.budgets.on_total_set = self.spending.forget
        self.definitions = Definitions(database, log)
        logins = Logins(LoginStore(database, home.logins_stamp), log.redactor.secrets, self.alerts)
        self._logins = cleanup.enter_context(closing(logins))

    def _track_calls(self, agents_loop: asyncio.AbstractEventLoop) -> None:
        """The calls that wait or are under way, and how they hear of what the operator does."""
        holds_lease = self.membership.holds_lease if self.membership else lambda: True
        self.in_flight = InFlight(self._latch, holds_lease)
        self.waits = ApprovalWaits(self.approvals, self._state, self.settings.wait)
        self.grants = Grants(self._latch, self.settings.approvals.decided_for)
        self.quota, self.meter = LogQuota(self._latch, self.log, self.alerts), Meter()
        self.nudges, self._notices = Nudges(), Notices(self.approvals, self._state)
        self.approvals.on_requested = self._on_requested
        self.approvals.on_decided = self._on_decided
        self.approvals.on_missed = self._on_missed
        self.approvals.on_lapsed = partial(report_lapses, self.alerts)
        self.approvals.runs.on_changed = partial(self.waits.wake, None)
        self.operator_runs = OperatorRuns(self.approvals, self._state, self.alerts, agents_loop)
        self.run_approved: Callable[[Approval, str], Future[None]] = self.operator_runs.start
        review = partial(agents_loop.call_soon_threadsafe, self.in_flight.review)

        def on_new_policy() -> None:
            review()
            start("older cards", self.waits.note_older_cards)  # A stuck database must not hold a policy up.

        self.pins.on_added, self.policy.on_changed = review, on_new_policy
        self.waits.note_older_cards()

    def _build_doors(self, cleanup: ExitStack) -> DoorServices:
        """The pipeline asks screening and re-grounding, and texts are recorded through the pipeline."""
        home, settings, log, alerts, state = self.home, self.settings, self.log, self.alerts, self._state
        history, terms = AsyncHistory(home), settings.compaction
        screen = self.live_screen.current
        holding = Holding(screen, self.holds, state, log, alerts, history, settings.channels)
        holding.may_store = lambda agent, text: self.quota.admits(agent, "holds", text)
        # A brief has a history of its own, so that it queues behind no search.
        briefing = Briefing(AsyncHistory(home), state, self.pins, screen, alerts, log.redactor)
        briefing.may_alert = lambda agent, text: self.quota.admits(agent, "alerts", text)
        regrounding = Regrounding(briefing, state, log, terms)
        open_calls, releases = OpenCalls(), Releases(self.holds, state)
        pipeline = self._build_pipeline(open_calls, holding, regrounding)
        texts = Texts(pipeline, holding, releases)
        # Only the model door can report again what another door has recorded.
        pipeline.readers.append(lambda entry: texts.recent.saw(entry) if self.settings.has_models else None)

        # What the last run left half done.
        read_recent = partial(read_tail, home.log, gateway_chain(settings), _RECOVERY_BYTES)
        last_records = read_recent()
        log.post(*(lost := open_calls.recover(last_records)))
        Outcomes(state, log.redactor).recover([*last_records, *lost], self.approvals.runs)
        texts.passed.recover(last_records)

        conversations = Conversations(pipeline, texts, holding, regrounding, AsyncHistory(home), log)
        cleanup.callback(conversations.close)
        put_off = PutOff(terms.put_off)
        return DoorServices(
            current_settings=lambda: self.live_settings.current,
            log=log,
            alerts=alerts,
            identify=partial(admission.identify, keyring=self.keyring),
            pipeline=pipeline,
            approvals=OwnApprovals(self.approvals, state),
            mcp=McpStore(state, self.definitions),
            logins=self._logins,
            texts=texts,
            holding=holding,
            conversations=conversations,
            feeds=partial(Feeds, home, log),
            notices=self._notices,
            nudges=self.nudges,
            releases=releases,
            regrounding=regrounding,
            timing=CompactTool(self._rubric, terms, history, read_recent, texts, regrounding, put_off),
            history=history,
        )

    def _build_pipeline(self, open_calls: OpenCalls, holding: Holding, regrounding: Regrounding) -> Pipeline:
        authorizer = Authorizer(
            policy=lambda: self.policy.current,
            log=self.log,
            state=self._state,
            approvals=self.approvals,
            waits=self.waits,
            in_flight=self.in_flight,
            grants=self.grants,
            alerts=self.alerts,
            open_calls=open_calls,
            screening=holding,
            pinning=Pinning(self.pins, self.alerts),
            budgeting=Budgeting(self.budgets, self._state, self.alerts),
            model_budgeting=ModelBudgeting(self.spending, self._state, self.alerts),
            gate=regrounding,
            token_stands=self._token_stands,
        )
        return Pipeline(authorizer, self.quota, self.meter)

    def _build_switch(self, agents_loop: asyncio.AbstractEventLoop, cleanup: ExitStack) -> Switch:
        def cut_calls() -> int:
            return asyncio.run_coroutine_threadsafe(self.in_flight.cut(), agents_loop).result(_CUT_SECONDS)

        wardens = Wardens(self._latch, self.keyring, self.home.wardens, self.log, self.alerts)
        return Switch(
            self._latch,
            cut_calls=cut_calls,
            approvals=self.approvals,
            wardens=cleanup.enter_context(closing(wardens)),
            snapshots=Snapshots(self.home, self.database, self.log, lambda: self.policy.current.files),
            log=self.log,
            alerts=self.alerts,
            announce=lambda text: self.outbox.post("kill switch", text, "/kill"),
            fleet=Fleet(self.database, self.membership) if self.membership else None,
        )

    def _build_sandboxes(self) -> Sandboxes:
        replica = self.membership.name if self.membership else None
        sandboxes = Sandboxes(SandboxFiles(self.home), self._latch, self.switch.wardens, replica)

        def note(call: Call) -> None:
            if call.agent and call.agent == caller_over_network():
                sandboxes.note_call_from_outside(call.agent)

        self.doors.pipeline.watchers.append(note)
        return sandboxes

    def _token_stands(self, token: str) -> bool:
        if isinstance(token, RunToken):
            keys = (key for key in self.keyring.keys if (key.name, key.role) == (token.agent, Role.AGENT))
            return any(key.expires_at is None or key.expires_at > now() for key in keys)
        try:
            self.keyring.identify(token, even_if_stale=True)
        except BadToken:
            return False
        return True

    def _on_requested(self, approval: Approval) -> None:
        text = f"{approval.agent} asks to run: {self.log.redactor.text(approval.summary)} ({approval.id})"
        logger.info("%s", text)
        self.outbox.post("a call waits for your approval", text, f"/approvals/{approval.id}", approval.id)

    def _on_decided(self, approval: Approval) -> None:
        self._notices.add(approval)
        self.waits.wake(approval.digest)

    def _on_missed(self) -> None:
        self._notices.catch_up()
        self.waits.wake(None)
