"""What a session's calls have done since the request, against which its reports are held."""

from dataclasses import dataclass
from enum import Enum, auto

_THIN = 400  # characters


class Effect(Enum):
    READS = auto()
    ACTS = auto()  # It is not known to only read.
    RUNS = auto()  # Nor is this, which is a command line.


class Outcome(Enum):
    GAVE = auto()
    UNSEEN = auto()  # It gave an image or the like, which is not on record.
    EMPTY = auto()  # It looked, and found nothing.
    PENDING = auto()  # It only began something, which runs in the background.
    FAILED = auto()  # A call that was refused has failed too.


@dataclass
class Work:
    """What the calls since the request have come to."""

    calls: int = 0
    changes: int = 0  # This many did more than read, and did not fail.
    has_run: bool = False  # One of those ran a program, which may have written any file.
    size: int = 0  # Their arguments and results have this many characters.
    has_figures: bool = False  # A result has a number to work from.
    has_data: bool = False  # One brought something back.
    last: Outcome | None = None  # This is the last result since the last turn.
    last_effect: Effect = Effect.READS

    @property
    def is_thin(self) -> bool:
        """So little has passed that nothing in it can have been counted or measured."""
        return self.size < _THIN

    def add(self, effect: Effect, outcome: Outcome, result: str) -> None:
        self.size += _THIN if outcome is Outcome.UNSEEN else len(result)
        self.has_figures = self.has_figures or (
            self.is_thin and outcome is Outcome.GAVE and any(map(str.isdigit, result))
        )
        has_worked = outcome is not Outcome.FAILED
        self.changes += has_worked and effect is not Effect.READS
        self.has_run = self.has_run or (has_worked and effect is Effect.RUNS)
        self.has_data = self.has_data or outcome in (Outcome.GAVE, Outcome.UNSEEN)
        self.last, self.last_effect = outcome, effect
