"""multipart/form-data, read into parts and written afresh, so no server can find a part that we did not."""

import re
import secrets
from dataclasses import dataclass

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from gateway.base.web.problem import Problem, quoted
from gateway.base.web.strict_json import utf8
from gateway.upstream.http.urls import MAX_FIELDS

_UNSAFE_IN_HEADER = re.compile(r'["\\\x00-\x1f\x7f]')
_AS_IS = (b"binary", b"8bit", b"7bit")


@dataclass(frozen=True)
class Part:
    name: str
    filename: str | None
    content_type: str | None
    content: bytes


def parse(content: bytes, boundary: str) -> list[Part]:
    reader = _Reader()
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: reader.name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: reader.value.extend(data[start:end]),
                "on_header_end": reader.end_header,
                "on_part_data": lambda data, start, end: reader.content.extend(data[start:end]),
                "on_part_end": reader.end_part,
                "on_end": reader.end,
            },
        )
        parser.write(content)
    except FormParserError as error:
        raise _malformed(str(error)) from None
    if not reader.ended:
        raise _malformed("the closing boundary is missing")
    return reader.parts


def encode(parts: list[Part]) -> tuple[str, bytes]:
    """The content type and the body. The agent cannot guess the boundary, so cannot hide one in a part."""
    boundary = secrets.token_hex(16)
    pieces = []
    for part in parts:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{part.name}"'
        if part.filename is not None:
            head += f'; filename="{part.filename}"'
        if part.content_type:
            head += f"\r\nContent-Type: {part.content_type}"
        pieces += [head.encode(), b"\r\n\r\n", part.content, b"\r\n"]
    return f"multipart/form-data; boundary={boundary}", b"".join([*pieces, f"--{boundary}--\r\n".encode()])


class _Reader:
    def __init__(self) -> None:
        self.name, self.value, self.content = bytearray(), bytearray(), bytearray()
        self.headers: dict[bytes, bytes] = {}
        self.parts: list[Part] = []
        self.ended = False

    def end_header(self) -> None:
        name = bytes(self.name).lower()
        if name in self.headers:
            raise _malformed(f"a part has {quoted(name.decode('latin-1'))} twice")
        self.headers[name] = bytes(self.value).strip()
        self.name.clear()
        self.value.clear()

    def end_part(self) -> None:
        if len(self.parts) >= MAX_FIELDS:
            raise Problem(400, "too_many_fields", f"The form has more than {MAX_FIELDS:,} fields.")
        kind, options = parse_options_header(self.headers.get(b"content-disposition"))
        if kind != b"form-data" or b"name" not in options:
            raise _malformed("a part has no name")
        if self.headers.get(b"content-transfer-encoding", b"binary").lower() not in _AS_IS:
            raise _malformed("a part has a Content-Transfer-Encoding; send its bytes as they are")
        filename, content_type = options.get(b"filename"), self.headers.get(b"content-type")
        self.parts.append(
            Part(
                _quotable(options[b"name"]),
                None if filename is None else _quotable(filename),
                _quotable(content_type.replace(b'"', b"")) if content_type else None,
                bytes(self.content),
            )
        )
        self.headers.clear()
        self.content.clear()

    def end(self) -> None:
        self.ended = True


def _quotable(value: bytes) -> str:
    text = utf8(value, "A part's header")
    if _UNSAFE_IN_HEADER.search(text):
        raise _malformed(f"{quoted(text)} has a quotation mark, a backslash or a control character")
    return text


def _malformed(why: str) -> Problem:
    return Problem(400, "bad_multipart", f"The multipart body is not valid: {why}.")
