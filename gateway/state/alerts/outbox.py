"""The running gateway's notifications: kept until they are delivered, merged, and retried.

`box` takes them in and stores them, a `courier` serves each destination, and `daily` sends the log's heads.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from gateway.base.background import Worker
from gateway.state.alerts import outbox_table
from gateway.state.alerts.notifier import Destination, Notifier, Undelivered
from gateway.state.alerts.outbox_table import Notification
from gateway.state.database import Database, StateUnavailable
from gateway.state.tables import now

# MERGED
# Turning the notifications of one title into messages that a service will take.


HEADS = "the log's signed heads; keep this message"
_MOST_SHOWN = 3


def bodies(news: Sequence[Notification], notifier: Notifier, room: int) -> Iterator[str]:
    if not news:
        return
    if news[-1].title == HEADS:  # a later head vouches for all that an earlier one did
        yield from _whole_lines(news[-1].text, room)
    else:
        yield _merged(news, notifier, room)


def _merged(news: Sequence[Notification], notifier: Notifier, room: int) -> str:
    count = f"{len(news)} of these. The latest:\n" if len(news) > 1 else ""
    several = count + "\n\n".join(notifier.body(each.text, each.link) for each in news[::-1][:_MOST_SHOWN])
    return several if len(several) <= room else notifier.body(count + news[-1].text, news[-1].link, room)


def _whole_lines(text: str, room: int) -> list[str]:
    """A head that is cut proves nothing, so a service as short as SMS gets none."""
    return [text] if len(text) <= room else [line for line in text.splitlines() if len(line) <= room]


# MERGED
# Delivering what one destination is owed, on a thread of its own, so that a dead one holds up no other.
#
# - Notifications with one title go as one message. The more often a title was sent lately, the longer it
# waits.
# - After a failure the destination rests, and then another title has its turn: one that it will never accept
#   must not block the others.


logger = logging.getLogger(__name__)

_GATHER = (0.5, 2, 5, 15, 60)  # seconds to wait for more of a title, by how many messages it has had lately
_LATELY = 300
_BACK_OFF = (1, 2, 5, 15, 30, 60)
_ALERT_AFTER = 3  # failures in a row
_MOST_OF_A_TITLE = 1000
_KEPT_FOR = timedelta(days=7)
_PARTING_SECONDS = 2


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


class Courier:
    def __init__(
        self,
        destination: Destination,
        notifier: Notifier,
        settled: Callable[[Collection[str]], set[str]],
        strike: Callable[[Collection[str]], None],
        failing: Callable[[str, int], None],
    ) -> None:
        self.destination = destination
        self._notifier = notifier
        self._settled = settled
        self._strike = strike
        self._failing = failing
        self._status = Delivery(destination.number, destination.service)
        self._changed = threading.Condition()
        self._owed: dict[str, list[Notification]] = {}  # by title, like the next two
        self._due: dict[str, float] = {}
        self._sent_at: defaultdict[str, list[float]] = defaultdict(list)
        self._rests_until = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name=f"courier-{destination.number}", daemon=True)
        self._thread.start()

    def take(self, *notifications: Notification) -> None:
        with self._changed:
            for each in notifications:
                if each.title not in self._owed:
                    self._schedule(each.title)
                (owed := self._owed.setdefault(each.title, [])).append(each)
                if len(owed) > _MOST_OF_A_TITLE:
                    self._strike([owed.pop(0).id])
            self._changed.notify()

    def delivery(self) -> Delivery:
        with self._changed:
            return replace(self._status, waiting=sum(map(len, self._owed.values())))

    def close(self) -> None:
        """What is still gathering goes now, since the next start may be far off."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(_PARTING_SECONDS)

    def _run(self) -> None:
        while batch := self._next():
            try:
                self._deliver(batch)
            except Undelivered as error:
                self._fail(batch[0].title, str(error))
            except Exception as error:  # its text could quote the URL
                self._fail(batch[0].title, f"sending raised {type(error).__name__}")

    def _next(self) -> list[Notification]:
        with self._changed:
            while True:
                title = min(self._due, key=self._due.__getitem__, default=None)
                if self._closing:
                    return [] if title is None or self._status.failures else list(self._owed[title])
                if title is None:
                    self._changed.wait()
                elif (early := max(self._due[title], self._rests_until) - time.monotonic()) > 0:
                    self._changed.wait(early)
                else:
                    return list(self._owed[title])

    def _deliver(self, batch: list[Notification]) -> None:
        title, settled = batch[0].title, self._settled({each.subject for each in batch if each.subject})
        news = [each for each in batch if each.subject not in settled and each.created_at > now() - _KEPT_FOR]
        for body in bodies(news, self._notifier, self.destination.room(title)):
            self.destination.deliver(title, body)
            self._succeed(title)
        done = {each.id for each in batch}
        self._strike(done)
        with self._changed:
            self._owed[title] = [each for each in self._owed[title] if each.id not in done]
            self._schedule(title)
            if not self._owed[title]:
                del self._owed[title], self._due[title]

    def _schedule(self, title: str) -> None:
        moment = time.monotonic()
        lately = self._sent_at[title] = [at for at in self._sent_at[title] if at > moment - _LATELY]
        self._due[title] = moment + _step(_GATHER, len(lately))

    def _succeed(self, title: str) -> None:
        if self._status.failures:
            logger.info("Notifications reach %s again.", self.destination)
        with self._changed:
            self._status = Delivery(self._status.number, self._status.service, delivered_at=now())
            self._sent_at[title].append(time.monotonic())

    def _fail(self, title: str, why: str) -> None:
        with self._changed:
            status = self._status
            self._due[title] = self._rests_until = time.monotonic() + _step(_BACK_OFF, status.failures)
            status.failures, status.error = status.failures + 1, why
            status.failing_since = status.failing_since or now()
        text = f"Notifications could not be delivered to {self.destination}: {why}. They are being retried."
        if status.failures == 1:
            logger.warning("%s", text)
        elif status.failures == _ALERT_AFTER:
            self._failing(text, self.destination.number)


