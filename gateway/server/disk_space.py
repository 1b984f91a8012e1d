"""Warning the operator well before a disk of the home is full, since a full disk refuses every call.

- `disk_low` is raised once when little room is left, and again only after room has been made. A file in the
  home remembers that across restarts.
- `disk_filling` is raised when the room will soon be gone at the present rate, however much there is.
"""

import shutil
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil
from pathlib import Path

from gateway.base.home import Home
from gateway.state.alerts.raising import Alerts

_LOW_SHARE = 0.15
_LOW_BYTES = 2 * 10**9  # With more than this, even a large disk is not low.
_MENDED = 1.25  # times the low mark, so that a disk which hovers at the mark raises one alert
_HOUR = 3600
# The rate is taken over each of these spans, and looks ahead twelve of them: an hour, a day and 12 days.
_SPANS = (_HOUR / 12, 2 * _HOUR, 24 * _HOUR)
_SPANS_AHEAD = 12
_QUIET_SECONDS = 7 * 24 * _HOUR  # after `disk_filling`, unless a shorter span sees it fill


@dataclass
class _Trend:
    """The room that was free at the ends of the last two spans."""

    span: float
    marks: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=3))
    quiet_until: float = 0

    def seconds_left(self, moment: float, free: int) -> float | None:
        """Returns None unless a span has just ended and the disk will soon be full."""
        if self.marks and moment - self.marks[-1][0] < self.span:
            return None
        self.marks.append((moment, free))
        rates = [(before - after) / (end - start) for (start, before), (end, after) in pairwise(self.marks)]
        # The slower of the two counts, so that copying one large file is no trend.
        if len(rates) == 2 and free < min(rates) * self.span * _SPANS_AHEAD:
            return free / min(rates)
        return None


class DiskSpace:
    def __init__(self, home: Home, alerts: Alerts) -> None:
        self._home = home
        self._alerts = alerts
        self._trends: dict[Path, list[_Trend]] = {}
        self._is_low: dict[Path, bool] = {}

    def look(self, moment: float | None = None) -> None:
        moment = time.monotonic() if moment is None else moment
        for path in self._one_path_a_disk():
            with suppress(OSError):
                total, _, free = shutil.disk_usage(path)
                if total:  # Some network file systems do not say.
                    self._check_room(path, free, min(total * _LOW_SHARE, _LOW_BYTES))
                    self._check_rate(path, free, moment)

    def _one_path_a_disk(self) -> list[Path]:
        """Any of these may be a link or a mount point."""
        home, disks = self._home, dict[int, Path]()
        for path in (home.root, home.log, home.archive, home.database, home.index, home.snapshots):
            with suppress(OSError):
                disks.setdefault(path.stat().st_dev, path)
        return list(disks.values())

    def _check_room(self, path: Path, free: int, low: float) -> None:
        stamp = self._home.low_disk_stamp(path)
        if path not in self._is_low:
            self._is_low[path] = stamp.exists()
        if free < low and not self._is_low[path]:
            self._is_low[path] = True
            megabytes = free // 10**6
            text = f"The disk of {path} has only {megabytes:,} MB left. {_advice(self._home.archive)}"
            self._alerts.report("disk_low", text, about=str(path))
            stamp.touch(0o600)
        elif free > low * _MENDED and self._is_low[path]:
            self._is_low[path] = False
            stamp.unlink(missing_ok=True)

    def _check_rate(self, path: Path, free: int, moment: float) -> None:
        trends = self._trends.setdefault(path, [_Trend(span) for span in _SPANS])
        for index, trend in enumerate(trends):
            left = trend.seconds_left(moment, free)
            if left is None or moment < trend.quiet_until or self._is_low[path]:
                continue
            for each in trends[index:]:
                each.quiet_until = moment + _QUIET_SECONDS
            text = f"{_forecast(path, left)} {_advice(self._home.archive)}"
            self._alerts.report("disk_filling", text, about=str(path))


def _forecast(path: Path, seconds: float) -> str:
    minutes, hours, days = (ceil(seconds / unit) for unit in (60, _HOUR, 24 * _HOUR))
    if hours > 48:
        return f"At the present rate, the disk of {path} will be full within {days} days."
    if hours > 1:
        return f"At the present rate, the disk of {path} will be full within {hours} hours."
    return f"At the present rate, the disk of {path} will be full within {minutes} minutes."


def _advice(archive: Path) -> str:
    return (
        "When it is full, every call is refused. Free some room, or enlarge the disk. "
        f"You may move the oldest files of {archive} to another disk. "
        "Allow that with `anchorgate log archive --older-than AGE`."
    )
