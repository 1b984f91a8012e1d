"""The files that the account and its other stdio servers run, which one server has no reason to change.

Real servers keep their state all over the user's home, so this can only be a list. It has holes, since
nothing can be mounted on a file that does not exist yet.
"""

import glob
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gateway.sandbox.paths import is_within
from gateway.sandbox.server_command import ServerCommand

_OF_SHELLS = ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc"
_OF_SESSIONS = ".config/fish .config/autostart .config/environment.d .local/share/systemd .tmux.conf"
_OF_TOOLS = ".ssh/authorized_keys .ssh/config .ssh/rc .gitconfig .config/git .npmrc .config/uv .config/pip"
_LARGEST_MANIFEST = 65536


def run_by_others(own: ServerCommand, others: Iterable[ServerCommand]) -> Iterator[Path]:
    """It leaves out what the server shares with another, as it may keep its data beside its code."""
    yield from (Path.home() / name for name in f"{_OF_SHELLS} {_OF_SESSIONS} {_OF_TOOLS}".split())
    yield from (Path(each) for each in os.get_exec_path(own.variables) if each[:1] == "/")
    shared = [Path(os.path.realpath(each)) for each in _code(own)]
    for code in (each for other in others for each in _code(other)):
        if not any(is_within(each, [Path(os.path.realpath(code))]) for each in shared):
            yield code


def _code(command: ServerCommand) -> Iterator[Path]:
    yield from command.code()
    packages = {word[:1] + word[1:].partition("@")[0] for word in command.words}  # without their versions
    for name in glob.glob(".npm/_npx/*/package.json", root_dir=Path.home()):  # noqa: PTH207 (Path's may raise)
        manifest = Path.home() / name
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            is_small = manifest.is_file() and manifest.stat().st_size < _LARGEST_MANIFEST
            if is_small and packages.intersection(json.loads(manifest.read_bytes())["dependencies"]):
                yield manifest.parent
