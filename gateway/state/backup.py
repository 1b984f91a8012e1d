"""Backing up a home while its gateway runs, and restoring it.

A backup is a ZIP file of the home, with a manifest that lists every file's size and hash.

- Making one changes nothing in the home, and migrates nothing.
- The order of copying makes it whole: the database and the watchdog's place, then each chain's head, then its
  segments, then the blobs. Each of these names only what is in a later one, and the later ones only grow.
- A restore writes only the files that the manifest lists, as plain private files inside the home.
- They are unpacked in a folder of their own, checked and invalidated before any takes its place. Until the
  last one has, no command accepts the home.
"""

import hashlib
import os
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated

from pydantic import AfterValidator, BaseModel, ValidationError
from sqlmodel import select

from gateway.base import files
from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.base.latch import Latch
from gateway.log.archives import DAMAGE
from gateway.log.encoding import parse_object
from gateway.log.heads import head_bytes, head_path, known_chains
from gateway.log.records import RestoredRecord
from gateway.log.segments import is_segment, lines_backward, list_chains
from gateway.state import limits
from gateway.state.alerts import table
from gateway.state.budgets import Budgets
from gateway.state.database import Database, open_database
from gateway.state.home import first_run
from gateway.state.home.replica import command_log, is_replica
from gateway.state.keys import Keyring
from gateway.state.reconcile.check import Checker, halt, mend_latch
from gateway.state.replicas import Member, silence
from gateway.state.settings import load_settings
from gateway.state.tables import new_id

_MANIFEST = ".manifest.json"
_VERSION = 1
_BY = "restore"
_ALERT = (
    "This home was restored. Kills, pins, holds and changes of policy since the backup are lost, "
    "so the gateway is halted until you resume."
)


class BackupError(ExplainedError):
    """A backup cannot be made or restored."""


def _inside(name: str) -> str:
    if "\0" in name or {"", ".", ".."} & set(name.split("/")):
        raise ValueError(f"{name!r} is not a path inside a home")
    return name


class Listed(BaseModel):
    bytes: int
    sha256: str


class Manifest(BaseModel):
    v: int = _VERSION
    release: str
    created_at: datetime
    files: dict[Annotated[str, AfterValidator(_inside)], Listed]


@dataclass(frozen=True)
class Vouched:
    """What the operator knows to be unchanged since the backup, so that it may be kept."""

    tokens: frozenset[str] = frozenset()  # names or ids
    limits: bool = False


@dataclass(frozen=True)
class Invalidated:
    backed_up_at: datetime | None
    approvals_voided: int
    holds_held_again: int
    tokens_revoked: list[str]
    tokens_kept: list[str]
    limits_used_up: bool
    agents_stopped: list[str]  # These were stopped by name. A resume of all agents lifts that too.


def make(home: Home, file: Path) -> Manifest:
    """If this raises BackupError or OSError, it leaves no file."""
    if not home.log.is_dir() or not home.settings.exists():
        raise BackupError(f"{home.root} is not a gateway's home.")
    if file.resolve().is_relative_to(home.root.resolve()):
        raise BackupError("A backup cannot be kept in the home that it is of.")
    if not file.parent.is_dir():
        raise BackupError(f"There is no folder {file.parent}.")
    if os.path.lexists(file):
        raise BackupError(f"{file} exists, and a backup replaces nothing. Name a new file.")
    with (
        files.drafted(file) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        files.locked(home.log, shared=True),  # No segment is archived meanwhile.
    ):
        began, packer = datetime.now(UTC), _Packer(home, archive)
        packer.add_database(beside=file)
        packer.add_folder(home.root, but=home.log / "blobs")
        packer.add_chains()
        packer.add_folder(home.log / "blobs")
        made = Manifest(release=version("anchorgate"), created_at=began, files=packer.listed)
        archive.writestr(_MANIFEST, made.model_dump_json(indent=1))
    files.sync_folder(file.parent)
    return made


