"""The warden's own latch: the stage that it applies to one agent, and what it has suspended.

- Only a resume that is newer than the last orders lifts a stage. An order of stage 0 lifts nothing.
- The warden cannot tell what is newer after `kill --local`, with another token (so perhaps another gateway),
  or when the gateway's epoch has gone back. It then lifts nothing, and the next resume counts.
- The stage changes in memory first, and then in a latch file. A file that cannot be read means stage 3.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from gateway.base.latch import Stage, allocate_latch_file, read_latch_file, write_latch_file
from gateway.base.warden_wire import Wanted
from gateway.warden.measure import locked


@dataclass(frozen=True)
class AppliedStage:
    stage: int = Stage.RUNNING
    turn: int = 0  # Each kill and resume raises it, so that every step is verified afresh.
    epoch: int | None = None  # The epoch of the last orders that were applied.
    source: str = ""  # A digest of the token that those orders were fetched with.
    snapshot: str = ""
    suspended: Mapping[str, list[str]] = field(default_factory=dict)

    def killing(self, stage: int) -> "AppliedStage":
        """The result of `kill --local`."""
        return replace(self._raised(max(self.stage, stage)), epoch=None)

    def following(self, order: Wanted, epoch: int, source: str) -> "AppliedStage":
        seen = self.epoch if source == self.source and self.epoch is not None else epoch
        applied = replace(self, epoch=epoch, source=source)
        if self.stage and order.resumed > seen:
            applied = replace(applied, stage=Stage.RUNNING, turn=self.turn + 1, snapshot="")
        if order.stage > applied.stage or (order.stage and order.killed > seen):
            applied = applied._raised(max(applied.stage, order.stage))
        return applied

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


class StageInMemory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.applied = AppliedStage()
        self.fault: str | None = None  # Why `applied` is not on disk.

    def refresh(self) -> AppliedStage:
        return self.change(lambda applied: applied)

    def change(self, how: Callable[[AppliedStage], AppliedStage]) -> AppliedStage:
        with self._lock:
            self.applied = how(self.applied)
            return self.applied


class StageLatch(StageInMemory):
    """The service and `kill --local` share the file, so every change starts from what is in it."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        self._stored: object = {}  # The file's content, as this process last saw it.

    def change(self, how: Callable[[AppliedStage], AppliedStage]) -> AppliedStage:
        with self._lock, locked(self._file, patience=1):
            self._load()
            self.applied = how(self.applied)
            if (value := asdict(self.applied)) != self._stored or self.fault or not self._file.exists():
                try:
                    (write_latch_file if self._file.exists() else allocate_latch_file)(self._file, value)
                    self._stored, self.fault = value, None
                except OSError as error:
                    self.fault = f"{self._file} cannot be written: {error}"
            return self.applied

    def _load(self) -> None:
        try:
            stored = read_latch_file(self._file)
        except OSError as error:
            if isinstance(error, FileNotFoundError) or self._stored != {}:  # Keep what we know.
                return
            stored = None
        if stored != self._stored:
            self._stored = stored
            self.applied = AppliedStage(**stored) if stored else self.applied.killing(Stage.HALT)
