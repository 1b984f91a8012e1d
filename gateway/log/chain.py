"""One chain on disk: appending to it from one thread, and finding its end after a stop or a failure.

- Bytes are only ever added to a segment. Nothing is truncated, rewritten or renamed.
- `tip` moves only after the lines are synced and the segment is seen to be still in its place.
- The head file is written from `tip`, so it may lag but never leads.
- After any failure the end of the file is unknown, so nothing is added until `_resume` has read it.
- Only bytes after the last acknowledged record can be called torn.
- If that record is missing or changed, the chain goes on from the signed head and not from what is left on
  disk, so the break stays in the chain for good.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from gateway.base import files
from gateway.log.encoding import GENESIS, Tip, encode, in_envelope, now, parse, sha256
from gateway.log.heads import Head, HeadFile, Signer, read_head, refuse_newer_head
from gateway.log.records import CheckpointRecord, RecoveryRecord
from gateway.log.segments import LogUnavailable, lines_backward, list_chains, segment_path

_SEGMENT_SECONDS = 7 * 86400  # Only whole segments are archived, so a quiet chain must begin new ones too.
_ENVELOPE_BYTES = 256


class _Segment:
    """The file that is being appended to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._fd = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            # A killed writer's last lines may be in the page cache only.
            files.sync(self._fd, data_only=True)
            files.sync_folder(path.parent)
            self._opened = os.fstat(self._fd)
            self.size = self._opened.st_size
            self._ends_at = _begun_at(os.pread(self._fd, _ENVELOPE_BYTES, 0)) + _SEGMENT_SECONDS
            if self.size and os.pread(self._fd, 1, self.size - 1) != b"\n":
                self.append(b"\n")
        except BaseException:
            self.close()
            raise

    def is_old(self) -> bool:
        return self.size > 0 and time.time() >= self._ends_at

    def append(self, data: bytes) -> None:
        files.write_all(self._fd, data)
        files.sync(self._fd, data_only=True)
        self.size += len(data)
        found = self._path.stat()
        if not os.path.samestat(found, self._opened) or found.st_size != self.size:
            raise LogUnavailable(f"{self._path} was replaced or changed by another process")

    def close(self) -> None:
        with suppress(OSError):  # Whatever was acknowledged has been synced.
            os.close(self._fd)


