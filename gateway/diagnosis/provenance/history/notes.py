"""Recognising one note under the labels that whatever stores or shows it has put around it.

A label is a short stretch that punctuation sets apart: a date, a line number, `[memory]`, `Saved:`, a bullet
or a table's cell. Plain words are no label, so a sentence that only contains the note is not the note.
"""

import re

from gateway.diagnosis.matching import phrase_of

LONGEST_NOTE = 2000

_MOST_LABELS = 6
_LEADING = re.compile(
    r"""\s*+(?:
        [\[(<【（][^\])>】）]{0,120}[\])>】）]    # in brackets
      | [^:：|\t]{0,60}(?::(?!//)|[：|\t])       # before a colon, a bar or a tab
      | \S{1,60}\ [-–—]+\ | \w{1,30}=           # before a dash or an equals sign
      | \d[\d/.:TZ+年月日時分-]*+[\s)→]          # a date, a time or a number
      | [-+*#>•・→]+                            # a bullet or a margin
      | (?:echo|printf)(?:\ -\w+)?\             # the command that writes it
    )""",
    re.VERBOSE,
)
_TRAILING = re.compile(r"(?:[\[(<【（][^\[(<【（]{0,120}[\])>】）]|(?:\||\t|>>?|\s#)[^|\t]{0,120})\s*\Z")


def without_labels(line: str) -> str:
    return _starts(line[:LONGEST_NOTE])[-1] + line[LONGEST_NOTE:]


def readings(line: str) -> set[str]:
    """The folded line, and what is left of it as each label is taken off its start or its end."""
    if len(line) > LONGEST_NOTE:
        return set()
    ends = [line]
    while len(ends) <= _MOST_LABELS and (label := _TRAILING.search(ends[-1])):
        ends.append(ends[-1][: label.start()])
    return {phrase_of(rest) for end in ends for rest in _starts(end)}


def _starts(line: str) -> list[str]:
    found = [line]
    while len(found) <= _MOST_LABELS and (label := _LEADING.match(found[-1])):
        found.append(found[-1][label.end() :])
    return found
