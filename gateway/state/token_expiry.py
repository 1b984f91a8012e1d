"""Warning the operator 30, 7 and 1 days before a token expires, and once more when it has.

- Each warning is given once. It is noted beside the key, where a restart and the other replicas find it.
- Of the warnings that fell due while the gateway was down, only the most urgent is given.
- No warning falls in the first half of a token's life, so one that was issued for a day or two gets none.
- A token that has a successor gets none either.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from gateway.base.role import Role
from gateway.state.alerts.raising import Alerts
from gateway.state.database import Database
from gateway.state.tables import Key

_DAYS_AHEAD = (1, 7, 30)
_EXPIRED = 0
_OLD_NEWS = timedelta(days=30)  # A token that expired longer ago than this has not been missed.

_CONSEQUENCES: dict[str, str] = {
    Role.AGENT: "the agent's calls are refused",
    Role.CHANNEL: "the bridge cannot hand in messages",
    Role.WARDEN: "a kill does not reach the warden's host",
    Role.METRICS: "the metrics cannot be read with it",
    Role.OPERATOR: "it can neither approve a call nor stop an agent",
    Role.STOP: "it cannot stop an agent",
}


def warn_of_expiry(keys: Sequence[Key], database: Database, alerts: Alerts, now: datetime) -> None:
    """Raise the alerts that are due. It touches the database only if one is. Raises StateUnavailable."""
    for key in keys:
        days = _warning_due(key, now)
        if days is None or any(_succeeds(other, key) for other in keys):
            continue
        if not _was_given(key, days) and _claim(database, key.id, days):
            signal = "token_expired" if days == _EXPIRED else "token_expiring"
            alerts.report(signal, _text(key, days), about=f"{key.id} {days}")


def _schedule(key: Key) -> list[int]:
    """The days before its expiry at which this token is warned of."""
    if key.expires_at is None:
        return []
    ahead = [days for days in _DAYS_AHEAD if timedelta(days) < (key.expires_at - key.issued_at) / 2]
    return [_EXPIRED, *ahead] if ahead else []


def _warning_due(key: Key, now: datetime) -> int | None:
    if key.expires_at is None or now - key.expires_at > _OLD_NEWS:
        return None
    return min((days for days in _schedule(key) if key.expires_at - now <= timedelta(days)), default=None)


def _succeeds(other: Key, key: Key) -> bool:
    """A token that will itself expire unannounced is no successor."""
    if other.name != key.name or key.expires_at is None:
        return False
    return other.expires_at is None or (other.expires_at > key.expires_at and bool(_schedule(other)))


def _was_given(key: Key, days: int) -> bool:
    return key.warned_days is not None and key.warned_days <= days


def _claim(database: Database, key_id: str, days: int) -> bool:
    """Writers take turns, so of several replicas only one is told to give the warning."""
    with database.writing() as session:
        key = session.get(Key, key_id)
        if key is None or _was_given(key, days):
            return False
        key.warned_days = days
    return True


def _text(key: Key, days: int) -> str:
    when = {_EXPIRED: "has expired", 1: "expires within a day"}.get(days, f"expires within {days} days")
    return (
        f"The {key.role} token `{key.name}` ({key.id}) {when}. From {key.expires_at:%Y-%m-%d %H:%M} UTC on, "
        f"{_CONSEQUENCES[key.role]}. Replace it with `anchorgate token issue {key.name} --role {key.role}`."
    )
