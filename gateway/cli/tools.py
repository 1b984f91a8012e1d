"""`anchorgate tools`: see how an MCP server has changed its tools, and decide."""

from difflib import unified_diff
from itertools import islice
from typing import Annotated, Any
from urllib.parse import quote

import typer

from gateway.cli.common import HomeOption, JsonOption, pass_options_on, print_json, print_table, spelled
from gateway.cli.remote import Remote, UrlOption

app = typer.Typer(help="See the MCP tools whose definitions have changed, and accept or reject them.")

IdsArgument = Annotated[list[str], typer.Argument(metavar="ID...")]
StateOption = Annotated[str, typer.Option(help="waiting, accepted, rejected or all.")]


@app.callback(invoke_without_command=True)
def _waiting(
    context: typer.Context, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    if context.invoked_subcommand is None:
        list_definitions("waiting", home, url, as_json)
    pass_options_on(context)


@app.command("list")
def list_definitions(
    state: StateOption = "waiting",
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List definitions, newest first."""
    cards = list(Remote(home, url).every("/v1/tools", state=state))
    _list(cards, as_json)
    if cards and not as_json:
        print("Next: `anchorgate tools show`, then `accept ID` or `reject ID`.")


@app.command()
def show(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show definitions whole, with what has changed in them. Without an id, all that wait."""
    remote = Remote(home, url)
    named = [remote.ask("GET", f"/v1/tools/{quote(each, safe='')}") for each in ids or ()]
    cards = named or list(remote.every("/v1/tools"))
    if as_json or not cards:
        return _list(cards, as_json)
    for card in cards:
        print(*map(spelled, _lines(card)), sep="\n", end="\n\n")
    if waiting := [card["id"] for card in cards if card["state"] == "waiting"]:
        print(f"To accept what is shown: `anchorgate tools accept {' '.join(waiting)}`")


@app.command()
def accept(
    ids: IdsArgument, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Serve these definitions from now on. The policy still judges each call."""
    _list(Remote(home, url).ask("POST", "/v1/tools/accept", {"ids": ids})["items"], as_json)


@app.command()
def reject(
    ids: IdsArgument, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Keep these definitions withheld, or take back their acceptance."""
    _list(Remote(home, url).ask("POST", "/v1/tools/reject", {"ids": ids})["items"], as_json)


def _list(cards: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"items": cards})
    elif cards:
        rows = ((c["id"], c["state"], f"{c['upstream']}.{c['tool']}", c["suspect"] or "") for c in cards)
        print_table(("Id", "State", "Tool", "Suspect"), rows)
    else:
        print("There are none.")


def _lines(card: dict[str, Any]) -> list[str]:
    lines = [f"{card['id']}  {card['state']}  {card['upstream']}.{card['tool']}"]
    if card["suspect"]:
        lines.append(f"Suspect: {card['suspect']}")
    if card["definition"] is None:
        return [*lines, "Its text appears once the server lists it again."]
    if card["previous_id"] and card["previous"] is None:
        lines.append("The text of the earlier definition was not kept.")
    old, new = card["previous"].split("\n") if card["previous"] else [], card["definition"].split("\n")
    # With that much context there is one hunk, which follows three lines of headers.
    compared = islice(unified_diff(old, new, n=len(old) + len(new), lineterm=""), 3, None)
    # The bar keeps the server's text from posing as our own lines.
    return [*lines, *(f"│{line}" for line in list(compared) or new)]
