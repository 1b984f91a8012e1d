"""Checks a log folder, in constant memory and without a private key.

- Every line is either a record that follows the one before it, or torn bytes that a recovery record
  names. Only the very end of a chain, past everything signed, may be torn and not yet named.
- Every signed head, in the head file or held elsewhere, must be met with its hash.
- An archived segment is followed through its archive if that is found, and else through its signed seal.
  The report names every archive that was not seen. Whoever has the key can sign any `prev` into a seal, so
  no later hash vouches for the lines before an unseen archive. So only a chain's oldest part may be unseen.
- An archive whose seal says that it is kept must be found.
- A head file is read before its segments are listed. It never leads, so a live writer raises no alarm.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain as concat
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gateway.log import archives, blobs
from gateway.log.archives import Seal
from gateway.log.encoding import GENESIS, VERSION, Record, Tip, parse, parse_object, sha256
from gateway.log.folder import LogFolder, Segment
from gateway.log.heads import Head, head_path, is_signed, known_chains, read_head
from gateway.log.segments import LogUnavailable, first_seq, is_segment, segment_path

_MOST_FINDINGS = 20  # Of each sort, for each chain.
_GONE = (
    "this archive is gone. Put it back. "
    "If you moved it yourself, allow that with `anchorgate log archive --older-than AGE`"
)

# The archives that have passed, each with its seal, inode and ctime. Any write to a file changes its ctime.
Sound = dict[Path, tuple[Seal, int, int]]


@dataclass(frozen=True)
class Finding:
    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}" if self.line else f"{self.file}: {self.reason}"


@dataclass
class ChainReport:
    chain: str
    records: int = 0
    signed_to: int = 0  # The last record that a signature covers.
    key: str | None = None
    unseen: int = 0  # Archived records of which only the seal was checked. They are not in `records`.


@dataclass
class Report:
    chains: list[ChainReport] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def records(self) -> int:
        return sum(chain.records for chain in self.chains)


def verify(
    folder: Path,
    *,
    checkpoints: Iterable[Head] = (),
    keys: Collection[str] = (),
    moved_to: Sequence[Path] = (),
    sound: Sound | None = None,
) -> Report:
    """`checkpoints` are heads that were held elsewhere. `keys` are the public keys that may sign.

    With no `keys`, each chain only has to keep to one key: its checkpoint's, if one was held.
    A caller that verifies again and again keeps one `sound`, and so reads each archive only once.
    """
    report = Report()
    held: dict[str, list[Head]] = {}
    for number, head in enumerate(checkpoints, 1):
        if is_signed(head):
            held.setdefault(head["chain"], []).append(head)
        else:
            report.problems.append(Finding("checkpoint", number, "this is not a validly signed checkpoint"))
    try:
        for name in sorted({*held, *known_chains(folder), *LogFolder(folder).chains()}):
            (walk := Walk(folder, name, keys, report, sound)).run(held.get(name, []), moved_to)
            gone = (Finding(seal.archive, None, _GONE) for seal in walk.unseen if seal.kept)
            report.problems += islice(gone, _MOST_FINDINGS)
        strays = sorted(path.name for path in folder.glob("*.jsonl") if not is_segment(path))
        report.problems += (Finding(name, None, "this file belongs to no chain") for name in strays)
    except OSError as error:
        report.problems.append(Finding(str(error.filename or folder), None, f"unreadable: {error.strerror}"))
    return report


def verify_chain(folder: Path, chain: str, *, keys: Collection[str]) -> Report:
    """Check what is not archived yet, and take the seals' word for the rest."""
    _SealsOnly(folder, chain, keys, report := Report()).run([], ())
    return report


def verify_archive(file: Path, seal: Seal) -> list[Finding]:
    """What keeps this file from being the archive that the seal describes."""
    walk = Walk(file.parent, seal.chain, [seal.key], Report())
    walk.arrive_at(Tip(seal.first - 1, seal.prev), Numbered(file))
    walk.check_archive(file, seal)
    return list(walk.problems.values())


