"""Checking every chain in the copy by the rules for files, and this home's files against the copy.

The copy names each home's key. Whoever can write the database could replace another home's chain along
with its key, and only keys or checkpoints that are held elsewhere show that.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from gateway.log.encoding import parse_object, sha256
from gateway.log.folder import LogFolder, Segment
from gateway.log.heads import Head, is_signed
from gateway.log.postgres import homes, reading
from gateway.log.postgres.database import Connection, SharedLog, snapshot, value
from gateway.log.postgres.reading import Chain, Row
from gateway.log.segments import LogUnavailable
from gateway.log.verification import Finding, Numbered, Report, Walk, numbered, verify


def verify_all(
    log: SharedLog,
    *,
    checkpoints: Sequence[Head] = (),
    keys: Collection[str] = (),
    moved_to: Sequence[Path] = (),
) -> Report:
    """`keys` are trusted beside this home's own. With none, each home is held to the key in the copy."""
    with log.connection() as db, snapshot(db):
        chains = reading.chains(db)
        others = {(chain.key, chain.name) for chain in chains if chain.key != log.key}
        theirs = [head for head in checkpoints if is_signed(head) and (head["key"], head["chain"]) in others]
        report = _verify_own(log, db, [head for head in checkpoints if head not in theirs], keys, moved_to)
        for chain in chains:
            held = [head for head in theirs if (head["key"], head["chain"]) == (chain.key, chain.name)]
            copy = _verify_copy(db, chain, held, keys if keys and chain.key != log.key else [chain.key])
            report.problems += copy.problems
            if chain.key != log.key:
                report.chains += copy.chains
                report.notes += copy.notes
        for key, replica, fault in homes.faults(db):
            if key != log.key:
                report.problems.append(Finding(f"replica {replica}", None, f"in its own files, {fault}"))
        for home in homes.serving(db):
            if home.key != log.key and home.is_silent:
                reason = f"it has shared nothing for {home.silent_for:.0f} s, and may have more records"
                report.notes.append(Finding(f"replica {home.replica}", None, reason))
    return report


def audit(log: SharedLog) -> None:
    """Verify this home's files, and leave the first problem in the database for the others to see."""
    with log.connection() as db:
        with snapshot(db):
            problems = _verify_own(log, db, (), (), ()).problems
        fault = str(problems[0]) if problems else None
        db.execute("UPDATE log_homes SET fault = %s WHERE key = %s", (fault, log.key))


def _verify_own(
    log: SharedLog,
    db: Connection,
    checkpoints: Sequence[Head],
    keys: Collection[str],
    moved_to: Sequence[Path],
) -> Report:
    # The copy's chains are listed first, so that they are never ahead of the files that we then read.
    own = [chain for chain in reading.chains(db) if chain.key == log.key]
    if not (log.key or checkpoints or log.folder.exists()):
        return Report()  # This home only reads.
    keys = [*keys, *filter(None, [log.key])]
    report = verify(log.folder, checkpoints=checkpoints, keys=keys, moved_to=moved_to)
    if log.folder.is_dir():
        folder = LogFolder(log.folder, moved_to)
        report.problems += filter(None, (_compare(db, chain, folder) for chain in own))
    return report


def _compare(db: Connection, chain: Chain, folder: LogFolder) -> Finding | None:
    """Find the first line of the copy that the files do not have in the same place."""
    here = {segment.name: segment for segment in folder.segments(chain.name)}
    partly_shared = {chain.segment, *(seal.segment for seal in reading.seals(db, chain))}
    for name, rows in _segments(db, chain):
        if (segment := here.get(name)) and segment.file():
            if finding := _difference(segment, rows):
                return finding
        elif segment is None or (seal := segment.seal()) is None:
            return Finding(name, None, "this file is gone, though the database has a copy of it")
        elif name not in partly_shared and all(sha256(row.data) != seal.hash for row in rows):
            return Finding(seal.archive, None, "this archive does not end as the database's copy of it does")
    return None


def _difference(segment: Segment, rows: Iterator[Row]) -> Finding | None:
    lines = segment.lines()
    try:
        for number, row in enumerate(rows, 1):
            if (line := next(lines, None)) is None:
                return Finding(segment.name, number, "cut: the database has this line, and the file does not")
            if line.data != row.data:
                return Finding(segment.name, number, "this line differs from the database's copy of it")
    except LogUnavailable as error:
        return Finding(segment.name, None, str(error))
    return None


def _segments(db: Connection, chain: Chain) -> Iterator[tuple[str, Iterator[Row]]]:
    return groupby(reading.rows(db, chain), key=attrgetter("segment"))


def _verify_copy(db: Connection, chain: Chain, held: list[Head], keys: Collection[str]) -> Report:
    found = Report()
    _SharedWalk(db, chain, keys, found).run(held, ())
    if gone := chain.lines - value(db, "SELECT count(*) FROM log_lines WHERE chain = %s", chain.id):
        found.problems.append(Finding(chain.name, None, f"{abs(gone)} line(s) were deleted or added"))

    def placed(findings: list[Finding]) -> list[Finding]:
        return [Finding(f"database/{chain.replica}/{each.file}", each.line, each.reason) for each in findings]

    return Report(found.chains, placed(found.problems), placed(found.notes))


class _SharedWalk(Walk):
    def __init__(self, db: Connection, chain: Chain, keys: Collection[str], report: Report) -> None:
        super().__init__(Path(), chain.name, keys, report)
        self._db, self._shared = db, chain
        self._segments = _segments(db, chain)
        self._next = next(self._segments, None)

    def head(self) -> Head | None:
        head = parse_object((self._shared.head or "").encode())
        return head if head and is_signed(head) and head["chain"] == self.chain else None

    def miss_head(self, head_file: Numbered) -> None:
        """A head is shared only once all of its lines are, so a long first shipment has none."""
        self.note(head_file, "no head is shared, so a cut tail would not show")

    def miss_link(self, seal_file: Numbered) -> None:
        """What was archived while the database was unreachable never gets into the copy."""
        self.note(seal_file, "this was never shared, so nothing later vouches for the records before it")

    def check_stretches(self, moved_to: Sequence[Path]) -> None:
        after = ""
        for seal in reading.seals(self._db, self._shared):
            self.check_lines(self._lines(after, seal.segment))
            self.check_seal(seal if seal.is_signed() else None, Numbered(Path(seal.archive), 0), None)
            after = seal.segment
        self.check_lines(self._lines(after, None))

    def _lines(self, after: str, before: str | None) -> Iterator[Numbered]:
        """Yield the lines of the segments between two seals. A sealed segment's own lines are skipped."""
        while self._next and (before is None or self._next[0] < before):
            name, rows = self._next
            if name != after:
                yield from numbered(
                    Path(name), ((row.data, True) for row in rows), partial(reading.blob, self._db)
                )
            self._next = next(self._segments, None)
