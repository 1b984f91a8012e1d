"""Delivering a message to the operator through Apprise, at once and once. `outbox/` adds the retries.

- A notify URL is a secret. A destination is known by its place in the list and its service's name.
- Text that an agent may have chosen stays text: no markup, no mention, no link, and no line of its own.
"""

import json
import logging
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from gateway.base.background import Worker
from gateway.base.home import Home
from gateway.base.invisible_chars import printable
from gateway.log import Redactor
from gateway.state.settings import Listen

logger = logging.getLogger(__name__)

PREFIX = "Anchorgate: "

_LONGEST_TEXT = 1000
# Apprise escapes for HTML and Markdown, but chat services find markup and mentions in "plain text" too.
_LOOKALIKES = {ord(char): ord(char) + 0xFEE0 for char in "@<>[]*~|"} | {ord("`"): ord("'")}
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")


class BadNotifyUrl(Exception):
    pass


class Undelivered(Exception):
    """Its text is ours alone, since a service's own could repeat a part of the URL."""


class Destination:
    def __init__(self, number: int, url: str) -> None:
        from apprise import Apprise  # slow to import, and large

        for talkative in ("apprise", "urllib3"):  # their warnings quote hosts, paths and tokens
            logging.getLogger(talkative).propagate = False
        self._apprise = Apprise()
        if not self._apprise.add(url):
            raise BadNotifyUrl(f"notify: entry {number} is not a URL that Apprise knows.")
        self.number = number
        self.service = str(self._apprise[0].service_name)
        self._longest: int = self._apprise[0].body_maxlen or sys.maxsize

    def __str__(self) -> str:
        return f"entry {self.number} of `notify` ({self.service})"

    def room(self, title: str) -> int:
        """How long a body may be. Some services put the title into it."""
        return self._longest - len(f"{PREFIX}{title}\r\n")

    def deliver(self, title: str, body: str) -> None:
        # Declaring the format makes Apprise escape the body for services that read markup.
        with self._apprise.notify(body, PREFIX + title, body_format="text") as result:
            if not result:
                status = _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs()))
                raise Undelivered(f"it answered {status[1]}" if status else "it is unreachable, or refused")


class Notifier:
    def __init__(self, urls: Sequence[str], redactor: Redactor, page_url: str = "") -> None:
        self.destinations = [Destination(number, url) for number, url in enumerate(urls, 1)]
        self._redactor = redactor
        self.page_url = page_url
        self._worker = Worker("notify")

    def inert(self, text: str) -> str:
        line = printable(_cut(" ".join(self._redactor.text(text).split()), _LONGEST_TEXT))
        return _EMPHASIS.sub("\uff3f", line.translate(_LOOKALIKES)).replace("://", ":\uff0f\uff0f")

    def body(self, text: str, link: str, room: int = sys.maxsize) -> str:
        """`text` is inert already, and `link` is a path on the operator's page. The text gives way."""
        address = f"\n{self.page_url}{link}" if link and self.page_url else ""
        return _cut(text, max(1, room - len(address))) + address

    def attempt(self, title: str, text: str, link: str = "") -> list[tuple[Destination, str | None]]:
        """Deliver now. Returns each destination with why it failed, if it did."""
        text, outcomes = self.inert(text), list[tuple[Destination, str | None]]()
        for destination in self.destinations:
            try:
                destination.deliver(title, self.body(text, link, destination.room(title)))
                outcomes.append((destination, None))
            except Undelivered as error:
                outcomes.append((destination, str(error)))
        return outcomes

    def send(self, title: str, text: str, link: str = "") -> bool:
        """Deliver now. False when there is nowhere to deliver to, or some service failed."""
        failures = [(where, why) for where, why in self.attempt(title, text, link) if why]
        for where, why in failures:
            logger.warning("A notification could not be delivered to %s: %s.", where, why)
        return bool(self.destinations) and not failures

    def post(self, title: str, text: str, link: str = "", subject: str | None = None) -> None:
        """`send`, without waiting. It is for a command, which does not live long enough to retry."""
        self._worker.post(lambda: self.send(title, text, link))

    def test(self) -> list[dict[str, object]]:
        outcomes = self.attempt("test", "Notifications reach you. Their links lead to this page.", "/")
        return [{"number": where.number, "service": where.service, "error": why} for where, why in outcomes]

    def close(self) -> None:
        self._worker.close()


def page_url_of(home: Home, listen: Listen) -> str:
    """For a process other than the gateway, whose flags may have moved the page from the settings' port."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return listen.public_url or str(json.loads(home.addresses.read_bytes())["operator"])
    return listen.page_url


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
