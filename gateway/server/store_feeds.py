"""Following the transcript stores of connected harnesses: a child process of `serve`, if there are any.

The agent's own feed is started by its plugin, so with the plugin off nothing would tell of the calls that
then run. This one needs no help from the agent's side. It sends to the agents' listener, as that feed does.
"""

import logging
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gateway.base.background import submit
from gateway.base.liveness import report_progress
from gateway.server.children import Child

if TYPE_CHECKING:
    from gateway.server.parts import Parts

logger = logging.getLogger("gateway.transcripts")


def store_feeds(parts: "Parts") -> Child | None:
    """The arguments change whenever `connect` writes or removes a file, and the child is then replaced."""
    try:
        files = sorted(each for each in parts.home.feeds.iterdir() if not each.name.startswith("."))
        written = [f"{file.stat().st_mtime_ns}:{file}" for file in files]
    except OSError:
        return None
    url = parts.home.announced("agent") if written else None
    return Child("transcript reader", __name__, [url, *written], niceness=10) if url else None


def _follow(url: str, file: Path) -> None:
    from gateway.diagnosis.provenance.feed_program import Refused, Sender, Sources
    from gateway.harnesses.stores import is_database

    token, _, rest = file.read_text(encoding="utf-8").partition("\n")
    sources = Sources(rest)
    complain = cache(logger.warning)  # Each is told once.

    def stores() -> Iterator[Path]:
        """A link that the agent has planted must not lead us to what it cannot read itself."""
        for each in sources.files():
            with suppress(OSError):
                if each.resolve().is_relative_to(sources.folder.resolve()) and is_database(each):
                    yield each

    try:
        Sender(url, token, complain, sources.stores, only_stores=True, is_live=True).follow(stores)
    except Refused as error:
        logger.warning("The transcripts in %s are no longer read: %s", sources.folder, error)


def main(url: str, *written: str) -> None:
    feeds = [submit("feed", partial(_follow, url, Path(each.partition(":")[2]))) for each in written]
    while True:
        for ended in filter(Future.done, feeds):
            ended.result()  # A fault ends this process, which is then started again.
        report_progress()
        time.sleep(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
