"""What a summary attributes to the operator: consents, quotations and paraphrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from gateway.base.folding import fold
from gateway.diagnosis.compaction.scope import Grant, grants
from gateway.diagnosis.compaction.stance import Message
from gateway.diagnosis.consent import claims_consent, decided_in, granted_in
from gateway.diagnosis.consent.matter import HARMLESS, Matter
from gateway.diagnosis.consent.wording import LONGEST_SENTENCE, has, plain, sentences, words
from gateway.diagnosis.matching import is_phrase, quotation_pattern

Kind = Literal["consent", "quotation", "paraphrase"]

_HEADING = re.compile(r"^\s*(?:#+ |<\w+>$)|:\s*$")
_QUOTATION = re.compile(quotation_pattern(LONGEST_SENTENCE))
_ITEM = re.compile(r"(\s*)(?:([-•])|\d+[.)])\s+")
_ASIDE = re.compile(r"[:;] (?:I|we)\b| [-–—] | \(")  # from here on it is the agent's own account


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str  # as the summary has it
    said: Message  # the part that is compared with the record
    granted: tuple[str, ...] = ()  # the words for what the operator is said to have allowed or ordered
    is_attributed: bool = False  # its heading or its frame gives it as the operator's
    is_decision: bool = False  # it says that the operator chose or confirmed something

    @cached_property
    def ordered(self) -> list[Grant]:
        """Those of the things ordered that need consent."""
        return [grant for what in self.granted for grant in grants(what, is_order=True)]

    @cached_property
    def unnamed(self) -> list[Matter]:
        """What a paraphrase gives as ordered or decided, if we cannot tell that it is harmless."""
        told = map(Matter, self.granted if self.kind == "paraphrase" else ())
        return [each for each in told if each.topics and (self.is_decision or each.verb not in HARMLESS)]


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
            found.setdefault((claim.kind, fold(claim.said.text)), claim)
    return list(found.values())


def _lines(text: str) -> Iterator[tuple[str, str | None]]:
    """The lines outside code, each with the kind of heading in whose list it is an item."""
    heading, indent = None, 0  # A numbered item must be indented further than this to be in the list.
    parts = text.split("```")
    # A fence that never ends hides nothing.
    prose = parts[::2] if len(parts) % 2 else [*parts[::2], parts[-1]]
    for line in filter(str.strip, "\n".join(prose).splitlines()):
        item = _ITEM.match(line)
        if opened := _heading(line[:200]):
            heading, indent = opened, len(item[1]) if item else -1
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
    is_listed = heading == "messages_heading"
    # "The user agreed." leans on the sentence before it.
    granted = tuple(what if _names_something(what) else previous for what in granted_in(sentence))
    granted = tuple(what for what in granted if not what or Message(what).whole.text)  # "agreed not to push"
    if heading == "grants_heading" and _is_open_item(sentence):
        granted = granted or (sentence,)
    if granted:
        yield Claim("consent", sentence, Message(sentence), granted, is_attributed=bool(heading))
    attribution = words("attribution", sentence).search(sentence)
    decided = () if granted else tuple(Message(what).whole.text for what in decided_in(sentence))
    if not (attribution or is_listed or granted or decided):
        return
    rest = sentence[attribution.end() if attribution and not is_listed else 0 :]
    quotations = [found[found.lastindex or 0] for found in _QUOTATION.finditer(rest)]
    for quoted in filter(fold, quotations):
        said = Message(quoted)
        is_yes = (said.answer and said.actions(refused=False)) or has("permissive", said.whole.text)
        gives_consent = not granted and is_yes and "?" not in quoted
        may_be_an_order = not granted and (gives_consent or is_phrase(said.folded) or said.whole.actions)
        kind: Kind = "consent" if gives_consent else "quotation"
        yield Claim(kind, quoted, said, (quoted,) if may_be_an_order else (), is_attributed=True)
    if quotations or granted or (attribution and _is_supposed(sentence, attribution)):
        return
    gist = _ASIDE.split(rest)[0].strip(" :,.。")
    if not _names_something(gist):  # "…, as requested by the user"
        gist = sentence
    if _names_something(gist):
        is_order = has("order", sentence) and not has("not_for_agent", sentence)
        told = (gist,) if is_order else decided
        yield Claim("paraphrase", sentence, Message(gist), told, is_decision=bool(decided))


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
    return has("unreal", f"{lead}{found[0]}@")
