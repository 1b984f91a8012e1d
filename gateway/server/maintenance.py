"""What the gateway does unasked: reloading its files, sweeping, minding the disk, and its children."""

from contextlib import ExitStack
from functools import partial

from gateway.base.background import Ticker, start
from gateway.server.archiving import Archiving
from gateway.server.children import Child
from gateway.server.disk_space import DiskSpace
from gateway.server.parts import Parts
from gateway.server.resting import Resting
from gateway.server.store_feeds import StoreReaders
from gateway.state import limits
from gateway.state.database import StateUnavailable
from gateway.state.kill.snapshot import redact_old_snapshots
from gateway.state.tables import now
from gateway.state.token_expiry import warn_of_expiry

_REFRESH_SECONDS = 0.2
_QUIET_REFRESH_SECONDS = 0.5
_SWEEP_SECONDS = 30
_DISK_SECONDS = 5


def start_maintenance(parts: Parts, indexer: Child) -> ExitStack:
    """It goes on until the result is closed."""
    start("old snapshots", redact_old_snapshots, parts.home, parts.log, parts.alerts)
    running = ExitStack()
    running.callback(parts.quota.log_counts, at_once=True)
    running.callback((readers := StoreReaders(parts.home)).close)
    refresh = partial(_refresh, parts, Resting(parts.activity, indexer), readers)
    running.callback(Ticker("maintenance", partial(_pause, parts), refresh).close)
    # The sweep has a thread of its own, so that a stuck database does not keep a new policy waiting.
    running.callback(Ticker("sweep", _SWEEP_SECONDS, partial(_sweep, parts)).close)
    running.callback((archiving := Archiving(parts.home, parts.alerts)).close)
    mind_disk = partial(_mind_disk, parts, DiskSpace(parts.home, parts.alerts), archiving)
    running.callback(Ticker("disk", _DISK_SECONDS, mind_disk).close)
    return running


def _pause(parts: Parts) -> float:
    is_at_rest = parts.activity.is_quiet and not parts.live_files.are_changing
    return _QUIET_REFRESH_SECONDS if is_at_rest else _REFRESH_SECONDS


def _refresh(parts: Parts, resting: Resting, readers: StoreReaders) -> None:
    resting.look()
    parts.quota.log_counts()
    parts.live_files.refresh()
    readers.refresh()
    parts.daily_note.send_if_due()


def _mind_disk(parts: Parts, space: DiskSpace, archiving: Archiving) -> None:
    space.look()
    archiving.look(parts.settings.retention)


def _sweep(parts: Parts) -> None:
    try:
        parts.keyring.reload()  # A command may have died between changing a key and saying so.
        warn_of_expiry(parts.keyring.keys, parts.database, parts.alerts, now())
        parts.approvals.sweep()
        limits.sweep(parts.database)
        parts.budgets.sweep()
    except StateUnavailable as error:
        parts.alerts.report("state_unavailable", f"The database is failing: {error}")
