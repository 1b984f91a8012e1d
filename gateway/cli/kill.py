"""`anchorgate kill` and `resume`, and the root processes that act on a host: `warden` and `firewall`.

`kill` and `resume` wait for their steps, and exit with 0 only if none has failed or is still running.
"""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.console import log_to_console
from gateway.base.home import Home
from gateway.cli.common import AgentOption, HomeOption, JsonOption, Table, fail, print_result, warn
from gateway.cli.remote import Json, Remote, UrlOption

if TYPE_CHECKING:
    from gateway.base.warden_wire import Held, Step
    from gateway.warden.agents import GuardedAgents
    from gateway.warden.guard import Guard

_WARDEN_SETTINGS = Path("/etc/anchorgate/warden.yaml")

SettingsOption = Annotated[Path, typer.Option("--settings", help="The warden's settings.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only list what would happen.")]

_CALLS = ("calls not stopped", "calls not stopped", "calls refused except local reads", "calls refused")
_PROCESSES = {
    "failed": "a step on its processes failed",
    "unknown": "processes not known",
    "changing": "processes being checked",
    "untouched": "processes not stopped",
    "isolated": "processes cut off but not stopped",
    "stopped": "processes stopped",
}
_AT_THE_GATEWAY = (
    "take a snapshot of its state",
    "refuse and cut every call but in-process reads, and void open approvals",
    "refuse those reads too",
)
_NOT_CONFIRMED = (
    "The kill is not confirmed, so the agent may still be running. Try again, or stop it on its own host: "
    "by hand, or with `anchorgate kill --local` if it is in a sandbox or has a warden."
)
_PATIENCE_SECONDS = 120


