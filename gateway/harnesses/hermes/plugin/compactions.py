"""Finding the summary of a compaction among a conversation's messages, once."""

import re
from typing import Any

from .hermes import text_of

_START = "[CONTEXT COMPACTION"
_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_MERGED = "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"

_reported: set[int] = set()
_sessions: set[str] = set()


def split_summary(text: str) -> tuple[str, str]:
    """The summary in a message, and the words after it. It may also follow the words of a kept message."""
    merged = text.startswith("[PRIOR CONTEXT") and text.partition(_MERGED)[2]
    if not (summary := (merged or text).lstrip()).startswith(_START):
        return "", text
    summary, *rest = _END.split(summary, maxsplit=1)
    return summary.strip(), "".join(rest).strip()


def new_summary(messages: list[Any]) -> str | None:
    return next((each for each in _summaries(messages) if hash(each) not in _reported), None)


def note_reported(summary: str) -> None:
    _reported.add(hash(summary))


def note_resumed(session: str, history: list[Any]) -> None:
    """What a session held before this process first saw it is no news. The transcript tells of that."""
    if session not in _sessions:
        _sessions.add(session)
        _reported.update(map(hash, _summaries(history)))


def _summaries(messages: list[Any]) -> list[str]:
    """The newest comes first."""
    said = (each for each in messages[::-1] if isinstance(each, dict) and each.get("role") != "tool")
    return [summary for each in said if (summary := split_summary(text_of(each.get("content")))[0])]
