"""`anchorgate log`: check, read, export and archive the log. None of these needs the server."""

import csv
import sys
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from gateway.base.console import ExplainedError, visible
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, failing_on, print_json, say, time_option, warn

app = typer.Typer(no_args_is_help=True, help="Check, read, export and archive the log.")

_reading = partial(failing_on, OSError, ExplainedError, prefix="the log cannot be read: ")

ArchiveOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--archive", metavar="FOLDER", exists=True, file_okay=False, help="Where archives were moved to."
    ),
]


@app.command()
def verify(
    home: HomeOption = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also check against what `log checkpoint` printed.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(metavar="HEX", help="A public key to trust, beside the home's own.")
    ] = None,
    moved_to: ArchiveOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check every line, blob and signature. Exit 1 names the first bad line.

    A missing archive is a failure. One that may be moved away is only a note, unless --archive is given.
    """
    from gateway import log
    from gateway.log.heads import parse_heads
    from gateway.state.home import whole_log

    place = Home.at(home)
    with failing_on(OSError, ValueError, code=2, prefix=f"{checkpoint} cannot be used as a checkpoint: "):
        heads = parse_heads(checkpoint.read_text(encoding="utf-8-sig")) if checkpoint else []
    keys, has_written = [public.lower() for public in key or []], place.log_key.exists()
    with _reading():
        report = whole_log.verify(place, heads, keys, moved_to or ())
    for chain in report.chains:
        if moved_to and chain.unseen:
            reason = f"{chain.unseen} records are in archives that none of the folders holds"
            report.problems.append(log.Finding(chain.chain, None, reason))
    if has_written and report.ok and not report.chains:
        report.problems.append(log.Finding(str(place.log), None, "empty, though this home has written a log"))
    if report.chains and not (has_written or keys or heads):
        report.notes.append(log.Finding(str(place.log), None, "who signed is not checked: pass --key"))

    if as_json:
        print_json({"ok": report.ok, "records": report.records, **asdict(report)})
        raise typer.Exit(0 if report.ok else 1)
    if not report.ok:
        fail("\n".join(visible(str(problem)) for problem in report.problems))
    print(f"ok: {report.records} records")
    for chain in report.chains:
        say(f"{chain.chain}: {chain.records} records, signed to {chain.signed_to} by {chain.key}")
    say(*(f"note: {note}" for note in report.notes))


@app.command()
def tail(
    home: HomeOption = None,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many records.")] = 20,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing new records.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print this home's last records, one a line."""
    from gateway import log
    from gateway.log.display import json_line, summary

    def on_gap(error: log.LogUnavailable) -> None:
        warn(f"Older records are left out: {error}")

    with _reading():
        for record in log.tail(Home.at(home).log, lines, follow=follow, on_gap=on_gap):
            print(json_line(record) if as_json else visible(summary(record)), flush=True)


@app.command()
def export(
    home: HomeOption = None,
    since: Annotated[datetime | None, time_option("From this time (UTC unless it says) or age (2h).")] = None,
    until: Annotated[datetime | None, time_option("Before this time or age.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's records.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind. May be repeated.")] = None,
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format", help="How to print.")] = "jsonl",
    moved_to: ArchiveOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print records in time order, archived ones too, with their large fields put back."""
    from gateway import log
    from gateway.base.units import timestamp
    from gateway.log.display import CSV_COLUMNS, csv_row, json_line
    from gateway.state.home import whole_log

    if as_json and form == "csv":
        fail("--json and --format csv ask for different things", 2)
    place, table = Home.at(home), csv.writer(sys.stdout)
    start, end = (timestamp(moment) if moment else None for moment in (since, until))

    def wanted(record: log.Record) -> bool:
        return agent in (None, record.get("agent")) and (not kind or record["kind"] in kind)

    with _reading():
        records, unseen = whole_log.read_period(place, start, end, moved_to or ())
        complete = not unseen
        for seal in unseen:
            warn(f"Left out, since it was not found: {seal.archive}, to {seal.until}")
        if form == "csv":
            table.writerow([*CSV_COLUMNS, "details"])
        for record in filter(wanted, records):
            try:
                record = log.expand(place.log, record)
            except log.LogUnavailable as error:
                warn(f"{record['chain']} record {record['seq']}: {error}")
                complete = False
            if form == "csv":
                table.writerow(map(visible, csv_row(record)))
            else:
                print(json_line(record))
    raise typer.Exit(0 if complete else 1)


@app.command()
def checkpoint(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Print each chain's signed head as JSON. Keep it where the agent cannot write."""
    from gateway.log.heads import known_chains, read_head

    folder = Home.at(home).log
    with _reading():
        heads = {chain: read_head(folder, chain) for chain in sorted(known_chains(folder))}
    if not heads:
        fail(f"{folder} holds no chain yet")
    if unsigned := [chain for chain, head in heads.items() if head is None]:
        fail(f"no valid head for {', '.join(unsigned)}: run `anchorgate log verify`")
    for head in heads.values():
        print_json(head)


@app.command()
def archive(
    older_than: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Such as 90d. Default: retention.archive_after.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compress old segments, with their blobs, into the home's archive folder. Nothing is lost.

    If you choose the age, here or in the settings, all archives of that age may then be moved away.
    """
    from gateway.base import units
    from gateway.state import settings
    from gateway.state.home import retention

    place = Home.at(home)
    with failing_on(ValueError, code=2, prefix="--older-than: "):
        seconds = settings.archiving_age(units.seconds(older_than)) if older_than else None
    keep = False
    if seconds is None:
        terms = settings.load_settings(place, only="retention").retention
        seconds, keep = terms.archive_after, terms.keeps_archives
    if seconds is None:
        fail("`retention.archive_after` is `never`, so say how old a segment must be, with --older-than.", 2)
    done = retention.archive(place, seconds, keep=keep)
    items = [{"file": str(place.archive / seal.archive), "records": seal.records} for seal in done.seals]
    released = [str(place.archive / seal.archive) for seal in done.released]
    if as_json:
        print_json({"items": items, "released": released, "problems": [*map(asdict, done.problems)]})
    else:
        say(*(f"{file} may now be moved away" for file in released))
        say(*("Archived {records} records in {file}".format_map(item) for item in items))
        for problem in done.problems:
            warn(f"A chain that does not verify is not archived: {problem}")
        if not (items or released or done.problems):
            print("No finished segment is that old.")
    raise typer.Exit(1 if done.problems else 0)
