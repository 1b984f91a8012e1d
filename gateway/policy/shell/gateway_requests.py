"""Recognises a curl command that can only make requests which the gateway itself will judge.

Such a command needs no approval at the hook, so everything here errs towards "no". Unlike a description in
policies/known, which may overstate what a command does, this has to read the words exactly as curl does.

- Every flag is on a short list. None of them moves the connection, follows a redirect or loads more flags.
- Every URL has the agent listener's address, and a route on which the caller cannot say who said what.
- No value can end the request early and put a second one behind it.
- Each file that is sent or written is named in full, so that the policy can judge it.
"""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from gateway.policy.shell.steps import AGENT_TOKEN, GATEWAY_URL, TOKEN, UNKNOWN, UNKNOWN_WORDS, Glob, is_known

_SWITCHES = """
    -s --silent -S --show-error -f --fail --fail-with-body -i --include -I --head -G --get -g --globoff
    -N --no-buffer -k --insecure -q --disable --compressed --no-progress-meter
"""
_KINDS = {
    "switch": _SWITCHES,
    "url": "--url",
    "method": "-X --request",
    "header": "-H --header",
    "line": "-A --user-agent -r --range -m --max-time --connect-timeout --retry --retry-delay",
    "bearer": "--oauth2-bearer",
    "text": "-u --user --data-raw --form-string",
    "data": "-d --data --data-ascii --data-binary --json",
    "encoded": "--data-urlencode",
    "form": "-F --form",
    "format": "-w --write-out",
    "output": "-o --output -D --dump-header",
    "no proxy": "--noproxy",
}
_KIND_OF = {flag: kind for kind, flags in _KINDS.items() for flag in flags.split()}

_COMPUTED = UNKNOWN + TOKEN
_ONE_LINE = rf"[^\x00-\x1f\x7f{UNKNOWN}]*+"
# With one of these, the server would take a part of the body for another request, or send it elsewhere.
_FRAMING = "host|content-length|transfer-encoding|connection|expect|upgrade"
_FILE = rf"[^{_COMPUTED}]++"
# The values that each kind of flag may have. A group names the file that curl then reads or writes.
_VALUES = {
    kind: re.compile(pattern, re.DOTALL | re.ASCII)
    for kind, pattern in {
        "method": "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS",  # After a CONNECT, the body is not framed.
        "header": rf"(?!(?i:{_FRAMING}):)[\w-]++:{_ONE_LINE}",
        "line": _ONE_LINE,
        "bearer": _ONE_LINE,
        "text": ".*",
        "data": rf"@(?P<read>{_FILE})|[^@{_COMPUTED}].*|",
        "encoded": rf"[^@={_COMPUTED}]*+(?:=.*|@(?P<read>[^={_COMPUTED}]++))?",
        "form": (
            rf"""[\w.\[\]-]++=(?:[@<](?P<read>[^;,"\s{_COMPUTED}]++)|(?![@<(\s])[^;"{_COMPUTED}]*+)"""
            r"(?:;(?:type|filename)=[\w./+-]++)*+"
        ),
        "format": rf"(?!@|.*%output)[^{_COMPUTED}]*+",
        "output": rf"(?P<write>[^#{_COMPUTED}]++)",  # curl fills in `#1` from the URL
        "no proxy": r"\*",
    }.items()
}
# The gateway reads its token from these, and passes none of them on.
_SIGNS_IN = re.compile(r"(?:-u|--user|--oauth2-bearer) |(?:-H|--header) (?i:authorization|(?:x-)?api-key):")

# curl resolves dot segments and expands braces and brackets. A `~` may stand for a home folder's path.
_SEGMENT = rf"/(?!(?:\.|%2[eE])++(?:/|\Z))[^/#{{}}\[\]\\~\x00-\x20\x7f{_COMPUTED}]*+"
_ROUTE = re.compile(
    rf"/proxy/[\w-]++(?:{_SEGMENT})*+"
    r"|/v1/approvals/\w++(?:/run)?|/v1/nudges/\w++|/healthz|/readyz|/openapi\.json"
)


@dataclass
class GatewayRequest:
    urls: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)


def gateway_request(arguments: Sequence[str], listener: Collection[str]) -> GatewayRequest | None:
    """What curl does with these arguments, or None unless it reaches only the URLs in `listener`."""
    found = GatewayRequest()
    for flag, value in _flags(arguments):
        kind = _KIND_OF.get(flag)
        if kind == "url" and (url := _own_url(value, listener)):
            found.urls.append(url)
        elif kind in _VALUES and (files := _files(flag, value, _VALUES[kind])) is not None:
            found.reads += filter(None, [files.get("read")])
            found.writes += filter(None, [files.get("write")])
        elif kind != "switch":
            return None
    return found if found.urls else None


def _flags(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag with its value. An operand is given as `--url`, and what cannot be told apart as no flag."""
    rest = deque(arguments)
    while rest:
        word = rest.popleft()
        if not word.startswith("-") or word == "-":
            yield "--url", word
            continue
        if isinstance(word, Glob):
            yield "", word
        flag, attached = (word, "") if word.startswith("--") else (word[:2], word[2:])
        while attached and _KIND_OF.get(flag) == "switch":
            flag, attached = f"-{attached[0]}", attached[1:]
        if _KIND_OF.get(flag) == "switch":
            yield flag, ""
        elif attached.strip(TOKEN):
            yield flag, attached
        elif rest and not attached:
            yield flag, rest.popleft()
        else:
            yield "", word


def _files(flag: str, value: str, allowed: re.Pattern[str]) -> dict[str, str | None] | None:
    """The files that a value names, or None if the flag may not have it."""
    # If the shell makes more words of a value, or none, curl takes some other word for a URL.
    if isinstance(value, Glob) or UNKNOWN_WORDS in value or (value and not value.strip(TOKEN)):
        return None
    if _SIGNS_IN.match(f"{flag} {value[:20]}"):
        value = value.replace(UNKNOWN + AGENT_TOKEN, "token")
    found = AGENT_TOKEN not in value and allowed.fullmatch(value)
    return found.groupdict() if found else None


def _own_url(word: str, listener: Collection[str]) -> str | None:
    """`word` without its query, if it leads to one of the routes whatever that query turns out to be."""
    url, _, query = word.partition("?")
    if url.startswith((UNKNOWN + GATEWAY_URL, UNKNOWN_WORDS + GATEWAY_URL)):
        url = min(listener, default="") + url[2:]
    host, slash, path = url.removeprefix("http://").partition("/")
    if f"http://{host}" not in listener or not is_known(path) or not _ROUTE.fullmatch(slash + path):
        return None
    # Unquoted, a `?` also matches a letter of a file's name, and the query becomes a part of the path.
    if isinstance(word, Glob) and ("/" in query or "*" in url):
        return None
    return None if UNKNOWN_WORDS in query or AGENT_TOKEN in query else f"http://{host}/{path}"
