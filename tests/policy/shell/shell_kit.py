"""What the shell tests share. No command in them is ever run, except in test_shell_against_bash."""

import json
import tempfile
from functools import cache
from pathlib import Path

from gateway.base.call import Call
from gateway.policy import Protected, decide, load_policy

WORK = "/home/agent/work"
GATE = Protected("/srv/gate/home", 8471, (), (4242,))


def policy_of(protected=GATE, **content):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "policy.yaml")
        file.write_text(json.dumps({"workspace": [WORK], **content}))
        return load_policy(file, protected)


@cache
def shipped(*names):
    return policy_of(include=names, agent_home="/home/agent")


def bash(line, cwd=WORK, **fields):
    return Call("Bash", "hook", args={"command": line}, cwd=cwd, **fields)


def judge(line, policy=None, **fields):
    decision = decide(bash(line, **fields), policy or shipped("coding"))
    assert "builtin:error" not in decision.rules
    return decision


def use(tool, policy=None, **args):
    return decide(Call(tool, "hook", args=args, cwd=WORK), policy or shipped("coding"))


def table(text):
    """One command a line, with ⏎ for a line break inside it."""
    return [line.strip().replace("⏎", "\n") for line in text.strip().split("\n")]
