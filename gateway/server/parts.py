"""Putting the gateway together, and taking it apart in the reverse order."""

import asyncio
import logging
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from gateway.base.home import Home
from gateway.base.latch import Latch
from gateway.diagnosis.compaction.briefing import Briefing
from gateway.diagnosis.compaction.regrounding import Regrounding
from gateway.diagnosis.compaction.timing import CompactTool, PutOff, rubric_for
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.provenance.ingest import Feeds
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.rules import Screen
from gateway.diagnosis.screening.texts import Texts
from gateway.doors.services import McpStore
from gateway.doors.services import Services as DoorServices
from gateway.log import Log, Redactor, read_tail
from gateway.operator.services import Services as OperatorServices
from gateway.pipeline import Pipeline
from gateway.pipeline.authorizer import Authorizer
from gateway.pipeline.consent import Consent
from gateway.pipeline.grants import Grants
from gateway.pipeline.in_flight import InFlight
from gateway.pipeline.live_policy import LivePolicy
from gateway.pipeline.log_quota import LogQuota
from gateway.pipeline.meter import Meter
from gateway.pipeline.notices import Notices
from gateway.pipeline.open_calls import OpenCalls
from gateway.pipeline.own_approvals import OwnApprovals
from gateway.pipeline.pinning import Pinning
from gateway.server.lifecycle import Readiness
from gateway.state import admission
from gateway.state.alerts.daily_note import DailyNote
from gateway.state.alerts.notifier import Notifier
from gateway.state.alerts.outbox import Outbox
from gateway.state.alerts.outbox_table import OutboxTable
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.database import Database, StateThread, open_database
from gateway.state.definitions import Definitions
from gateway.state.holds import Holds
from gateway.state.home.replica import gateway_chain, home_id
from gateway.state.keys import BadToken, Keyring
from gateway.state.kill.fleet import Fleet
from gateway.state.kill.snapshot import Snapshots
from gateway.state.kill.switch import Switch
from gateway.state.kill.wardens import Wardens
from gateway.state.membership import Membership
from gateway.state.pins import Pins
from gateway.state.reconcile import Reconciler
from gateway.state.replicas import move_in
from gateway.state.settings import Settings, protected
from gateway.state.tables import Approval

logger = logging.getLogger(__name__)

_RECOVERY_BYTES = 8 * 2**20  # Start-up looks this far back for calls and inputs that were left open.
_CUT_SECONDS = 10


@dataclass(frozen=True)
class Parts(OperatorServices):
    """The operator's listener may use most parts. These further ones are for the server's own work."""

    daily_note: DailyNote
    consent: Consent
    in_flight: InFlight
    readiness: Readiness
    doors: DoorServices


class _Footing(NamedTuple):
    """Where every other part keeps things, and how it says that something is wrong."""

    log: Log
    database: Database
    state: StateThread
    membership: Membership | None
    outbox: Outbox
    alerts: Alerts


