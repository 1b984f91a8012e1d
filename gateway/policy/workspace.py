"""Where a path leads, as typed and as resolved, and whether that is in the workspace."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gateway.policy.fields import UNKNOWN_HOME, resolve_file
from gateway.policy.globs import Kind, TextTest, compile_globs, compile_reach, literal_start, normal_file
from gateway.policy.shell.knowledge import Shell
from gateway.policy.shell.steps import TREE, Resolved, Step, is_known

_PATH_FIELDS = ("reads", "writes", "removes", "lists", "erases")
_FILE_NAME = re.compile(r"[^/]\.[A-Za-z]\w{0,6}\Z")
_MACOS_LINKS = [(f"/private/{name}", f"/{name}") for name in ("tmp", "var", "etc")]


class Workspace:
    """Building one looks at the disk, since a harness reports the real path of a linked workspace."""

    def __init__(self, folders: tuple[str, ...], shell: Shell, home: str | None) -> None:
        self._is_remade = compile_globs(shell.remade, Kind.NAME, strict=True)
        self._home = home or UNKNOWN_HOME
        # The agent can make links below a wildcard, so only the part before it is trusted.
        stems = {folder: literal_start(folder).rstrip("/") for folder in folders}
        self.roots = tuple(sorted({stem for stem in stems.values() if stem}))
        real = [os.path.realpath(stem) + folder[len(stem) :] for folder, stem in stems.items() if stem]
        self._in_workspace, self._in_scratch = _within([*stems, *real]), _within(shell.scratch)
        self._holds_workspace = compile_reach(folder.casefold() for folder in (*stems, *real))

    def _inside(self, path: str) -> bool:
        return self._in_workspace(path) or self._in_scratch(path)

    def may_change(self, path: str, *, removes: bool, cwd: str | None) -> bool:
        """Whether a change is local. Removing or emptying a workspace, or the working folder, is not."""
        if not path.startswith("/") or not is_known(path):
            return False
        if not removes and not path.endswith(TREE):
            return self._inside(path)
        while posixpath.basename(path) and not posixpath.basename(path).strip("*.?"):
            path = posixpath.dirname(path)
        return self._inside(posixpath.dirname(path)) and not f"{cwd}/".startswith(f"{path}/")

    def may_erase(self, path: str) -> bool:
        """Whether nothing is lost with this folder: it is temporary, or a build makes it again."""
        if not self._in_workspace(path):
            return self._in_scratch(path) and not self._holds_workspace(path.casefold())
        # Only the names below the workspace count, as the workspace may itself lie in a folder `build`.
        names = path.split("/")
        return any(
            self._is_remade(name) and self._in_workspace("/".join(names[:at]))
            for at, name in enumerate(names)
        )

    def moved_to_be_erased(self, step: Step) -> list[str]:
        """The folders that the step moves to where any later call may erase them unasked.

        A decision never looks at the disk, so a name with an extension is taken for a file's.
        """
        targets = [path for path in step.writes if path.endswith(TREE)]
        if not targets or not all(map(self.may_erase, targets)):
            return []
        moved = (path for path in step.removes if path.endswith(TREE))
        return [path for path in moved if not _FILE_NAME.search(path.removesuffix(TREE))]

    def typed_path(self, path: str) -> str:
        return resolve_file(path, None, self._home)

    def typed(self, step: Step) -> Step:
        return self._with_paths(step, {}, [])

    def resolved(self, step: Step, resolved: Resolved) -> tuple[Step, Step]:
        """The step with its real paths, and the same with the links that the operator chose put back."""
        links = [(real, root) for root in self.roots for real in resolved.get(root, ())] + _MACOS_LINKS
        return self._with_paths(step, resolved, []), self._with_paths(step, resolved, links)

    def _with_paths(self, step: Step, resolved: Resolved, links: list[tuple[str, str]]) -> Step:
        def forms(paths: list[str]) -> list[str]:
            found: list[str] = []
            for path in paths:
                base = path.removesuffix(TREE)
                if reals := resolved.get(base or "/"):
                    found += [normal_file(_relinked(real, links) + path[len(base) :]) for real in reals]
                else:
                    found.append(self.typed_path(path))
            return found

        changed: dict[str, Any] = {
            name: found
            for name in _PATH_FIELDS
            if (paths := getattr(step, name)) and (found := forms(paths)) != paths
        }
        if step.cwd and (cwd := forms([step.cwd])[0]) != step.cwd:
            changed["cwd"] = cwd
        return replace(step, **changed) if changed else step


def _within(folders: Iterable[str]) -> TextTest:
    trees = [folder.removesuffix(TREE).rstrip("/") + TREE for folder in folders]
    return compile_globs(trees, Kind.FILE, strict=True)


def _relinked(path: str, links: list[tuple[str, str]]) -> str:
    for real, link in links:
        if f"{path}/".startswith(f"{real}/"):
            return link + path[len(real) :]
    return path
