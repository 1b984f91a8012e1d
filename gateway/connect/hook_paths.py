"""The part of the hook program that says where a call's paths lead. Only the agent's side can see its disk.

`connect` pastes it into the program, so it uses the standard library of Python 3.8 alone.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MOST_MATCHES = 1000


class Resolver:
    """`program` is the hook program's file, and the other arguments come from the harness's adapter."""

    def __init__(
        self, program: str, folder: bytes, guarded: list[bytes], decodings: Callable[[bytes], set[bytes]]
    ) -> None:
        self._usual = _usual_names(program, folder, guarded)
        self._decodings = decodings

    def resolve(self, path: bytes) -> list[bytes]:
        """Where a path leads once `~`, globs and links are followed. It need not exist, nor be a pattern."""
        path, usual = os.path.expanduser(path), self._usual
        matches = []
        if b"*" in path or b"?" in path or b"[" in path:
            import glob

            matches = glob.glob(path)
        if len(matches) > _MOST_MATCHES:  # any of them could be a link to anywhere
            matches = list(filter(os.path.islink, matches))
        found = {os.path.realpath(match) for match in (path, *matches)}
        if any(b"%" in real for real in found):
            found = found.union(*map(self._decodings, found))
        reals = sorted(found)
        folders = (os.path.dirname(real) for real in reals)
        names = [usual[real] for real in reals if real in usual]
        names += [usual[each] for each in folders if usual.get(each, b"").endswith(b"/anchorgate")]
        return reals + [name for name in names if name not in reals]


def _usual_names(program: str, folder: bytes, guarded: list[bytes]) -> dict[bytes, bytes]:
    """Maps the real path of each of the harness's own files to the path that the policy expects.

    A variable can move their folder, and each may be a link into a repository of dotfiles.
    """
    config, ours = os.path.split(os.path.dirname(os.fsencode(program)))
    if ours != b"anchorgate":  # managed settings have one place only
        return {}
    usual, names = os.path.expanduser(b"~/" + folder), [b".", ours, *guarded]
    return {os.path.realpath(config + b"/" + name): os.path.normpath(usual + b"/" + name) for name in names}
