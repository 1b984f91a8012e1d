"""Whom a call is for. Services name a recipient in many ways, so there are two degrees of certainty."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from gateway.base.call import Call
from gateway.base.folding import address
from gateway.base.loose_json import leaves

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
class Addressees:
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
