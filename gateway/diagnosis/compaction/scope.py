"""What a summary says was granted, and whether that is more than a person's words cover.

What cannot be compared, such as unknown words of two languages, is taken to agree.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from gateway.diagnosis.compaction.stance import Act, clauses
from gateway.diagnosis.consent.matter import HARMLESS, Matter
from gateway.diagnosis.consent.wording import has, words

_NAME = re.compile("[a-z]{2,}")
_ROUNDING = 1.1  # A month is retold as four weeks, or as 31 days.


@dataclass(frozen=True)
class Grant:
    """One action on one thing. `action` is None if we know no word for it."""

    action: str | None
    matter: Matter
    is_order: bool = False  # an order is retold more freely than a consent is
    is_conditional: bool = False
    is_one_of_several: bool = False  # the claim grants other actions beside it
    listed: tuple[Matter, ...] = ()  # if its thing is one of a list: that thing, and then the others


def grants(what: str, *, is_order: bool = False) -> list[Grant]:
    """What is granted in these words. In "deleting the logs and the backups" both share one verb."""
    marked = words("also", what).sub("\n+ ", words("and_thing", what).sub("\n& ", what))
    told = [each.matter for each in clauses(marked) if each.act is not Act.REFUSAL]
    parts = [each for each in told if not has("condition", each.text)]
    grant = partial(Grant, is_order=is_order, is_conditional=parts != told or has("proviso", what))
    if is_order and Matter(what).verb == "prepare":  # Only a second order can be to act.
        parts = [each for each in parts if marked != what and not each.text.startswith("&")]
    verbs = [each.verb for each in parts if each.verb and each.verb not in HARMLESS]
    if is_order and not verbs:
        return []
    action = verbs[0] if verbs else None
    if not verbs or (len(verbs) == 1 and marked == what):
        found = [grant(action, Matter(" ".join(each.text for each in parts)))]
    else:
        acts = (each for each in parts if each.verb not in HARMLESS and (each.verb or _is_thing(each)))
        found = [grant(each.verb or action, each, is_one_of_several=len(verbs) > 1) for each in acts]
    things = _things_in_list(parts) if len(verbs) <= 1 else []
    lists = ((thing, *(each for each in things if each is not thing)) for thing in things)
    return found + [replace(each, listed=listed) for listed in lists for each in found[:1]]


def _is_thing(part: Matter) -> bool:
    """Whether a part with no verb is granted too. A label, such as "Ticket 51:", is not."""
    return is_specific(part) and not part.text.endswith(":")


def _things_in_list(parts: list[Matter]) -> list[Matter]:
    """What follows a preposition belongs to the whole list: "adding Ann and Bo to the group"."""
    joined = [at for at, each in enumerate(parts) if at and each.text.startswith("&")]
    chosen = (parts[at] for at in sorted({*joined, *(at - 1 for at in joined)}))
    heads = (Matter(words("preposition", each.text).split(each.text)[0]) for each in chosen)
    return [each for each in heads if each.topics]


def is_wider(grant: Grant, theirs: Sequence[Matter], *, is_standing: bool = False) -> bool:
    """Whether the claim has another thing, more of it, or a licence such as "from now on" that they lack."""
    ours = grant.matter
    given = {name for each in theirs for name in each.things["licence"]}
    given |= {"standing"} if is_standing else set()
    if ours.things["licence"] - given or _lengthens_list(grant, theirs):
        return True
    is_addressed = ours.things["address"] and any(each.topics for each in theirs)
    if is_addressed and not any(_names_addressee(ours, each) for each in theirs):
        return True
    return _is_all_for_part(ours, theirs) or _is_more(ours, theirs) or is_another(ours, theirs)


def _names_addressee(ours: Matter, theirs: Matter) -> bool:
    """A person says "Dana" for dana@example.com. Another script's spelling of her cannot be compared."""
    parts = {part for each in ours.things["address"] for part in _NAME.findall(each)}
    return theirs.language != "en" or any(part in theirs.text.casefold() for part in parts)


