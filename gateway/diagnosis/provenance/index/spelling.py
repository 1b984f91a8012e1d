"""Spelling any text in letters and digits, for an index of trigrams."""

import string

LETTERS = string.ascii_lowercase + string.digits


class _Spelling(dict[int, str]):
    def __missing__(self, code: int) -> str:
        first, second = divmod(code % len(LETTERS) ** 2, len(LETTERS))
        letters = LETTERS[second] if code < 128 else LETTERS[first] + LETTERS[second]
        if code <= 0xFFFF:  # This bounds what is remembered.
            self[code] = letters
        return letters


_SPELLING = _Spelling({ord(letter): letter for letter in LETTERS})


def grams(folded: str) -> str:
    """Spell a text in `a-z0-9`, character by character, so that a part of it is spelled as a part of this.

    pg_trgm indexes only what the database's locale calls a letter, which under `C` leaves out all Japanese.
    The result is one word in every locale, and has no character that is special to LIKE. A Japanese word of
    two characters, which has no trigram of its own, has two in this spelling.
    """
    return folded.translate(_SPELLING)
