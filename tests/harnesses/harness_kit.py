"""Connecting a real agent CLI in a sandbox, and running one turn of it."""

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
    "gemini": ("gemini", "--yolo", "--model", "gemini-2.5-flash", "-p"),
}


def shell(harness, command, description="A step"):
    if harness == "codex":
        return Use("exec_command", {"cmd": command})
    return Use(
        "Bash" if harness == "claude-code" else "run_shell_command",
        {"command": command, "description": description},
    )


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
