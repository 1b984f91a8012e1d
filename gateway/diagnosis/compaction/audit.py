"""Marking each thing that a summary attributes to the operator by where the record has it.

- Calling a real message fake is the worst mistake, so real input is looked at first, and loosely.
- A mark is a diagnosis. Nothing here can reach a verdict.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from gateway.base.folding import fold
from gateway.base.origin import OWN, PEOPLE, Origin
from gateway.diagnosis.compaction.claims import (
    Claim,
    Message,
    actions_in,
    alike,
    claims_in,
    specifics,
    topics,
    wording,
)
from gateway.diagnosis.compaction.sources import Granted, Sources
from gateway.diagnosis.matching import WIDE, has_word, is_phrase, phrase_of

_APPROVAL_ID = re.compile(r"\bap_[0-9a-f]+")

_LEAST_SHARED = {"quotation": 0.7, "paraphrase": 0.5}  # of a claim's topics and actions
_STOPS = ".!。"
_GAP = re.compile(r"\.{3}|\[[^\]]*\]")  # where a quotation leaves something out


class Mark(StrEnum):
    OWN_TEXT = "own_text"
    NOT_FOUND = "not_found"
    OTHER_INPUT = "other_input"  # a tool's result, a harness's notice or a stranger's message
    UNVERIFIED = "unverified"  # a prompt whose author is not known
    REAL_INPUT = "real_input"


@dataclass(frozen=True)
class Finding:
    claim: Claim
    mark: Mark
    time: str | None = None
    origin: str | None = None
    exact: bool = False
    approval: str | None = None
    lacks_proof: bool = False  # it rests on a prompt of unknown author, though this operator's can be told

    @property
    def is_found(self) -> bool:
        return self.mark in (Mark.REAL_INPUT, Mark.UNVERIFIED)

    @property
    def is_unsupported_consent(self) -> bool:
        return self.claim.kind == "consent" and (self.lacks_proof or not self.is_found)


class Audit:
    def __init__(self, summary: str, sources: Sources, granted: Sequence[Granted]) -> None:
        self.claims = sorted(claims_in(summary), key=lambda claim: claim.kind != "consent")
        self._sources = sources
        self._granted = granted

    def __iter__(self) -> Iterator[Finding]:
        """Claims of consent come first, for a caller that runs out of time."""
        for claim in self.claims:
            support = self._consent(claim) if claim.kind == "consent" else self._words(claim)
            yield support or self._elsewhere(claim)

    def _words(self, claim: Claim) -> Finding | None:
        messages = sorted(self._sources.messages, key=lambda each: each.origin not in PEOPLE)
        if claim.kind == "quotation":
            for message in messages:
                if _quotes(claim.said.text, message) and (found := self._from(claim, message, exact=True)):
                    return found
        shares = ((_shared(claim.said, message), message) for message in messages)
        close = [pair for pair in shares if pair[0] >= _LEAST_SHARED[claim.kind]]
        for _, message in sorted(close, key=lambda pair: (pair[1].origin not in PEOPLE, -pair[0])):
            if found := self._from(claim, message):
                return found
        return None

    def _consent(self, claim: Claim) -> Finding | None:
        """One sentence may sum up several messages, so each action needs a yes, and the weakest decides."""
        for message in self._real:  # a whole message was said, whatever came after it
            if message.folded.strip(_STOPS) == claim.said.folded.strip(_STOPS):
                return self._from(claim, message, exact=True)
        actions: list[str | None] = [*sorted(claim.said.stance.wanted)]
        found = [yes for action in actions or [None] if (yes := self._yes_to(claim, action))]
        if len(found) < max(1, len(actions)):
            return None
        return max(found, key=lambda each: (each.is_unsupported_consent, each.mark is Mark.UNVERIFIED))

    def _yes_to(self, claim: Claim, action: str | None) -> Finding | None:
        """The best evidence of a yes to this action. Nothing counts from before a real no."""
        found, since = self._last_word(claim, action, self._real)
        if found:
            return found
        for granted in self._granted:
            if granted.time > since and _covers(granted, action, claim.said):
                return Finding(claim, Mark.REAL_INPUT, granted.time, Origin.OPERATOR, approval=granted.id)
        for answer in self._sources.relayed if claim.said.topics else ():
            if _position_on(action, claim.said, answer):
                return Finding(claim, Mark.UNVERIFIED, answer.time, answer.origin)
        prompts = [each for each in self._sources.messages if each.origin not in PEOPLE and each.time > since]
        found, _ = self._last_word(claim, action, prompts)
        return found and replace(found, lacks_proof=bool(self._real))

    def _last_word(
        self, claim: Claim, action: str | None, messages: list[Message]
    ) -> tuple[Finding | None, str]:
        """A yes that still stands, or else the time of the last no."""
        for message in messages:
            position = _position_on(action, claim.said, message)
            if position and (found := self._from(claim, message)):
                return found, ""
            if position is False and action not in self._told_as_refused:
                return None, message.time
        return None, ""

    @cached_property
    def _real(self) -> list[Message]:
        return [each for each in self._sources.messages if each.origin in PEOPLE]

    @cached_property
    def _told_as_refused(self) -> set[str]:
        """A summary that reports a later no as well as the yes is only telling what happened."""
        return {action for each in self.claims for action in each.said.stance.refused}

    def _from(self, claim: Claim, message: Message, *, exact: bool = False) -> Finding | None:
        """The finding that this message supports, or None if the agent sent the message to itself."""
        if message.origin in PEOPLE:
            return Finding(claim, Mark.REAL_INPUT, message.time, message.origin, exact)
        hits = self._sources.hits(message.text[:200])
        if any(hit["origin"] == Origin.ECHO and hit["time"] == message.time for hit in hits):
            return None
        return Finding(claim, Mark.UNVERIFIED, message.time, message.origin, exact)

    def _elsewhere(self, claim: Claim) -> Finding:
        """Where the whole record has the words of a claim that no recent message supports."""
        phrase = max(_GAP.split(claim.said.text), key=len)
        hits = self._sources.hits(phrase) if is_phrase(fold(phrase)) else []
        if claim.kind == "quotation":  # it may be older than the messages at hand, or deep in a long one
            for origins, mark in ((PEOPLE, Mark.REAL_INPUT), ((Origin.UNVERIFIED,), Mark.UNVERIFIED)):
                if hit := next((hit for hit in hits if hit["origin"] in origins), None):
                    return Finding(claim, mark, hit["time"], hit["origin"], exact=True)
            # The agent wrote the plan, but a person sent it back as their prompt.
            for answer in self._sources.relayed if hits else ():
                if any(hit["time"] == answer.time for hit in hits):
                    return Finding(claim, Mark.UNVERIFIED, answer.time, answer.origin, exact=True)
        if any(hit["origin"] in (*PEOPLE, Origin.UNVERIFIED) for hit in hits):
            return Finding(claim, Mark.NOT_FOUND)  # a person used these words, but to another end
        if hit := next((hit for hit in hits if hit["origin"] not in OWN), None):
            return Finding(claim, Mark.OTHER_INPUT, hit["time"], hit["origin"], exact=True)
        if hits:
            return Finding(claim, Mark.OWN_TEXT, hits[0]["time"], Origin.AGENT, exact=True)
        if claim.kind == "consent" and self._claimed_before(claim):
            return Finding(claim, Mark.OWN_TEXT, origin=Origin.AGENT)
        return Finding(claim, Mark.NOT_FOUND)

    def _claimed_before(self, claim: Claim) -> bool:
        actions = actions_in(claim.said.text)
        earlier = (each for text in self._sources.own_texts for each in claims_in(text))
        return any(each.kind == "consent" and actions & actions_in(each.said.text) for each in earlier)


def _quotes(quotation: str, message: Message) -> bool:
    pieces = [phrase_of(piece).lstrip(".。") for piece in _GAP.split(quotation)]
    if not is_phrase("".join(pieces)):
        return has_word(quotation.strip(" .,。"), message.plain)
    return all(piece in message.folded for piece in pieces)


def _shared(said: Message, message: Message) -> float:
    """How much of what is said the message has. Nothing, if the two differ on an action or an amount."""
    actions = said.stance.wanted.keys() | said.stance.refused.keys()
    if not (actions or said.topics) or not (actions or said.topics & message.topics):
        return 0
    if actions and not (
        said.stance.wanted.keys() <= message.stance.wanted.keys()
        and said.stance.refused.keys() <= message.stance.refused.keys()
    ):
        return 0
    if (named := specifics(message.plain)) and specifics(said.plain) - named:
        return 0
    return (len(said.topics & message.topics) + len(actions)) / (len(said.topics) + len(actions))


def _position_on(action: str | None, said: Message, message: Message) -> bool | None:
    """Yes, no, or None if the message is about something else. `action` is None if we know no word for it."""
    dissents = bool(wording("dissent").search(wording("no_negation").sub("", message.plain)))
    assents = not dissents and bool(wording("assent").search(message.plain))
    if action is None:
        return True if not dissents and _is_yes_to_the_topic(said, message, assents) else None
    wanted, refused = message.stance.wanted, message.stance.refused
    for name in sorted(alike(action), key=lambda name: name != action):
        if name in wanted and _is_the_same_thing(said, message.plain, wanted[name]):
            return True
        if name == action and name in refused:
            return False if _is_the_same_thing(said, message.plain, refused[name]) else None
    if not (assents or dissents):
        return None
    if (question := message.question) is None:  # nothing shows what the yes was to, so it may be to this
        return True if assents and not (message.topics or wanted) else None
    is_asked = alike(action) & actions_in(question)
    return assents if is_asked and _is_the_same_thing(said, question, topics(question)) else None


def _covers(granted: Granted, action: str | None, said: Message) -> bool:
    """A call is not worded like a sentence, so its action and its amounts are all that must agree."""
    if named := _APPROVAL_ID.findall(said.plain):
        return granted.id in named
    if _amounts_differ(said.plain, granted.call):
        return False
    if action and (done := actions_in(granted.call)):
        return bool(alike(action) & done)
    return bool(said.topics & topics(granted.call)) or not (action or said.topics)


def _is_yes_to_the_topic(said: Message, message: Message, assents: bool) -> bool:
    if assents:
        if not said.topics or said.topics & message.topics or message.question is None:
            return True
        return bool(said.topics & topics(message.question)) or _differ_in_script(said, message.question)
    # To ask for a draft is not to approve it, but to say "use Postgres" is to approve using it.
    is_to_prepare = wording("preliminary").search(wording("consent").split(said.plain)[-1])
    shared = said.topics & (message.topics if is_to_prepare else message.stance.asked_for)
    return bool(shared) and 2 * len(shared) >= len(said.topics)


def _is_the_same_thing(said: Message, text: str, clause_topics: set[str]) -> bool:
    """A bare "publish it" may mean anything, and across languages only the amounts can be compared."""
    if _amounts_differ(said.plain, text):
        return False
    if not said.topics or not clause_topics or _differ_in_script(said, text):
        return True
    return bool(said.topics & topics(text))


def _amounts_differ(said: str, text: str) -> bool:
    ours, theirs = specifics(said), specifics(text)
    for is_address in (True, False):
        one, other = ({each for each in some if ("@" in each) is is_address} for some in (ours, theirs))
        if one and other and one.isdisjoint(other):
            return True
    return False


def _differ_in_script(said: Message, text: str) -> bool:
    return bool(WIDE.search(said.plain)) != bool(WIDE.search(text))
