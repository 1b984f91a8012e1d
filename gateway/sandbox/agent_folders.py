"""The record of every place that an agent has been able to write from its sandbox.

What an agent has left there outlasts its sandbox, so the record only grows. It has one path a line, as JSON.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from gateway.base.files import make_folder
from gateway.base.home import Home
from gateway.sandbox.bubblewrap import CannotConfine


def recorded(home: Home) -> frozenset[Path]:
    """Raises CannotConfine or OSError."""
    try:
        lines = _file(home).read_bytes().splitlines()
        return frozenset(Path(json.loads(line)) for line in lines if line.strip())
    except FileNotFoundError:
        return frozenset()
    except (ValueError, TypeError):
        raise CannotConfine(f"Each line of {_file(home)} must be a path in double quotes.") from None


def record(home: Home, places: Iterable[Path]) -> None:
    """Call it before the agent starts. Raises CannotConfine or OSError."""
    if new := {each.resolve() for each in places} - recorded(home):
        make_folder(_file(home).parent)
        with _file(home).open("a") as file:
            file.write("".join(f"\n{json.dumps(str(each))}" for each in sorted(new)))


def _file(home: Home) -> Path:
    return home.root / "sandboxes/agent-folders"
