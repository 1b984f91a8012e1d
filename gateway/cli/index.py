"""`anchorgate index`: the reality check's index, which is only a projection of the log."""

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json

app = typer.Typer(no_args_is_help=True, help="Maintain the reality check's index.")


@app.command()
def rebuild(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Build the index afresh from the log. The gateway may be running."""
    from gateway.diagnosis.provenance.history import History, IndexUnavailable

    place = Home.at(home)
    if not place.log.is_dir():
        fail(f"There is no log in {place.root}.")
    try:
        records = History(place).rebuild()
    except IndexUnavailable as error:
        fail(error)
    if as_json:
        print_json({"records": records})
    else:
        print(f"Records indexed: {records}")
