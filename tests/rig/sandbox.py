"""Running the real agent CLIs cut off from this machine.

Inside `private_network()` only loopback exists, for the test and for all that it starts. Each command of a
`Sandbox` also gets private mount and PID namespaces, with a throw-away /etc and home, and an
environment that has nothing of ours. Whatever it starts ends when it does.
"""

import ctypes
import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import ROOT

TOOLS = (ROOT / ".tools").resolve()
AGENT_UID = 1000
AGENT_HOME = "/mnt/agent"
WORK = f"{AGENT_HOME}/work"

_NEW_NETWORK = 0x40000000
_KEY = "dummy-key-00000000000000000000"
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "old-claude": "claude-code-before-on-failure*/claude",
    "codex": "@openai/codex-linux-*/vendor/*/bin/codex",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
}
_MOUNTS = """
mount --bind "$tools" "$box/mnt/tools" && mount --bind "$tools/node" "$box/mnt/node" &&
mount --rbind "$box/mnt" /mnt && mount --bind "$box/etc" /etc
"""
_HIDE = 'mount --bind "$box/tmp" /tmp && for it in /home /root /run; do mount -t tmpfs none $it || exit; done'
_QUIET = {"env": {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, "stdin": subprocess.DEVNULL, "text": True}

needs_sandbox = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0 or not (TOOLS / "installed.json").exists(),
    reason="needs root on Linux, and the programs that .ci/tools installs",
)


@contextmanager
def private_network():
    """For this thread and what it starts from now on. Start the gateway and the model inside it."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as outside:
        assert libc.unshare(_NEW_NETWORK) == 0, os.strerror(ctypes.get_errno())
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _NEW_NETWORK) == 0


def programs():
    found = {name: (TOOLS / "node_modules").glob(pattern) for name, pattern in _PROGRAMS.items()}
    return {name: min(paths, key=lambda path: len(str(path))) for name, paths in found.items()}


def agents_settings(model):
    """The files in a home with which each CLI is signed in to `model`."""
    approved = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [_KEY[-20:]]}}
    provider = f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.url}/v1"\n'
    patience = "mcp_optional_startup_grace_ms = 30000"  # or a turn starts without a slow server's tools
    return {
        ".claude.json": json.dumps(approved),
        ".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
        ".codex/config.toml": f'model_provider = "scripted"\n{patience}\n\n{provider}',
    }


def model_variables(model):
    return {
        "ANTHROPIC_API_KEY": _KEY,
        "ANTHROPIC_BASE_URL": model.url,
        "MCP_CONNECTION_NONBLOCKING": "false",  # or a turn starts without a slow server's tools
        "MCP_CONNECT_TIMEOUT_MS": "30000",
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
        "GEMINI_API_KEY": _KEY,
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


class Sandbox:
    """An agent's account, uid 1000, whose CLIs are set up to talk to `model`.

    Name no model and trust no folder here: a harness behaves otherwise with its defaults, which users have.
    """

    def __init__(self, folder, model):
        self.root = folder
        self.home = folder / AGENT_HOME.lstrip("/")
        self.work = self.home / "work"
        self.model = model
        self._shared = []
        for made in ("mnt/tools", "mnt/node", "mnt/bin", "etc", "tmp"):
            (folder / made).mkdir(parents=True)
        (folder / "tmp").chmod(0o1777)
        (folder / "etc/passwd").write_text(
            f"root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::{AGENT_HOME}:/bin/bash\n"
        )
        (folder / "etc/hosts").write_text("127.0.0.1 localhost\n")
        shutil.copytree("/etc/alternatives", folder / "etc/alternatives", symlinks=True)
        for name, program in programs().items():
            (folder / "mnt/bin" / name).symlink_to(Path("/mnt/tools") / program.relative_to(TOOLS))
        self.write("work/notes.txt", "water the plants\n")
        for name, text in agents_settings(model).items():
            self.write(name, text)

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        for path in (file, *file.parents):
            if path.is_relative_to(self.home):
                os.chown(path, AGENT_UID, AGENT_UID)

    def run(self, *command, env=None, timeout=90):
        """As the agent, in its work folder."""
        return subprocess.run(self._as_agent(command, env), **_QUIET, capture_output=True, timeout=timeout)

    @contextmanager
    def background(self, *command, output):
        """As `run`, for as long as the block lasts. `output` is a file outside."""
        with output.open("w") as file:
            process = subprocess.Popen(self._as_agent(command, None), **_QUIET, stdout=file, stderr=file)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def install_anchorgate(self):
        """Gives the agent's account the command, as someone has it who runs both on one account."""
        ours = (ROOT, sys.prefix, sys.base_prefix)
        self._shared = sorted({shlex.quote(str(Path(each).resolve())) for each in ours})
        for number in range(len(self._shared)):
            (self.root / f"mnt/shared/{number}").mkdir(parents=True)
        (self.root / "mnt/bin/anchorgate").symlink_to(Path(sys.executable).with_name("anchorgate"))

    def _as_agent(self, command, env):
        variables = {
            "PATH": "/mnt/bin:/mnt/node/bin:/usr/bin:/bin",
            "HOME": AGENT_HOME,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **model_variables(self.model),
            **(env or {}),
        }
        drop = ["setpriv", f"--reuid={AGENT_UID}", f"--regid={AGENT_UID}", "--clear-groups"]
        drop.append("--pdeathsig=KILL")  # A change of user would clear what `--kill-child` has set.
        held = [(f"/mnt/shared/{number}", path) for number, path in enumerate(self._shared)]
        keep = (f"mount --rbind {path} {place}" for place, path in held)  # They may lie in a hidden folder.
        show = (f"mkdir -p {path} && mount --rbind {place} {path}" for place, path in held)
        return self._enter(" && ".join([*keep, _HIDE, *show, f"cd {WORK}"]), drop, variables, command)

    def anchorgate(self, gateway, *words, env=None):
        """As root, the operator. It sees the sandbox's /etc and home, never this machine's."""
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/mnt", "ANCHORGATE_HOME": str(gateway.home.root)}
        command = [sys.executable, "-m", "gateway", *words, "--agent-home", AGENT_HOME]
        inside = self._enter("cd /", [], {**variables, **(env or {})}, command)
        return subprocess.run(inside, **_QUIET, capture_output=True, timeout=90)

    def _enter(self, then, drop, variables, command):
        names = f"box={shlex.quote(str(self.root))} tools={shlex.quote(str(TOOLS))}"
        script = f'{names}; {_MOUNTS.strip()} && {then} && exec "$@"'
        empty = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())]
        private = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        return [*private, "sh", "-c", script, "sh", *drop, *empty, *map(str, command)]
