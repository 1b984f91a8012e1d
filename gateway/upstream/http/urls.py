"""A request's path and query, and the upstream's URL that they are joined to.

What is forwarded is written afresh from what was parsed, so that a server cannot read it another way.
"""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, unquote_to_bytes

from yarl import URL

from gateway.base.call import ENCODED_SLASH
from gateway.base.web.problem import Problem
from gateway.base.web.strict_json import utf8

Value = TypeVar("Value")
Pairs = tuple[tuple[str, str | None], ...]  # None for a name with no `=`
Headers = list[tuple[bytes, bytes]]

MAX_FIELDS = 10_000
# Some servers cut a path at `;` and some split a query there, so it is always sent encoded.
_PLAIN_IN_PATH = "/!$&'()*+,=:@"
_PLAIN_IN_PAIR = "/:@,"
_LINK = re.compile(rb"<([^<>]*)>")
_BROKEN_ESCAPE = re.compile(rb"%(?![0-9A-Fa-f]{2})")
_BACKSLASH = re.compile(rb"%5c|\\", re.IGNORECASE)
_ENCODED_SLASH = re.compile(rb"%2f", re.IGNORECASE)
# After one decoding: a dot segment, a control character, or what a second decoding would make structural.
_AMBIGUOUS = re.compile(r"/\.\.?(?:[/;]|$)|[\x00-\x1f\x7f]|%(?:2[5ef]|5c|3f|23)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Target:
    path: str  # It is decoded, except for the encoded slashes of an upstream that takes them.
    query: Pairs

    @classmethod
    def parse(cls, raw_path: bytes, raw_query: bytes, *, encoded_slashes: bool = False) -> "Target":
        pieces = _ENCODED_SLASH.split(raw_path)
        if _BACKSLASH.search(raw_path) or (len(pieces) > 1 and not encoded_slashes):
            detail = "The path has an encoded slash or a backslash, which servers read differently."
            raise Problem(400, "bad_path", detail)
        decoded = [_decode(piece, "The path") for piece in pieces]
        # A proxy on the way may decode the slashes, so no dot segment may hide between them either.
        if _AMBIGUOUS.search("/".join(decoded)):
            detail = "The path has a dot segment, a control character or a double encoding."
            raise Problem(400, "bad_path", detail)
        path = ENCODED_SLASH.join(decoded) or "/"
        return cls(re.sub("//+", "/", path), parse_pairs(raw_query, "The query"))

    @property
    def encoded_path(self) -> str:
        return ENCODED_SLASH.join(quote(piece, _PLAIN_IN_PATH) for piece in self.path.split(ENCODED_SLASH))

    def query_by_name(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(values) for name, values in grouped((n, v or "") for n, v in self.query).items()}


def parse_pairs(encoded: bytes, what: str) -> Pairs:
    """A query string or a form's body."""
    if encoded.count(b"&") >= MAX_FIELDS:
        raise Problem(400, "too_many_fields", f"{what} has more than {MAX_FIELDS:,} fields.")
    fields = (field.replace(b"+", b" ").partition(b"=") for field in encoded.split(b"&") if field)
    return tuple(
        (_decode(name, what), _decode(value, what) if sign else None) for name, sign, value in fields
    )


def encode_pairs(pairs: Pairs) -> str:
    return "&".join(
        "=".join(quote(side, _PLAIN_IN_PAIR) for side in pair if side is not None) for pair in pairs
    )


def grouped(pairs: Iterable[tuple[str, Value]]) -> dict[str, list[Value]]:
    groups: dict[str, list[Value]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return groups


def _decode(encoded: bytes, what: str) -> str:
    if b"%" in encoded:
        if _BROKEN_ESCAPE.search(encoded):
            raise Problem(400, "bad_encoding", f"{what} has a % that starts no escape; write it as %25.")
        encoded = unquote_to_bytes(encoded)
    return utf8(encoded, what)


class BaseUrl:
    """An upstream's URL, to which each request's target is joined."""

    def __init__(self, text: str) -> None:
        url = URL(text)
        self.url = url.with_user(None).with_query(None)
        self.query = url.raw_query_string  # sent with every call, which is how some APIs take their key
        self.credentials: dict[str, str] = {}
        if url.user is not None or url.password is not None:
            pair = f"{url.user or ''}:{url.password or ''}"
            self.credentials["authorization"] = f"Basic {b64encode(pair.encode()).decode()}"

    def join(self, target: Target, *, bare: bool = False) -> URL:
        """With `bare` the agent gave no path at all, and means the URL as written: a webhook, say."""
        path = self.url.raw_path if bare else self.url.raw_path.rstrip("/") + target.encoded_path
        query = "&".join(filter(None, (encode_pairs(target.query), self.query)))
        return URL.build(
            scheme=self.url.scheme,
            authority=self.url.raw_authority,
            path=path,
            query_string=query,
            encoded=True,
        )

    def fixes(self, name: str) -> bool:
        """Whether the operator's URL sets this parameter, in which case the agent may not."""
        return bool(self.query) and name in URL.build(query_string=self.query, encoded=True).query

    def rewrite_links(self, asked: URL, gateway: str, status: int, headers: Headers) -> Headers:
        """Links into the upstream become links to `gateway`, so that following one is a new, judged call.

        A redirect to anywhere else loses its Location: clients follow those by themselves, body and all.
        """

        def inside(link: bytes) -> bytes | None:
            within = self._within(asked, link)
            return None if within is None else (gateway + within).encode()

        rewritten = []
        for name, value in headers:
            if name == b"link":
                value = _LINK.sub(lambda found: b"<%s>" % (inside(found[1]) or found[1]), value)
            elif name in (b"location", b"content-location"):
                if ours := inside(value):
                    value = ours
                elif name == b"location" and 300 <= status < 400:
                    name = b"anchorgate-location"
            rewritten.append((name, value))
        return rewritten

    def _within(self, asked: URL, link: bytes) -> str | None:
        try:
            url = asked.join(URL(link.decode()))
            if (url.scheme, url.host, url.port) != (self.url.scheme, self.url.host, self.url.port):
                return None
        except ValueError:
            return None
        root = self.url.raw_path.rstrip("/")
        if url.raw_path != root and not url.raw_path.startswith(root + "/"):
            return None
        if fixed := [name for name in url.query if self.fixes(name)]:
            url = url.without_query_params(*fixed)
        return url.raw_path_qs.removeprefix(root)
