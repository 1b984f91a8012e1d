"""The library for agents that have their own loop. docs/client.md is its manual.

- It needs httpx, and loads no part of the server.
- A guarded tool runs only after a plain yes, and the model gets no result that has not been screened.
- Blocking and asyncio classes share all their logic; `link` explains how.

The names below are public, and the modules behind them are not.
"""

from gateway.client.clients import AsyncClient, Client
from gateway.client.compactor import AsyncCompactor, Compactor
from gateway.client.errors import (
    ApprovalPending,
    ErrorHeld,
    GatewayError,
    OutcomeUnknown,
    Refused,
    RegroundRequired,
    Rejected,
    Unavailable,
    raise_for_refusal,
)
from gateway.client.transport import AsyncTransport, Transport

__all__ = [
    "ApprovalPending",
    "AsyncClient",
    "AsyncCompactor",
    "AsyncTransport",
    "Client",
    "Compactor",
    "ErrorHeld",
    "GatewayError",
    "OutcomeUnknown",
    "Refused",
    "RegroundRequired",
    "Rejected",
    "Transport",
    "Unavailable",
    "raise_for_refusal",
]