class Chain:
    def __init__(self, folder: Path, name: str, signer: Signer, *, segment_bytes: int, wait: bool) -> None:
        self._folder = folder
        self._name = name
        self._signer = signer
        self._segment_bytes = segment_bytes
        self._segment: _Segment | None = None
        refuse_newer_head(folder, name)
        self._head_file = HeadFile(folder, name, wait=wait)
        self._published: Tip | None = None
        self._has_resumed = False
        self._error: str | None = None
        head = read_head(folder, name)
        self._has_head = head is not None and head["key"] == signer.key
        self.tip = Tip(head["seq"], head["hash"]) if head and self._has_head else GENESIS
        self.unsigned = 0  # Records since the last checkpoint.

    def head(self) -> Head:
        return self._signer.sign(self._name, self.tip)

    def commit(self, bodies: Sequence[bytes]) -> None:
        """Returns once the records are durable."""
        try:
            segment = self._segment or self._resume()
            if bodies and (segment.size >= self._segment_bytes or segment.is_old()):
                segment = self._rotate(segment)
            self._append(segment, bodies, self.tip)
        except Exception as error:
            self._fail(error)
            raise

    def checkpoint(self) -> None:
        try:
            self._sign(self._segment or self._resume())
        except Exception as error:
            self._fail(error)
            raise
        self.publish()
        with suppress(OSError):
            self._head_file.sync()

    @property
    def head_lags(self) -> bool:
        return self._has_resumed and self._published != self.tip

    def publish(self) -> None:
        """Bring the head file up to date. A failure is harmless, since the head file may lag."""
        if self.head_lags:
            with suppress(OSError):
                self._head_file.overwrite(self.head())
                self._published = self.tip

    def close(self) -> None:
        self.publish()
        self._leave_segment()
        self._head_file.close()

    def _append(self, segment: _Segment, bodies: Sequence[bytes], after: Tip) -> None:
        if not bodies:
            return
        (seq, prev), ts = after, now()
        lines: list[bytes] = []
        for body in bodies:
            seq += 1
            line = in_envelope(self._name, seq, ts, prev, body)
            prev = sha256(line)
            lines += line, b"\n"
        segment.append(b"".join(lines))
        self.tip = Tip(seq, prev)
        self.unsigned += len(bodies)

    def _sign(self, segment: _Segment) -> None:
        if self.unsigned:
            self._append(segment, [encode(CheckpointRecord(kind="checkpoint", head=self.head()))], self.tip)
            self.unsigned = 0

    def _rotate(self, full: _Segment) -> _Segment:
        self._sign(full)
        self._leave_segment()
        self._segment = _Segment(segment_path(self._folder, self._name, self.tip.seq + 1))
        return self._segment

    def _resume(self) -> _Segment:
        """Find the end of the chain on disk, and record whatever is irregular about it."""
        segments = list_chains(self._folder).get(self._name, [])
        if not self._has_head and not segments and self._head_file.is_blank():
            # The head comes first, so that segments without a head are always a finding.
            self._head_file.overwrite(self.head())
            self._head_file.sync()
            self._has_head = True

        end = _read_end(segments, self.tip if self._has_head else None)
        if self._has_resumed and not end.holds_head:
            raise LogUnavailable(
                f"record {self.tip.seq} is no longer in {self._folder}: put the files back, or restart"
            )
        self._keep_lock()

        recovery = RecoveryRecord(kind="recovery")
        if self._error:
            recovery["error"] = self._error
        if end.holds_head:
            after = end.last
            path = segments[-1] if segments else segment_path(self._folder, self._name, 1)
            if end.last.seq > self.tip.seq:
                recovery["unconfirmed"] = end.last.seq - self.tip.seq
            if end.torn:
                recovery["torn"] = end.torn_field()
                after = Tip(after.seq, sha256(end.torn[-1]))
        else:
            after = end.last if end.last.seq > self.tip.seq else self.tip
            path = max([segment_path(self._folder, self._name, after.seq + 1), *segments[-1:]])
            recovery["damage"] = (
                f"record {self.tip.seq} was missing or changed"
                if self._has_head
                else "the head file was missing, changed or signed by another key"
            )

        self._segment = segment = _Segment(path)
        self.unsigned = int(end.last != GENESIS and not end.is_checkpoint)
        if recovery.keys() != {"kind"}:
            self._append(segment, [encode(recovery)], after)
        self._has_head = self._has_resumed = True
        self._error = None
        return segment

    def _keep_lock(self) -> None:
        """A folder that was restored from a copy has a new head file, which nobody has locked."""
        if not self._head_file.is_in_place():
            stale, self._head_file = self._head_file, HeadFile(self._folder, self._name, wait=False)
            stale.close()
            self._published = None

    def _fail(self, error: Exception) -> None:
        self._error = self._error or str(error)
        self._leave_segment()

    def _leave_segment(self) -> None:
        if self._segment:
            self._segment.close()
            self._segment = None


def _begun_at(start: bytes) -> float:
    """When a segment's first record was written, or the present time if that cannot be told."""
    with suppress(ValueError):
        return datetime.fromisoformat(start.partition(b'"ts":"')[2].partition(b'"')[0].decode()).timestamp()
    return time.time()


@dataclass(frozen=True)
class _End:
    last: Tip  # The last whole record on disk.
    is_checkpoint: bool
    torn: list[bytes]  # The lines after it. There are several if a recovery was itself cut short.
    holds_head: bool  # Whether the last acknowledged record is there, unchanged.

    def torn_field(self) -> dict[str, Any]:
        data = b"\n".join(self.torn)
        return {"bytes": len(data), "sha256": sha256(data), "after": self.last.hash}


def _read_end(segments: Sequence[Path], head: Tip | None) -> _End:
    """Reads back as far as `head`, or with no head to the last whole record."""
    last, is_checkpoint, reached = None, False, GENESIS
    torn: list[bytes] = []
    for line in lines_backward(segments):
        record = parse(line.data)
        if record is None:
            if last is None:
                torn.append(line.data)
            continue
        here = Tip(record["seq"], sha256(line.data))
        if last is None:
            last, is_checkpoint = here, record["kind"] == "checkpoint"
        if head is None or here.seq <= head.seq:
            reached = here
            break
    return _End(last or GENESIS, is_checkpoint, torn[::-1], holds_head=reached == head)
