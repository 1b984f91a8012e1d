"""Archived segments: the seal that stays in the log, and the ZIP file that may be moved away.

A seal is `{v, chain, first, last, prev, hash, since, until, ts, key, sig}`. It says, signed, that records
`first` to `last` led from the hash `prev` to the hash `hash`, so the chain can be followed across them.
With `kept: true` it also says that the archive must stay in the home, so that deleting it is damage.
An archive holds the segment and its blobs under the names that they had in the log folder.

While a segment is still in the log folder, readers use it and pass over its seal.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from gateway.log.encoding import encode, parse_object
from gateway.log.heads import Signer, signature_holds
from gateway.log.segments import CHAIN_NAME, LogUnavailable, names_in, segment_path

_SEAL = re.compile(rf"({CHAIN_NAME.pattern})-([0-9]{{12}})\.seal")
_BLOB = re.compile(r"blobs/[0-9a-f]{64}\.json")
# What zipfile raises on a damaged file, beside its own error.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Seal:
    v: int
    chain: str
    first: int
    last: int
    prev: str
    hash: str
    since: str
    until: str
    ts: str
    key: str = ""
    sig: str = ""
    kept: bool = False

    @property
    def segment(self) -> str:
        return segment_path(Path(), self.chain, self.first).name

    @property
    def archive(self) -> str:
        return archive_name(self.segment)

    @property
    def records(self) -> int:
        return self.last - self.first + 1

    def signed(self, signer: Signer) -> "Seal":
        return replace(self, key=signer.key, sig=signer.signature(self._message()))

    def is_signed(self) -> bool:
        return signature_holds(self.key, self.sig, self._message())

    def as_bytes(self) -> bytes:
        return encode({name: value for name, value in asdict(self).items() if value is not False}) + b"\n"

    def _message(self) -> bytes:
        # The mark comes first, since at the end it could be passed off as a part of `ts`.
        text = "anchorgate-kept-seal" if self.kept else "anchorgate-seal"
        text += " {v} {chain} {first} {last} {prev} {hash} {since} {until} {ts}"
        return text.format_map(asdict(self)).encode(errors="replace")


def archive_folder(folder: Path) -> Path:
    return folder.absolute().parent / "archive"


def archive_name(segment: str) -> str:
    return f"{segment.removesuffix('.jsonl')}.zip"


def seals_folder(folder: Path) -> Path:
    return folder / "archived"


def seal_path(folder: Path, segment: str) -> Path:
    return seals_folder(folder) / f"{Path(segment).stem}.seal"


def sealed_names(folder: Path) -> dict[str, list[str]]:
    """The names of each chain's segments that have a seal, in no order."""
    chains: dict[str, list[str]] = {}
    with suppress(FileNotFoundError):
        for found in filter(None, map(_SEAL.fullmatch, names_in(seals_folder(folder)))):
            chains.setdefault(found[1], []).append(f"{found[1]}-{found[2]}.jsonl")
    return chains


def read_seal(path: Path) -> Seal | None:
    """Returns None unless the seal is there, belongs to the segment that its name says, and is signed."""
    with suppress(FileNotFoundError):
        value: dict[str, Any] = {"kept": False} | (parse_object(path.read_bytes()) or {})
        expected = {each.name: each.type for each in fields(Seal)}
        if {name: type(each) for name, each in value.items()} == expected:
            seal = Seal(**value)
            if seal.segment == f"{path.stem}.jsonl" and seal.is_signed():
                return seal
    return None


@contextmanager
def opened(file: Path, segment: str) -> Iterator[zipfile.ZipFile]:
    """Any damage that is met inside the block raises LogUnavailable."""
    with _reading(file.name), zipfile.ZipFile(file) as archive:
        if [name for name in archive.namelist() if not _BLOB.fullmatch(name)] != [segment]:
            raise LogUnavailable(f"{file.name} holds other files than {segment} and its blobs")
        yield archive


def member(archive: zipfile.ZipFile, name: str) -> bytes | None:
    with suppress(KeyError), _reading(name):
        return archive.read(name)
    return None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise LogUnavailable(f"{name} is damaged: {error}") from error
