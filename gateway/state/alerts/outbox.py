"""Notifications that are kept until they are delivered. This is the only place that retries them.

- Delivery works from memory. A `Store` holds a copy for the next start, so failing storage delays nothing.
- Each destination has a thread of its own, so a dead one holds up no other.
- Notifications with one title go as one message. The more often a title was sent lately, the longer it waits.
- An urgent outbox, such as the watchdog's, merges nothing. It tries each new message at once, newest first.
- A message may arrive twice, if the process dies between delivering it and noting that.
"""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from gateway.base.background import start
from gateway.state.alerts.notifier import Destination, Notifier, Undelivered

logger = logging.getLogger(__name__)

HEADS = "the log's signed heads; keep this message"  # The daily note has this title, and is never merged.

_GATHER = (0.5, 2, 5, 15, 60)  # Seconds to wait for more of a title, by how many messages it has had lately.
_LATELY = 300
_BACK_OFF = (1, 2, 5, 15, 30, 60)
_FAILURES_BEFORE_ALERT = 3
_MOST_OF_A_TITLE = 1000
_MOST_SHOWN = 3
_KEPT_FOR = timedelta(days=7)
_CLOSING_SECONDS = 2

_now = partial(datetime.now, UTC)


@dataclass(frozen=True)
class Message:
    """What one destination is owed. The text is inert already."""

    destination: int  # This is a place under `notify`, so that a mended URL gets what the old one missed.
    title: str
    text: str
    link: str = ""
    subject: str | None = None  # The message is dropped once this approval or alert is settled.
    created_at: datetime = field(default_factory=_now)
    id: str = field(default_factory=lambda: f"nt_{secrets.token_hex(8)}")


@dataclass
class Delivery:
    """How one entry of `notify` is doing, since the gateway started."""

    number: int
    service: str
    waiting: int = 0
    failures: int = 0  # in a row
    error: str | None = None
    failing_since: datetime | None = None
    delivered_at: datetime | None = None


class Store:
    """Keeps a copy of what is owed. This one keeps nothing, and `OutboxTable` uses the database.

    `add` and `remove` neither block nor raise.
    """

    def add(self, messages: Collection[Message]) -> None: ...
    def remove(self, ids: Collection[str]) -> None: ...
    def close(self) -> None: ...

    def owed(self) -> list[Message]:
        """Return what this process had not delivered when it last ended."""
        return []

    def adopt(self) -> list[Message]:
        """Take over what replicas that are gone have left behind, and return it."""
        return []

    def settled(self, subjects: Collection[str]) -> set[str]:
        """Return those of the approvals and alerts that need the operator no more."""
        return set()


class Outbox:
    def __init__(self, notifier: Notifier, store: Store | None = None, *, is_urgent: bool = False) -> None:
        self.notifier = notifier
        self.store = store or Store()
        self.is_urgent = is_urgent
        self.on_failing: Callable[[str, int], None] = lambda text, number: None
        self._couriers = [_Courier(self, destination) for destination in notifier.destinations]
        self.take(self.store.owed())
        self.adopt()

    def redirect(self, notifier: Notifier) -> None:
        """Deliver to these destinations from now on. What is owed goes to the new one in the same place."""
        count, before = len(notifier.destinations), self._couriers
        for courier, destination in zip(before, notifier.destinations, strict=False):
            courier.redirect(destination)
        added = [_Courier(self, destination) for destination in notifier.destinations[len(before) :]]
        self.notifier, self._couriers = notifier, before[:count] + added
        for courier in before[count:]:
            courier.close()
            self.store.remove([each.id for each in courier.owed()])

    def adopt(self) -> None:
        if self._couriers:
            self.take(self.store.adopt())

    def post(self, title: str, text: str, link: str = "", subject: str | None = None) -> None:
        """Post an English title and text. The operator gets them in the language of the settings."""
        if self._couriers:
            translated = self.notifier.translator.report(text)
            self.post_verbatim(title, self.notifier.inert(translated), link, subject)

    def post_verbatim(self, title: str, text: str, link: str = "", subject: str | None = None) -> None:
        """Post a text of which an agent chose no part."""
        messages = [Message(each.number, title, text, link, subject) for each in self.notifier.destinations]
        self.store.add(messages)
        self.take(messages)

    def take(self, messages: Collection[Message]) -> None:
        """Deliver messages that are stored already. Those for an entry that has left `notify` are dropped."""
        self.store.remove([each.id for each in messages if each.destination > len(self._couriers)])
        for number, courier in enumerate(self._couriers, 1):
            courier.take(each for each in messages if each.destination == number)

    def owed(self) -> list[Message]:
        return [message for courier in self._couriers for message in courier.owed()]

    def deliveries(self) -> list[Delivery]:
        return [courier.delivery() for courier in self._couriers]

    def flush(self) -> None:
        """Try all that is owed once, now, and wait for the outcome. It is for a process that is ending."""
        for courier in self._couriers:
            courier.hurry()
        for courier in self._couriers:
            courier.wait()

    def close(self) -> None:
        for courier in self._couriers:
            courier.close()
        self.store.close()


