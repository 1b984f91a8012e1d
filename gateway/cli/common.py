"""What every command shares: its options, and how it prints and fails."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NoReturn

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


def say(*lines: str) -> None:
    """Print lines with their control characters spelled out, a line break included."""
    for line in lines:
        print(visible(line))


def say_exactly(lines: Iterable[str]) -> None:
    """For what the operator decides on: also spell out characters that draw nothing, or pass for others."""
    for line in lines:
        print(spelled_out(visible(line), lambda char: ascii(char)[1:-1]))


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_result(as_json: bool, result: Any, *lines: str) -> None:
    """Print the result as JSON, or else the lines that tell it to a person."""
    if as_json:
        print_json(result)
    else:
        say(*lines)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def warn(line: str) -> None:
    print(visible(line), file=sys.stderr)


def fail(message: object, code: int = 1) -> NoReturn:
    for line in str(message).splitlines():
        warn(line)
    raise typer.Exit(code)


@contextmanager
def failing_on(*errors: type[Exception], code: int = 1) -> Iterator[None]:
    """For errors that `main` does not explain, or that call for another exit status than 1."""
    try:
        yield
    except errors as error:
        fail(error, code)
