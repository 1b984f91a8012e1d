"""`compaction` in `gateway.yaml`."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from gateway.base import units
from gateway.base.document import Section


class PutOffTerms(Section):
    """Shares are of the model's context window."""

    enabled: bool = False
    due_at: float = Field(default=0.5, ge=0.01, lt=1)
    # A harness keeps the top of the window for its reply and the summary.
    backstop: float = Field(default=0.75, gt=0, le=0.85)
    most_rounds: int = Field(default=200, gt=0)

    @model_validator(mode="after")
    def _due_first(self) -> Self:
        if self.due_at >= self.backstop:
            raise ValueError("`due_at` must be lower than `backstop`")
        return self


class CompactionTerms(Section):
    never_refuse: list[str] = Field(default_factory=list)  # tools and hosts
    rubric: str = "agent"
    stuck_after: int = Field(default=3, gt=1)
    in_flight_for: Annotated[float, BeforeValidator(units.seconds)] = 300
    put_off: PutOffTerms = Field(default_factory=PutOffTerms)
