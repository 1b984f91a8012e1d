"""Following the log from a saved place in each chain, as the indexer and the watchdog do.

The lines come from a `Source`: this home's files, or the replicas' copy (`postgres.reading.CopySource`).
A place in the files names the last line by its hash, so it is a checkpoint too: a log that was rewritten and
signed again no longer holds it.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from importlib.resources.abc import Traversable
from itertools import islice, takewhile
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from gateway.base.units import timestamp
from gateway.log import archives, blobs
from gateway.log.encoding import GENESIS, Record, parse, sha256
from gateway.log.segments import LogUnavailable, is_segment, lines_after, lines_forward, list_chains

_BATCH = 2000  # lines
_LOOK_BACK = 8 * 2**20  # bytes of one chain
_LAST_DAY = timedelta(days=1)


class Place(NamedTuple):
    """The last line that a reader has had from one chain."""

    segment: str = ""
    offset: int = 0  # In a file this is where the line starts, and in the copy it is the line's number.
    hash: str = GENESIS.hash
    ts: str = ""  # The time of the latest record so far.


class Step(NamedTuple):
    """One line of a chain, or a whole stretch of lines that cannot be read."""

    chain: str
    place: Place
    record: Record | None = None
    is_whole: bool = False  # There is a record, and its large fields were put back.
    archived: int = 0  # The step stands for this many records in an archive that is missing or damaged.


class PlaceLost(Exception):
    """The log no longer holds a line that was read from it."""


class Source(Protocol):
    def chains(self) -> Collection[str]: ...

    def after(self, chain: str, place: Place) -> Iterator[Step]:
        """Yield what follows the place. If the place is gone, raise PlaceLost instead of the first step."""

    def before(self, chain: str, place: Place) -> Iterator[Record]:
        """Yield the last few thousand records up to the place, without their large fields."""


def steps_after(source: Source, places: Mapping[str, Place]) -> Iterator[Step]:
    """Return what is new in all chains, in time order. The first step may raise PlaceLost."""
    chains = sorted({*source.chains(), *places})
    return _in_time_order(source.after(chain, places.get(chain, Place())) for chain in chains)


def _in_time_order(chains: Iterable[Iterator[Step]]) -> Iterator[Step]:
    return heapq.merge(*chains, key=attrgetter("place.ts"))


class Follower:
    """Reads a source batch by batch, checks the link of each new line, and goes on after any damage."""

    def __init__(self, places: dict[str, Place]) -> None:
        self.places = places
        self.is_behind = False
        self.doubts_a_link = False  # Only `verify` can tell a crash's torn line from an edit.
        self.lost: str | None = None  # This says what we had read, and the log no longer holds.
        self._read_until: dict[str, str] = {}  # for each chain that is being read again from its start

    def recent(self, source: Source) -> Iterator[Record]:
        """Return what came just before the saved places, in time order."""
        return heapq.merge(*(source.before(*each) for each in self.places.items()), key=itemgetter("ts"))

    def news(self, source: Source) -> Iterator[Record]:
        """Yield one batch of new records, in time order."""
        self.is_behind = False
        chains = sorted({*source.chains(), *self.places})
        steps = _in_time_order(self._after(source, chain) for chain in chains)
        for count, (chain, place, record, is_whole, _) in enumerate(islice(steps, _BATCH), 1):
            is_linked = record is not None and record["prev"] == self.places.get(chain, Place()).hash
            self.doubts_a_link |= not (is_linked and is_whole)
            self.places[chain], self.is_behind = place, count == _BATCH
            if record and record["ts"] > self._read_until.get(chain, ""):
                yield record

    def _after(self, source: Source, chain: str) -> Iterator[Step]:
        try:
            yield from source.after(chain, self.places.get(chain, Place()))
        except PlaceLost as error:
            self.lost, self._read_until[chain] = str(error), self.places.pop(chain).ts
            yield from source.after(chain, Place())


class FileSource:
    """A home's log folder. Archived segments are passed over, unless `archived_in` says where they are."""

    def __init__(self, folder: Path, archived_in: Path | None = None) -> None:
        self._folder = folder
        self._archived_in = archived_in

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        if not self._folder.is_dir():
            return {}
        return archives.list_stretches(self._folder) if self._archived_in else list_chains(self._folder)

    def chains(self) -> Collection[str]:
        return self._files.keys()

    def after(self, chain: str, place: Place) -> Iterator[Step]:
        start = Path(place.segment).stem
        ahead = [path for path in self._files.get(chain, []) if path.stem >= start]
        if start and not (ahead and ahead[0].stem == start) and not self._was_archived(place):
            raise _lost(place)
        for path in ahead:
            read = _lines(chain, place, self._folder, path.name)
            for step in read if is_segment(path) else self._archived(chain, place, path):
                place = step.place
                yield step

    def before(self, chain: str, place: Place) -> Iterator[Record]:
        lines = lines_forward([self._folder / place.segment], max(0, place.offset - _LOOK_BACK))
        with suppress(OSError):  # `after` will report it.
            for line in takewhile(lambda line: line.offset <= place.offset, lines):
                if record := parse(line.data):
                    yield record

    def _archived(self, chain: str, place: Place, seal_file: Path) -> Iterator[Step]:
        seal = archives.read_seal(seal_file)
        if self._archived_in and seal and seal.hash != place.hash:
            try:
                with archives.opened(self._archived_in / seal.archive, seal) as folder:
                    yield from _lines(chain, place, folder, seal.segment)
            except LogUnavailable:
                yield Step(chain, Place(seal.segment, 0, seal.hash, place.ts), archived=seal.records)

    def _was_archived(self, place: Place) -> bool:
        """Nothing of the last day is ever archived, so a seal cannot explain away what we have just read."""
        is_old = place.ts <= timestamp(datetime.now(UTC) - _LAST_DAY)
        return is_old and archives.read_seal(archives.seal_path(self._folder, place.segment)) is not None


def _lines(chain: str, place: Place, folder: Traversable, segment: str) -> Iterator[Step]:
    offset, last_hash = (place.offset, place.hash) if place.segment == segment else (0, "")
    if (lines := lines_after([cast(Path, folder / segment)], offset, last_hash)) is None:
        raise _lost(place)
    for _, offset, data, _ in lines:
        record = parse(data)
        place = Place(segment, offset, sha256(data), record["ts"] if record else place.ts)
        is_whole = record is not None and "blobs" not in record
        if record and not is_whole:
            with suppress(LogUnavailable, OSError):
                record, is_whole = blobs.expand(folder, record), True
        yield Step(chain, place, record, is_whole)


def _lost(place: Place) -> PlaceLost:
    return PlaceLost(f"{place.segment} no longer holds the line that was read at byte {place.offset}")
