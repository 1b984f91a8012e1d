"""Keeps redaction from hiding what an agent did. Whatever could be a command stays in the record.

An agent can put any text where a password would stand, as in `TOKEN="$(curl …)"`, or can close a quotation
that only seems to open one. So a value is blanked only as far as a shell could not run it.
"""

import base64
import binascii
import re

from gateway.log.redaction.known import compile_bytes

_SUBSTITUTION = re.compile(rb"\$[({]|`|[<>]\(")
_AFTER_A_SEPARATOR = re.compile(rb"(?:[\s;&|<>()`]|\$[({]|\\+[nr])++((?:[^\s;&|<>()`$]|\$(?![({]))*+)")
# Outside quotes, only a piece like those of `x7&kQ2;9z` is taken for more of the password. It is no word,
# option, path or variable.
_NO_PROGRAM = re.compile(
    rb"(?=.*(?:[0-9][A-Za-z]|[a-z][A-Z]|[!@#%^])|[0-9]+$|.$)(?![-.$])[\w!@#$%^*+?:,.=~\[\]{}-]*+", re.DOTALL
)
# Inside quotes, any piece is, unless it reads like a word, an option, a path, a variable or an escape.
_PROGRAM = re.compile(
    rb"[A-Z]?[a-z]{2}[a-z0-9_.:@/+-]*+|-+[a-z].*|[.~]*/[a-z]{2}.*|\$?[A-Z_]{3,}(?:\}.*)?|\{[a-z]+,.*|.*[a-z'\"][\\'\"].*"
)
_PHRASE_WORD = rb"""(?:[\w\x80-\xff][\w\x80-\xff'!?@#%*+,-]*+\.?|\\*+")"""
_PHRASE = re.compile(rb"%s(?: %s){1,11}" % (_PHRASE_WORD, _PHRASE_WORD))
_PROGRAM_FIRST = re.compile(rb"[a-z0-9_./~-]*\s")
_SCRIPT = re.compile(rb"(?=[ -~\n\t]{12}|[ -~\n\t]+\Z)[a-z./#][!-~]*[ ;|]")
_LONGEST_DECODED = 16 * 1024
_RUNNER = (
    r"(?:eval|exec|source|sudo|env|xargs|nohup|time|then|do|else|(?:sh|python3?|perl|ruby|node) +-[a-z]*[ce])"
)
_VARIABLE = r"""\\?["']?\$\{?\w+"""
_RUN = compile_bytes(
    rf"(?m:^|[;&|(`]|\b{_RUNNER} )[ \t]*{_VARIABLE}|{_VARIABLE}[^\n;&$]*\| *(?:sudo +)?(?:ba|z|da)?sh\b"
)
_NAME = re.compile(rb"\$\{?(\w+)")


def inert_length(value: bytes, *, is_quoted: bool = False) -> int:
    """How much of the start of `value` can be blanked. In quotes, a few plain words are a passphrase."""
    if is_quoted and _PHRASE.fullmatch(value):
        return len(value)
    if _PROGRAM_FIRST.match(value) or encodes_a_script(value):
        return 0
    for piece in _AFTER_A_SEPARATOR.finditer(value):
        if is_quoted and b"$(" not in piece[0] and not (b"`" in piece[0] and value.count(b"`") > 1):
            if _PROGRAM.fullmatch(piece[1]):
                return piece.start()
        elif _SUBSTITUTION.search(piece[0]) or not _NO_PROGRAM.fullmatch(piece[1]):
            return piece.start()
    return len(value)


def encodes_a_script(value: bytes) -> bool:
    """A key decodes to noise. What decodes to a line of shell is there to be run."""
    if len(value) < 12:
        return False
    sample = value[:_LONGEST_DECODED]
    for decode, unit in ((binascii.a2b_hex, 2), (base64.b64decode, 4)):
        try:
            if _SCRIPT.match(decode(sample[: len(sample) // unit * unit])):
                return True
        except ValueError:
            continue
    return False


def variables_run(data: bytes) -> set[bytes]:
    """The names of the variables that a text runs as commands, as in `eval "$NAME"`."""
    return {name for found in _RUN.finditer(data) for name in _NAME.findall(found[0])}
