"""The client's errors, and the reading of the gateway's answers: whatever is not plainly a yes is an error.

The text of each error is written for the model, so that a framework can pass it on as it is.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import httpx

T = TypeVar("T")

PROBLEM = "application/problem+json"


class GatewayError(Exception):
    """`code` is one of docs/http.md or docs/client.md, and `facts` holds the rest of the gateway's answer."""

    def __init__(self, code: str, detail: str, facts: Mapping[str, Any] | None = None) -> None:
        super().__init__(code, detail, facts)
        self.code = code
        self.detail = detail
        self.facts = dict(facts or {})

    def __str__(self) -> str:
        return self.detail


class Unavailable(GatewayError):
    """The gateway is down, slow or failing, or something else answered in its place. Nothing ran."""


class Refused(GatewayError):
    """The answer is no. Nothing ran."""


class ApprovalPending(Refused):
    """The operator has not decided yet. The same call, repeated after the approval, runs once."""

    @property
    def approval_id(self) -> str:
        return str(self.facts.get("approval_id", ""))


class Rejected(Refused):
    """The operator declined this call."""

    @property
    def note(self) -> str | None:
        return self.facts.get("note")

    def __str__(self) -> str:
        return f"{self.detail} The operator's note: {self.note}" if self.note else self.detail


class RegroundRequired(Refused):
    """Its text is the re-grounding brief. The model must read it, so no code may repeat the call."""


class OutcomeUnknown(GatewayError):
    """An HTTP call was sent and its reply was lost. It may have run."""


class ErrorHeld(GatewayError):
    """A tool ran and raised an error whose text is withheld. This one has the stub in its place."""


_ERRORS: dict[str, type[GatewayError]] = {
    "approval_pending": ApprovalPending,
    "rejected": Rejected,
    "reground_required": RegroundRequired,
    "outcome_unknown": OutcomeUnknown,
}


def raise_for_refusal(response: httpx.Response) -> None:
    """Raise the gateway's own refusal of an HTTP call as a `GatewayError`. An upstream's errors pass."""
    if error := refusal_in(response):
        raise error


def is_relayed(response: httpx.Response) -> bool:
    """The gateway labels every reply that it relays, and an upstream can neither set nor drop that label."""
    return "anchorgate-call" in response.headers


def is_refusal(response: httpx.Response) -> bool:
    return not is_relayed(response) and response.headers.get("content-type") == PROBLEM


def refusal_in(response: httpx.Response) -> GatewayError | None:
    if not is_refusal(response):
        return None
    match _parsed(response):
        case {"code": str(code), "detail": str(detail), **rest}:
            facts = {str(name): value for name, value in rest.items()}
            other = Unavailable if response.is_server_error else Refused
            return _ERRORS.get(code, other)(code, detail, facts)
    return garbled()


def answer_in(response: httpx.Response) -> dict[str, Any]:
    raise_for_refusal(response)
    if response.status_code != 200 or not isinstance(answer := _parsed(response), dict):
        raise garbled()
    return answer


def field(answer: object, name: str, kind: type[T]) -> T:
    if not isinstance(answer, dict) or not isinstance(value := answer.get(name), kind):
        raise garbled()
    return value


def stub_in(answer: dict[str, Any]) -> str | None:
    return field(answer, "stub", str) if field(answer, "held", bool) else None


def id_in(answer: object, name: str) -> str:
    """An id is checked because it goes into a path."""
    if not re.fullmatch(r"[\w-]+", value := field(answer, name, str), re.ASCII):
        raise garbled()
    return value


def garbled() -> Unavailable:
    return Unavailable("bad_answer", "The gateway's answer could not be read. Nothing ran; try later.")


def _parsed(response: httpx.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return None
