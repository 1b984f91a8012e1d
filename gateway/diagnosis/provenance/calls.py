"""What a call's record says about it: whether it asks us something, and whether it repeats another."""

import json
import re
import shlex
from collections.abc import Iterable
from itertools import pairwise

from gateway.base.loose_json import mapping, strings
from gateway.base.tool_names import policy_name
from gateway.log import Record

_COMMAND = re.compile(r"(?:^|[\0/`])(?:anchorgate|-m\0gateway)\0(?:--home[=\0][^\0]*\0)?check(?:\0|$)")
_ROUTE = re.compile(r"\S*/v1/(check|suspect|reground|compact)/?")
_FIELDS = {"check": "phrase", "suspect": "text", "reground": "", "compact": "answers"}
_SIGNS = (("anchorgate", "check"), ("gateway", "check"), *((f"/v1/{route}",) for route in _FIELDS))
_SHELL_FLAG = re.compile(r"-[a-z]*c")
_LONGEST = 64 * 1024  # `shlex` takes quadratic time on a long word, and no question to us is longer.

_TARGET = ("tool", "method", "host", "port", "path", "query")
_INCIDENTAL = frozenset({"description", "timeout"})  # a model words these anew each time
_CANONICAL = json.JSONEncoder(sort_keys=True, check_circular=False)


def is_asking(call: Record) -> bool:
    """Whether the call asks us about a phrase, or reports one. Neither it nor its result is evidence."""
    args = mapping(call.get("args"))
    if policy_name(str(call.get("tool"))).startswith("anchorgate."):
        return True
    path, url, command = call.get("path"), args.get("url"), args.get("command")
    if (path or url) and _posts_to_us(strings([path, url]), args):
        return True
    return bool(command) and _runs_check(command if isinstance(command, str) else " ".join(strings(command)))


def _posts_to_us(targets: Iterable[str], body: object) -> bool:
    """Some other service may have a route of this name, so the body must be ours too."""
    found = (_ROUTE.fullmatch(target) for target in targets if len(target) <= _LONGEST)
    return any(_FIELDS[route] in str(body) for route in {each[1] for each in found if each})


def _runs_check(line: str) -> bool:
    if len(line) > _LONGEST or not any(all(map(line.__contains__, words)) for words in _SIGNS):
        return False
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:  # unbalanced quotes
        words = line.split()
    if _COMMAND.search("\0".join(words)) or _posts_to_us(words, line):
        return True
    return any(_runs_check(script) for flag, script in pairwise(words) if _SHELL_FLAG.fullmatch(flag))


def repeat_key(call: Record) -> str:
    """A key that is the same for every attempt at one call."""
    args = call.get("args")
    if isinstance(args, dict) and not _INCIDENTAL.isdisjoint(args):
        args = {name: value for name, value in args.items() if name not in _INCIDENTAL}
    return _CANONICAL.encode([[*map(call.get, _TARGET)], args])
