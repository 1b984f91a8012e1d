"""`anchorgate tools`: see how an MCP server has changed its tools, and decide."""

from typing import Annotated

import typer

from gateway.cli.common import IdsArgument, Lines
from gateway.cli.remote import Json, Remote, RemoteCommands, segment, table_of
from gateway.operator.comparing import compare

app = RemoteCommands(help="See the MCP tools whose definitions have changed, and accept or reject them.")

StateOption = Annotated[str, typer.Option(help="waiting, accepted, rejected or all.")]

_COLUMNS = ("Id", "State", "Tool", "Suspect")
_SIGNS = {"same": " ", "added": "+", "removed": "-"}


def _row(card: Json) -> tuple[object, ...]:
    return card["id"], card["state"], f"{card['upstream']}.{card['tool']}", card["suspect"]


def _cards(answer: Json) -> Lines:
    for card in answer["items"]:
        yield from (*_lines(card), "")
    if not answer["items"]:
        yield "There are none."
    elif waiting := [card["id"] for card in answer["items"] if card["state"] == "waiting"]:
        yield f"To accept what is shown: `anchorgate tools accept {' '.join(waiting)}`"


def _lines(card: Json) -> list[str]:
    lines = [f"{card['id']}  {card['state']}  {card['upstream']}.{card['tool']}"]
    if card["suspect"]:
        lines.append(f"Suspect: {card['suspect']}")
    if card["definition"] is None:
        return [*lines, "Its text appears once the server lists it again."]
    if card["previous_id"] and card["previous"] is None:
        lines.append("The text of the earlier definition was not kept.")
    old, new = card["previous"].split("\n") if card["previous"] else [], card["definition"].split("\n")
    # The bar keeps the server's text from posing as our own lines.
    return [*lines, *(f"│{_SIGNS[change]}{line}" for change, run in compare(old, new) for line in run)]


@app.listing(table_of(_COLUMNS, _row, "Next: `anchorgate tools show`, then `accept ID` or `reject ID`."))
def list_definitions(remote: Remote, state: StateOption = "waiting") -> Json:
    """List definitions, newest first."""
    return remote.all_pages("/v1/tools", state=state)


@app.asking(_cards)
def show(remote: Remote, ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None) -> Json:
    """Show definitions whole, with what has changed in them. Without an id, all that wait."""
    if not ids:
        return remote.all_pages("/v1/tools")
    return {"items": [remote.ask("GET", f"/v1/tools/{segment(each)}") for each in ids]}


@app.asking(table_of(_COLUMNS, _row))
def accept(remote: Remote, ids: IdsArgument) -> Json:
    """Serve these definitions from now on. The policy still judges each call."""
    return {"items": remote.ask("POST", "/v1/tools/accept", {"ids": ids})["items"]}


@app.asking(table_of(_COLUMNS, _row))
def reject(remote: Remote, ids: IdsArgument) -> Json:
    """Keep these definitions withheld, or take back their acceptance."""
    return {"items": remote.ask("POST", "/v1/tools/reject", {"ids": ids})["items"]}
