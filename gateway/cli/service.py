"""`anchorgate service`: keep the gateway, an agent and the bridge running, also after a reboot."""

import os
import shutil
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.base.role import DEFAULT_LIFETIME, Role
from gateway.cli.common import HomeOption, fail, say
from gateway.cli.run import prepare
from gateway.harnesses import HarnessName

if TYPE_CHECKING:
    from gateway.connect.agent_command import AgentCommand
    from gateway.connect.service.installation import Installation
    from gateway.connect.service.manager import Manager

app = typer.Typer(help="Start the gateway, an agent or the bridge at boot.", no_args_is_help=True)

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]

_SETTLING_SECONDS = 3  # A program that cannot start at all has usually ended by then.
_FIRST_TOKENS = """
These tokens are shown only this once. Keep the operator's where the agent cannot read it.
  Agent token     {agent}
  Operator token  {operator}
Open the operator URL in a browser, and sign in with the operator token."""


@app.command(context_settings={"allow_interspersed_args": False})
def install(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="An agent, as for `run`.")
    ] = None,
    agent: Annotated[str | None, typer.Option(help="The agent's name. By default, the program's.")] = None,
    workspace: Annotated[
        Path | None, typer.Option(help="The folder that the agent can write. By default, the current one.")
    ] = None,
    harness: Annotated[
        HarnessName | None, typer.Option(help="The harness, if the command starts one by another name.")
    ] = None,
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
    from gateway.connect.agent_command import AgentCommand
    from gateway.connect.service import services, variables
    from gateway.connect.service.installation import Installation

    if bridge and not command:
        fail("--bridge needs the bridge's words, as in `--bridge -- telegram -- COMMAND`.", 2)
    if (bridge or not command) and (agent or workspace or harness or tmux is not None):
        fail("--agent, --workspace, --harness and --tmux go with an agent's command, after `--`.", 2)
    place, manager = Home(Home.at(home).root.resolve()), _manager()
    if not dry_run:
        manager.check()
    gateway = Installation(manager, place, services.gateway(place), variables.of_gateway(place))
    other = wanted = None
    if command and bridge:
        other = _plan_bridge(manager, place, command)
    elif command:
        wanted = AgentCommand.of(place, command, agent, workspace, harness)
        tmux = wanted.harness is not None if tmux is None else tmux
        other = _plan_agent(manager, wanted, tmux)
    with gateway.with_its_variables():
        _try_settings(place, is_running=manager.is_running(gateway.name))
    shown = [lines for each in (gateway, other) if each and (lines := each.shown())]
    if not _agreed([line for lines in shown for line in (*lines, "")], dry_run, yes):
        return
    with gateway.with_its_variables():
        _start_gateway(place, gateway)
    if other:
        _start_other(manager, other, wanted, yes)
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


def _plan_agent(manager: "Manager", wanted: "AgentCommand", tmux: bool) -> "Installation":
    from gateway.connect.service import services, variables
    from gateway.connect.service.installation import Installation, refuse_secrets

    name = wanted.named or (wanted.harness.name if wanted.harness else "")
    flags = ["--workspace", str(wanted.workspace)]
    flags += ["--agent", wanted.named] if wanted.named else []
    flags += ["--harness", wanted.harness.name] if wanted.harness else []
    folder = Path.cwd() if Path.cwd().is_relative_to(wanted.workspace.resolve()) else wanted.workspace
    program = wanted.words[0]
    if not shutil.which(folder / program if "/" in program else program, path=services.environment()["PATH"]):
        fail(f"There is no program `{program}`.")
    service = services.agent(wanted.home, name, flags, wanted.words, folder)
    given = variables.of_agent(wanted.home, name, wanted.harness)
    planned = Installation(manager, wanted.home, services.in_tmux(service) if tmux else service, given)
    refuse_secrets(wanted.words, planned.variables)
    return planned


def _plan_bridge(manager: "Manager", home: Home, words: list[str]) -> "Installation":
    from gateway.connect.service import services, variables
    from gateway.connect.service.installation import Installation, refuse_secrets
    from gateway.harnesses.registry import HARNESSES

    programs = {Path(word).name for word in words}
    given = variables.of_bridge(home, (each for each in HARNESSES.values() if each.site.program in programs))
    planned = Installation(manager, home, services.bridge(home, words, Path.cwd()), given)
    if missing := [name for name in variables.BRIDGE_NEEDS if name not in planned.variables]:
        fail(f"The bridge needs {' and '.join(missing)}. Set that in this shell, and try again.", 2)
    refuse_secrets(words, planned.variables)
    return planned


def _try_settings(home: Home, *, is_running: bool) -> None:
    """Say here what would stop the gateway's start, before a running one is stopped for it."""
    from gateway.connect.service import variables
    from gateway.policy import load_policy
    from gateway.server.ports import Ports
    from gateway.state.settings import load_settings, protected

    named = variables.named_in_settings(home)
    if missing := named - {variables.SET_BY_SYSTEMD, *os.environ}:
        fail(f"The gateway's settings need {', '.join(sorted(missing))}. Set that here, and try again.")
    if variables.SET_BY_SYSTEMD in named:
        return  # Only the service can read those files.
    settings = load_settings(home)
    if home.policy.exists():
        load_policy(home.policy, protected(home, settings))
    if not is_running:
        with ExitStack() as held:
            try:
                if home.root.exists():
                    held.enter_context(home.claimed())
                Ports(home, settings.listen, held)
            except ExplainedError as error:
                cause = str(error).partition(" --")[0]
                fail(f"{cause}\nStop any `anchorgate serve` first, or change `listen` in {home.settings}.")


def _start_gateway(home: Home, gateway: "Installation") -> None:
    import httpx

    def make_home() -> None:
        from gateway.state.home import first_run

        with home.claimed():
            first_run.init(home)
            home.addresses.unlink(missing_ok=True)  # After a crash, another program may be at that address.

    def answers() -> bool:
        with suppress(httpx.HTTPError):
            url = home.announced("agent")
            return bool(url) and httpx.get(f"{url}/readyz", trust_env=False).is_success
        return False

    gateway.apply(while_stopped=make_home)
    gateway.wait_until(answers)
    urls = (f"  {f'{each.title()} URL':<14}{home.announced(each)}" for each in ("agent", "operator", "proxy"))
    say("Anchorgate is running.", *urls, f"  Home          {home.root}")
    _show_first_tokens(home)


def _show_first_tokens(home: Home) -> None:
    """The service issues none, since its output is kept in a journal."""
    from gateway.state.database import open_database
    from gateway.state.home.replica import command_log
    from gateway.state.keys import Keyring

    with closing(open_database(home)) as database, command_log(home) as log:
        keyring = Keyring(database, home.keys_stamp)
        if tokens := keyring.issue_first((Role.AGENT, Role.OPERATOR), DEFAULT_LIFETIME, log):
            print(_FIRST_TOKENS.format(**tokens), flush=True)
        elif all(key.role != Role.OPERATOR for key in keyring.keys):
            say("", "You have no operator token. `anchorgate token issue me --role operator` makes one.")


def _start_other(manager: "Manager", other: "Installation", agent: "AgentCommand | None", yes: bool) -> None:
    from gateway.connect.launch import NotNow

    state = "is running."
    if agent:
        try:
            with other.with_its_variables():
                prepare(agent, yes=yes).check()
        except NotNow as reason:
            state = f"is waiting. {reason}"
    other.apply()
    settled = time.monotonic() + _SETTLING_SECONDS
    other.wait_until(lambda: time.monotonic() > settled)
    say("", f"{other.name} {state} Its output is in `{manager.output_command(other.name)}`.")
