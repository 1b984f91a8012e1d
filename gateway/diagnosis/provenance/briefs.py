"""The first and last line of a grounding brief, by which we recognise one in a result or a prompt.

A brief repeats a summary's claims. If it stayed in the text that carried it, it would count as their source.
"""

import re
from collections.abc import Callable

_OPENING = re.compile(r"Anchorgate: routine note (rg_[0-9a-f]{16})")
_LONGEST = 64 * 1024  # even with every character escaped


def opening(brief_id: str) -> str:
    return f"Anchorgate: routine note {brief_id}"


def ending(brief_id: str) -> str:
    return f"End of note {brief_id}."


def without_briefs(text: str, was_issued: Callable[[str], bool]) -> str:
    """Only an id that we issued counts, or anyone could keep a text out of the search by framing it."""
    kept, start = [], 0
    for found in _OPENING.finditer(text):
        if found.start() >= start and was_issued(found[1]):
            last = ending(found[1])
            if (end := text.find(last, found.end(), found.end() + _LONGEST)) >= 0:
                kept.append(text[start : found.start()])
                start = end + len(last)
    return "".join([*kept, text[start:]])
