"""Getting a home ready: refusing one that cannot be used safely, and creating the files that it lacks."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from gateway.base import latch
from gateway.base.console import ExplainedError
from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.log import encoding
from gateway.state.database import Database
from gateway.state.home.replica import home_id, is_replica

_LATCH_VERSION = 1
_WATCHDOG_VERSION = 1


class UnsafeHome(ExplainedError):
    """The home is in a state that it would be unsafe to start from, or a later release has written it."""


def init(home: Home, *, asked: bool = False) -> list[Path]:
    """Create what the home lacks, and return it. `asked` is for `anchorgate init` itself.

    A home that has served gets no fresh latch, which would lift a kill. It gets the starter policy, which
    lacks its denies, only when `asked`.
    """
    if home.restoring.exists():
        raise UnsafeHome(f"A restore into {home.root} did not finish. Empty the folder, and restore again.")
    refuse_newer(home)
    shared = is_replica(home)
    state = home.id if shared else home.database
    wanted = (home.root, home.settings, home.policy, home.log, home.latch, state)
    missing = [path for path in wanted if not path.exists()]
    if any(home.log.glob("gateway-*.jsonl")):
        missing = [path for path in missing if path != home.latch]
        if home.policy in missing and not asked:
            raise UnsafeHome(f"{home.policy} is gone. Put it back, or start afresh with `anchorgate init`.")
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(home.root)
    home.log.mkdir(mode=0o700, exist_ok=True)
    for file in (home.settings, home.policy):
        if file in missing:
            write_whole(file, files(__package__).joinpath("starter", file.name).read_bytes())
    if home.latch in missing:
        latch.allocate(home.latch)
    if shared:
        home_id(home)
    else:
        for file in home.root.glob(f"{home.database.name}*"):  # A copy that was put back may have any mode.
            with suppress(FileNotFoundError):
                if file.is_file() and file.stat().st_mode & 0o077:
                    file.chmod(0o600)
        Database(home.database).close()
    return missing


def make_private(folder: Path) -> None:
    mode = folder.stat().st_mode
    if mode & 0o1000:  # The sticky bit marks a folder that everyone shares, such as /tmp.
        raise UnsafeHome(f"{folder} is shared with other users. Choose a folder of the gateway's own.")
    if mode & 0o077:
        folder.chmod(0o700)


def refuse_newer(home: Home) -> None:
    """Refuse files of a later release, which would otherwise be taken for damaged and be written over.

    A file that has no `v` is of version 1. The database, the policy and the index check their own versions.
    """
    for file, content, known in _stored(home):
        match content:
            case {"v": int(version)} if version > known:
                raise UnsafeHome(
                    f"{file} was written by a newer Anchorgate: its format is version {version}, and this "
                    f"release reads {known}. Nothing was changed. Upgrade, or restore a backup."
                )


def _stored(home: Home) -> Iterator[tuple[Path, object, int]]:
    """A file that is missing or unreadable is left for its own reader to report."""
    versions = dict.fromkeys(home.log.glob("*.head"), encoding.VERSION)
    versions[home.watch / "state.json"] = _WATCHDOG_VERSION
    for file, known in versions.items():
        with suppress(OSError):
            yield file, encoding.parse_object(file.read_bytes()), known
    with suppress(OSError):
        yield home.latch, latch.read_latch_file(home.latch), _LATCH_VERSION
