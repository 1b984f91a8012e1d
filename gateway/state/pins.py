"""Pins: restrictions that the operator sets at run time.

- They are read from memory, so a call costs no SQL. The table carries them through a restart, and to
  the other replicas.
- Setting one takes something away, so it commits first and a failing log cannot prevent it.
- Removing one gives something back, so it is synced to the log before it commits.
- A pin that has ended keeps its row. So a row that is missing shows that the database is older than the log.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic_core import to_jsonable_python
from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, select, update

from gateway.base.origin import Origin
from gateway.log import Log
from gateway.log.records import PinRecord, without_none
from gateway.state.cache import TableCache
from gateway.state.database import Database
from gateway.state.tables import NotFound, new_id, now

MOST_PINS = 100  # Every call is compared with each of them.
# A removed pin ends at this time, which is so long ago that no correction of the clock revives it.
_REMOVED = datetime(2000, 1, 1, tzinfo=UTC)
_SAME_END = timedelta(minutes=1)


class TooManyPins(Exception):
    pass


class PinFields(SQLModel):
    id: str = Field(default_factory=lambda: new_id("pin"), primary_key=True)
    agent: str | None = Field(default=None, description="Null for all agents.")
    classes: list[str] = Field(default_factory=list, sa_type=JSON, description="Empty for every class.")
    tool: str | None = Field(default=None, description="Null for every tool.")
    keep: list[str] = Field(default_factory=list, sa_type=JSON, description="Exceptions that stay open.")
    until: datetime | None = Field(default=None, description="Null if it stands until it is removed.")
    note: str | None = None
    created_by: str
    created_at: datetime = Field(default_factory=now)


class Pin(PinFields, table=True):
    __tablename__ = "pins"

    def stands(self) -> bool:
        return self.until is None or now() < self.until

    def repeats(self, other: "Pin") -> bool:
        """Two presses of "for an hour" end moments apart, so the ends need only be close."""
        terms = {"agent", "classes", "tool", "keep", "note"}
        if self.until is None or other.until is None:
            ends_alike = self.until is other.until
        else:
            ends_alike = abs(self.until - other.until) < _SAME_END
        return ends_alike and self.model_dump(include=terms) == other.model_dump(include=terms)


class Pins:
    def __init__(self, database: Database, log: Log) -> None:
        self._log = log
        self.on_added: Callable[[], object] = lambda: None  # It is also called for another replica's pin.
        self._cache = TableCache(database, "pins", _newest_first)
        self._cache.on_reloaded = lambda: self.on_added()

    def standing(self) -> list[Pin]:
        """The pins in force, newest first. Any thread may ask."""
        return [pin for pin in self._cache.value if pin.stands()]

    def add(self, pin: Pin, *, once: bool = False) -> Pin:
        """The pin is in force on this replica when this returns. With `once`, one like it will do."""
        with self._cache.changing() as session:
            standing = _newest_first(session)
            if once and (repeated := next(filter(pin.repeats, standing), None)):
                return repeated
            if len(standing) >= MOST_PINS:
                raise TooManyPins(f"{MOST_PINS} pins stand already; remove one first.")
            session.add(pin)
        self.on_added()
        self._log.write_or_post(_entry(pin, "pin_added", pin.created_by))
        return pin

    def remove(self, pin_id: str, by: str) -> Pin:
        with self._cache.changing() as session:
            if (pin := session.get(Pin, pin_id)) is None or not pin.stands():
                raise NotFound("No pin that stands has this id.")
            session.expunge(pin)  # The caller gets it as it stood.
            session.exec(update(Pin).where(col(Pin.id) == pin_id).values(until=_REMOVED))
            self._log.write(_entry(pin, "pin_removed", by))
        return pin


def _newest_first(session: Session) -> tuple[Pin, ...]:
    stands = col(Pin.until).is_(None) | (col(Pin.until) > now())
    return tuple(session.exec(select(Pin).where(stands).order_by(col(Pin.created_at).desc())))


def _entry(pin: Pin, event: Literal["pin_added", "pin_removed"], by: str) -> PinRecord:
    record = PinRecord(
        kind="admin",
        origin=Origin.OPERATOR,
        event=event,
        pin=pin.id,
        by=by,
        agent=pin.agent,
        classes=pin.classes,
        tool=pin.tool,
        keep=pin.keep,
        until=to_jsonable_python(pin.until),
        note=pin.note,
    )
    return without_none(record)
