"""MCP tools whose definitions have changed."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.operator import definitions as api
from gateway.operator.comparing import Change, compare
from gateway.operator.gate import Gateway, Operator
from gateway.operator.page.render import ROWS, render, see

router = APIRouter(prefix="/tools")

_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+ ?|.")
_LONGEST_COMPARED = 100_000  # characters


@router.get("")
def listing(
    request: Request, gateway: Gateway, state: Literal["waiting", "all"] = "waiting", after: str | None = None
) -> Response:
    page = api.list_definitions(gateway, state, after, ROWS)
    changes = {card.id: _changes(card) for card in page.items}
    return render(request, "definitions.html", page=page, state=state, changes=changes)


@router.post("")
def decide(
    gateway: Gateway,
    operator: Operator,
    ids: Annotated[list[str], Form(max_length=ROWS)],
    choice: Annotated[Literal["accept", "reject"], Form()],
) -> Response:
    act = api.accept_definitions if choice == "accept" else api.reject_definitions
    act(gateway, operator, api.Choice(ids=ids))
    return see("/tools")


def _changes(card: api.DefinitionCard) -> list[tuple[Change, str]]:
    """The whole of both definitions, in runs that are the same, removed or added."""
    new = card.definition or ""
    old = card.previous or new
    if len(old) + len(new) > _LONGEST_COMPARED:
        return [("same", new)] if old == new else [("removed", old), ("added", new)]
    return [(change, "".join(run)) for change, run in compare(_WORDS.findall(old), _WORDS.findall(new))]
