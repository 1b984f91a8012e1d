"""`anchorgate budgets`: see how much of each budget is used, and correct that."""

from datetime import datetime
from typing import Annotated

import typer

from gateway.cli.common import Table
from gateway.cli.remote import Json, Remote, RemoteCommands, segment, table_of

app = RemoteCommands(help="See how much of each budget is used.")

_COLUMNS = ("Id", "Counts", "Used", "Left", "Budget", "Resets")


def _row(budget: Json) -> tuple[object, ...]:
    used = "unknown, since a restore" if budget["is_unknown"] else budget["used"]
    resets = f"{datetime.fromisoformat(budget['resets_at']).astimezone():%F %R %Z}"
    return budget["id"], budget["arg"], used, budget["left"], f"{budget['max']} a {budget['per']}", resets


@app.listing(table_of(_COLUMNS, _row))
def list_budgets(remote: Remote) -> Json:
    """List the budgets of actions and of models."""
    return remote.ask("GET", "/v1/budgets")


@app.asking(lambda budget: [Table(_COLUMNS, [_row(budget)])], "set")
def set_used(
    remote: Remote,
    action: Annotated[str, typer.Argument(help="The budget's id, as `anchorgate budgets` lists it.")],
    used: Annotated[str, typer.Argument(help="How much has been spent in this day or month so far.")],
) -> Json:
    """Correct what a budget has counted, such as after a refund or a restore."""
    return remote.ask("POST", f"/v1/budgets/{segment(action)}", {"used": used})
