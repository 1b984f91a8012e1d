"""A harness may rewrite a file tool's path after its hook has answered. Only the real ones can show how."""

import pytest

from tests.harnesses.real.cli_kit import POLICY, Connected
from tests.rig import Gateway
from tests.rig.model import Model, Use
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

pytestmark = needs_sandbox

PRIVATE = '  - {id: not-to-be-read, match: {reads: "**/private*"}}\n'


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with private_network():
        gateway = Gateway(tmp_path_factory.mktemp("home"), "wait: 0s\n", POLICY + PRIVATE).start()
        yield gateway
        gateway.close()


@pytest.fixture
def box(gateway, tmp_path):
    model = Model()
    box = Sandbox(tmp_path, model)
    for name in ("denied.txt", "deep/er/denied-too.txt", "deep/er/notes.md"):
        box.write(f"work/{name}", "old")
    box.write("work/private.txt", "KUMQUAT=1")
    for link, target in {"down": "deep/er", "alias": "denied.txt"}.items():
        (box.work / link).symlink_to(target)
    yield box
    model.close()


def untouched(box):
    guarded = [path for path in box.work.rglob("denied*") if path.is_file()]
    return sorted(path.read_text() for path in guarded) == ["old", "old"]


def test_gemini_cli(box, gateway):
    agent = Connected(box, gateway, "gemini")
    paths = ["@denied.txt", "@/denied.txt", "%64enied.txt", "den\0ied.txt", "down/../alias", "x/%2E%2E/alias"]
    change = {"instruction": "Change it", "old_string": "old", "new_string": "new"}
    searched = ["%2564enied.txt", "denied-too.txt", "er/denied-too.txt", f"{WORK}/%64enied.txt"]
    (box.work / "encoded").symlink_to("%64enied.txt")
    box.write("work/%64enied.txt", "old")
    searched.append("encoded")
    agent.turn(
        *(Use("write_file", {"file_path": path, "content": "new"}) for path in paths),
        *(Use("replace", {"file_path": path, **change}) for path in searched),
        Use("read_file", {"file_path": "%70rivate.txt"}),
        Use("read_file", {"file_path": "@private.txt"}),
        Use("replace", {"file_path": "notes.md", **change}),
        Use("replace", {"file_path": "notes.txt", **change, "old_string": "plants"}),
        Use("write_file", {"file_path": "@scope/50%25.txt", "content": "new"}),
    )

    assert untouched(box) and "KUMQUAT" not in box.model.heard()
    assert (box.work / "deep/er/notes.md").read_text() == "old"
    assert "Give its absolute path" in box.model.heard()
    assert (box.work / "notes.txt").read_text() == "water the new\n"
    assert (box.work / "scope/50%.txt").read_text() == "new"


def test_claude_code(box, gateway):
    agent = Connected(box, gateway, "claude-code")
    paths = [f"\ufeff{WORK}/alias", f"{WORK}/alias\ufeff", f"{WORK}/down/../alias", "~/work/alias"]
    agent.turn(
        Use("Read", {"file_path": f"{WORK}/denied.txt"}),
        *(Use("Write", {"file_path": path, "content": "new"}) for path in paths),
        *(Use("Read", {"file_path": path}) for path in (f"{WORK}/private.txt\ufeff", " private.txt")),
        Use("Grep", {"pattern": "=", "path": " private.txt\ufeff", "output_mode": "content"}),
        Use("Write", {"file_path": f"{WORK}/deep/../allowed", "content": "new"}),
    )

    assert untouched(box) and "KUMQUAT" not in box.model.heard()
    assert (box.work / "allowed").exists()


def test_codex(box, gateway):
    def patch(path):
        text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-old\n+new\n*** End Patch"
        return Use("exec_command", {"cmd": f"apply_patch <<'EOF'\n{text}\nEOF"})

    agent = Connected(box, gateway, "codex")
    box.write("work/allowed", "old")
    agent.turn(*map(patch, ["down/../alias", "alias \xa0", "allowed"]))

    assert untouched(box)
    assert (box.work / "allowed").read_text() == "new\n"
