"""Finding a few records in a long chain, archived segments included, without parsing the other lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import IO

from gateway.log import archives, blobs
from gateway.log.errors import LogUnavailable
from gateway.log.record import Record, parse, sha256
from gateway.log.segments import first_seq, is_segment

_BLOCK = 2**20
_MARKED_BYTES = 512


@dataclass
class Cursor:
    """How far a chain has been read."""

    seq: int = 0  # Reading goes on in the segment that holds this record.
    offset: int = 0
    mark: str = ""  # The hash of the bytes before `offset`. If they change, the chain is read again.
    has_gaps: bool = False  # An archive was gone or damaged, so some records were not seen.


@dataclass(frozen=True)
class Sifter:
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
