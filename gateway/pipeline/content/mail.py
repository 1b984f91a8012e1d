"""A mail in MIME, taken apart for a person. Every body is kept, since a reader may be shown any of them."""

import re
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import BytesHeaderParser
from typing import Any

from gateway.log.encoding import sha256
from gateway.pipeline.content.item import LONGEST_TEXT, Allowance, Part

_FIRST = ("To", "Cc", "Bcc", "From", "Reply-To", "Subject")
_STRUCTURAL = ("Mime-Version", "Content-Type", "Content-Transfer-Encoding")
# The standard parser's work grows with the product of lines and nesting, and the square of a header's length.
_MOST_LINES = 400_000
_MOST_CONTAINERS = 20
_MOST_HEADERS = 1000
_MOST_HEADER_LINES = 30_000  # at most, going by the colons and the indents
_LONGEST_HEADER = 4096
_CONTENT_HEADER = re.compile(rb"^content-.*+(?:\n[ \t].*+)*+", re.IGNORECASE | re.MULTILINE)


def read_mail(content: bytes, allowance: Allowance) -> tuple[dict[str, Any], list[Part]] | None:
    """Its headers and its parts, or None if even the headers are too long to show."""
    lines = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(head := lines.partition(b"\n\n")[0]) > LONGEST_TEXT:
        return None
    if not _is_modest(lines):  # its recipients are shown all the same, and the rest as one part
        whole = Part(name="message/rfc822", bytes=len(content), sha256=sha256(content))
        return _headers(BytesHeaderParser().parsebytes(head), allowance), [whole]
    message = message_from_bytes(content)
    return _headers(message, allowance), [_part(each, allowance) for each in _leaves(message)]


def _is_modest(content: bytes) -> bool:
    if content.count(b"\n") > _MOST_LINES or content.count(b"\n--") > _MOST_HEADERS:
        return False
    if content.count(b":") + content.count(b"\n ") + content.count(b"\n\t") > _MOST_HEADER_LINES:
        return False
    headers = _CONTENT_HEADER.findall(content)
    if len(headers) > _MOST_HEADERS or any(len(header) > _LONGEST_HEADER for header in headers):
        return False
    return sum(bool(re.search(rb"(?i)multipart/|message/", header)) for header in headers) <= _MOST_CONTAINERS


def _headers(message: Message, allowance: Allowance) -> dict[str, Any]:
    def rank(name: str) -> int:
        return _FIRST.index(name) if name in _FIRST else len(_FIRST)

    headers: dict[str, list[str]] = {}
    written = ((name.title(), _as_utf8(value)) for name, value in message.raw_items())
    for name, value in sorted(written, key=lambda header: rank(header[0])):
        if name not in _STRUCTURAL and allowance.take(name + value, is_a_row=True):
            headers.setdefault(name, []).append(_decoded(value))
    return {name: values[0] if len(values) == 1 else values for name, values in headers.items()}


def _leaves(message: Message) -> list[Message]:
    """An attached mail stays one part, or its bodies would pass for this mail's own."""
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        return [message]
    return [leaf for part in message.get_payload() if isinstance(part, Message) for leaf in _leaves(part)]


def _part(part: Message, allowance: Allowance) -> Part:
    payload = part.get_payload(decode=True)
    content = payload if isinstance(payload, bytes) else _attached_mail(part)
    kind, filename = _as_utf8(part.get_content_type()), _decoded(_as_utf8(part.get_filename() or ""))
    found = Part(
        name=f"{filename[:200]} ({kind[:100]})" if filename else kind[:100],
        bytes=len(content),
        sha256=sha256(content),
    )
    if kind.startswith(("text/", "message/", "multipart/")) and len(content) <= LONGEST_TEXT:
        text = _text(content, part.get_content_charset("utf-8")).replace("\r\n", "\n")
        found.text = text if allowance.take(text) else None
    return found


def _attached_mail(part: Message) -> bytes:
    inner = (each for each in part.get_payload() if isinstance(each, Message))
    return b"".join(each.as_bytes(policy=each.policy.clone(max_line_length=None)) for each in inner)


def _text(content: bytes, charset: str) -> str:
    if re.search("puny|idna", charset):  # Python knows these, no mail uses them, and they take quadratic time
        charset = "utf-8"
    try:
        return content.decode(charset).encode().decode()
    except (LookupError, ValueError):
        return content.decode(errors="backslashreplace")


def _decoded(header: str) -> str:
    """Unfolded, and with its encoded words in plain. One that cannot be decoded stays as it was written."""
    header = re.sub(r"\r?\n(?=[ \t])", "", header)
    if len(header) > _LONGEST_HEADER or not header.isascii():
        return header
    try:
        return str(make_header(decode_header(header))).encode().decode()
    except (LookupError, ValueError, MessageError):
        return header


def _as_utf8(text: str) -> str:
    """The parser hands over bytes beyond ASCII as surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()
