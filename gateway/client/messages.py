"""Reading messages, replies and usage of OpenAI's Chat Completions and Anthropic's Messages.

No key means one thing in one format and another in the other, so nobody has to say which it is. Each value
may be JSON, or the object that a vendor's SDK makes of it.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

_BYTES_PER_TOKEN = 3  # English has about four; code, numbers and Japanese have fewer
_TOKENS_PER_ATTACHMENT = 1500
_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "tool", "function"), "user"),
    "assistant": "assistant",
}
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")
_BROKEN_OFF = ("content_filter", "pause_turn", "refusal")
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)  # open models think in their text
# OpenAI's format has no flag for a failure, so the result's opening has to tell.
_FAILURE = re.compile(
    r"\s*(?:(?:\w*error|\w*exception|traceback|failed|fatal)\b"
    r'|\{\s*"error":\s*["{t]'
    r'|\{.{0,200}?"status":\s*[45]\d\d\b)',
    re.IGNORECASE,
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|window|size|limit)|(?:prompt|input) is too long|maximum prompt length"
    r"|exceeds the maximum number of tokens|reduce the length|request_too_large",
    re.IGNORECASE,
)
_OUT_OF_TURN = re.compile(r"unexpected role|must alternate", re.IGNORECASE)


class Call(NamedTuple):
    id: str
    tool: str
    arguments: str


class Result(NamedTuple):
    id: str
    text: str
    failed: bool
    final: bool = True


@dataclass
class Turn:
    """One message as we read it. A tool's result is in a `user` turn, but is never part of its `text`."""

    message: Any
    role: Literal["system", "user", "assistant"]
    text: str = ""
    thinking: str = ""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    attachments: int = 0

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and not self.results

    @property
    def texts(self) -> list[str]:
        calls = (f"{call.tool} {call.arguments}" for call in self.calls)
        return [self.thinking, self.text, *calls, *(result.text for result in self.results)]

    @property
    def tokens(self) -> int:
        return sum(map(estimate, self.texts)) + self.attachments * _TOKENS_PER_ATTACHMENT


class Reply(NamedTuple):
    turn: Turn
    words: str
    ending: str | None

    @property
    def cut_off(self) -> bool:
        return self.ending in _CUT_OFF

    @property
    def finished(self) -> bool:
        return self.ending not in (*_CUT_OFF, *_BROKEN_OFF)


class Usage(NamedTuple):
    """No token is in two of these."""

    input: int = 0
    cached: int = 0
    cache_written: int = 0
    output: int = 0


def estimate(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


def is_overflow(error: object) -> bool:
    return bool(_OVERFLOW.search(str(error)))


def is_out_of_turn(error: object) -> bool:
    return bool(_OUT_OF_TURN.search(str(error)))


def prompt_behind_results(turn: Turn) -> Turn | None:
    """In Anthropic's format, what is said while a tool runs shares a message with its result."""
    if turn.role != "user" or not (turn.results and turn.text.strip()):
        return None
    parts = [part for part in _get(turn.message, "content") if _get(part, "type") != "tool_result"]
    return read_turn({"role": "user", "content": parts})


def read_turn(message: Any) -> Turn:
    if (role := _get(message, "role")) not in _ROLES:
        raise ValueError(f"This is no message of Chat Completions or of Messages: its role is {role!r}.")
    turn = Turn(message, _ROLES[role])
    if role in ("tool", "function"):
        text = _content(_get(message, "content"), turn)
        answers = _get(message, "tool_call_id" if role == "tool" else "name")
        turn.results.append(Result(answers, text, bool(_FAILURE.match(text))))
        return turn
    turn.text = _content(_get(message, "content"), turn)
    for call in _get(message, "tool_calls") or ():
        turn.calls.append(_call(_get(call, "id"), _get(call, "function") or _get(call, "custom")))
    if call := _get(message, "function_call"):
        turn.calls.append(_call(_get(call, "name"), call))
    return turn


def read_reply(response: Any) -> Reply:
    if choices := _get(response, "choices"):
        message, ending = _get(choices[0], "message"), _get(choices[0], "finish_reason")
    elif (content := _get(response, "content")) is not None:
        message, ending = {"role": "assistant", "content": content}, _get(response, "stop_reason")
    else:
        raise ValueError(
            f"this {type(response).__name__} is no whole reply of Chat Completions or of Messages"
        )
    turn = read_turn(message)
    return Reply(turn, _THINKING.sub("", turn.text).strip(), ending)


def read_usage(usage: Any) -> Usage | None:
    """OpenAI counts cached tokens within the prompt's, and Anthropic beside them."""
    if prompt := _get(usage, "prompt_tokens"):
        details = _get(usage, "prompt_tokens_details")
        cached, written = _counts(details, "cached_tokens", "cache_write_tokens")
        # Some servers count the model's thinking in the total alone.
        output, total = _counts(usage, "completion_tokens", "total_tokens")
        return Usage(max(prompt - cached - written, 0), cached, written, max(output, total - prompt))
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    return Usage(*counts) if any(counts := _counts(usage, *names)) else None


def _get(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _counts(value: Any, *names: str) -> list[int]:
    return [_get(value, name) or 0 for name in names]


def _call(call_id: str, call: Any) -> Call:
    arguments = _get(call, "arguments") or _get(call, "input") or {}
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, sort_keys=True, default=str)
    return Call(call_id, _get(call, "name"), arguments)


def _content(content: Any, turn: Turn) -> str:
    """Returns its plain text, and adds everything else to `turn`."""
    if not isinstance(content, list | tuple):
        return "" if content is None else str(content)
    texts = []
    for part in content:
        kind = _get(part, "type") or ""
        if kind == "text":
            texts.append(_get(part, "text") or "")
        elif kind.endswith("thinking"):
            turn.thinking += _get(part, "thinking") or ""
        elif kind.endswith("tool_use"):  # also those that the vendor runs, such as `server_tool_use`
            turn.calls.append(_call(_get(part, "id"), part))
        elif kind.endswith("tool_result"):
            text, status = _content(_get(part, "content"), turn), _get(part, "status")
            failed = _get(part, "is_error") or status == "failed" or _FAILURE.match(text)
            turn.results.append(Result(_get(part, "tool_use_id"), text, bool(failed), status != "running"))
        else:
            turn.attachments += 1
    return "\n".join(texts)
