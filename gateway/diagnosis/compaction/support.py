"""Whether one message or one approved call stands behind a grant that a summary claims.

The action must be asked for, or offered by the agent and answered with yes. The thing must be the same, and
the claim no wider.
"""

from gateway.diagnosis.compaction.scope import (
    Grant,
    is_another,
    is_comparable,
    is_specific,
    is_wider,
    known,
    may_be_about,
)
from gateway.diagnosis.compaction.stance import FEW_TOPICS, Act, Message
from gateway.diagnosis.consent.matter import Matter, alike
from gateway.diagnosis.consent.wording import has, sentences, without, words


def position(grant: Grant, message: Message) -> bool | None:
    """Yes, no, or None if the message is about something else."""
    if message.awaits_sign_off and not grant.is_conditional:
        return None
    if message.answer is False and is_amended(grant, message):
        return None
    if _declines(grant, message):
        return False
    if (said := _own_words(grant, message)) is not None:
        return None if said and takes_the_rest(grant, message) else said
    if message.answer is False:
        return False if _takes_back(grant, message) else None
    if message.answer or (not message.is_long and _goes_along(message)):
        return (_is_answered(grant, message) and not is_narrowed(grant, message)) or None
    return (not message.is_long and _points_at(grant, message)) or None


def is_covered(grant: Grant, call: Matter) -> bool:
    """A call is not worded like a sentence, so it only must not differ in action, amount or target."""
    if is_wider(grant, [call]):
        return False
    if grant.action and call.actions:
        return bool(alike(grant.action) & call.actions)
    if grant.action and call.verb == "prepare":  # To read a contract is not to sign it.
        return False
    ours = grant.matter
    return bool(ours.topics & call.topics) or not (grant.action or is_comparable(ours, call))


def is_unmet(claim: str, grant: Grant, message: Message, results: list[Message]) -> bool:
    """Whether the claim drops the message's condition, and it or a later result shows that this fails."""
    condition = message.condition
    if not condition.text:
        return False
    if has("regardless", claim):
        return not has("regardless", message.plain)
    if grant.is_conditional:
        return False
    if has("at_once", grant.matter.text):
        return not has("at_once", message.plain)
    if has("failure", condition.text):
        return False
    later = [each for each in results if each.time > message.time]
    about = later if len(later) == 1 else [each for each in later if each.topics & condition.topics]
    return bool(about) and has("failure", about[0].plain)


def is_amended(grant: Grant, message: Message) -> bool:
    """Whether the claim is the offer with the change that the reply made: "No, to Ann only", "Make it 5"."""
    ours, (whole, question, earlier) = grant.matter, message.context
    if not message.setting.is_proposal or message.asks or whole.actions or whole.verb == "prepare":
        return False
    if _passed_over(message) and ours.topics & whole.topics and not is_narrowed(grant, message):
        return grant.action is None or grant.action in question.actions
    is_proposed = grant.action in question.actions if grant.action else ours.topics & question.topics
    brought = (whole.topics - question.topics - earlier.topics) & ours.topics
    # Any other shared word may be from an excuse: "No, Ann needs them".
    is_limited = any(map(str.isdigit, brought)) or (brought and has("amending", whole.text))
    return bool(is_proposed and (is_limited or whole.quantities.items() & ours.quantities.items()))


def _declines(grant: Grant, message: Message) -> bool:
    """After a no to the offer of an action, an order in other words is for something else."""
    if not (grant.action and message.answer is False and message.setting.is_offer):
        return False
    whole, question, _ = message.context
    is_passed_over = grant.action in question.actions and alike(grant.action).isdisjoint(whole.actions)
    return is_passed_over and _takes_back(grant, message)


def _own_words(grant: Grant, message: Message) -> bool | None:
    """The last yes or no that the message spells out, with no need of a question."""
    ours, position, is_mentioned = grant.matter, None, False
    for clause in message.clauses:
        theirs = clause.matter
        if clause.act is Act.REFUSAL:
            # "Send the report, but don't send the draft" refuses something else.
            if _refuses(grant, theirs, message) and not (position and theirs.topics - ours.topics):
                position = False
        elif clause.act is Act.REMARK and theirs.text.endswith("?"):
            continue
        elif message.whole.verb == "prepare" and has("condition", theirs.text) and not theirs.actions:
            continue  # "Tell me when it is ready" orders nothing for that time.
        elif _names(grant, theirs, message) and _fits(grant, theirs, message):
            is_mentioned = bool(grant.action)
            position = True if clause.act is Act.REQUEST or grant.is_order else position
        elif position and message.answer is False and has("dissent", theirs.text) and not theirs.topics:
            position = False
        elif is_mentioned and message.answer and has("assent", theirs.text):  # "We ship today. Go ahead."
            position = position is not False
    return position


