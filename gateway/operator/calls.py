"""The routes that list the calls of every door, with what became of each."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from gateway.base.web.problem import Problem
from gateway.diagnosis.provenance.history.calls import CallFilter
from gateway.operator.services import Gateway, Operator, Page, PageSize

router = APIRouter(prefix="/v1/calls")

LONGEST_SEARCH = 500


class Calls(Page[dict[str, Any]]):
    gaps: list[str] = Field(description="Sentences that say whose calls may be missing.")


@router.get("")
async def list_calls(
    gateway: Gateway,
    operator: Operator,
    agent: str | None = None,
    tool: str | None = None,
    outcome: Annotated[
        str | None, Query(description="`ran`, a refusal's code, or `refused` for any.")
    ] = None,
    q: Annotated[str, Query(max_length=LONGEST_SEARCH, description="Words that a call must all have.")] = "",
    after: str | None = None,
    limit: PageSize = 100,
) -> Calls:
    """Newest first. `cut` names the fields of a call that are too long for a list, and are abridged."""
    wanted = CallFilter(agent, tool, outcome, q)
    page = await gateway.history.ask(operator, lambda history: history.calls(wanted, after, limit))
    return Calls(**page._asdict())


@router.get("/{call_id}")
async def show_call(gateway: Gateway, operator: Operator, call_id: str) -> dict[str, Any]:
    """The whole call as it is in the log, and the start of its `result`."""
    if call := await gateway.history.ask(operator, lambda history: history.call(call_id)):
        return call
    raise Problem(404, "not_found", "No call has this id.")
