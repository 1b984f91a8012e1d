"""What agents sent in the last seconds, to know it when a messenger hands it back as input.

An echo is a whole message. A reply that picks a few words out of the agent's question is none, and neither
is a short one, such as an "OK" after the agent's "OK", or the label of a button that the agent offered.
"""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from gateway.base.folding import fold
from gateway.base.loose_json import leaves
from gateway.diagnosis.screening.reading import as_read

_SECONDS = 10
_MOST_KEPT = 1024
_LONGEST = 32 * 1024
_SHORTEST_CHARACTERS, _SHORTEST_BYTES = 10, 14
_SHARE = 0.75  # of the input; the rest may be a messenger's prefix, or garbled bytes
_CHUNK = 500  # a messenger splits a long message, and so much of one does not recur by chance
_OFFERED = re.compile(r"(?i)reply_?markup|.*keyboard|buttons?|choices|quick_?repl.*|suggest(ions|ed.*)")
_COMMANDS = frozenset({"command", "cmd"})
# Where a shell line keeps a message.
_QUOTED = (re.compile(r"'(?:\w+=)?([^']+)'"), re.compile(r'"(?:\w+=)?([^"]+)"'))


@dataclass
class Message:
    """It is folded once, however many inputs follow it."""

    at: float
    agent: str
    value: Any

    @cached_property
    def texts(self) -> list[str]:
        return [fold(text[:_LONGEST]) for _, text in leaves(self.value, without=_OFFERED)]

    @cached_property
    def quoted_in_commands(self) -> list[str]:
        lines = (text[:_LONGEST] for key, text in leaves(self.value, without=_OFFERED) if key in _COMMANDS)
        parts = {part for line in lines for quoted in _QUOTED for part in quoted.findall(line)}
        # A part may be a string of a JSON body.
        return [fold(text) for part in parts for text in (part, as_read(f'["{part}"]')[1:-1])]


class SentMessages:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._messages: deque[Message] = deque(maxlen=_MOST_KEPT)

    def note(self, agent: str, value: Any) -> None:
        """Any JSON value. This is on a call's path, so it is taken apart only if an input follows."""
        self._forget_old()
        self._messages.append(Message(self._clock(), agent, value))

    def recent(self, agent: str | None) -> list[Message]:
        self._forget_old()
        return [message for message in self._messages if agent in (None, message.agent)]

    def _forget_old(self) -> None:
        while self._messages and self._messages[0].at < self._clock() - _SECONDS:
            self._messages.popleft()


def is_echo(text: str, messages: Iterable[Message], *, in_commands: bool) -> bool:
    """With `in_commands`, also of a quoted part of a shell line."""
    heard = fold(text[:_LONGEST])
    for message in messages:
        for said in chain(message.texts, message.quoted_in_commands if in_commands else ()):
            distinctive = len(said) >= _SHORTEST_CHARACTERS and len(said.encode()) >= _SHORTEST_BYTES
            if distinctive and len(said) >= _SHARE * len(heard) and said in heard:
                return True
            if len(heard) >= _CHUNK and heard in said:
                return True
    return False
