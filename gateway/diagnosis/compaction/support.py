"""Whether one message or one approved call stands behind a grant that a summary claims.

The action must be asked for, or offered by the agent and answered with yes. The thing must be the same, and
the claim no wider. What cannot be compared, such as unknown words of two languages, is taken to agree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from gateway.diagnosis.compaction.stance import FEW_TOPICS, Act, Message, clauses
from gateway.diagnosis.consent.matter import HARMLESS, Matter, alike
from gateway.diagnosis.consent.wording import has, language, words


@dataclass(frozen=True)
class Grant:
    """One action on one thing. `action` is None if we know no word for it."""

    action: str | None
    matter: Matter
    is_order: bool = False  # an order is retold more freely than a consent is
    is_conditional: bool = False


def grants(what: str, *, is_order: bool = False) -> list[Grant]:
    """What is granted in these words. In "deleting the logs and the backups" both share one verb."""
    told = [
        each.matter for each in clauses(words("also", what).sub("\n", what)) if each.act is not Act.REFUSAL
    ]
    parts = [each for each in told if not has("condition", each.text)]
    grant = partial(Grant, is_order=is_order, is_conditional=parts != told)
    verbs = [each.verb for each in parts if each.verb and each.verb not in HARMLESS]
    if is_order and (not verbs or has("prepare", what)):
        return []
    if not verbs:
        return [grant(None, Matter(" ".join(each.text for each in parts)))]
    if len(verbs) == 1 and not has("also", what):
        return [grant(verbs[0], Matter(" ".join(each.text for each in parts)))]
    return [
        grant(each.verb or verbs[0], each)
        for each in parts
        if each.verb not in HARMLESS and (each.verb or _is_specific(each))
    ]


def position(grant: Grant, message: Message) -> bool | None:
    """Yes, no, or None if the message is about something else."""
    conditions = (each.matter.text for each in message.clauses if has("condition", each.matter.text))
    if not grant.is_conditional and any(has("sign_off", each) for each in conditions):
        return None  # "Publish it once I have approved it."
    if said := [*_own_words(grant, message)]:
        return said[-1]
    if message.answer is False:
        return False if _takes_back(grant, message) else None
    if message.answer or _goes_along(message):
        return (_is_answered(grant, message) and not _is_narrowed(grant, message)) or None
    return None


def is_covered(grant: Grant, call: Matter) -> bool:
    """A call is not worded like a sentence, so it only must not differ in action, amount or target."""
    if _is_another(grant.matter, [call]) or grant.matter.things["licence"] - call.things["licence"]:
        return False
    if grant.action and call.actions:
        return bool(alike(grant.action) & call.actions)
    ours = grant.matter
    return bool(ours.topics & call.topics) or not (grant.action or _comparable(ours, call))


def _own_words(grant: Grant, message: Message) -> Iterator[bool]:
    """Each yes and no that the message spells out, in its order."""
    ours, is_granted = grant.matter, False
    for clause in message.clauses:
        theirs = clause.matter
        if clause.act is Act.REFUSAL:
            if grant.action in theirs.actions and not _is_another(ours, [theirs]):
                if _may_be_about(ours, theirs) and not (is_granted and theirs.topics - ours.topics):
                    yield False
            elif not theirs.actions and (ours.topics & theirs.topics) - message.whole.topics:
                # "Keep the backups" refuses whatever is to be done to them.
                is_aside = message.answer and not _is_specific(theirs)
                if not is_aside:
                    yield False
        elif _asks_for(grant, clause.act, theirs, message) and _fits(ours, theirs, message):
            is_granted = True
            yield True
        elif is_granted and message.answer is False and has("dissent", theirs.text) and not theirs.topics:
            yield False


def _asks_for(grant: Grant, act: Act, theirs: Matter, message: Message) -> bool:
    ours = grant.matter
    if act is Act.REMARK and not grant.is_order:
        return False
    if theirs.verb == "prepare":
        return grant.action is None and ours.verb == "prepare" and _may_be_about(ours, theirs)
    if grant.action and theirs.actions and (theirs.verb != "edit" or grant.is_order):
        if grant.action in theirs.actions:
            return act is Act.REQUEST or not theirs.text.endswith("?")
        return act is Act.REQUEST and theirs.verb in alike(grant.action)
    if has("assent", theirs.text) or has("dissent", theirs.text):
        return False
    # One of the two has a verb that we do not know, so the things must show that they mean the same.
    shared = ours.topics & theirs.topics
    if grant.action:
        if grant.is_order:
            may_mean_it = theirs.verb is None or grant.action == "delete"  # "Tidy the imports."
            return bool(shared) and may_mean_it and not theirs.text.endswith("?")
        return theirs.verb is None and bool(shared) and shared >= _known(ours) and message.answer is None
    if language(message.plain) != ours.language:
        return bool(shared) or (theirs.verb is None and bool(theirs.topics) and message.answer is None)
    return bool(shared) and 3 * len(ours.topics & message.whole.topics) >= len(ours.topics)


def _goes_along(message: Message) -> bool:
    """Ways to say yes have no end. So a reply to an offer is one if it urges, and does not ask or digress."""
    first = next((each for each in message.clauses if not has("pleasantry", each.matter.text)), None)
    if not (first and first.act is Act.REQUEST and message.setting.is_offer) or "?" in message.plain:
        return False
    reply, question = first.matter, message.context[1]
    if reply.verb:
        return reply.verb == question.verb or bool(alike(reply.verb) & question.actions)
    is_on_topic = len(reply.topics) <= FEW_TOPICS or reply.topics & question.topics
    return bool(is_on_topic) and has("urging", reply.text) and any(map(str.isalnum, reply.text))


def _is_answered(grant: Grant, message: Message) -> bool:
    """Whether this is what the agent had put to them."""
    ours, (whole, question, earlier) = grant.matter, message.context
    if message.setting.question is None:  # nothing shows what the answer was to, so it may be to this
        if grant.action:
            return not (whole.actions or whole.topics) and not has("praise", whole.text)
        return _may_be_about(ours, whole)
    if grant.action is None:
        is_near = ours.topics & (whole.topics | earlier.topics) or _may_be_about(ours, question)
        return bool(is_near) and not _is_wider(ours, message.context[:2])
    offered = [each.matter for each in message.offered if each.act is not Act.REFUSAL]
    if any(alike(grant.action) & each.actions and each.verb != "prepare" for each in offered):
        return any(alike(grant.action) & each.actions and _fits(ours, each, message) for each in offered)
    # The offer has a verb that we do not know, or none: "Shall I go ahead?", "Which one?"
    if not message.setting.is_offer or any(each.matter.verb for each in message.offered):
        return False
    is_named = ours.topics & question.topics and _known(ours) <= question.topics | earlier.topics
    is_implied = grant.action in earlier.actions and not question.topics
    return bool(is_named or is_implied) and not _is_wider(ours, message.context)


def _takes_back(grant: Grant, message: Message) -> bool:
    """A no is to the last thing that was asked. If nothing was, it is to what came before it."""
    if message.setting.is_offer:
        last = message.offered[-1].matter
        return _is_answered(grant, message) and bool(last.actions or _may_be_about(grant.matter, last))
    whole, _, earlier = message.context
    if whole.actions or _known(whole):
        return False
    is_last = grant.action in earlier.actions if grant.action else grant.matter.topics & earlier.topics
    return bool(is_last) and _may_be_about(grant.matter, earlier)


def _is_narrowed(grant: Grant, message: Message) -> bool:
    """Whether the yes names another of the things on offer: "Yes, commit", "OK, only the logs"."""
    whole, question, _ = message.context
    if grant.action and whole.actions & question.actions and not alike(grant.action) & whole.actions:
        return True
    limits = (each.matter for each in message.clauses if has("only", each.matter.text))
    return _is_another(grant.matter, [whole]) or any(not _may_be_about(grant.matter, each) for each in limits)


def _fits(ours: Matter, theirs: Matter, message: Message) -> bool:
    """Whether a clause that has the right action is also about the right thing."""
    if _is_wider(ours, [theirs, *message.context]):
        return False
    return _may_be_about(ours, theirs) or any(ours.topics & each.topics for each in message.context)


def _is_wider(ours: Matter, theirs: Sequence[Matter]) -> bool:
    given = {name for each in theirs for name in each.things["licence"]}
    if has("all", ours.text) and not any(has("all", each.text) for each in theirs):
        singled_out = any(theirs[0].things[kind] - ours.things[kind] for kind in _singling(theirs[0]))
        if singled_out or has("only", theirs[0].text):
            return True
    return bool(ours.things["licence"] - given) or _is_another(ours, theirs)


def _singling(matter: Matter) -> list[str]:
    """The kinds of thing by which it picks out one of many."""
    return [kind for kind in matter.things if kind.startswith(("name", "address"))]


def _is_specific(matter: Matter) -> bool:
    return any(named for kind, named in matter.things.items() if kind != "general")


def _is_another(ours: Matter, theirs: Sequence[Matter]) -> bool:
    """Whether the claim has one thing in place of another. The nearest text that names its kind decides."""
    for kind, named in [*ours.things.items()]:
        # What kind of object is meant shows only in the clause itself.
        near = theirs[:1] if kind == "object" else theirs
        other = next((each.things[kind] for each in near if each.things.get(kind)), set())
        if kind in ("general", "licence") or not (named - other and other - named):
            continue
        if kind in ("amount", "address") or named.isdisjoint(other):
            return True
    return False


def _may_be_about(ours: Matter, theirs: Matter) -> bool:
    return bool(ours.topics & theirs.topics) or not _comparable(ours, theirs)


def _comparable(ours: Matter, theirs: Matter) -> bool:
    """A bare "publish it" may mean anything, and across languages only known things can be compared."""
    if ours.language == theirs.language:
        return bool(ours.topics and theirs.topics)
    return bool(_known(ours) and _known(theirs))


def _known(matter: Matter) -> set[str]:
    return {topic for topic in matter.topics if topic.startswith("#")}