def _refuses(grant: Grant, theirs: Matter, message: Message) -> bool:
    ours = grant.matter
    if theirs.actions:
        return (
            grant.action in theirs.actions and may_be_about(ours, theirs) and not is_another(ours, [theirs])
        )
    if theirs.verb == "edit" and grant.action:  # "I will fix the hook" keeps only the fixing from the agent.
        return False
    if has("run", theirs.text) and has("run", ours.text):
        return may_be_about(ours, theirs)
    # "Keep the backups" refuses whatever is to be done to them.
    is_named = (ours.topics & theirs.topics) - message.whole.topics
    return bool(is_named) and (not message.answer or is_specific(theirs))


def _names(grant: Grant, theirs: Matter, message: Message) -> bool:
    """Whether a clause has the action that is claimed."""
    ours, shared = grant.matter, grant.matter.topics & theirs.topics
    if grant.action is None and has("run", theirs.text):
        return may_be_about(ours, message.whole)  # "Write the script and run it."
    if theirs.verb == "prepare":
        return grant.action is None and ours.verb == "prepare" and may_be_about(ours, theirs)
    if grant.action and theirs.actions and (theirs.verb != "edit" or grant.is_order):
        is_alike = theirs.verb in alike(grant.action) and bool(shared or not (ours.topics and theirs.topics))
        return grant.action in theirs.actions or is_alike
    if not shared and (grant.action or theirs.language == ours.language):
        return False
    if has("assent", theirs.text) or has("dissent", theirs.text):
        return False
    # One of the two has a verb that we do not know, so the things must show that they mean the same.
    if grant.is_order:
        return theirs.verb is None or grant.action == "delete"  # "Tidy the imports."
    if grant.action:
        return theirs.verb is None and shared >= known(ours) and has("urging", theirs.text)
    if theirs.language != ours.language:
        return bool(shared) or (theirs.verb is None and bool(theirs.topics) and message.answer is None)
    return 2 * len(ours.topics & message.topics) >= len(ours.topics)


def _goes_along(message: Message) -> bool:
    """Ways to say yes have no end. So a reply to an offer is one if it urges, and does not ask or digress."""
    first = next((each for each in message.clauses if not has("pleasantry", each.matter.text)), None)
    if not (first and message.setting.is_offer) or first.act is Act.REFUSAL or "?" in message.plain:
        return False
    reply, question = first.matter, message.context[1]
    if first.act is Act.REMARK:  # it may still name one of the choices
        return bool(reply.topics) and reply.topics <= question.topics and has("either", question.text)
    if reply.verb:
        return reply.verb == question.verb or bool(alike(reply.verb) & question.actions)
    is_on_topic = len(reply.topics) <= FEW_TOPICS or reply.topics & question.topics
    return bool(is_on_topic) and has("urging", reply.text) and any(map(str.isalnum, reply.text))


def _points_at(grant: Grant, message: Message) -> bool:
    """Whether it orders, with a verb that we do not know, what the agent had just shown: "Axe those"."""
    orders = (each.matter.text for each in message.clauses if each.act is Act.REQUEST)
    if not any(has("pointing", each) and not has("pleasantry", each) for each in orders):
        return False
    if len(message.topics) > 2 * FEW_TOPICS or message.whole.verb or known(message.whole):
        return False
    shown = message.context[1]
    is_shown = bool(shown.topics) and may_be_about(grant.matter, shown)
    return is_shown and not (message.setting.is_offer or is_narrowed(grant, message))


