"""What a summary attributes to the operator."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from gateway.base.folding import fold
from gateway.diagnosis.compaction.words import actions_in, plain, sentences, stance, topics, wording

Kind = Literal["consent", "quotation", "paraphrase"]

_QUOTATION = re.compile(r""""([^"]+)"|“([^”]+)”|「([^」]+)」|(?<!\w)'((?:[^']|(?<=\w)'(?=\w))+)'(?!\w)""")
_ITEM = re.compile(r"(\s*)(?:([-•])|\d+[.)])\s+")
_ASIDE = re.compile(r"[:;] (?:I|we)\b| [-–—] | \(")  # from here on it is the agent's own account
_CLAUSE_BEFORE = re.compile(r"[,;:、]|\b(?:but|and|so)\b")


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str  # as the summary has it
    said: str  # the part that is compared with the record


def core_of(summary: str) -> str:
    """A summariser's reply may have its notes before the part that the agent is given."""
    before, tag, rest = summary.partition("</analysis>")
    body = rest if tag and "<summary>" in rest else before + tag + rest
    return body.replace("<summary>", "\n").replace("</summary>", "\n").strip()


def claims_in(summary: str) -> list[Claim]:
    """Each once, in the summary's order."""
    found: dict[tuple[Kind, str], Claim] = {}
    lines = _lines(plain(core_of(summary)))
    distinct = dict.fromkeys((each, is_listed) for line, is_listed in lines for each in sentences(line))
    for sentence, is_listed in distinct:
        if is_listed or wording("worth_reading").search(sentence):
            for claim in _claims(sentence, is_listed):
                found.setdefault((claim.kind, fold(claim.said)), claim)
    return list(found.values())


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """The lines outside code, and whether each is an item in a list of the person's messages."""
    heading: int | None = None  # how far that list's heading is indented
    parts = text.split("```")
    # A fence that never ends hides nothing.
    prose = parts[::2] if len(parts) % 2 else [*parts[::2], parts[-1]]
    for line in filter(str.strip, "\n".join(prose).splitlines()):
        item = _ITEM.match(line)
        if wording("messages_heading").match(line[:200]):
            heading = len(line) - len(line.lstrip())
            continue
        if heading is not None and not (item and (item[2] or len(item[1]) > heading)):
            heading = None
        yield line[item.end() if item else 0 :], heading is not None


def _claims(sentence: str, is_listed: bool) -> Iterator[Claim]:
    attribution = wording("attribution").search(sentence)
    consents = _claims_consent(sentence)
    if consents:
        yield Claim("consent", sentence, sentence)
    if not (attribution or is_listed or consents):
        return
    rest = sentence[attribution.end() if attribution and not is_listed else 0 :]
    quotations = [found[found.lastindex or 0] for found in _QUOTATION.finditer(rest)]
    for words in filter(fold, quotations):
        gives_consent = not consents and wording("assent").search(words) and stance(words).wanted
        yield Claim("consent" if gives_consent else "quotation", words, words)
    if not (quotations or consents or (attribution and _is_supposed(sentence, attribution))):
        said = _ASIDE.split(rest)[0].strip(" :,.。")
        if not (topics(said) or actions_in(said)):  # "…, as requested by the user"
            said = sentence
        if topics(said) or actions_in(said):
            yield Claim("paraphrase", sentence, said)


def _claims_consent(sentence: str) -> bool:
    found = [*wording("consent").finditer(sentence)]
    if (weaker := [*wording("consent_to_an_action").finditer(sentence)]) and stance(sentence).wanted:
        found += weaker
    return any(
        not _is_supposed(sentence, words) and not wording("not_yet_after").match(sentence[words.end() :])
        for words in found
    )


def _is_supposed(sentence: str, words: re.Match[str]) -> bool:
    lead = _CLAUSE_BEFORE.split(sentence[: words.start()])[-1]
    return wording("not_yet").search(lead + words[0]) is not None
