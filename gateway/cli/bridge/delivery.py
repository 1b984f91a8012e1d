"""What the ways of giving a text to the agent have in common."""

import re
from collections.abc import Callable
from typing import Protocol

from gateway.base.console import visible
from gateway.base.folding import encodable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@|@(?![A-Za-z0-9])")


class Undelivered(Exception):
    """Its message is one of the `notices`."""


class NotReady(Undelivered):
    """The agent can take no message just now, and has not got this one."""


class NotStarted(Undelivered):
    """The turn did not begin, so another attempt cannot run anything twice."""


class TurnFailed(Undelivered):
    """The agent may have acted on the message."""


class Delivery(Protocol):
    def deliver(self, frame: str, text: str, begin: Callable[[], None]) -> None:
        """Calls `begin` just before the agent can read the text, and gives up if that raises."""

    def interrupt(self) -> None:
        """Ends the turn that is running, if the bridge has started it."""


def frame_for(sender: str) -> str:
    """The gateway knows this frame, so the prompt takes over the input's origin."""
    return f"[telegram {visible(sender)}] "


def inert(text: str, *, is_operators: bool) -> str:
    """The text with nothing left that a terminal or a harness would act on.

    Control characters are spelled out, since one could end a paste and go on as keys. A harness takes
    `@path` in a prompt as an order to read that file, and asks no hook, so only an operator may write one.
    """
    text = _CONTROL.sub(lambda found: visible(found[0]), re.sub(r"\r\n?", "\n", encodable(text)))
    return text if is_operators else _MENTION.sub("＠", text)
