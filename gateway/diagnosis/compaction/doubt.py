"""Whether a message that is no clear yes to a grant may still be one, in words that we do not know.

Ways to give an order or say yes have no end, so a lack of known words proves nothing. An alert needs more:
no message is on the matter, or each one that is asks, refuses, orders something else or grants less.
"""

import re

from gateway.diagnosis.compaction.scope import Grant, is_wider, known, may_be_about
from gateway.diagnosis.compaction.stance import FEW_TOPICS, SHORT, Act, Message
from gateway.diagnosis.compaction.support import is_narrowed
from gateway.diagnosis.consent.matter import Matter, alike
from gateway.diagnosis.consent.wording import has, without

_HAN = re.compile("[\u3400-\u9fff]")


def may_grant(grant: Grant, message: Message) -> bool:
    if len(message.clauses) > SHORT or (message.awaits_sign_off and not grant.is_conditional):
        return False
    is_left_to_agent = (
        grant.action is None and not message.whole.actions and has("delegation", message.whole.text)
    )
    if not (is_left_to_agent or _may_order(grant, message) or _may_accept(grant, message)):
        return False
    is_open_ended = has("latitude", message.plain) and not has("once", message.plain)
    return not is_wider(grant, message.context, is_standing=is_open_ended)


def _may_order(grant: Grant, message: Message) -> bool:
    """Whether it asks for something to be done to the same thing, and not for another known action."""
    ours = grant.matter
    for clause in message.clauses:
        theirs = clause.matter
        is_ordered = clause.act is Act.REQUEST and has("urging", theirs.text)
        # "It is fine if you restart it."
        is_allowed = clause.act is not Act.REFUSAL and message.answer and not theirs.text.endswith("?")
        if not (is_ordered or is_allowed) or theirs.verb == "prepare" or has("praise", theirs.text):
            continue
        if theirs.verb is None:
            # "Those logs are useless, bin them" names the thing in another clause.
            is_elsewhere = has("pronoun", theirs.text) or not message.whole.verb
            named = message.whole if is_elsewhere else theirs
            is_meant = _is_same_thing(ours, named, message) or _is_unnamed(grant, theirs, message)
        elif grant.action is None:
            is_meant = 2 * len(ours.topics & message.topics) >= len(ours.topics) > 0
        else:
            is_meant = theirs.verb in alike(grant.action) and may_be_about(ours, theirs)
        if is_meant:
            return True
    return False


def _may_accept(grant: Grant, message: Message) -> bool:
    """Whether it follows the agent's proposal of this, and neither declines, asks nor digresses."""
    reply, question, _ = message.context
    if message.answer is False or "?" in message.plain or is_narrowed(grant, message):
        return False
    if not (message.setting.is_offer or (message.answer and has("intent", question.text))):
        return False
    proposed = (each.matter for each in message.offered if each.act is not Act.REFUSAL)
    is_willing = message.answer or _is_no_excuse(grant, reply)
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
    is_shared = ours.topics & theirs.topics or _shares_characters(ours, theirs)
    added = known(ours) - at_hand
    # "The gym" may be retold as "the gym membership", but not as being in production.
    nouns = {f"#{name}" for kind in ("general", "object") for name in ours.things[kind]}
    return bool(is_shared) and (not added or (added <= nouns and not known(theirs)))


def _shares_characters(ours: Matter, theirs: Matter) -> bool:
    """Spoken Chinese keeps one of a written word's two characters, and a Korean word may gain a prefix."""
    if ours.language == "ko":
        return any(topic in ours.text for topic in theirs.topics)
    shared = set(_HAN.findall(without("filler", ours.text))) & set(without("filler", theirs.text))
    return ours.language == "zh" and len(shared) >= 2


def _is_unnamed(grant: Grant, theirs: Matter, message: Message) -> bool:
    """Whether one of the two names no thing, which leaves only a verb that we do not know to compare."""
    if message.setting.is_offer or has("pleasantry", theirs.text):
        return False
    if message.whole.verb:  # "Commit it and get it up there" has as many orders as "commit and push".
        return (
            grant.is_one_of_several
            and bool(message.whole.actions and theirs.topics)
            and not grant.matter.topics
        )
    is_bare = not (grant.matter.topics and message.topics)
    return is_bare and has("pronoun", message.plain) and not known(message.whole)
