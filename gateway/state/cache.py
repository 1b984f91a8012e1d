"""A cache for the rows that every call needs. Each replica reloads it when any of them changes the rows."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Generic, TypeVar

from sqlmodel import Session

from gateway.state.database import Database

Value = TypeVar("Value")


class TableCache(Generic[Value]):
    """Any thread may read `value`. It is replaced, never changed, and never by an older one."""

    def __init__(self, database: Database, topic: str, read: Callable[[Session], Value]) -> None:
        self.on_reloaded: Callable[[], object] = lambda: None
        self._database = database
        self._topic = topic
        self._read = read
        self._replacing = threading.Lock()
        database.news.subscribe(topic, lambda _: self.reload())
        self.reload()

    def reload(self) -> None:
        with self._replacing, self._database.reading() as session:
            self.value = self._read(session)
        self.on_reloaded()

    @contextmanager
    def changing(self) -> Iterator[Session]:
        """A writing transaction that updates `value` once it commits.

        The lock is taken last, so that a reload never waits while a writer waits for its turn.
        """
        with ExitStack() as held:
            with self._database.writing() as session:
                yield session
                held.enter_context(self._replacing)
                changed = self._read(session)
                self._database.news.tell(session, self._topic)
            self.value = changed
