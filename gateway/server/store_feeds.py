"""Following the transcript stores of connected harnesses: a child process of `serve` for each.

The agent's own feed is started by its plugin, so with the plugin off nothing would tell of the calls that
then run. This one needs no help from the agent's side. It sends to the agents' listener, as that feed does.

The agent can search what is sent, and can plant links in its folder. So a store is read only within that
folder, and root reads it with the rights of the agent's account wherever that can reach it.
"""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

from gateway.base.home import Home
from gateway.base.liveness import report_progress
from gateway.diagnosis.provenance.feed_program import Refused, Sender, Sources
from gateway.harnesses.settings_files import as_owner_of
from gateway.server.children import Child, OptionalChild

logger = logging.getLogger("gateway.transcripts")

_AFTER_A_REFUSAL = 30  # seconds
# These are imported on first use, when the agent's account may be unable to read our Python's files.
_NEEDED_LATER = ("sqlite3", "encodings.idna")


class StoreReaders:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._children: dict[Path, OptionalChild] = {}

    def refresh(self) -> None:
        """A child is started, replaced or ended as `connect` writes or removes its file."""
        for file in {*self._home.feeds.glob("[!.]*"), *self._children}:
            self._children.setdefault(file, OptionalChild()).keep(self._reader(file))

    def close(self) -> None:
        for child in self._children.values():
            child.close()

    def _reader(self, file: Path) -> Child | None:
        try:
            written = str(file.stat().st_mtime_ns)
        except OSError:
            return None
        url = self._home.announced("agent")
        return Child("transcript reader", __name__, [url, str(file), written], niceness=10) if url else None


def main(url: str, file: Path) -> None:
    token, _, rest = file.read_text(encoding="utf-8").partition("\n")
    sources = Sources(rest)
    complain = cache(logger.warning)  # Each is told once.
    for module in _NEEDED_LATER:
        import_module(module)
    with _confined(sources.folder) as folder:
        sender = Sender(url, token, complain, sources.stores, confined_to=folder, is_live=True)
        while True:
            try:
                sender.follow(sources.files, _goes_on)
            except Refused as error:
                complain(f"The transcripts in {sources.folder} are not being read: {error}")
                time.sleep(_AFTER_A_REFUSAL)


@contextmanager
def _confined(folder: Path) -> Iterator[Path]:
    """Takes on the agent's account if we are root. Yields the folder out of which no link may lead."""
    way = (*reversed(folder.parents), folder)
    home = next((each for each in way if os.path.lexists(each) and each.lstat().st_uid != 0), folder)
    with as_owner_of(Path(folder.anchor), folder / "*"):
        if os.access(home.parent, os.X_OK, effective_ids=True):
            yield folder
            return
    # Only root can reach it by this path, as with a container's volume. The agent cannot replace its top.
    yield home


def _goes_on() -> bool:
    report_progress()
    return True


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
