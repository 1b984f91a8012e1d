"""What the gateway does unasked: reloading its files, sweeping, warning of expiry, and its children."""

from contextlib import ExitStack
from functools import partial

from gateway.base.background import Ticker, start
from gateway.server.children import Child, OptionalChild
from gateway.server.parts import Parts
from gateway.server.store_feeds import StoreReaders
from gateway.state import limits
from gateway.state.database import StateUnavailable
from gateway.state.kill.snapshot import redact_old_snapshots
from gateway.state.tables import now
from gateway.state.token_expiry import warn_of_expiry

_REFRESH_SECONDS = 0.2
_SWEEP_SECONDS = 30
_ARCHIVE_SECONDS = 6 * 3600


def start_maintenance(parts: Parts) -> ExitStack:
    """It goes on until the result is closed."""
    start("old snapshots", redact_old_snapshots, parts.home, parts.log, parts.alerts)
    running = ExitStack()
    running.callback(parts.quota.log_counts, at_once=True)
    running.callback((archiver := OptionalChild()).close)
    running.callback((readers := StoreReaders(parts.home)).close)
    running.callback(
        Ticker("maintenance", _REFRESH_SECONDS, partial(_refresh, parts, archiver, readers)).close
    )
    # The sweep has a thread of its own, so that a stuck database does not keep a new policy waiting.
    running.callback(Ticker("sweep", _SWEEP_SECONDS, partial(_sweep, parts)).close)
    return running


def _refresh(parts: Parts, archiver: OptionalChild, readers: StoreReaders) -> None:
    parts.quota.log_counts()
    parts.live_files.refresh()
    archiver.keep(_archiver(parts))
    readers.refresh()
    parts.daily_note.send_if_due()


def _archiver(parts: Parts) -> Child | None:
    if not (age := parts.settings.retention.archive_after):
        return None
    command = ("archiver", "gateway.state.home.retention", [str(parts.home.root), str(age)])
    failed = partial(parts.alerts.report, "archiving_failed")
    return Child(*command, every=_ARCHIVE_SECONDS, niceness=10, on_end=failed, on_frozen=failed)


def _sweep(parts: Parts) -> None:
    try:
        parts.keyring.reload()  # A command may have died between changing a key and saying so.
        warn_of_expiry(parts.keyring.keys, parts.database, parts.alerts, now())
        parts.approvals.sweep()
        limits.sweep(parts.database)
        parts.budgets.sweep()
    except StateUnavailable as error:
        parts.alerts.report("state_unavailable", f"The database is failing: {error}")