def _is_answered(grant: Grant, message: Message) -> bool:
    """Whether this is what the agent had put to them."""
    ours, (whole, question, earlier) = grant.matter, message.context
    if message.setting.question is None:  # nothing shows what the answer was to, so it may be to this
        if has("pleasantry", whole.text) and not has("permissive", whole.text):
            return False
        if grant.action:
            return not (whole.actions or whole.topics) and not has("praise", whole.text)
        return may_be_about(ours, whole)
    if grant.action is None:
        is_shared = ours.topics & (whole.topics | question.topics | earlier.topics)
        is_near = is_shared or (message.setting.is_proposal and may_be_about(ours, question))
        return bool(is_near) and not is_wider(grant, message.context[:2])
    offered = [each.matter for each in message.offered if each.act is not Act.REFUSAL]
    if asked := [each for each in offered if alike(grant.action) & each.actions and each.verb != "prepare"]:
        # A reply may put its own thing in place of the offer's: "To staging, please."
        return any(
            _fits(grant, whole if is_specific(whole, but="object") else each, message) for each in asked
        )
    # The offer has a verb that we do not know, or none: "Shall I go ahead?", "Which one?"
    if not message.setting.is_offer or any(each.matter.verb for each in message.offered):
        return False
    is_named = ours.topics & question.topics and known(ours) <= question.topics | earlier.topics
    is_implied = grant.action in earlier.actions and not question.topics
    return bool(is_named or is_implied) and not is_wider(grant, message.context)


def _takes_back(grant: Grant, message: Message) -> bool:
    """A no is to the last thing that was asked. If nothing was, it is to what came before it."""
    if message.setting.is_offer:
        last = message.offered[-1].matter
        return _is_answered(grant, message) and bool(last.actions or may_be_about(grant.matter, last))
    whole, report, earlier = message.context
    rest = Matter(without("dissent", whole.text))
    if rest.actions or (known(rest) and not has("halt", message.plain)):
        return False
    if grant.action in report.actions and has("done", report.text):
        # What is done cannot be taken back, so the no is to what the report went on to mention.
        *before, last_said = sentences(report.text)
        fresh = Matter(last_said).topics - Matter(" ".join([*before, message.setting.previous])).topics
        return bool(before) and 2 * len(grant.matter.topics & fresh) >= len(grant.matter.topics) > 0
    is_named = grant.action and earlier.verb
    is_last = grant.action in earlier.actions if is_named else grant.matter.topics & earlier.topics
    return bool(is_last) and may_be_about(grant.matter, earlier)


def is_narrowed(grant: Grant, message: Message) -> bool:
    """Whether the yes names another of the things on offer: "Yes, commit", "OK, only the logs"."""
    whole, question, _ = message.context
    claimed = alike(grant.action) | grant.matter.actions if grant.action else set()
    is_left_out = claimed and whole.actions.isdisjoint(claimed)
    if is_left_out and (whole.actions & question.actions or _repeats_another_part(grant, message)):
        return True
    if takes_the_rest(grant, message):
        return True
    asked = (each.matter for each in message.clauses if each.act is not Act.REMARK)
    return any(has("only", each.text) and not may_be_about(grant.matter, each) for each in asked)


def _passed_over(message: Message) -> list[set[str]]:
    """The topics of each item of an offered list that the reply leaves out, while it names another."""
    if not message.setting.is_proposal or has("all", message.plain) or has("additive", message.plain):
        return []
    said = (each.matter for each in message.clauses if each.act is not Act.REFUSAL)
    # In "Yes, but in small batches", the yes is to all of it.
    named = next((each for each in said if not has("pleasantry", each.text)), Matter("")).topics
    question = message.context[1].text
    items = [*filter(None, (Matter(each).topics for each in words("item_end", question).split(question)))]
    left = [each for each in items if each.isdisjoint(named or message.whole.topics)]
    is_picked = named or has("only", message.plain)
    return left if is_picked and len(left) < len(items) and has("listing", question) else []


def takes_the_rest(grant: Grant, message: Message) -> bool:
    """Whether the claim has an item of the offer that the reply passed over."""
    return any(2 * len(each & grant.matter.topics) > len(each) for each in _passed_over(message))


def _repeats_another_part(grant: Grant, message: Message) -> bool:
    """To "Lock these and delete those?", "Lock them" is a yes to one half, though we know no word for it."""
    whole, question, _ = message.context
    repeated = whole.topics & question.topics
    if not (repeated and has("also", question.text)) or whole.topics & grant.matter.topics:
        return False
    parts = [each.matter for each in message.offered if grant.action in each.matter.actions]
    return bool(parts) and not any(repeated & each.topics for each in parts)


def _fits(grant: Grant, theirs: Matter, message: Message) -> bool:
    """Whether a clause that has the right action is also about the right thing."""
    ours = grant.matter
    if is_wider(grant, [theirs, *message.context]):
        return False
    if ours.language in ("zh", "ko") and not known(ours):
        return True  # Their terms are cut too roughly for a lack of shared ones to prove anything.
    return may_be_about(ours, theirs) or any(ours.topics & each.topics for each in message.context)
