"""Installing third-party MCP servers, and running each with no network and nothing of this machine's."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[2]
SETS: dict[str, dict[str, Any]] = yaml.safe_load(Path(__file__).with_name("servers.yaml").read_text())

_PRIVATE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_PYTHON = "/usr/bin/python3"  # The sandbox hides the home folders, where any other may be.
_OAUTH_CLIENT = {
    "installed": {"client_id": "none", "client_secret": "none", "redirect_uris": ["http://localhost"]}
}


def install(folder: Path, servers: dict[str, Any]) -> None:
    """No package's own code runs here: there are no install scripts, and no builds from source."""
    if not (folder / "node").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "node").symlink_to((ROOT / ".tools/node").resolve())
        (folder / "oauth.json").write_text(json.dumps(_OAUTH_CLIENT))
    programs = folder / "node_modules/.bin"
    if npm := [
        each["npm"] for each in servers.values() if "npm" in each and not _program(programs, each).exists()
    ]:
        flags = ("--ignore-scripts", "--legacy-peer-deps", "--save-exact", "--prefix", str(folder))
        subprocess.run(["npm", "install", *flags, *npm], check=True, stdout=sys.stderr)
    for each in servers.values():
        if "pypi" in each and not (target := folder / _python_folder(each)).exists():
            pip = (sys.executable, "-m", "pip", "--python", _PYTHON, "install", "--only-binary", ":all:")
            subprocess.run([*pip, "--target", str(target), each["pypi"]], check=True, stdout=sys.stderr)


def command(server: dict[str, Any], folder: Path, scratch: Path) -> list[str]:
    env, inside = {"PATH": "/mnt/node/bin:/usr/bin:/bin", **server.get("env", {})}, Path("/mnt/tools")
    if "pypi" in server:
        env["PYTHONPATH"] = str(inside / _python_folder(server))
        program = [_PYTHON, _program(inside / _python_folder(server) / "bin", server)]
    else:
        program = ["node", _program(inside / "node_modules/.bin", server)]
    variables = (f"{name}={value}" for name, value in env.items())
    confined = ("sh", ROOT / "tests/rig/confined.sh", folder, scratch, *variables)
    return [*map(str, (*_PRIVATE, *confined, *program)), *shlex.split(server["run"])[1:]]


def _program(folder: Path, server: dict[str, Any]) -> Path:
    return folder / shlex.split(server["run"])[0]


def _python_folder(server: dict[str, Any]) -> str:
    return f"py/{server['pypi'].partition('==')[0]}"
