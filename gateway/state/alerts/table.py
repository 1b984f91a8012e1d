"""The alerts that the operator can list and acknowledge."""

from datetime import datetime
from typing import Literal

from sqlmodel import col, select

from gateway.base.origin import Origin
from gateway.base.units import timestamp
from gateway.log import Log, Record
from gateway.log.records import AcknowledgedRecord
from gateway.state.database import Database
from gateway.state.tables import Alert, find, newest_first, now

AlertState = Literal["open", "acknowledged"]


def raised(alert_id: str, signal: str, text: str, agent: str | None = None) -> Alert:
    return Alert(id=alert_id, signal=signal, agent=agent, text=text, created_at=now(), last_seen_at=now())


def add(database: Database, alert: Alert) -> None:
    with database.writing() as session:
        session.add(alert)


def count_again(database: Database, alert_id: str, times: int = 1, evidence: Record | None = None) -> bool:
    """Return False if the alert has been acknowledged. The repeat is then news, and needs a new alert."""
    with database.writing() as session:
        if (alert := session.get(Alert, alert_id)) is None:
            return True
        if alert.state == "open":
            alert.count, alert.last_seen_at = alert.count + times, now()
            alert.evidence = (alert.evidence or {}) | (evidence or {})
        return alert.state == "open"


def end_incident(database: Database, alert_id: str) -> None:
    with database.writing() as session:
        if (alert := session.get(Alert, alert_id)) and (until := (alert.evidence or {}).get("open_until")):
            alert.evidence = (alert.evidence or {}) | {"open_until": min(until, timestamp(now()))}


def incidents_open_after(database: Database, agent: str, moment: datetime) -> list[Alert]:
    """The watchdog's alerts about an agent whose incident was not over by then, acknowledged or not."""
    lasted = col(Alert.evidence)["open_until"].as_string() >= timestamp(moment)
    with database.reading() as session:
        return list(session.exec(select(Alert).where(Alert.agent == agent, lasted)))


def acknowledge(database: Database, log: Log, alert_id: str, by: str) -> Alert:
    """Acknowledging an alert a second time changes nothing."""
    with database.writing() as session:
        alert = find(session, Alert, alert_id)
        if alert.state != "open":
            return alert
        alert.state, alert.acknowledged_at, alert.acknowledged_by = "acknowledged", now(), by
    log.post(
        AcknowledgedRecord(kind="admin", origin=Origin.OPERATOR, event="acknowledged", alert=alert_id, by=by)
    )
    return alert


def latest(database: Database, signal: str) -> Alert | None:
    """The newest alert with this signal. One that is still open comes before any that is not."""
    newest = col(Alert.state).desc(), col(Alert.last_seen_at).desc()
    with database.reading() as session:
        return session.exec(select(Alert).where(Alert.signal == signal).order_by(*newest).limit(1)).first()


def page(database: Database, after: str | None, limit: int, state: AlertState | None = None) -> list[Alert]:
    with database.reading() as session:
        query = newest_first(session, Alert, after).limit(limit)
        return list(session.exec(query.where(col(Alert.state) == state) if state else query))


def exists(database: Database, alert_id: str) -> bool:
    with database.reading() as session:
        return session.get(Alert, alert_id) is not None
