"""`anchorgate policy`: try a policy without a running gateway, using the gateway's own code."""

import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.base.home import Home
from gateway.base.tool_names import policy_name
from gateway.cli.common import (
    HomeOption,
    JsonOption,
    Lines,
    Table,
    fail,
    home_with_log,
    print_json,
    print_result,
    warn,
)
from gateway.cli.suggest import suggest

if TYPE_CHECKING:
    from gateway.base.document import Problem
    from gateway.policy import Decision, Policy

app = typer.Typer(no_args_is_help=True, help="Check or extend a policy, and see what it says about a call.")

_RULES_SHOWN = 10
_OUTSIDE = "builtin:outside-workspace"
_VERDICT_WORDS = {"allow": "allowed", "approve": "held", "deny": "denied"}
_FILE_HELP = "A policy file, or a shipped policy's name. By default, the home's policy.yaml."
PolicyOption = Annotated[Path | None, typer.Option("--policy", help=_FILE_HELP, show_default=False)]


@app.command()
def check(
    file: Annotated[Path | None, typer.Argument(help=_FILE_HELP, show_default=False)] = None,
    policy: PolicyOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a policy and run its examples. Exit 1 lists every problem."""
    from gateway.base.document import DocumentError
    from gateway.policy import load_policy

    if file and policy:
        fail("Give the policy once: as FILE or with --policy.", 2)
    file = _locate(file or policy, Home.at(home))
    try:
        loaded = load_policy(file)
    except DocumentError as error:
        if not as_json:
            fail(error)
        print_json({"ok": False, "problems": _listed(error.problems), "warnings": []})
        raise typer.Exit(1) from None

    if not as_json:
        for warning in loaded.warnings:
            warn(f"warning: {warning}")
    rules, files = len(loaded.rules.all), [str(each) for each in loaded.files]
    findings = {"ok": True, "problems": [], "warnings": _listed(loaded.warnings)}
    valid = f"{file} is valid (rules: {rules}, files: {len(files)}, hash: {loaded.hash[:12]})"
    print_result(as_json, findings | {"hash": loaded.hash, "files": files, "rules": rules}, valid)


@app.command()
def explain(policy: PolicyOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Judge the calls on standard input, one JSON object a line. Nothing is run or recorded."""
    from gateway.policy import Decision, Verdict, load_policy
    from gateway.state.settings import protected

    place = Home.at(home)
    loaded = load_policy(_locate(policy, place), protected(place))
    if sys.stdin.isatty():
        warn('One call a line, such as {"tool": "mail", "method": "GET", "path": "/"}')

    malformed = False
    for number, line in enumerate(sys.stdin.buffer, start=1):
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            decision = _explained(text, loaded)
        except ValueError as error:
            # It still gets an answer, so that the lines in and out stay paired.
            decision, malformed = Decision(Verdict.DENY, reason=f"Line {number} is not a call: {error}"), True
        rules = f"  [{', '.join(decision.rules)}]" if decision.rules else ""
        print_result(as_json, decision.as_json(), f"{decision.verdict:<8}{decision.reason}{rules}")
    if malformed:
        raise typer.Exit(1)


def _explained(line: str, policy: "Policy") -> "Decision":
    """A hook knows `mcp__server__tool` as `server.tool`. A line that names no door may be meant for one."""
    from gateway.policy import decide, is_unmatched
    from gateway.policy.schema import parse_call

    decision = decide(call := parse_call(line), policy)
    if call.via.from_harness or (is_unmatched(decision, policy) and not json.loads(line).get("door")):
        return decide(replace(call, tool=policy_name(call.tool)), policy)
    return decision


@app.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for an editor."""
    from gateway.policy.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


@app.command()
def replay(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True,
            help="Transcripts, a home, its log folder, a segment or archives. By default, the home's log.",
            show_default=False,
        ),
    ] = None,
    policy: PolicyOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a policy would have allowed, held and denied. Nothing is run or recorded."""
    from gateway.diagnosis import replay
    from gateway.policy import load_policy
    from gateway.state.settings import load_settings, protected

    place = Home.at(home) if paths else home_with_log(home, "Name a log or some transcripts.")
    loaded = load_policy(_locate(policy, place), protected(place))
    pending_for = timedelta(seconds=load_settings(place, only="approvals").approvals.pending_for)
    report = replay.replay(replay.PastCalls(paths or [place.log]), loaded, pending_for)
    print_result(as_json, report, *_replay_lines(report, has_workspace=bool(loaded.workspace)))
    if report["unread"] and not report["calls"]:
        fail("No call was found, and some records could not be read. Is this a log or a transcript?")


def _replay_lines(report: dict[str, Any], has_workspace: bool) -> Lines:
    verdicts = (f"{count} {_VERDICT_WORDS[verdict]}" for verdict, count in report["verdicts"].items())
    yield f"{report['calls']} calls: {', '.join(verdicts)}"
    cost = f"Approvals: {report['approvals']}"
    if report["approvals"] and (days := report["days"]):
        busiest = max(days, key=days.get)
        cost += f", or {report['approvals_per_day']} a day (days with calls: {len(days)})"
        cost += f"; at most {days[busiest]}, on {busiest}"
    yield cost
    if report["changed"] is not None:
        yield f"Verdicts that would change: {report['changed']}"
    for change in report["changes"]:
        was = _VERDICT_WORDS.get(change["from"], change["from"])
        yield f"  {change['calls']} from {was} to {_VERDICT_WORDS[change['to']]}"
    if report["unread"]:
        yield f"Records that could not be read: {report['unread']}"

    for verdict, heading, count in (("approve", "Held by", "approvals"), ("deny", "Denied by", "calls")):
        if causes := [cause for cause in report["rules"] if cause["verdict"] == verdict]:
            rows = [(cause["rule"], cause[count], cause["example"]) for cause in causes[:_RULES_SHOWN]]
            yield from ("", Table((heading, count.capitalize(), "Example"), rows))
            if len(causes) > _RULES_SHOWN:
                yield f"and {len(causes) - _RULES_SHOWN} more, which --json lists"
    if not has_workspace and any(each["rule"] == _OUTSIDE for each in report["rules"]):
        yield from ("", "This policy sets no `workspace`, so every change to a file counts as outside it.")


app.command()(suggest)


def _locate(given: Path | None, home: Home) -> Path:
    from gateway.policy.sources import shipped_policies

    if given is None:
        if not home.policy.exists():
            fail(f"There is no {home.policy}. Name a policy file, or run `anchorgate init` first.")
        return home.policy
    return given if given.is_file() else shipped_policies().get(str(given), given)


def _listed(problems: Iterable["Problem"]) -> list[dict[str, Any]]:
    return [{"file": str(each.file), "line": each.line, "cause": each.cause} for each in problems]
