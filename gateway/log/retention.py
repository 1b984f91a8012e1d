"""Moving old segments, with their blobs, out of the log folder and into archives.

- Only a chain that verifies is archived, oldest segment first. A seal must never vouch for damage.
- The segment that holds a chain's head stays, so a writer never meets an archive.
- Nothing is removed until its archive has been synced and read back, and its seal is on disk.
- One rename takes a segment out of the log. After a crash at any step the log verifies, and the next run
  finishes the work.
- No archive is ever removed or replaced.
"""

import time
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from gateway.base import files
from gateway.log import blobs
from gateway.log.archives import Seal, read_seal, seal_path, seals_folder
from gateway.log.encoding import GENESIS, VERSION, now, parse, sha256
from gateway.log.heads import Signer, read_head
from gateway.log.segments import LogUnavailable, first_seq, lines_backward, lines_forward, list_chains
from gateway.log.verification import Finding, verify_archive, verify_chain

_JUST_STORED = 600  # In seconds. A newer blob may belong to a record that is still on its way.


@dataclass
class Archived:
    seals: list[Seal] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)  # The first of each chain that does not verify.
    failure: OSError | LogUnavailable | None = None  # This ended a chain's archiving half-way.


def archive_before(folder: Path, key_file: Path, destination: Path, before: str) -> Archived:
    """Archive every segment whose last record is older than `before`. Raises OSError and LogUnavailable."""
    done = Archived()
    due = {chain: _due(folder, chain, segments, before) for chain, segments in list_chains(folder).items()}
    if not any(due.values()) and not seals_folder(folder).exists():
        return done
    files.make_folder(seals_folder(folder))
    with files.locked(seals_folder(folder)):  # Only one run may archive at a time.
        for chain, segments in due.items():
            if not (segments := [segment for segment in segments if segment.exists()]):
                continue
            signer = Signer(key_file)
            if problems := verify_chain(folder, chain, keys=[signer.key]).problems:
                done.problems.append(problems[0])
                continue
            try:
                for segment in segments:
                    done.seals.append(_archive(segment, signer, destination))
            except (OSError, LogUnavailable) as error:
                # The run goes on, since on a full disk clearing away makes room for the next one.
                done.failure = error
        _clear_away(folder)
    return done


def _due(folder: Path, chain: str, segments: list[Path], before: str) -> list[Path]:
    head, due = read_head(folder, chain), []
    for segment, following in pairwise(segments):
        last = next(filter(None, (parse(line.data) for line in lines_backward([segment]))), None)
        if (head and head["seq"] < first_seq(following)) or (last and last["ts"] >= before):
            break
        due.append(segment)
    return due


def _archive(segment: Path, signer: Signer, destination: Path) -> Seal:
    folder, seal = segment.parent, _seal(segment).signed(signer)
    files.make_folder(destination)
    if not (file := destination / seal.archive).exists():
        _pack(segment, file, seal)
    elif verify_archive(file, seal):  # It may belong to an earlier log in this home.
        raise LogUnavailable(f"{file} is in the way, and does not hold {segment.name}. Move it elsewhere.")
    files.sync_folder(destination)
    files.write_whole(seal_path(folder, segment.name), seal.as_bytes())
    files.sync_folder(seals_folder(folder))
    with files.locked(folder):  # Readers that need the whole log, such as `verify`, share this lock.
        segment.rename(seals_folder(folder) / f"{segment.stem}.leaving")
    files.sync_folder(folder)
    return seal


def _pack(segment: Path, file: Path, seal: Seal) -> None:
    for stale in file.parent.glob(f".{file.name}.*"):  # A crash leaves its draft behind.
        stale.unlink()
    with (
        files.drafted(file) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for member in (segment, *sorted(_blobs_of(segment.parent, [segment]))):
            archive.write(member, member.relative_to(segment.parent))
    if problems := verify_archive(file, seal):
        file.unlink()
        raise LogUnavailable(f"{file.name} did not read back as it was written: {problems[0]}")


def _seal(segment: Path) -> Seal:
    chain, first = segment.stem.rpartition("-")[0], first_seq(segment)
    since, until, last, end = "", "", 0, ""
    for line in lines_forward([segment]):
        if record := parse(line.data):
            # The first and the last record do not tell, since the clock may have been set back.
            since, until = min(since or record["ts"], record["ts"]), max(until, record["ts"])
            last, end = record["seq"], sha256(line.data)
    if not last:
        raise LogUnavailable(f"{segment.name} holds no record")
    return Seal(VERSION, chain, first, last, _hash_before(segment, chain), end, since, until, now())


def _hash_before(segment: Path, chain: str) -> str:
    """The first record's `prev` will not do, since it names a torn line if the segment begins with one."""
    first = first_seq(segment)
    for path in sorted(seals_folder(segment.parent).glob(f"{chain}-*.seal"), reverse=True):
        if (seal := read_seal(path)) and (seal.chain, seal.last) == (chain, first - 1):
            return seal.hash
    return GENESIS.hash


def _clear_away(folder: Path) -> None:
    """Remove the segments that have been archived, and the blobs that only they name."""
    if not (leaving := sorted(seals_folder(folder).glob("*.leaving"))):
        return
    if unneeded := _blobs_of(folder, leaving):
        stored_before = time.time() - _JUST_STORED
        unneeded -= _blobs_of(folder, [each for chain in list_chains(folder).values() for each in chain])
        for blob in unneeded:
            blobs.discard(blob, stored_before)
    for segment in leaving:
        segment.unlink()


def _blobs_of(folder: Path, segments: Iterable[Path]) -> set[Path]:
    records = (parse(line.data) for line in lines_forward(segments) if b'"blobs"' in line.data)
    return {path for record in records if record for path in blobs.paths(folder, record).values()}
