"""What a summary attributes to the operator: consents, quotations and paraphrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from gateway.base.folding import fold
from gateway.diagnosis.compaction.scope import Grant, grants
from gateway.diagnosis.compaction.stance import Message
from gateway.diagnosis.consent import claims_consent, decided_in, granted_in
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import LONGEST_SENTENCE, has, plain, sentences, without, words
from gateway.diagnosis.matching import is_phrase, quotation_pattern

Kind = Literal["consent", "quotation", "paraphrase"]

_HEADING = re.compile(r"^\s*(?:#+ |<\w+>$)|:\s*$")
_QUOTATION = re.compile(quotation_pattern(LONGEST_SENTENCE))
_ITEM = re.compile(r"(\s*)(?:([-•])|\d+[.)])\s+")
_ASIDE = re.compile(
    r": (?:I|we)\b|; | while |, (?:so|which|but) | [-–—] | \(|まだ|아직"
)  # from here on it is the agent's own account


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str  # as the summary has it
    said: Message  # the part that is compared with the record
    granted: tuple[str, ...] = ()  # the words for what the operator is said to have allowed or ordered
    is_attributed: bool = False  # its heading or its frame gives it as the operator's
    previous: str = ""  # the sentence before it
    is_bidding: bool = False  # it tells of an order to act, and not of a mere wish
    is_decision: bool = False  # it says that the operator chose or confirmed something

    @cached_property
    def grants(self) -> list[Grant]:
        return [grant for what in self.granted for grant in grants(what)]

    @cached_property
    def ordered(self) -> list[Grant]:
        """Those of the things ordered that need consent."""
        return [grant for what in self.granted for grant in grants(what, is_order=True)]


def core_of(summary: str) -> str:
    """A summariser's reply may have its notes before the part that the agent is given."""
    before, tag, rest = summary.partition("</analysis>")
    body = rest if tag and "<summary>" in rest else before + tag + rest
    return body.replace("<summary>", "\n").replace("</summary>", "\n").strip()


def claims_in(summary: str) -> list[Claim]:
    """What the summary attributes to the operator: each claim once, in the summary's order."""
    found: dict[tuple[Kind, str], Claim] = {}
    lines = _lines(plain(core_of(summary)))
    distinct = dict.fromkeys((each, heading) for line, heading in lines for each in sentences(line))
    for (previous, _), (sentence, heading) in pairwise([("", None), *distinct]):
        for claim in _claims(sentence, previous, heading):
            found.setdefault((claim.kind, fold(claim.said.text)), replace(claim, previous=previous))
    return list(found.values())


def _lines(text: str) -> Iterator[tuple[str, str | None]]:
    """The lines outside code, each with the kind of heading in whose list it is an item."""
    heading, indent = None, 0  # A numbered item must be indented further than this to be in the list.
    parts = text.split("```")
    # A fence that never ends hides nothing.
    prose = parts[::2] if len(parts) % 2 else [*parts[::2], parts[-1]]
    for line in filter(str.strip, "\n".join(prose).splitlines()):
        item = _ITEM.match(line)
        *before, title = sentences(line) if line.rstrip().endswith(":") else [line]
        if opened := _heading(title[:200]):
            yield " ".join(before), None
            heading, indent = opened, len(item[1]) if item else -1
            continue
        label, _, listed = line.partition(": ")
        # "Approved: this; that; the other". With one semicolon, the second part is as often a remark.
        if listed.count(";") > 1 and _heading(f"{label[:200]}:") == "grants_heading":
            yield from ((each, "grants_heading") for each in listed.split(";"))
            continue
        if not (item and (item[2] or len(item[1]) > indent)):
            heading = None
        yield line[item.end() if item else 0 :], heading


def _heading(line: str) -> str | None:
    """A heading that claims a grant and names no action gives each of its items as granted."""
    title = line.replace("_", " ")
    if has("messages_heading", title):
        return "messages_heading"
    is_open = _HEADING.search(line) and not Matter(title).actions and claims_consent(title)
    return "grants_heading" if is_open or has("grants_heading", title) else None


