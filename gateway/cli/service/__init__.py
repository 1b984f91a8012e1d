"""`anchorgate service`: keep the gateway, an agent and the bridge running, also after a reboot."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, fail, say
from gateway.cli.connect import ModelOption
from gateway.cli.run import HarnessOption, NameOption, WorkspaceOption

if TYPE_CHECKING:
    from gateway.connect.service.manager import Manager

app = typer.Typer(help="Start the gateway, an agent or the bridge at boot.", no_args_is_help=True)

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@app.command(context_settings={"allow_interspersed_args": False})
def install(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="An agent, as for `run`.")
    ] = None,
    agent: NameOption = None,
    workspace: WorkspaceOption = None,
    harness: HarnessOption = None,
    model: ModelOption = None,
    tmux: Annotated[
        bool | None, typer.Option(help="Give the agent a terminal. By default, a harness gets one.")
    ] = None,
    bridge: Annotated[
        bool, typer.Option("--bridge", help="The words after `--` are those of `anchorgate bridge`.")
    ] = False,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    home: HomeOption = None,
) -> None:
    """Start the gateway now and at boot, and with it an agent or the bridge. It shows every change first."""
    from gateway.cli.service import companions, the_gateway
    from gateway.connect.agent_command import AgentCommand
    from gateway.connect.service import services, variables
    from gateway.connect.service.installation import Installation

    if bridge and not command:
        fail("--bridge needs the bridge's words, as in `--bridge -- telegram -- COMMAND`.", 2)
    if (bridge or not command) and (agent or workspace or harness or model or tmux is not None):
        fail("--agent, --workspace, --harness, --model and --tmux go with an agent's command, after `--`.", 2)
    place, manager = Home(Home.at(home).root.resolve()), _manager()
    if not dry_run:
        manager.check()
    gateway = Installation(manager, place, services.gateway(place), variables.of_gateway(place))
    other = wanted = None
    if command and bridge:
        other = companions.plan_bridge(manager, place, command)
    elif command:
        wanted = AgentCommand.of(place, command, agent, workspace, harness, model)
        tmux = wanted.harness is not None if tmux is None else tmux
        other = companions.plan_agent(manager, wanted, tmux)
    with gateway.with_its_variables():
        the_gateway.try_settings(place, is_running=manager.is_running(gateway.name))
    shown = [lines for each in (gateway, other) if each and (lines := each.shown())]
    if not _agreed([line for lines in shown for line in (*lines, "")], dry_run, yes):
        return
    with gateway.with_its_variables():
        the_gateway.start(place, gateway)
    if other:
        companions.start(manager, other, wanted, yes)
        if tmux:
            say(f"To see it, run `tmux -L {other.name} attach`. Ctrl-B and then D leaves it running.")
    say("", manager.start_at_boot())


@app.command()
def remove(
    agent: Annotated[str | None, typer.Option(help="Only this agent's service.")] = None,
    bridge: Annotated[bool, typer.Option("--bridge", help="Only the bridge's service.")] = False,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Stop the services and delete their units. The home, with their variables, stays."""
    from gateway.connect.service import services

    manager = _manager()
    named = {*([services.of_agent(agent)] if agent is not None else ()), *([services.BRIDGE] * bridge)}
    names = [name for name in manager.installed() if name in named or not named]
    if missing := named.difference(names):
        fail(f"{min(missing)} is not installed. These are: {', '.join(manager.installed()) or 'none'}.")
    if not names:
        say("No service is installed.")
    elif _agreed([f"Stop {name}, and delete {manager.file(name)}." for name in names], dry_run, yes):
        manager.check()
        for name in names:
            manager.remove(name)
        say("Done. The home stays, with the services' variables in its folder `services`.")


def _manager() -> "Manager":
    from gateway.connect.service.launchd import Launchd
    from gateway.connect.service.systemd import Systemd

    if os.geteuid() == 0:
        fail("Run this as an ordinary user, without sudo. For system units, see docs/deployment.md.")
    return Launchd() if sys.platform == "darwin" else Systemd()


def _agreed(changes: list[str], dry_run: bool, yes: bool) -> bool:
    say(*changes)
    if dry_run:
        say("Nothing was changed." if changes else "There is nothing to change.")
    elif changes and not yes and sys.stdin.isatty():
        typer.confirm("Make these changes?", abort=True, err=True)
    return not dry_run
