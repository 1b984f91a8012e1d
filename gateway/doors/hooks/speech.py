"""The agent's own text. Claude Code reports a message line by line, and the last one again at the end."""

from dataclasses import dataclass, field

from gateway.base.call import Conversation

_MOST_CONVERSATIONS = 1000
_LONGEST_UNRECORDED = 256 * 1024
_OVERHEAD = 64  # Each piece counts for this much more, so that very many short ones are bounded too.


@dataclass
class _Speaker:
    pieces: dict[tuple[str, int], str] = field(default_factory=dict)
    # The hash of the last message, and whether it came in pieces, until it has come the other way too.
    awaiting_twin: tuple[int, bool] | None = None

    def flush(self) -> list[str]:
        messages: dict[str, list[str]] = {message: [] for message, _ in self.pieces}
        for (message, _), text in sorted(self.pieces.items(), key=lambda piece: piece[0][1]):
            messages[message].append(text)
        self.pieces = {}
        whole = map("".join, messages.values())
        return [text for text in whole if self.is_new(text, in_pieces=True)]

    def is_new(self, text: str, *, in_pieces: bool) -> bool:
        if not text.strip():
            return False
        is_twin = self.awaiting_twin == (hash(text.strip()), not in_pieces)
        self.awaiting_twin = None if is_twin else (hash(text.strip()), in_pieces)
        return not is_twin


class Speech:
    """Both methods return the whole messages that are now ready to be recorded, each of them once."""

    def __init__(self) -> None:
        self._speakers: dict[Conversation, _Speaker] = {}

    def piece(self, within: Conversation, message: str, index: int, text: str, *, final: bool) -> list[str]:
        speaker = self._speaker(within)
        speaker.pieces[message, index] = text
        too_long = sum(len(each) + _OVERHEAD for each in speaker.pieces.values()) > _LONGEST_UNRECORDED
        return speaker.flush() if final or too_long else []

    def last_words(self, within: Conversation, text: str) -> list[str]:
        speaker = self._speaker(within)
        return speaker.flush() + ([text] if speaker.is_new(text, in_pieces=False) else [])

    def _speaker(self, within: Conversation) -> _Speaker:
        self._speakers[within] = speaker = self._speakers.pop(within, None) or _Speaker()
        if len(self._speakers) > _MOST_CONVERSATIONS:
            del self._speakers[next(iter(self._speakers))]
        return speaker