def kill(
    stage: Annotated[int, typer.Option(min=1, max=3, help="1 snapshot, 2 isolate, 3 halt.")] = 3,
    agent: AgentOption = None,
    local: Annotated[
        bool, typer.Option("--local", help="Act on this host with no gateway: on its sandboxes, or as root.")
    ] = False,
    dry_run: DryRunOption = False,
    status: Annotated[bool, typer.Option("--status", help="Only say how each agent stands.")] = False,
    settings: SettingsOption = _WARDEN_SETTINGS,
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop agents. The stage holds, across restarts too, until you resume."""
    if status and (local or dry_run):
        fail("--status asks the gateway, and goes with neither --local nor --dry-run.", 2)
    if local and os.geteuid() != 0 and (place := Home.at(home)).latch.exists():
        return _halt_sandboxes(place, stage, agent, dry_run, as_json)
    if local:
        return _kill_here(settings, stage, agent, dry_run, as_json)
    remote = Remote(home, url)
    if status:
        return _show(remote.ask("GET", "/v1/kill", agent=agent), agent, as_json)
    if dry_run:
        if (wardens := remote.ask("GET", "/v1/kill", agent=agent)["wardens"]) is None:
            fail("The token works. Only an operator's shows what the wardens would do.")
        return _dry_run(wardens, stage, agent, as_json)
    try:
        answer = remote.ask("POST", "/v1/kill", {"stage": stage, "agent": agent})
    except typer.Exit:
        fail(_NOT_CONFIRMED)
    _show(_await_steps(remote, answer, agent), agent, as_json)


def resume(
    agent: AgentOption = None, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Lift a kill, and restore what it suspended. Approvals that it voided stay void."""
    remote = Remote(home, url)
    # With the epoch, a resume that is delayed on its way cannot lift a kill that was ordered meanwhile.
    epoch = remote.ask("GET", "/v1/kill", agent=agent)["epoch"]
    answer = remote.ask("POST", "/v1/resume", {"agent": agent, "epoch": epoch})
    _show(_await_steps(remote, answer, agent), agent, as_json)


def _kill_here(settings: Path, stage: int, agent: str | None, dry_run: bool, as_json: bool) -> None:
    from gateway.base.document import suggestion
    from gateway.base.latch import Stage
    from gateway.warden.run import kill_here

    agents = _guarded_agents(settings)
    if agent is not None and agent not in agents.guards:
        fail(f"{settings} has no agent `{agent}`; {suggestion(agent, agents.guards)}")
    guards = {name: guard for name, guard in agents.guards.items() if agent in (None, name)}
    if dry_run:
        return _dry_run_here(guards, stage, as_json)
    held = kill_here(agents, guards, Stage(stage))
    _show_local(held, "The gateway was not told. If it runs, stop the calls there too.", as_json)


def _halt_sandboxes(home: Home, stage: int, agent: str | None, dry_run: bool, as_json: bool) -> None:
    from gateway.base.sandbox_wire import SandboxFiles
    from gateway.warden.sandboxed import halt_here

    names = (files := SandboxFiles(home)).agents()
    if not names or agent not in (None, *names):
        fail(f"Without root, --local halts only sandboxed agents: {', '.join(names) or 'none'}.")
    if stage != 3 or dry_run:
        fail("Without root, --local can only halt the sandboxes. Leave out --stage and --dry-run.", 2)
    held = halt_here(files, [agent] if agent else names)
    _show_local(held, "The gateway takes this halt over as soon as it runs.", as_json)


def _show_local(held: Mapping[str, "Held"], of_the_gateway: str, as_json: bool) -> None:
    steps = _as_rows({name: each.steps for name, each in held.items()})
    stages = {name: each.stage for name, each in held.items()}
    processes = {name: each.processes for name, each in held.items()}
    lines = [f"{name}: stage {stages[name]}, {_PROCESSES[processes[name]]}" for name in held]
    lines.append(of_the_gateway)
    result = {"agents": stages, "processes": processes, "steps": steps}
    print_result(as_json, result, *lines, _table(steps), failed=_is_in_doubt(steps))


def _dry_run(wardens: list[Json], stage: int, agent: str | None, as_json: bool) -> None:
    wardens = [each for each in wardens if not agent or agent in each["agents"] or not each["last_heard"]]
    lines = ["Nothing was changed.", *(f"The gateway would {act}." for act in _AT_THE_GATEWAY[:stage])]
    for each in wardens:
        does = f"would bring {agent or ', '.join(each['agents'])} to stage {stage}"
        lines.append(f"The warden `{each['name']}` {does if each['answering'] else 'does not answer'}.")
        lines += [f"  {fault}" for fault in each["faults"]]
    if not wardens:
        lines.append("No sandbox or warden would act on a host.")
    elif not all(each["name"].startswith("sandbox:") for each in wardens):
        lines.append("On a warden's host, --local lists its steps.")
    result = {"dry_run": True, "stage": stage, "gateway": _AT_THE_GATEWAY[:stage], "wardens": wardens}
    unready = any(each["faults"] or not each["answering"] for each in wardens)
    print_result(as_json, result, *lines, failed=unready)


def _await_steps(remote: Remote, status: Json, agent: str | None) -> Json:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if running := sorted({step["name"] for step in status["steps"] if step["state"] == "running"}):
        warn(f"Stage {status['stage']} is in force at the gateway. Waiting for: {', '.join(running)}.")
    while any(step["state"] == "running" for step in status["steps"]) and time.monotonic() < deadline:
        time.sleep(0.1)
        status = remote.ask("GET", "/v1/kill", agent=agent)
    return status


def _is_in_doubt(steps: list[Json]) -> bool:
    return any(step["state"] in ("failed", "running") for step in steps)


def _show(status: Json, agent: str | None, as_json: bool) -> None:
    """Refusing its calls does not halt an agent, so each line speaks of calls and of processes apart."""
    in_doubt = _is_in_doubt(status["steps"])
    lines: list[str | Table] = []
    if agent is None:
        stage = status["stage"]
        whom = "Other agents" if any(own > stage for own in status["agents"].values()) else "All agents"
        lines.append(f"{whom}: stage {stage}, {_CALLS[stage]}")
    for each in status["by_agent"]:
        facts = f"stage {each['stage']}, {_CALLS[each['stage']]}; {_PROCESSES[each['processes']]}"
        confined = " (confined)" if each.get("confined") else ""
        lines.append(f"{each['agent']}{confined}: {facts}. {each['detail']}".rstrip())
    if not status["on_every_replica"]:
        lines.append("That holds at this replica. Not every other has confirmed it.")
    if in_doubt:
        lines.append("Not every step is verified.")
    for who, counts in (status.get("counted") or {}).items():
        listed = ", ".join(f"{kind} {number}" for kind, number in counts.items())
        lines.append(f"{who} went on sending. Counted, but not stored: {listed}")
    if status["steps"]:
        lines.append(_table(status["steps"]))
    print_result(as_json, status, *lines, failed=in_doubt)


def warden(
    settings: SettingsOption = _WARDEN_SETTINGS, dry_run: DryRunOption = False, as_json: JsonOption = False
) -> None:
    """Carry out kills on this host, as root. With --dry-run, list what a halt would do."""
    from gateway.warden import run
    from gateway.warden.settings import load_token

    agents = _guarded_agents(settings)
    token = load_token(settings)
    if dry_run:
        agents.check_listener()
        return _dry_run_here(agents.guards, 3, as_json)
    log_to_console()
    run.serve(agents, token)


def firewall(rules: Annotated[Path, typer.Argument(help="An nftables file, such as agent.nft.")]) -> None:
    """Load firewall rules, as root, and keep them in force through any flush. SIGHUP loads them again."""
    from gateway.warden import run

    log_to_console()
    run.keep_firewall(rules)


def _guarded_agents(settings: Path) -> "GuardedAgents":
    from gateway.warden.agents import GuardedAgents
    from gateway.warden.settings import load_settings

    return GuardedAgents.of(load_settings(settings))


def _dry_run_here(guards: Mapping[str, "Guard"], stage: int, as_json: bool) -> None:
    steps = _as_rows({name: guard.rehearse(stage) for name, guard in guards.items()})
    for step in steps:
        step["state"] = "ready" if step["state"] == "verified" else step["state"]
    heading = f"Nothing was changed. On this host, stage {stage} would do this:"
    result = {"dry_run": True, "stage": stage, "steps": steps}
    failed = any(step["state"] == "failed" for step in steps)
    print_result(as_json, result, heading, _table(steps), failed=failed)


def _as_rows(steps: Mapping[str, Sequence["Step"]]) -> list[Json]:
    return [asdict(step) | {"agent": agent} for agent, own in steps.items() for step in own]


def _table(steps: list[Json]) -> Table:
    rows = map(itemgetter("name", "agent", "state", "detail"), steps)
    return Table(("Step", "Host of", "State", "Detail"), rows)
