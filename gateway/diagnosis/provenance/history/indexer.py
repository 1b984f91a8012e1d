"""Following the log into the index, from a saved position in each chain.

A batch and its positions are one transaction, so a crash repeats nothing and skips nothing. A position
names the last line by its hash, so an index that outlives its log is noticed.

Archives are read too. Without them an old message of the operator's would be missing from a new index, and
the agent's later quotation of it would look invented. Records that cannot be reached are counted.
"""

import fcntl
import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import NamedTuple, cast

from gateway.base import files
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.projection import Projection
from gateway.diagnosis.provenance.history.store import Progress
from gateway.log import LogUnavailable, Record, archives, expand
from gateway.log.encoding import parse, sha256
from gateway.log.segments import is_segment, lines_after

BATCH = 2000
CHARACTERS_PER_RECORD = 2000  # on average; a batch of larger records ends early

_GONE = "the log no longer holds what it covers"


class IndexUnavailable(Exception):
    """The index could not be written. Queries still answer, from the log."""


class _Position(NamedTuple):
    segment: str = ""
    offset: int = 0
    hash: str = ""


class _Step(NamedTuple):
    """One line, or all of an archive that cannot be read."""

    position: _Position
    record: Record | None = None
    is_whole: bool = False
    missed: int = 0


def follow(db: sqlite3.Connection, part: str, home: Home, limit: float = math.inf) -> Progress:
    """Project up to `limit` of the records that the index lacks into `part`."""
    saved = {chain: _Position(*rest) for chain, *rest in db.execute("SELECT * FROM main.positions")}
    projection, records, firsts = Projection(db, part), 0, dict[str, str]()
    with _stretches(home.log) as chains:
        if saved.keys() - chains.keys():
            raise store.Outdated("a chain that it covers is gone")
        for chain, stretches in chains.items():
            last = None
            for step in _steps(stretches, home.archive, saved.get(chain, _Position())):
                if max(records, projection.characters / CHARACTERS_PER_RECORD) >= limit:
                    break
                last, records = step.position, records + 1
                if step.missed:
                    projection.count({}, "archived", step.missed)
                elif not step.is_whole:
                    projection.count(step.record or {}, "unread")
                if step.record:
                    firsts.setdefault(chain, step.record["ts"])
                    projection.add(step.record)
            if last:
                db.execute(f"REPLACE INTO {part}.positions VALUES (?, ?, ?, ?)", (chain, *last))
    projection.finish()
    return Progress(records, min(firsts.values(), default=None))


@contextmanager
def _stretches(folder: Path) -> Iterator[dict[str, list[Path]]]:
    if not folder.is_dir():
        yield {}
        return
    with files.locked(folder, shared=True):  # no segment is archived meanwhile
        yield archives.list_stretches(folder)


def _steps(stretches: list[Path], archived_in: Path, after: _Position) -> Iterator[_Step]:
    start = Path(after.segment).stem
    ahead = [path for path in stretches if path.stem >= start]
    if start and (not ahead or ahead[0].stem != start):
        raise store.Outdated(_GONE)
    for path in ahead:
        if is_segment(path):
            yield from _lines(path.parent, path.name, after)
        elif (seal := archives.read_seal(path)) and seal.hash != after.hash:
            try:
                with archives.opened(archived_in / seal.archive, seal) as folder:
                    yield from _lines(folder, seal.segment, after)
            except LogUnavailable:
                yield _Step(_Position(seal.segment, 0, seal.hash), missed=seal.records)
        after = _Position()


def _lines(folder: Traversable, segment: str, after: _Position) -> Iterator[_Step]:
    if (lines := lines_after([cast(Path, folder / segment)], after.offset, after.hash)) is None:
        raise store.Outdated(_GONE)
    for line in lines:
        record = parse(line.data)
        is_whole = record is not None
        try:
            record = record and expand(folder, record)
        except LogUnavailable:
            is_whole = False
        yield _Step(_Position(segment, line.offset, sha256(line.data)), record, is_whole)


def catch_up(home: Home, limit: int) -> int:
    with _writing(home, wait=False) as alone:
        if not alone:
            return 0
        if not home.index.exists():
            store.create(home.index)
        try:
            return _batch(home, limit)
        except sqlite3.OperationalError:  # full, busy or unreadable: starting afresh would not help
            raise
        except sqlite3.DatabaseError:  # damaged or outdated
            store.create(home.index)
            return _batch(home, limit)


def rebuild(home: Home) -> int:
    with _writing(home, wait=True):
        store.create(home.index)
        return sum(iter(lambda: _batch(home, 10 * BATCH), 0))


def _batch(home: Home, limit: int) -> int:
    with store.opened(home.index) as db:
        progress = follow(db, "main", home, limit)
        db.commit()
    return progress.records


@contextmanager
def _writing(home: Home, *, wait: bool) -> Iterator[bool]:
    """Whether we are the one writer, among all threads and processes."""
    try:
        with os.fdopen(os.open(home.index_lock, os.O_RDWR | os.O_CREAT, 0o600)) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                alone = True
            except BlockingIOError:
                alone = False
            yield alone
    except (OSError, sqlite3.Error) as error:
        raise IndexUnavailable(f"the index cannot be written: {error}") from error
