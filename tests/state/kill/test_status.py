"""What is said of each agent's calls and processes, and which resumes are refused."""

import json
from datetime import timedelta

import pytest

from gateway.base.role import Role
from gateway.base.warden_wire import Held, Report, Step
from gateway.operator.kill import status_of
from gateway.state.kill import wardens
from gateway.state.kill.switch import CannotResume
from tests.rig import refusal
from tests.rig.pipeline import AGENT


def held(stage, **steps):
    return Held(stage=stage, steps=[Step(name, state) for name, state in steps.items()], faults=[])


def standing(pipeline):
    status = status_of(pipeline.parts, None, Role.OPERATOR)
    return {each.agent: (each.calls, each.processes) for each in status.by_agent}


def issue(pipeline, name, role):
    pipeline.parts.keyring.issue(name, role, timedelta(days=1), pipeline.parts.log, "test")


@pytest.mark.parametrize(
    ("report", "state"),
    [
        (held(0), "untouched"),
        (held(0, network="running"), "changing"),
        (held(1, host_snapshot="verified"), "untouched"),
        (held(2, network="verified", host_snapshot="running"), "isolated"),
        (held(3, network="verified", halt="not_configured"), "isolated"),
        (held(3, host_latch="verified", isolate="not_configured", halt="not_configured"), "untouched"),
        (held(3, network="verified", processes="running"), "changing"),
        (held(3, network="running", processes="failed"), "failed"),
        (held(3, network="verified", processes="verified", host_snapshot="failed"), "stopped"),
    ],
)
def test_processes_are_called_stopped_only_if_that_was_verified(report, state):
    assert report.processes == state


def test_processes_are_known_only_from_a_current_report(rig, monkeypatch):
    pipeline = rig()
    switch = pipeline.parts.switch
    for name, role in [("a", Role.AGENT), ("b", Role.AGENT), ("host", Role.WARDEN)]:
        issue(pipeline, name, role)
    switch.wardens.hear("host", Report(epoch=0, agents={"a": held(0)}))
    pipeline.kill(3, "a")
    assert standing(pipeline) == {"a": ("refused", "changing"), "b": ("served", "unknown")}
    switch.wardens.hear("host", Report(epoch=1, agents={"a": held(3, processes="verified")}))
    pipeline.kill(2, "b")
    assert standing(pipeline) == {"a": ("refused", "stopped"), "b": ("local_reads", "unknown")}
    pipeline.resume()
    assert standing(pipeline)["a"] == ("served", "changing")
    monkeypatch.setattr(wardens, "SILENT_AFTER", 0)
    assert standing(pipeline)["a"] == ("served", "unknown")


def test_counts_add_up_until_their_kill_is_lifted(rig):
    pipeline = rig()

    def voided():
        return next((step.detail for step in pipeline.parts.switch.steps(None) if "void" in step.name), None)

    for agent in (AGENT, AGENT, "other"):
        pipeline.call("post", {"text": voided() or str(len(pipeline.records(kind="call")))}, agent=agent)
    for stage, agent in [(2, AGENT), (3, AGENT), (3, "other"), (1, None)]:
        pipeline.kill(stage, agent)
    assert voided() == "3 voided"
    pipeline.resume(AGENT)
    assert voided() == "1 voided"
    pipeline.resume("other")
    assert voided() is None


@pytest.mark.parametrize(
    ("killed", "resumed", "is_lifted"),
    [("a", "a", False), ("a", None, False), (None, "a", False), (None, None, False), ("b", "a", True)],
)
def test_a_resume_lifts_no_kill_that_is_newer_than_what_the_operator_saw(rig, killed, resumed, is_lifted):
    pipeline = rig()
    switch = pipeline.parts.switch
    pipeline.kill(3, "a")
    seen = switch.order.epoch
    pipeline.kill(3, killed)
    if is_lifted:
        switch.resume(resumed, "owner", seen)
    else:
        with pytest.raises(CannotResume, match="newer kill"):
            switch.resume(resumed, "owner", seen)
    assert switch.order.stage_of("a") == (0 if is_lifted else 3)


def test_the_command_speaks_of_each_agent_and_the_route_refuses_a_late_resume(gateway, agent):
    def run(*words):
        return gateway.command("kill", *words, token=gateway.operator.token).stdout

    other, seen = gateway.agent(), gateway.kill(3, agent=agent.name)["epoch"]
    lines = run("--stage", 1).splitlines()
    assert lines[0] == "Other agents: stage 1, calls not stopped"
    assert lines[1].startswith(f"{agent.name}: stage 3, calls refused; processes not known. It has neither")
    assert lines[2].startswith(f"{other.name}: stage 1, calls not stopped; processes not known.")
    assert refusal(gateway.operator.post("/v1/resume", json={"epoch": seen})) == (409, "still_stopped")
    status = json.loads(run("--status", "--agent", agent.name, "--json"))
    assert (status["epoch"], [each["calls"] for each in status["by_agent"]]) == (seen + 1, ["refused"])


def test_a_kill_that_the_command_could_not_confirm_says_what_to_do(gateway, agent):
    result = gateway.command("kill", "--url", gateway.agent_url, token=gateway.operator.token)
    assert (result.returncode, result.stdout) == (1, "")
    assert "not confirmed" in result.stderr and "kill --local" in result.stderr
