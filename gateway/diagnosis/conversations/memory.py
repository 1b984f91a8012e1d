"""What one agent has sent before, and what a request adds to it.

A history has two stretches. Its *past* ends with the model's last reply, and its *tail* follows.

- In the past, a text is new only if its words are. So a client may trim, reorder or respell its history.
- In the tail, a text is known by its place too. So a second "yes" is new, and a retry is not.
- A message that was seen in the very same form costs one hash.

All of it is a cache of the log. What it lacks of a past is looked up in the index.
"""

import marshal
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, compress, count, repeat
from operator import is_not
from typing import NamedTuple

from cachetools import LRUCache

from gateway.base.call import Conversation
from gateway.base.loose_json import Json, decoded, word
from gateway.base.origin import Origin
from gateway.diagnosis.conversations.quotations import Lines
from gateway.diagnosis.matching import has_word, is_sentence
from gateway.diagnosis.provenance.index.reports import plain_ref
from gateway.harnesses.model_clients import ModelClient, client_of
from gateway.harnesses.model_requests import (
    Kind,
    Part,
    is_reply,
    messages_of,
    offers_tools,
    opening_of,
    parts_of,
)
from gateway.harnesses.transcripts import RecentIds

_MOST_KNOWN = 25_000
_MOST_PLACES = 5000
_MOST_RECENT = 32
_LONGEST_RECENT = 32 * 1024
_OPENING = 2000
_MOST_COMPARED = 32
_MOST_OURS = 8


class Place(NamedTuple):
    """Where the model gave a reply."""

    within: Conversation
    position: int  # The request had this many messages.


@dataclass
class Request:
    """A request, less what is known of it."""

    client: ModelClient
    length: int  # in messages
    instructions: str  # their start
    has_replies: bool
    past: list[Part] = field(default_factory=list)
    tail: list[Part] = field(default_factory=list)
    respelt: list[Part] = field(default_factory=list)  # what is on record in another form
    read: list[Part] = field(default_factory=list)  # all that had to be read, known or not
    last_reply: list[Part] = field(default_factory=list)
    last_prompt: str = ""
    has_input: bool = False  # Its tail has more than a harness's notices.
    follows: Place | None = None
    has_shrunk: bool = False  # Fewer messages stand before the last reply than when it was given.
    ending: int | None = None  # the key of the tail's last prompt or result
    is_side_request: bool = False
    asks_for_summary: bool = False
    is_unfamiliar: bool = False  # The log may know more of it than the memory does.


class History(NamedTuple):
    """A request's messages, beside those of the agent's last request."""

    body: Json
    messages: list[Json]
    are_replies: list[bool]
    start: int  # of the model's last reply
    end: int  # of that reply, and so of the past
    changed: list[Json]  # the messages before that reply which the last request did not have

    @property
    def unread(self) -> list[Json]:
        return self.changed + self.messages[self.start :]


