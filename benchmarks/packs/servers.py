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
    for server in servers.values():
        if (target := folder / _folder_of(server)).exists():
            continue
        if "npm" in server:
            installer = ["npm", "install", "--ignore-scripts", "--prefix", str(target), server["npm"]]
        else:
            pip = (sys.executable, "-m", "pip", "--python", _PYTHON, "install", "--only-binary", ":all:")
            installer = [*pip, "--target", str(target), server["pypi"]]
        subprocess.run([*installer, *server.get("with", ())], check=True, stdout=sys.stderr)
        for program in target.glob(
            "*/bin/*"
        ):  # A wheel may leave this to its launcher, which has no right to.
            program.chmod(0o755)


def command(server: dict[str, Any], folder: Path, scratch: Path) -> list[str]:
    inside, (name, *args) = Path("/mnt/tools", _folder_of(server)), shlex.split(server["run"])
    env = {"PATH": "/mnt/node/bin:/usr/bin:/bin", "PYTHONPATH": inside, **server.get("env", {})}
    program = ["node", inside / "node_modules/.bin" / name]
    if "pypi" in server:
        program = [inside / "bin" / name]  # pip has written _PYTHON into each script's first line.
    variables = (f"{name}={value}" for name, value in env.items())
    confined = ("sh", ROOT / "tests/rig/confined.sh", folder, scratch, *variables)
    return [*map(str, (*_PRIVATE, *confined, *program)), *args]


def _folder_of(server: dict[str, Any]) -> str:
    if "npm" in server:
        return f"npm/{server['npm'].rpartition('@')[0]}"
    return f"py/{server['pypi'].partition('==')[0]}"
