"""The policy in force. A saved change replaces it; a bad one leaves it standing, and is reported."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from gateway.base.document import DocumentError
from gateway.log import Log
from gateway.log.records import PolicyLoadedRecord
from gateway.policy import Policy, Protected, load_policy
from gateway.state.alerts.raising import Alerts

logger = logging.getLogger(__name__)

_Stamps = dict[Path, tuple[int, int, int] | None]


class LivePolicy:
    def __init__(self, file: Path, protected: Protected, log: Log, alerts: Alerts) -> None:
        """Raises DocumentError: with no policy to fall back on, the gateway does not start."""
        self._file = file
        self._protected = protected
        self._log = log
        self._alerts = alerts
        self.on_changed: Callable[[], object] = lambda: None  # It is called on the thread that refreshes.
        before = _stamps([file])
        self._adopt(load_policy(file, protected))
        self._seen = self._tried = {**_stamps(self.current.files), **before}

    def refresh(self) -> None:
        """Load a change once it has held still from one call to the next.

        Editors write in place, and the first half of a policy can be a valid one that lacks its denies.
        """
        stamps, previous = _stamps(self._seen), self._seen
        self._seen = stamps
        if stamps != previous or stamps == self._tried:
            return
        self._tried = stamps
        try:
            policy = load_policy(self._file, self._protected)
        except DocumentError as error:
            self._watch([*self.current.files, *error.files])
            text = f"The changed policy was not loaded, and the old one stays in force:\n{error}"
            self._alerts.report("policy_rejected", text, about=str(error))
            return
        if _stamps(stamps) != stamps:
            return  # It was saved again while it was being read.
        self._watch(policy.files)
        if policy.hash != self.current.hash:
            self._adopt(policy)
            self.on_changed()
            logger.info("The policy was reloaded (%s).", policy.hash[:12])

    def _watch(self, files: Iterable[Path]) -> None:
        # A file that is new to the list counts as changed, so an edit made while it was read is not missed.
        self._seen = self._tried = {file: self._tried.get(file) for file in (self._file, *files)}

    def _adopt(self, policy: Policy) -> None:
        files = [str(file) for file in policy.files]
        self._log.post(
            PolicyLoadedRecord(kind="admin", event="policy_loaded", policy=policy.hash, files=files)
        )
        self.current = policy
        for warning in policy.warnings:
            logger.warning("%s", warning)


def _stamps(files: Iterable[Path]) -> _Stamps:
    return {file: _stamp(file) for file in files}


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