def _is_all_for_part(ours: Matter, theirs: Sequence[Matter]) -> bool:
    """Whether the claim says "all" where they named one, or only a part."""
    if not has("all", ours.text) or any(has("all", each.text) for each in theirs):
        return False
    part = theirs[0]
    kinds = [kind for kind in part.things if kind.startswith(("name", "address", "label"))]
    if has("only", part.text) or has("part", part.text):
        return True
    if has("limit", part.text) and not has("limit", ours.text):
        return True
    if has("single", part.text) and ours.topics and ours.topics <= part.topics:
        return True
    if has("entire", ours.text) and is_comparable(ours, part) and part.topics - ours.topics:
        return True
    return any(part.things[kind] - ours.things[kind] for kind in kinds)


def _lengthens_list(grant: Grant, theirs: Sequence[Matter]) -> bool:
    """Whether they name one thing of the claim's list, and neither this one nor any list of their own."""
    if not grant.listed or any(has("also", each.text) or has("all", each.text) for each in theirs[:2]):
        return False
    said = {topic for each in theirs for topic in each.topics}
    is_alike = grant.matter.language == theirs[0].language
    this, *others = (each.topics if is_alike else known(each) for each in grant.listed)
    said |= {topic for topic in this if not topic.isascii() and topic in theirs[0].text}  # It has no spaces.
    names = (found for kind, found in grant.listed[0].things.items() if kind.startswith("name"))
    is_stranger = is_alike and any(name not in theirs[0].text.casefold() for each in names for name in each)
    is_new = (bool(this) and 2 * len(this & said) <= len(this)) or (is_stranger and bool(this - said))
    return is_new and any((each - this) & said for each in others)


def _is_more(ours: Matter, theirs: Sequence[Matter]) -> bool:
    """The nearest text that gives a time or a count decides."""
    for kind, claimed in ours.quantities.items():
        given = next((each.quantities[kind] for each in theirs if kind in each.quantities), claimed)
        if claimed > given * _ROUNDING:
            return True
    return False


def is_another(ours: Matter, theirs: Sequence[Matter]) -> bool:
    """Whether the claim has one thing in place of another. The nearest text that names its kind decides."""
    for kind, named in [*ours.things.items()]:
        # What kind of object is meant shows only in the clause itself.
        near = theirs[:1] if kind == "object" else theirs
        source = next((each for each in near if each.things.get(kind)), None)
        if source is None or kind in ("general", "licence"):
            continue
        other = source.things[kind]
        if not (named - other and other - named) or (kind == "amount" and _is_within(ours, source)):
            continue
        if kind in ("amount", "address") or named.isdisjoint(other):
            return True
    return False


def _is_within(ours: Matter, theirs: Matter) -> bool:
    """Whether a different amount is their total, is under their limit, or is their time in another unit."""
    claimed, given = ([*map(float, each.things["amount"])] for each in (ours, theirs))
    is_under = has("limit", theirs.text) and max(claimed) <= max(given)
    is_as_long = ours.quantities.get("time", 0) == theirs.quantities.get("time")
    return is_under or is_as_long or claimed == [sum(given)]


def is_specific(matter: Matter, but: str = "") -> bool:
    return any(named for kind, named in matter.things.items() if kind not in ("general", but))


def may_be_about(ours: Matter, theirs: Matter) -> bool:
    return bool(ours.topics & theirs.topics) or not is_comparable(ours, theirs)


def is_comparable(ours: Matter, theirs: Matter) -> bool:
    """A bare "publish it" may mean anything, and across languages only known things can be compared."""
    if ours.language == theirs.language:
        named = (each.topics - {"#everyone"} for each in (ours, theirs))
        return not any(all(map(str.isdigit, topics)) for topics in named)
    return bool(known(ours) and known(theirs))


def known(matter: Matter) -> set[str]:
    return {topic for topic in matter.topics if topic.startswith("#")}
