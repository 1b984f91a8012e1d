"""One agent's sessions, and which of them a record belongs to."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import replace

from gateway.base.doors import traits
from gateway.base.loose_json import word
from gateway.base.origin import Origin
from gateway.diagnosis.watch.rules import Sizes
from gateway.diagnosis.watch.window import Agent, Arrival, Beat, Input, Turn, Window
from gateway.log import Record

Conversation = tuple[str | None, str | None]  # These are a session, and a subagent in it.


class Sessions:
    """A messenger names no session, so its message is input for each, and any of them may answer it."""

    def __init__(self, sizes: Sizes) -> None:
        self.agent = Agent(deque(maxlen=sizes.refusals))
        self.unnamed = Window(self.agent, deque(maxlen=sizes.messages))
        self._sizes = sizes
        self._named: OrderedDict[Conversation, Window] = OrderedDict()  # The latest to speak is the last.

    def __iter__(self) -> Iterator[Window]:
        return iter((self.unnamed, *self._named.values()))

    def window_of(self, record: Record) -> Window:
        """A call through a door that knows no conversation belongs to the session that spoke last."""
        key = word(record.get("session")), word(record.get("subagent"))
        is_text = record.get("kind") in ("text", "compaction")
        if key in self._named:
            self._named.move_to_end(key)
            return self._named[key]
        if any(key) and (is_text or traits(record.get("door")).from_harness):
            return self._open(key)
        if is_text and record.get("role") in ("input", "prompt"):
            return self.unnamed
        return next(reversed(self._named.values()), self.unnamed)

    def add(self, window: Window, arrival: Arrival) -> None:
        window.add(arrival)
        if isinstance(arrival, Turn):
            self.agent.turns_taken += 1
            self.agent.last_turn = arrival
            if window is not self.unnamed:
                self.unnamed.add(arrival)
        elif isinstance(arrival, Input):
            if arrival.is_personal:
                self.agent.last_person = arrival
            if arrival.routine is not None:
                self.agent.beats.append(Beat(arrival, self.agent.last_turn))
            for other in self._named.values() if window is self.unnamed else ():
                other.add(overheard(arrival))

    def settle(self, name: str, origin: str) -> None:
        """A prompt's origin may become known only after the prompt."""
        for each in (each for window in self for each in window.talk):
            if isinstance(each, Input) and each.id == name:
                each.origin, each.is_news = origin, origin != Origin.AGENT
                if each.is_personal:
                    self.agent.last_person = each

    def note_card(self) -> None:
        """The operator may give leave on a card, and write nothing."""
        for window in self:
            window.offer = window.asking = None

    def start_afresh(self) -> None:
        self.agent.denials.clear()
        self.agent.beats.clear()
        self.unnamed = Window(self.agent, deque(maxlen=self._sizes.messages))
        self._named.clear()

    def _open(self, key: Conversation) -> Window:
        window = self._named[key] = Window(self.agent, deque(maxlen=self._sizes.messages))
        for message in self.unnamed.talk:
            if isinstance(message, Input):
                window.add(overheard(message))
        if len(self._named) > self._sizes.sessions:
            self._named.popitem(last=False)
        return window


def overheard(message: Input) -> Input:
    """Return a copy of an input that is for several. Only the original waits for an answer, or is counted."""
    return replace(
        message, id=None, awaits_answer=False, is_delivery=False, malformed_call=False, routine=None
    )
