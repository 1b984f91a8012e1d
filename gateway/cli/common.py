"""What every command shares: its options, and how it prints and fails."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gateway.base.console import visible
from gateway.base.invisible_chars import spelled_out

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

HomeOption = Annotated[
    Path | None,
    typer.Option("--home", envvar="ANCHORGATE_HOME", help="The gateway's folder.", show_default=False),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AgentOption = Annotated[str | None, typer.Option(help="One agent's name. Without it, all agents.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID")]


def pass_options_on(context: typer.Context) -> None:
    """An option in front of a subcommand means the same as after it."""
    if context.invoked_subcommand:
        given = {name: value for name, value in context.params.items() if value}
        context.default_map = {context.invoked_subcommand: given}


def spelled(line: str) -> str:
    """For what the operator decides on: also the characters that draw nothing, or pass for others."""
    return spelled_out(visible(line), lambda char: ascii(char)[1:-1])


def parse_time(text: str) -> datetime:
    """A time, which is UTC unless it says otherwise, or an age."""
    with suppress(ValueError, OverflowError):
        if ago := re.fullmatch(r"(\d+)([smhd])", text):
            return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise typer.BadParameter("use a time such as 2026-03-01T09:00+09:00, or an age such as 2h")


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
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
