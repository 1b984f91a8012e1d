"""The files that make up a chain, their lines in either direction, and the errors of the log's storage."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gateway.base.console import ExplainedError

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


def is_segment(path: Path) -> bool:
    return _SEGMENT.fullmatch(path.name) is not None


def list_chains(folder: Path) -> dict[str, list[Path]]:
    """Each chain's segments that are not archived, oldest first. Readers use `folder.LogFolder` instead."""
    return {chain: [folder / name for name in names] for chain, names in segment_names(folder).items()}


def segment_names(folder: Path) -> dict[str, list[str]]:
    # A listing may miss a file that is created meanwhile, yet see a later one. A second listing
    # cannot miss anything older than the newest file of the first.
    newest = dict(_listing(folder))
    chains: dict[str, list[str]] = {chain: [] for chain in newest}
    for chain, name in _listing(folder):
        if name <= newest.get(chain, ""):
            chains[chain].append(name)
    return chains


def _listing(folder: Path) -> list[tuple[str, str]]:
    matches = map(_SEGMENT.fullmatch, names_in(folder))
    return sorted((match[1], match[0]) for match in matches if match)


def names_in(folder: Path) -> list[str]:
    return os.listdir(folder)  # noqa: PTH208  Followers list often, and making paths would be most of the cost.


def forward(file: IO[bytes], path: Path, offset: int = 0) -> Iterator[Line]:
    file.seek(offset)
    for data in file:
        line = Line(path, offset, data.removesuffix(b"\n"), data.endswith(b"\n"))
        yield line
        if not line.ended:
            break  # Reading on could return the rest of this line as if it were another.
        offset += len(data)


def backward(file: IO[bytes], path: Path, block_bytes: int = _BLOCK) -> Iterator[Line]:
    """Newest first, reading no more than is asked for."""
    start, pending, ended = file.seek(0, os.SEEK_END), b"", False
    while start:
        step = min(start, max(block_bytes, len(pending)))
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


def lines_backward(segments: Sequence[Path]) -> Iterator[Line]:
    for path in reversed(segments):
        with path.open("rb") as file:
            yield from backward(file, path)
