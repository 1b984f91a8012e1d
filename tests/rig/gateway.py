import itertools
import json
import os
import signal
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import urlsplit

import httpx

from gateway.base.home import Home
from gateway.base.role import Role
from gateway.log import Log
from gateway.state.database import open_database
from gateway.state.home.replica import chain_of
from gateway.state.keys import Keyring
from tests.rig import forks
from tests.rig.home import make_home, records_in

_FEW_AGENTS = 2
_numbers = itertools.count(1)
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # shared, because making one takes longer than a test


def _environment(extra):
    unwanted = ("ANCHORGATE_", "PYTHONDONTWRITEBYTECODE")  # without bytecode, every start compiles anew
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return {**inherited, **(extra or {})}


def anchorgate(*words, env=None, input=""):
    words = [str(word) for word in words]
    with TemporaryFile("w+") as stdin, TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        stdin.write(input)
        stdin.seek(0)
        process = forks.start(words, _environment(env), (stdin, stdout, stderr))
        try:
            status = process.wait()
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, status, stdout.read(), stderr.read())


class Client(httpx.Client):
    def __init__(self, url, token):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        limits = httpx.Limits(max_connections=None)
        super().__init__(
            base_url=url, headers=headers, timeout=60, trust_env=False, verify=_TLS, limits=limits
        )
        self.token = token


class Agent(Client):
    def __init__(self, url, token, name):
        super().__init__(url, token)
        self.name = name

    def raw(self, request_line, *headers, body=b""):
        """A socket on which this was sent byte for byte, with the agent's token."""
        address = urlsplit(str(self.base_url))
        connection = socket.create_connection((address.hostname, address.port), timeout=30)
        lines = [f"{request_line} HTTP/1.1", f"host: {address.netloc}", f"authorization: Bearer {self.token}"]
        connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode("latin-1") + body)
        return connection