def assemble(
    home: Home, settings: Settings, agents_loop: asyncio.AbstractEventLoop, cleanup: ExitStack
) -> Parts:
    # These come first, so that a mistake in one of their files stops the start before anything is opened.
    screen, rubric = Screen(home.screen), rubric_for(home, settings.compaction)
    log, database, state, membership, outbox, alerts = _footing(home, settings, cleanup)
    policy = LivePolicy(home.policy, protected(home, settings, (os.getpid(),)), log, alerts)

    # What the operator has decided.
    latch = Latch(home.latch)
    cleanup.enter_context(Reconciler(home, settings.approvals, database, latch, log, alerts))
    keyring = Keyring(database, home.keys_stamp)
    approvals = Approvals(database, log, settings.approvals)
    holds = Holds(database, log, screen.max_held)
    pins = Pins(database, log)

    # The path of a call. A brief has a history of its own, so that it queues behind no search.
    history = AsyncHistory(home)
    briefing = Briefing(AsyncHistory(home), state, pins, screen, alerts, log.redactor)
    regrounding = Regrounding(briefing, state, log, settings.compaction)
    operators = [sender for channel in settings.channels.values() for sender in channel.operators]
    in_flight = InFlight(latch, membership.holds_lease if membership else lambda: True)
    open_calls, holding = OpenCalls(), Holding(screen, holds, state, log, alerts, history, operators)
    consent, quota, meter = Consent(approvals, state, settings.wait), LogQuota(latch, log, alerts), Meter()
    authorizer = Authorizer(
        policy=lambda: policy.current,
        log=log,
        state=state,
        approvals=approvals,
        consent=consent,
        in_flight=in_flight,
        grants=Grants(latch, settings.approvals.decided_for),
        alerts=alerts,
        open_calls=open_calls,
        screening=holding,
        pinning=Pinning(pins, alerts),
        gate=regrounding,
        token_stands=partial(_stands, keyring),
    )
    pipeline = Pipeline(authorizer, quota, meter)
    holding.may_store = lambda agent, text: quota.admits(agent, "holds", text)
    briefing.may_alert = lambda agent, text: quota.admits(agent, "alerts", text)
    notices = Notices(approvals, state)
    _spread_news_of(approvals, consent, notices, outbox, log.redactor)
    pins.on_added = policy.on_changed = lambda: agents_loop.call_soon_threadsafe(in_flight.review)

    # The path of a text.
    releases = Releases(holds, state)
    texts = Texts(pipeline, holding, releases, settings.channels)

    # What the last run left half done.
    read_recent = partial(read_tail, home.log, gateway_chain(settings), _RECOVERY_BYTES)
    last_records = read_recent()
    log.post(*open_calls.recover(last_records))
    texts.passed.recover(last_records)

    switch = Switch(
        latch,
        cut_calls=lambda: asyncio.run_coroutine_threadsafe(in_flight.cut(), agents_loop).result(_CUT_SECONDS),
        approvals=approvals,
        wardens=cleanup.enter_context(closing(Wardens(latch, keyring, home.wardens, log, alerts))),
        snapshots=Snapshots(home, database, log, lambda: policy.current.files),
        log=log,
        alerts=alerts,
        announce=lambda text: outbox.post("kill switch", text, "/kill"),
        fleet=Fleet(database, membership) if membership else None,
    )
    terms = settings.compaction
    definitions = Definitions(database, log)
    timing = CompactTool(rubric, terms, history, read_recent, texts, regrounding, PutOff(terms.put_off))
    readiness = Readiness(database, log, membership)
    doors = DoorServices(
        settings=settings,
        log=log,
        alerts=alerts,
        identify=partial(admission.identify, keyring=keyring),
        pipeline=pipeline,
        approvals=OwnApprovals(approvals, state),
        mcp=McpStore(state, definitions),
        texts=texts,
        holding=holding,
        feeds=partial(Feeds, home, log),
        notices=notices,
        nudges=notices.nudges,
        releases=releases,
        regrounding=regrounding,
        timing=timing,
        history=history,
    )
    return Parts(
        home=home,
        settings=settings,
        log=log,
        database=database,
        membership=membership,
        keyring=keyring,
        alerts=alerts,
        outbox=outbox,
        daily_note=DailyNote(outbox, log, home.daily_stamp),
        policy=policy,
        approvals=approvals,
        holds=holds,
        pins=pins,
        definitions=definitions,
        switch=switch,
        nudges=notices.nudges,
        quota=quota,
        meter=meter,
        history=AsyncHistory(home),
        readiness_checks=readiness.checks,
        readiness=readiness,
        consent=consent,
        in_flight=in_flight,
        doors=doors,
    )


def _footing(home: Home, settings: Settings, cleanup: ExitStack) -> _Footing:
    redactor = Redactor(settings.secrets)
    log = cleanup.enter_context(Log(home.log, gateway_chain(settings), home.log_key, redactor))
    database = cleanup.enter_context(closing(open_database(home)))
    membership, is_state_left = None, False
    if settings.database:
        membership = Membership(database, settings.database, settings.replica, home_id(home), settings.lease)
        cleanup.callback(membership.close)
        is_state_left = not move_in(home.database, database)  # before anything reads the tables

    notifier = Notifier(settings.notify, redactor, lambda: settings.listen.page_url)
    replica = membership.name if membership else None
    outbox = cleanup.enter_context(closing(Outbox(notifier, OutboxTable(database, replica))))
    alerts = cleanup.enter_context(closing(Alerts(lambda: database, log, outbox, redactor)))
    outbox.on_failing = lambda text, number: alerts.report("notify_failing", text, about=str(number))
    if is_state_left:
        text = f"The tokens, pins and holds in {home.database} do not apply: {database.name} was in use."
        alerts.report("state_left_behind", f"{text} Set again what you need, and remove that file.")
    state = cleanup.enter_context(closing(StateThread(database)))
    return _Footing(log, database, state, membership, outbox, alerts)


def _stands(keyring: Keyring, token: str) -> bool:
    try:
        keyring.identify(token, even_if_stale=True)
    except BadToken:
        return False
    return True


def _spread_news_of(
    approvals: Approvals, consent: Consent, notices: Notices, outbox: Outbox, redactor: Redactor
) -> None:
    """A request goes to the operator. A decision goes to the calls that wait, and to the agent."""

    def requested(approval: Approval) -> None:
        text = f"{approval.agent} asks to run: {redactor.text(approval.summary)} ({approval.id})"
        logger.info("%s", text)
        outbox.post("a call waits for your approval", text, f"/approvals/{approval.id}", approval.id)

    def decided(approval: Approval) -> None:
        notices.add(approval)
        consent.wake(approval.digest)

    def missed() -> None:
        notices.catch_up()
        consent.wake(None)

    approvals.on_requested, approvals.on_decided, approvals.on_missed = requested, decided, missed
