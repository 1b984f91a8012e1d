"""Following the raw log from a saved place, and checking each new line's link as it comes.

A place names the last line by its hash, so it is a checkpoint too: a log that was rewritten and signed again
no longer holds it.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from gateway.base.units import timestamp
from gateway.log import LogUnavailable, Record, archives, expand
from gateway.log.encoding import GENESIS, parse, sha256
from gateway.log.segments import lines_after, lines_forward, list_chains

_BATCH = 2000  # records of one chain
_LOOK_BACK = 8 * 2**20
_LAST_DAY = timedelta(days=1)


class Place(NamedTuple):
    segment: str = ""
    offset: int = 0
    hash: str = GENESIS.hash
    ts: str = ""  # of the latest record read


class Follower:
    def __init__(self, folder: Path, places: dict[str, Place]) -> None:
        self.places = places
        self.is_behind = False
        self.doubts_a_link = False  # only `verify` can tell a crash's torn line from an edit
        self.lost: str | None = None  # what we had read, and the log no longer holds
        self._folder = folder
        self._read_until: dict[str, str] = {}  # in a chain that is being read again from its start

    def recent(self) -> Iterator[Record]:
        """What came just before the saved places, without its large fields."""
        return heapq.merge(*map(self._before, self.places.values()), key=itemgetter("ts"))

    def news(self) -> Iterator[Record]:
        chains = list_chains(self._folder) if self._folder.is_dir() else {}
        self.is_behind = False
        batches = [self._after(chain, chains.get(chain, [])) for chain in {*chains, *self.places}]
        return map(self._expanded, heapq.merge(*batches, key=itemgetter("ts")))

    def _before(self, place: Place) -> Iterator[Record]:
        lines = lines_forward([self._folder / place.segment], max(0, place.offset - _LOOK_BACK))
        with suppress(OSError):  # `news` will say so
            for line in takewhile(lambda line: line.offset <= place.offset, lines):
                if record := parse(line.data):
                    yield record

    def _after(self, chain: str, segments: list[Path]) -> list[Record]:
        place = self.places.get(chain, Place())
        if place.segment and self._was_archived(place, segments):
            segments = [path for path in segments if path.name > place.segment]
            place = Place(ts=place.ts)  # its link to what is left will be doubted, and so verified
        ahead = [path for path in segments if path.name >= place.segment]
        if (lines := lines_after(ahead, place.offset, place.hash if place.segment else "")) is None:
            self.lost = f"{place.segment} no longer holds the line that was read at byte {place.offset}"
            self._read_until[chain] = self.places.pop(chain).ts
            return self._after(chain, segments)
        records, batch = [], list(islice(lines, _BATCH))
        self.is_behind |= len(batch) == _BATCH
        for line in batch:
            record = parse(line.data)
            self.doubts_a_link |= record is None or record["prev"] != place.hash
            place = Place(
                line.path.name, line.offset, sha256(line.data), record["ts"] if record else place.ts
            )
            self.places[chain] = place
            if record and record["ts"] > self._read_until.get(chain, ""):
                records.append(record)
        return records

    def _was_archived(self, place: Place, segments: list[Path]) -> bool:
        """Nothing of the last day is ever archived, so a seal cannot explain away what we have just read."""
        if self._folder / place.segment in segments or place.ts > timestamp(datetime.now(UTC) - _LAST_DAY):
            return False
        return archives.read_seal(archives.seal_path(self._folder, place.segment)) is not None

    def _expanded(self, record: Record) -> Record:
        try:
            return expand(self._folder, record)
        except (LogUnavailable, OSError):
            self.doubts_a_link = True
            return record
