"""A result on its way to the model: the text that is screened and recorded of it, and what we add to it."""

import asyncio
import re
from itertools import repeat
from typing import Any

from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal, signed
from gateway.doors.services import Services
from gateway.pipeline import Held
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

LONGEST_RECORDED = 2**20  # characters of one text

_STEPS_AT_ONCE = 5000
_NOT_TEXT = frozenset({"type", "mimeType", "role", "annotations", "_meta", "resultType", "cacheScope"})
_BINARY = ("image", "audio")
_NAME = re.compile(r"[A-Za-z0-9_$./:+-]{0,128}")
_FAILURES = (Code.OUTCOME_UNKNOWN, Code.UPSTREAM_UNREACHABLE)


def delivered(request: Message, call_id: str, response: Json, held: Held | None) -> Json:
    """The recorded response as the client gets it: labelled, and withheld if it is suspect."""
    if held and request.method in ("tools/call", "tasks/result"):
        # It is marked as an error, since a client checks any other result against the tool's output schema.
        response = wire.result(request.id, text_result(request, held.stub, failed=True))
    elif held:
        response = wire.error(request.id, wire.GATEWAY_ERROR, held.stub)
    if "result" in response:
        labelled(response["result"], Origin.GATEWAY if held else Origin.TOOL, call_id)
    return response


def replayed(request: Message, response: Json, approval_id: str) -> Json:
    """The response to a call that the gateway has sent, for a repeat that may be of another revision."""
    if "result" in response:
        if request.stateless:
            response["result"].setdefault("resultType", "complete")
        sent = f"the gateway sent this call earlier, on the operator's approval ({approval_id})"
        _add_notes(response, [f"Anchorgate: {sent}. This is its result; it was not sent again."])
    return response | {"id": request.id}


async def add_news(services: Services, agent: str, session: str, response: Json) -> None:
    """Add whatever waits for the agent, if the response has a place for words that the model reads."""
    if isinstance(wire.part(response, "result").get("content"), list):
        notice = await services.notices.take(agent, session, only_untold=True)
        released, nudge = await services.releases.notice(agent), services.nudges.take(agent)
        if notice or nudge or released:
            _add_notes(response, [notice, nudge.text if nudge else None, released])


def _add_notes(response: Json, texts: list[str | None]) -> None:
    if isinstance(content := response["result"].get("content"), list):
        label = {wire.LABEL_KEY: {"origin": Origin.GATEWAY}}
        content += ({"type": "text", "text": text, "_meta": label} for text in texts if text)


def refusal_response(request: Message, refusal: Refusal) -> Json:
    """A refused tool call is a result, which the model is sure to be shown. A failure is an error."""
    text, meta = signed(refusal.detail, refusal.facts), {"_meta": refusal_label(refusal)}
    if request.method == "tools/call" and refusal.code not in _FAILURES:
        return wire.result(request.id, text_result(request, text, failed=True) | meta)
    return wire.error(request.id, wire.GATEWAY_ERROR, text, meta)


def refusal_label(refusal: Refusal) -> Json:
    return {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": refusal.code, **refusal.facts}}


def labelled(result: Json, origin: Origin, call_id: str) -> Json:
    result["_meta"] = {**wire.part(result, "_meta"), wire.LABEL_KEY: {"origin": origin, "call": call_id}}
    return result


def text_result(request: Message, text: str, *, failed: bool = False) -> Json:
    kind = {"resultType": "complete"} if request.stateless else {}
    return {"content": [{"type": "text", "text": text}], "isError": failed, **kind}


def body_of(response: Json) -> Any:
    return response.get("result") or response.get("error")


async def texts_in(value: Any) -> str:
    """All that a model could read in part of a message. Other calls go on meanwhile, however large it is.

    Where the protocol has a name, such as a key or a MIME type, only what does not look like one is a text.
    """
    texts, pending, steps = [], [(value, False)], 0
    while pending:
        node, is_a_name = pending.pop()
        if isinstance(node, str):
            if not (is_a_name and _NAME.fullmatch(node)):
                texts.append(node)
        elif isinstance(node, list):
            pending += zip(reversed(node), repeat(is_a_name))
        elif isinstance(node, dict):
            binary = "data" if node.get("type") in _BINARY else "blob"
            for key, inner in reversed(node.items()):
                if key == "structuredContent":
                    pending.append((wire.encode(inner).decode(), False))
                elif not (key == binary and isinstance(inner, str) and inner.isascii() and " " not in inner):
                    pending.append((inner, is_a_name or key in _NOT_TEXT))
                if not _NAME.fullmatch(key):
                    pending.append((key, False))
                if (steps := steps + 1) % _STEPS_AT_ONCE == 0:
                    await asyncio.sleep(0)
        if (steps := steps + 1) % _STEPS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return "\n".join(texts)
