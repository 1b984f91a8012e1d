"""Taking a call's values apart, through the encodings that hide them: base64, MIME, JSON, forms, iCalendar.

An encoding is known by the value's own form, so the fields of a service that we have never seen are decoded
too. JSON and forms become rows in their value's place. Mails, calendars and files become sections.
"""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.log.encoding import sha256
from gateway.operator.preview import calendar
from gateway.operator.preview.meanings import Value, key_of
from gateway.operator.preview.model import Row, Section
from gateway.pipeline.content.item import LONGEST_TEXT, Allowance
from gateway.pipeline.content.mail import ENVELOPE, Leaf, Mail, parse_mail

_LARGEST = 100_000  # This many characters can be shown, beside those of attached files.
_DEEPEST = 4  # What lies under this many encodings is shown as it was written.
_MOST_DECODED = 128 * 2**20  # The work of decoding is counted in bytes, and these costs are given in bytes.
_PER_MAIL, _PER_PART, _PER_LINE = 2**20, 2**16, 2**7
_SHORT = 200  # Shorter base64 is as likely to be an id, so it is shown beside its reading.
_SMALLEST_FILE = 1000

_PLAIN_KEY = re.compile(r"[\w-]+(?:\[[\w-]*\])*")
_BASE64 = re.compile(r"(?:data:([\w/.+-]{1,100})[\w;=-]{0,100};base64,)?([A-Za-z0-9+/_\r\n -]{16,}+)=?=?\s*")
_HOLDS_A_FILE = re.compile(r"content|bytes|data|base64|b64|blob|attachment|file|image|media")
_FORM = re.compile(r"[\w.%\[\]-]++=[^&\s]*+(?:&[\w.%\[\]-]++=[^&\s]*+)++", re.ASCII)
_HEADERS = re.compile(rb"(?:[!-9;-~]{1,80}:.*+\n(?:[ \t].*+\n)*+){1,1000}+")
_OF_A_MAIL = re.compile(rb"(?im)^(?:to|b?cc|subject|mime-version):")
_OF_MIME = re.compile(rb"(?im)^mime-version:")


class NotShowable(Exception):
    """The call is too large to show whole, or what matters in it is not text."""


