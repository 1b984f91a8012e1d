"""What an agent sends, and to whom.

Its messages of the last seconds are kept, to recognise one when a messenger hands it back as input. Such an
echo is a whole message. A reply that picks a few words out of the agent's question is no echo, and neither
is a short one, such as an "OK" after the agent's "OK", or the label of a button that the agent offered.

A call's addressees are needed to refuse a reply to a sender whose input is held.
"""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from gateway.base.call import Call
from gateway.base.folding import address, fold
from gateway.base.loose_json import leaves
from gateway.diagnosis.matching import repeats
from gateway.diagnosis.screening.readings import as_read

_ECHO_SECONDS = 10
_MOST_KEPT = 1024
_LONGEST = 32 * 1024
_OFFERED = re.compile(r"(?i)reply_?markup|.*keyboard|buttons?|choices|quick_?repl.*|suggest(ions|ed.*)")
_COMMANDS = frozenset({"command", "cmd"})
# Where a shell line keeps a message.
_QUOTED = (re.compile(r"'(?:\w+=)?([^']+)'"), re.compile(r'"(?:\w+=)?([^"]+)"'))

_RECIPIENT = re.compile(
    r"(to|b?cc|.*(recipient|destination|phone|number|email|address|chat|channel|user|peer|room|contact))"
    r"s?(ids?|name)?"
)
_PROSE = frozenset({"text", "body", "subject", "message", "content", "caption", "description"})
_LINES = frozenset({"command", "cmd", "url"})
_NAMED = re.compile(
    r"""(?:--([\w-]{1,64}+)[ =]|(?<![\w-])(\w{1,64})\\?["']?\s?[:=])\s?\\?["']?([^\s"'&;|{}\\]+)"""
)
_WORD = re.compile(r"[\w.+@-]+")
_LONGEST_ADDRESS = 1024
# This is done on the event loop, so it is bounded: in values, and in the characters that are taken apart.
_MOST_VALUES, _MOST_SCANNED = 20_000, 100_000


@dataclass
class Message:
    """Something that an agent sent. It is folded once, however many inputs are compared with it."""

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
        """Keeps any JSON value. This is on a call's path, so it is taken apart only if an input follows."""
        self._forget_old()
        self._messages.append(Message(self._clock(), agent, value))

    def recent(self, agent: str | None) -> list[Message]:
        self._forget_old()
        return [message for message in self._messages if agent in (None, message.agent)]

    def _forget_old(self) -> None:
        while self._messages and self._messages[0].at < self._clock() - _ECHO_SECONDS:
            self._messages.popleft()


def is_echo(text: str, messages: Iterable[Message], *, in_commands: bool) -> bool:
    """Whether the text repeats one of the messages, or with `in_commands` a quoted part of a shell line."""
    received = fold(text[:_LONGEST])
    return any(
        repeats(received, sent)
        for message in messages
        for sent in chain(message.texts, message.quoted_in_commands if in_commands else ())
    )


@dataclass
class Addressees:
    """Services name a recipient in many ways, so there are two degrees of certainty."""

    named: set[str] = field(default_factory=set)  # under a key such as `to` or `chat_id`
    possible: set[str] = field(default_factory=set)  # any other whole value, or word of a path or command
    is_whole: bool = True  # If not, the call was too large to tell, and may be for anyone.


def addressees(call: Call) -> Addressees:
    found = Addressees(possible=_words(call.path or ""))
    scanned = 0
    for count, (key, text) in enumerate(leaves([call.args, dict(call.query)])):
        key = key[:64]
        scanned += len(text) if key in _LINES or _names_recipient(key) else 0
        if count >= _MOST_VALUES or scanned > _MOST_SCANNED:
            found.is_whole = False
            break
        if _names_recipient(key):
            found.named |= {address(text), *_words(text)}
        elif key in _LINES:
            found.possible |= _words(text)
            for flag, name, value in _NAMED.findall(text):
                found.named |= _words(value) if _names_recipient(flag or name) else set()
        elif key not in _PROSE and len(text.strip()) <= _LONGEST_ADDRESS:
            found.possible.add(address(text))
    return found


@lru_cache(maxsize=1024)
def _names_recipient(key: str) -> bool:
    return _RECIPIENT.fullmatch(re.sub(r"[\W_]", "", key).lower()) is not None


def _words(text: str) -> set[str]:
    return set(map(address, _WORD.findall(text)))
