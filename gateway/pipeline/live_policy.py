"""The policy in force. A saved change replaces it, and so does a change in what it must protect."""

import logging
from dataclasses import replace
from pathlib import Path

from gateway.base.live import Live, Loaded
from gateway.log import Log
from gateway.log.records import PolicyLoadedRecord
from gateway.policy import Policy, Protected, load_policy

logger = logging.getLogger(__name__)


class LivePolicy(Live[Policy]):
    def __init__(self, file: Path, protected: Protected, log: Log) -> None:
        """Raises DocumentError: with no policy to fall back on, the gateway does not start."""
        self._protected = protected
        self._log = log
        super().__init__(file, self._read)
        self._record(self.current)
        self.prepare = self._record_change

    def protect(self, protected: Protected) -> None:
        """It reads no policy file, so it works while one has a mistake. Call it on the refreshing thread."""
        self._protected = protected
        self.current = replace(self.current, builtin=self.current.builtin.guarding(protected))

    def _read(self) -> Loaded[Policy]:
        policy = load_policy(self.file, self._protected)
        return Loaded(policy, policy.hash, policy.files)

    def _record_change(self, policy: Policy) -> None:
        self._record(policy)
        logger.info("The policy was reloaded (%s).", policy.hash[:12])

    def _record(self, policy: Policy) -> None:
        files = [str(file) for file in policy.files]
        self._log.post(
            PolicyLoadedRecord(kind="admin", event="policy_loaded", policy=policy.hash, files=files)
        )
        for warning in policy.warnings:
            logger.warning("%s", warning)
