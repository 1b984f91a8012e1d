"""Moving old segments, with their blobs, out of the log folder and into archives.

- Only a chain that verifies is archived, oldest segment first. A seal must never vouch for damage.
- The segment that holds a chain's head stays, so a writer never meets an archive.
- Nothing is removed until its archive has been synced and read back, and its seal is on disk.
- One rename takes a segment out of the log. After a crash at any step the log verifies, and the next run
  finishes the work.
- No archive is ever removed or replaced.
- An archive that nobody asked for is sealed as `kept`, so that deleting it shows as deleting a segment does.
- Packing stops before the disk is full, so that it never takes the room that a call's record needs.
"""

import errno
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from gateway.base import files
from gateway.base.liveness import report_progress
from gateway.log import blobs
from gateway.log.archives import Seal, archive_folder, read_seal, seal_path, seals_folder
from gateway.log.encoding import GENESIS, VERSION, encode, now, parse, parse_object, sha256
from gateway.log.heads import Signer, head_path, read_head
from gateway.log.segments import Line, LogUnavailable, first_seq, forward, lines_backward, list_chains
from gateway.log.verification import Finding, verify_archive, verify_chain

_JUST_STORED = 600  # In seconds. A newer blob may belong to a record that is still on its way.
_LEFT_FREE = 4 * 2**20  # bytes
_CHUNK = 2**20
_LOCK_SECONDS = 0.2


@dataclass
class Archived:
    seals: list[Seal] = field(default_factory=list)
    released: list[Seal] = field(default_factory=list)  # Their archives were kept, and may now be moved.
    problems: list[Finding] = field(default_factory=list)  # The first of each chain that does not verify.
    failure: OSError | LogUnavailable | None = None  # This ended a chain's archiving half-way.


def waiting(folder: Path, before: str) -> list[str]:
    """Name the files with which `archive_before` would begin. It is cheap if there are none."""
    oldest = (next(_due(folder, *each, before), None) for each in list_chains(folder).items())
    left_over = (each for each in _leaving(folder) if each.stat().st_mtime < time.time() - _JUST_STORED)
    return [file.name for file in (*oldest, *left_over) if file]


def archive_before(folder: Path, key_file: Path, before: str, *, keep: bool = False) -> Archived:
    """Archive every segment whose last record is older than `before`. Raises OSError and LogUnavailable.

    Without `keep`, every archive of that age may be moved away afterwards, those of earlier runs too.
    """
    done = Archived(released=[] if keep else _release(folder, key_file, before))
    due = {chain: [*_due(folder, chain, segments, before)] for chain, segments in list_chains(folder).items()}
    if not any(due.values()) and not _leaving(folder):
        return done
    files.make_folder(seals_folder(folder))
    with _locked(seals_folder(folder)):  # Only one run may archive at a time.
        for chain, segments in due.items():
            if not (segments := [segment for segment in segments if segment.exists()]):
                continue
            signer = Signer(key_file)
            if problems := verify_chain(folder, chain, keys=[signer.key]).problems:
                done.problems.append(problems[0])
                continue
            try:
                # After a power cut, an older head would send the writer looking for an archived record.
                with head_path(folder, chain).open("rb") as head:
                    files.sync(head.fileno(), data_only=True)
                for segment in segments:
                    done.seals.append(_archive(segment, _seal(segment, keep).signed(signer)))
                    _free(segment)
            except (OSError, LogUnavailable) as error:
                # The run goes on, since on a full disk clearing away makes room for the next one.
                done.failure = error
        _clear_away(folder)
    return done


def _release(folder: Path, key_file: Path, before: str) -> list[Seal]:
    seals = filter(None, map(read_seal, sorted(seals_folder(folder).glob("*.seal"))))
    if not (kept := [seal for seal in seals if seal.kept and seal.until < before]):
        return []
    signer = Signer(key_file)
    # To sign a stranger's seal would make it ours.
    released = [replace(seal, kept=False).signed(signer) for seal in kept if seal.key == signer.key]
    for seal in released:
        _write_seal(folder, seal)
    return released


def _write_seal(folder: Path, seal: Seal) -> None:
    files.write_whole(seal_path(folder, seal.segment), seal.as_bytes())
    files.sync_folder(seals_folder(folder))


