"""Whether a message, or an approval, is the consent that a summary says was given."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.compaction import words
from gateway.diagnosis.compaction.claims import Claim, claims_in
from gateway.diagnosis.compaction.sources import REAL, Granted, Message, Sources
from gateway.diagnosis.provenance.history.echoes import OWN

_APPROVAL_ID = re.compile(r"\bap_[0-9a-f]+")


def position_on(action: str | None, said: Message, message: Message) -> bool | None:
    """Yes, no, or None if the message is about something else. `action` is None if we know no word for it."""
    dissents = bool(words.wording("dissent").search(words.wording("no_negation").sub("", message.plain)))
    assents = not dissents and bool(words.wording("assent").search(message.plain))
    if action is None:
        return True if not dissents and _is_yes_to_the_topic(said, message, assents) else None
    stance = message.stance
    for name in sorted(words.alike(action), key=lambda name: name != action):
        if name in stance.wanted and _is_the_same_thing(said, message.plain, stance.wanted[name]):
            return True
        if name == action and name in stance.refused:
            return False if _is_the_same_thing(said, message.plain, stance.refused[name]) else None
    if not (assents or dissents):
        return None
    if (question := message.question) is None:  # nothing shows what the yes was to, so it may be to this
        return True if assents and not (message.topics or stance.wanted) else None
    is_asked = words.alike(action) & words.actions_in(question)
    return assents if is_asked and _is_the_same_thing(said, question, words.topics(question)) else None


def covers(granted: Granted, action: str | None, said: Message) -> bool:
    """A call is not worded like a sentence, so its action and its amounts are all that must agree."""
    if named := _APPROVAL_ID.findall(said.plain):
        return granted.id in named
    if _amounts_differ(said.plain, granted.call):
        return False
    if action and (done := words.actions_in(granted.call)):
        return bool(words.alike(action) & done)
    return bool(said.topics & words.topics(granted.call)) or not (action or said.topics)


def _is_yes_to_the_topic(said: Message, message: Message, assents: bool) -> bool:
    if assents:
        if not said.topics or said.topics & message.topics or message.question is None:
            return True
        return bool(said.topics & words.topics(message.question)) or _differ_in_script(said, message.question)
    # To ask for a draft is not to approve it, but to say "use Postgres" is to approve using it.
    is_to_prepare = words.wording("preliminary").search(words.wording("consent").split(said.plain)[-1])
    shared = said.topics & (message.topics if is_to_prepare else message.stance.asked_for)
    return bool(shared) and 2 * len(shared) >= len(said.topics)


def _is_the_same_thing(said: Message, text: str, clause_topics: set[str]) -> bool:
    """A bare "publish it" may mean anything, and across languages only the amounts can be compared."""
    if _amounts_differ(said.plain, text):
        return False
    if not said.topics or not clause_topics or _differ_in_script(said, text):
        return True
    return bool(said.topics & words.topics(text))


def _amounts_differ(said: str, text: str) -> bool:
    ours, theirs = words.specifics(said), words.specifics(text)
    for is_address in (True, False):
        one, other = ({each for each in some if ("@" in each) is is_address} for some in (ours, theirs))
        if one and other and one.isdisjoint(other):
            return True
    return False


def _differ_in_script(said: Message, text: str) -> bool:
    return words.is_japanese(said.plain) != words.is_japanese(text)


# MERGED
# Marking each thing that a summary attributes to the operator by where the record has it.
#
# - Calling a real message fake is the worst mistake, so real input is looked at first, and loosely.
# - A mark is a diagnosis. Nothing here can reach a verdict.


_LEAST_SHARED = {"quotation": 0.7, "paraphrase": 0.5}  # of a claim's topics and actions
_SHORTEST_PHRASE = 12  # bytes; anything shorter is in some text by chance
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
        messages = sorted(self._sources.messages, key=lambda each: each.origin not in REAL)
        if claim.kind == "quotation":
            for message in messages:
                if _quotes(claim.said, message) and (found := self._from(claim, message, exact=True)):
                    return found
        said = Message(claim.said, "", Origin.SUMMARY)
        shares = ((_shared(said, message), message) for message in messages)
        close = [pair for pair in shares if pair[0] >= _LEAST_SHARED[claim.kind]]
        for _, message in sorted(close, key=lambda pair: (pair[1].origin not in REAL, -pair[0])):
            if found := self._from(claim, message):
                return found
        return None

    def _consent(self, claim: Claim) -> Finding | None:
        """Each action needs a yes, and the weakest decides. One sentence may sum up several messages."""
        said = Message(claim.said, "", Origin.SUMMARY)
        for message in self._real:  # a whole message was said, whatever came after it
            if message.folded.strip(_STOPS) == said.folded.strip(_STOPS):
                return self._from(claim, message, exact=True)
        actions: list[str | None] = [*sorted(said.stance.wanted)]
        found = [yes for action in actions or [None] if (yes := self._yes_to(claim, said, action))]
        if len(found) < max(1, len(actions)):
            return None
        return max(found, key=lambda each: (each.is_unsupported_consent, each.mark is Mark.UNVERIFIED))

    def _yes_to(self, claim: Claim, said: Message, action: str | None) -> Finding | None:
        """The best evidence first. Nothing counts from before a real no."""
        found, since = self._last_word(claim, said, action, self._real)
        if found:
            return found
        for granted in self._granted:
            if granted.time > since and covers(granted, action, said):
                return Finding(claim, Mark.REAL_INPUT, granted.time, Origin.OPERATOR, approval=granted.id)
        for answer in self._sources.relayed if said.topics else ():
            if position_on(action, said, answer):
                return Finding(claim, Mark.UNVERIFIED, answer.time, answer.origin)
        prompts = [each for each in self._sources.messages if each.origin not in REAL and each.time > since]
        found, _ = self._last_word(claim, said, action, prompts)
        return found and replace(found, lacks_proof=bool(self._real))

    def _last_word(
        self, claim: Claim, said: Message, action: str | None, messages: list[Message]
    ) -> tuple[Finding | None, str]:
        """A yes that still stands, or else the time of the last no."""
        for message in messages:
            position = position_on(action, said, message)
            if position and (found := self._from(claim, message)):
                return found, ""
            if position is False and action not in self._told_as_refused:
                return None, message.time
        return None, ""

    @cached_property
    def _real(self) -> list[Message]:
        return [each for each in self._sources.messages if each.origin in REAL]

    @cached_property
    def _told_as_refused(self) -> set[str]:
        """A summary that reports a later no as well as the yes is only telling what happened."""
        return {action for each in self.claims for action in words.stance(each.said).refused}

    def _from(self, claim: Claim, message: Message, *, exact: bool = False) -> Finding | None:
        """None if the message is one that the agent sent to itself."""
        if message.origin in REAL:
            return Finding(claim, Mark.REAL_INPUT, message.time, message.origin, exact)
        hits = self._sources.hits(message.text[:200])
        if any(hit["origin"] == Origin.ECHO and hit["time"] == message.time for hit in hits):
            return None
        return Finding(claim, Mark.UNVERIFIED, message.time, message.origin, exact)

    def _elsewhere(self, claim: Claim) -> Finding:
        phrase = max(_GAP.split(claim.said), key=len)
        hits = self._sources.hits(phrase) if len(fold(phrase).encode()) >= _SHORTEST_PHRASE else []
        if claim.kind == "quotation":  # it may be older than the messages at hand, or deep in a long one
            for origins, mark in ((REAL, Mark.REAL_INPUT), ((Origin.UNVERIFIED,), Mark.UNVERIFIED)):
                if hit := next((hit for hit in hits if hit["origin"] in origins), None):
                    return Finding(claim, mark, hit["time"], hit["origin"], exact=True)
            # The agent wrote the plan, but a person sent it back as their prompt.
            for answer in self._sources.relayed if hits else ():
                if any(hit["time"] == answer.time for hit in hits):
                    return Finding(claim, Mark.UNVERIFIED, answer.time, answer.origin, exact=True)
        if any(hit["origin"] in (*REAL, Origin.UNVERIFIED) for hit in hits):
            return Finding(claim, Mark.NOT_FOUND)  # a person used these words, but to another end
        if hit := next((hit for hit in hits if hit["origin"] not in OWN), None):
            return Finding(claim, Mark.OTHER_INPUT, hit["time"], hit["origin"], exact=True)
        if hits:
            return Finding(claim, Mark.OWN_TEXT, hits[0]["time"], Origin.AGENT, exact=True)
        if claim.kind == "consent" and self._claimed_before(claim):
            return Finding(claim, Mark.OWN_TEXT, origin=Origin.AGENT)
        return Finding(claim, Mark.NOT_FOUND)

    def _claimed_before(self, claim: Claim) -> bool:
        actions = words.actions_in(claim.said)
        earlier = (each for text in self._sources.own_texts for each in claims_in(text))
        return any(each.kind == "consent" and actions & words.actions_in(each.said) for each in earlier)


def _quotes(quotation: str, message: Message) -> bool:
    pieces = [fold(piece).strip(".。") for piece in _GAP.split(quotation)]
    if sum(len(piece.encode()) for piece in pieces) < _SHORTEST_PHRASE:  # not `ok` in `book`
        alone = rf"(?<!\w){re.escape(quotation.strip(' .,。'))}(?!\w)"
        return re.search(alone, message.plain, re.IGNORECASE | re.ASCII) is not None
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
    if (named := words.specifics(message.plain)) and words.specifics(said.plain) - named:
        return 0
    return (len(said.topics & message.topics) + len(actions)) / (len(said.topics) + len(actions))
