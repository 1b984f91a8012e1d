"""A backup is a ZIP file of a home, with a manifest that lists every file's size and hash."""

import hashlib
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Annotated

from pydantic import AfterValidator, BaseModel

from gateway.base import files
from gateway.base.home import Home
from gateway.log.heads import head_path, known_chains
from gateway.log.segments import is_segment, lines_backward, list_chains

NAME = ".manifest.json"
VERSION = 1


class BackupError(Exception):
    pass


def _inside(name: str) -> str:
    if "\0" in name or {"", ".", ".."} & set(name.split("/")):
        raise ValueError(f"{name!r} is not a path inside a home")
    return name


class Listed(BaseModel):
    bytes: int
    sha256: str


class Manifest(BaseModel):
    v: int = VERSION
    release: str
    created_at: datetime
    files: dict[Annotated[str, AfterValidator(_inside)], Listed]


def copy(chunks: Iterable[bytes], target: IO[bytes]) -> Listed:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        digest.update(chunk)
        size += target.write(chunk)
    return Listed(bytes=size, sha256=digest.hexdigest())


def chunks(source: IO[bytes], most: int) -> Iterable[bytes]:
    while chunk := source.read(min(most, 2**20)):
        most -= len(chunk)
        yield chunk


# MERGED
# Copying a home while its gateway runs. Nothing in the home is changed, and nothing is migrated.
#
# The order makes the copy whole: the database and the watchdog's place, then each chain's head, then its
# segments, then the blobs. Each of these names only what is in a later one, and the later ones only grow.


def make(home: Home, file: Path) -> Manifest:
    """Raises BackupError and OSError, and then leaves no file."""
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
        files.locked(home.log, shared=True),  # no segment is archived meanwhile
    ):
        packer = _Packer(home, archive)
        packer.add_database(beside=file)
        packer.add_folder(home.root, but=home.log / "blobs")
        packer.add_chains()
        packer.add_folder(home.log / "blobs")
        made = Manifest(release=version("anchorgate"), created_at=packer.began, files=packer.listed)
        archive.writestr(NAME, made.model_dump_json(indent=1))
    files.sync_folder(file.parent)
    return made


class _Packer:
    def __init__(self, home: Home, archive: zipfile.ZipFile) -> None:
        self.began = datetime.now(UTC)
        self.listed: dict[str, Listed] = {}
        self._home = home
        self._archive = archive

    def add_database(self, beside: Path) -> None:
        if not self._home.database.exists():
            return
        with tempfile.NamedTemporaryFile(dir=beside.parent, prefix=f".{beside.name}.") as moment:
            try:
                with (
                    closing(
                        sqlite3.connect(f"{self._home.database.absolute().as_uri()}?mode=rw", uri=True)
                    ) as source,
                    closing(sqlite3.connect(moment.name)) as target,
                ):
                    source.backup(target)
            except sqlite3.Error as error:
                raise BackupError(f"{self._home.database} cannot be copied: {error}") from error
            self._add(self._home.database, chunks(moment, os.fstat(moment.fileno()).st_size))

    def add_chains(self) -> None:
        for chain in sorted(known_chains(self._home.log)):
            if (head := head_path(self._home.log, chain)).exists():
                self._add(head, [_at_rest(head)])
            segments = list_chains(self._home.log).get(chain, [])
            for segment in segments[:-1]:
                self._add_file(segment)
            for segment in segments[-1:]:  # a line may be half written
                ends = (line.end for line in lines_backward([segment]) if line.ended)
                self._add_file(segment, next(ends, 0))

    def add_folder(self, folder: Path, but: Path | None = None) -> None:
        """Without the database and the chains, and without what a gateway makes anew."""
        for file in _files_in(folder, seen=set()) if folder.is_dir() else ():
            if file.parent != but and self._belongs(file):
                with suppress(FileNotFoundError):  # such as an order of the watchdog's that was collected
                    self._add_file(file)

    def _belongs(self, file: Path) -> bool:
        home = self._home
        databases = (home.database, home.index)
        return not (
            file in (home.addresses, home.wardens, home.index_lock)
            or any(str(file) in (str(each), f"{each}-wal", f"{each}-shm") for each in databases)
            or (file.parent == home.log and (is_segment(file) or file.suffix == ".head"))
            or (file.name.startswith(".") and file.parent in (home.archive, home.log / "blobs"))  # a draft
            or file == home.root / NAME
        )

    def _add_file(self, file: Path, size: int | None = None) -> None:
        with file.open("rb") as source:
            size = os.fstat(source.fileno()).st_size if size is None else size
            self._add(file, chunks(source, size))

    def _add(self, file: Path, chunks: Iterable[bytes]) -> None:
        name = file.relative_to(self._home.root).as_posix()
        with self._archive.open(name, "w", force_zip64=True) as member:
            self.listed[name] = copy(chunks, member)


def _at_rest(file: Path) -> bytes:
    """A read that meets the writer's overwrite does not come out the same twice."""
    before, content = None, file.read_bytes()
    while content != before:
        before, content = content, file.read_bytes()
    return content


def _files_in(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, since the policy or the log may well be one. `seen` ends a loop of them."""
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and path.name != "lost+found" and path.resolve() not in seen | {folder.resolve()}:
            yield from _files_in(path, seen | {folder.resolve()})
