"""What a harness's requests to its model say about themselves: the session, and who wrote which text.

All of it is the client's claim, so no label here is a person's. A program that is none of these harnesses is
a plain `ModelClient`, of which nothing is assumed.
"""

import re
from collections.abc import Iterator, Mapping

from gateway.base.call import LONGEST_NAME
from gateway.base.loose_json import decoded, mapping
from gateway.base.origin import Origin
from gateway.harnesses.claude_code import transcript as claude_code
from gateway.harnesses.codex import transcript as codex
from gateway.harnesses.messages import unwrap

Authored = Iterator[tuple[Origin, str]]

# A summary begins so. They hold for every client, since a harness's instructions can be replaced.
_SUMMARY = re.compile(
    r"\s*(?:This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
    r"|The conversation history before this point was compacted"
    r"|\[CONTEXT COMPACTION"
    # Agent frameworks word it in many ways, but each says that the conversation is this one.
    r"|(?i:\W{0,4}(?:(?:here|this) is (?:a|the) )?summary of (?:the |our )?"
    r"(?:(?:earlier|previous|prior) conversation|conversation (?:so far|to date|earlier))\W{0,4}[:\n].{40}))",
    re.DOTALL,
)
_OPENING = 400


class ModelClient:
    """Its methods take the start of a request's instructions, or one whole text of a message."""

    # Whether a request with no tools and no earlier reply is the harness's own errand, such as a title.
    makes_side_requests = False
    summary_requests: tuple[str, ...] = ()  # how the instructions or the last prompt of one begin

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._headers = headers

    def sent(self, instructions: str) -> bool:
        return True

    @property
    def session(self) -> str | None:
        return None

    @property
    def subagent(self) -> str | None:
        return None

    def asks_for_summary(self, instructions: str, last_prompt: str) -> bool:
        return any(text.lstrip().startswith(self.summary_requests) for text in (instructions, last_prompt))

    def is_summary(self, text: str) -> bool:
        return _SUMMARY.match(text[:_OPENING]) is not None

    def prompt(self, text: str) -> Authored:
        yield Origin.UNVERIFIED, text

    def instructions(self, text: str) -> Authored:
        yield Origin.HARNESS, text

    def result(self, text: str) -> Authored:
        """The tool's own words come first. A harness may put others after them."""
        yield Origin.TOOL, text

    def _header(self, name: str) -> str | None:
        return self._headers.get(name, "")[:LONGEST_NAME] or None


class NoClient(ModelClient):
    """For a reply. The model cannot make a compaction by beginning as a summary does."""

    def is_summary(self, text: str) -> bool:
        return False


class _ClaudeCode(ModelClient):
    makes_side_requests = True
    summary_requests = ("CRITICAL: Respond with TEXT ONLY",)
    _OUR_NOTE = re.compile(r"^\S{1,200} hook additional context: (Anchorgate: .*(?:\n.+)*)", re.MULTILINE)

    def sent(self, instructions: str) -> bool:
        return self.session is not None

    @property
    def session(self) -> str | None:
        return self._header("x-claude-code-session-id")

    @property
    def subagent(self) -> str | None:
        return self._header("x-claude-code-agent-id")

    def prompt(self, text: str) -> Authored:
        for origin, part in claude_code.authors({}, text):
            if origin is Origin.HARNESS:
                yield from self.instructions(part)
            else:
                yield Origin.UNVERIFIED if origin is Origin.TERMINAL else origin, part

    def instructions(self, text: str) -> Authored:
        for index, part in enumerate(self._OUR_NOTE.split(text) if "Anchorgate: " in text else [text]):
            yield Origin.GATEWAY if index % 2 else Origin.HARNESS, part

    def result(self, text: str) -> Authored:
        output, tag, notices = text.partition("<system-reminder>")
        if not (tag and text.rstrip().endswith("</system-reminder>")):
            yield Origin.TOOL, text
            return
        yield Origin.TOOL, output
        for origin, part in unwrap(tag + notices, {"system-reminder": Origin.HARNESS}, Origin.TOOL):
            yield from self.instructions(part) if origin is Origin.HARNESS else [(origin, part)]


class _Codex(ModelClient):
    makes_side_requests = True

    def sent(self, instructions: str) -> bool:
        return "x-codex-turn-metadata" in self._headers or "codex" in self._headers.get("originator", "")

    @property
    def session(self) -> str | None:
        return self._header("session-id")

    @property
    def subagent(self) -> str | None:
        return self._header("thread-id") if "x-codex-parent-thread-id" in self._headers else None

    def asks_for_summary(self, instructions: str, last_prompt: str) -> bool:
        return (
            mapping(decoded(self._headers.get("x-codex-turn-metadata"))).get("request_kind") == "compaction"
        )

    def prompt(self, text: str) -> Authored:
        return codex.authors(text, Origin.UNVERIFIED)


class _OpenClaw(ModelClient):
    summary_requests = ("You are a context summarization assistant",)
    _CONTEXT = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
    _ENVELOPE = re.compile(
        r"(?:\[\w{3} \d{4}-[^\]\n]{1,40}\] )?(?:[^\n]{1,80} ⟦openclaw:ctx⟧\n```json\n[^\n]*\n```\s*)*"
    )

    def sent(self, instructions: str) -> bool:
        return "openclaw" in instructions.lower() or instructions.startswith(self.summary_requests)

    def prompt(self, text: str) -> Authored:
        if text.startswith(self._CONTEXT):  # It quotes earlier turns, as JSON strings.
            yield Origin.HARNESS, "\n".join(map(_unquoted, text.split("\n")))
            return
        envelope = self._ENVELOPE.match(text)
        start = envelope.end() if envelope else 0
        words, label, runtime = text[start:].partition("\n\nRuntime: agent=")
        yield Origin.HARNESS, text[:start]
        yield Origin.UNVERIFIED, words
        yield Origin.HARNESS, (label + runtime).lstrip()


class _Hermes(ModelClient):
    summary_requests = ("You are a summarization agent creating a context checkpoint",)
    _STEERING = "\n\n[OUT-OF-BAND USER MESSAGE"
    _STEERING_END = "[/OUT-OF-BAND USER MESSAGE]"

    def sent(self, instructions: str) -> bool:
        return "Hermes Agent" in instructions or instructions.startswith(self.summary_requests)

    def prompt(self, text: str) -> Authored:
        words, label, note = text.partition("\n\n[System note: ")
        is_noted = note.rstrip().endswith("]")
        yield Origin.UNVERIFIED, words if is_noted else text
        yield Origin.HARNESS, (label + note).lstrip() if is_noted else ""

    def result(self, text: str) -> Authored:
        output, label, rest = text.rpartition(self._STEERING)
        is_steered = label and rest.rstrip().endswith(self._STEERING_END)
        yield Origin.TOOL, output if is_steered else text
        if is_steered:
            yield Origin.UNVERIFIED, rest.partition("\n")[2].rstrip().removesuffix(self._STEERING_END).strip()


class _HermesTitle(ModelClient):
    makes_side_requests = True

    def sent(self, instructions: str) -> bool:
        return instructions.startswith("Generate a short, descriptive title")


def _unquoted(line: str) -> str:
    quoted = decoded(f"[{line}]") if line.startswith('"') else None
    return str(quoted[0]) if isinstance(quoted, list) else line


def client_of(headers: Mapping[str, str], instructions: str) -> ModelClient:
    """`instructions` is the start of the request's first message, whatever its role."""
    clients = (each(headers) for each in (_ClaudeCode, _Codex, _Hermes, _HermesTitle, _OpenClaw, ModelClient))
    return next(client for client in clients if client.sent(instructions))
