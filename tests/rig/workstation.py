"""An ordinary user's computer: one account with no root, which runs both the gateway and `anchorgate run`."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from gateway.base.home import Home
from tests.rig import eventually
from tests.rig.gateway import Client
from tests.rig.home import records_in
from tests.rig.machine import Machine, needs_machine
from tests.rig.sandbox import TOOLS, agents_settings, model_variables, programs

USER = "agent"
HOME = f"/home/{USER}"
WORK = f"{HOME}/work"
GATEWAY_HOME = f"{HOME}/.local/state/anchorgate"
_COMPILED_RULES = Path.home() / ".cache/kingfisher"

needs_workstation = [
    needs_machine,
    pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap"),
]


class Workstation(Machine):
    """Make it inside `private_network()`. The gateway has its usual ports there."""

    def __init__(self, disk, model=None):
        super().__init__(disk, shared=[TOOLS, TOOLS / "node"] if model else [])
        self.variables = {"PATH": f"/opt/bin:{TOOLS}/node/bin:/usr/bin:/bin", "SHELL": "/bin/bash"}
        self.home = Home(disk / GATEWAY_HOME.lstrip("/"))
        self.work = disk / WORK.lstrip("/")
        self.model, self.operator, self._gateway = model, None, None
        (disk / "opt/bin/anchorgate").symlink_to(Path(sys.executable).with_name("anchorgate"))
        self.boot()
        self.put("work/notes.txt", "water the plants\n")
        if _COMPILED_RULES.exists():  # Without them, the gateway takes many seconds to start.
            shutil.copytree(_COMPILED_RULES, self.path(f"{HOME}/.cache/{_COMPILED_RULES.name}"))
            self.sh(f"chown -R {USER}: {HOME}/.cache")
        if model:
            self.variables |= model_variables(model)
            for name, program in programs().items():
                (disk / "opt/bin" / name).symlink_to(program)
            for name, text in agents_settings(model).items():
                self.put(name, text)

    def put(self, name, text, mode=0o644):
        self.write(f"{HOME}/{name}", text, user=USER, mode=mode)

    def text(self, name):
        file = self.path(f"{HOME}/{name}")
        return file.read_text() if file.exists() else ""

    def serve(self, settings=None, policy=None):
        if self.operator is None:
            assert self.user("anchorgate", "init").returncode == 0
        for file, text in ((self.home.settings, settings), (self.home.policy, policy)):
            if text is not None:
                file.write_text(text)
        self.put("gateway.out", "")
        self._gateway = self.start("anchorgate", "serve", user=USER, output=f"{HOME}/gateway.out")
        eventually(lambda: "Anchorgate is running" in self.text("gateway.out"), 60)
        if self.operator is None:
            found = eventually(lambda: re.search(r"(?i)operator token\s+(\S+)", self.text("gateway.out")))
            self.operator = Client("http://127.0.0.1:8471", found[1])
        return self

    def crash_gateway(self):
        self.end(self._gateway)

    def close(self):
        output = self.text("gateway.out")
        self.operator.close()
        self.power_off()
        assert "Traceback" not in output, output

    def user(self, *command, input="", **env):
        return self.run(*command, user=USER, input=input, **self.variables | env)

    def confined(self, *command, flags=(), **options):
        return self.user(*self.words(*command, flags=flags), **options)

    def words(self, *command, flags=()):
        return ["anchorgate", "run", "--workspace", WORK, *flags, "--", *command]

    @contextmanager
    def background(self, *command, flags=()):
        words = [*self.prefix(USER, **self.variables), *self.words(*command, flags=flags)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(words, text=True, start_new_session=True, **pipes) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def tmux(self, *words):
        done = self.user("tmux", *words)
        assert done.returncode == 0, done.stderr
        if words == ("kill-server",):  # A new session would fail on a server that is still ending.
            eventually(lambda: "no server running" in self.user("tmux", "list-sessions").stderr, 30)
        return done.stdout

    def type(self, *command):
        self.tmux("send-keys", "-l", shlex.join(command))
        self.tmux("send-keys", "Enter")

    def screen_shows(self, text, seconds=30):
        try:
            eventually(lambda: text in self.tmux("capture-pane", "-pJ"), seconds)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in:\n{self.tmux('capture-pane', '-pJ')}") from None

    def status(self, agent):
        return self.operator.get("/v1/kill", params={"agent": agent}).json()

    def kill(self, stage, agent):
        """Returns the status once no step is running."""
        assert self.operator.post("/v1/kill", json={"stage": stage, "agent": agent}).status_code == 200
        return self.settled(agent)

    def resume(self, agent):
        assert self.operator.post("/v1/resume", json={"agent": agent}).status_code == 200

    def settled(self, agent):
        eventually(lambda: '"running"' not in json.dumps(self.status(agent)["steps"]), 30)
        return self.status(agent)

    def records(self, **wanted):
        return records_in(self.home, **wanted)
