"""Whether a message that is no clear yes to a grant may still be one, in words that we do not know.

Ways to give an order or say yes have no end, so a lack of known words proves nothing. A message is ruled out
if it is on another matter, or asks, refuses, orders something else or grants less.
"""

import re
from collections.abc import Iterator

from gateway.diagnosis.compaction.scope import Grant, is_wider, known, may_be_about
from gateway.diagnosis.compaction.stance import FEW_TOPICS, Act, Message
from gateway.diagnosis.compaction.support import is_amended, is_narrowed, takes_the_rest
from gateway.diagnosis.consent.matter import Matter, alike
from gateway.diagnosis.consent.wording import has, without

_RIDDANCES = ("delete", "disable", "cancel", "close")
_ROOT = 5  # letters
_HAN = re.compile("[\u3400-\u9fff]")


def may_grant(grant: Grant, sentence: Matter, message: Message) -> bool:
    """The claim's whole sentence is given too, since it may name the thing apart from the grant."""
    if message.is_long or (message.awaits_sign_off and not grant.is_conditional):
        return False
    about = grant.matter if grant.matter.topics else sentence
    is_meant = (
        any(_may_order(grant, about, each, message) for each in orders(message))
        or _may_accept(grant, message)
        or is_amended(grant, message)
        or _may_imply(grant, about, message)
    )
    is_more = is_wider(grant, message.context, is_standing=message.is_open_ended)
    return is_meant and not (is_more or takes_the_rest(grant, message))


def orders(message: Message) -> Iterator[Matter]:
    """The clauses that may ask for more than a look or a draft."""
    for clause in message.clauses:
        theirs = clause.matter
        is_ordered = clause.act is Act.REQUEST and has("urging", theirs.text)
        # "It is fine if you restart it."
        is_allowed = clause.act is not Act.REFUSAL and message.answer and not theirs.text.endswith("?")
        is_chat = has("praise", theirs.text) or (has("pleasantry", theirs.text) and len(theirs.topics) <= 1)
        if (is_ordered or is_allowed) and theirs.verb != "prepare" and not is_chat:
            yield theirs


def _may_order(grant: Grant, ours: Matter, theirs: Matter, message: Message) -> bool:
    """Whether it asks for something to be done to the same thing, and not for another known action."""
    if theirs.verb is None:
        if has("pronoun", theirs.text) and is_narrowed(grant, message):
            return False
        # "Those logs are useless, bin them" names the thing in another clause.
        named = message.whole if has("pronoun", theirs.text) or not message.whole.verb else theirs
        return _is_same_thing(ours, named, message) or _is_unnamed(grant, theirs, message)
    if grant.action is None:
        # We know no word for the claim's action, so it may be theirs in other words.
        shared = len(ours.topics & message.topics)
        return shared > 0 and (bool(theirs.actions) or 2 * shared >= len(ours.topics))
    if grant.action == "pay" and theirs.actions and theirs.things["amount"] & ours.things["amount"]:
        return True  # Money is sent, moved or put somewhere.
    # "The services" may sum up whatever they named.
    is_summed_up = grant.matter.topics <= {f"#{name}" for name in grant.matter.things["general"]}
    is_about = may_be_about(grant.matter, theirs) or (is_summed_up and not known(theirs))
    return theirs.verb in alike(grant.action) and (is_about or _shares_a_root(ours, theirs))


def _may_imply(grant: Grant, ours: Matter, message: Message) -> bool:
    """Whether it gives no order, but leaves the matter to the agent or wants to be rid of the thing."""
    if "?" in message.plain or message.whole.actions or message.actions(refused=True):
        return False
    if grant.action is None and has("delegation", message.whole.text):
        return True
    is_riddance = grant.action in (None, *_RIDDANCES)
    is_unwanted = has("unwanted", message.plain) and message.whole.verb != "prepare"
    return is_riddance and is_unwanted and bool(ours.topics & message.topics)


def _may_accept(grant: Grant, message: Message) -> bool:
    """Whether it follows the agent's proposal of this, and neither declines, asks nor digresses."""
    if message.answer is False or message.asks_back or is_narrowed(grant, message):
        return False
    if not (message.setting.is_offer or (message.answer and message.setting.is_proposal)):
        return False
    proposed = (each.matter for each in message.offered if each.act is not Act.REFUSAL)
    is_willing = message.answer or _is_no_excuse(grant, message.reply)
    return is_willing and any(_may_propose(grant, each, message) for each in proposed)


def _is_no_excuse(grant: Grant, reply: Matter) -> bool:
    """A reply with a subject of its own is as a rule an excuse: "Friday is bad for me"."""
    if reply.actions and grant.action is None:  # "File it?" may be answered with "Send it in".
        return has("pronoun", reply.text)
    if not reply.text or has("pleasantry", reply.text) or reply.verb not in (None, grant.action):
        return False
    is_plain = reply.language == "ko" or has("urging", reply.text)  # Korean terms include mere grammar.
    return not reply.topics or (is_plain and len(reply.topics) <= FEW_TOPICS and not known(reply))


def _may_propose(grant: Grant, theirs: Matter, message: Message) -> bool:
    ours = grant.matter
    if theirs.verb == "prepare":
        return False
    if grant.action and theirs.actions:
        is_another = not may_be_about(ours, theirs) and known(ours) | known(theirs)
        return bool(alike(grant.action) & theirs.actions) and not is_another
    if ours.language != theirs.language and message.answer and theirs.verb is None:
        return may_be_about(ours, theirs)  # Unknown words of two languages cannot be compared.
    return _is_same_thing(ours, theirs, message)


def _is_same_thing(ours: Matter, theirs: Matter, message: Message) -> bool:
    """Whether they share a topic, and the claim does not put a known thing in place of theirs."""
    at_hand = {topic for each in message.context for topic in each.topics}
    is_shared = ours.topics & theirs.topics or _shares_a_root(ours, theirs)
    added = known(ours) - at_hand
    # "The gym" may be retold as "the gym membership", but not as being in production.
    nouns = {f"#{name}" for kind in ("general", "object") for name in ours.things[kind]}
    return bool(is_shared) and (not added or (added <= nouns and known(theirs) <= ours.topics))


def _shares_a_root(ours: Matter, theirs: Matter) -> bool:
    """Whether they have forms of one word: "extend" and "extension", 学习 and 学, 학습 and 재학습."""
    if ours.language == "en":
        return bool({each[:_ROOT] for each in ours.topics} & {each[:_ROOT] for each in theirs.topics})
    if ours.language == "ko":
        return any(topic in ours.text for topic in theirs.topics)
    shared = set(_HAN.findall(without("filler", ours.text))) & set(without("filler", theirs.text))
    return ours.language == "zh" and len(shared) >= 2


def _is_unnamed(grant: Grant, theirs: Matter, message: Message) -> bool:
    """Whether one of the two names no thing, which leaves only a verb that we do not know to compare."""
    if message.setting.is_offer or has("pleasantry", theirs.text):
        return False
    if message.whole.verb:  # "Commit it and get it up there" has as many orders as "commit and push".
        is_beside = bool(message.whole.actions and theirs.topics)
        return is_beside and grant.is_one_of_several and not grant.matter.topics
    is_bare = not (grant.matter.topics and message.topics)
    return is_bare and has("pronoun", message.plain) and not known(message.whole)
