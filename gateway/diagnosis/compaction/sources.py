"""What a summary is checked against: people's messages in the log, and the approvals that they gave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from gateway.base.folding import fold
from gateway.base.origin import PEOPLE, Origin
from gateway.diagnosis.compaction.claims import Message, harness_consent, plain, sentences, wording
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.answer import LONGEST_PHRASE

_MOST_MESSAGES = 100  # of each origin; an older one is still found by its exact words
_FURTHEST = 1000
_OWN_TEXTS = 40
_TEXTS_BEFORE = 4


@dataclass(frozen=True)
class Granted:
    """An approval that the operator gave."""

    id: str
    time: str
    call: str  # its words


class Sources:
    """One agent's record, without held text. Every method blocks."""

    def __init__(self, history: History, agent: str) -> None:
        self._history = history
        self._agent = agent

    @cached_property
    def messages(self) -> list[Message]:
        """Newest first: the real ones, and the prompts whose author is not known."""
        return self.last(_MOST_MESSAGES, lambda _: True)

    def last(self, count: int, is_wanted: Callable[[Message], bool]) -> list[Message]:
        """The last `count` wanted messages of each origin, newest first, even behind many unwanted ones."""
        found: list[Message] = []
        for origin in (*PEOPLE, Origin.UNVERIFIED):
            items = islice(self._newest(origin, _MOST_MESSAGES), _FURTHEST)
            found += islice(filter(is_wanted, map(self._message, items)), count)
        return sorted(found, key=lambda each: each.time, reverse=True)

    @cached_property
    def relayed(self) -> list[Message]:
        """What a person answered in the harness's own dialog, such as yes to a plan."""
        return [
            Message(meaning, hit["time"], Origin.UNVERIFIED)
            for phrase, meaning in harness_consent().items()
            for hit in self.hits(phrase)
            if hit["role"] in ("prompt", "result") and hit["time"]
        ]

    @cached_property
    def own_texts(self) -> list[str]:
        return self._last_own(_OWN_TEXTS)

    @cached_property
    def held(self) -> list[str]:
        """The held texts, folded. A brief must not repeat them."""
        return self._history.on_record(self._agent, lambda known: [text for _, _, text in known.held])

    def hits(self, phrase: str) -> list[dict[str, Any]]:
        """The earliest texts that hold it, with the first of every origin. A summary is no source."""
        if not fold(phrase := phrase[:LONGEST_PHRASE]):
            return []
        hits = self._history.check(phrase, self._agent, as_agent=True)["hits"]
        return [hit for hit in hits if hit["origin"] != Origin.SUMMARY]

    def _newest(self, origin: Origin, at_once: int, before: str | None = None) -> Iterator[dict[str, Any]]:
        cursor = before and f"{before}~0"
        while True:
            items, cursor = self._history.timeline(self._agent, origin, cursor, at_once)
            yield from (item for item in items if item["time"] and not item.get("held"))
            if cursor is None:
                return

    def _last_own(self, count: int, before: str | None = None) -> list[str]:
        return [item["text"] for item in islice(self._newest(Origin.AGENT, count, before), count)]

    def _message(self, item: dict[str, Any]) -> Message:
        fields = (item["text"], item["time"], item["origin"], item.get("session"), item["cut"])
        return Message(*fields, asked=lambda: self._asked_before(item["time"]))

    def _asked_before(self, time: str) -> str | None:
        texts = [plain(text) for text in self._last_own(_TEXTS_BEFORE, time)]
        for text in texts:  # newest first
            pairs = pairwise(["", *sentences(text)])  # "Should I?" leans on the sentence before
            if offers := [" ".join(pair) for pair in pairs if wording("offer").search(pair[1])]:
                return "\n".join(offers)
        return texts[0] if texts else None
