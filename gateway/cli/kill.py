"""`anchorgate kill` and `anchorgate resume`. Both wait for the steps, and exit 0 only if none is in doubt."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.base.console import visible
from gateway.cli import warden
from gateway.cli.common import AgentOption, HomeOption, JsonOption, fail, print_json
from gateway.cli.remote import Remote, UrlOption

_STAGES = ("running", "snapshot taken, still running", "isolated", "halted")
_AT_THE_GATEWAY = (
    "take a snapshot of its state",
    "refuse and cut every call but in-process reads, and void open approvals",
    "refuse those reads too",
)
_PATIENCE_SECONDS = 120


def kill(
    stage: Annotated[int, typer.Option(min=1, max=3, help="1 snapshot, 2 isolate, 3 halt.")] = 3,
    agent: AgentOption = None,
    local: Annotated[
        bool, typer.Option("--local", help="Act on this host, as root, with no gateway.")
    ] = False,
    dry_run: warden.DryRunOption = False,
    settings: warden.SettingsOption = warden.SETTINGS,
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop agents. The stage holds, across restarts too, until you resume."""
    if local:
        return _kill_here(settings, stage, agent, dry_run, as_json)
    remote = Remote(home, url)
    if dry_run:
        if (wardens := remote.ask("GET", "/v1/kill", agent=agent)["wardens"]) is None:
            fail("The token works. Only an operator's shows what the wardens would do.")
        return _rehearse(wardens, stage, agent, as_json)
    status = remote.ask("POST", "/v1/kill", {"stage": stage, "agent": agent})
    _show(_settled(remote, status, agent), agent, as_json)


def resume(
    agent: AgentOption = None, home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False
) -> None:
    """Lift a kill, and restore what it suspended. Approvals that it voided stay void."""
    remote = Remote(home, url)
    _show(_settled(remote, remote.ask("POST", "/v1/resume", {"agent": agent}), agent), agent, as_json)


def _kill_here(settings: Path, stage: int, agent: str | None, dry_run: bool, as_json: bool) -> None:
    from gateway.base.document import suggestion
    from gateway.base.latch import Stage
    from gateway.warden.run import kill_here

    with warden.opened(settings) as posts:
        if agent is not None and agent not in posts.guards:
            fail(f"{settings} has no agent `{agent}`; {suggestion(agent, posts.guards)}")
        guards = {name: guard for name, guard in posts.guards.items() if agent in (None, name)}
        if dry_run:
            return warden.rehearse(guards, stage, as_json)
        held = kill_here(posts, guards, Stage(stage))
    steps = warden.as_rows({name: each.steps for name, each in held.items()})
    _show({"agents": {name: each.stage for name, each in held.items()}, "steps": steps}, agent, as_json)


def _rehearse(wardens: list[dict[str, Any]], stage: int, agent: str | None, as_json: bool) -> None:
    wardens = [each for each in wardens if not agent or agent in each["agents"] or not each["last_heard"]]
    if as_json:
        print_json({"dry_run": True, "stage": stage, "gateway": _AT_THE_GATEWAY[:stage], "wardens": wardens})
    else:
        lines = ["Nothing was changed.", *(f"The gateway would {act}." for act in _AT_THE_GATEWAY[:stage])]
        for each in wardens:
            does = f"would bring {agent or ', '.join(each['agents'])} to stage {stage}"
            lines.append(f"The warden `{each['name']}` {does if each['answering'] else 'does not answer'}.")
            lines += [f"  {fault}" for fault in each["faults"]]
        hint = "On a warden's host, --local lists its steps." if wardens else "No warden would act on a host."
        print(*map(visible, [*lines, hint]), sep="\n")
    if any(each["faults"] or not each["answering"] for each in wardens):
        raise typer.Exit(1)


def _settled(remote: Remote, status: dict[str, Any], agent: str | None) -> dict[str, Any]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if running := sorted({step["name"] for step in status["steps"] if step["state"] == "running"}):
        waiting = f"Stage {status['stage']} is in force at the gateway. Waiting for: {', '.join(running)}."
        print(visible(waiting), file=sys.stderr)
    while any(step["state"] == "running" for step in status["steps"]) and time.monotonic() < deadline:
        time.sleep(0.1)
        status = remote.ask("GET", "/v1/kill", agent=agent)
    return status


def _outcome(stage: int, steps: list[dict[str, Any]]) -> str:
    """Refusing its calls does not halt an agent, so the word is kept for a host that has proved it."""
    absent = {step["name"] for step in steps if step["state"] == "not_configured"}
    if stage >= 2 and absent & {"host", "isolate" if stage == 2 else "halt"}:
        return "calls refused, but not every host is stopped"
    return _STAGES[stage]


def _show(status: dict[str, Any], agent: str | None, as_json: bool) -> None:
    in_doubt = any(step["state"] in ("failed", "running") for step in status["steps"])
    if as_json:
        print_json(status)
    else:
        named = {agent or "All agents": status["stage"]} if "stage" in status else {}
        for who, stage in {**status["agents"], **named}.items():
            outcome = "but not verified" if in_doubt else _outcome(stage, status["steps"])
            print(visible(f"{who}: stage {stage}, {outcome}"))
        for who, counts in (status.get("counted") or {}).items():
            listed = ", ".join(f"{kind} {number}" for kind, number in counts.items())
            print(visible(f"{who} went on sending. Counted, but not stored: {listed}"))
        if status["steps"]:
            warden.print_steps(status["steps"])
    if in_doubt:
        raise typer.Exit(1)