class Numbered(NamedTuple):
    """A line with its place. The number 0 stands for the file as a whole."""

    path: Path
    number: int = 0
    data: bytes = b""
    hash: str = ""
    record: Record | None = None
    store: blobs.Store = lambda _: None  # It has the record's blobs.


def _lines(segment: Segment) -> Iterator[Numbered]:
    return numbered(segment.path, ((line.data, line.ended) for line in segment.lines()), segment.blob)


def numbered(path: Path, lines: Iterable[tuple[bytes, bool]], store: blobs.Store) -> Iterator[Numbered]:
    for number, (data, ended) in enumerate(lines, 1):
        yield Numbered(path, number, data, sha256(data), parse(data) if ended else None, store)


class _Torn:
    """A run of lines that are not records."""

    def __init__(self, first: Numbered) -> None:
        self.first = first
        self.size = len(first.data)
        self.digest = hashlib.sha256(first.data)

    def add(self, line: Numbered) -> None:
        self.size += 1 + len(line.data)
        self.digest.update(b"\n" + line.data)


class Walk:
    """One pass over one chain. After a break it goes on from the line that it found there."""

    def __init__(
        self, folder: Path, chain: str, keys: Collection[str], report: Report, sound: Sound | None = None
    ) -> None:
        self.folder, self.chain, self.keys, self.report = folder, chain, keys, report
        self.sound = {} if sound is None else sound
        self.summary = ChainReport(chain)
        self.problems: dict[tuple[str, int | None], Finding] = {}
        self.notes: list[Finding] = []
        self.heads: dict[int, list[tuple[Head, str]]] = {}  # Not met yet, by seq, each with its source.
        self.tip = GENESIS
        self.last = Numbered(segment_path(folder, chain, 1))  # The line of `tip`.
        self.prev = GENESIS.hash  # The hash of the line before, whether a record or torn.
        self.torn: _Torn | None = None
        self.unseen: list[Seal] = []

    def run(self, held: list[Head], moved_to: Sequence[Path]) -> None:
        own = self.head()
        self.summary.key = held[0]["key"] if held else None
        sources = [(head, "the checkpoint held elsewhere") for head in held]
        for head, source in sources + ([(own, "the head file")] if own else []):
            if head["seq"]:
                self.heads.setdefault(head["seq"], []).append((head, source))

        self.check_stretches(moved_to)
        self.check_end()
        self.account_for_unseen(max((head["seq"] for head in held), default=0))

        head_file = Numbered(head_path(self.folder, self.chain))
        if own:
            self.check_key(head_file, own["key"])
        else:
            self.miss_head(head_file)
        self.report.chains.append(self.summary)
        self.report.problems += self.problems.values()
        self.report.notes += self.notes

    def head(self) -> Head | None:
        return read_head(self.folder, self.chain)

    def miss_head(self, head_file: Numbered) -> None:
        self.problem(head_file, "the head file is missing or changed, so a cut tail would not show")

    def miss_link(self, seal_file: Numbered) -> None:
        self.problem(
            seal_file,
            "its archive was not seen, so nothing later vouches for the records before it. "
            "Bring it back, or take those away too",
        )

    def check_stretches(self, moved_to: Sequence[Path]) -> None:
        segments = LogFolder(self.folder, moved_to).segments(self.chain)
        for is_archived, run in groupby(segments, Segment.is_archived):
            if is_archived:
                for segment in run:
                    seal_file = Numbered(archives.seal_path(self.folder, segment.name))
                    self.check_seal(segment.seal(), seal_file, segment.archive())
                continue
            try:
                self.check_lines(concat.from_iterable(map(_lines, run)))
            except LogUnavailable as error:  # A segment has vanished just now.
                self.problem(self.last, str(error))

    def check_lines(self, lines: Iterable[Numbered]) -> None:
        for line, following in pairwise(concat(lines, [Numbered(self.folder)])):
            if line.record:
                self.check_record(line, line.record, following)
            elif self.torn:
                self.torn.add(line)
            else:
                self.torn = _Torn(line)
            # No torn write leaves a whole object, and other programs would take it for a record.
            if not line.record and parse_object(line.data) is not None and not parse(line.data):
                self.problem(line, "this line is not a record")
            self.prev = line.hash

    def check_seal(self, seal: Seal | None, at: Numbered, file: Path | None) -> None:
        if seal is None:
            return self.problem(at, "this seal is not validly signed, so its segment counts as deleted")
        self.check_key(at, seal.key)
        if self.torn or (seal.first - 1, seal.prev) != self.tip:
            self.problem(at, f"this seal does not follow record {self.tip.seq}: lines are missing or changed")
            self.arrive_at(Tip(seal.first - 1, seal.prev), at)
        if file is None:
            self.unseen.append(seal)
            if self.summary.records:
                self.miss_link(at)
            self.pass_over(seal, at)
        else:
            self.check_archive_once(file, seal)
        self.arrive_at(Tip(seal.last, seal.hash), at)

    def pass_over(self, seal: Seal, at: Numbered) -> None:
        self.meet_heads(seal.last, seal.hash, at)
        self.heads = {seq: heads for seq, heads in self.heads.items() if not seal.first <= seq < seal.last}

    def check_archive_once(self, file: Path, seal: Seal) -> None:
        status = file.stat()
        if self.sound.get(file) == (state := (seal, status.st_ino, status.st_ctime_ns)):
            self.summary.records += seal.records
            return self.pass_over(seal, Numbered(file))
        self.check_archive(file, seal)
        if not self.problems:
            self.sound[file] = state

    def check_archive(self, file: Path, seal: Seal) -> None:
        try:
            with archives.opened(file, seal.segment) as archive, archive.open(seal.segment) as segment:
                lines = ((data.removesuffix(b"\n"), data.endswith(b"\n")) for data in segment)
                self.check_lines(numbered(file, lines, partial(archives.member, archive)))
        except LogUnavailable as error:
            self.problem(Numbered(file), str(error))
        if self.torn or self.tip != (seal.last, seal.hash):
            self.problem(Numbered(file), "this archive was cut or changed: it does not end as its seal says")

    def arrive_at(self, tip: Tip, line: Numbered) -> None:
        self.tip, self.prev, self.last, self.torn = tip, tip.hash, line, None

    def account_for_unseen(self, latest_held: int) -> None:
        if not self.unseen:
            return
        self.summary.unseen = sum(seal.records for seal in self.unseen)
        oldest, newest = self.unseen[0], self.unseen[-1]
        self.note(
            Numbered(Path(oldest.archive)),
            f"not seen: {self.summary.unseen} records from {oldest.since} to {newest.until}, in "
            f"{len(self.unseen)} archive(s) from this one on. Only their seals were checked",
        )
        # A later checkpoint vouches for an earlier one, but for the latest there is no such thing.
        for seal in self.unseen:
            if seal.first <= latest_held < seal.last:
                reason = "the latest checkpoint held elsewhere is in this archive, which was not found"
                self.problem(Numbered(Path(seal.archive)), reason)

    def check_record(self, line: Numbered, record: Record, following: Numbered) -> None:
        seq = record["seq"]
        if record["v"] > VERSION:
            self.problem(
                line, f"a newer Anchorgate wrote this line, in format {record['v']}: verify with that"
            )
        if self.torn:
            self.check_torn(self.torn, record)
        if record["chain"] != self.chain:
            self.problem(line, "this line belongs to another chain")
        elif seq != self.tip.seq + 1:
            if not self.torn:
                self.problem(
                    line, f"expected record {self.tip.seq + 1}, found {seq}: lines are missing or moved"
                )
        elif record["prev"] != self.prev:
            self.blame(line, seq, following)
        elif (line.path != self.last.path or not self.last.number) and first_seq(line.path) != seq:
            self.problem(line, f"this file starts with record {seq}, and its name says otherwise")

        if record["kind"] == "checkpoint":
            self.check_checkpoint(line, record.get("head"), Tip(seq - 1, record["prev"]))
        if record["kind"] == "recovery" and "damage" in record:
            self.problem(line, f"the writer found the chain damaged: {record['damage']}")
        self.meet_heads(seq, line.hash, line)
        try:
            for name in blobs.names(record).values():
                blobs.read(line.store, name)
        except LogUnavailable as error:
            self.problem(line, str(error))

        self.summary.records += 1
        self.tip, self.last, self.torn = Tip(seq, line.hash), line, None

    def meet_heads(self, seq: int, found: str, line: Numbered) -> None:
        for head, source in self.heads.pop(seq, []):
            if head["hash"] == found:
                self.summary.signed_to = max(self.summary.signed_to, seq)
            else:
                self.problem(
                    line, f"this line, or the chain up to it, was changed: {source} has another hash"
                )

    def blame(self, line: Numbered, seq: int, following: Numbered) -> None:
        """A broken link has two ends. If what comes after vouches for this line, the other end changed."""
        later = [head["hash"] for head, _ in self.heads.get(seq, [])]
        later += [following.record["prev"]] if following.record else []
        if self.torn or not self.last.number or (later and line.hash not in later):
            self.problem(line, "this line was edited: its prev is not the hash of the line before it")
        else:
            self.problem(self.last, "this line was edited: its hash is not the prev of the line after it")

    def check_torn(self, torn: _Torn, record: Record) -> None:
        named = record.get("torn") if record["kind"] == "recovery" else None
        found = {"bytes": torn.size, "sha256": torn.digest.hexdigest()}
        if named == found | {"after": self.tip.hash}:
            self.note(torn.first, f"{torn.size} torn bytes, accounted for by record {record['seq']}")
        elif isinstance(named, dict) and found.items() <= named.items():
            self.problem(self.last, "this line was edited: the recovery record after it names another hash")
        else:
            self.problem(torn.first, "this line was cut or edited: no recovery record accounts for it")

    def check_checkpoint(self, line: Numbered, head: Any, before: Tip) -> None:
        if not is_signed(head):
            self.problem(line, "this checkpoint's signature does not hold")
        elif (head["chain"], head["seq"], head["hash"]) != (self.chain, *before):
            self.problem(line, "this checkpoint was signed for other lines than those before it")
        else:
            self.check_key(line, head["key"])
            self.summary.signed_to = max(self.summary.signed_to, before.seq)

    def check_key(self, line: Numbered, key: str) -> None:
        self.summary.key = self.summary.key or key
        if key not in (self.keys or [self.summary.key]):
            self.problem(line, f"signed by an unexpected key, {key}")

    def check_end(self) -> None:
        end = self.torn.first if self.torn else Numbered(self.last.path, self.last.number + 1)
        if self.heads:
            seq = max(self.heads)
            source = self.heads[seq][0][1]
            self.problem(end, f"cut or edited: the chain ends at record {self.tip.seq}, {source} signs {seq}")
        elif self.torn:
            self.note(end, f"{self.torn.size} bytes at the end are torn, or are being written")
        if unsigned := max(0, self.tip.seq - self.summary.signed_to):
            self.note(self.last, f"no signature covers the last {unsigned} record(s) yet")

    def problem(self, line: Numbered, reason: str) -> None:
        finding = Finding(line.path.name, line.number or None, reason)
        if len(self.problems) < _MOST_FINDINGS:
            self.problems.setdefault((finding.file, finding.line), finding)

    def note(self, line: Numbered, reason: str) -> None:
        self.notes = [*self.notes, Finding(line.path.name, line.number or None, reason)][-_MOST_FINDINGS:]


class _SealsOnly(Walk):
    def check_archive_once(self, file: Path, seal: Seal) -> None:
        self.pass_over(seal, Numbered(file))