class Decoder:
    """It serves one call. `sections` collects what it has decoded."""

    def __init__(self) -> None:
        self.sections: list[Section] = []
        self._room = float(_LARGEST)
        self._files = Allowance()
        self._decoded = 0

    def take(self, text: str, name: str = "") -> str:
        """Count a text as shown. A value stands under its whole path, so long names count as well."""
        self._room -= len(text) + 2 + len(name) / 10
        if self._room < 0:
            raise NotShowable
        return text

    def values(
        self, value: Any, name: str = "", keys: tuple[str, ...] = (), depth: int = 0
    ) -> Iterator[Value]:
        """Yield every leaf under its path. An unusual key is quoted, so that it cannot pose as a path."""
        if isinstance(value, dict) and value:
            for key, inner in value.items():
                step = key if _PLAIN_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False)
                yield from self.values(inner, f"{name}.{step}" if name else step, keys + key_of(key), depth)
        elif isinstance(value, list) and value:
            for index, inner in enumerate(value):
                yield from self.values(inner, f"{name}[{index}]", (*keys, str(index)), depth)
        elif isinstance(value, str) and value:
            yield from self._string(value, name, keys, depth)
        else:
            yield Value(keys, Row(name=name, value=self.take(json.dumps(value), name), is_text=False))

    def body(self, content_type: str, content: bytes) -> Iterator[Value]:
        """An HTTP body that is neither JSON nor a form."""
        message = self._parsed(f"Content-Type: {content_type}\r\n\r\n".encode() + content)
        if not content_type.lower().startswith("multipart/"):
            kind, charset = message.leaves[0].kind, message.leaves[0].charset
            if kind != "message/rfc822" and b"\0" in content:
                raise NotShowable
            leaf = Leaf(kind if kind == "message/rfc822" else "text/plain", content, charset=charset)
            yield from self._leaf(leaf, "body", 0, is_attached=False)
        elif message.is_sound:
            yield from (self._row(f"body: {name}", value) for name, value in message.headers)
            for number, leaf in enumerate(message.leaves):
                yield from self._leaf(leaf, f"body[{number}]", 0, is_attached=True)
        else:
            yield self._row("body", content.decode(errors="backslashreplace"))

    def _string(self, text: str, name: str, keys: tuple[str, ...], depth: int) -> Iterator[Value]:
        if depth >= _DEEPEST:
            yield self._row(name, text, keys)
        elif inner := self._structure(text):
            yield from self.values(inner[1], f"{name} ({inner[0]})", keys, depth + 1)
        elif calendar.is_calendar(text):
            self.sections.append(calendar.section(self.take(text), name))
        elif _is_mail(head := text[:LONGEST_TEXT].encode(errors="replace")) and _OF_MIME.search(head):
            self._mail(text.encode(errors="backslashreplace"), name, depth)
        elif leaf := self._base64(text, keys):
            if len(text) > _SHORT or _is_mail(leaf.content):
                yield from self._leaf(leaf, f"{name} (base64)", depth, is_attached=True)
            else:
                yield self._row(name, text, keys, means=[leaf.text() or ""])
        else:
            yield self._row(name, text, keys)

    def _row(self, name: str, text: str, keys: tuple[str, ...] = (), **more: Any) -> Value:
        return Value(keys, Row(name=name, value=self.take(text, name), **more))

    def _structure(self, text: str) -> tuple[str, Any] | None:
        """JSON that we would refuse as a call, as for a repeated key, has no one reading."""
        try:
            if text.lstrip()[:1] in ("{", "["):
                self._count(len(text))
                value = strict_json.loads(text.encode())
                return ("JSON", value) if value else None
            if "%" in text and _FORM.fullmatch(text):
                pairs = parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=1000)
                return ("form", dict(pairs) if len(dict(pairs)) == len(pairs) else [*map(list, pairs)])
        except (Problem, ValueError):
            pass
        return None

    def _base64(self, text: str, keys: tuple[str, ...]) -> Leaf | None:
        """Most words are valid base64, so it must give a mail or a text, or stand where a file would."""
        if not (found := _BASE64.fullmatch(text)):
            return None
        self._count(len(text))
        digits = "".join(found[2].split())
        try:
            content = base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
        except ValueError:
            return None
        leaf = Leaf(found[1] or "application/octet-stream", content)
        is_placed = found[1] or (keys and _HOLDS_A_FILE.search(keys[-1]) and " " not in text)
        is_file = is_placed and len(text) >= _SMALLEST_FILE
        return leaf if is_file or _is_mail(content) or (content and leaf.text()) else None

    def _leaf(self, leaf: Leaf, name: str, depth: int, *, is_attached: bool) -> Iterator[Value]:
        if _is_mail(leaf.content) and depth < _DEEPEST:
            self._mail(leaf.content, name, depth)
        elif len(leaf.content) <= LONGEST_TEXT and (inner := self._structure(leaf.text() or "")):
            yield from self.values(inner[1], name, (), depth + 1)
        else:
            self._file(leaf, name, is_attached=is_attached and leaf.kind != "message/rfc822")

    def _mail(self, content: bytes, source: str, depth: int) -> None:
        mail = self._parsed(content)
        self.sections.append(
            section := Section(kind="mail", source=self.take(source), damaged=not mail.is_sound)
        )
        for name, value in mail.headers:
            (section.head if name in ENVELOPE else section.rest).append(self._row(name, value).row)
        if section.damaged:
            section.text = self.take(content.decode(errors="backslashreplace"))
            return
        for number, leaf in enumerate(mail.leaves):
            if number == 0 and leaf.kind == "text/plain" and not leaf.filename:
                section.text = self.take(leaf.text() or "")
            elif leaf.kind == "message/rfc822" and _is_mail(leaf.content) and depth + 1 < _DEEPEST:
                self._mail(leaf.content, leaf.name, depth + 1)
            else:
                is_body = leaf.kind.startswith("text/") and not leaf.filename
                self._file(leaf, leaf.name, is_attached=not is_body)

    def _file(self, leaf: Leaf, source: str, *, is_attached: bool) -> None:
        """An attachment that cannot be shown is named. A body is shown whole, or there is no preview."""
        text = leaf.text() if len(leaf.content) <= 4 * _LARGEST else None
        if not is_attached:
            if text is None:
                raise NotShowable
            self.take(text)
        elif text is not None and not (len(text) <= LONGEST_TEXT and self._files.take(text)):
            text = None
        if text and calendar.is_calendar(text):
            self.sections.append(calendar.section(text, self.take(source)))
        else:
            facts: dict[str, Any] = {"text": text, "bytes": len(leaf.content), "unseen": text is None}
            facts["sha256"] = sha256(leaf.content)
            self.sections.append(Section(kind="file", source=self.take(source), **facts))

    def _parsed(self, content: bytes) -> Mail:
        """The parser's work lies in lines, parts and parameters more than in bytes."""
        lines = max(content.count(b"\n"), content.count(b"\r"))
        self._count(_PER_MAIL + len(content) + _PER_LINE * (lines + content.count(b";")))
        if (mail := parse_mail(content)) is None:
            raise NotShowable
        self._count(_PER_PART * len(mail.leaves))
        return mail

    def _count(self, size: int) -> None:
        self._decoded += size
        if self._decoded > _MOST_DECODED:
            raise NotShowable


def _is_mail(content: bytes) -> bool:
    headers = _HEADERS.match(content[:LONGEST_TEXT] + b"\n")
    return bool(headers and _OF_A_MAIL.search(headers[0]))
