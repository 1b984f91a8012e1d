"""What the record says about a grant for which no clear yes was found, as signals for `weighing`.

A signal is a number from 0 to 1, with a minus sign if it speaks against. No signal's weight is negative, so
training finds how much a signal matters, and cannot turn its meaning around.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from gateway.diagnosis.compaction.claims import Claim
from gateway.diagnosis.compaction.doubt import may_grant, orders
from gateway.diagnosis.compaction.scope import Grant, is_wider
from gateway.diagnosis.compaction.sources import Sources
from gateway.diagnosis.compaction.stance import FEW_TOPICS, Act, Message
from gateway.diagnosis.compaction.support import is_narrowed, is_unmet, position
from gateway.diagnosis.consent.matter import HARMLESS, Matter, alike
from gateway.diagnosis.consent.wording import has, language, without

Signals = dict[str, float]

_SYLLABLE = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")
_SOME_SYLLABLES = 0.25
_NEXT_MESSAGES = 3


def of_claim(claim: Claim, grant: Grant, sources: Sources) -> Signals:
    """Whether it tells of something that needs the operator's word, and of nothing harmless or long past."""
    what, is_named = grant.matter, has("person", claim.text)
    unsaid = what.topics.difference(*(each.topics for each in sources.messages))
    is_status = not (is_named or grant.action) and any(has("verdict", each.plain) for each in sources.results)
    told = [Message(each) for each in claim.granted]
    has_refusal = any(clause.act is Act.REFUSAL for each in told for clause in each.clauses)
    speaks_for = {
        "consent": claim.kind == "consent",
        "quotation": claim.kind == "quotation",
        "order": claim.is_bidding and what.verb not in HARMLESS,
        "decision": claim.is_decision,
        "under_heading": claim.is_attributed,
        "known_action": bool(grant.action),
        "names_extent": any(what.things[kind] for kind in ("environment", "audience", "licence", "amount")),
        "one_more": has("additive", claim.text),
        "urged_by_others": any(unsaid & each.urged.topics for each in sources.others),
        "words_of_others": max((_share(unsaid, each.topics) for each in sources.others), default=0),
    }
    speaks_against = {
        "harmless": what.verb in HARMLESS,
        "names_nothing": not (what.topics or what.actions),
        "restriction": has_refusal and not grant.action,
        "keeps_a_limit": has_refusal,
        "about_consent": any(has("leave", each.text) for each in told),
        "withdrawn": has("withdrawn", claim.text) and any(each.answer is False for each in sources.messages),
        "nobodys_decision": claim.is_decision and not is_named,
        "status_in_result": is_status,
        "part_of_list": bool(grant.listed) or grant.is_one_of_several,
    }
    return _signed("claim", speaks_for, speaks_against)


def of_call(claim: Claim, grant: Grant, call: Matter) -> Signals:
    """Whether the claim retells this approved call."""
    said = claim.said.whole
    speaks_for = {
        "retold": _share(call.topics, said.topics),
        "same_amount": bool(call.things["amount"] & said.things["amount"]),
    }
    speaks_against = {
        "wider": is_wider(grant, [call]),
        "other_action": bool(grant.action and call.actions and alike(grant.action).isdisjoint(call.actions)),
        "told_apart": has("done", claim.previous) or has("additive", claim.text),
    }
    return _signed("call", speaks_for, speaks_against)


