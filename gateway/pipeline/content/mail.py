"""A mail in MIME, taken apart for a person. Every body is kept, since a reader may be shown any of them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import BytesHeaderParser
from typing import Any

from gateway.log.encoding import sha256
from gateway.pipeline.content.item import LONGEST_TEXT, Allowance, Part

_ADDRESSES = ("To", "Cc", "Bcc", "Resent-To", "Resent-Cc", "Resent-Bcc", "From", "Reply-To")
ENVELOPE = (*_ADDRESSES, "Subject")
_ENCODINGS = re.compile("7bit|8bit|binary|base64|quoted-printable", re.IGNORECASE)
# A header is left out only if it says no more than the parts that are shown.
_SAYS_NO_MORE = re.compile(
    rf"Mime-Version: 1\.0|Content-Transfer-Encoding: (?:{_ENCODINGS.pattern})"
    r'|Content-Type: [\w.+/-]{1,100}(?:;\s*(?:charset|boundary)=(?:"[^"]{1,70}"|[\w=-]{1,70})){0,2}'
    r'|Content-Disposition: (?:inline|attachment)(?:;\s*filename\*?=(?:"[^"]{1,200}"|[\w.%\'-]{1,200}))?',
    re.IGNORECASE | re.ASCII,
)
_ADDRESS_SYNTAX = re.compile(r'[@<>()",;:\\\r\n]')
_ASCII_TEXT = re.compile(rb"(?:\xff\xfe|\xfe\xff)?([\t\r\n -~]*+)")
# The standard parser's work grows with the product of lines and nesting, and the square of a header's length.
_MOST_LINES = 400_000
_MOST_CONTAINERS = 20
_MOST_HEADERS = 1000
_MOST_HEADER_LINES = 30_000  # at most, going by the colons and the indents
_LONGEST_HEADER = 4096
_CONTENT_HEADER = re.compile(rb"^content-.*+(?:\n[ \t].*+)*+", re.IGNORECASE | re.MULTILINE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
# Mail programs write the vendors' larger character sets under these names, and read them so too.
_READ_AS = {
    **dict.fromkeys(("shift_jis", "shift-jis", "sjis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("euc-kr", "ks_c_5601-1987"), "cp949"),
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-8859-1": "cp1252",
    "us-ascii": "utf-8",
}


@dataclass(frozen=True, slots=True)
class Leaf:
    """A body or an attachment, without its transfer encoding."""

    kind: str
    content: bytes
    filename: str = ""
    charset: str = "utf-8"

    @property
    def name(self) -> str:
        return f"{self.filename[:200]} ({self.kind[:100]})" if self.filename else self.kind[:100]

    def text(self) -> str | None:
        """None if it is not text. Senders label many a text file `application/octet-stream`."""
        if self.kind == "application/pdf":  # Its source may be ASCII, and still says nothing to a reader.
            return None
        if plain := _ASCII_TEXT.fullmatch(self.content):  # A false charset would garble what a server reads.
            return plain[1].decode()
        if self.content.startswith((b"\xff\xfe", b"\xfe\xff")):
            charset = "utf-16"
        elif re.search("puny|idna|escape", self.charset):  # These are Python's own, and some are very slow.
            charset = "utf-8"
        else:
            charset = _READ_AS.get(self.charset, self.charset)
        is_labelled_text = self.kind.startswith(("text/", "message/", "multipart/"))
        try:
            text = self.content.decode(charset).encode().decode().removeprefix("\ufeff")
        except (LookupError, ValueError):
            return self.content.decode(errors="backslashreplace") if is_labelled_text else None
        return text if is_labelled_text or not _CONTROL.search(text) else None


@dataclass(frozen=True, slots=True)
class Mail:
    headers: list[tuple[str, str]]  # The recipients come first.
    leaves: list[Leaf]
    is_sound: bool  # It has one reading. A server may find other recipients or parts in one that is not.


def parse_mail(content: bytes) -> Mail | None:
    """None if it cannot be parsed, or if even its headers are too long to show."""
    lines = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(head := lines.partition(b"\n\n")[0]) > LONGEST_TEXT:
        return None
    try:
        if not _is_modest(lines):  # Its recipients are shown all the same, and the rest as one part.
            headers = _headers(BytesHeaderParser().parsebytes(head))
            return Mail(headers, [Leaf("message/rfc822", content)], is_sound=False)
        message = message_from_bytes(content)
        leaves = list(_leaves(message))  # Decoding them is what finds the faults in their base64.
        if not (is_sound := all(map(_is_sound, message.walk()))):
            leaves.append(Leaf("message/rfc822", content))
        return Mail(_headers(message), leaves, is_sound)
    except (MessageError, ValueError, LookupError, TypeError):  # The standard parser has many ways to fail.
        return None


def abridged(mail: Mail, allowance: Allowance) -> tuple[dict[str, Any], list[Part]]:
    """As much of its headers and parts as a card has room to keep."""
    headers: dict[str, list[str]] = {}
    for name, value in mail.headers:
        if allowance.take(name + value, is_a_row=True):
            headers.setdefault(name, []).append(value)
    parts = [_part(leaf, allowance) for leaf in mail.leaves]
    return {name: values[0] if len(values) == 1 else values for name, values in headers.items()}, parts


def _part(leaf: Leaf, allowance: Allowance) -> Part:
    part = Part(name=leaf.name, bytes=len(leaf.content), sha256=sha256(leaf.content))
    if part.bytes <= LONGEST_TEXT and (text := leaf.text()) is not None and allowance.take(text):
        part.text = text.replace("\r\n", "\n")
    return part


def _is_modest(content: bytes) -> bool:
    if content.count(b"\n") > _MOST_LINES or content.count(b"\n--") > _MOST_HEADERS:
        return False
    if content.count(b":") + content.count(b"\n ") + content.count(b"\n\t") > _MOST_HEADER_LINES:
        return False
    headers = _CONTENT_HEADER.findall(content)
    if len(headers) > _MOST_HEADERS or any(len(header) > _LONGEST_HEADER for header in headers):
        return False
    return sum(bool(re.search(rb"(?i)multipart/|message/", header)) for header in headers) <= _MOST_CONTAINERS


def _is_sound(part: Message) -> bool:
    """The parser knows uuencode too, and drops whatever stands around it."""
    encodings = part.get_all("Content-Transfer-Encoding", ["7bit"])
    repeats = len(encodings) > 1 or len(part.get_all("Content-Type", ())) > 1
    return not (part.defects or repeats or part.get_unixfrom()) and bool(
        _ENCODINGS.fullmatch(str(encodings[0]))
    )


def _headers(message: Message) -> list[tuple[str, str]]:
    """The parts' own headers follow the mail's. No header's name has a space, so none can pose as one."""
    written = [
        (f"Part {number} {name.title()}" if number else name.title(), _as_utf8(value))
        for number, part in enumerate(_parts(message))
        for name, value in part.raw_items()
        if not _SAYS_NO_MORE.fullmatch(f"{name}: {value}")
    ]
    written.sort(key=lambda header: (*ENVELOPE, header[0]).index(header[0]))
    return [(name, _decoded(value, has_addresses=name in _ADDRESSES)) for name, value in written]


