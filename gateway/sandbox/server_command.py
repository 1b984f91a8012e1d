"""Keeping what a sandboxed agent has written from running as a part of a stdio server.

A server has keys, the network and the account's files, so that would be a way out of the agent's sandbox.
Programs load code from their working folder and their search paths without being told to: one line in an
`.npmrc` is enough for `npx`. So a server gets neither in an agent's folder, and does not start if its command
names code there. It can still work on the agent's files.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.paths import is_within, trace

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")
# The words of these programs say what to run, up to and including the first that follows no option.
_RUNNER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|p?np[mx]|yarn|bunx?|deno|tsx|uvx?|pipx|poetry|ruby|go")
_WITH_NO_VALUE = ("run", "tool", "exec", "dlx", "-y", "--yes", "-q", "--quiet", "--offline", "-u")
_SCRIPT = re.compile(r".*\.([cm]?[jt]s|py[cz]?|sh|rb|pl|php|jar|dll|go|whl|tgz)")
_FROM_HERE = re.compile(r"\A(-[\w-]+=)?(\.\.?(?:/.*)?)\Z")


@dataclass(frozen=True)
class ServerCommand:
    words: Sequence[str]
    variables: Mapping[str, str]
    folder: Path

    def program(self) -> Path | None:
        name = self.words[0]
        searched = os.pathsep.join(str(self.folder / each) for each in os.get_exec_path(self.variables))
        found = shutil.which(str(self.folder / name) if "/" in name else name, path=searched)
        return Path(found) if found else None

    def code(self) -> Iterator[Path]:
        """The files and folders that it is told to run, as far as its words show."""
        yield from filter(None, [self.program()])
        name, *words = (part for word in self.words for part in _parts(word))
        named = [*filter(_SCRIPT.fullmatch, words)]
        if _RUNNER.fullmatch(Path(name).name):
            named += _operands([word for word in words if word not in _WITH_NO_VALUE])
        for word in named:
            # A bare word is the name of a package, even if a folder has that name too.
            if word[:1] == "/" or _FROM_HERE.match(word) or self._is_file_here(word):
                yield self.folder / word

    def kept_from(self, agents: Collection[Path], other_folder: Path) -> "ServerCommand":
        """`agents` are the places that agents can write. Raises CannotConfine."""

        def is_agents(path: Path) -> bool:
            real, links = trace(path)
            return any(is_within(each, agents) for each in (real, *links))

        if code := next(filter(is_agents, self.code()), None):
            raise CannotConfine(
                f"It would run {code}, which an agent can change from its sandbox. "
                "Move that out of the agent's folders."
            )
        variables = dict(self.variables)
        for name in variables.keys() & _SEARCH_PATHS:
            entries = variables.pop(name).split(os.pathsep)
            if kept := [each for each in entries if not is_agents(self.folder / each)]:
                variables[name] = os.pathsep.join(kept)
        if not is_agents(self.folder):
            return ServerCommand(self.words, variables, self.folder)
        words = [self._in_full(word) for word in self.words]
        return ServerCommand(words, {name: self._in_full(it) for name, it in variables.items()}, other_folder)

    def _in_full(self, word: str) -> str:
        """The word as it must be written to mean the same in another folder."""
        if self._is_file_here(name := _parts(word)[-1]):
            raise CannotConfine(
                f"It cannot start in {self.folder}, which an agent can write from its sandbox. "
                f"Give it the full path of {name}."
            )
        return _FROM_HERE.sub(lambda it: (it[1] or "") + os.path.normpath(self.folder / it[2]), word)

    def _is_file_here(self, word: str) -> bool:
        """Whether it is a relative path such as `data/notes.db`, which does not say that it is one."""
        could_be = word[:1] != "/" and not _FROM_HERE.match(word) and ("." in word or "/" in word)
        return could_be and os.path.lexists(self.folder / word)


def _operands(words: list[str]) -> Iterator[str]:
    """A runner's own. Those that follow are for the program that it runs."""
    for before, word in pairwise(["", *words]):
        if word[:1] != "-":
            yield word
            if before[:1] != "-" or before == "-m":
                return


def _parts(word: str) -> list[str]:
    """`--name=value` counts as two words."""
    return word.split("=", 1) if word[:1] == "-" else [word]
