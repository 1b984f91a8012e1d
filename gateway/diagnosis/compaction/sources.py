"""What a summary is checked against: people's messages in the log, and the approvals that they gave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from gateway.base.folding import fold
from gateway.base.origin import PEOPLE, Origin
from gateway.diagnosis.compaction.stance import Message, Setting
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import has, plain, sentences, vocabulary
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.answer import LONGEST_PHRASE

_MOST_MESSAGES = 100  # of each origin; an older one is still found by its exact words
_FURTHEST = 1000
_OWN_TEXTS = 40
_RESULTS = 20
_LONGEST_RESULT = 600
_TEXTS_BEFORE = 4
_LONGEST_SETTING = 1500  # characters from the end of each text before a message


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
            for phrase, meaning in vocabulary().harness_consent.items()
            for hit in self.hits(phrase)
            if hit["role"] in ("prompt", "result") and hit["time"]
        ]

    @cached_property
    def own_texts(self) -> list[Message]:
        return [Message(item["text"], item["time"]) for item in self._last_own(_OWN_TEXTS)]

    @cached_property
    def results(self) -> list[Message]:
        """The start of the last results of tools, newest first."""
        items = islice(self._newest(Origin.TOOL, _RESULTS), _RESULTS)
        return [Message(item["text"][:_LONGEST_RESULT], item["time"], Origin.TOOL) for item in items]

    @cached_property
    def others(self) -> list[Message]:
        """Where else a summary may have its words from: the results, and the ends of the agent's texts."""
        ends = (Message(each.text[-_LONGEST_RESULT:], each.time) for each in self.own_texts[:_RESULTS])
        return [*ends, *self.results]

    @cached_property
    def held(self) -> list[str]:
        """The held texts, folded. A brief must not repeat them."""
        return self._history.on_record(self._agent, lambda known: [text for _, _, text in known.held])

    def hits(self, phrase: str) -> list[dict[str, Any]]:
        """The earliest texts that hold it, with the first of every origin. A summary is no source."""
        if not fold(phrase := phrase[:LONGEST_PHRASE]):
            return []
        hits = self._history.check(phrase, self._agent, as_agent=True)["hits"]
        return [hit for hit in hits if hit["origin"] != Origin.SUMMARY and not _is_put_in(hit)]

    def _newest(self, origin: Origin, at_once: int, before: str | None = None) -> Iterator[dict[str, Any]]:
        cursor = before and f"{before}~0"
        while True:
            items, cursor = self._history.timeline(self._agent, origin, cursor, at_once)
            yield from (item for item in items if item["time"] and not (item.get("held") or _is_put_in(item)))
            if cursor is None:
                return

    def _last_own(self, count: int, before: str | None = None) -> list[dict[str, Any]]:
        return list(islice(self._newest(Origin.AGENT, count, before), count))

    def _message(self, item: dict[str, Any]) -> Message:
        fields = (item["text"], item["time"], item["origin"], item.get("session"), item["cut"])
        return Message(*fields, read_setting=lambda: self._setting(item["time"]))

    def _setting(self, time: str) -> Setting:
        """A question that was answered, with the agent speaking again since, is no longer open."""
        previous = next((each for each in self.messages if each.time < time), Message(""))
        own = self._last_own(_TEXTS_BEFORE, time)
        closed_at = "" if previous.asks else previous.time  # to ask back is not to answer
        since = [item for item in own if item["time"] > closed_at] or own[:1]
        texts = [plain(item["text"][-_LONGEST_SETTING:]) for item in since]  # newest first
        wanted = previous.whole.text[-_LONGEST_SETTING:]
        for text in texts:
            pairs = pairwise(["", *sentences(text)])
            if offers := [_offer(*pair, text) for pair in pairs if has("offer", pair[1])]:
                return Setting("\n".join(offers), True, text, wanted)
        return Setting(texts[0], False, texts[0], wanted) if texts else Setting(previous=wanted)


def _is_put_in(item: dict[str, Any]) -> bool:
    """A reply that a client put into the model's history is no source, not even of its own words."""
    return item.get("role") == "output" and item["origin"] != Origin.AGENT


def _offer(before: str, question: str, text: str) -> str:
    """A question with no verb leans on the sentence before it, and a mere "Shall I?" on the whole text."""
    asked = Matter(question)
    if asked.verb:
        return question
    return text if len(asked.topics) <= 1 or has("objection", question) else f"{before}\n{question}"
