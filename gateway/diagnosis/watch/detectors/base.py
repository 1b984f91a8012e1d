"""What a detector declares, and what it reports."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from gateway.base.document import Section
from gateway.diagnosis.watch.window import (
    Arrival,
    At,
    Turn,
    Window,
)

Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(gt=0, le=1)]


class Seen(NamedTuple):
    what: str  # This is in our words.
    quote: str | None = None  # This is in the agent's.
    since: At | None = None  # It began here, if that was before the newest record.
    newest: str | None = None  # The agent wrote this in the newest record, if the quotation is an older one.


class Episode(Enum):
    """How a signal shares an alert. A confused agent shows several signals, which have one remedy."""

    APART = auto()  # It always has an alert of its own.
    JOINS = auto()  # It is added to the agent's alert of confusion, but is too mild to stand for one.
    OPENS = auto()  # It is added to the agent's alert of confusion, or else raises one.


class Detector(Section):
    name: ClassVar[str]
    tier: ClassVar[Literal[1, 2]]  # Tier 1 nudges the agent. Tier 2 pages the operator, and may kill.
    reads: ClassVar[tuple[type[Arrival], ...]] = (Turn,)  # `see` is called for these.
    episode: ClassVar[Episode] = Episode.APART
    shows_invention: ClassVar[bool] = False  # The report may show its quotation as the first invented line.
    watches_the_clock: ClassVar[bool] = False  # `see_time_pass` is called.
    lasts_until_mended: ClassVar[bool] = False  # Otherwise its incident ends after a quiet time.
    # A page ends with this. `{age}` is a period that covers the incident.
    advice: ClassVar[str] = (
        "Do not ask the agent. Read `anchorgate report --since {age}`, and run `anchorgate kill` if in "
        "doubt. Check its memory files before you start it afresh."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """As everywhere in `watch.yaml`, a key without a value keeps its default."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    def see(self, window: Window, arrival: Any) -> Seen | None:
        """Look at the newest arrival, which the window holds already."""
        return None

    def see_time_pass(self, window: Window, since: float, until: float) -> Iterable[tuple[At, Seen]]:
        """Look for what came due between two times, though nothing arrived."""
        return ()

    @classmethod
    def advice_on(cls, what: str) -> str:
        return cls.advice