def _due(folder: Path, chain: str, segments: list[Path], before: str) -> Iterator[Path]:
    for segment, following in pairwise(segments):
        with suppress(FileNotFoundError):  # Another run has just archived it.
            last = next(filter(None, (parse(line.data) for line in lines_backward([segment]))), None)
            if last and last["ts"] >= before:
                return
            if (head := read_head(folder, chain)) and head["seq"] < first_seq(following):
                return
            yield segment


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A backup may have the lock for hours, and waiting for it must not look like being frozen."""
    with files.opened_folder(folder) as descriptor:
        while not files.try_lock(descriptor):
            report_progress()
            time.sleep(_LOCK_SECONDS)
        yield


def _archive(segment: Path, seal: Seal) -> Seal:
    folder = segment.parent
    destination = archive_folder(folder)
    files.make_folder(destination)
    if not (file := destination / seal.archive).exists():
        _pack(segment, file, seal)
    elif verify_archive(file, seal):  # It may belong to an earlier log in this home.
        raise LogUnavailable(f"{file} is in the way, and does not hold {segment.name}. Move it elsewhere.")
    files.sync_folder(destination)
    _write_seal(folder, seal)
    with _locked(folder):  # A backup shares this lock.
        try:
            segment.rename(_leaving_path(segment))
        except PermissionError as error:
            reason = f"{segment} cannot be removed. If the log is append-only, lift that while it is archived"
            raise LogUnavailable(reason) from error
    files.sync_folder(folder)
    return seal


def _pack(segment: Path, file: Path, seal: Seal) -> None:
    for stale in file.parent.glob(f".{file.name}.*"):  # A crash leaves its draft behind.
        stale.unlink()
    with (
        files.drafted(file) as draft,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        for name in (segment.name, *sorted(_blobs_of([segment]))):
            _add(archive, segment.parent, name, file.parent)
    if problems := verify_archive(file, seal):
        file.unlink()
        raise LogUnavailable(f"{file.name} did not read back as it was written: {problems[0]}")


def _add(archive: zipfile.ZipFile, folder: Path, name: str, destination: Path) -> None:
    entry = zipfile.ZipInfo.from_file(folder / name, name, strict_timestamps=False)
    entry.compress_type = zipfile.ZIP_DEFLATED
    with (folder / name).open("rb") as source, archive.open(entry, "w") as member:
        while chunk := source.read(_CHUNK):
            if shutil.disk_usage(destination).free < _LEFT_FREE + len(chunk):
                raise OSError(errno.ENOSPC, "Too little space is left", str(destination))
            member.write(chunk)


def _seal(segment: Path, kept: bool) -> Seal:
    chain, first = segment.stem.rpartition("-")[0], first_seq(segment)
    since, until, last, end = "", "", 0, ""
    for line in _lines(segment):
        if record := parse(line.data):
            # The first and the last record do not tell, since the clock may have been set back.
            since, until = min(since or record["ts"], record["ts"]), max(until, record["ts"])
            last, end = record["seq"], sha256(line.data)
    if not last:
        raise LogUnavailable(f"{segment.name} holds no record")
    prev = _hash_before(segment, chain)
    return Seal(VERSION, chain, first, last, prev, end, since, until, now(), kept=kept)


def _hash_before(segment: Path, chain: str) -> str:
    """The first record's `prev` will not do, since it names a torn line if the segment begins with one."""
    first = first_seq(segment)
    for path in sorted(seals_folder(segment.parent).glob(f"{chain}-*.seal"), reverse=True):
        if (seal := read_seal(path)) and (seal.chain, seal.last) == (chain, first - 1):
            return seal.hash
    return GENESIS.hash


def _leaving_path(segment: Path) -> Path:
    return seals_folder(segment.parent) / f"{segment.stem}.leaving"


def _leaving(folder: Path) -> list[Path]:
    """What is left of the archived segments whose blobs have not been dealt with."""
    return sorted(seals_folder(folder).glob("*.leaving"))


def _free(segment: Path) -> None:
    """Keep only the names of its blobs, so that a long run frees room as it goes."""
    leaving = _leaving_path(segment)
    files.write_whole(leaving, _naming(_blobs_of([leaving])))


def _clear_away(folder: Path) -> None:
    """Remove the blobs that only archived segments name. One that was just stored waits for a later run."""
    if not (leaving := _leaving(folder)):
        return
    stored_before = time.time() - _JUST_STORED
    if unneeded := _blobs_of(leaving):
        unneeded -= _blobs_of(each for chain in list_chains(folder).values() for each in chain)
    if spared := {name for name in unneeded if not blobs.discard(folder / name, stored_before)}:
        files.write_whole(leaving.pop(), _naming(spared))
    for file in leaving:
        file.unlink()


def _blobs_of(segments: Iterable[Path]) -> set[str]:
    lines = (line.data for segment in segments for line in _lines(segment) if b'"blobs"' in line.data)
    return {name for record in map(parse_object, lines) if record for name in blobs.names(record).values()}


def _naming(names: set[str]) -> bytes:
    """One line, from which `_blobs_of` reads these names as it would from a segment."""
    return encode({"blobs": {name: {"sha256": blobs.digest_of(name)} for name in names}}) + b"\n"


def _lines(segment: Path) -> Iterator[Line]:
    with segment.open("rb") as file:
        yield from forward(file, segment)
