"""The files that make up a chain, their lines in either direction, and the errors of the log's storage."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gateway.base.console import ExplainedError
from gateway.log.encoding import sha256

CHAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_SEGMENT = re.compile(rf"({CHAIN_NAME.pattern})-([0-9]{{12}})\.jsonl")
_BLOCK = 64 * 1024


class LogUnavailable(ExplainedError):
    """The log could not be written or read. Whatever depended on it must not happen."""


class Line(NamedTuple):
    path: Path
    offset: int
    data: bytes
    ended: bool  # False if the newline is missing: the line is torn, or is being written right now.

    @property
    def end(self) -> int:
        return self.offset + len(self.data) + self.ended


def segment_path(folder: Path, chain: str, first_seq: int) -> Path:
    return folder / f"{chain}-{first_seq:012d}.jsonl"


def first_seq(segment: Path) -> int:
    return int(segment.stem.rpartition("-")[2])


def list_chains(folder: Path) -> dict[str, list[Path]]:
    """Each chain's segments, oldest first."""
    # A listing may miss a file that is created meanwhile, yet see a later one. A second listing
    # cannot miss anything older than the newest file of the first.
    newest = dict(_listing(folder))
    chains: dict[str, list[Path]] = {chain: [] for chain in newest}
    for chain, name in _listing(folder):
        if name <= newest.get(chain, ""):
            chains[chain].append(folder / name)
    return chains


def is_segment(path: Path) -> bool:
    return _SEGMENT.fullmatch(path.name) is not None


def _listing(folder: Path) -> list[tuple[str, str]]:
    matches = (_SEGMENT.fullmatch(path.name) for path in folder.iterdir())
    return sorted((match[1], match[0]) for match in matches if match)


def lines_forward(segments: Iterable[Path], offset: int = 0) -> Iterator[Line]:
    """Oldest first, starting at `offset` in the first segment."""
    for path in segments:
        with path.open("rb") as file:
            file.seek(offset)
            for data in file:
                line = Line(path, offset, data.removesuffix(b"\n"), data.endswith(b"\n"))
                yield line
                if not line.ended:
                    break  # Reading on could return the rest of this line as if it were another.
                offset = line.end
        offset = 0


def lines_after(segments: Iterable[Path], offset: int, last_hash: str) -> Iterator[Line] | None:
    """The whole lines that follow the one at `offset`, or None if that no longer has `last_hash`.

    A reader that has read nothing yet gives no hash.
    """
    lines = lines_forward(segments, offset)
    if last_hash and ((last := next(lines, None)) is None or sha256(last.data) != last_hash):
        return None
    return (line for line in lines if line.ended)


def lines_backward(segments: Sequence[Path]) -> Iterator[Line]:
    """Newest first, reading no more than is asked for."""
    for path in reversed(segments):
        with path.open("rb") as file:
            start, pending, ended = file.seek(0, os.SEEK_END), b"", False
            while start:
                step = min(start, max(_BLOCK, len(pending)))
                start = file.seek(start - step)
                block = file.read(step) + pending
                pending, *whole = block.split(b"\n")
                end = start + len(block)
                for data in reversed(whole):
                    if data or ended:
                        yield Line(path, end - len(data), data, ended)
                    end, ended = end - len(data) - 1, True
            if pending or ended:
                yield Line(path, 0, pending, ended)