def _step(seconds: tuple[float, ...], times: int) -> float:
    return seconds[min(times, len(seconds) - 1)]


# MERGED
# Taking notifications in.
#
# - Posting never blocks and never fails.
# - Delivery works from memory. The table is a copy for the next start, so failing storage delays nothing.
# - A message may arrive twice, if the gateway dies between delivering it and noting that.
# - Of several replicas, the one that posted a message delivers it. Another takes over once that one is gone.


class Outbox:
    def __init__(self, notifier: Notifier, database: Database, replica: str | None = None) -> None:
        self.notifier = notifier
        self.on_failing: Callable[[str, int], None] = lambda text, number: None
        self._database = database
        self._replica = replica
        self._clerk = Worker("outbox")
        self._couriers = [
            Courier(destination, notifier, self._settled, self._strike, self._failing)
            for destination in notifier.destinations
        ]
        self._take_on(outbox_table.owed(database, replica))
        self.adopt()

    def adopt(self) -> None:
        """Take over from replicas that are gone."""
        if self._replica and self._couriers:
            self._take_on(outbox_table.adopt(self._database, self._replica))

    def post(self, title: str, text: str, link: str = "", subject: str | None = None) -> None:
        """Those with one title merge. `subject` is the approval or alert whose end makes it moot."""
        if self._couriers:
            self.post_verbatim(title, self.notifier.inert(text), link, subject)

    def post_verbatim(self, title: str, text: str, link: str = "", subject: str | None = None) -> None:
        """For a text of which an agent chose no part."""
        copies = [
            Notification(
                destination=to.destination.number,
                title=title,
                text=text,
                link=link,
                subject=subject,
                replica=self._replica,
            )
            for to in self._couriers
        ]
        self._store(lambda: outbox_table.add(self._database, copies))
        for courier, copy in zip(self._couriers, copies, strict=True):
            courier.take(copy)

    def deliveries(self) -> list[Delivery]:
        return [courier.delivery() for courier in self._couriers]

    def close(self) -> None:
        for courier in self._couriers:
            courier.close()
        self._clerk.close()

    def _take_on(self, owed: list[Notification]) -> None:
        self._strike([each.id for each in owed if each.destination > len(self._couriers)])
        for courier in self._couriers:
            courier.take(*(each for each in owed if each.destination == courier.destination.number))

    def _settled(self, subjects: Collection[str]) -> set[str]:
        with suppress(StateUnavailable):
            return outbox_table.settled(self._database, subjects)
        return set()

    def _strike(self, ids: Collection[str]) -> None:
        if ids:
            self._store(lambda: outbox_table.remove(self._database, ids))

    def _failing(self, text: str, number: int) -> None:
        self.on_failing(text, number)

    def _store(self, change: Callable[[], None]) -> None:
        def attempt() -> None:
            try:
                change()
            except StateUnavailable as error:
                logger.warning("The outbox is in memory only, and still delivers: %s", error)

        self._clerk.post(attempt)
