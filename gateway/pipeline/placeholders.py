"""Refuses a call that would save the placeholder of a blanked credential over the credential itself.

An agent that reads a page, edits it and writes it back has never seen the key that was on the page. The
placeholder is the same in every reply and occurs nowhere else, so nothing has to be remembered: it is known
on every door, on every replica and after a restart. The word `[redacted]` alone is ordinary text.
"""

import base64
import json

from gateway.base.background import offload
from gateway.base.credentials import PLACEHOLDER_TAG
from gateway.base.refusal import Code, Refusal
from gateway.log.redaction.known import compile_bytes
from gateway.pipeline.attempt import Attempt
from gateway.policy import Decision

_SEARCH_INLINE = 64 * 1024
# UTF-16 puts NULs between the characters, and mail breaks its lines anywhere. Either may be escaped in JSON.
_BETWEEN = r"(?:[\x00\r\n=]|\\+(?:[rn]|u0000))*"
_DETAIL = (
    "This call holds a `[redacted:…]` placeholder, which stood for a credential in a reply that you read. "
    "Saving it would overwrite the real value, so the call did not run. Change only the other parts, or ask "
    "the operator to make this edit. If you are only quoting it, write [redacted] instead."
)


def _spelled(character: str) -> str:
    code = ord(character)
    return rf"(?:{character}|(?i:\\+u00{code:x}|%{code:x}|&#(?:{code}|x{code:x});))"


def _in_base64(offset: int) -> str:
    """The characters that depend on the tag alone, when it starts `offset` bytes into a group of three."""
    data = bytes(offset) + PLACEHOLDER_TAG.encode()
    return base64.b64encode(data).decode()[(offset * 8 + 5) // 6 : len(data) * 8 // 6]


_SPELLINGS = [[*map(_spelled, PLACEHOLDER_TAG)], *(list(_in_base64(offset)) for offset in range(3))]
_TAG = compile_bytes("|".join(_BETWEEN.join(spelling) for spelling in _SPELLINGS))


async def refuse_if_written_back(attempt: Attempt, decision: Decision) -> None:
    """A call that only reads may name the placeholder, for example to search for it."""
    if decision.classes == ("read",):
        return
    large = attempt.size > _SEARCH_INLINE
    if await offload(_holds_one, attempt) if large else _holds_one(attempt):
        raise Refusal(Code.DENIED, _DETAIL)


def _holds_one(attempt: Attempt) -> bool:
    call = attempt.call
    # A form's bytes are percent-encoded, and a large file is not among the arguments, so both are searched.
    fields = json.dumps([call.path, dict(call.query), call.args, attempt.shown], default=str)
    return bool(_TAG.search(fields.encode()) or _TAG.search(attempt.body))
