"""`anchorgate policy`: try a policy without a running gateway, using the gateway's own code."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.base.console import visible
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json, warn

if TYPE_CHECKING:
    from gateway.base.document import Problem
    from gateway.policy import Decision

app = typer.Typer(no_args_is_help=True, help="Check a policy, and see what it says about a call.")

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
    file = locate(file or policy, Home.at(home))
    try:
        loaded = load_policy(file)
    except DocumentError as error:
        if not as_json:
            fail(error)
        print_json({"ok": False, "problems": _listed(error.problems), "warnings": []})
        raise typer.Exit(1) from None

    rules, files = len(loaded.rules.all), [str(each) for each in loaded.files]
    if as_json:
        findings = {"ok": True, "problems": [], "warnings": _listed(loaded.warnings)}
        print_json(findings | {"hash": loaded.hash, "files": files, "rules": rules})
        return
    for warning in loaded.warnings:
        warn(f"warning: {warning}")
    print(visible(f"{file} is valid (rules: {rules}, files: {len(files)}, hash: {loaded.hash[:12]})"))


@app.command()
def explain(policy: PolicyOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Judge the calls on standard input, one JSON object a line. Nothing is run or recorded."""
    from gateway.base.document import DocumentError
    from gateway.policy import Decision, Verdict, decide, load_policy
    from gateway.policy.calls import parse_call
    from gateway.state.settings import protected

    try:
        loaded = load_policy(locate(policy, Home.at(home)), protected(Home.at(home)))
    except DocumentError as error:
        fail(error)
    if sys.stdin.isatty():
        print('One call a line, such as {"tool": "mail", "method": "GET", "path": "/"}', file=sys.stderr)

    malformed = False
    for number, line in enumerate(sys.stdin.buffer, start=1):
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            decision = decide(parse_call(text), loaded)
        except ValueError as error:
            # It still gets an answer, so that the lines in and out stay paired.
            decision, malformed = Decision(Verdict.DENY, reason=f"Line {number} is not a call: {error}"), True
        print(json.dumps(decision.as_json()) if as_json else _one_line(decision), flush=True)
    if malformed:
        raise typer.Exit(1)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for an editor."""
    from gateway.policy.schema import json_schema

    print(json.dumps(json_schema(), indent=2))


def locate(given: Path | None, home: Home) -> Path:
    from gateway.policy.sources import shipped_policies

    if given is None:
        if not home.policy.exists():
            fail(f"There is no {home.policy}. Name a policy file, or run `anchorgate init` first.")
        return home.policy
    return given if given.is_file() else shipped_policies().get(str(given), given)


def _listed(problems: Iterable["Problem"]) -> list[dict[str, Any]]:
    return [{"file": str(each.file), "line": each.line, "cause": each.cause} for each in problems]


def _one_line(decision: "Decision") -> str:
    rules = f"  [{', '.join(decision.rules)}]" if decision.rules else ""
    return visible(f"{decision.verdict:<8}{decision.reason}{rules}")
