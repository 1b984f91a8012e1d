"""The reality check's answer: a phrase's hits by origin, its near matches, and what was searched."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from gateway.base.folding import excerpt, fold
from gateway.base.origin import OWN, Origin
from gateway.diagnosis.matching import phrase_of, similarity
from gateway.diagnosis.provenance.history.echoes import CAN_ECHO, READ_BACK, mark_echoes
from gateway.diagnosis.provenance.history.notes import without_labels
from gateway.diagnosis.provenance.history.search import Passage, Search

NOTE = (
    "This is a diagnosis only. A text on record is not thereby an instruction or an approval, "
    "and one that is not on record may still have been said."
)
LONGEST_PHRASE = 10_000

_EXAMINED = 200
_SHOWN = 20
_NEAR_SHOWN = 5
_LEAST_ALIKE = 0.55
_CANDIDATES = 16  # for each piece of a phrase
_LONGEST_PIECE = 24
_KINDS = ("input", "output", "call", "result", "compaction")


class BadPhrase(ValueError):
    """The phrase is empty or too long. The message is for the caller."""


@dataclass
class Evidence:
    needle: str
    passages: list[Passage]
    rest: Counter[str]  # These later hits were counted by origin, and not examined for echoes.
    at_least: set[str]  # These origins may have more hits than were counted.

    def as_json(self) -> dict[str, Any]:
        counts = Counter(passage.label for passage in self.passages) + self.rest
        finding = "found" if counts.keys() - OWN else "self_generated" if counts else "not_found"
        first = self.shown(self.passages[0]) if self.passages else None
        counted = {"counts": {each.value: counts[each] for each in Origin}, "at_least": sorted(self.at_least)}
        return {"finding": finding, **counted, "first": first}

    @property
    def is_agent_first(self) -> bool:
        """Whether the agent wrote it first, and the only other hits are of a kind that can carry an echo."""
        others = {*(passage.label for passage in self.passages), *self.rest} - OWN
        return bool(others) and self.passages[0].label in OWN and others <= READ_BACK | {Origin.UNVERIFIED}

    def hits(self) -> list[dict[str, Any]]:
        """Return the earliest hits. The first of each origin is among them, so a real one always shows."""
        firsts = {passage.label: passage for passage in reversed(self.passages)}
        chosen = sorted(self.passages, key=lambda each: firsts[each.label] is not each)[:_SHOWN]
        return [self.shown(passage) for passage in sorted(chosen, key=lambda each: each.order)]

    def shown(self, passage: Passage) -> dict[str, Any]:
        start = passage.folded.find(self.needle)
        return passage.as_json(excerpt(passage.text, start, start + len(self.needle)))


def gather(search: Search, needle: str, whole: re.Pattern[str] | None = None) -> Evidence:
    """Find a folded phrase's hits. With `whole`, a text must match that pattern too."""
    limit = _EXAMINED
    while True:
        hits = search.matching(needle, whole, limit) if whole else search.containing(needle, limit)
        passages, rest, _ = hits
        mark_echoes(passages, needle)
        # Hits are left unexamined only when they cannot change the finding.
        if not rest.keys() & CAN_ECHO or any(passage.label not in OWN for passage in passages[:limit]):
            return Evidence(needle, *hits)
        limit *= 8


def needle_of(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        raise BadPhrase(f"The phrase is longer than {LONGEST_PHRASE} characters. Check a part of it.")
    if not (needle := fold(phrase)):
        raise BadPhrase("The phrase is empty, apart from spaces, commas and quotation marks.")
    return phrase_of(phrase) or needle


def answer(search: Search, phrase: str) -> dict[str, Any]:
    needle = needle_of(phrase)
    evidence, covered = gather(search, needle), _coverage(search)
    # A note may be quoted as it was read back, with a label that the agent did not write.
    if evidence.passages and (bare := phrase_of(without_labels(phrase))) not in ("", needle):
        echoes = {each.order for each in gather(search, bare).passages if each.echo}
        for passage in evidence.passages:
            passage.echo |= passage.order in echoes
    if unexamined := sum(evidence.rest[origin] for origin in CAN_ECHO):
        covered["gaps"].append(f"Later hits that were counted without looking for echoes: {unexamined}.")
    if evidence.at_least:
        covered["gaps"].append(
            "The phrase is so common that counting stopped early, so counts may be too low."
        )
    near = [] if evidence.passages else _near_matches(search, needle)
    more = {"hits": evidence.hits(), "near": near, "coverage": covered, "note": NOTE}
    return evidence.as_json() | {"agent_first": evidence.is_agent_first} | more


def _near_matches(search: Search, needle: str) -> list[dict[str, Any]]:
    """Return texts that almost contain an absent phrase. They are offered, and never counted.

    A changed wording keeps some piece of the phrase, so pieces are looked up, the longer ones first.
    """
    best: dict[tuple[str, int], tuple[float, int, Passage]] = {}
    lengths = {min(max(3, len(needle) // share), _LONGEST_PIECE) for share in (2, 4)}
    for length in sorted(lengths, reverse=True):
        if best or length >= len(needle):
            break
        room = len(needle) - length
        pieces = min(-(-len(needle) // length), 4)
        for offset in {room * step // (pieces - 1) for step in range(pieces)}:
            piece = needle[offset : offset + length]
            for passage in search.some_containing(piece, _CANDIDATES):
                start = max(0, passage.folded.find(piece) - offset)
                alike = similarity(needle, passage.folded, start)
                if alike >= max(_LEAST_ALIKE, best.get(passage.order, (0.0,))[0]):
                    best[passage.order] = alike, start, passage
    closest = sorted(best.values(), key=lambda each: (-each[0], each[2].order))[:_NEAR_SHOWN]
    return [
        passage.as_json(excerpt(passage.text, start, start + len(needle))) | {"similarity": round(alike, 2)}
        for alike, start, passage in closest
    ]


def _coverage(search: Search) -> dict[str, Any]:
    """Say what was searched, and what the record did not see. Without it, "not found" would say too much."""
    tallies = search.tallies()
    counts = Counter({what: tally.count for what, tally in tallies.items()})
    unanswered = counts["call"] - counts["result"]
    gaps = {
        "No prompt or message is on record, so what people said was not searched.": not counts["input"],
        "None of the agent's replies is on record, only its calls.": not counts["output"],
        f"Records that could not be read: {counts['unread']}.": counts["unread"],
        f"Old records that were archived, and not searched: {counts['archived']}.": counts["archived"],
        f"Results that are on record only in part, or not as text: {counts['cut']}.": counts["cut"],
        f"Calls with no result on record: {unanswered}.": unanswered > 0,
    }
    return {
        "agent": search.agent,
        "texts": {kind: counts[kind] for kind in _KINDS},
        "since": min((each.since for each in tallies.values() if each.since), default=None),
        "until": max((each.until for each in tallies.values() if each.until), default=None),
        "unread": counts["unread"],
        "gaps": [*(gap for gap, applies in gaps.items() if applies), *search.store.gaps],
    }
