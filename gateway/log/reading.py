"""Reading records back. Readers pass over torn lines and leave all checking to `verification`."""

import heapq
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain as concat
from itertools import islice, takewhile
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from gateway.log.archives import Seal
from gateway.log.encoding import Record, parse, sha256
from gateway.log.folder import LogFolder, Segment
from gateway.log.follow import FileSource, Follower, Place
from gateway.log.segments import Line, LogUnavailable

_TIME = itemgetter("ts")
_NEVER = "~"  # This sorts after every time.
_BLOCK = 2**20
_MARKED_BYTES = 512


class Period(NamedTuple):
    records: Iterator[Record]
    unseen: list[Seal]  # These archives reach into the period, but were not found.


def read_records(folder: Path, *, chain: str | None = None) -> Iterator[Record]:
    """Every record that can be found, or one chain's. Chains are merged by time, and each keeps its order."""
    log = LogFolder(folder)
    chains = (filter(Segment.file, log.segments(name)) for name in log.chains() if chain in (None, name))
    return heapq.merge(*(concat.from_iterable(map(Segment.records, each)) for each in chains), key=_TIME)


def read_period(
    folder: Path, moved_to: Sequence[Path], since: str | None = None, until: str | None = None
) -> Period:
    """The records of a period, with their large fields put back where that is possible.

    A damaged archive raises LogUnavailable. Only `verify` asks whether a seal's key is trusted.
    """
    log, since, until = LogFolder(folder, moved_to), since or "", until or _NEVER
    unseen = []

    def is_to_be_read(segment: Segment) -> bool:
        if not segment.is_archived() or (seal := segment.seal()) is None:
            return segment.file() is not None
        if seal.since >= until or seal.until < since:
            return False
        if not (is_found := segment.archive() is not None):
            unseen.append(seal)
        return is_found

    def read(segments: list[Segment]) -> Iterator[Record]:
        for segment in segments:
            yield from (segment.expanded(each) for each in segment.records() if since <= each["ts"] < until)

    chains = [read([*filter(is_to_be_read, log.segments(chain))]) for chain in log.chains()]
    return Period(heapq.merge(*chains, key=_TIME), unseen)


def read_tail(folder: Path, chain: str, max_bytes: int) -> list[Record]:
    """The records in the last `max_bytes` of a chain, oldest first."""

    def fits(line: Line) -> bool:
        nonlocal max_bytes
        max_bytes -= line.end - line.offset
        return max_bytes >= 0

    return list(_records(takewhile(fits, _lines_backward(LogFolder(folder).segments(chain)))))[::-1]


def tail(
    folder: Path,
    count: int,
    *,
    follow: bool = False,
    poll_seconds: float = 0.2,
    on_gap: Callable[[LogUnavailable], object] | None = None,
) -> Iterator[Record]:
    """The last `count` records of all chains; with `follow`, then each new one as it comes.

    `on_gap` is told of an archive that may have had some of the last records, and cannot be read.
    """
    log, places, recent = LogFolder(folder), {}, []
    gaps: list[tuple[Segment, LogUnavailable]] = []
    for chain in log.chains():
        lines = (line for line in _lines_backward(log.segments(chain), gaps) if line.ended)
        if last := next(lines, None):
            records = list(islice(_records(concat([last], lines)), count or 1))
            ts = records[0]["ts"] if records else ""
            places[chain] = Place(last.path.name, last.offset, sha256(last.data), ts)
            recent.append(records[::-1])
    merged = list(heapq.merge(*recent, key=_TIME))
    shown = merged[max(0, len(merged) - count) :]
    oldest = shown[0]["ts"] if len(shown) == count > 0 else ""
    for segment, error in gaps:
        if on_gap and count and not ((seal := segment.seal()) and seal.until < oldest):
            on_gap(error)
    yield from shown

    follower = Follower(places)
    while follow:
        time.sleep(0 if follower.is_behind else poll_seconds)
        yield from follower.news(FileSource(folder, expands=False))


def without_copy(record: Record) -> Record:
    """A call that passes a hook and then the MCP door is recorded at both. This reads the two as one.

    What remains is the hook's `call` and the MCP door's `result`, under the hook's id.
    The other two records come back empty, as do those of a read that the gateway made for a card.
    """
    is_a_copy = record.get("kind") == "call" and "copy_of" in record
    if is_a_copy or "forwarded_as" in record or "fetched_for" in record:
        return {}
    return {**record, "call": record["copy_of"]} if "copy_of" in record else record


def _lines_backward(
    segments: list[Segment], gaps: list[tuple[Segment, LogUnavailable]] | None = None
) -> Iterator[Line]:
    """The lines end at an archive that cannot be read, which is added to `gaps`."""
    for segment in reversed(segments):
        try:
            yield from segment.lines_backward()
        except LogUnavailable as error:
            if gaps is not None:
                gaps.append((segment, error))
            return


def _records(lines: Iterable[Line]) -> Iterator[Record]:
    return (record for line in lines if line.ended and (record := parse(line.data)))


@dataclass
class Cursor:
    """How far a chain has been read."""

    seq: int = 0  # Reading goes on in the segment that holds this record.
    offset: int = 0
    mark: str = ""  # The hash of the bytes before `offset`. If they change, the chain is read again.
    has_gaps: bool = False  # An archive was gone or damaged, so some records were not seen.


@dataclass(frozen=True)
class Sifter:
    """Finds a few records in a long chain, archives included, without parsing the other lines."""

    folder: Path

    def chains(self) -> Collection[str]:
        return LogFolder(self.folder).chains()

    def sift(
        self, chain: str, cursor: Cursor, wanted: re.Pattern[bytes], *, expand: bool = False
    ) -> Iterator[Record]:
        """The records after `cursor` whose lines match. The cursor moves along. Raises OSError.

        With `expand`, their large fields are put back where that is possible.
        """
        segments = LogFolder(self.folder).segments(chain)
        start = max((segment.first for segment in segments if segment.first <= cursor.seq), default=0)
        for segment in (segment for segment in segments if segment.first >= start):
            if segment.first != cursor.seq:
                cursor.seq, cursor.offset, cursor.mark = segment.first, 0, ""
            try:
                with segment.open() as file:
                    for record in _matching(file, cursor, wanted):
                        yield segment.expanded(record) if expand else record
            except LogUnavailable:
                cursor.has_gaps = True


def _matching(file: IO[bytes], cursor: Cursor, wanted: re.Pattern[bytes]) -> Iterator[Record]:
    file.seek(max(0, cursor.offset - _MARKED_BYTES))
    before = file.read(min(cursor.offset, _MARKED_BYTES))
    if cursor.offset and sha256(before) != cursor.mark:
        cursor.offset, before = file.seek(0), b""
    while block := file.read(_BLOCK):
        block += file.readline()
        whole, position = block.rfind(b"\n") + 1, 0
        while found := wanted.search(block, position, whole):
            start, position = block.rfind(b"\n", 0, found.start()) + 1, block.index(b"\n", found.end())
            if record := parse(block[start:position]):
                yield record
        before = (before + block[max(0, whole - _MARKED_BYTES) : whole])[-_MARKED_BYTES:]
        cursor.offset, cursor.mark = cursor.offset + whole, sha256(before)
        if whole < len(block):  # The last line is torn, or is being written right now.
            return
