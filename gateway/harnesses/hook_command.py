"""The command line that a harness runs for a hook.

Harnesses run the tool when a hook crashes, hangs, is missing or says nothing. Only exit status 2 with a
message stops all three, so the shell line turns everything but a printed answer into exactly that.
"""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

PROGRAM = "hook.py"
FEED = "feed.py"
TRANSCRIPTS = "transcripts"  # tells the feed where they are
TOKEN = "token"

_NOTE_SECONDS = 10
_SLACK_SECONDS = 10  # between our deadline and the harness's
_SILENT = "Anchorgate did not answer, so this did not run. Try again later."
_OUR_IMPORT = re.compile(
    r"^(?P<indent> *)from (?P<module>gateway[\w.]+) import (?P<names>[\w, ]+)$", re.MULTILINE
)
_FUTURE_IMPORT = "from __future__ import annotations\n"
_SYSTEM_PYTHON = Path("/usr/bin/python3")


@dataclass(frozen=True)
class HookCommand:
    python: str
    folder: Path
    url: str
    seconds: int

    def line(self, *, gate: bool) -> str:
        """It names no variable and nothing on the PATH, since the agent can influence both."""
        words = [self.python, "-I", "-S", str(self.folder / PROGRAM), self.url, str(self._deadline(gate))]
        grep = shutil.which("grep", path="/usr/bin:/bin") or "/bin/grep"
        # At a turn's end, status 2 would force another turn. After a tool, the program withholds the result.
        otherwise = f'| {grep} . || {{ echo "{_SILENT}" >&2; exit 2; }}' if gate else "|| exit 1"
        return shlex.join(["/bin/sh", "-c", f"{shlex.join(words)} {otherwise}"])

    def timeout(self, *, gate: bool) -> int:
        return self._deadline(gate) + _SLACK_SECONDS

    @classmethod
    def parse(cls, line: object) -> "HookCommand | None":
        """None for a hook that is not ours."""
        try:
            python, isolated, _, program, url, seconds = shlex.split(shlex.split(str(line))[2])[:6]
            ours = isolated == "-I" and Path(program).name == PROGRAM and "anchorgate" in Path(program).parts
            return cls(python, Path(program).parent, url, int(seconds)) if ours else None
        except (ValueError, IndexError):
            return None

    def _deadline(self, gate: bool) -> int:
        return self.seconds if gate else _NOTE_SECONDS


def program_source() -> str:
    return _standalone("gateway.connect.hook_program")


def feed_source() -> str:
    return _standalone("gateway.connect.feed_program")


def _standalone(module: str) -> str:
    """A module's source, with the source of each module of ours that it imports in place of the import.

    The agent's account has no Anchorgate to import from, and a single file leaves no cache of bytecode that
    could be changed where `doctor` does not look.
    """
    package, _, name = module.rpartition(".")
    source = files(package).joinpath(f"{name}.py").read_text(encoding="utf-8")
    return _OUR_IMPORT.sub(_inlined, source)


def _inlined(found: re.Match[str]) -> str:
    """An import within a function stays lazy: its module is a string, which is compiled only when reached."""
    source, indent = _standalone(found["module"]), found["indent"]
    if not indent:
        return source.replace(_FUTURE_IMPORT, "")
    lines = [f"exec({source!r}, module := {{}})"]
    lines += (f"{name} = module[{name!r}]" for name in found["names"].split(", "))
    return "\n".join(indent + line for line in lines)


def interpreters() -> list[str]:
    """The best first: the system's, which any account can run and no virtual environment takes with it."""
    ours = os.path.realpath(sys.executable)
    # On macOS the system's is a stub that offers to install the real one.
    return [str(_SYSTEM_PYTHON), ours] if sys.platform == "linux" and _SYSTEM_PYTHON.exists() else [ours]
