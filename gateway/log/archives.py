"""Archived segments: the seal that stays in the log, and the ZIP file that may be moved away.

A seal is `{v, chain, first, last, prev, hash, since, until, ts, key, sig}`. It says, signed, that records
`first` to `last` led from the hash `prev` to the hash `hash`, so the chain can be followed across them.
An archive holds the segment and its blobs under the names that they had in the log folder.

While a segment is still in the log folder, readers use it and pass over its seal.
"""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from importlib.resources.abc import Traversable
from pathlib import Path

from gateway.log import blobs
from gateway.log.encoding import Record, encode, parse, parse_object
from gateway.log.heads import Signer, signature_holds
from gateway.log.segments import CHAIN_NAME, LogUnavailable, first_seq, list_chains, segment_path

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

    @property
    def segment(self) -> str:
        return segment_path(Path(), self.chain, self.first).name

    @property
    def archive(self) -> str:
        return f"{Path(self.segment).stem}.zip"

    @property
    def records(self) -> int:
        return self.last - self.first + 1

    def signed(self, signer: Signer) -> "Seal":
        return replace(self, key=signer.key, sig=signer.signature(self._message()))

    def is_signed(self) -> bool:
        return signature_holds(self.key, self.sig, self._message())

    def as_bytes(self) -> bytes:
        return encode(asdict(self)) + b"\n"

    def _message(self) -> bytes:
        text = "anchorgate-seal {v} {chain} {first} {last} {prev} {hash} {since} {until} {ts}"
        return text.format_map(asdict(self)).encode(errors="replace")


def seals_folder(folder: Path) -> Path:
    return folder / "archived"


def seal_path(folder: Path, segment: str) -> Path:
    return seals_folder(folder) / f"{Path(segment).stem}.seal"


def list_seals(folder: Path) -> dict[str, list[Path]]:
    """Each chain's seals, oldest first, except those whose segment is still in the log folder."""
    chains: dict[str, list[Path]] = {}
    for path in sorted(seals_folder(folder).glob("*.seal")):
        if (found := _SEAL.fullmatch(path.name)) and not (folder / f"{path.stem}.jsonl").exists():
            chains.setdefault(found[1], []).append(path)
    return chains


def list_stretches(folder: Path) -> dict[str, list[Path]]:
    """Each chain's segments, with a seal in the place of each one that was archived, oldest first."""
    here, left = list_chains(folder), list_seals(folder)
    return {
        chain: sorted([*here.get(chain, []), *left.get(chain, [])], key=first_seq) for chain in here | left
    }


def read_seal(path: Path) -> Seal | None:
    """Returns None unless the seal is there, belongs to the segment that its name says, and is signed."""
    with suppress(FileNotFoundError):
        value = parse_object(path.read_bytes()) or {}
        expected = {each.name: each.type for each in fields(Seal)}
        if {name: type(each) for name, each in value.items()} == expected:
            seal = Seal(**value)
            if seal.segment == f"{path.stem}.jsonl" and seal.is_signed():
                return seal
    return None


def find(seal: Seal, places: Iterable[Path]) -> Path | None:
    return next((place / seal.archive for place in places if (place / seal.archive).exists()), None)


@contextmanager
def opened(file: Path, seal: Seal) -> Iterator[Traversable]:
    """The archive as a log folder. Any damage that is met inside the block raises LogUnavailable."""
    try:
        with zipfile.ZipFile(file) as archive:
            if [name for name in archive.namelist() if not _BLOB.fullmatch(name)] != [seal.segment]:
                raise LogUnavailable(f"{file.name} holds other files than {seal.segment} and its blobs")
            yield zipfile.Path(archive)
    except DAMAGE as error:
        raise LogUnavailable(f"{file.name} is damaged: {error}") from error


def records(file: Path, seal: Seal) -> Iterator[Record]:
    """An archive's records, with their large fields put back. Raises LogUnavailable."""
    with opened(file, seal) as folder, (folder / seal.segment).open("rb") as lines:
        yield from (blobs.expand(folder, record) for line in lines if (record := parse(line)))
