"""The routes for accepting or rejecting the definitions of MCP tools."""

import json
from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.operator.services import Body, Gateway, Operator, Page, PageSize, Services
from gateway.state.tables import DefinitionState, McpTool

router = APIRouter(prefix="/v1/tools")

_LONGEST_INDENTED = 100_000  # characters; indenting multiplies the size of what is deeply nested


class DefinitionCard(BaseModel):
    id: str = Field(description="It stands for this exact definition, which never changes.")
    upstream: str
    tool: str
    digest: str
    state: DefinitionState
    definition: str | None = Field(description="As JSON. Null if only its digest is known.")
    previous_id: str | None = Field(description="The accepted definition before it. Null for a new tool.")
    previous: str | None = Field(description="That definition, as JSON. Null if only its digest is known.")
    suspect: str | None = Field(description="What screening found in it.")
    created_at: datetime
    decided_at: datetime | None
    decided_by: str | None = Field(description="Null while it waits, and for a tool's first definition.")


class Choice(Body):
    ids: list[str] = Field(min_length=1, max_length=1000, description="If one is unknown, none is decided.")


@router.get("")
def list_definitions(
    gateway: Gateway,
    state: Literal["waiting", "accepted", "rejected", "all"] = "waiting",
    after: str | None = None,
    limit: PageSize = 100,
) -> Page[DefinitionCard]:
    rows = gateway.definitions.page(None if state == "all" else DefinitionState(state), after, limit + 1)
    cards = [_card(gateway, row) for row in rows[:limit]]
    return Page(items=cards, next=cards[-1].id if len(rows) > limit else None)


@router.get("/{definition_id}")
def show_definition(gateway: Gateway, definition_id: str) -> DefinitionCard:
    return _card(gateway, gateway.definitions.get(definition_id))


@router.post("/accept")
def accept_definitions(gateway: Gateway, operator: Operator, choice: Choice) -> Page[DefinitionCard]:
    """Serve these definitions from now on. The policy still judges each call."""
    return _decide(gateway, choice, DefinitionState.ACCEPTED, operator)


@router.post("/reject")
def reject_definitions(gateway: Gateway, operator: Operator, choice: Choice) -> Page[DefinitionCard]:
    """Withhold these definitions, with no further alert. It also takes back an acceptance."""
    return _decide(gateway, choice, DefinitionState.REJECTED, operator)


def _decide(gateway: Services, choice: Choice, state: DefinitionState, by: str) -> Page[DefinitionCard]:
    rows = gateway.definitions.decide(choice.ids, state, by)
    return Page(items=[_card(gateway, row) for row in rows], next=None)


def _card(gateway: Services, row: McpTool) -> DefinitionCard:
    previous = gateway.definitions.previous(row)
    return DefinitionCard(
        **row.model_dump(exclude={"name", "definition", "size"}),
        tool=row.name,
        definition=_indented(row.definition),
        previous_id=previous.id if previous else None,
        previous=_indented(previous.definition) if previous else None,
    )


def _indented(definition: str | None) -> str | None:
    if definition is None or len(definition) > _LONGEST_INDENTED:
        return definition
    text = json.dumps(json.loads(definition), indent=2, sort_keys=True, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()
