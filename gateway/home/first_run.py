"""Creating what a home lacks. What is there keeps its content."""

from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from gateway.files import write_whole
from gateway.home import Home
from gateway.home.formats import refuse_newer
from gateway.home.replica import home_id, is_replica
from gateway.kill import latch
from gateway.state.database import Database


class UnsafeHome(Exception):
    pass


def init(home: Home, *, asked: bool = False) -> list[Path]:
    """Returns what was created. `asked` is for `anchorgate init` itself, not a step of another command.

    In a home that has served, a fresh latch would lift a kill, and the starter policy would drop the denies.
    """
    if home.restoring.exists():
        raise UnsafeHome(f"A restore into {home.root} did not finish. Empty the folder, and restore again.")
    refuse_newer(home)
    shared = is_replica(home)
    wanted = (
        home.root,
        home.settings,
        home.policy,
        home.log,
        home.latch,
        home.id if shared else home.database,
    )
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
            write_whole(file, files("gateway").joinpath("starter", file.name).read_bytes())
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
    if mode & 0o1000:  # the sticky bit marks a folder that everyone shares, such as /tmp
        raise UnsafeHome(f"{folder} is shared with other users. Choose a folder of the gateway's own.")
    if mode & 0o077:
        folder.chmod(0o700)
