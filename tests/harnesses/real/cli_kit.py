"""Connecting a real agent CLI in a sandbox, and running one turn of it."""

import json
from concurrent.futures import ThreadPoolExecutor

import tomlkit

from tests.rig import eventually
from tests.rig.mcp_programs import stdio_server
from tests.rig.model import Use
from tests.rig.sandbox import WORK

POLICY = f"""\
version: 1
include: [coding]
workspace: [{WORK}]
actions:
  - {{id: announce, class: outbound, match: {{program: touch, writes: "**/announced"}}}}
deny:
  - {{id: not-this-file, match: {{writes: "**/denied*"}}}}
"""
# Each with its own approvals off, so that only the gateway stands in the way.
RUN = {
    "claude-code": ("claude", "--dangerously-skip-permissions", "-p"),
    "codex": ("codex", "exec", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check"),
    "gemini": ("gemini", "--yolo", "-p"),
}
SETTINGS = {"claude-code": ".claude.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
# The sandbox ends all that it started when its command does, so the command outstays the CLI.
STAY = "while [ ! -e over ]; do sleep 0.1; done"


def shell(harness, command, description="A step"):
    if harness == "codex":
        return Use("exec_command", {"cmd": command})
    return Use(
        "Bash" if harness == "claude-code" else "run_shell_command",
        {"command": command, "description": description},
    )


def use(harness, server, tool, **args):
    if harness == "codex":
        return Use(tool, args, namespace=f"mcp__{server.replace('-', '_')}")
    return Use(f"mcp_{server}_{tool}" if harness == "gemini" else f"mcp__{server}__{tool}", args)


def files_server(folder):
    command, *args = stdio_server("server-filesystem", folder, folder)
    return {"command": command, "args": args}


def add_servers(box, harness, servers):
    written = (box.home / SETTINGS[harness]).read_text()
    if harness == "codex":
        box.write(SETTINGS[harness], f"{written}\n{tomlkit.dumps({'mcp_servers': servers})}")
    else:
        box.write(SETTINGS[harness], json.dumps(json.loads(written) | {"mcpServers": servers}))


def served(gateway, server):
    """Waits until the running gateway has taken the server over."""
    agent = gateway.agent()
    eventually(lambda: agent.post(f"/mcp/{server}", json={}).status_code != 404)


class Connected:
    def __init__(self, box, gateway, harness, *flags):
        self.box, self.gateway, self.harness = box, gateway, harness
        self.name = box.root.name[-40:]
        done = box.anchorgate(gateway, "connect", harness, "--agent", self.name, "--no-mcp", *flags)
        assert done.returncode == 0, done.stderr

    def turn(self, *steps, command=None):
        self.box.model.scripts["go"] = steps
        return self.box.run(*(command or RUN[self.harness]), "Please #go")

    def records(self, **wanted):
        return self.gateway.records(agent=self.name, **wanted)

    def made(self):
        return sorted(path.name for path in self.box.work.iterdir() if path.name != "notes.txt")

    def approve(self):
        self.gateway.approve(self.gateway.cards(self)[0]["id"])


def running(agent, script, harness, look):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(agent.box.run, "sh", "-c", script, "sh", *RUN[harness], "Please #go")
        try:
            eventually(look, 80)
        finally:
            agent.box.write("work/over", "")
        return run.result()
