"""The command line that a harness runs for a hook, and the names of the files behind it.

A harness runs the tool when its hook crashes, hangs, is missing or prints nothing. Only exit status 2 with a
message stops every harness, so the shell line turns everything but a printed answer into exactly that.
"""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

PROGRAM = "hook.py"
FEED = "feed.py"
TRANSCRIPTS = "transcripts"  # tells the feed where they are
TOKEN = "token"

_REPORT_SECONDS = 10  # for a hook that only reports, and so never waits for the operator
_SLACK_SECONDS = 10  # between our deadline and the harness's
_NO_ANSWER = "Anchorgate did not answer, so this did not run. Try again later."


@dataclass(frozen=True)
class HookCommand:
    python: str
    folder: Path
    url: str
    seconds: int

    @property
    def gateway(self) -> str:
        """The URL of the agent listener that it calls."""
        return self.url.rpartition("/hooks/")[0]

    @property
    def words(self) -> list[str]:
        """The command, less the seconds that it may take."""
        return [self.python, "-I", "-S", str(self.folder / PROGRAM), self.url]

    def line(self, *, gate: bool) -> str:
        """The line names no variable and nothing on the PATH, since the agent can influence both."""
        words = [*self.words, str(self._deadline(gate))]
        grep = shutil.which("grep", path="/usr/bin:/bin") or "/bin/grep"
        # At a turn's end, status 2 would force another turn. After a tool, the program withholds the result.
        otherwise = f'| {grep} . || {{ echo "{_NO_ANSWER}" >&2; exit 2; }}' if gate else "|| exit 1"
        return shlex.join(["/bin/sh", "-c", f"{shlex.join(words)} {otherwise}"])

    def timeout(self, *, gate: bool) -> int:
        return self._deadline(gate) + _SLACK_SECONDS

    @classmethod
    def parse(cls, line: object) -> "HookCommand | None":
        """Returns None for a hook that is not ours."""
        try:
            python, isolated, _, program, url, seconds = shlex.split(shlex.split(str(line))[2])[:6]
            ours = isolated == "-I" and Path(program).name == PROGRAM and "anchorgate" in Path(program).parts
            return cls(python, Path(program).parent, url, int(seconds)) if ours else None
        except (ValueError, IndexError):
            return None

    def _deadline(self, gate: bool) -> int:
        return self.seconds if gate else _REPORT_SECONDS
