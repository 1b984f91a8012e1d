"""Running the archiver whenever a segment is old enough, and telling the operator what it cannot mend.

The archiver is a child at low priority, so that calls and the kill switch never wait for it.
"""

from contextlib import suppress

from gateway.base.home import Home
from gateway.log import retention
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

    def look(self, settings: Retention) -> None:
        with suppress(OSError):  # The writer and the watchdog report a log that cannot be read.
            self._run_if_due(settings)

    def close(self) -> None:
        self._archiver.close()

    def _run_if_due(self, settings: Retention) -> None:
        if (age := settings.archive_after) is None:
            return self._archiver.close()
        if waiting := retention.waiting(self._home.log, ago(age)):
            self._waiting = waiting
            archiver = Child(
                "archiver",
                "gateway.state.home.retention",
                [str(self._home.root), str(age), *(["--keep"] if settings.keeps_archives else [])],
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