class Gateway:
    """`anchorgate serve` as a process of its own, on free loopback ports.

    A search reads from the log what the index lacks, so few tests need the indexer, which is slower to start
    than the gateway. One that needs it sets `with_indexer` before `start`.
    """

    with_indexer = False
    descriptors = None  # A limit on its open files.
    prelude = None  # The path of a Python file that runs in its process first.

    def __init__(self, folder, settings=None, policy=None, env=None):
        self.home = Home(folder)
        self.env = env
        self.process = None
        self.agent_url = self.operator_url = None
        self._console = folder.with_name(f"{folder.name}.out")
        self._clients = []
        self._agents, self._keyring, self._while_running = 0, None, ExitStack()
        self._operator_token = None
        if settings is not None:
            make_home(folder, settings, policy)
            self._operator_token = self.issue("owner", "operator")

    def start(self, prefix=()):
        """After a restart it has the same ports, so that its clients carry on."""
        ports = [str(urlsplit(url).port) if url else "0" for url in (self.agent_url, self.operator_url)]
        flags = ["--agent-port", ports[0], "--operator-port", ports[1], "--proxy-port", "0"]
        words = ["serve", "--home", str(self.home.root), *flags]
        with Path(os.devnull).open() as nothing, self._console.open("w") as console:
            streams = (nothing, console, console)
            self.process = forks.start(words, _environment(self.env), streams, prefix, self._prelude(prefix))
        while "Start the agent with" not in self.output:
            assert self.process.poll() is None, self.output
            time.sleep(0.02)
        self.agent_url, self.operator_url = self.announced("Agent URL"), self.announced("Operator URL")
        self.operator = self.client(self.operator_url, self._operator_token)
        return self

    def _prelude(self, prefix):
        # A busy machine can take more than the usual second to read a new token, which would be a 503.
        lines = [] if prefix else ["import gateway.state.keys as keys; keys._PATIENCE = 4"]
        if not (self.with_indexer or prefix):
            lines.append("import gateway.server.indexer as indexer; indexer._DELAY = 3600")
        if most := self.descriptors:
            lines.append(f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({most}, {most}))")
        if self.prelude:
            lines.append(f"import runpy; runpy.run_path({self.prelude!r})")
        return "\n".join(lines)

    def stop(self, how=signal.SIGTERM):
        self._while_running.close()
        self._agents, self._keyring = 0, None
        self.process.send_signal(how)
        return self.process.wait(30)

    def restart(self, how=signal.SIGKILL):
        self.stop(how)
        self.start()

    def close(self):
        for client in self._clients:
            client.close()
        if self.process:
            self.stop(signal.SIGKILL)
            assert "Traceback" not in self.output, self.output

    @property
    def output(self):
        return self._console.read_text()

    def announced(self, label):
        return self.output.partition(f"  {label} ")[2].split()[0]

    def command(self, *words, token=None, **options):
        env = {**(self.env or {}), "ANCHORGATE_HOME": str(self.home.root), "ANCHORGATE_TOKEN": token or ""}
        return anchorgate(*words, env=env, **options)

    def issue(self, name, role, lifetime=timedelta(days=1)):
        with closing(open_database(self.home)) as database:
            return self._issue(Keyring(database, self.home.keys_stamp), name, role, lifetime)

    def _issue(self, keyring, name, role, lifetime):
        with Log(
            self.home.log, chain_of(self.home, "command"), self.home.log_key, wait_for_chain=True
        ) as log:
            return keyring.issue(name, Role(role), lifetime, log, "test")[1]

    def _agent_token(self, name):
        """Opening the database costs more than most tests, so a gateway with many agents keeps it open."""
        self._agents += 1
        if self._agents <= _FEW_AGENTS:
            return self.issue(name, "agent")
        if self._keyring is None:
            database = self._while_running.enter_context(closing(open_database(self.home)))
            self._keyring = Keyring(database, self.home.keys_stamp)
        return self._issue(self._keyring, name, "agent", timedelta(days=1))

    def client(self, url, token):
        self._clients.append(Client(url, token))
        return self._clients[-1]

    def agent(self):
        name = f"agent-{next(_numbers)}"
        self._clients.append(Agent(self.agent_url, self._agent_token(name), name))
        return self._clients[-1]

    def records(self, **wanted):
        return records_in(self.home, **wanted)

    def cards(self, agent, state="pending"):
        listed = self.operator.get("/v1/approvals", params={"state": state, "limit": 1000}).json()["items"]
        return [card for card in listed if card["agent"] == agent.name]

    def alerts(self, signal):
        return [
            alert for alert in self.operator.get("/v1/alerts").json()["items"] if alert["signal"] == signal
        ]

    def approve(self, pending):
        """Takes an approval's id, or the agent's 428."""
        approval_id = pending if isinstance(pending, str) else pending.json()["approval_id"]
        self.operator.post(f"/v1/approvals/{approval_id}/approve").raise_for_status()
        return approval_id

    def kill(self, stage, **more):
        """The answer waits only a moment for the steps, so on a busy machine this asks a few times more."""
        status = self.operator.post("/v1/kill", json={"stage": stage, **more}).raise_for_status().json()
        for _ in range(20):
            running = {step["name"] for step in status["steps"] if step["state"] == "running"}
            if running.isdisjoint({"latch", "cut_calls", "void_approvals", "record", "spread"}):
                break
            time.sleep(0.05)
            status["steps"] = self.operator.get("/v1/kill", params=more).json()["steps"]
        return status

    def resume(self, **more):
        return self.operator.post("/v1/resume", json=more).raise_for_status().json()

    def change_policy(self, text):
        """Returns once the running gateway has loaded it."""
        from tests.rig import eventually

        loads = len(self.records(event="policy_loaded"))
        self.home.policy.write_text(text)
        eventually(lambda: len(self.records(event="policy_loaded")) > loads)


def read_reply(connection):
    """The status and the problem code of the one reply on a raw socket."""
    with connection, connection.makefile("rb") as stream:
        status = int(stream.readline().split()[1])
        headers = dict(line.lower().strip().split(b": ", 1) for line in iter(stream.readline, b"\r\n"))
        return status, json.loads(stream.read(int(headers[b"content-length"]))).get("code")
