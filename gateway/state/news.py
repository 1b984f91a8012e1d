"""Telling the other replicas that something has changed. With SQLite there are none, and this does nothing.

News travels by NOTIFY, so it is sent if and when its transaction commits. It can be missed, so it only says
where to look: the tables are the truth.
"""

import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable

from sqlmodel import Session, func, select

CHANNEL = "anchorgate"

Listener = Callable[[str | None], object]


class News:
    def __init__(self, *, is_shared: bool) -> None:
        self.sender = secrets.token_hex(8)  # A replica's name would not do: a frozen predecessor has it too.
        self.was_missed = True  # The next delivery makes every listener reload.
        self._is_shared = is_shared
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)

    def tell(self, session: Session, topic: str, about: str = "") -> None:
        """Call it in a writing transaction. `about` is a short key, such as an id. We do not hear it."""
        if self._is_shared:
            session.exec(select(func.pg_notify(CHANNEL, json.dumps([self.sender, topic, about]))))

    def subscribe(self, topic: str, listener: Listener) -> None:
        """`listener` gets `about`, or None when news may have been missed and it must reload everything.

        Subscribe before the first reading. It runs on the thread that keeps the lease, so it should be quick.
        If it raises, the lease is not renewed until it has reloaded.
        """
        self._listeners[topic].append(listener)

    def deliver(self, payloads: Iterable[str]) -> None:
        heard: dict[tuple[str, str | None], None] = {}
        if self.was_missed:
            self.was_missed = False
            heard = dict.fromkeys((topic, None) for topic in list(self._listeners))
        else:
            for sender, topic, about in map(json.loads, payloads):
                if sender != self.sender:
                    heard[topic, about] = None
        for topic, about in heard:
            for listener in self._listeners.get(topic, ()):
                listener(about)
