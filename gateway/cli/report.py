"""`anchorgate report`: one page about a period, from the log. It needs no server."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, parse_time, print_json
from gateway.cli.failures import explained


class Format(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"


def report(
    since: Annotated[
        datetime | None,
        typer.Option(
            parser=parse_time,
            metavar="TIME",
            help="From this time or age; by default 24h.",
        ),
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=parse_time, metavar="TIME", help="Before this time or age.")
    ] = None,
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
    from gateway.diagnosis.watch.health import log_fault
    from gateway.diagnosis.watch.report import page
    from gateway.diagnosis.watch.report.facts import Gatherer
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.policy import load_policy
    from gateway.state.home import whole_log

    place, since, until = Home.at(home), since or parse_time("24h"), until or datetime.now(UTC)
    if since >= until or since.year < 2:
        fail("--since must be a time before --until, and before now.", 2)
    if as_json and (form or output):
        fail("--json prints the facts; leave out --format and --output.", 2)
    if not place.log.is_dir():
        fail(f"There is no log in {place.root}.")
    markdown = form is Format.MARKDOWN or (form is None and output is not None and output.suffix == ".md")
    with explained():
        try:
            policy = load_policy(place.policy)
        except DocumentError:  # it is needed only for what tools do, which every policy knows
            policy = load_policy(Path(__file__).parents[1] / "state/home/starter" / "policy.yaml")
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
