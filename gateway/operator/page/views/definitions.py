"""The definitions of MCP tools, and what has changed in them."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from gateway.operator import definitions
from gateway.operator.comparing import Change, compare
from gateway.operator.page.render import render
from gateway.operator.page.views.common import ROWS, go_to
from gateway.operator.services import Gateway, Operator

router = APIRouter()

_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+ ?|.")
_LONGEST_COMPARED = 100_000  # characters


@router.get("/tools")
def list_definitions(
    request: Request, gateway: Gateway, state: Literal["waiting", "all"] = "waiting", after: str | None = None
) -> Response:
    page = definitions.list_definitions(gateway, state, after, ROWS)
    changes = {card.id: _changes(card) for card in page.items}
    return render(request, "definitions.html", page=page, state=state, changes=changes)


def _changes(card: definitions.DefinitionCard) -> list[tuple[Change, str]]:
    """The whole of the old and the new definition, in runs that are the same, removed or added."""
    new = card.definition or ""
    old = card.previous or new
    if len(old) + len(new) > _LONGEST_COMPARED:
        return [("same", new)] if old == new else [("removed", old), ("added", new)]
    return [(change, "".join(run)) for change, run in compare(_WORDS.findall(old), _WORDS.findall(new))]


@router.post("/tools")
def decide_definitions(
    gateway: Gateway,
    operator: Operator,
    ids: Annotated[list[str], Form(max_length=ROWS)],
    choice: Annotated[Literal["accept", "reject"], Form()],
) -> Response:
    decide = definitions.accept_definitions if choice == "accept" else definitions.reject_definitions
    decide(gateway, operator, definitions.Choice(ids=ids))
    return go_to("/tools")
