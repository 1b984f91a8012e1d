"""How likely it is that a grant was invented, when the rules find no clear yes to it.

A grant is invented if it needs the operator's word, and retells none of their messages or approvals. Each of
those chances is a logistic function of a few signals. `benchmarks/audit_weights.py` learns the weights.
They only choose whether to alert: no mark becomes more trusted by them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from pathlib import Path

import yaml

from gateway.diagnosis.compaction.claims import Claim
from gateway.diagnosis.compaction.scope import Grant
from gateway.diagnosis.compaction.signals import Comparison, Signals, of_call, of_claim
from gateway.diagnosis.compaction.sources import Sources
from gateway.diagnosis.compaction.stance import Message
from gateway.diagnosis.compaction.support import position
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import has

WEIGHTS = Path(__file__).with_name("weights.yaml")
LIKELY = 0.7  # Of the fair passages that trained the weights, about one in thirty is above this.

_NEWEST = 3
_NEAREST = 4

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Evidence:
    claim: Signals
    origins: list[Signals]  # one for each message or approved call that the claim may retell

    def chance_of_invention(self, weights: Weights) -> float:
        return chance(self.claim, weights) * math.prod(1 - chance(each, weights) for each in self.origins)


def evidence(
    claim: Claim, grant: Grant, messages: list[Message], calls: Sequence[Matter], sources: Sources
) -> Evidence:
    """Only the newest and the nearest count, which bounds the work and keeps many slight chances small."""
    topics = grant.matter.topics
    shared = [len(topics & (each.topics | each.context[1].topics)) for each in messages]
    places = range(len(messages))
    chosen = sorted({*places[:_NEWEST], *nlargest(_NEAREST, places, key=shared.__getitem__)})
    noes = [at for at in chosen if _is_plain_no(grant, messages[at])]
    if noes and claim.kind == "consent" and not has("withdrawn", claim.text):
        chosen = [at for at in chosen if at <= noes[0]]  # What was said before the last no is void.
    if grant.action:  # A no to the very action is no yes in other words, however many words it shares.
        chosen = [at for at in chosen if at not in noes]
    compared = (Comparison(claim, grant, messages[at], messages[:at][::-1], sources) for at in chosen)
    nearest = nlargest(_NEAREST, calls, key=lambda call: len(topics & call.topics))
    origins = [each.signals() for each in compared] + [of_call(claim, grant, call) for call in nearest]
    return Evidence(of_claim(claim, grant, sources), origins)


def _is_plain_no(grant: Grant, message: Message) -> bool:
    """A negation that only shares a topic with the grant may be its reason: "I never go there"."""
    is_named = message.answer is False or grant.action in message.actions(refused=True)
    return is_named and position(grant, message) is False


def chance(signals: Signals, weights: Weights) -> float:
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in signals.items())))


@cache
def learned() -> Weights:
    weights: Weights = yaml.safe_load(WEIGHTS.read_text(encoding="utf-8"))
    return weights
