"""Keeps the gateway's credentials out of replies, since error pages and echo endpoints repeat them."""

import re
from collections.abc import Iterable

from gateway.base.credentials import PLACEHOLDER
from gateway.log.redaction.known import KnownSecrets, Span, known_secrets
from gateway.log.redaction.secrets import Secrets

_BEFORE_A_JSON_VALUE = re.compile(rb'[^\\]": ?\Z')


class Scrubber:
    def __init__(self, secrets: Iterable[str], charset: str | None = None) -> None:
        """`secrets` is read at each use, so a credential that joins it later is blanked too."""
        self._secrets = secrets
        self._charset = charset

    @property
    def _known(self) -> KnownSecrets:
        if self._charset is None and isinstance(self._secrets, Secrets):
            return self._secrets.known
        return known_secrets(frozenset(self._secrets), self._charset)

    def reading(self, charset: str | None) -> "Scrubber":
        """The scrubber for a reply that declares `charset`, which is a codec's own name."""
        return self if charset in (None, "utf-8") else Scrubber(self._secrets, charset)

    def whole(self, content: bytes) -> bytes:
        return self._blanked(content, spans) if (spans := self._known.spans(content)) else content

    def so_far(self, content: bytes) -> tuple[bytes, bytes]:
        """For a stream: what is safe to send now, and an end that may be the start of a credential.

        Only such an end is held back, so the events of a stream are not delayed. When the stream is over,
        what was held back goes through `whole`.
        """
        cut = self._known.unfinished(content)
        spans = list(self._known.spans(content))
        cut = min([cut, *(start for start, end in spans if end > cut)])
        return self._blanked(content[:cut], [span for span in spans if span[1] <= cut]), content[cut:]

    def _blanked(self, content: bytes, spans: Iterable[Span]) -> bytes:
        result, done = bytearray(), 0
        for start, end in spans:
            result += content[done:start]
            result += self._placeholder(content[start:end], content[max(0, start - 4) : start])
            done = end
        return bytes(result + content[done:]) if done else content

    def _placeholder(self, secret: bytes, before: bytes) -> bytes:
        """It is written as the credential was, so that the reply can still be decoded and parsed."""
        if encoding := self._known.recoded.get(secret):
            return PLACEHOLDER.encode(encoding)
        if secret.isdigit() and _BEFORE_A_JSON_VALUE.search(before):
            return f'"{PLACEHOLDER}"'.encode()
        padding = secret[1:4] if secret[1:4] == b"\0\0\0" else b"\0" * (secret[1:2] == b"\0")
        return padding.join(character.encode() for character in PLACEHOLDER)
