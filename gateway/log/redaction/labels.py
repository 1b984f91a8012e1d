"""Finds a secret by the label before it: `DB_PASS=…`, `"apiKey": "…"`, `--token …`, `パスワード: …`.

RE2 finds the places that could be labels, in one pass. Each is then judged from a few hundred bytes around
it. Source code and prose use the same words, so the looser the link between label and value, the more the
value has to look like a secret.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gateway.base.credentials import FOREIGN_LABELS, Secrecy, looks_random, secrecy
from gateway.log.redaction.commands import inert_length, variables_run
from gateway.log.redaction.known import Span, compile_bytes, literal

_FOREIGN = "|".join(literal(label.removeprefix("api").encode()) for label in FOREIGN_LABELS)
_STEMS = (
    r"pass|pw|ps[kw]|secret|token|key|auth|cookie|cred|cv[cv]|sig|salt|jwt|bearer|sessi|pat\b|pin\b|otp\b"
)
_WIDE_COLON, _WIDE_EQUALS, _WIDE_SPACE = (literal(sign.encode()) for sign in "：＝　")
_TOPIC = "(?:" + "|".join(literal(particle.encode()) for particle in "は는은是") + ")"  # "The password is"
_BLANKS = rf"(?:[ \t]|{_WIDE_SPACE})"
# What may close a label, and what may stand between it and its value. Both engines read these patterns.
_CLOSING = rf"""(?:\\{{0,3}}["'`]|\]|%5[dD]|%22|\*\*|{literal("】".encode())}){{0,2}}"""
_ASSIGNS = rf"(?::=|=>|\?=|[:=]|%3[dD]|%3[aA]|{_WIDE_COLON}|{_WIDE_EQUALS})"
_VALUE_FIELD = r"""["'],?\s*["']?(?i:value)["']?[ ]?[:=][ ]?|\r?\n[ ]*value:[ ]"""
_TAG_END = r"""(?:[ ]\w+="[\w-]*")?>"""
# A counted repeat here would multiply the states of RE2's automaton, and make it slow.
PATTERN = (
    rf"(?i:{_STEMS}|{_FOREIGN})[\w.-]*"
    rf"""(?:{_CLOSING}{_BLANKS}*{_ASSIGNS}|{_VALUE_FIELD}|{_TAG_END}[^<\s]|\(["']|["'], *["']|{_TOPIC})"""
    rf"|(?i:pass(?:word|wd|phrase|code)|[a-z-]pass|pwd?|secret|token|[a-z_-]key|-bearer|{_FOREIGN}){_BLANKS}+\S"
)
_LABEL = compile_bytes(PATTERN)
# A text with more labels than this is a dump, or is meant to cost us time. In the rest of it, the plainest
# labels are believed without a closer look.
_MOST_JUDGED, _ONE_MORE_PER = 500, 512
_PLAINLY_LABELLED = compile_bytes(
    rf"(?i:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|secret|private)[_-]?key|authorization)"
    rf"""{_CLOSING}(?:=|: ?| = )(?:\\?["'])?(?:Bearer |Basic )?([\w+@!#%^*-][\w+/=.~@!#$%^*:-]{{3,}})"""
)

_NAME_START = re.compile(rb"[\w.-]*+")
_NAME = re.compile(rf"(?i:{_FOREIGN})?[\w.-]*+".encode())
_LINK = re.compile(
    rf"""(?P<field>{_VALUE_FIELD})
    |(?P<typed>[: ][ ]?&?[A-Za-z\[\]]{{3,12}}[ ]=[ ])(?=["'])
    |{_CLOSING}(?P<assigns>{_BLANKS}{{0,40}}{_ASSIGNS}(?![=:])(?:\*\*)?{_BLANKS}{{0,40}})
    |(?P<element>{_TAG_END})
    |(?P<argument>\(|["'],[ ]{{0,24}})(?=["'])
    |(?P<says>{_BLANKS}(?:is|was|to):?[ ]|{_TOPIC}(?:{literal("、".encode())})?{_BLANKS}?)
    |(?P<space>{_BLANKS}{{1,40}})""".encode(),
    re.VERBOSE,
)
_SCHEME = re.compile(rb"(?i:bearer|basic|token|bot|api-?key|key)(?: +|%20)(?=[^\s=:])")
_OPENING = re.compile(rf"""\[?(?:[bru@]?(\\{{0,3}}["'])|(`|{literal("「".encode())}|%22))""".encode())
_CLOSERS = {"「".encode(): "」".encode()}
# Unquoted, a value ends at a space, a quotation mark or East Asian text, and before a list's next item.
_BARE = re.compile(rb"""(?:[^\s"'`\\,&<\xe0-\xff]|[,&<](?![\s"'/]|[\w.%\[\]-]{1,40}[=:]))*+""")
_QUOTED = {
    b'"': re.compile(rb'(?:[^"\\\n]|\\.)*+'),
    b"'": re.compile(rb"(?:[^'\\\n]|\\.)*+"),
}
_GLANCE = 256  # A value is judged by this many bytes.
_BACK = 64

# These values stand for a secret that is kept elsewhere, or say that there is none.
_REFERENCE = re.compile(
    rb"""\$[A-Z_]{2}[A-Z_0-9]*+(?![a-z]).* | \$\{.* | \$[a-z_]+ | \$\d | %[A-Za-z_]+%  # a variable
    | %(?:\(\w+\))?[sdvq] | \{+(?:[\w.]*|[\w. |"':-]*\}+|[ "'].*)  # a template
    | <[^>]*>? | \[[A-Za-z :].* | [^A-Za-z0-9\x80-\xff]+  # a placeholder
    | (?i:null|nil|none|undefined|true|false|str(?:ing)?|int|bool(?:ean)?|number|bytes|any)
    | (?:~|\.{1,2})?(?:/[a-z_.][\w.-]*){2,}  # a path""",
    re.VERBOSE | re.DOTALL,
)
_CODE = re.compile(
    rb"[&*!(\[]*+[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[<].*|[?!;:)\]}]*+)", re.DOTALL
)
_WORDS = re.compile(rb"[*_(]*[A-Za-z]+(?:[-/_.][A-Za-z]+)*[.!?:;)*_]*")
_MIXED = re.compile(rb"(?=.*[A-Za-z])(?=.*(?:[0-9]|[!@#$%^&*+].))(?![\w.~-]*/[a-z]{2})\S{6,}")
# A file, an address or a cache's key may have a random part too.
_NAMES_A_THING = re.compile(rb".*(?:\.[a-z]{2,4}|://.*)|[a-z]{4,}[-/](?:\w+[-/])*[a-z]{5,}[-/].*", re.DOTALL)
_LINE_END = re.compile(rb"""[ \t]*(?:$|[\r\n#]|\\[rn]|["'](?:$|[\s,}]))""")
_NETRC = re.compile(rb"\b(?:login|machine|user(?:name)?) +\S+(?:\s|\\n)+\Z")
_PASSWORD_NAME = re.compile(r"(?i)(?:pass(?:word|wd|phrase|code)?|pwd?|psw)s?\d*$|[^\x00-\x7f]")
# An option such as `--ask-password` takes no value, so what follows it is the command's own business.
_SWITCH = re.compile(r"--(?:no|ask|with|use|show|print|prompt|reset)-")
_NO_ARGUMENT = re.compile(rb"[-/~]|\./|\w+://")
_SPACED_SETTINGS = re.compile(rb"(?i:\b(?:env|setenv|set|setx|export|arg)(?: -\w+)?) \Z")


def spans(data: bytes) -> Iterator[Span]:
    names_run: set[bytes] | None = None
    position = 0
    for _ in range(_MOST_JUDGED + len(data) // _ONE_MORE_PER):
        if not (found := _LABEL.search(data, position)):
            return
        stem = found.start()
        position = _end(_NAME, data, stem)
        start = stem - _end(_NAME_START, data[max(0, stem - _BACK) : stem][::-1], 0)
        start += data[start - 1 : start + 1] in (rb"\n", rb"\r", rb"\t") and start < stem
        if (span := _value_of(data, start, position)) is None:
            continue
        names_run = variables_run(data) if names_run is None else names_run
        if data[start:position] not in names_run or looks_random(data[slice(*span)].decode("latin-1")):
            yield span
        position = span[1]
    yield from (found.span(1) for found in _PLAINLY_LABELLED.finditer(data, position))


def could_be_under(name: str, value: bytes) -> bool:
    """Whether `value` is a secret under a name that only hints at one, such as `key`."""
    if name.lower().endswith("pin"):
        return value.isdigit() and len(value) >= 4
    if value.count(b" ") > len(value) // 20 or _NAMES_A_THING.fullmatch(value):
        return False
    # Test runners print `PASS: TestLogin2`.
    is_likely = name != "PASS" and (_PASSWORD_NAME.search(name) or name.isupper())
    return _is_mixed(value) if is_likely else looks_random(value.decode("latin-1"))


def _end(pattern: re.Pattern[bytes], data: bytes, start: int, limit: int | None = None) -> int:
    found = pattern.match(data, start, len(data) if limit is None else limit)
    return found.end() if found else start


def _value_of(data: bytes, name_start: int, name_end: int) -> Span | None:
    name = data[name_start:name_end].decode(errors="replace")
    if not (level := secrecy(name)) or not (link := _LINK.match(data, name_end, name_end + _GLANCE)):
        return None
    before, start, quote = data[max(0, name_start - _BACK) : name_start], link.end(), b""
    if opening := _OPENING.match(data, start):
        start, quote = opening.end(), opening[1] or opening[2]
    if scheme := _SCHEME.match(data, start, start + _GLANCE):
        start = scheme.end()
    glance = data[start : _value_end(data, start, quote, start + _GLANCE)]
    if not glance or _REFERENCE.fullmatch(glance):
        return None
    ends_line = bool(_LINE_END.match(data, start + len(glance), start + 2 * _GLANCE))
    kind, sign = link.lastgroup, link["assigns"] or b""
    label = _Label(name, level is Secrecy.CERTAIN, before, kind, sign, quote, bool(scheme), ends_line)
    if not label.introduces(glance):
        return None
    is_sound = bool(quote) and (before + link[0]).rpartition(b"\n")[2].count(quote) % 2 == 0
    length = inert_length(glance, is_quoted=is_sound or kind == "element")
    if length >= _GLANCE - 1:
        length = inert_length(data[start : _value_end(data, start, quote, start + 64 * _GLANCE)])
    return (start, start + length) if length else None


def _value_end(data: bytes, start: int, quote: bytes, limit: int) -> int:
    if quote in _QUOTED:
        return _end(_QUOTED[quote], data, start, limit)
    if quote:
        return start + len(data[start:limit].partition(_CLOSERS.get(quote, quote))[0].partition(b"\n")[0])
    value = data[start : _end(_BARE, data, start, limit)]
    return start + len(value.partition(b"%26")[0].rstrip(b".,;:)]}"))


@dataclass(frozen=True, slots=True)
class _Label:
    """A name that speaks of a secret, and how it is linked to the value that follows."""

    name: str
    is_certain: bool  # or the name only hints at a secret
    before: bytes
    kind: str | None  # the group of `_LINK` that matched
    sign: bytes  # such as `=` or `: `, if it assigns
    quote: bytes
    has_scheme: bool  # such as `Bearer`
    ends_line: bool

    @property
    def is_password(self) -> bool:
        return bool(_PASSWORD_NAME.search(self.name))

    def introduces(self, value: bytes) -> bool:
        if self.quote == b"`" and (self.sign == b"=" or not _is_mixed(value)):  # A shell runs this.
            return False
        if self.kind in ("space", "says"):
            return self._follows_loosely(value)
        if self.kind == "element" and not self.before.endswith((b"<", b":")):
            return False
        if self.kind == "argument":
            is_setter = self.name.isupper() or re.search(r"(?:^|\.)(?:set|with)[A-Z_]", self.name)
            if not self.is_certain:
                return self.name.isupper() and could_be_under(self.name, value)
            return _is_mixed(value) or bool(is_setter and value.isalpha() and not value.isupper())
        if self.sign.startswith(b"= ") and not self.quote:  # In a shell, `NAME= x` runs x.
            return self.ends_line and value[:1] not in b"./~" and _is_mixed(value)
        if not self.is_certain and not self._is_variable_for_a_password(value):
            in_url = self.before.endswith((b"?", b"&")) and _MIXED.fullmatch(value)
            return bool(in_url or could_be_under(self.name, value)) and not self._is_code(value)
        if self.quote or self.has_scheme or self.kind != "assigns":
            return True
        return self._is_unquoted_secret(value)

    def _is_variable_for_a_password(self, value: bytes) -> bool:
        """`PWD` is also the working directory, and `pass` in lower case is an everyday word."""
        is_variable = self.sign == b"=" and self.is_password and not self.name.endswith("pass")
        return is_variable and len(value) >= 4 and not value.startswith(b"/")

    def _is_code(self, value: bytes) -> bool:
        is_expression = re.search(rb"[A-Za-z_][(\[<]|^[a-z]+\.[A-Za-z_]", value) and _CODE.fullmatch(value)
        return (
            not self.quote
            and bool(is_expression)
            and not looks_random(value.partition(b"(")[0].decode("latin-1"))
        )

    def _is_unquoted_secret(self, value: bytes) -> bool:
        is_tight = self.sign in (b"=", b"%3D", b"%3d")
        if is_tight and (self.name.isupper() or self.name.startswith("-")):
            return True
        if self._is_code(value):
            return False
        if not _WORDS.fullmatch(value):
            return True
        # Code passes a secret on with `token=token`.
        if secrecy(value.decode()) and not (self.is_password and self.ends_line):
            return False
        if looks_random(value.decode()):
            return True
        is_plain_word = self.name.isalpha() and self.name[1:].islower()
        return (
            is_tight
            or not self.name.isascii()
            or (self.ends_line and (self.is_password or not is_plain_word))
        )

    def _follows_loosely(self, value: bytes) -> bool:
        """Only a space or a verb links them, as in an option, in `.netrc` or in a sentence."""
        if not self.is_certain:
            is_label = self.name.startswith("-") or self.name.lower() in ("pw", "pwd")
            return is_label and could_be_under(self.name, value)
        if self.kind == "space":
            if self.name.startswith("-"):
                return not _NO_ARGUMENT.match(value) and not _SWITCH.match(self.name)
            if _NETRC.search(self.before) and self.is_password:
                return True
            if _SPACED_SETTINGS.search(self.before) and "_" in self.name:
                return True
        if self.is_password:
            is_quoted = self.quote in (b"'", "「".encode()) and b" " not in value
            return is_quoted or _is_mixed(value) or (value.isdigit() and len(value) >= 4)
        return looks_random(value.decode("latin-1")) and not self._is_code(value) and b" " not in value


def _is_mixed(value: bytes) -> bool:
    is_dense = value.count(b" ") <= len(value) // 20
    return bool(_MIXED.fullmatch(value)) or (is_dense and looks_random(value.decode("latin-1")))
