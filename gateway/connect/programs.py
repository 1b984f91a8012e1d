"""Building the hook program and the transcript feed as single files, to be installed on the agent's machine.

The agent's account has no Anchorgate to import from. A single file also leaves no cache of bytecode, which
could be changed where `doctor` does not look.
"""

import json
import os
import re
import sys
from importlib.resources import files
from pathlib import Path

from gateway.harnesses.harness import Harness
from gateway.harnesses.hook_command import FEED, PROGRAM, TRANSCRIPTS, HookCommand
from gateway.harnesses.settings_files import read
from gateway.harnesses.site import Site

_OUR_IMPORT = re.compile(r"(?m)^(?P<indent> *)from (?P<module>gateway[\w.]+) import (?P<names>[\w, ]+)$")
_FUTURE_IMPORT = "from __future__ import annotations\n"
_SYSTEM_PYTHON = Path("/usr/bin/python3")


def program_source(harness: Harness) -> str:
    """The hook program, with its constants filled in from the harness's adapter."""
    adapter = type(harness.standalone)
    constants = {
        "_FOLDER": harness.site.folder.encode(),
        "_GUARDED": [name.encode() for name in harness.site.guarded_files],
        "_HEADERS_CUE": adapter.headers_cue,
        "_ADAPTER": f"{_single_file(adapter.__module__)}\nadapter = {adapter.__name__}()\n",
    }
    source = _single_file("gateway.connect.hook_program")
    return re.sub(rf"(?m)^({'|'.join(constants)})\b.*", lambda at: f"{at[1]} = {constants[at[1]]!r}", source)


def feed_files(site: Site) -> dict[str, str]:
    store = site.harness.transcript.store
    where = f"{site.config}\n{site.transcripts}\n" + (f"{json.dumps(store)}\n" if store else "")
    return {FEED: _single_file("gateway.diagnosis.provenance.feed_program"), TRANSCRIPTS: where}


def interpreters() -> list[str]:
    """The system's Python comes first, since any account can run it and it outlasts a virtual environment."""
    ours = os.path.realpath(sys.executable)
    # On macOS the system's is a stub that offers to install the real one.
    return [str(_SYSTEM_PYTHON), ours] if sys.platform == "linux" and _SYSTEM_PYTHON.exists() else [ours]


def tampering(site: Site, command: HookCommand) -> str | None:
    """How the installed hooks differ from what this release would install, if they do."""
    if fault := site.altered(command):
        return fault
    if command.python not in interpreters() or command.folder != site.hook_folder:
        return "its hooks name another interpreter or program than this installation would"
    if read(command.folder / PROGRAM, site.hook_owner) != program_source(site.harness):
        return "the hook program is missing, changed or from another release, and should be renewed"
    return None


def _single_file(module: str) -> str:
    """A module's source, with the source of each module of ours that it imports in place of the import."""
    # It goes by the path, since importing the client's package would slow every `run`.
    file = files("gateway").joinpath(f"{module.removeprefix('gateway.').replace('.', '/')}.py")
    return _OUR_IMPORT.sub(_inlined, file.read_text(encoding="utf-8"))


def _inlined(found: re.Match[str]) -> str:
    """An import within a function stays lazy: its module is a string, which is compiled only when reached."""
    source, indent = _single_file(found["module"]), found["indent"]
    if not indent:
        return source.replace(_FUTURE_IMPORT, "")
    lines = [f"exec({source!r}, module := {{}})"]
    lines += (f"{name} = module[{name!r}]" for name in found["names"].split(", "))
    return "\n".join(indent + line for line in lines)
