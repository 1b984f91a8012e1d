"""Running the archiver whenever a segment is old enough, and telling the operator what it cannot mend.

The archiver is a child at low priority, so that calls and the kill switch never wait for it.
"""

from contextlib import suppress

from gateway.base.home import Home
from gateway.log import retention
from gateway.log.folder import LogFolder
from gateway.server.children import Child, OptionalChild
from gateway.state.alerts.raising import Alerts
from gateway.state.home.retention import ago
from gateway.state.settings.schema import Retention

_RETRY_SECONDS = 6 * 3600


class Archiving:
    def __init__(self, home: Home, alerts: Alerts) -> None:
        self._home = home
        self._alerts = alerts
        self._archiver = OptionalChild()
        self._waiting: list[str] = []
        self._gone: list[str] = []

    def look(self, settings: Retention) -> None:
        with suppress(OSError):  # The writer and the watchdog report a log that cannot be read.
            self._run_if_due(settings.archive_after)
            # Whoever has chosen an age has read that archives may be moved away.
            if "archive_after" not in settings.model_fields_set:
                self._tell_of_lost_archives()

    def close(self) -> None:
        self._archiver.close()

    def _run_if_due(self, age: float | None) -> None:
        if age is None:
            return self._archiver.close()
        if waiting := retention.waiting(self._home.log, ago(age)):
            self._waiting = waiting
            archiver = Child(
                "archiver",
                "gateway.state.home.retention",
                [str(self._home.root), str(age)],
                rests=True,
                every=_RETRY_SECONDS,
                niceness=10,
                on_end=self._tell_of_failure,
                on_frozen=self._tell_of_failure,
            )
            self._archiver.keep(archiver)
            self._archiver.wake()

    def _tell_of_failure(self, how: str) -> None:
        """A log that is append-only or damaged stays so, and that is told once and not at every retry."""
        advice = (
            "The log takes more room meanwhile. `anchorgate log archive` tries again, and prints the cause."
        )
        about = f"{self._home.root} {self._waiting[0]}"
        self._alerts.report_once("archiving_failed", f"{how} {advice}", None, about=about)

    def _tell_of_lost_archives(self) -> None:
        """`verify` passes without the oldest archives, so nothing else would show that they were deleted."""
        before, self._gone = self._gone, LogFolder(self._home.log).moved_away()
        if set(self._gone) - set(before):
            text = (
                f"Archives of the log that are no longer in {self._home.archive}: {len(self._gone)}. "
                "If you moved them, all is well. If not, put them back from a backup."
            )
            self._alerts.report_once("archive_gone", text, None, about=f"{self._home.root} {self._gone}")
