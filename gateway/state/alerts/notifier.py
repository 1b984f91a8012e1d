"""Handing one message to one destination through Apprise. The outbox adds the merging and the retries.

- A notify URL is a secret. A destination is known by its place in the list and its service's name.
- Text that an agent may have chosen stays text: no markup, no mention, no link, and no line of its own.
"""

import logging
import re
import sys
from collections.abc import Callable, Sequence

from gateway.base.console import ExplainedError
from gateway.base.folding import shortened, single_spaced
from gateway.base.home import Home
from gateway.base.invisible_chars import printable
from gateway.base.translation import translator_for
from gateway.log import Redactor
from gateway.state.settings import Listen

PREFIX = "Anchorgate: "

_LONGEST_TEXT = 1000
# Apprise escapes for HTML and Markdown, but chat services find markup and mentions in "plain text" too.
_LOOKALIKES = {ord(char): ord(char) + 0xFEE0 for char in "@<>[]*~|"} | {ord("`"): ord("'")}
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")


class BadNotifyUrl(ExplainedError):
    """A URL under `notify` cannot be used."""


class Undelivered(Exception):
    """A delivery failed. The reason is in our words, since a service's own could repeat a part of the URL."""


class Destination:
    def __init__(self, number: int, url: str) -> None:
        from apprise import Apprise  # It is large, and slow to import.

        for library in ("apprise", "urllib3"):  # Their warnings quote hosts, paths and tokens.
            logging.getLogger(library).propagate = False
        self._apprise = Apprise()
        if not self._apprise.add(url):
            raise BadNotifyUrl(f"notify: entry {number} is not a URL that Apprise knows.")
        self.number, self.url = number, url
        self.service = str(self._apprise[0].service_name)
        self._longest: int = self._apprise[0].body_maxlen or sys.maxsize

    def __str__(self) -> str:
        return f"entry {self.number} of `notify` ({self.service})"

    def room(self, title: str) -> int:
        """Return how long a body may be. Some services put the title into it."""
        return self._longest - len(f"{PREFIX}{title}\r\n")

    def deliver(self, title: str, body: str) -> None:
        # Declaring the format makes Apprise escape the body for services that read markup.
        with self._apprise.notify(body, PREFIX + title, body_format="text") as result:
            if not result:
                status = _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs()))
                raise Undelivered(f"it answered {status[1]}" if status else "it is unreachable, or refused")


class Notifier:
    """The destinations under `notify`, and the form that a message to them takes."""

    def __init__(
        self, urls: Sequence[str], redactor: Redactor, page_url: Callable[[], str] = str, language: str = "en"
    ) -> None:
        """`page_url` is asked for each message, since a restart of the gateway may have moved the page."""
        self.destinations = [Destination(number, url) for number, url in enumerate(urls, 1)]
        self.translator = translator_for(language)
        self._redactor = redactor
        self._page_url = page_url

    def inert(self, text: str) -> str:
        """Return the text as one redacted line, in which no service finds markup, a mention or a link."""
        line = printable(shortened(single_spaced(self._redactor.text(text)), _LONGEST_TEXT))
        return _EMPHASIS.sub("\uff3f", line.translate(_LOOKALIKES)).replace("://", ":\uff0f\uff0f")

    def body(self, text: str, link: str, room: int = sys.maxsize) -> str:
        """Join an inert text and a path on the operator's page. The text is cut to make room for the link."""
        address = f"\n{page}{link}" if link and (page := self._page_url()) else ""
        return shortened(text, max(1, room - len(address))) + address

    def test(self) -> list[dict[str, object]]:
        """Send a trial message to each destination at once, and say how each attempt went."""
        title = self.translator.label("test")
        text = self.translator.report("Notifications reach you. Their links lead to this page.")
        trials: list[dict[str, object]] = []
        for destination in self.destinations:
            error = None
            try:
                destination.deliver(title, self.body(text, "/", destination.room(title)))
            except Undelivered as failure:
                error = str(failure)
            trials.append({"number": destination.number, "service": destination.service, "error": error})
        return trials


def page_url_of(home: Home, listen: Listen) -> str:
    """Find the operator's page from outside the gateway, whose flags may override the settings' port."""
    return listen.public_url or home.announced("operator") or listen.operator_url
