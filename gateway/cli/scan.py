"""`anchorgate scan`: the watchdog's detectors over transcript files. It needs no server."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.base.console import visible
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json

if TYPE_CHECKING:
    from gateway.diagnosis.watch.scan import Scan


def scan(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="Transcripts, or folders of them.", show_default=False)
    ],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Has an agent already lost its footing? Exit 1 if the watchdog would have told the operator."""
    from gateway.base.document import DocumentError
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.diagnosis.watch.scan import Scan

    try:
        scanning = Scan(paths, load_rules(Home.at(home).watch_rules))
    except (DocumentError, OSError) as error:
        fail(error)
    alerts = _run(scanning)
    counts = {"files": len(scanning.files), "records": scanning.records, "unread": scanning.unread}
    paged = sum(alert["tier"] == 2 for alert in alerts)
    if as_json:
        print_json(counts | {"alerts": alerts})
    else:
        for alert in alerts:
            print_alert(alert, f"{alert['file']}:{alert['line']}")
        print("Read {records} records in {files} file(s); {unread} could not be read.".format_map(counts))
        print(f"The watchdog would have sent {paged} alert(s) and {len(alerts) - paged} nudge(s).")
    if scanning.records == scanning.unread:
        fail("Nothing here is a transcript that can be read, so nothing was checked.")
    raise typer.Exit(1 if paged else 0)


def print_alert(alert: dict[str, Any], where: str) -> None:
    times = f" ({alert['count']} times)" if alert["count"] > 1 else ""
    print(visible(f"{where}: tier {alert['tier']} {alert['signal']}{times}: {alert['seen']}"))
    if alert["quote"]:
        print(visible(f"    {alert['quote']}"))


def _run(scanning: "Scan") -> list[dict[str, Any]]:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    total = 0
    for file in scanning.files:
        with suppress(OSError):  # it will be counted as unread
            total += file.stat().st_size
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Scanning", total=total)
        return [each.as_json() for each in scanning.run(lambda done: bar.update(task, completed=done))]
