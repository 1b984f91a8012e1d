"""Making a home from the past safe to serve.

It gets the check that any older database gets. But here the log may be as old, and then nothing tells what
was taken away since. So the tokens and the rate limits go as well, and the gateway starts halted.
"""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError
from sqlmodel import select

from gateway.base import files
from gateway.base.home import Home
from gateway.base.latch import Latch
from gateway.log.archives import DAMAGE
from gateway.log.encoding import parse_object
from gateway.state import backup, limits
from gateway.state.alerts import table
from gateway.state.backup import BackupError, Manifest
from gateway.state.database import Database, open_database
from gateway.state.home import first_run
from gateway.state.home.first_run import refuse_newer
from gateway.state.home.replica import command_log, is_replica
from gateway.state.keys import Keyring
from gateway.state.reconcile.check import Checker
from gateway.state.reconcile.latch import halt, mend_latch
from gateway.state.replicas import Member, silence
from gateway.state.settings import load_settings
from gateway.state.tables import new_id

_BY = "restore"
_ALERT = (
    "This home was restored. Kills, pins, holds and changes of policy since the backup are lost, "
    "so the gateway is halted until you resume."
)


@dataclass(frozen=True)
class Vouched:
    """What the operator knows to be as it was."""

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
    agents_stopped: list[str]  # by name; a resume of all lifts these too


def invalidate(home: Home, vouched: Vouched, backed_up_at: datetime | None = None) -> Invalidated:
    """The caller has claimed the home. It may be repeated."""
    if not (home.database.exists() or is_replica(home)):
        raise BackupError("There is no gateway's state to restore.")
    refuse_newer(home)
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
            alert = table.raised(new_id("al"), "restored", _ALERT)
            table.add(database, alert)
            since = backed_up_at.isoformat() if backed_up_at else None
            log.write(
                *entries, {"kind": "admin", "event": "restored", "alert": alert.id, "backed_up_at": since}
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


def _refuse_if_served(database: Database) -> None:
    if database.is_shared:
        with database.reading() as session:
            serving = session.exec(select(Member.name).where(silence() < Member.lease)).all()
        if serving:
            raise BackupError(
                f"Replicas are serving on {database.name}: {', '.join(serving)}. Stop them first. "
                "If only one replica's home was lost, restore nothing: start a new home on the database."
            )


# MERGED
# Making a home from a backup.
#
# - Only the files that the manifest lists are written, as plain private files inside the home.
# - They are unpacked apart, checked and distrusted before any takes its place. Until the last has, no
#   command accepts the home.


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
        apart = Home(home.restoring)
        apart.root.mkdir(mode=0o700)
        try:
            for name in listing.files:
                _unpack(archive, file, listing, name, apart.root)
            done = invalidate(apart, vouched, listing.created_at)
        except BaseException:
            shutil.rmtree(apart.root)
            raise
        for path in list(apart.root.iterdir()):
            path.rename(home.root / path.name)
        files.sync_folder(home.root)
        apart.root.rmdir()
        files.sync_folder(home.root)
    return done


def _manifest_of(archive: zipfile.ZipFile, file: Path) -> Manifest:
    with _reading(file):
        content = archive.read(backup.NAME)
    match parse_object(content):
        case {"v": int(version)} if version > backup.VERSION:
            raise BackupError(f"{file} was made by a newer Anchorgate. Restore it with that.")
    try:
        listing = Manifest.model_validate_json(content)
    except ValidationError as error:
        raise BackupError(f"The manifest of {file} is not valid: {error.errors()[0]['msg']}") from error
    if sorted(archive.namelist()) != sorted([*listing.files, backup.NAME]):
        raise BackupError(f"{file} does not hold the files that its manifest lists.")
    return listing


def _unpack(archive: zipfile.ZipFile, file: Path, listing: Manifest, name: str, folder: Path) -> None:
    def content() -> Iterator[bytes]:
        with _reading(file), archive.open(name) as member:
            yield from backup.chunks(member, listing.files[name].bytes + 1)

    files.make_folder((folder / name).parent)
    with os.fdopen(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as target:
        if backup.copy(content(), target) != listing.files[name]:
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
