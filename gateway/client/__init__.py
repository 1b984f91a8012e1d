"""The library for agents that have their own loop. docs/client.md is its manual.

- It needs httpx, and loads no part of the server.
- A guarded tool runs only after a plain yes, and the model gets no result that has not been screened.
- Blocking and asyncio classes share all their logic; `link` explains how.

The names below are public, and the modules behind them are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
else:

    def __getattr__(name: str) -> object:
        """The gateway shares `sealing` and `rubric`, and should not load the rest and httpx for that."""
        for module in ("errors", "clients", "compactor", "transport") if name in __all__ else ():
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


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
