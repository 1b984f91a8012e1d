"""`anchorgate holds`: read the texts that were kept from the agent, and decide."""

from typing import Annotated

import typer

from gateway.cli.common import IdArgument, Lines
from gateway.cli.remote import Json, Remote, RemoteCommands, segment, table_of

app = RemoteCommands(help="See the suspect texts that wait for you, and release or discard them.")

StateOption = Annotated[str, typer.Option(help="held, released, discarded or all.")]

_COLUMNS = ("Id", "State", "What", "Rules", "Times", "Begins")
_PREVIEW = 60  # characters


def _card_lines(card: Json) -> Lines:
    yield f"{card['id']}  {_state(card)}  {_source(card)}"
    yield f"{card['reason']} Rules: {', '.join(card['rules'])}. Times: {card['count']}."
    if card["note"]:
        yield f"The agent's note: {card['note']}"
    if check := card["check"]:
        counts = ", ".join(f"{origin} {count}" for origin, count in check["counts"].items() if count)
        yield f"Reality check: {check['finding']} ({counts or 'no hits'})."
        yield from check["coverage"]["gaps"]
    if card["text"]:  # The bar keeps the text from posing as our own lines.
        yield from (f"│ {line}" for line in card["text"].split("\n"))


def _state(card: Json) -> str:
    seen = card["seen"] and card["source"] != "report"
    return f"{card['state']}{', seen by the agent' * seen}{', not yet delivered' * card['owed']}"


def _source(card: Json) -> str:
    if card["channel"]:
        return f"input from {card['sender'] or 'several'} on {card['channel']}"
    if card["source"] == "report":
        return f"report by {card['agent']}"
    return f"{card['source']}{' of ' + card['tool'] if card['tool'] else ''} for {card['agent']}"


def _row(card: Json) -> tuple[object, ...]:
    begins = (card["text"] or "")[:_PREVIEW]
    return card["id"], _state(card), _source(card), card["rules"], card["count"], begins


@app.listing(table_of(_COLUMNS, _row, "Next: `anchorgate holds show ID`, then `release ID` or `discard ID`."))
def list_holds(remote: Remote, state: StateOption = "held") -> Json:
    """List holds, newest first."""
    return remote.all_pages("/v1/holds", state=state)


@app.asking(_card_lines)
def show(remote: Remote, hold_id: IdArgument) -> Json:
    """Show the whole text, with its hidden characters spelled out."""
    return remote.ask("GET", f"/v1/holds/{segment(hold_id)}")


@app.asking(_card_lines)
def release(remote: Remote, hold_id: IdArgument) -> Json:
    """Let the text reach the agent. This approves nothing that it asks for."""
    return remote.ask("POST", f"/v1/holds/{segment(hold_id)}/release")


@app.asking(_card_lines)
def discard(remote: Remote, hold_id: IdArgument) -> Json:
    """Close the hold. The text stays in the log, and the agent never gets it."""
    return remote.ask("POST", f"/v1/holds/{segment(hold_id)}/discard")
