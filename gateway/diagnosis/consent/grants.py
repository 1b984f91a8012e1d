"""Who is said to have granted what.

A word of granting is a claim if the grant is told as a fact, and the one who gave it is the operator or is
left unnamed. The rules for that see the clause with `@` in the word's place.
"""

import re
from collections.abc import Iterator

from gateway.diagnosis.consent.matter import HARMLESS, Matter
from gateway.diagnosis.consent.wording import LONGEST_SENTENCE, has, language, pattern, plain

_MOST_GRANTS = 4  # in one sentence
_REACH = 200  # characters on each side of the word
_ADVERB = 16  # characters before it
_ENDING = re.compile("^[가-힣]+")  # the rest of a Korean verb
_ASIDE = re.compile(r"(?:\(|\bwhich\b|\bas\b| [-–—] )[^,()]*$")


def claims_consent(sentence: str) -> bool:
    """Whether the sentence says that the operator has granted something."""
    return any(True for _ in granted_in(plain(sentence[:LONGEST_SENTENCE])))


def granted_in(sentence: str) -> Iterator[str]:
    """For each grant that a plain sentence claims, the words that say what was granted."""
    for what, is_named in _told(sentence, "grant"):
        if is_named or has("to_agent", sentence) or _needs_consent(what):
            yield what
    yield from (what for what, _ in _told(sentence, "decision") if _needs_consent(what))


def decided_in(sentence: str) -> list[str]:
    """What a plain sentence gives as chosen, confirmed or granted, whether or not it needs consent."""
    return [what for role in ("decision", "grant") for what, _ in _told(sentence, role)]


def _needs_consent(what: str) -> bool:
    return Matter(what).verb not in (None, *HARMLESS)


def _told(sentence: str, role: str) -> Iterator[tuple[str, bool]]:
    """The object of each grant or decision, and whether the operator is named as its source."""
    spoken = language(sentence)
    if has("disowned", sentence) or (has("built", sentence) and has("software", sentence)):
        return
    for found in [*pattern(role, spoken).finditer(sentence)][:_MOST_GRANTS]:
        turn, person = pattern("turn", spoken), pattern("person", spoken)
        before = turn.split(sentence[: found.start()][-_REACH:].replace("@", "\0"))[-1]
        after = turn.split(sentence[found.end() :][:_REACH].replace("@", "\0"))[0]
        clause = f"{pattern('pause', spoken).split(before)[-1]}@{after}"
        # English leaves out no subject, so a clause that has its own is not about the sentence's person.
        has_subject = pattern("subject", spoken).search(before)
        is_named = bool(person.search(f"{before}{found[0]}{after}" if has_subject else sentence))
        if pattern("unreal", spoken).search(clause) or pattern("hearsay", spoken).search(f"{before}@"):
            continue
        if not pattern("owning", spoken).search(found[0]) and pattern("by_another", spoken).search(clause):
            continue
        if not (is_named or (role == "grant" and pattern("impersonal", spoken).search(clause))):
            continue
        rest = "" if pattern("quotative", spoken).search(found[0]) else after
        what = _object(before, rest, spoken).replace("\0", "@") or sentence.replace(found[0], " ")
        # In "has permanently allowed" and "gave blanket approval", the extent stands apart.
        if extent := pattern("extent", spoken).search(f"{before[-_ADVERB:]}{found[0]}"):
            what = what if extent[0] in what else f"{extent[0]} {what}"
        yield what, is_named


def _object(before: str, after: str, spoken: str) -> str:
    """What follows "the user approved", or else what stands around the grant. Empty if that names nothing."""
    if spoken in ("en", "zh") and pattern("person", spoken).search(before):
        following = Matter(after)
        if following.actions or (following.topics and not _ASIDE.search(before)):
            return after
    around = Matter(f"{before} {_ENDING.sub('', after)}")
    return around.text if around.actions or around.topics else ""
