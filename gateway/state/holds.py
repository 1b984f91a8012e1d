"""The operator's inbox of suspect texts.

- A hold moves once, from `held` to `released` or `discarded`. It never expires, since that would
  either lose the text or let it through.
- A release is synced to the log before it commits. A discard commits first.
- Each channel and each agent has a bounded inbox. What does not fit is withheld all the same, and counted
  on one overflow hold; the log has the texts.
- What the agents' path asks on every call is cached in memory.
"""

import hashlib
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple, Unpack

from sqlmodel import Session, col, delete, func, select

from gateway.base.origin import Origin
from gateway.log import Log
from gateway.log.records import HoldDetails, HoldEvent, HoldRecord, without_none
from gateway.state.cache import TableCache
from gateway.state.database import Database
from gateway.state.tables import Hold, Source, find, newest_first, now
from gateway.state.tables import HoldState as State

_INBOX_CHARACTERS = 64 * 2**20
_SENDERS_SHARE = 10  # One sender can fill a tenth of a channel's inbox.
_DECIDED = "hold_decided"
KEEP_FOR = timedelta(days=7)


class CannotDecide(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class _Cached(NamedTuple):
    addresses: frozenset[str]
    undelivered: Mapping[str, str]


def inbox_of(*, agent: str | None = None, channel: str | None = None) -> str:
    if agent and channel:
        return chats_of(agent)
    return f"channel {channel}" if channel else f"agent {agent}"


def chats_of(agent: str) -> str:
    """The messages that an agent's harness receives are apart, so that strangers cannot fill its inbox."""
    return f"agent {agent} (chats)"


class Holds:
    def __init__(self, database: Database, log: Log, max_held: int) -> None:
        self._database = database
        self._log = log
        self.max_held = max_held
        self._cache = TableCache(database, "holds", _cached)
        self.decisions = 0
        database.news.subscribe(_DECIDED, lambda _: self._count_decision())

    @property
    def addresses(self) -> frozenset[str]:
        """The addresses of the senders who have a text held."""
        return self._cache.value.addresses

    @property
    def undelivered(self) -> Mapping[str, str]:
        """Released holds, oldest first, with their inboxes."""
        return self._cache.value.undelivered

    def add(self, hold: Hold) -> Hold | None:
        """Returns the hold that counts this text, or None for a prompt or result that was released before."""
        hold.digest = digest_of(hold)
        with self._cache.changing() as session:
            released = select(Hold.id).where(Hold.digest == hold.digest, Hold.state == State.RELEASED)
            if hold.source in (Source.PROMPT, Source.RESULT) and session.exec(released).first():
                return None
            if earlier := _counted_again(session, hold):
                return earlier
            if not self._has_room(session, hold):
                hold = _overflow(hold)
            elif hold.sender and not self._has_room(session, hold, hold.sender):
                hold = _overflow(hold, hold.sender, hold.address)
            if hold.text is None and (earlier := _counted_again(session, hold)):
                return earlier
            session.add(hold)
            return hold

    def decide(self, hold_id: str, *, release: bool, by: str) -> Hold:
        with self._cache.changing() as session:
            hold = find(session, Hold, hold_id)
            if hold.state != State.HELD:
                raise CannotDecide("already_decided", f"This hold is already {hold.state}.")
            if release and hold.text is None:
                raise CannotDecide("overflow", "The inbox was full, so these texts are only in the log.")
            hold.state = State.RELEASED if release else State.DISCARDED
            hold.decided_at, hold.decided_by, hold.owed = now(), by, release and not hold.seen
            # Unlike the log's copy, the text here is not redacted.
            old = col(Hold.decided_at) < now() - KEEP_FOR
            session.exec(delete(Hold).where(old, ~col(Hold.owed)))
            entry = hold_entry(hold, "released" if release else "discarded", by=by, origin=Origin.OPERATOR)
            self._database.news.tell(session, _DECIDED)
            if release:
                self._log.write(entry)
        self._count_decision()
        if not release:
            self._log.write_or_post(entry)
        return hold

    def delivered(self, hold_id: str) -> None:
        with self._cache.changing() as session:
            hold = find(session, Hold, hold_id)
            was_owed, hold.owed = hold.owed, False
        if was_owed:
            self._log.post(hold_entry(hold, "delivered"))

    def get(self, hold_id: str) -> Hold:
        with self._database.reading() as session:
            return find(session, Hold, hold_id)

    def page(self, state: State | None, after: str | None, limit: int, characters: int) -> list[Hold]:
        """The page ends early, with the hold that takes its texts over `characters`."""
        holds = []
        with self._database.reading() as session:
            query = newest_first(session, Hold, after).limit(limit).execution_options(yield_per=8)
            for hold in session.exec(query.where(Hold.state == state) if state else query):
                holds.append(hold)
                if (characters := characters - hold.size) < 0:
                    break
        return holds

    def _has_room(self, session: Session, hold: Hold, sender: str | None = None) -> bool:
        """Whether the hold's inbox has room, or with `sender` whether that sender's share of it has."""
        used = select(func.count(), func.coalesce(func.sum(Hold.size), 0)).where(
            Hold.state == State.HELD, Hold.inbox == hold.inbox, *([Hold.sender == sender] if sender else [])
        )
        count, characters = session.exec(used).one()
        shares = _SENDERS_SHARE if sender else 1
        return count * shares < self.max_held and characters * shares < _INBOX_CHARACTERS

    def _count_decision(self) -> None:
        self.decisions += 1


def hold_entry(hold: Hold, event: HoldEvent, **details: Unpack[HoldDetails]) -> HoldRecord:
    return without_none(
        HoldRecord(kind="hold", agent=hold.agent, channel=hold.channel, hold=hold.id, event=event, **details)
    )


def digest_of(hold: Hold) -> str:
    """Repeats of one text have the same digest."""
    return _digest(hold.inbox, hold.source, hold.sender, hold.text)


def _cached(session: Session) -> _Cached:
    addresses = session.exec(select(Hold.address).where(Hold.state == State.HELD).distinct())
    held = frozenset(address for address in addresses if address)
    owed = select(Hold.id, Hold.inbox).where(col(Hold.owed)).order_by(col(Hold.created_at))
    return _Cached(held, dict(session.exec(owed).all()))


def _counted_again(session: Session, hold: Hold) -> Hold | None:
    same = select(Hold).where(Hold.digest == hold.digest, Hold.state == State.HELD, Hold.seen == hold.seen)
    if earlier := session.exec(same).first():
        earlier.count += 1
    return earlier


def _overflow(first: Hold, sender: str | None = None, address: str | None = None) -> Hold:
    return Hold(
        **first.model_dump(include={"id", "inbox", "source", "agent", "channel", "origin", "seen"}),
        digest=_digest(first.inbox, first.source, sender, None),
        sender=sender,
        address=address,
        rules=["overflow"],
        reason="The inbox was full. The texts that this counts are in the log, under its id.",
    )


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
