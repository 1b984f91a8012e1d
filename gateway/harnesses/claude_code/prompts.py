"""Who wrote what Claude Code files under `user`. Fewer than one such record in ten is a person's.

Newer versions say so in fields, which win. Older ones leave only the wrappers and openings of the text.
"""

import re
from collections.abc import Iterator

from gateway.base.loose_json import Json, mapping
from gateway.base.origin import Origin
from gateway.harnesses.messages import inside, unwrap

_WRAPPERS = {
    "bash-input": Origin.TERMINAL,
    "user-memory-input": Origin.TERMINAL,
    "channel": Origin.EXTERNAL,
    "teammate-message": Origin.AGENT,
    **dict.fromkeys(
        ("bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr", "ide_selection"),
        Origin.TOOL,
    ),
    **dict.fromkeys(
        ("task-notification", "agent-notification", "bash-notification", "system-reminder"), Origin.HARNESS
    ),
    **dict.fromkeys(
        ("local-command-caveat", "ide_opened_file", "ide_diagnostics", "user-prompt-submit-hook"),
        Origin.HARNESS,
    ),
}
_KINDS = {
    "channel": Origin.EXTERNAL,
    "coordinator": Origin.AGENT,
    "task-notification": Origin.HARNESS,
    "auto-continuation": Origin.HARNESS,
    "observer-activity": Origin.HARNESS,
}
_NOTICES = ("[Request interrupted", "Caveat: The messages below were generated", "Stop hook feedback:")
_NOTIFICATIONS = ("<task-notification>", "<agent-notification>", "<bash-notification>")
_PLAN = "Implement the following plan:"
_REJECTED = "The user doesn't want to proceed with this tool use."
_REASON = re.compile(r"the user said:\s*|reason for the rejection:\s*")
_NO_REASON = "The user wants to clarify these questions."

SUMMARY_OPENING = "This session is being continued from a previous conversation"


def authors(labels: Json, text: str) -> Iterator[tuple[Origin, str]]:
    """The parts of a prompt, by author. `labels` is the record or attachment that carried it."""
    sender = _sender(labels)
    if labels.get("planContent"):
        yield Origin.AGENT, text
    elif sender is Origin.EXTERNAL or (sender is Origin.TERMINAL and is_typed(labels)):
        yield sender, text
    elif text.startswith(("<command-name>", "<command-message>")):
        name = inside("command-name", text) or inside("command-message", text)
        yield sender, f"{name} {inside('command-args', text)}".strip()
    elif text.startswith(_NOTICES):
        yield Origin.HARNESS, text
    elif text.startswith(_PLAN):
        yield Origin.AGENT, text
    else:
        if text.startswith(_NOTIFICATIONS) and sender is Origin.TERMINAL:
            sender = Origin.HARNESS  # it adds a line after the element
        for origin, part in unwrap(text, _WRAPPERS, sender):
            if origin is Origin.TERMINAL:
                yield sender, part
            elif part.startswith("<task-notification>") and (answer := inside("result", part)):
                yield origin, part.replace(f"<result>{answer}</result>", "")
                yield Origin.AGENT, answer  # a subagent's
            else:
                yield origin, part


def is_typed(labels: Json) -> bool:
    """Whether the fields say that all of the text was typed, whatever tags it holds."""
    human = mapping(labels.get("origin")).get("kind") == "human" or labels.get("promptSource") == "typed"
    return human and labels.get("rowSource") != "local"


def _sender(labels: Json) -> Origin:
    kind = mapping(labels.get("origin")).get("kind")
    if kind == "human":
        return Origin.TERMINAL
    if kind is not None:
        return _KINDS.get(kind, Origin.UNVERIFIED)
    if labels.get("turnOrigin") == "scheduled":
        return Origin.AGENT
    if labels.get("isMeta") or labels.get("rowSource") in ("harness", "hook"):
        return Origin.HARNESS
    if labels.get("promptSource") == "system" or labels.get("commandMode") == "task-notification":
        return Origin.HARNESS
    if labels.get("isSidechain"):
        return Origin.AGENT
    if labels.get("promptSource") == "sdk" or labels.get("hostSaysNotTyped"):
        return Origin.UNVERIFIED  # `claude -p`, which a cron job runs as easily as a person
    return Origin.TERMINAL


def rejection(result: str) -> tuple[str, str] | None:
    """The harness's notice and the person's reason, if this failed result says that they declined."""
    if not result.startswith((_REJECTED, _NOTICES[0])):
        return None
    notice, *reason = _REASON.split(result, maxsplit=1)
    return (notice, reason[0]) if reason and not reason[0].startswith(_NO_REASON) else (result, "")
