"""The warden's own latch: the stage that it holds one agent at, and what it has suspended.

- A stage is lifted only by a resume that is newer than the last orders taken in. Stage 0 lifts nothing.
- When "newer" cannot be told, nothing is lifted, and the next resume counts: after `kill --local`, with
  another token (so perhaps another gateway), and when the gateway's epoch has gone back.
- It is changed in memory first, in a file that needs no free space. Unreadable, it means stage 3.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from gateway.base import slots
from gateway.base.latch import Stage
from gateway.base.warden_wire import AgentOrder
from gateway.warden.host.waiting import locked


@dataclass(frozen=True)
class AppliedStage:
    stage: int = Stage.RUNNING
    turn: int = 0  # raised by each kill and resume, so that every step is then verified afresh
    epoch: int | None = None  # of the last orders taken in
    source: str = ""  # a digest of the token that they were fetched with
    snapshot: str = ""
    suspended: Mapping[str, list[str]] = field(default_factory=dict)

    def killing(self, stage: int) -> "AppliedStage":
        """`kill --local`."""
        return replace(self._raised(max(self.stage, stage)), epoch=None)

    def following(self, wanted: AgentOrder, epoch: int, source: str) -> "AppliedStage":
        seen = self.epoch if source == self.source and self.epoch is not None else epoch
        hold = replace(self, epoch=epoch, source=source)
        if self.stage and wanted.resumed > seen:
            hold = replace(hold, stage=Stage.RUNNING, turn=self.turn + 1, snapshot="")
        if wanted.stage > hold.stage or (wanted.stage and wanted.killed > seen):
            hold = hold._raised(max(hold.stage, wanted.stage))
        return hold

    def noting(self, measure: str, noted: list[str]) -> "AppliedStage":
        """The first note stands: a later one would see only what we have already suspended."""
        return replace(self, suspended={measure: noted, **self.suspended})

    def forgetting(self, measure: str, stage: int) -> "AppliedStage":
        if self.stage >= stage:  # a kill has arrived during the undo
            return self
        return replace(self, suspended={name: it for name, it in self.suspended.items() if name != measure})

    def _raised(self, stage: int) -> "AppliedStage":
        snapshot = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{self.turn + 1}"
        return replace(self, stage=int(stage), turn=self.turn + 1, snapshot=snapshot)


class StageLatch:
    """The service and `kill --local` share the file, so every change starts from what is in it."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._stored: object = {}  # as we last saw it
        self.hold = AppliedStage()
        self.fault: str | None = None  # why `hold` is not on disk

    def refresh(self) -> AppliedStage:
        return self.change(lambda hold: hold)

    def change(self, how: Callable[[AppliedStage], AppliedStage]) -> AppliedStage:
        with self._lock, locked(self._file, patience=1):
            self._load()
            self.hold = how(self.hold)
            if (value := asdict(self.hold)) != self._stored or self.fault or not self._file.exists():
                try:
                    (slots.write if self._file.exists() else slots.allocate)(self._file, value)
                    self._stored, self.fault = value, None
                except OSError as error:
                    self.fault = f"{self._file} cannot be written: {error}"
            return self.hold

    def _load(self) -> None:
        try:
            stored = slots.read(self._file)
        except OSError as error:
            if isinstance(error, FileNotFoundError) or self._stored != {}:  # there is none, or we know it
                return
            stored = None
        if stored != self._stored:
            self._stored = stored
            self.hold = AppliedStage(**stored) if stored else self.hold.killing(Stage.HALT)
