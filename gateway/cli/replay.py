"""`anchorgate policy replay`: tune a policy on past calls before trusting it."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.base.console import visible
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json, print_table
from gateway.cli.policy import PolicyOption, locate

_RULES_SHOWN = 10
_OUTSIDE = "builtin:outside-workspace"
_SAID = {"allow": "allowed", "approve": "held", "deny": "denied"}


def replay(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True,
            help="Transcripts, a home, its log folder or a segment. By default, the home's log.",
            show_default=False,
        ),
    ] = None,
    policy: PolicyOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a policy would have allowed, held and denied. Nothing is run or recorded."""
    from gateway.base.document import DocumentError
    from gateway.diagnosis import replay
    from gateway.policy import load_policy
    from gateway.state.settings import load_settings, protected

    place = Home.at(home)
    if not paths and not place.log.is_dir():
        fail(f"There is no log in {place.root}. Name a log or some transcripts.")
    try:
        loaded = load_policy(locate(policy, place), protected(place))
        pending_for = timedelta(seconds=load_settings(place, only="approvals").approvals.pending_for)
        report = replay.replay(replay.PastCalls(paths or [place.log]), loaded, pending_for)
    except (DocumentError, OSError) as error:
        fail(error)
    if as_json:
        print_json(report)
    else:
        _print(report)
        if not loaded.workspace and any(each["rule"] == _OUTSIDE for each in report["rules"]):
            print("\nThis policy sets no `workspace`, so every change to a file counts as outside it.")
    if report["unread"] and not report["calls"]:
        fail("No call was found, and some records could not be read. Is this a log or a transcript?")


def _print(report: dict[str, Any]) -> None:
    verdicts = ", ".join(f"{count} {_SAID[verdict]}" for verdict, count in report["verdicts"].items())
    print(f"{report['calls']} calls: {verdicts}")
    cost = f"Approvals: {report['approvals']}"
    if report["approvals"] and (days := report["days"]):
        busiest = max(days, key=days.get)
        cost += f", or {report['approvals_per_day']} a day (days with calls: {len(days)})"
        cost += f"; at most {days[busiest]}, on {busiest}"
    print(cost)
    if report["changed"] is not None:
        print(f"Verdicts that would change: {report['changed']}")
    for change in report["changes"]:
        was = _SAID.get(change["from"], change["from"])
        print(visible(f"  {change['calls']} from {was} to {_SAID[change['to']]}"))
    if report["unread"]:
        print(f"Records that could not be read: {report['unread']}")

    for verdict, heading, count in (("approve", "Held by", "approvals"), ("deny", "Denied by", "calls")):
        if causes := [cause for cause in report["rules"] if cause["verdict"] == verdict]:
            print()
            rows = [(cause["rule"], cause[count], cause["example"]) for cause in causes[:_RULES_SHOWN]]
            print_table((heading, count.capitalize(), "Example"), rows)
            if len(causes) > _RULES_SHOWN:
                print(f"and {len(causes) - _RULES_SHOWN} more, which --json lists")
