"""Who holds a token."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

DEFAULT_LIFETIME = timedelta(days=365)


class Role(StrEnum):
    AGENT = "agent"
    CHANNEL = "channel"
    WARDEN = "warden"
    METRICS = "metrics"
    STOP = "stop"
    OPERATOR = "operator"


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    role: Role
    expires: float  # In seconds since the epoch. It is infinite for a token that has no expiry.
