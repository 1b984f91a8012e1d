"""Which files exist inside a sandbox, as arguments for bubblewrap.

The root is empty but for the system's programs and settings, and the paths that are named. Each keeps its
usual place, so the policy, the harness's transcripts and the operator all mean the same file by one name.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.paths import installation, is_within, trace

_SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store", "sys/devices/system/cpu")
)
_ETC = Path("/etc")
# /etc is a folder of links to this, so that files can be added. At the same depth, relative links still work.
_HOST_ETC = Path("/.etc")
_KERNEL = tuple(map(Path, ("/proc", "/dev", "/sys")))
_SCRATCH = tuple(map(Path, ("/tmp", "/var/tmp", "/run")))

Arguments = tuple[str | Path, ...]


@dataclass(frozen=True)
class Layout:
    home: Path  # The user's. Inside it is an empty folder that ends with the sandbox.
    write: Sequence[Path]
    read: Sequence[Path]  # One of these stays read-only within a folder that can be written.
    added: Mapping[Path, bytes] = field(default_factory=dict)  # Read-only, in /etc or in place of a file.
    scratch: Sequence[Path] = ()  # Folders that are empty inside, and end with the sandbox.
    programs: Sequence[Path] = ()  # The links on the way to each are there, and it must be too.
    secret: Sequence[Path] = ()  # Never there, whatever else is named.
    guarded: Sequence[Path] = ()  # No sandbox starts that could write these.
    written_before: Sequence[Path] = ()  # Where other sandboxes can write.

    @cached_property
    def untrusted(self) -> list[Path]:
        return [each.resolve() for each in (*self.write, *self.written_before)]

    def arguments(self, descriptor_of: Callable[[bytes], int]) -> list[str]:
        """`descriptor_of` makes a file that bubblewrap inherits. Raises CannotConfine."""
        self.check()
        scratch = (*_SCRATCH, *(trace(each)[0] for each in (self.home, *self.scratch)))
        mounts: dict[Path, Arguments] = {each: ("--tmpfs", each) for each in scratch}
        mounts |= {
            each: ("--bind" if writable else "--ro-bind", each, each)
            for each, writable in self._binds.items()
        }
        mounts |= self._masks()
        for file, content in self.added.items():
            place = file if file.is_relative_to(_ETC) else file.resolve()
            mounts[place] = ("--ro-bind-data", str(descriptor_of(content)), place)
        for link in self._links:
            if not is_within(link, [_ETC, *self._binds]):
                mounts[link] = ("--symlink", link.readlink(), link)
        steps: list[Arguments] = [("--proc", "/proc"), ("--dev", "/dev"), ("--ro-bind", _ETC, _HOST_ETC)]
        steps += self._links_in(_ETC)
        steps += (mounts[place] for place in sorted(mounts))  # A folder sorts before what is in it.
        return [str(word) for step in (*steps, ("--remount-ro", "/")) for word in step]

    def verify(self, root: Path) -> None:
        """Look at the finished sandbox: another one could have swapped a link in while it was being made."""
        for path in self._binds.keys() - {file.resolve() for file in self.added}:
            descriptor = os.open(path, os.O_PATH)
            try:
                is_itself = Path(f"/proc/self/fd/{descriptor}").readlink() == path
                inside = (root / path.relative_to("/")).lstat()
                if not (is_itself and os.path.samestat(os.fstat(descriptor), inside)):
                    raise CannotConfine(f"{path} changed while the sandbox was being made. Try again.")
            finally:
                os.close(descriptor)

    def covers(self) -> list[Path]:
        """The mounts that keep the agent from a part of one of the host's folders.

        The kernel takes such a mount away if a program outside replaces or removes what it covers.
        """
        read_only = (each for each, writable in self._binds.items() if not writable)
        places = (*read_only, *dict(self._masks()))
        return [each for each in places if is_within(each.parent, [_HOST_ETC, *self._binds])]

    @cached_property
    def _named(self) -> dict[Path, tuple[Path, list[Path]]]:
        return {each: trace(each) for each in (*filter(Path.exists, _SYSTEM), *self.read, *self.write)}

    @cached_property
    def _links(self) -> list[Path]:
        ways = (*map(trace, (self.home, *self.programs)), *self._named.values())
        return [link for _, links in ways for link in links]

    @cached_property
    def _binds(self) -> dict[Path, bool]:
        """Each real path that is mounted, and whether it can be written."""
        binds = {self._named[each][0]: True for each in self.write}
        for real in sorted(real for real, _ in self._named.values()):
            around = [folder for folder in binds if real.is_relative_to(folder)]
            if not real.is_relative_to(_ETC) and (not around or binds[max(around)]):
                binds.setdefault(real, False)
                if around:  # A folder on the way could be renamed and made anew, unless it is a mount too.
                    binds |= {each: True for each in real.parents if each.is_relative_to(max(around))}
        return binds

    def check(self) -> None:
        """Raises CannotConfine if what is named would undo the sandbox."""
        home, secret = self.home.resolve(), [each.resolve() for each in self.secret]
        for path, (real, links) in (*self._named.items(), *((each, trace(each)) for each in self.scratch)):
            if planted := [link for link in links if is_within(link, self.untrusted)]:
                raise CannotConfine(
                    f"{planted[0]} is a link in a folder that an agent can write, so it could lead "
                    "anywhere. Put the file or folder itself in its place, or name that instead."
                )
            if not real.exists():
                raise CannotConfine(f"There is no {path}, which the sandbox is to have.")
            if (
                home.is_relative_to(real)
                or real in _SCRATCH
                or (path not in _SYSTEM and is_within(real, _KERNEL))
            ):
                raise CannotConfine(
                    f"The sandbox cannot have all of {path}. Name a folder of your own within it."
                )
            if is_within(real, secret):
                raise CannotConfine(f"The sandbox cannot have {path}, which belongs to the gateway.")
        for program in self.programs:
            if not is_within(real := trace(program)[0], [_ETC, *self._binds]):
                raise CannotConfine(
                    f"The command needs {real}, but a file that an agent can write says so. If that is "
                    f"right, add {installation(real)} to `read`, under `sandboxes` in gateway.yaml."
                )
        writable = [self._named[each][0] for each in self.write]
        for kept in (_ETC, *self.secret, *self.guarded):
            real, links = trace(kept)
            for folder in writable:
                if folder.is_relative_to(_ETC) or any(each.is_relative_to(folder) for each in (real, *links)):
                    raise CannotConfine(
                        f"An agent that can write {folder} could change {kept}, which guards it. "
                        "Keep the two apart."
                    )

    def _masks(self) -> Iterator[tuple[Path, Arguments]]:
        secret = [each.resolve() for each in self.secret if os.path.exists(each)]  # noqa: PTH110
        for real in secret:
            if is_within(real, [_ETC, *self._binds]) and not is_within(real.parent, secret):
                place = _inside(real)
                yield place, ("--tmpfs", place) if real.is_dir() else ("--ro-bind", os.devnull, place)

    def _links_in(self, folder: Path) -> Iterator[Arguments]:
        yield "--dir", folder
        leading = {parent for file in self.added for parent in file.parents if parent.parent == folder}
        for entry in {*leading, *(folder.iterdir() if folder.is_dir() else ())} - self.added.keys():
            if entry in leading:
                yield from self._links_in(entry)
            else:
                yield "--symlink", entry.readlink() if entry.is_symlink() else _inside(entry), entry


def _inside(path: Path) -> Path:
    return _HOST_ETC / path.relative_to(_ETC) if path.is_relative_to(_ETC) else path
