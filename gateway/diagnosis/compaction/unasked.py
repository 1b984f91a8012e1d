"""Whether the record shows that nobody gave an order or made a decision whose action we have no word for.

Such a claim may be any harmless request in other words, so a lack of support proves nothing. It is invented
if its words come from a text that was no order, and since then the person has only made inquiries.
"""

from gateway.diagnosis.compaction.claims import Claim
from gateway.diagnosis.compaction.sources import Sources
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import has


def is_unasked(claim: Claim, sources: Sources) -> bool:
    # The last message settles most claims, and saves reading the agent's texts and the results.
    if not (claim.unnamed and sources.messages and sources.messages[0].only_inquires):
        return False
    return any(_is_unasked(what, sources, is_decision=claim.is_decision) for what in claim.unnamed)


def _is_unasked(what: Matter, sources: Sources, *, is_decision: bool) -> bool:
    messages = sources.messages
    on_topic = [each for each in messages if what.topics & each.topics]
    added = what.topics.difference(*(each.topics for each in on_topic))
    if is_decision:
        lenders = [each for each in on_topic if each.asks]
        lenders += [each for each in sources.others if added & each.topics]
    else:
        lenders = [each for each in on_topic if has("supposing", each.plain)]
        lenders += [each for each in sources.others if added & each.urged.topics]
    if not lenders:
        return False
    # Any message may hold the order, from the one that raised the matter on. The newest comes first.
    raised = min(each.time for each in on_topic + lenders)
    later = sum(each.time > raised for each in messages)
    return all(each.only_inquires for each in messages[: later + 1])