class _Courier:
    """Delivers to one destination.

    After a failure the destination rests, and then another title has its turn, so that a message which it
    will never accept does not block the others.
    """

    def __init__(self, outbox: Outbox, destination: Destination) -> None:
        self._outbox = outbox
        self._destination = destination
        self._status = Delivery(destination.number, destination.service)
        self._changed = threading.Condition()
        self._owed: dict[str, list[Message]] = {}  # This and the next two are keyed by title.
        self._due: dict[str, float] = {}
        self._sent_at: defaultdict[str, list[float]] = defaultdict(list)
        self._hurried: list[str] = []  # These titles are tried next, whether or not they are due.
        self._rests_until = 0.0
        self._is_sending = self._is_closing = False
        self._thread = start(f"courier-{destination.number}", self._run)

    def take(self, messages: Iterable[Message]) -> None:
        with self._changed:
            for each in messages:
                if each.title not in self._owed or self._outbox.is_urgent:
                    self._schedule(each.title)
                (owed := self._owed.setdefault(each.title, [])).append(each)
                if len(owed) > _MOST_OF_A_TITLE:
                    self._outbox.store.remove([owed.pop(0).id])
            self._changed.notify_all()

    def owed(self) -> list[Message]:
        with self._changed:
            return [message for messages in self._owed.values() for message in messages]

    def delivery(self) -> Delivery:
        with self._changed:
            return replace(self._status, waiting=sum(map(len, self._owed.values())))

    def redirect(self, destination: Destination) -> None:
        with self._changed:
            if destination.url != self._destination.url:
                self._destination, self._rests_until = destination, 0.0
                self._status, self._hurried = Delivery(destination.number, destination.service), [*self._owed]
                self._changed.notify_all()

    def hurry(self) -> None:
        with self._changed:
            self._hurried = list(self._owed)
            self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._hurried or self._is_sending))

    def close(self) -> None:
        """Send what is still gathering, since the next start may be far off."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        while batch := self._next_batch():
            try:
                self._deliver(batch)
            except Undelivered as error:
                self._fail(batch[0].title, str(error))
            except Exception as error:  # Its text could quote the URL.
                self._fail(batch[0].title, f"sending raised {type(error).__name__}")

    def _next_batch(self) -> list[Message]:
        with self._changed:
            self._is_sending = False
            self._hurried = [title for title in self._hurried if title in self._owed]
            self._changed.notify_all()
            if (title := self._wait_for_title()) is None:
                return []
            self._is_sending = True
            return self._owed[title][-1:] if self._outbox.is_urgent else list(self._owed[title])

    def _wait_for_title(self) -> str | None:
        """Return the next title to send, or None when the thread is to end. The caller holds the lock."""
        while not self._hurried:
            title = min(self._due, key=self._due.__getitem__, default=None)
            if self._is_closing:
                return None if self._status.failures else title
            if title is None:
                self._changed.wait()
            elif (early := max(self._due[title], self._rests_until) - time.monotonic()) > 0:
                self._changed.wait(early)
            else:
                return title
        return self._hurried.pop(0)

    def _deliver(self, batch: list[Message]) -> None:
        title, oldest = batch[0].title, _now() - _KEPT_FOR
        settled = self._outbox.store.settled({each.subject for each in batch if each.subject})
        news = [each for each in batch if each.subject not in settled and each.created_at > oldest]
        heading = self._outbox.notifier.translator.title(title)
        for body in _bodies(news, self._outbox.notifier, self._destination.room(heading)):
            self._destination.deliver(heading, body)
            self._succeed(title)
        done = {each.id for each in batch}
        self._outbox.store.remove(done)
        with self._changed:
            self._owed[title] = [each for each in self._owed[title] if each.id not in done]
            self._schedule(title)
            if not self._owed[title]:
                del self._owed[title], self._due[title]

    def _schedule(self, title: str) -> None:
        moment = time.monotonic()
        lately = self._sent_at[title] = [at for at in self._sent_at[title] if at > moment - _LATELY]
        self._due[title] = moment + _step(_GATHER, len(lately))
        if self._outbox.is_urgent and title not in self._hurried:
            self._hurried.append(title)

    def _succeed(self, title: str) -> None:
        if self._status.failures:
            logger.info("Notifications reach %s again.", self._destination)
        with self._changed:
            self._status = Delivery(self._status.number, self._status.service, delivered_at=_now())
            self._sent_at[title].append(time.monotonic())

    def _fail(self, title: str, why: str) -> None:
        with self._changed:
            status = self._status
            self._due[title] = self._rests_until = time.monotonic() + _step(_BACK_OFF, status.failures)
            status.failures, status.error = status.failures + 1, why
            status.failing_since = status.failing_since or _now()
        entry = f"entry {status.number} of `notify` ({status.service})"
        text = f"Notifications could not be delivered to {entry}: {why}."
        if status.failures == 1:
            logger.warning("%s", text)
        elif status.failures == _FAILURES_BEFORE_ALERT:
            self._outbox.on_failing(f"{text} They are being retried.", self._destination.number)


def _step(seconds: tuple[float, ...], times: int) -> float:
    return seconds[min(times, len(seconds) - 1)]


def _bodies(news: Sequence[Message], notifier: Notifier, room: int) -> list[str]:
    """Turn the messages of one title into bodies that fit the service."""
    if not news:
        return []
    latest = news[-1]
    if latest.title == HEADS:
        # A later head vouches for all that an earlier one did. One that is cut proves nothing, so a service
        # as short as SMS gets none.
        parts = [latest.text] if len(latest.text) <= room else latest.text.splitlines()
        return [part for part in parts if len(part) <= room]
    count = notifier.translator.report(f"{len(news)} of these. The latest:\n") if len(news) > 1 else ""
    several = count + "\n\n".join(notifier.body(each.text, each.link) for each in news[::-1][:_MOST_SHOWN])
    return [several if len(several) <= room else notifier.body(count + latest.text, latest.link, room)]
