"""Where a path leads, as typed and as resolved, and whether that is in the workspace."""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import takewhile

from gateway.policy.fields import UNKNOWN_HOME, resolve_file
from gateway.policy.globs import Kind, TextTest, compile_globs, compile_reach, normal_file
from gateway.policy.shell.steps import TREE, Step, is_known

_MACOS_LINKS = [(f"/private/{name}", f"/{name}") for name in ("tmp", "var", "etc")]

Resolved = Mapping[str, tuple[str, ...]]


class Workspace:
    """Building one looks at the disk, since a harness reports the real path of a linked workspace."""

    def __init__(self, workspace: Iterable[str], scratch: Iterable[str], home: str | None) -> None:
        self._home = home or UNKNOWN_HOME
        stems = {folder: _stem(folder) for folder in workspace}
        self.roots = tuple(sorted({stem for stem in stems.values() if stem}))
        real = [os.path.realpath(stem) + folder[len(stem) :] for folder, stem in stems.items() if stem]
        self._in_workspace, self._in_scratch = _within([*stems, *real]), _within(scratch)
        self._holds_workspace = compile_reach(folder.casefold() for folder in (*stems, *real))

    def _inside(self, path: str) -> bool:
        return self._in_workspace(path) or self._in_scratch(path)

    def may_change(self, path: str, *, removes: bool, cwd: str | None) -> bool:
        """Whether it is local. Removing a workspace, the folder in use or all that is in either is not."""
        if not path.startswith("/") or not is_known(path):
            return False
        if not removes and not path.endswith(TREE):
            return self._inside(path)
        while posixpath.basename(path) and not posixpath.basename(path).strip("*.?"):
            path = posixpath.dirname(path)
        return self._inside(posixpath.dirname(path)) and not f"{cwd}/".startswith(f"{path}/")

    def may_erase(self, path: str, is_remade: Callable[[str], bool]) -> bool:
        """Whether nothing is lost with this folder: it is temporary, or a build makes it again."""
        if not self._in_workspace(path):
            return self._in_scratch(path) and not self._holds_workspace(path.casefold())
        # Only the names below the workspace count, as the workspace may itself lie in a folder `build`.
        names = path.split("/")
        return any(
            is_remade(name) and self._in_workspace("/".join(names[:at])) for at, name in enumerate(names)
        )

    def typed_path(self, path: str) -> str:
        return resolve_file(path, None, self._home)

    def typed(self, step: Step) -> Step:
        return _with_paths(step, {}, self._home, [])

    def resolved(self, step: Step, resolved: Resolved) -> tuple[Step, Step]:
        """The step with its real paths, and the same with the links that the operator chose put back."""
        links = [(real, root) for root in self.roots for real in resolved.get(root, ())] + _MACOS_LINKS
        return _with_paths(step, resolved, self._home, []), _with_paths(step, resolved, self._home, links)


def questions(step: Step) -> list[str]:
    """What only the agent's disk can answer about this step."""
    paths = (path.removesuffix(TREE) or "/" for path in (step.cwd or "", *step.paths()) if path)
    return [path for path in paths if path.startswith(("/", "~")) and is_known(path)]


def _within(folders: Iterable[str]) -> TextTest:
    trees = [folder.removesuffix(TREE).rstrip("/") + TREE for folder in folders]
    return compile_globs(trees, Kind.FILE, strict=True)


def _stem(folder: str) -> str:
    """The part before any wildcard. The agent can make links below it, so those are never trusted."""
    return "/".join(takewhile(lambda name: "*" not in name, folder.split("/"))).rstrip("/")


def _with_paths(step: Step, resolved: Resolved, home: str | None, links: list[tuple[str, str]]) -> Step:
    def forms(path: str) -> list[str]:
        base = path.removesuffix(TREE)
        if reals := resolved.get(base or "/"):
            return [normal_file(_relinked(real, links) + path[len(base) :]) for real in reals]
        return [resolve_file(path, None, home)]

    def every(paths: list[str]) -> list[str]:
        return [form for path in paths for form in forms(path)]

    return replace(
        step,
        cwd=step.cwd and forms(step.cwd)[0],
        reads=every(step.reads),
        writes=every(step.writes),
        removes=every(step.removes),
        lists=every(step.lists),
        erases=every(step.erases),
    )


def _relinked(path: str, links: list[tuple[str, str]]) -> str:
    for real, link in links:
        if f"{path}/".startswith(f"{real}/"):
            return link + path[len(real) :]
    return path
