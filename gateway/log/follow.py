"""Following the log from a saved place in each chain, as the indexer and the watchdog do.

The lines come from a `Source`: this home's files, or the replicas' copy (`postgres.reading.CopySource`).
A place in the files names the last line by its hash, so it is a checkpoint too: a log that was rewritten and
signed again no longer holds it.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice, takewhile
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from gateway.base.units import timestamp
from gateway.log.archives import Seal
from gateway.log.encoding import GENESIS, Record, parse, sha256
from gateway.log.folder import LogFolder, Segment
from gateway.log.segments import Line, LogUnavailable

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
    """A home's log folder with its archives. Unless it `expands`, records keep their `blobs`."""

    def __init__(self, folder: Path, *, expands: bool = True) -> None:
        self._folder = folder
        self._expands = expands

    @cached_property
    def _log(self) -> LogFolder | None:
        return LogFolder(self._folder) if self._folder.is_dir() else None

    def chains(self) -> Collection[str]:
        return self._log.chains() if self._log else ()

    def after(self, chain: str, place: Place) -> Iterator[Step]:
        ts = place.ts
        for segment, found in lines_after(self._segments(chain, place), place):
            if isinstance(found, Seal):
                yield Step(chain, Place(found.segment, 0, found.hash, ts), archived=found.records)
                continue
            if record := parse(found.data):
                ts = record["ts"]
                if "blobs" in record and self._expands:
                    record = segment.expanded(record)
            is_whole = record is not None and "blobs" not in record
            yield Step(chain, Place(segment.name, found.offset, sha256(found.data), ts), record, is_whole)

    def before(self, chain: str, place: Place) -> Iterator[Record]:
        with suppress(OSError, LogUnavailable):  # `after` will report it.
            if self._log and place.segment:
                lines = self._log.segment(place.segment).lines(max(0, place.offset - _LOOK_BACK))
                for line in takewhile(lambda line: line.offset <= place.offset, lines):
                    if record := parse(line.data):
                        yield record

    def _segments(self, chain: str, place: Place) -> list[Segment]:
        return self._log.segments(chain, place.segment) if self._log else []


def lines_after(segments: Sequence[Segment], place: Place) -> Iterator[tuple[Segment, Line | Seal]]:
    """Yield the whole lines after the place, or else raise PlaceLost. `segments` begin with the place's own.

    A seal stands for what is left of a segment whose archive is gone or damaged.
    """
    if place.segment:
        if not segments or segments[0].name != place.segment:
            raise _lost(place)
        yield from _rest_of(segments[0], place)
    for segment in segments[bool(place.segment) :]:
        try:
            yield from ((segment, line) for line in segment.lines() if line.ended)
        except LogUnavailable:
            if seal := segment.seal():
                yield segment, seal


def _rest_of(segment: Segment, place: Place) -> Iterator[tuple[Segment, Line | Seal]]:
    if segment.is_archived() and (seal := _seal_over(segment, place)) and seal.hash == place.hash:
        return
    try:
        lines = segment.lines(place.offset)
        if (last := next(lines, None)) is None or sha256(last.data) != place.hash:
            raise _lost(place)
        yield from ((segment, line) for line in lines if line.ended)
    except LogUnavailable:
        if (seal := _seal_over(segment, place)) is None:
            raise _lost(place) from None
        yield segment, seal


def _seal_over(segment: Segment, place: Place) -> Seal | None:
    """Nothing of the last day is ever archived, so a seal cannot explain away what we have just read."""
    return segment.seal() if place.ts <= timestamp(datetime.now(UTC) - _LAST_DAY) else None


def _lost(place: Place) -> PlaceLost:
    return PlaceLost(f"{place.segment} no longer holds the line that was read at byte {place.offset}")
