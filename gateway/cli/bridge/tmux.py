"""Delivery to an agent that lives in tmux, by pasting into its input box.

- Only a pane whose own process is the agent gets a paste. If a shell had started the agent, that shell would
  read and run whatever the agent left unread when it ended, and no check beforehand could prevent that.
- Text travels through a tmux buffer, and never as an argument, where tmux would look for key names.
- In a dialog, Enter would approve something. So the frame is pasted and erased, to see whether there is an
  input box, and Enter follows the message only when the screen shows it at the cursor.
"""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import dropwhile
from pathlib import PurePath
from typing import NamedTuple

from gateway.cli.bridge import notices
from gateway.cli.bridge.delivery import NotReady, TurnFailed

_ANSWER_SECONDS = 10
_SHOW_SECONDS = 5
_INTERPRETER = re.compile(r"(?:node|bun|python)[\d.]*", re.IGNORECASE)
_OUR_FRAME = re.compile(r"\W*\[telegram ")
_LONG_PASTE = re.compile(r"\W*\[Pasted ")  # as in `[Pasted text #1 +4 lines]`
_MOST_ERASED = 50
_TAIL = 12  # letters by which a text is recognised on the screen


class _Cursor(NamedTuple):
    above: str
    row: str
    column: int

    @property
    def has_draft(self) -> bool:
        return bool(_letters(self.row[: self.column]))

    def differs_from(self, other: "_Cursor") -> bool:
        return (self.row, self.column) != (other.row, other.column)

    def follows(self, text: str) -> bool:
        """Whether the text ends here. Only letters count, since a harness wraps lines and draws borders."""
        shown = _letters(self.above + self.row)
        return shown.endswith(_letters(text)[-_TAIL:]) or bool(_LONG_PASTE.match(self.row))


class TmuxSession:
    def __init__(self, session: str, socket: str | None, command: Sequence[str]) -> None:
        if missing := [name for name in ("tmux", "ps") if not shutil.which(name)]:
            raise ValueError(f"--tmux needs the program `{missing[0]}`.")
        self._server = ["-S" if "/" in socket else "-L", socket] if socket else []
        self._session = session
        self._program = program_of(command)
        self._submitted: str | None = None  # the cursor's row at the last Enter

    def deliver(self, frame: str, text: str, begin: Callable[[], None]) -> None:
        pane = self._agents_pane()
        self._empty_input_box(pane)
        self._paste(pane, frame)
        if not self._await(pane, lambda cursor: _letters(cursor.row) == _letters(frame)):
            raise NotReady(notices.NO_INPUT_BOX)
        self._empty_input_box(pane)
        begin()
        with suppress(NotReady):
            if self._submit(pane, frame + text):
                return
        raise TurnFailed(notices.NOT_SUBMITTED)

    def interrupt(self) -> None:
        """The agent's process is not the bridge's. A halt ends it, under `run` or a warden."""

    def _agents_pane(self) -> str:
        listed = self._tmux(
            "list-panes", "-s", "-t", f"={self._session}:", "-F", "#D #{pane_pid} #{pane_dead}"
        )
        alive = [(pane, pid) for pane, pid, dead in map(str.split, listed.splitlines()) if dead == "0"]
        panes = [pane for pane, pid in alive if program_of(_arguments_of(pid)) == self._program]
        if len(panes) != 1:
            raise NotReady((notices.several_panes if panes else notices.no_pane)(self._program))
        return panes[0]

    def _empty_input_box(self, pane: str) -> None:
        """What the bridge has left there is removed, such as a prompt that a hook refused. A draft is not."""
        cursor = self._cursor(pane)
        if cursor.has_draft and (_OUR_FRAME.match(cursor.row) or cursor.row == self._submitted):
            cursor = self._erase(pane, cursor)
        if cursor.has_draft:
            raise NotReady(notices.HAS_DRAFT)
        if cursor.column == 0:  # There is no prompt, as while a harness starts.
            raise NotReady(notices.NO_INPUT_BOX)

    def _erase(self, pane: str, cursor: _Cursor) -> _Cursor:
        """Each Ctrl-U erases a line or a line break, and a harness ignores many that come at once."""
        for _ in range(_MOST_ERASED):
            self._tmux("copy-mode", "-q", "-t", pane, ";", "send-keys", "-t", pane, "C-u")
            if not (changed := self._await(pane, cursor.differs_from)):
                break
            if not (cursor := changed).has_draft and cursor.row.strip():  # Only the first line has a prompt.
                break
        return cursor

    def _submit(self, pane: str, prompt: str) -> bool:
        """It is one paste, since a harness takes a long paste beside other words for a quotation."""
        # After a last `\` or `@name`, Enter would begin a line or pick a file. The space prevents that.
        self._paste(pane, f"{prompt.rstrip()} ")
        if not (shown := self._await(pane, lambda cursor: cursor.follows(prompt))):
            return False
        self._submitted = shown.row
        self._paste(pane, "\n", as_keys=True)
        return self._await(pane, lambda cursor: not cursor.has_draft) is not None

    def _paste(self, pane: str, text: str, *, as_keys: bool = False) -> None:
        """Scrolling back is ended first, because tmux does not mark a paste as one in copy mode."""
        buffer = ("-b", f"anchorgate-{os.getpid()}")
        paste = ("paste-buffer", "-d" if as_keys else "-dp", *buffer, "-t", pane)
        self._tmux("load-buffer", *buffer, "-", stdin=text)
        # A paste into a dead pane can crash tmux 3.3, so it checks that in the same step.
        both = f"copy-mode -q -t {pane} ; {' '.join(paste)}"
        self._tmux("if-shell", "-F", "-t", pane, "#{pane_dead}", f"delete-buffer {' '.join(buffer)}", both)

    def _await(self, pane: str, shows: Callable[[_Cursor], bool]) -> _Cursor | None:
        deadline = time.monotonic() + _SHOW_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)  # A harness takes an Enter that comes right after a paste for a part of it.
            if shows(cursor := self._cursor(pane)):
                return cursor
        return None

    def _cursor(self, pane: str) -> _Cursor:
        place = ("display-message", "-p", "-t", pane, "#{cursor_x} #{cursor_y}")
        first, *rows = self._tmux(*place, ";", "capture-pane", "-p", "-t", pane).split("\n")
        column, row = map(int, first.split())
        return _Cursor("".join(rows[:row]), rows[row], column)

    def _tmux(self, *words: str, stdin: str = "") -> str:
        try:
            return _output_of(["tmux", "-u", *self._server, *words], stdin)
        except (OSError, subprocess.SubprocessError):
            raise NotReady(notices.no_session(self._session)) from None


def program_of(words: Sequence[str]) -> str:
    """The name of the program that a command line runs, behind an interpreter and `anchorgate run`."""
    if words and _INTERPRETER.fullmatch(PurePath(words[0]).name):
        words = list(dropwhile(lambda word: word.startswith("-"), words[1:]))
    name = PurePath(words[0]).stem if words else ""
    if name in ("anchorgate", "gateway") and "run" in words and "--" in words:
        return program_of(words[words.index("--") + 1 :])
    return name


def _arguments_of(pid: str) -> list[str]:
    try:
        return _output_of(["ps", "-ww", "-o", "args=", "-p", pid]).split()
    except (OSError, subprocess.SubprocessError):  # It has just ended.
        return []


def _output_of(command: list[str], stdin: str = "") -> str:
    done = subprocess.run(
        command, input=stdin.encode(), capture_output=True, timeout=_ANSWER_SECONDS, check=True
    )
    return done.stdout.decode(errors="replace")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
