"""The arguments of a call that an operator would want traced: to whom, how much, and where."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gateway.base.folding import fold_words
from gateway.base.loose_json import leaves

_LONGEST_VALUE = 500
_SCANNED = 20_000  # characters of each argument
_SCANNED_IN_ALL = 200_000  # twice what the page shows of a call

_KEYS = {
    "recipient": re.compile(
        r"to|b?cc|(.*_)?(recipient|payee|destination|account|iban|phone|email|chat|channel|customer)s?(_?id)?"
    ),
    "amount": re.compile(r"(.*_)?(amount|price|total)(_.*)?"),
    "path": re.compile(r"(.*_)?(path|file|filename|dir|directory)s?"),
}
_NUMBER = r"\d[\d,]{0,24}(?:\.\d+)?(?<!,)"
_ANYWHERE = {
    "url": re.compile(r"\b[a-z]{2,10}://[^\s\"'<>`|;()\\\u3000-\u30ff\uff00-\uffef]+(?<![.,:!?])", re.ASCII),
    "recipient": re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII),
    "amount": re.compile(rf"(?<=[¥￥€£]){_NUMBER}|(?<=\$)(?=\d[\d,.]){_NUMBER}|(?<![\d,.]){_NUMBER}(?=円)"),
}
# In a shell line: `--to bob`, `amount=500`, `"amount": 500`; and any word that looks like a path.
_NAMED = re.compile(
    r"""(?:--([\w-]{1,64}+)[ =]|(?<![\w-])(\w+)\\?["']?\s?[:=])\s?\\?["']?([^\s"'&,;|{}\\]+)"""
)
_PATH = re.compile(r"""(?<![^\s"'=<>@])(?!/dev/null)(?:[\w.~-]*/[\w./~+-]*\w|[\w-]+\.[a-z]{1,5})(?![\w@:])""")


class Argument(NamedTuple):
    kind: str
    value: str

    @property
    def core(self) -> str:
        """The value without what a person would leave out when saying it."""
        value = fold_words(self.value).strip()
        if self.kind == "amount":
            return re.sub(r"\.0+$", "", value)
        return re.sub(r"^[a-z]+://|^\./|/$", "", value)

    @property
    def whole(self) -> re.Pattern[str]:
        """A pattern for the value on its own: not 500 in 1500, nor bob@a.example in jimbob@a.example."""
        core = r"\s*".join(map(re.escape, self.core.split()))
        if self.kind == "amount":
            return re.compile(rf"(?<!\d)(?<!\d\.){core}(?!\d|\.\d*[1-9])")
        return re.compile(rf"(?<!\w)(?<!\w[.+-]){core}(?![\w@]|[.-]\w)", re.ASCII)


def significant(args: Any) -> list[Argument]:
    """Return the values worth tracing. Those that an argument names come before those inside a text."""
    named: list[Argument] = []
    inside: list[Argument] = []
    scanned = 0
    for key, whole in leaves(args):
        text = whole[:_SCANNED]
        if (scanned := scanned + len(text) + 1) > _SCANNED_IN_ALL:
            break
        found = [Argument(kind, value) for kind, shape in _ANYWHERE.items() for value in shape.findall(text)]
        if key in ("command", "cmd"):
            named += [*found, *_in_shell(text)]
        elif kind := _kind(key):
            named += found or [Argument(kind, text)]
        else:
            (named if key.lower() == "url" else inside).extend(found)
    unique = {each.value: each for each in reversed(named + inside)}
    return [each for each in dict.fromkeys(unique[each.value] for each in named + inside) if _traceable(each)]


def _traceable(argument: Argument) -> bool:
    return len(argument.value) <= _LONGEST_VALUE and any(char.isalnum() for char in argument.core)


def _kind(key: str) -> str | None:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", key[:64]).lower().removesuffix("[]")
    return next((kind for kind, names in _KEYS.items() if names.fullmatch(name)), None)


def _in_shell(line: str) -> Iterator[Argument]:
    for flag, key, value in _NAMED.findall(line):
        if kind := _kind(flag or key):
            yield Argument(kind, value)
    yield from (Argument("path", path) for path in _PATH.findall(line))
