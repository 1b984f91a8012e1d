"""Reading records back. Readers pass over torn lines and leave all checking to `verification`."""

import heapq
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from itertools import chain as concat
from itertools import islice, takewhile
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from gateway.log import archives, blobs
from gateway.log.encoding import Record, parse, sha256
from gateway.log.segments import (
    Line,
    LogUnavailable,
    first_seq,
    is_segment,
    lines_backward,
    lines_forward,
    list_chains,
)

_TIME = itemgetter("ts")
_NEVER = "~"  # This sorts after every time.
_BLOCK = 2**20
_MARKED_BYTES = 512


class Period(NamedTuple):
    records: Iterator[Record]
    unseen: list[archives.Seal]  # These archives reach into the period, but were not found.


def read_records(folder: Path, *, chain: str | None = None) -> Iterator[Record]:
    """Every record, or one chain's. Chains are merged by time, and each keeps its own order."""
    chains = [segments for name, segments in list_chains(folder).items() if chain in (None, name)]
    return heapq.merge(*(_records(lines_forward(segments)) for segments in chains), key=_TIME)


def read_period(
    folder: Path, archived_in: Sequence[Path], since: str | None = None, until: str | None = None
) -> Period:
    """Like `read_records`, but it also reads the archives that reach into this period, if they are found.

    Their records come with their large fields put back, and a damaged one raises LogUnavailable.
    Only `verify` asks whether a seal's key is trusted.
    """
    since, until = since or "", until or _NEVER
    chains, unseen = [], []
    for paths in archives.list_stretches(folder).values():
        stretches = []
        for path in paths:
            if is_segment(path):
                stretches.append(_records(lines_forward([path])))
            elif (seal := archives.read_seal(path)) and seal.since < until and seal.until >= since:
                if file := archives.find(seal, archived_in):
                    stretches.append(archives.records(file, seal))
                else:
                    unseen.append(seal)
        chains.append(concat(*stretches))
    return Period((each for each in heapq.merge(*chains, key=_TIME) if since <= each["ts"] < until), unseen)


def read_tail(folder: Path, chain: str, max_bytes: int) -> list[Record]:
    """The records in the last `max_bytes` of a chain, oldest first."""

    def fits(line: Line) -> bool:
        nonlocal max_bytes
        max_bytes -= line.end - line.offset
        return max_bytes >= 0

    lines = lines_backward(list_chains(folder).get(chain, []))
    return list(_records(takewhile(fits, lines)))[::-1]


def tail(folder: Path, count: int, *, follow: bool = False, poll_seconds: float = 0.2) -> Iterator[Record]:
    """The last `count` records of all chains; with `follow`, then each new one as it comes."""
    seen: dict[str, Line] = {}
    recent = []
    for chain, segments in list_chains(folder).items():
        lines = (line for line in lines_backward(segments) if line.ended)
        if last := next(lines, None):
            seen[chain] = last
            recent.append([*_records([last]), *islice(_records(lines), count)][::-1])
    merged = list(heapq.merge(*recent, key=_TIME))
    yield from merged[max(0, len(merged) - count) :]

    while follow:
        time.sleep(poll_seconds)
        news = (_records(_new_lines(*item, seen)) for item in list_chains(folder).items())
        yield from heapq.merge(*news, key=_TIME)


def without_copy(record: Record) -> Record:
    """A call that passes a hook and then the MCP door is recorded at both. This reads the two as one.

    What remains is the hook's `call` and the MCP door's `result`, under the hook's id.
    The other two records come back empty, as do those of a read that the gateway made for a card.
    """
    is_a_copy = record.get("kind") == "call" and "copy_of" in record
    if is_a_copy or "forwarded_as" in record or "fetched_for" in record:
        return {}
    return {**record, "call": record["copy_of"]} if "copy_of" in record else record


def _new_lines(chain: str, segments: list[Path], seen: dict[str, Line]) -> Iterator[Line]:
    offset = 0
    if last := seen.get(chain):
        segments = [path for path in segments if path >= last.path]
        offset = last.end if last.path in segments else 0
    for line in lines_forward(segments, offset):
        if line.ended:
            seen[chain] = line
            yield line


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
    archived_in: Sequence[Path]

    def chains(self) -> list[str]:
        return sorted(archives.list_stretches(self.folder))

    def sift(
        self, chain: str, cursor: Cursor, wanted: re.Pattern[bytes], *, expand: bool = False
    ) -> Iterator[Record]:
        """The records after `cursor` whose lines match. The cursor moves along. Raises OSError.

        With `expand`, their large fields are put back where that is possible.
        """
        stretches = archives.list_stretches(self.folder).get(chain, [])
        start = max((first_seq(path) for path in stretches if first_seq(path) <= cursor.seq), default=0)
        for path in (path for path in stretches if first_seq(path) >= start):
            if first_seq(path) != cursor.seq:
                cursor.seq, cursor.offset, cursor.mark = first_seq(path), 0, ""
            try:
                with self._opened(path) as (folder, file):
                    for record in _matching(file, cursor, wanted):
                        with suppress(LogUnavailable):
                            record = blobs.expand(folder, record) if expand else record
                        yield record
            except LogUnavailable:
                cursor.has_gaps = True

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[Traversable, IO[bytes]]]:
        if is_segment(path):
            with path.open("rb") as file:
                yield self.folder, file
        elif (seal := archives.read_seal(path)) and (archive := archives.find(seal, self.archived_in)):
            with archives.opened(archive, seal) as folder, (folder / seal.segment).open("rb") as member:
                yield folder, member
        else:
            raise LogUnavailable(f"the archive of {path.name} is gone")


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
