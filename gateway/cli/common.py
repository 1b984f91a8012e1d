"""What every command shares: its options, and how it prints and fails."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

import typer

from gateway.base import units
from gateway.base.console import visible
from gateway.base.home import Home
from gateway.base.invisible_chars import spelled_out

HomeOption = Annotated[
    Path | None,
    typer.Option("--home", envvar="ANCHORGATE_HOME", help="The gateway's folder.", show_default=False),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AgentOption = Annotated[str | None, typer.Option(help="One agent's name. Without it, all agents.")]
UpstreamArgument = Annotated[str, typer.Argument(help="The upstream's name in gateway.yaml.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID")]
IdsArgument = Annotated[list[str], typer.Argument(metavar="ID...")]


def parse_time(text: str) -> datetime:
    """Read a time, which is UTC unless it says otherwise, or an age such as `2h`."""
    with suppress(ValueError, OverflowError):
        if ago := re.fullmatch(r"(\d+)([smhd])", text):
            return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * units.seconds(f"1{ago[2]}"))
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise typer.BadParameter("use a time such as 2026-03-01T09:00+09:00, or an age such as 2h")


def time_option(help: str) -> Any:
    return typer.Option(parser=parse_time, metavar="TIME", help=help)


def home_with_log(given: Path | None, advice: str = "") -> Home:
    home = Home.at(given)
    if not home.log.is_dir():
        fail(f"There is no log in {home.root}. {advice}".rstrip())
    return home


class Table(NamedTuple):
    """A cell that is a list is shown with commas, and one that is None is left empty."""

    columns: Sequence[str]
    rows: Iterable[Sequence[object]]


Lines = Iterable[str | Table]


def say(*lines: str | Table, exactly: bool = False) -> None:
    """Print lines with their control characters spelled out, a line break included.

    `exactly` is for what the operator decides on: it also spells out blank and look-alike characters.
    """
    for line in lines:
        if isinstance(line, Table):
            _print_table(line)
        else:
            text = visible(line)
            print(spelled_out(text, lambda char: ascii(char)[1:-1]) if exactly else text, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_result(as_json: bool, result: Any, *lines: str | Table, failed: bool = False) -> None:
    """Print the result as JSON, or else the lines that tell it to a person. If `failed`, exit with 1."""
    if as_json:
        print_json(result)
    else:
        say(*lines)
    if failed:
        raise typer.Exit(1)


def _print_table(table: Table) -> None:
    import rich.console
    import rich.table
    import rich.text

    grid = rich.table.Table(box=None, pad_edge=False)
    for column in table.columns:
        grid.add_column(column, overflow="fold")
    for row in table.rows:
        cells = (", ".join(cell) if isinstance(cell, list) else cell for cell in row)
        grid.add_row(*(rich.text.Text("" if cell is None else visible(str(cell))) for cell in cells))
    rich.console.Console(width=None if sys.stdout.isatty() else 200).print(grid)


def warn(line: str) -> None:
    print(visible(line), file=sys.stderr)


def fail(message: object, code: int = 1) -> NoReturn:
    for line in str(message).splitlines():
        warn(line)
    raise typer.Exit(code)


@contextmanager
def failing_on(*errors: type[Exception], code: int = 1, prefix: str = "") -> Iterator[None]:
    """End the command with the error's message in place of a traceback. One that has none is named."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, as with `| head`; Typer ends quietly.
    except errors as error:
        fail(prefix + (str(error) or type(error).__name__), code)