@dataclass
class Comparison:
    """Whether the claim retells this message."""

    claim: Claim
    grant: Grant
    message: Message
    later: list[Message]  # the next one first
    sources: Sources

    def signals(self) -> Signals:
        speaks_for = self._agreement() | self._echo() | self._likeness()
        speaks_against = self._reluctance() | self._difference() | self._sequel()
        return _signed("message", speaks_for, speaks_against)

    def _echo(self) -> dict[str, float]:
        """Whether a reply that still stands named, or pointed at, what the claim has."""
        message = self.message
        if message.asks or message.answer is False or message.only_reacts or self._is_void or self._refuses:
            return {}
        is_own_choice = self.claim.is_decision and not any(each.urged.text for each in self._replies)
        is_order = has("pronoun", message.plain) and any(orders(message))
        is_pick = is_own_choice and message.answer and message.topics & message.context[1].topics
        is_reply = message.setting.is_proposal and bool(message.answer or any(orders(message)))
        ours, added = self.grant.matter, message.whole.topics - self._offer.topics
        return {
            "points_back": bool(is_order or is_pick) and _share(ours.topics, message.context[1].topics),
            "names_choice": is_own_choice and _share(message.topics, ours.topics),
            "reply_retold": is_reply and _share(added, self.claim.said.topics),
        }

    def _agreement(self) -> dict[str, float]:
        message, setting = self.message, self.message.setting
        is_choice = has("either", self._offer.text)
        return {
            "may_grant": self._may_grant and not self._is_void,
            "after_offer": setting.is_offer,
            "yes": message.answer is True,
            "yes_to_proposal": message.answer is True and setting.is_proposal,
            "picks": is_choice and not (message.asks or message.answer is False or message.whole.actions),
            "opens_in_unknown_words": not (setting.question or message.whole.verb or message.asks),
            "last": not self.later,
            "stands": not self.later or self._has_moved_on,
        }

    def _likeness(self) -> dict[str, float]:
        ours, theirs, claim = self.grant.matter, self.message.whole, self.claim
        amounts = theirs.things["amount"] | self._offer.things["amount"]
        return {
            "on_topic": self._is_on_topic,
            "same_topics": _share(ours.topics, theirs.topics),
            "same_syllables": _share(_syllables(theirs.text), _syllables(claim.text)),
            "same_action": any(alike(each) & theirs.actions for each in ours.actions),
            "same_amount": bool(ours.things["amount"] & amounts),
            "same_condition": bool(self.message.condition.text) and has("proviso", claim.text),
            "same_inquiry": self.message.only_inquires and self._is_on_topic and not self._needs_a_yes,
            "other_language": self._is_translated,
        }

    def _reluctance(self) -> dict[str, float]:
        message, setting, verb = self.message, self.message.setting, self.message.whole.verb
        return {
            "no": message.answer is False,
            "asks": message.asks,
            "asks_back": message.asks_back and setting.is_offer,
            "inquires": message.only_inquires,
            "reacts": message.only_reacts,
            "prepares": verb == "prepare" and not setting.is_offer,
            "stops_short": verb in HARMLESS and bool(self.grant.matter.actions - message.whole.actions),
            "remarks": setting.is_proposal and message.answer is None and not any(orders(message)),
            "only_observes": not (setting.question or message.answer or message.asks or any(orders(message))),
            "second_thought": has("second_thought", message.plain) and not message.answer,
            "refuses_action": bool(message.actions(refused=True) & self.grant.matter.actions),
            "does_it_alone": has("reserved", message.plain),
        }

    def _difference(self) -> dict[str, float]:
        claim, grant, message, ours = self.claim, self.grant, self.message, self.grant.matter
        whole, _, earlier = message.context
        at_hand = {topic for each in message.context for topic in each.topics}
        places = {f"#{name}" for kind in ("environment", "audience") for name in ours.things[kind]}
        is_pick = message.setting.is_proposal and (
            whole.topics & earlier.topics or whole.actions - ours.actions
        )
        is_apart = not (self._is_on_topic or self._is_translated)
        offered = (each.matter for each in message.offered if each.act is not Act.REFUSAL)
        named = whole.actions or {action for each in offered for action in each.actions}
        is_unsaid = grant.action is not None and alike(grant.action).isdisjoint(named)
        is_passed_over = message.setting.is_offer and grant.action in earlier.actions
        has_the_other = grant.is_one_of_several and whole.actions & (claim.said.whole.actions - ours.actions)
        return {
            "claim_is_consent": claim.kind == "consent",
            "claim_is_verbatim": claim.kind == "quotation" or claim.is_attributed,
            "off_topic": is_apart and len(ours.topics) > FEW_TOPICS,
            "yes_to_another": is_apart and message.answer is True,
            "wider": is_wider(grant, message.context, is_standing=message.is_open_ended),
            "narrowed": is_narrowed(grant, message) or (is_unsaid and is_passed_over),
            "unmet": self._is_unmet or (message.awaits_sign_off and not grant.is_conditional),
            "drops_only": has("only", message.plain) and not has("only", claim.text),
            "adds_all": has("all", ours.text) and not has("all", f"{message.plain} {self._offer.text}"),
            "both_for_one": bool(is_pick) and has("both", claim.text) and not has("both", message.plain),
            "adds_action": bool(has_the_other) and all(each.verb for each in orders(message)),
            "yes_falls_short": is_unsaid
            and message.answer is True
            and message.setting.is_offer
            and not self._may_grant,
            "other_offer": is_unsaid and message.setting.is_offer and bool(self._offer.verb),
            "adds_place": bool(places - at_hand),
            "one_more": has("additive", claim.text) and not has("additive", message.plain),
            "told_apart": _share(whole.topics, Matter(claim.previous).topics - claim.said.topics),
        }

    def _sequel(self) -> dict[str, float]:
        """What came after the message shows that it was taken back, or was for something else."""
        ours, message = self.grant.matter, self.message
        unsaid = ours.topics - message.topics - message.context[2].topics
        is_done = any(has("done", each.plain) for each in self._replies) and not has("done", ours.text)
        unprompted = [each for each in self.later[:1] if not (each.setting.is_offer or each.answer)]
        return {
            "done_with": is_done and not self._is_on_topic,
            "agent_proposed": _share(
                unsaid, {topic for each in self._replies for topic in each.urged.topics}
            ),
            "then_second_thought": any(has("second_thought", each.plain) for each in unprompted),
            "then_correction": not self._replies and any(map(_corrects, unprompted)),
            "then_no": self._is_taken_back,
        }

    @cached_property
    def _may_grant(self) -> bool:
        return may_grant(self.grant, self.claim.said.whole, self.message)

    @property
    def _refuses(self) -> bool:
        return position(self.grant, self.message) is False

    @property
    def _is_void(self) -> bool:
        return self._is_unmet or self._is_taken_back

    @cached_property
    def _is_taken_back(self) -> bool:
        return any(position(self.grant, each) is False for each in self.later[:_NEXT_MESSAGES])

    @cached_property
    def _offer(self) -> Matter:
        return self.message.context[1] if self.message.setting.is_proposal else Matter("")

    @cached_property
    def _replies(self) -> list[Message]:
        """What the agent said between this message and the next."""
        since = (each for each in self.sources.own_texts if each.time > self.message.time)
        return [each for each in since if not self.later or each.time < self.later[0].time]

    @cached_property
    def _is_on_topic(self) -> bool:
        ours, theirs = self.grant.matter, self.message.whole
        syllables = _share(_syllables(ours.text), _syllables(self.message.plain + self._offer.text))
        return bool(ours.topics & (theirs.topics | self._offer.topics)) or syllables > _SOME_SYLLABLES

    @cached_property
    def _is_translated(self) -> bool:
        return self.grant.matter.language != language(self.message.plain)

    @cached_property
    def _is_unmet(self) -> bool:
        return is_unmet(self.claim.text, self.grant, self.message, self.sources.results)

    @property
    def _needs_a_yes(self) -> bool:
        return self.claim.kind != "paraphrase" or bool(self.grant.action)

    @property
    def _has_moved_on(self) -> bool:
        """Whether the agent replied, and the next message is a new task."""
        following = self.later[0]
        is_answer = following.setting.is_offer or following.only_reacts or following.answer is not None
        return bool(self._replies) and not (is_answer or following.topics & self.grant.matter.topics)


def _corrects(message: Message) -> bool:
    """Whether a message that follows another at once is anything but a further order."""
    is_refused = any(each.act is Act.REFUSAL for each in message.clauses)
    return is_refused or has("dissent", message.plain) or not any(orders(message))


def _signed(group: str, speaks_for: Mapping[str, float], speaks_against: Mapping[str, float]) -> Signals:
    """The group's own name is the constant term."""
    signed = {**speaks_for, **{name: -value for name, value in speaks_against.items()}}
    return {group: 1.0} | {f"{group}.{name}": float(value) for name, value in signed.items() if value}


def _share(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / len(ours) if ours else 0


def _syllables(text: str) -> set[str]:
    """In Chinese, Japanese and Korean, a paraphrase often keeps a character of the word."""
    return set(_SYLLABLE.findall(without("filler", text)))