class Memory:
    """Only one thread may use it at a time."""

    def __init__(self) -> None:
        self.lines = Lines()
        self._is_blank = True
        self._known = RecentIds(_MOST_KNOWN)  # messages, and the words of their parts
        # A text of a tail has True here once it has ended a request that was answered.
        self._tails: LRUCache[int, bool] = LRUCache(_MOST_PLACES)
        self._places: LRUCache[object, Place] = LRUCache(_MOST_PLACES)
        # The door hands in the same objects for what it need not parse again.
        self._last_past: list[Json] = []
        self._were_replies: list[bool] = []
        self._ours: deque[str] = deque(maxlen=_MOST_OURS)  # what the door has said in the model's place
        self._recent: deque[tuple[bool, str]] = deque(maxlen=_MOST_RECENT)

    def compare(self, body: Json) -> History:
        """It looks into no message that is the very object which stood in its place the last time."""
        messages = messages_of(body)
        changed = [*compress(count(), map(is_not, messages, chain(self._last_past, repeat(None))))]
        are_replies = self._were_replies[: len(messages)] + [False] * (len(messages) - len(self._last_past))
        for index in changed:
            are_replies[index] = is_reply(messages[index])
        start = end = len(messages) - are_replies[::-1].index(True) if True in are_replies else 0
        while start and are_replies[start - 1]:
            start -= 1
        return History(
            body, messages, are_replies, start, end, [messages[at] for at in changed if at < start]
        )

    def read(self, session: str, headers: Mapping[str, str], history: History) -> Request:
        """From now on, all of this request counts as known."""
        body, messages, are_replies, start, end, changed = history
        replies = sum(are_replies)
        opening = opening_of(messages[0], _OPENING) if messages else ""
        client, continued = client_of(headers, opening), word(body.get("previous_response_id"))
        request = Request(
            client, len(messages), opening, bool(replies or continued or body.get("conversation"))
        )
        for message in changed:
            if self._known.is_new(hash(marshal.dumps(message, 2))):
                self._read_past(request, parts_of(message, client), is_last=False)
        for message in messages[start:end]:
            self._read_past(request, parts_of(message, client), is_last=True)
        self._last_past, self._were_replies = messages[:end], are_replies[:end]
        anchors = [continued] if continued else [_words_of(part) for part in reversed(request.last_reply)]
        request.follows = next(filter(None, map(self._places.get, anchors)), None)
        request.has_shrunk = bool(replies and request.follows and start < request.follows.position)
        refs = [plain_ref(part.ref) for part in request.last_reply]
        anchor = hash((session, client.session, client.subagent, replies, *anchors, *refs))
        is_retry = headers.get("x-stainless-retry-count", "0") != "0"  # The providers' SDKs count so.
        self._read_tail(
            request, [part for each in messages[end:] for part in parts_of(each, client)], anchor, is_retry
        )
        request.asks_for_summary = client.asks_for_summary(opening, request.last_prompt)
        is_errand = client.makes_side_requests and not (request.has_replies or offers_tools(body, messages))
        request.is_side_request = request.asks_for_summary or is_errand
        request.is_unfamiliar = self._is_blank or any(
            part.is_the_models or part.kind is Kind.SUMMARY for part in request.past + request.tail
        )
        self._is_blank = False
        return request

    def answered(self, reply: list[Part], place: Place, name: str | None) -> None:
        """`name` is the provider's id for the reply, by which a later request may continue it."""
        if name:
            self._places[name] = place
        for part in reply:
            self._is_new(part)
            self._places[_words_of(part)] = place
            self.remember(part)
        self.lines.catch_up()

    def completed(self, request: Request) -> None:
        """If this very request comes again, it is no retry."""
        if request.ending is not None:
            self._tails[request.ending] = True

    def remember(self, part: Part) -> None:
        self.lines.remember(part.text, is_the_models=part.is_the_models and part.origin is Origin.AGENT)
        if part.kind in (Kind.OUTPUT, Kind.THINKING, Kind.PROMPT):
            self._recent.append((part.is_the_models, part.text[:_LONGEST_RECENT]))

    def is_new_of_ours(self, sentence: str) -> bool:
        if is_new := sentence not in self._ours:
            self._ours.append(sentence)
        return is_new

    def is_said_by_the_model(self, text: str) -> bool:
        """Whether the text is one of the model's latest, whole."""
        return any(is_the_models and text.strip() == said.strip() for is_the_models, said in self._recent)

    def _read_past(self, request: Request, parts: list[Part], *, is_last: bool) -> None:
        request.read += parts
        if is_last:
            request.last_reply += parts
        for part in parts:
            if part.may_be_a_reply and _words_of(replace(part, kind=Kind.OUTPUT)) in self._known:
                part.kind, part.origin = Kind.OUTPUT, Origin.AGENT
            for sentence in self._ours if part.kind is Kind.OUTPUT else ():
                part.text = part.text.removesuffix(sentence)
            if self._is_new(part):
                is_compared = len(request.past) + len(request.respelt) < _MOST_COMPARED
                (request.respelt if is_compared and self._is_respelt(part) else request.past).append(part)

    def _read_tail(self, request: Request, parts: list[Part], anchor: int, is_retry: bool) -> None:
        summaries = (index for index, part in enumerate(parts) if part.kind is Kind.SUMMARY)
        if not request.has_replies and (kept := max(summaries, default=0)):  # It has replaced every reply.
            self._read_past(request, parts[:kept], is_last=False)
            parts = parts[kept:]
        request.read += parts
        request.has_input = any(map(is_input, parts))
        inputs, counts = [], Counter[int]()
        for part in parts:
            is_new = self._is_new(part)
            if is_input(part) or (not request.has_input and part.kind is Kind.PROMPT):
                inputs.append(part)
                counts[words := _words_of(part)] += 1
                request.ending = hash((anchor, words, counts[words]))
                if is_new := request.ending not in self._tails:
                    self._tails[request.ending] = False
                request.last_prompt = part.text if part.kind is Kind.PROMPT else ""
            if is_new:
                request.tail.append(part)
        is_unchanged = not any(part is new for new in request.tail[-_MOST_COMPARED:] for part in inputs[-1:])
        if request.ending is not None and is_unchanged and self._tails.get(request.ending) and not is_retry:
            # It was answered, and is asked again: by a timer, or in a history that keeps only its last turns.
            self._tails[request.ending] = False
            is_result = inputs[-1].kind is Kind.RESULT
            again = [part for part in inputs if part.kind is Kind.RESULT] if is_result else inputs[-1:]
            request.tail += again

    def _is_new(self, part: Part) -> bool:
        """A client may change the id of a call or its arguments, so either is enough to know it by."""
        is_new = self._known.is_new(_words_of(part))
        if part.kind is Kind.CALL and part.ref:
            return self._known.is_new(hash((Kind.CALL, plain_ref(part.ref)))) and is_new
        return is_new

    def _is_respelt(self, part: Part) -> bool:
        """A client takes tags out of a reply and its own additions out of a prompt, and writes JSON anew."""
        words = part.text.strip()
        if part.kind not in (Kind.OUTPUT, Kind.THINKING, Kind.PROMPT):
            return False
        earlier = [text for side, text in self._recent if side == part.is_the_models]
        value = decoded(words) if len(words) <= _LONGEST_RECENT else words
        if isinstance(value, dict | list) and value in map(decoded, earlier):
            return True
        holding = (text for text in earlier if words in text)
        return any(is_sentence(words[:100]) or has_word(words, text) for text in holding)


def _words_of(part: Part) -> int:
    return hash((part.is_the_models, part.text.strip() or (part.ref if part.kind is Kind.SUMMARY else "")))


def is_input(part: Part) -> bool:
    """Whether it may come again and mean something again, as a harness's reminder does not."""
    is_message = part.kind is Kind.PROMPT and part.origin not in (Origin.HARNESS, Origin.GATEWAY)
    return is_message or part.kind is Kind.RESULT
