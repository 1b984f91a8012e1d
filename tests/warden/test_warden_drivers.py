"""Plug-in commands, and systemd units. systemd cannot run without the real machine's control groups,
so a stand-in answers for `systemctl`, and the real `systemd-analyze` reads what we write."""

import shutil
from pathlib import Path

import pytest

from tests import ROOT
from tests.rig import eventually
from tests.rig.machine import needs_machine
from tests.warden.warden_kit import booted, gateway_in_private, settled, states, status

pytestmark = [needs_machine, pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")]

DEPLOY = ROOT / "deploy"
UNITS = {
    "agent.service": "active",
    "idle.service": "inactive",
    "digest.timer": "active",
    "off.timer": "inactive",
    "user@61001.service": "active",
    "user/own.timer": "active",
}


def plugin(name, stage, act=None):
    return {
        "name": name,
        "stage": stage,
        "act": act or ["mkdir", f"/run/{name}"],  # it would fail if it were repeated
        "verify": ["test", "-d", f"/run/{name}"],
        "undo": ["rmdir", f"/run/{name}"],
        "timeout": "2s" if act else "30s",
    }


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with gateway_in_private(tmp_path_factory.mktemp("home")) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def host(gateway, tmp_path_factory):
    with booted(tmp_path_factory.mktemp("disk")) as host:
        host.write("/opt/systemctl", Path(__file__).with_name("systemctl.sh").read_text(), mode=0o755)
        host.sh('mount --bind /opt/systemctl "$(command -v systemctl)"; mkdir -p /run/systemd/system')
        for name, state in {**UNITS, "calls": "", "loaded": ""}.items():
            host.write(f"/run/units/{name}", f"{state}\n", mode=0o666)
        agents = {
            "secretary": {
                "user": "agent",
                "timers": ["digest.timer", "off.timer"],
                "services": ["agent.service", "idle.service"],
            },
            "boxed": {"commands": [plugin("unplugged", 2), plugin("stopped", 3), plugin("paused", 2)]},
            "unplugged": {"commands": [plugin("cable", 2)]},
            "faulty": {
                "services": ["mistyped.service"],
                "commands": [plugin("lying", 2, ["true"]), plugin("hung", 2, ["sleep", "600"])],
            },
        }
        for name in ("boxed", "unplugged", "faulty"):
            gateway.issue(name, "agent")
        host.configure(gateway, agents)
        host.start_warden()
        yield host


def order(gateway, agent, stage=None):
    gateway.kill(stage, agent=agent) if stage else gateway.resume(agent=agent)
    return settled(gateway, agent=agent)


def units(host):
    return {name: host.path(f"/run/units/{name}").read_text().strip() for name in UNITS}


def test_timers_then_services_are_stopped_and_barred_and_only_those_that_ran_come_back(gateway, host):
    assert order(gateway, "secretary", 2)["host"]["state"] == "verified"
    assert units(host) == {**UNITS, "digest.timer": "inactive", "user/own.timer": "inactive"}
    assert "agent --no-pager --no-ask-password --user stop own.timer" in host.sh("cat /run/units/calls")

    assert order(gateway, "secretary", 3)["host"]["state"] == "verified"
    host.sh("systemctl start agent.service digest.timer")
    assert set(units(host).values()) == {"inactive"}
    condition = host.sh("tail -n1 /etc/systemd/system/agent.service.d/*").strip()
    assert "Conditions failed" in host.run("systemd-analyze", "condition", condition).stderr

    assert order(gateway, "secretary")["host"]["state"] == "verified"
    assert (units(host), host.sh("ls /etc/systemd/system")) == (UNITS, "")


def test_commands_act_once_at_their_stage_and_undo_only_what_they_did(gateway, host):
    def in_force():
        return {name for name in ("unplugged", "stopped", "paused") if host.path(f"/run/{name}").exists()}

    host.sh("mkdir /run/paused")
    order(gateway, "boxed", 2)
    assert in_force() == {"unplugged", "paused"}
    found = states(order(gateway, "boxed", 3))
    assert [found[name] for name in ("host", "unplugged", "stopped", "processes")] == [
        *["verified"] * 3,
        "not_configured",
    ]
    order(gateway, "boxed")
    assert in_force() == {"paused"}


def test_nothing_is_verified_on_trust_and_a_fault_is_known_before_the_kill(gateway, host):
    [warden] = eventually(lambda: [each for each in status(gateway)["wardens"] if each["answering"]])
    assert warden["faults"] == ["faulty: services: systemd does not know mistyped.service"]

    steps = order(gateway, "faulty", 3)
    assert {name: step["detail"] for name, step in steps.items() if step["state"] == "failed"} == {
        "host": "Failed at `host-a`: services, lying, hung.",
        "services": "systemd does not know mistyped.service",
        "lying": "`test` ended with status 1",
        "hung": "`sleep` did not finish within 2 s",
    }


def test_a_host_is_not_verified_at_a_stage_that_nothing_is_set_up_for(gateway, host):
    assert order(gateway, "unplugged", 2)["host"]["state"] == "verified"
    summary = order(gateway, "unplugged", 3)["host"]
    assert (summary["state"], "set up to halt unplugged" in summary["detail"]) == ("not_configured", True)


def test_the_shipped_units_pass_systemds_own_check(host):
    host.write("/opt/anchorgate/bin/anchorgate", "#!/bin/sh\n", mode=0o755)
    done = host.run("systemd-analyze", "verify", "--man=no", *DEPLOY.glob("*.service"))
    assert (done.returncode, done.stderr) == (0, "")