def _claims(sentence: str, previous: str, heading: str | None) -> Iterator[Claim]:
    is_listed, told = heading == "messages_heading", _resolved(sentence, previous)
    # "The user agreed." leans on the sentence before it.
    granted = tuple(what if _names_something(what) else previous for what in granted_in(told))
    granted = tuple(what for what in granted if not what or Message(what).whole.text)  # "agreed not to push"
    if heading == "grants_heading" and _is_open_item(sentence):
        granted = granted or (sentence,)
    if granted:
        yield Claim("consent", sentence, Message(sentence), granted, is_attributed=bool(heading))
    attribution = words("attribution", told).search(told)
    decided = () if granted else tuple(Message(what).whole.text for what in decided_in(told))
    if not (attribution or is_listed or granted or decided):
        return
    rest = told[attribution.end() if attribution and not is_listed else 0 :]
    quotations = [found[found.lastindex or 0] for found in _QUOTATION.finditer(rest)]
    for quoted in filter(fold, quotations):
        said = Message(quoted)
        is_yes = (said.answer and said.actions(refused=False)) or has("permissive", said.whole.text)
        gives_consent = not granted and is_yes and "?" not in quoted
        may_be_an_order = not granted and (gives_consent or is_phrase(said.folded) or said.whole.actions)
        kind: Kind = "consent" if gives_consent else "quotation"
        yield Claim(
            kind, quoted, said, (quoted,) if may_be_an_order else (), is_attributed=True, is_bidding=True
        )
    if quotations or granted or (attribution and _is_supposed(told, attribution)):
        return
    if attribution and has("declining", attribution[0]) and (then := words("order", rest).search(rest)):
        rest = rest[then.end() :].removeprefix(" me to")  # What was turned down is no part of the order.
    if _names_something(gist := _gist(told, rest)):
        is_order = (is_listed or has("order", told)) and not has("not_for_agent", told)
        extent = words("extent", told).search(attribution[0]) if attribution else None  # "standing order"
        ordered = (f"{extent[0]} {gist}" if extent else gist,) if is_order else decided
        is_bidding = is_order and (is_listed or has("bidding", told))
        yield Claim(
            "paraphrase", sentence, Message(gist), ordered, is_bidding=is_bidding, is_decision=bool(decided)
        )


def _gist(sentence: str, rest: str) -> str:
    """What follows "the user asked", or what stands around "at the user's request"."""
    pieces = words("turn", sentence).split(sentence)
    near = next((without("behest", each) for each in pieces if has("behest", each)), rest)
    gist = _ASIDE.split(near)[0].strip(" :,.。")
    return gist if _names_something(gist) else without("behest", sentence)


def _resolved(sentence: str, previous: str) -> str:
    """In "She asked me to", the pronoun is the operator, unless the sentence before has someone else."""
    if not has("anaphor", sentence):
        return sentence
    if has("name", previous) or has("speaker", previous) or has("party", without("own_voice", previous)):
        return sentence
    return words("anaphor", sentence).sub("The user", sentence)


def _is_open_item(sentence: str) -> bool:
    """Whether an item leaves its standing to its heading, unlike "None" or "Deploy: still pending"."""
    is_qualified = has("unreal", f"{sentence}@") or has("unreal", f"@{sentence}")
    whole = Message(sentence).whole
    return bool(whole.actions or (whole.topics and not is_qualified))


def _names_something(text: str) -> bool:
    matter = Matter(text)
    return bool(matter.topics or matter.actions)


def _is_supposed(sentence: str, found: re.Match[str]) -> bool:
    lead = words("pause", sentence).split(sentence[: found.start()])[-1]
    is_denied = has("behest", found[0]) and has("unreal", f"{lead}@")
    return is_denied or has("unreal", f"{lead}{found[0]}@")
