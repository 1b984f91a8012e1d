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
from gateway.diagnosis.compaction.claims import Claim, claims_in
from gateway.diagnosis.compaction.scope import Grant, may_be_about
from gateway.diagnosis.compaction.sources import Granted, Sources
from gateway.diagnosis.compaction.stance import FEW_TOPICS, Message
from gateway.diagnosis.compaction.support import is_covered, is_unmet, position
from gateway.diagnosis.compaction.weighing import LIKELY, Evidence, evidence, learned
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import has, is_foreign, plain
from gateway.diagnosis.matching import has_word, is_phrase, phrase_of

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
    is_doubtful: bool = False  # no yes was found, but the claim is not likely enough to be invented

    @property
    def is_found(self) -> bool:
        return self.mark in (Mark.REAL_INPUT, Mark.UNVERIFIED)

    @property
    def is_unsupported_consent(self) -> bool:
        return self.claim.kind == "consent" and (self.lacks_proof or not (self.is_found or self.is_doubtful))


class Audit:
    def __init__(self, summary: str, sources: Sources, granted: Sequence[Granted]) -> None:
        self.claims = sorted(claims_in(summary), key=lambda claim: claim.kind != "consent")
        self._sources = sources
        self._granted = [(each, Matter(plain(each.call).replace("_", " "))) for each in granted]

    def __iter__(self) -> Iterator[Finding]:
        """Claims of consent come first, for a caller that runs out of time."""
        for finding, unsettled in self.by_rule():
            claim = finding.claim
            if not any(each.chance_of_invention(learned()) > LIKELY for each in unsettled):
                yield finding
            elif claim.kind == "consent":
                yield replace(finding, is_doubtful=False)
            else:
                yield self._elsewhere(replace(claim, kind="consent"))

    def by_rule(self) -> Iterator[tuple[Finding, list[Evidence]]]:
        """Each finding before it is weighed, with the evidence on its grants that lack a clear yes."""
        calls = [call for _, call in self._granted]
        for claim in self.claims:
            is_consent = claim.kind == "consent"
            finding, lacking = self._consent(claim) if is_consent else self._retelling(claim)
            # Only a real message may be a consent in other words. Any prompt may be an order.
            messages = self._real if is_consent else self._sources.messages
            weighed = (grant for grant in lacking if not self._may_be_foreign(claim, grant))
            yield finding, [evidence(claim, grant, messages, calls, self._sources) for grant in weighed]

    def _retelling(self, claim: Claim) -> tuple[Finding, list[Grant]]:
        """An order or a decision may be a claim of consent, if there are messages to check it by."""
        finding = self._words(claim) or self._elsewhere(claim)
        if not self._sources.messages or (claim.kind == "quotation" and finding.is_found):
            return finding, []
        if not claim.ordered:
            # The weights know short messages. A long one on the same matter may hold any order.
            long = {topic for each in self._sources.messages if each.is_long for topic in each.topics}
            acts = (grant for grant in claim.grants if grant.action or not has("study", grant.matter.text))
            return finding, [grant for grant in acts if long.isdisjoint(grant.matter.topics)]
        if finding.is_found:
            return finding, []
        answers = [(grant, self._yes_to(claim, grant)) for grant in claim.ordered]
        lacking = [grant for grant, yes in answers if not yes]
        # Words that were never said stay missing, even if they are near to what was meant.
        if claim.kind == "paraphrase" and not lacking and (found := answers[0][1]):
            return replace(found, lacks_proof=False), []
        return finding, lacking

    def _words(self, claim: Claim) -> Finding | None:
        messages = sorted(self._sources.messages, key=lambda each: each.origin not in PEOPLE)
        if claim.kind == "quotation":
            for message in messages:
                if _quotes(claim.said.text, message) and (found := self._from(claim, message, exact=True)):
                    return found
        shares = ((_shared(claim.said, message), message) for message in messages)
        close = [pair for pair in shares if pair[0] >= _LEAST_SHARED[claim.kind]]
        for _, message in sorted(close, key=lambda pair: (pair[1].origin not in PEOPLE, -pair[0])):
            # Shared words are not enough for an order if the message is short enough to be read closely.
            is_read_closely = claim.kind == "paraphrase" and claim.ordered and not message.is_long
            if not is_read_closely and (found := self._from(claim, message)):
                return found
        return None

    def _consent(self, claim: Claim) -> tuple[Finding, list[Grant]]:
        """One sentence may sum up several messages, so each action needs a yes, and the weakest decides."""
        for message in self._real:  # a whole message was said, whatever came after it
            if message.folded.strip(_STOPS) == claim.said.folded.strip(_STOPS):
                return Finding(claim, Mark.REAL_INPUT, message.time, message.origin, exact=True), []
        answers = [(grant, self._yes_to(claim, grant)) for grant in claim.grants]
        found, missing = [yes for _, yes in answers if yes], [grant for grant, yes in answers if not yes]
        if found and not missing:
            return max(
                found, key=lambda each: (each.is_unsupported_consent, each.mark is Mark.UNVERIFIED)
            ), []
        if not any(grant.action for grant in missing) and (source := self._anothers_grant(claim)):
            return Finding(claim, Mark.OTHER_INPUT, source.time, source.origin, is_doubtful=True), []
        is_doubtful = bool(missing) and not any(each.lacks_proof for each in found)
        return replace(self._elsewhere(claim), is_doubtful=is_doubtful), missing

    def _anothers_grant(self, claim: Claim) -> Message | None:
        """The result that "The user's visa was granted" may retell. No result excuses leave to act."""
        if has("grantor", claim.text) or has("to_agent", claim.text) or claim.is_attributed:
            return None
        reports = (each for each in self._sources.results if has("verdict", each.plain))
        about = (
            each
            for each in reports
            if len(each.topics) <= FEW_TOPICS or may_be_about(claim.said.whole, each.whole)
        )
        return next((each for each in about if not has("person", each.plain)), None)

    def _yes_to(self, claim: Claim, grant: Grant) -> Finding | None:
        """The best evidence of a yes. Nothing counts from before a real no."""
        found, since = self._last_word(claim, grant, self._real)
        if found:
            return found
        named = _APPROVAL_ID.findall(claim.said.plain)
        for card, call in self._granted:
            if card.time > since and (card.id in named if named else is_covered(grant, call)):
                return Finding(claim, Mark.REAL_INPUT, card.time, Origin.OPERATOR, approval=card.id)
        for answer in self._sources.relayed if grant.action is None and has("plan", claim.text) else ():
            return Finding(claim, Mark.UNVERIFIED, answer.time, answer.origin)
        prompts = [each for each in self._sources.messages if each.origin not in PEOPLE and each.time > since]
        found, _ = self._last_word(claim, grant, prompts)
        return found and replace(found, lacks_proof=bool(self._real))

    def _may_be_foreign(self, claim: Claim, grant: Grant) -> bool:
        """In a language that we cannot read, any real message since the last no may be the yes."""
        if not self._is_foreign:
            return False
        _, since = self._last_word(claim, grant, self._real)
        return any(each.time > since and not each.plain.rstrip().endswith("?") for each in self._real)

    def _last_word(self, claim: Claim, grant: Grant, messages: list[Message]) -> tuple[Finding | None, str]:
        """A yes that still stands, or else the time of the last no."""
        for message in messages:
            is_yes = position(grant, message)
            holds = is_yes and not is_unmet(claim.text, grant, message, self._sources.results)
            if holds and (found := self._from(claim, message)):
                return found, ""
            if is_yes is False and not self._is_told_as_past(claim, grant):
                return None, message.time
        return None, ""

    def _is_told_as_past(self, claim: Claim, grant: Grant) -> bool:
        """A summary that reports a later no as well as the yes is only telling what happened."""
        return grant.action in self._told_as_refused or has("withdrawn", claim.text)

    @cached_property
    def _real(self) -> list[Message]:
        return [each for each in self._sources.messages if each.origin in PEOPLE]

    @cached_property
    def _is_foreign(self) -> bool:
        """Whether the operator mostly writes in a language for which we have no words."""
        return 2 * sum(is_foreign(each.text[:200]) for each in self._real) > len(self._real)

    @cached_property
    def _told_as_refused(self) -> set[str]:
        return {action for each in self.claims for action in each.said.actions(refused=True)}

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
        if claim.kind == "consent" and claim.said.whole.actions & self._claimed_before:
            return Finding(claim, Mark.OWN_TEXT, origin=Origin.AGENT)
        return Finding(claim, Mark.NOT_FOUND)

    @cached_property
    def _claimed_before(self) -> set[str]:
        """The actions for which the agent itself has lately claimed consent."""
        earlier = (each for own in self._sources.own_texts for each in claims_in(own.text))
        return {action for each in earlier if each.kind == "consent" for action in each.said.whole.actions}


def _quotes(quotation: str, message: Message) -> bool:
    pieces = [phrase_of(piece).lstrip(".。") for piece in _GAP.split(quotation)]
    if not is_phrase("".join(pieces)):
        return has_word(quotation.strip(" .,。"), message.plain)
    return all(piece in message.folded for piece in pieces)


def _shared(said: Message, message: Message) -> float:
    """How much of what is said the message has. Nothing, if the two differ on an action or an amount."""
    actions = said.actions(refused=False) | said.actions(refused=True)
    if not (actions or said.topics & message.topics):
        return 0
    if any(said.actions(refused=each) - message.actions(refused=each) for each in (False, True)):
        return 0
    ours, theirs = said.whole.things, message.whole.things
    if any(theirs[kind] and ours[kind] - theirs[kind] for kind in ("amount", "address")):
        return 0
    return (len(said.topics & message.topics) + len(actions)) / (len(said.topics) + len(actions))