def restore(file: Path, home: Home, vouched: Vouched) -> Invalidated:
    """If it raises, the home is as empty as it was."""
    with _reading(file):
        archive = zipfile.ZipFile(file)
    with archive, home.claimed():
        listing = _manifest_of(archive, file)
        if any(path.name != "lost+found" for path in home.root.iterdir()):
            raise BackupError(
                f"{home.root} is not empty. Move it aside, or choose another folder with --home."
            )
        first_run.make_private(home.root)
        staged = Home(home.restoring)
        staged.root.mkdir(mode=0o700)
        try:
            for name in listing.files:
                _unpack(archive, file, listing, name, staged.root)
            done = invalidate(staged, vouched, listing.created_at)
        except BaseException:
            shutil.rmtree(staged.root)
            raise
        for path in list(staged.root.iterdir()):
            path.rename(home.root / path.name)
        files.sync_folder(home.root)
        staged.root.rmdir()
        files.sync_folder(home.root)
    return done


def invalidate(home: Home, vouched: Vouched, backed_up_at: datetime | None = None) -> Invalidated:
    """Make a home from the past safe to serve. The caller must have claimed it. This may be repeated.

    The home gets the check that any older database gets. But its log may be as old, and then nothing tells
    what was taken away since. So tokens, limits and budgets go as well, and the gateway starts halted.
    """
    if not (home.database.exists() or is_replica(home)):
        raise BackupError("There is no gateway's state to restore.")
    first_run.refuse_newer(home)
    with closing(open_database(home)) as database:
        _refuse_if_served(database)
        keyring = Keyring(database, home.keys_stamp)
        if unknown := vouched.tokens - {word for key in keyring.keys for word in (key.name, key.id)}:
            raise BackupError(f"No restored token has the name or id `{min(unknown)}`.")
        tokens, latch = keyring.keys, Latch(home.latch)
        with command_log(home) as log:
            checker = Checker(home, database, log, load_settings(home, only="approvals").approvals)
            checker.catch_up()
            mend_latch(latch, checker.ledger, database)
            outcome = checker.check(lambda: latch.save(halt(latch, database, log, _BY)), is_restored=True)
            keyring.reload()  # The log may have shown that a token was revoked, whoever vouches for it.
            kept = {key.id: key.name for key in keyring.keys if vouched.tokens & {key.name, key.id}}
            revoked = [key for key in tokens if key.id not in kept]
            entries = [entry for key in revoked for entry in keyring.revoke(key.id, _BY)]
            if not vouched.limits:
                limits.use_up(database)
                Budgets(database, log).use_up(_BY)
            alert = table.raised(new_id("al"), "restored", _ALERT)
            table.add(database, alert)
            since = backed_up_at.isoformat() if backed_up_at else None
            log.write(
                *entries, RestoredRecord(kind="admin", event="restored", alert=alert.id, backed_up_at=since)
            )
    return Invalidated(
        backed_up_at=backed_up_at,
        approvals_voided=outcome.voided,
        holds_held_again=len(outcome.held_again),
        tokens_revoked=sorted({key.name for key in revoked}),
        tokens_kept=sorted(set(kept.values())),
        limits_used_up=not vouched.limits,
        agents_stopped=sorted(Latch(home.latch).order.agents),
    )


