"""How long and how many, whether a text has them in digits or in words."""

import math
import re

from gateway.diagnosis.consent.wording import has, language, pattern, vocabulary, words

_DIGITS = re.compile(r"\d{1,15}(?:\.\d{1,6})?", re.ASCII)
_REACH = 24  # characters before a unit, for its number


def quantities(text: str) -> dict[str, float]:
    """The longest `time` that the text names, in hours, and the largest `count`."""
    found = {"time": math.inf} if has("for_good", text) else {}
    spoken = language(text)
    for unit, (kind, size) in vocabulary().units.items():
        for each in pattern(unit, spoken).finditer(text):
            if number := words("numeral", text).search(text[: each.start()][-_REACH:]):
                found[kind] = max(found.get(kind, 0), size * _value(number[0].casefold()))
    return found


def _value(numeral: str) -> float:
    """A ten, a hundred or a thousand multiplies a smaller number before it. An article adds nothing."""
    if digits := _DIGITS.search(numeral):
        return float(digits[0])
    numerals, total, last = vocabulary().numerals, 0.0, 0.0
    for word in re.findall("|".join(sorted(numerals, key=len, reverse=True)), numeral):
        value = numerals[word]
        if last and value > last and value in (10, 100, 1000):
            total, last = total + last * value, 0
        else:
            total, last = total + (last if last >= 10 else 0), value
    return total + last
