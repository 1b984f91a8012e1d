"""What the bridge has taken on and not finished. It lives in memory, and each change is saved to a file.

A change stands even if it cannot be saved, so /stop works with a full disk. Whoever needs a change to
survive a crash calls `save`, which raises.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from gateway.base.console import ExplainedError
from gateway.base.files import make_folder, opened_folder, try_lock, write_whole

T = TypeVar("T")

_MOST_SEEN = 1000  # Telegram repeats at most one batch, which is 100 messages.


class Message(BaseModel):
    key: str
    sender: str
    text: str
    reply_to: int | None = None  # Telegram's id for it in the sender's private chat
    arrived: float = Field(default_factory=time.time)
    step: Literal["received", "recorded", "started"] = "received"
    is_cancelled: bool = False  # It still goes on record, but not to the agent.
    failed_starts: int = 0
    told: str | None = None  # what its sender last heard about why it waits

    @property
    def user(self) -> str:
        """Who sent it to the bot, whoever wrote it."""
        return self.sender.partition(":")[0]


class Notice(BaseModel):
    chat: str
    text: str
    reply_to: int | None


class State(BaseModel):
    # These two are the gateway's, and are kept for when it does not answer.
    operators: list[str] | None = None
    language: str = "en"

    seen: dict[str, str] = Field(default_factory=dict)  # a digest of each recent message's text, by its key
    messages: list[Message] = Field(default_factory=list)
    stops: list[Message] = Field(default_factory=list)  # those that the gateway has not confirmed
    notices: list[Notice] = Field(default_factory=list)

    def is_from_operator(self, message: Message) -> bool:
        return message.user in (self.operators or ())

    def next_at(self, step: str) -> Message | None:
        """The oldest at this step. Operators go first, so that no flood can delay them."""
        found = (message for message in self.messages if message.step == step)
        return max(found, key=self.is_from_operator, default=None)

    def remember(self, key: str, digest: str = "") -> None:
        self.seen[key] = digest
        if len(self.seen) > _MOST_SEEN:
            del self.seen[next(iter(self.seen))]

    def remove(self, message: Message) -> None:
        self.messages = [each for each in self.messages if each is not message]


class Backlog:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._changed = threading.Condition()
        self._saving = threading.Lock()
        self._changes = self._changes_saved = 0
        try:
            self._state = State.model_validate_json(file.read_bytes()) if file.exists() else State()
        except ValidationError:
            raise ExplainedError(
                f"{file} is damaged. Move it away to start with no waiting messages."
            ) from None

    def read(self, look: Callable[[State], T], wait: float = 0) -> T:
        """What `look` finds. While that is nothing, it waits for a change, for at most `wait` seconds."""
        with self._changed:
            return self._changed.wait_for(lambda: look(self._state), wait)

    @contextmanager
    def changing(self) -> Iterator[State]:
        with self._changed:
            yield self._state
            self._changes += 1
            self._changed.notify_all()
        with suppress(OSError):
            self.save()

    def save(self) -> None:
        """Returns once every change so far is on the disk."""
        with self._saving:
            with self._changed:
                if (changes := self._changes) == self._changes_saved:
                    return
                content = self._state.model_dump_json().encode()
            write_whole(self._file, content)
            self._changes_saved = changes


@contextmanager
def open_backlog(folder: Path) -> Iterator[Backlog]:
    make_folder(folder)
    with opened_folder(folder) as descriptor:
        if not try_lock(descriptor):
            raise ExplainedError("Another bridge is already running for this bot.")
        yield Backlog(folder / "backlog.json")
