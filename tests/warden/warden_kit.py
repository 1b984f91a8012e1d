"""A warden on a throw-away machine, and the ways to look at what it did."""

import json
import socket
import sys
from contextlib import contextmanager, suppress

from tests.rig import Gateway, eventually
from tests.rig.machine import Machine
from tests.rig.sandbox import private_network

POLICY = """\
version: 1
actions:
  - {id: look, class: read, match: {tool: look}}
  - {id: post, class: outbound, match: {tool: post}}
"""
STATE = "/var/lib/anchorgate-warden"
SETTINGS = "/etc/anchorgate/warden.yaml"
SECRETARY = {"user": "agent", "folders": ["/home/agent/memory"]}


class Host(Machine):
    warden = None

    def configure(self, gateway=None, agents=None, **more):
        url = {"gateway": gateway.operator_url} if gateway else {}
        self.write(SETTINGS, json.dumps({**url, "agents": agents or {"secretary": SECRETARY}, **more}))
        token = gateway.issue("host-a", "warden") if gateway else "no.such.token"
        self.write("/etc/anchorgate/warden.token", token, mode=0o600)
        self.write("/home/agent/memory/notes.md", "The operator said so.\n", user="agent")

    def start_warden(self, **env):
        self.warden = self.start(sys.executable, "-m", "gateway", "warden", output="/run/warden.out", **env)
        eventually(lambda: "The warden is ready" in self.said or not self.is_running(self.warden))
        assert self.is_running(self.warden), self.said

    @property
    def said(self):
        return self.path("/run/warden.out").read_text()

    def kill_here(self, *flags):
        done = self.anchorgate("kill", "--local", "--json", *flags)
        assert done.stdout, done.stderr
        return by_name(json.loads(done.stdout))

    def crontab(self, user="agent"):
        return self.run("crontab", "-l", user=user).stdout

    def reaches(self, listener, user="agent"):
        host, port = listener.getsockname()[:2]
        return self.run("bash", "-c", f"exec 3<>/dev/tcp/{host}/{port}", user=user).returncode == 0

    def snapshot(self, step):
        """The folder that the step names, and its manifest."""
        folder = self.path(next(word for word in step["detail"].split() if word[0] == "/").rstrip(":"))
        return folder, json.loads((folder / "manifest.json").read_text())


@contextmanager
def booted(disk, shared=()):
    host = Host(disk, shared).boot()
    try:
        yield host
    finally:
        host.power_off()


@contextmanager
def gateway_in_private(folder):
    with private_network():
        gateway = new_gateway(folder)
        try:
            yield gateway.start()
        finally:
            gateway.close()


def new_gateway(folder):
    gateway = Gateway(folder, "wait: 0s\n", POLICY)
    gateway.secretary_token = gateway.issue("secretary", "agent")
    return gateway


def keeper(host):
    """The id of the one process that owns the copy of stage 2's table."""
    commands = {pid: host.path(f"/proc/{pid}/cmdline") for pid in host.processes("root")}
    found = []
    for pid, command in commands.items():
        with suppress(OSError):
            found += [pid] if b"warden/firewall.py" in command.read_bytes() else []
    (pid,) = found
    return pid


def listening(address="127.0.0.1"):
    return socket.create_server((address, 0), family=socket.AF_INET6 if ":" in address else socket.AF_INET)


def status(gateway, **query):
    return gateway.operator.get("/v1/kill", params=query).raise_for_status().json()


def by_name(answer):
    return {step["name"]: step for step in answer["steps"]}


def settled(gateway, **query):
    """The steps, once none is running."""

    def look():
        found = status(gateway, **query)
        return all(step["state"] != "running" for step in found["steps"]) and found

    return by_name(eventually(look, 60))


def states(steps):
    return {name: step["state"] for name, step in steps.items()}


def held(gateway):
    """What the wardens that answer say they hold."""
    wardens = status(gateway)["wardens"]
    return {name: stage for each in wardens if each["answering"] for name, stage in each["agents"].items()}
