"""The log as its readers see it: each chain's segments, wherever their bytes are.

Archiving changes neither a segment's name nor the offsets of its lines, and it removes a file only once the
archive has it. So a reader needs no lock. It looks for each file when it opens it, first in the log folder
and then in the archive.
"""

import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from gateway.log import archives, blobs
from gateway.log.encoding import Record, parse
from gateway.log.segments import Line, LogUnavailable, backward, first_seq, forward, is_segment, segment_names

# Each step back unpacks the segment from its start, so the steps are long.
_PACKED_BLOCK = 8 * 2**20


@dataclass
class Segment:
    """Reading it raises LogUnavailable if its archive is gone or damaged. It is read by one at a time."""

    path: Path  # Where it is until it is archived.
    archived_in: tuple[Path, ...]
    _archive: zipfile.ZipFile | None = field(default=None, init=False)

    @cached_property
    def name(self) -> str:
        return self.path.name

    @property
    def first(self) -> int:
        return first_seq(self.path)

    def is_archived(self) -> bool:
        return not self.path.exists()

    def seal(self) -> archives.Seal | None:
        return archives.read_seal(archives.seal_path(self.path.parent, self.name))

    def archive(self) -> Path | None:
        files = (place / archives.archive_name(self.name) for place in self.archived_in)
        return next(filter(Path.exists, files), None)

    def file(self) -> Path | None:
        """The file that holds it now."""
        return self.archive() if self.is_archived() else self.path

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            pass
        else:
            with file:
                yield file
            return
        try:
            with self._unpacking() as self._archive, self._archive.open(self.name) as member:
                yield member
        finally:
            self._archive = None

    def lines(self, offset: int = 0) -> Iterator[Line]:
        with self.open() as file:
            yield from forward(file, self.path, offset)

    def lines_backward(self) -> Iterator[Line]:
        with self.open() as file:
            yield from (
                backward(file, self.path, _PACKED_BLOCK) if self._archive else backward(file, self.path)
            )

    def records(self) -> Iterator[Record]:
        """Torn lines are passed over."""
        return (record for line in self.lines() if line.ended and (record := parse(line.data)))

    def blob(self, name: str) -> bytes | None:
        """A `blobs.Store` for this segment's records."""
        if self._archive:
            return archives.member(self._archive, name)
        with suppress(FileNotFoundError):
            return (self.path.parent / name).read_bytes()
        if self.seal() and self.archive():  # It has been archived since it was opened.
            with self._unpacking() as archive:
                return archives.member(archive, name)
        return None

    def expanded(self, record: Record) -> Record:
        """The record with its large fields put back. If that cannot be done, it keeps its `blobs`."""
        with suppress(LogUnavailable):
            return blobs.expand(self.blob, record)
        return record

    @contextmanager
    def _unpacking(self) -> Iterator[zipfile.ZipFile]:
        if (file := self.archive()) is None:
            raise LogUnavailable(f"{archives.archive_name(self.name)} was not found")
        with archives.opened(file, self.name) as archive:
            yield archive


class LogFolder:
    """The segments that a log has when this is made. Raises OSError.

    Archives are looked for in `archive/` beside the log folder, and then in the folders of `moved_to`.
    """

    def __init__(self, path: Path, moved_to: Iterable[Path] = ()) -> None:
        self.path = path
        self._archived_in = (archives.archive_folder(path), *moved_to)
        # A seal is there before its segment leaves, so in this order no segment is missed.
        self._here = segment_names(path)
        self._sealed = archives.sealed_names(path)

    def chains(self) -> Collection[str]:
        return sorted({*self._here, *self._sealed})

    def segments(self, chain: str, start: str = "") -> list[Segment]:
        """Oldest first, from the segment that is named `start`."""
        names = {*self._here.get(chain, ()), *self._sealed.get(chain, ())}
        return [self.segment(name) for name in sorted(name for name in names if name >= start)]

    def segment(self, name: str) -> Segment:
        return Segment(self.path / name, self._archived_in)


def segment_at(file: Path) -> Segment | None:
    """The segment that a file holds, plain or archived, wherever that file has been moved to."""
    if file.suffix not in (".jsonl", ".zip") or not is_segment(plain := file.with_suffix(".jsonl")):
        return None
    return Segment(plain, (file.parent, archives.archive_folder(file.parent)))


def expand(folder: Path, record: Record) -> Record:
    """Any record of this log, with its large fields put back. Raises LogUnavailable and OSError.

    This has to find the record's segment, so a reader of many records asks the segment itself.
    """
    if "blobs" not in record:
        return record
    begun = [each for each in LogFolder(folder).segments(record["chain"]) if each.first <= record["seq"]]
    return blobs.expand(begun[-1].blob if begun else lambda _: None, record)
