"""What the gateway does unasked: reloading the policy, sweeping, warning of expiry, and archiving."""

import logging
import threading
import time
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from gateway.server.children import Child
from gateway.server.parts import Parts
from gateway.state import limits
from gateway.state.database import StateUnavailable
from gateway.state.kill.snapshot import redact_old_snapshots
from gateway.state.tables import now
from gateway.state.token_expiry import warn_of_expiry

logger = logging.getLogger(__name__)

_POLICY_SECONDS = 0.2
_SWEEP_SECONDS = 30
_ARCHIVE_SECONDS = 6 * 3600


def maintain(parts: Parts, stopping: threading.Event) -> None:
    old = (parts.home, parts.log, parts.alerts)
    threading.Thread(target=redact_old_snapshots, args=old, name="old snapshots", daemon=True).start()
    next_sweep = time.monotonic()
    while not stopping.wait(_POLICY_SECONDS):
        try:
            parts.quota.log_counts()
            parts.policy.refresh()
            parts.daily_note.send_if_due()
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + _SWEEP_SECONDS
                parts.keyring.reload()  # A command may have died between changing a key and saying so.
                warn_of_expiry(parts.keyring.keys, parts.database, parts.alerts, now())
                parts.approvals.sweep()
                limits.sweep(parts.database)
        except StateUnavailable as error:
            parts.alerts.report("state_unavailable", f"The database is failing: {error}")
        except Exception:
            logger.exception("A maintenance task failed.")
    parts.quota.log_counts(at_once=True)


def archiver(parts: Parts) -> AbstractContextManager[object]:
    if not (age := parts.settings.retention.archive_after):
        return nullcontext()
    command = ("archiver", "gateway.state.home.retention", [str(parts.home.root), str(age)])
    failed = partial(parts.alerts.report, "archiving_failed")
    return Child(*command, every=_ARCHIVE_SECONDS, niceness=10, on_end=failed, on_frozen=failed)
