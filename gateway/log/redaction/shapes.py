"""Finds a secret by its own form, or by its place in a URL, a header or a well-known command."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from gateway.base.credentials import Secrecy, looks_random, secrecy
from gateway.log.redaction.commands import encodes_a_script, inert_length
from gateway.log.redaction.known import Span, compile_bytes

_CARD_ENDINGS = (
    "card",
    "number",
    "pan",
    *map("".join, product(("card", "cc"), ("", "_", "-"), ("num", "no"))),
)
_CARD_WORDS = "|".join(_CARD_ENDINGS)
_WORD = rb"(?:[A-Z]?[a-z]{1,20}|[A-Z]{1,12})"
_WORDS_OR_PATH = re.compile(rb"%s(?:[-/]%s){0,3}[.!?)]*|[.~]*/[a-z].*" % (_WORD, _WORD))
_VARIABLE = re.compile(rb"\$(?:[A-Z_][A-Z_0-9]*|[a-z_]+)|<.*>|\{.*\}")
_PORT_MAPPING = re.compile(rb"(?:[0-9.]+:)?[0-9]{2,5}:[0-9]{2,5}(?:/tcp|/udp)?")
_DOMAIN = re.compile(rb"(?:^|\.)([\w-]++)\.[A-Za-z]{2,18}+\.?(?:/|$)")


def is_secret_key(key: str) -> bool:
    return secrecy(key) is Secrecy.CERTAIN


def is_card_key(key: str) -> bool:
    return key[-16:].lower().removesuffix("]").endswith(_CARD_ENDINGS)


def is_card_number(text: str) -> bool:
    """13 to 19 digits that start like a payment card's and pass the Luhn check."""
    if not re.fullmatch(r"[2-6](?:[ -]?[0-9]){12,18}", text):
        return False
    digits = [int(char) for char in reversed(text) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _password(value: bytes) -> int:
    return 0 if _VARIABLE.fullmatch(value) or _PORT_MAPPING.fullmatch(value) else inert_length(value[:4096])


def _up_to_a_domain(value: bytes) -> int:
    """A host's name can be made to look like a token, and the record must show where a request went."""
    if not (found := _DOMAIN.search(value[:4096])):
        return len(value)
    return found.end(1) if looks_random(found[1].decode()) else found.start()


def _if_a_hash(value: bytes) -> int:
    """To a shell, `$1$HOME/notes` is a path."""
    return len(value) if looks_random(value.decode()) and b"/../" not in value + b"/" else 0


def _unless_a_word(value: bytes) -> int:
    """Tells `Bearer x7Kq…` from `the bearer of bad news`."""
    return 0 if _WORDS_OR_PATH.fullmatch(value) else min(_unless_a_script(value), _up_to_a_domain(value))


def _unless_a_script(value: bytes) -> int:
    return 0 if encodes_a_script(value[:4096].replace(rb"\n", b"").strip()) else len(value)


def _if_a_card(value: bytes) -> int:
    return len(value) if is_card_number(value.decode()) else 0


class _Shape(NamedTuple):
    before: str
    secret: str
    length: Callable[[bytes], int] = len  # How much of what `secret` matched is blanked.
    after: str = ""


_EDGE = r"\b|\\[nrt]|%[0-9A-F]{2}"  # A word also starts after an escape in JSON or in a URL.
# The rule set in `vendors` wants a token whole and of the exact length. These are known when cut short, too.
_COMMON_KEYS = (
    r"sk-[\w-]{20,}|(?:hf|npm)_[A-Za-z0-9]{20,}",  # Model providers, Hugging Face, npm
    r"[sr]k_(?:live|test)_\w{10,}|whsec_[\w+/=]{20,}",  # Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}",  # GitHub, GitLab
    r"(?:xox[a-z]|xapp)-[\w-]{10,}",  # Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
)
_COOKIE = r"""[\w.-]+=[^\s;"'`\\$|&<>()]*"""
_ARGUMENT = r"""[^\s"'\\-][^\s"'\\]*"""
_QUOTE = r"""\\?["']?"""
# The arguments before a password. They end at the next command, so no search runs on to the end of the text.
_OTHERS = r"(?:(?:[ \t]|\\\n)+[^\s;|&]+(?:&[^\s;|&]+)*)*?(?:[ \t]|\\\n)+"
# A path counts only where it is likely to be run, which it is not in `find /var/lib/mysql -perm 777`.
_BEFORE_A_PROGRAM = r"""^|[^\w/]|\\[nrt]|%[0-9A-F]{2}|(?:bin|\.)/|(?:^|[\n;&|("'$]|sudo) *[\w./~-]*/"""
_PASSWORD_OPTIONS = {
    r"mysql\w*|mariadb[\w-]*|7z[ar]?|(?:un)?rar": r"-p",
    r"sshpass|mongo\w*|(?:docker|podman|buildah|skopeo|registry|az|cf|oc) login": r"-p ?",
    r"(?:redis|valkey)-cli": r"(?:-a|--pass) +",
    r"sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|(?:un)?zip": r"-P ?",
    r"gh secret": r"(?:-b|--body)[ =]",
    r"ldap[a-z]+": r"-w ?",
    r"openssl": rf"(?:-k +|{_QUOTE}pass:)",
    r"curl|https?|xh": rf"""(?:-[a-zA-Z]{{0,4}}[uU]|-a|--(?:proxy-)?user|--auth)[ =]?{_QUOTE}[^\s:"']*:""",
    r"smbclient|rpcclient": rf"-U ?{_QUOTE}[^\s%]+%",
    r"htpasswd": r"-[a-zA-Z]*b[a-zA-Z]* +[^\s-]\S* +\S+ +",
}
_SHAPES = (
    _Shape(
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
        r"(?:(?:\s|\\[nr])*(?:(?:Proc-Type|DEK-Info): [\w,-]+|(?:[A-Za-z0-9+/=]|\\/){16,}))+"
        r"(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{1,15}(?:\r?\n|\\n))?",
        _unless_a_script,
    ),
    # A JWT can fail far ahead. As one more alternative it would be rescanned for each match of the others.
    _Shape(_EDGE, r"eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*(?:\.[\w-]+)*", _up_to_a_domain),
    _Shape(_EDGE, "|".join(_COMMON_KEYS)),
    _Shape(f"{_EDGE}|bot", r"[0-9]{6,12}(?::|%3A)AA[\w-]{30,}|[0-9]{8,10}:[\w-]{35}\b"),  # Telegram
    _Shape(r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/", r"[\w/-]{20,}"),
    _Shape(r"\$(?:[156y]|2[aby]|apr1|argon2id?)\$", r"[\w./$=,+]{20,}", _if_a_hash),  # a password's hash
    _Shape(r"""://[^\s:/?#@"']*:""", r"""[^\s/?#"']+""", _password, "@"),
    _Shape(r"\b(?i:bearer|basic) +", r"[\w.~+/-]{12,}=*", _unless_a_word),
    _Shape(r"""(?im:^|\\n|["']|[<>] )(?i:(?:set-)?cookie): *""", rf"{_COOKIE}(?:; ?{_COOKIE})*"),
    _Shape(r"(?m:^)[\w.*-]+:(?:[0-9]{4,5}|\*):[\w*-]+:[\w.*-]+:", r"\S+", _password),  # a line of .pgpass
    _Shape(rf"(?i:identified (?:with \w+ )?by ){_QUOTE}", _ARGUMENT, _password, r"""\\?["']"""),
    _Shape(r"""(?:\.login|BasicAuth|\bauth ?= ?)\( ?["'][^"'\n]+["'], ?["']""", _ARGUMENT, _password),
    _Shape(
        rf"\b(?:echo|printf)(?: -n)? +{_QUOTE}",
        _ARGUMENT,
        _password,
        rf"{_QUOTE} *\| *(?:sudo -k?S|(?:sudo )?chpasswd|\w+{_OTHERS}--(?:password-stdin|with-token))",
    ),
    *(
        _Shape(rf"(?:{_BEFORE_A_PROGRAM})(?:{programs}){_OTHERS}{option}{_QUOTE}", _ARGUMENT, _password)
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
    _Shape(
        rf"""(?i:{_CARD_WORDS})(?:\]|%5D)?{_QUOTE}[ \t]*[:=][ \t]*{_QUOTE}""",
        r"[0-9](?:[ -]?[0-9]){12,18}",
        _if_a_card,
    ),
)
PATTERNS = [f"(?:{shape.before})({shape.secret}){shape.after}" for shape in _SHAPES]
_compiled = cache(compile_bytes)


def spans(index: int, data: bytes) -> Iterator[Span]:
    """Where the secrets stand that have the shape `PATTERNS[index]`."""
    for found in _compiled(PATTERNS[index]).finditer(data):
        if blanked := _SHAPES[index].length(found[1]):
            yield found.start(1), found.start(1) + blanked
