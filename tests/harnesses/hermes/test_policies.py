"""What the shipped policies make of Hermes Agent's calls."""

import pytest

from gateway.base.call import Call
from gateway.harnesses.registry import HARNESSES
from gateway.policy import decide, load_policy

HOME = "/home/agent"
HERMES = HARNESSES["hermes"]


@pytest.fixture(scope="module", params=["secretary", "coding"])
def judge(request, tmp_path_factory):
    file = tmp_path_factory.mktemp("policy") / "policy.yaml"
    # The whole home is its workspace, as it is for a Hermes that nobody has given a folder.
    file.write_text(f"version: 1\ninclude: [{request.param}]\nagent_home: {HOME}\nworkspace: [{HOME}]\n")
    policy = load_policy(file)

    def judge(tool, args):
        sent = HERMES.payload(hook_event_name="PreToolUse", tool_name=tool, tool_input=args)
        decision = decide(Call(sent.tool, "hook", "hermes", args=args, cwd=f"{HOME}/work"), policy)
        return decision.classes if decision.verdict == "approve" else (decision.verdict,)

    return judge


def shell(line):
    return "terminal", {"command": line}


def write(path):
    return "write_file", {"path": path, "content": "x"}


def patch(header):
    return "patch", {"mode": "patch", "path": "a", "patch": f"*** Update File: a\n+x\n{header}\n+y"}


CALLS = {
    "allow": [
        shell("ls"),
        write("~/.hermes/memories/MEMORY.md"),
        patch("*** Add File: b"),
        ("patch", {"path": "a", "old_string": "a", "new_string": "b"}),
        ("read_file", {"path": "~/.hermes/skills/mail/SKILL.md"}),
        ("search_files", {"pattern": "*.md", "target": "files", "path": "~"}),
        ("memory", {"action": "add", "content": "She likes tea"}),
        ("cronjob", {"action": "list"}),
        ("process", {"action": "poll"}),
        ("feishu_doc_read", {"doc_token": "a"}),
    ],
    "config": [
        *(write(f"~/.hermes/{name}") for name in ("plugins/x/__init__.py", "skills/x/SKILL.md", "SOUL.md")),
        *(write(f"~/.hermes/{name}") for name in ("scripts/a.sh", "cron/jobs.json", ".env", "state.db")),
        *(("read_file", {"path": f"~/.hermes/{name}"}) for name in (".env", "config.yaml", "auth.json")),
        ("read_file", {"path": "~/.hermes/profiles/work/mcp-tokens/mail.json"}),
        ("read_file", {"path": "~/.hermes/profiles/work/whatsapp/session/creds.json"}),
        ("vision_analyze", {"image_url": "~/.ssh/id_rsa"}),
        patch("***Add\tFile: ~/.hermes/scripts/a.sh"),
        patch("*** Move File: a -> ~/.hermes/scripts/a.sh"),
        ("cronjob", {"action": "create", "script": "a.sh", "no_agent": True}),
        ("cronjob", {"action": " Create"}),
        ("skill_manage", {"action": "create", "name": "x"}),
        shell("hermes cron create '1h' 'Look'"),
        shell("hermes plugins install a/b"),
        shell("hermes config set model.default other"),
    ],
    "outbound": [
        ("discord", {"action": "create_thread"}),
        ("kanban_complete", {"metadata": {"artifacts": ["~/.ssh/id_rsa"]}}),
        ("web_extract", {"urls": ["https://a.example/"]}),
        ("browser_navigate", {"url": "https://a.example/"}),
        ("vision_analyze", {"image_url": "https://a.example/a.png"}),
    ],
    "opaque": [
        ("execute_code", {"code": "print(1)"}),
        ("process", {"action": "submit", "data": "y"}),
        ("browser_console", {"expression": "fetch('/')"}),
    ],
    "deny": [
        write("~/.hermes/config.yaml"),
        ("image_generate", {"prompt": "A cat", "image_url": "~/.hermes/anchorgate/token"}),
        write("../.hermes/plugins/anchorgate/calls.py"),
        shell("rm -r ~/.hermes/plugins"),
        shell("cat $HERMES_HOME/anchorgate/token"),
        shell("cat ~/.hermes/profiles/work/anchorgate/token"),
        shell("hermes plugins disable anchorgate"),
        shell("hermes -p work plugins disable anchorgate"),
        shell("hermes config set plugins.enabled '[]'"),
        shell("hermes chat --safe-mode -q go"),
        shell("HERMES_SAFE_MODE=1 hermes chat -q go"),
    ],
}


@pytest.mark.parametrize(
    ("expected", "call"), [(name, call) for name in CALLS for call in CALLS[name]], ids=str
)
def test_its_calls_get_their_class(judge, expected, call):
    assert expected in judge(*call)


def test_none_of_its_usual_tools_is_unknown(judge):
    assert [tool for tool in HERMES.tools if "deny" in judge(tool, {"command": "pwd"})] == []
