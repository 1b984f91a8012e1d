"""`anchorgate warden` and `anchorgate firewall`, and what `anchorgate kill --local` shares with them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.common import JsonOption, fail, print_json, print_table

if TYPE_CHECKING:
    from gateway.base.warden_wire import Step
    from gateway.warden.guard import Guard, GuardedAgents

SETTINGS = Path("/etc/anchorgate/warden.yaml")

SettingsOption = Annotated[Path, typer.Option("--settings", help="The warden's settings.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only list what would happen.")]


def warden(
    settings: SettingsOption = SETTINGS, dry_run: DryRunOption = False, as_json: JsonOption = False
) -> None:
    """Carry out kills on this host, as root. With --dry-run, list what a halt would do."""
    from gateway.base.console import log_to_console
    from gateway.warden import refusals, run
    from gateway.warden.settings import load_token

    with opened(settings) as posts:
        token = load_token(settings)
        if dry_run:
            refusals.check_listener(posts.settings.gateway, posts.users)
            return rehearse(posts.guards, 3, as_json)
        log_to_console()
        run.serve(posts, token)


def firewall(rules: Annotated[Path, typer.Argument(help="An nftables file, such as agent.nft.")]) -> None:
    """Load firewall rules, as root, and keep them in force through any flush. SIGHUP loads them again."""
    from gateway.base.console import log_to_console
    from gateway.warden import run
    from gateway.warden.host.measure import Failed

    log_to_console()
    try:
        run.keep_firewall(rules)
    except (Failed, OSError) as error:
        fail(error)


@contextmanager
def opened(settings: Path) -> Iterator["GuardedAgents"]:
    from gateway.base.document import DocumentError
    from gateway.warden.guard import GuardedAgents
    from gateway.warden.refusals import Refused
    from gateway.warden.settings import load_settings

    try:
        yield GuardedAgents.of(load_settings(settings))
    except (Refused, DocumentError, OSError) as error:
        fail(error)


def rehearse(guards: Mapping[str, "Guard"], stage: int, as_json: bool) -> None:
    steps = as_rows({name: guard.rehearse(stage) for name, guard in guards.items()})
    for step in steps:
        step["state"] = "ready" if step["state"] == "verified" else step["state"]
    if as_json:
        print_json({"dry_run": True, "stage": stage, "steps": steps})
    else:
        print(f"Nothing was changed. On this host, stage {stage} would do this:")
        print_steps(steps)
    if any(step["state"] == "failed" for step in steps):
        raise typer.Exit(1)


def as_rows(steps: Mapping[str, Sequence["Step"]]) -> list[dict[str, Any]]:
    return [asdict(step) | {"agent": agent} for agent, own in steps.items() for step in own]


def print_steps(steps: Sequence[Mapping[str, Any]]) -> None:
    rows = ((step["name"], step["agent"] or "", step["state"], step["detail"]) for step in steps)
    print_table(("Step", "Host of", "State", "Detail"), rows)
