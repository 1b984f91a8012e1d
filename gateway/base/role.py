"""Who holds a token."""

import re
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from secrets import token_hex
from typing import Self

DEFAULT_LIFETIME = timedelta(days=365)
TOKEN_NAME = re.compile(r"\w[\w.@-]{0,63}")  # An agent's name is that of its token.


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


class RunToken(str):
    """Takes the place of the agent's token in a call that an operator has the gateway send.

    It is known by its type, so no request can carry one. It stands while the agent has any token that does.
    """

    __slots__ = ("agent", "operator")
    agent: str
    operator: str

    def __new__(cls, agent: str, operator: str) -> Self:
        token = super().__new__(cls, token_hex(16))
        token.agent, token.operator = agent, operator
        return token
