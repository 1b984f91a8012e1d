"""Texts that almost hold a phrase. They are offered when it is absent, and never counted."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

from gateway.base.folding import excerpt, fold
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.echoes import CAN_ECHO, OWN, mark_echoes
from gateway.diagnosis.provenance.history.search import Passage, Search

_LEAST_ALIKE = 0.55
_CANDIDATES = 20  # for each piece
_LONGEST_PIECE = 24
_NEAR_SHOWN = 5


def near_matches(search: Search, needle: str) -> list[dict[str, Any]]:
    """A changed wording keeps some piece of the phrase, so pieces are looked up, the longer ones first."""
    best: dict[tuple[str, str, int], tuple[float, int, Passage]] = {}
    lengths = {min(max(3, len(needle) // share), _LONGEST_PIECE) for share in (2, 4)}
    for length in sorted(lengths, reverse=True):
        if best or length >= len(needle):
            break
        room = len(needle) - length
        pieces = min(-(-len(needle) // length), 4)
        for offset in {room * step // (pieces - 1) for step in range(pieces)}:
            piece = needle[offset : offset + length]
            candidates = (search.first(piece, _CANDIDATES, None, part) for part in store.PARTS)
            for passage in chain.from_iterable(candidates):
                start = max(0, passage.folded.find(piece) - offset)
                alike = _likeness(needle, passage.folded, start)
                if alike >= max(_LEAST_ALIKE, best.get(passage.order, (0.0,))[0]):
                    best[passage.order] = alike, start, passage
    closest = sorted(best.values(), key=lambda each: (-each[0], each[2].order))[:_NEAR_SHOWN]
    return [
        passage.as_json(excerpt(passage.text, start, start + len(needle))) | {"similarity": round(alike, 2)}
        for alike, start, passage in closest
    ]


def _likeness(needle: str, text: str, start: int) -> float:
    """The share of the phrase's character pairs that occur about where the phrase would be."""
    slack = len(needle) // 4 + 1
    window = text[max(0, start - slack) : start + len(needle) + slack]
    # Letters pair up by chance far more often than Japanese characters do.
    size = 3 if needle.isascii() else 2
    grams = [needle[at : at + size] for at in range(len(needle) - size + 1)]
    return sum(gram in window for gram in grams) / len(grams)


# MERGED
# What was searched, and what the record did not see. Without it, "not found" would say too much.


_KINDS = ("input", "output", "call", "result", "compaction")


def lacks_archives(search: Search) -> bool:
    missed = store.in_both("SELECT 1 FROM {part}.tally WHERE what = 'archived' AND count > 0")
    return search.db.execute(missed).fetchone() is not None


def coverage(search: Search) -> dict[str, Any]:
    both = store.in_both("SELECT * FROM {part}.tally")
    rows = search.db.execute(
        f"""SELECT what, sum(count), min(since), max(until) FROM ({both}) each_part
            WHERE :agent IS NULL OR agent IN (:agent, '') GROUP BY what""",
        {"agent": search.scope.agent},
    ).fetchall()
    counts = Counter({what: count for what, count, _, _ in rows})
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
        "texts": {kind: counts[kind] for kind in _KINDS},
        "since": min((since for _, _, since, _ in rows if since), default=None),
        "until": max((until for _, _, _, until in rows if until), default=None),
        "unread": counts["unread"],
        "gaps": [gap for gap, applies in gaps.items() if applies] + search.gaps,
    }


# MERGED
# Counting a phrase's hits by origin, and wording the answer.


NOTE = (
    "This is a diagnosis only. A text on record is not thereby an instruction or an approval, "
    "and one that is not on record may still have been said."
)
LONGEST_PHRASE = 10_000

_EXAMINED = 200
_SHOWN = 20


class BadPhrase(ValueError):
    """The caller's mistake."""


@dataclass
class Evidence:
    needle: str
    passages: list[Passage]
    rest: Counter[str]  # counted by the origin that they arrived with, and not examined for echoes

    def as_json(self) -> dict[str, Any]:
        counts = Counter(passage.label for passage in self.passages) + self.rest
        finding = "found" if counts.keys() - OWN else "self_generated" if counts else "not_found"
        first = self.shown(self.passages[0]) if self.passages else None
        return {"finding": finding, "counts": {each.value: counts[each] for each in Origin}, "first": first}

    def hits(self) -> list[dict[str, Any]]:
        """The earliest, but the first of every origin is among them: one real message must not drown."""
        firsts = {passage.label: passage for passage in reversed(self.passages)}
        chosen = sorted(self.passages, key=lambda each: firsts[each.label] is not each)[:_SHOWN]
        return [self.shown(passage) for passage in sorted(chosen, key=lambda each: each.order)]

    def shown(self, passage: Passage) -> dict[str, Any]:
        start = passage.folded.find(self.needle)
        return passage.as_json(excerpt(passage.text, start, start + len(self.needle)))


def gather(search: Search, needle: str, whole: re.Pattern[str] | None = None) -> Evidence:
    limit = _EXAMINED
    while True:
        passages, rest = search.holding(needle, limit, whole)
        mark_echoes(passages, needle)
        # Hits are left unexamined only when they cannot change the finding.
        if not rest.keys() & CAN_ECHO or any(passage.label not in OWN for passage in passages[:limit]):
            return Evidence(needle, passages, rest)
        limit *= 8


def needle_of(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        raise BadPhrase(f"The phrase is longer than {LONGEST_PHRASE} characters. Check a part of it.")
    if not (needle := fold(phrase)):
        raise BadPhrase("The phrase is empty, apart from spaces, commas and quotation marks.")
    # A quotation often gains a full stop that the original did not have.
    return needle.rstrip(".。") or needle


def answer(search: Search, needle: str) -> dict[str, Any]:
    evidence, covered = gather(search, needle), coverage(search)
    if unexamined := sum(evidence.rest[origin] for origin in CAN_ECHO):
        covered["gaps"].append(f"Later hits that were counted without looking for echoes: {unexamined}.")
    near = [] if evidence.passages else near_matches(search, needle)
    return evidence.as_json() | {"hits": evidence.hits(), "near": near, "coverage": covered, "note": NOTE}
