"""The services that run beside the gateway: an agent under `run`, or the bridge."""

import shutil
import time
from pathlib import Path

from gateway.base.home import Home
from gateway.cli.common import fail, say
from gateway.cli.run import prepare
from gateway.connect.agent_command import AgentCommand
from gateway.connect.launch import NotNow
from gateway.connect.service import services, variables
from gateway.connect.service.installation import Installation, refuse_secrets
from gateway.connect.service.manager import Manager
from gateway.harnesses.registry import HARNESSES

_SETTLING_SECONDS = 3  # A program that cannot start at all has usually ended by then.


def plan_agent(manager: Manager, wanted: AgentCommand, tmux: bool) -> Installation:
    name = wanted.named or (wanted.harness.name if wanted.harness else "")
    flags = ["--workspace", str(wanted.workspace)]
    flags += ["--agent", wanted.named] if wanted.named else []
    flags += ["--harness", wanted.harness.name] if wanted.harness else []
    flags += ["--model", wanted.model] if wanted.model else []
    folder = Path.cwd() if Path.cwd().is_relative_to(wanted.workspace.resolve()) else wanted.workspace
    program = wanted.words[0]
    if not shutil.which(folder / program if "/" in program else program, path=services.environment()["PATH"]):
        fail(f"There is no program `{program}`.")
    service = services.agent(wanted.home, name, flags, wanted.words, folder)
    given = variables.of_agent(wanted.home, name, wanted.harness)
    planned = Installation(manager, wanted.home, services.in_tmux(service) if tmux else service, given)
    refuse_secrets(wanted.words, planned.variables)
    return planned


def plan_bridge(manager: Manager, home: Home, words: list[str]) -> Installation:
    programs = {Path(word).name for word in words}
    given = variables.of_bridge(home, (each for each in HARNESSES.values() if each.site.program in programs))
    planned = Installation(manager, home, services.bridge(home, words, Path.cwd()), given)
    if missing := [name for name in variables.BRIDGE_NEEDS if name not in planned.variables]:
        fail(f"The bridge needs {' and '.join(missing)}. Set that in this shell, and try again.", 2)
    refuse_secrets(words, planned.variables)
    return planned


def start(manager: Manager, other: Installation, agent: AgentCommand | None, yes: bool) -> None:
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