def _parts(message: Message) -> Iterator[Message]:
    """The message and all its parts, but not those of an attached mail."""
    yield message
    if _is_container(message):
        for part in message.get_payload():
            yield from _parts(part) if isinstance(part, Message) else ()


def _is_container(part: Message) -> bool:
    return part.get_content_maintype() == "multipart" and part.is_multipart()


def _leaves(message: Message) -> Iterator[Leaf]:
    """An attached mail stays one leaf, or its bodies would pass for this mail's own."""
    if not _is_container(message):
        payload = message.get_payload(decode=True)
        yield Leaf(
            _as_utf8(message.get_content_type()),
            payload if isinstance(payload, bytes) else _attached_mail(message),
            _decoded(_as_utf8(message.get_filename() or "")),
            message.get_content_charset("utf-8"),
        )
        return
    for part in message.get_payload():
        yield from _leaves(part) if isinstance(part, Message) else ()
    # No mail program shows what stands before the first part or after the last, but it is sent.
    for name, text in (("preamble", message.preamble), ("epilogue", message.epilogue)):
        if text and text.strip():
            yield Leaf("text/plain", _as_utf8(text).encode(), name)


def _attached_mail(part: Message) -> bytes:
    inner = (each for each in part.get_payload() if isinstance(each, Message))
    return b"".join(each.as_bytes(policy=each.policy.clone(max_line_length=None)) for each in inner)


def _decoded(header: str, *, has_addresses: bool = False) -> str:
    """Unfolded, and with its encoded words in plain. One that cannot be decoded stays as it was written."""
    header = re.sub(r"\r?\n(?=[ \t])", "", header)
    if len(header) > _LONGEST_HEADER or not header.isascii():
        return header
    try:
        words = [(word, _READ_AS.get(charset or "", charset)) for word, charset in decode_header(header)]
        if has_addresses:
            words = [
                (_as_a_name(word, charset), "utf-8") if charset else (word, None) for word, charset in words
            ]
        return str(make_header(words)).encode().decode()
    except (LookupError, ValueError, MessageError):
        return header


def _as_a_name(word: bytes, charset: str) -> str:
    """An encoded word is only ever a name. Unquoted, it could pass for an address or comment one out."""
    name = word.decode(charset)
    return json.dumps(name, ensure_ascii=False) if _ADDRESS_SYNTAX.search(name) else name


def _as_utf8(text: str) -> str:
    """The parser hands over bytes beyond ASCII as surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()
