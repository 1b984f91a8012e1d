"""Making a home from the past safe to serve.

It gets the check that any older database gets. But here the log may be as old, and then nothing tells what
was taken away since. So the tokens and the rate limits go as well, and the gateway starts halted.
"""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import select

from gateway.backup.manifest import BackupError
from gateway.home import Home
from gateway.home.formats import refuse_newer
from gateway.home.replica import command_log, is_replica
from gateway.kill.latch import Latch
from gateway.reconcile.check import Checker
from gateway.reconcile.kills import halt, mend_latch
from gateway.settings import load_settings
from gateway.state import alerts, limits
from gateway.state.database import Database, open_database
from gateway.state.keys import Keyring
from gateway.state.replicas import Member, silence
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
class Distrusted:
    backed_up_at: datetime | None
    approvals_voided: int
    holds_held_again: int
    tokens_revoked: list[str]
    tokens_kept: list[str]
    limits_used_up: bool
    agents_stopped: list[str]  # by name; a resume of all lifts these too


def distrust(home: Home, vouched: Vouched, backed_up_at: datetime | None = None) -> Distrusted:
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
            alert = alerts.raised(new_id("al"), "restored", _ALERT)
            alerts.add(database, alert)
            since = backed_up_at.isoformat() if backed_up_at else None
            log.write(
                *entries, {"kind": "admin", "event": "restored", "alert": alert.id, "backed_up_at": since}
            )
    return Distrusted(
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
