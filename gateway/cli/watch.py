"""`anchorgate watch`, `scan` and `report`: the watchdog's commands. None of them needs the server."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gateway.base.console import log_to_console
from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.cli.common import (
    HomeOption,
    JsonOption,
    fail,
    home_with_log,
    parse_time,
    print_json,
    print_result,
    time_option,
)

if TYPE_CHECKING:
    from gateway.diagnosis.watch.incidents import Incident
    from gateway.diagnosis.watch.scan import Scan

Format = Literal["html", "markdown"]


def watch(
    once: Annotated[bool, typer.Option("--once", help="Read what is new, tell, and end. For cron.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch the log, nudge the agent and tell the operator. With --once, exit 1 while an alert stands."""
    from gateway.diagnosis.watch import process
    from gateway.state.home.first_run import refuse_newer

    place = Home.at(home)
    if not place.root.is_dir():
        fail(f"There is no home at {place.root}. `anchorgate init` makes one.")
    log_to_console()

    def show(incident: "Incident") -> None:
        print_result(as_json, {"id": incident.id, **incident.as_json()})

    refuse_newer(place)
    if not once:
        return process.alone(place, show)
    records, incidents = process.once(place)
    alerts = [{"id": each.id, **each.as_json()} for each in incidents]
    # With no alert it is silent, so cron sends no mail.
    lines = (line for alert in alerts for line in _alert_lines(alert, alert.get("agent", "gateway")))
    paged = any(alert["tier"] == 2 for alert in alerts)
    print_result(as_json, {"records": records, "alerts": alerts}, *lines, failed=paged)


def scan(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="Transcripts, or folders of them.", show_default=False)
    ],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Has an agent already lost its footing? Exit 1 if the watchdog would have told the operator."""
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.diagnosis.watch.scan import Scan

    scanning = Scan(paths, load_rules(Home.at(home).watch_rules))
    alerts = _scan_with_progress(scanning)
    counts = {"files": len(scanning.files), "records": scanning.records, "unread": scanning.unread}
    paged = sum(alert["tier"] == 2 for alert in alerts)
    lines = [line for alert in alerts for line in _alert_lines(alert, f"{alert['file']}:{alert['line']}")]
    lines.append("Read {records} records in {files} file(s); {unread} could not be read.".format_map(counts))
    lines.append(f"The watchdog would have sent {paged} alert(s) and {len(alerts) - paged} nudge(s).")
    print_result(as_json, counts | {"alerts": alerts}, *lines, failed=paged > 0)
    if scanning.records == scanning.unread:
        fail("Nothing here is a transcript that can be read, so nothing was checked.")


def _alert_lines(alert: dict[str, Any], where: str) -> Iterator[str]:
    times = f" ({alert['count']} times)" if alert["count"] > 1 else ""
    yield f"{where}: tier {alert['tier']} {alert['signal']}{times}: {alert['seen']}"
    if alert["quote"]:
        yield f"    {alert['quote']}"


def _scan_with_progress(scanning: "Scan") -> list[dict[str, Any]]:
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


def report(
    since: Annotated[datetime | None, time_option("From this time or age; by default 24h.")] = None,
    until: Annotated[datetime | None, time_option("Before this time or age.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it; `-` prints it.")
    ] = None,
    form: Annotated[Format | None, typer.Option("--format", help="By default HTML, or as FILE ends.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a page on what the agent heard, said, ran and wrote. Into a pipe, it is printed."""
    from gateway.base.document import DocumentError
    from gateway.diagnosis.watch.report import page
    from gateway.diagnosis.watch.report.facts import Gatherer
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.diagnosis.watch.storage import log_fault
    from gateway.policy import load_policy
    from gateway.state.home import first_run, whole_log

    since, until = since or parse_time("24h"), until or datetime.now(UTC)
    if since >= until or since.year < 2:
        fail("--since must be a time before --until, and before now.", 2)
    if as_json and (form or output):
        fail("--json prints the facts; leave out --format and --output.", 2)
    place = home_with_log(home)
    markdown = form == "markdown" or (form is None and output is not None and output.suffix == ".md")
    try:
        policy = load_policy(place.policy)
    except DocumentError:  # it is needed only for what tools do, which every policy knows
        policy = load_policy(Path(first_run.__file__).with_name("starter") / "policy.yaml")
    facts = Gatherer(load_rules(place.watch_rules), policy, since, until, agent).read(place)
    if whole_log.shared_log(place):
        fault = next(map(str, whole_log.verify(place).problems), None)
    else:
        fault = log_fault(place)
    if as_json:
        return print_json(page.as_json(facts, fault))
    text = (page.as_markdown if markdown else page.as_html)(facts, fault)
    if output is None and sys.stdout.isatty() and not markdown:
        output = Path(f"anchorgate-report-{until:%Y%m%d-%H%M%S}.html")
    if output is None or str(output) == "-":
        return print(text)
    write_whole(output.absolute(), f"{text}\n".encode())  # for its owner only, like the log
    print(f"Wrote {output}")