@dataclass
class _Packer:
    home: Home
    archive: zipfile.ZipFile
    listed: dict[str, Listed] = field(default_factory=dict)

    def add_database(self, beside: Path) -> None:
        if not self.home.database.exists():
            return
        with tempfile.NamedTemporaryFile(dir=beside.parent, prefix=f".{beside.name}.") as moment:
            existing = f"{self.home.database.absolute().as_uri()}?mode=rw"
            try:
                with (
                    closing(sqlite3.connect(existing, uri=True)) as source,
                    closing(sqlite3.connect(moment.name)) as target,
                ):
                    source.backup(target)
            except sqlite3.Error as error:
                raise BackupError(f"{self.home.database} cannot be copied: {error}") from error
            self._add(self.home.database, _chunks(moment, os.fstat(moment.fileno()).st_size))

    def add_chains(self) -> None:
        for chain in sorted(known_chains(self.home.log)):
            if (head := head_path(self.home.log, chain)).exists():
                self._add(head, [head_bytes(self.home.log, chain)])
            segments = list_chains(self.home.log).get(chain, [])
            for segment in segments[:-1]:
                self._add_file(segment)
            for segment in segments[-1:]:  # Its last line may be half written.
                ends = (line.end for line in lines_backward([segment]) if line.ended)
                self._add_file(segment, next(ends, 0))

    def add_folder(self, folder: Path, but: Path | None = None) -> None:
        """Leaves out the database and the chains, and the files that a gateway makes anew.

        It also leaves out the servers' folders. A server could put a link to a key there, which a restore
        would turn into a copy that it can read.
        """
        for file in _files_in(folder, seen={self.home.servers.resolve()}) if folder.is_dir() else ():
            if file.parent != but and self._belongs(file):
                with suppress(FileNotFoundError):  # It may be a watchdog's order that was just collected.
                    self._add_file(file)

    def _belongs(self, file: Path) -> bool:
        home = self.home
        databases = (home.database, home.index)
        return not (
            file in (home.addresses, home.wardens, home.index_lock)
            or any(str(file) in (str(each), f"{each}-wal", f"{each}-shm") for each in databases)
            or (file.parent == home.log and (is_segment(file) or file.suffix == ".head"))
            or (file.name.startswith(".") and file.parent in (home.archive, home.log / "blobs"))  # a draft
            or file == home.root / _MANIFEST
            or file.match("sandboxes/agents/*/confined")  # It may be untrue by the time of a restore.
        )

    def _add_file(self, file: Path, size: int | None = None) -> None:
        with file.open("rb") as source:
            size = os.fstat(source.fileno()).st_size if size is None else size
            self._add(file, _chunks(source, size))

    def _add(self, file: Path, chunks: Iterable[bytes]) -> None:
        name = file.relative_to(self.home.root).as_posix()
        entry = zipfile.ZipInfo(name) if file.parent == self.home.archive else name  # It is not packed again.
        with self.archive.open(entry, "w", force_zip64=True) as member:
            self.listed[name] = _copy(chunks, member)


def _files_in(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, since the policy or the log may well be one. `seen` ends a loop of them."""
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and path.name != "lost+found" and path.resolve() not in seen | {folder.resolve()}:
            yield from _files_in(path, seen | {folder.resolve()})


def _refuse_if_served(database: Database) -> None:
    if database.is_shared:
        with database.reading() as session:
            serving = session.exec(select(Member.name).where(silence() < Member.lease)).all()
        if serving:
            raise BackupError(
                f"Replicas are serving on {database.name}: {', '.join(serving)}. Stop them first. "
                "If only one replica's home was lost, restore nothing: start a new home on the database."
            )


def _manifest_of(archive: zipfile.ZipFile, file: Path) -> Manifest:
    with _reading(file):
        content = archive.read(_MANIFEST)
    match parse_object(content):
        case {"v": int(version)} if version > _VERSION:
            raise BackupError(f"{file} was made by a newer Anchorgate. Restore it with that.")
    try:
        listing = Manifest.model_validate_json(content)
    except ValidationError as error:
        raise BackupError(f"The manifest of {file} is not valid: {error.errors()[0]['msg']}") from error
    if sorted(archive.namelist()) != sorted([*listing.files, _MANIFEST]):
        raise BackupError(f"{file} does not hold the files that its manifest lists.")
    return listing


def _unpack(archive: zipfile.ZipFile, file: Path, listing: Manifest, name: str, folder: Path) -> None:
    def content() -> Iterator[bytes]:
        with _reading(file), archive.open(name) as member:
            yield from _chunks(member, listing.files[name].bytes + 1)

    files.make_folder((folder / name).parent)
    with os.fdopen(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as target:
        if _copy(content(), target) != listing.files[name]:
            raise BackupError(f"{name} in {file} was changed: it does not match the manifest.")
        target.flush()
        files.sync(target.fileno(), data_only=True)
    files.sync_folder((folder / name).parent)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, KeyError) as error:
        raise BackupError(f"{file} cannot be read as a backup: {error}") from error


def _chunks(source: IO[bytes], most: int) -> Iterable[bytes]:
    while chunk := source.read(min(most, 2**20)):
        most -= len(chunk)
        yield chunk


def _copy(chunks: Iterable[bytes], target: IO[bytes]) -> Listed:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        digest.update(chunk)
        size += target.write(chunk)
    return Listed(bytes=size, sha256=digest.hexdigest())
