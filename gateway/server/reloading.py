"""What a saved change to the policy, `gateway.yaml`, `screen.yaml` or `watch.yaml` does to the running parts.

- All that can fail comes first, so a change is taken whole or not at all.
- A new credential is blanked, and its file is denied to the agent, before anything can use it.
- The doors look their upstreams up in the settings in force. See `doors/upstreams.py`.
- The watchdog is another process, and follows its files by itself. The gateway reports on them for it.
"""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gateway.base.live import Live
from gateway.diagnosis.compaction.timing import rubric_for
from gateway.diagnosis.screening.rules import Screen
from gateway.log.records import SettingsLoadedRecord, without_none
from gateway.server.parts import Parts
from gateway.state.live_settings import changed_keys
from gateway.state.settings import Settings, protected

logger = logging.getLogger(__name__)


def follow_files(parts: Parts) -> None:
    """From now on, refreshing `parts.live_files` changes the parts."""
    reloading = _Reloading(parts)
    parts.live_settings.prepare = reloading.settings
    parts.live_settings.on_changed = reloading.after_settings
    parts.live_screen.prepare = reloading.screen
    parts.live_watch_rules.on_changed = reloading.after_watch_rules
    for each in parts.live_files:
        each.on_rejected = partial(reloading.rejected, each)


class _Reloading:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._previous = parts.settings
        self._needed_restart: list[str] = []
        self._credential_files: set[str] = set()  # A file that is no longer named still holds its credential.
        self._protect(parts.settings)

    def settings(self, new: Settings) -> None:
        parts, doors = self._parts, self._parts.doors
        rubric, notifier = rubric_for(parts.home, new.compaction), parts.notifier_for(new)
        parts.log.redactor.secrets.hold("settings", new.secrets)
        self._protect(new)
        parts.outbox.redirect(notifier)
        parts.waits.wait = new.wait
        parts.approvals.terms = parts.reconciler.checker.terms = new.approvals
        parts.grants.continuation_seconds = new.approvals.decided_for
        doors.holding.channels = new.channels
        doors.regrounding.terms = doors.timing.terms = new.compaction
        doors.timing.rubric, doors.timing.put_off.terms = rubric, new.compaction.put_off

    def after_settings(self) -> None:
        parts, live = self._parts, self._parts.live_settings
        self._record(live.file, changed_keys(self._previous, live.current), live.needs_restart)
        if not set(live.needs_restart).issubset(self._needed_restart):
            keys = ", ".join(live.needs_restart)
            text = f"{live.file} was loaded, but these keep their old values until a restart: {keys}."
            parts.alerts.report("restart_needed", text, about=keys, link="/policy")
        self._previous, self._needed_restart = live.current, [*live.needs_restart]

    def screen(self, new: Screen) -> None:
        parts = self._parts
        parts.doors.holding.screen = parts.doors.regrounding.briefing.screen = new
        parts.holds.max_held = new.max_held
        self._record(parts.home.screen)

    def after_watch_rules(self) -> None:
        self._protect(self._parts.settings)
        self._record(self._parts.home.watch_rules)

    def rejected(self, live: Live[Any], problems: str) -> None:
        if live is self._parts.policy:
            text = f"The changed policy was not loaded, and the old one stays in force:\n{problems}"
            self._parts.alerts.report("policy_rejected", text, about=problems, link="/policy")
        else:
            text = f"The changed {live.file.name} was not loaded, and the old one stays in force:\n{problems}"
            self._parts.alerts.report("settings_rejected", text, about=problems, link="/policy")

    def _protect(self, settings: Settings) -> None:
        parts = self._parts
        wanted = protected(parts.home, settings, (os.getpid(),))
        watch_rules = parts.live_watch_rules.current
        self._credential_files.update(wanted.files, map(str, watch_rules.files if watch_rules else ()))
        parts.policy.protect(replace(wanted, files=tuple(sorted(self._credential_files))))

    def _record(self, file: Path, changed: list[str] | None = None, waiting: Sequence[str] = ()) -> None:
        record = SettingsLoadedRecord(
            kind="admin",
            event="settings_loaded",
            file=str(file),
            changed=changed,
            needs_restart=waiting or None,
        )
        self._parts.log.post(without_none(record))
        logger.info("%s was reloaded%s.", file.name, f" ({', '.join(changed)})" if changed else "")
