"""`anchorgate run`: connect a command to the gateway if it is not yet, and start it in a sandbox.

It prints only to standard error, since standard output is the command's.
"""

import os
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.cli.common import HomeOption, fail, failing_on, warn
from gateway.cli.connect import ModelOption, connect
from gateway.harnesses import HarnessName

if TYPE_CHECKING:
    from gateway.connect.agent_command import AgentCommand
    from gateway.connect.launch import Launch
    from gateway.harnesses.harness import Harness

NOT_STARTED = 125  # As with `env` and Docker, which also pass a command's own status on.
HALTED = 137

_RETRY_SECONDS = 1

NameOption = Annotated[str | None, typer.Option(help="The agent's name. By default, the program's.")]
WorkspaceOption = Annotated[
    Path | None, typer.Option(help="The folder that the agent can write. By default, the current one.")
]
HarnessOption = Annotated[
    HarnessName | None, typer.Option(help="The harness, if the command starts one by another name.")
]


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    agent: NameOption = None,
    workspace: WorkspaceOption = None,
    harness: HarnessOption = None,
    model: ModelOption = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the gateway, and for a resume.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Connect a harness without asking.")] = False,
    home: HomeOption = None,
) -> None:
    """Run an agent in a sandbox whose only way out is the gateway."""
    from gateway.connect.agent_command import AgentCommand
    from gateway.connect.launch import NotNow
    from gateway.sandbox.streams import fill_closed_streams

    fill_closed_streams()
    told = None
    with failing_on(ExplainedError, OSError, code=NOT_STARTED):
        wanted = AgentCommand.of(Home.at(home), command, agent, workspace, harness, model)
        while True:
            try:
                launch = prepare(wanted, yes=yes)
                ending = launch.run()
                break
            except NotNow as reason:
                if not wait:
                    raise
                if str(reason) != told:
                    warn(f"{(told := str(reason))} Waiting.")
                time.sleep(_RETRY_SECONDS)
    if ending.was_halted:
        fail(f"{launch.agent} was halted. It can start again after `anchorgate resume`.", HALTED)
    if ending.uncovered:
        fail(
            f"{ending.uncovered} was replaced from outside the sandbox, and so was no longer protected. "
            f"{launch.agent} was ended. Check that file, and start it again.",
            HALTED,
        )
    raise typer.Exit(ending.status)


def prepare(command: "AgentCommand", *, yes: bool) -> "Launch":
    """Do what a first run must, under the operator's eyes. Raises ExplainedError."""

    def connect_harness(harness: "Harness", agent: str, moves_servers: bool) -> None:
        os.environ.pop("ANCHORGATE_AGENT_TOKEN", None)  # `connect` would take it for another host's.
        warn(f"{harness.title} must first be connected to the gateway, for {command.workspace}.")
        try:
            with redirect_stdout(sys.stderr):
                connect(
                    HarnessName(harness.name),
                    workspace=[command.workspace],
                    agent=agent,
                    mcp=moves_servers,
                    model=command.model,
                    yes=yes or not os.isatty(0),  # `sys.stdin` is None if it was closed.
                    home=command.home.root,
                )
        except typer.Abort:
            raise ExplainedError("Nothing was changed, and nothing was started.") from None

    return command.prepare(connect_harness)
