"""A result on its way to the model: the text that is recorded of it, and the last changes to it."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.diagnosis.screening.releases import Releases
from gateway.pipeline.safeguards import Held
from gateway.state.watchdog_orders import Nudges
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_RECORDED = 2**20
_STEPS_AT_ONCE = 5000
_NOT_TEXT = frozenset({"type", "mimeType", "role", "annotations", "_meta", "resultType", "cacheScope"})
_BINARY = ("image", "audio")
_NAME = re.compile(r"[A-Za-z0-9_$./:+-]{0,128}")


class Results:
    """Every result of an upstream passes `deliver`, after it is screened and recorded."""

    def __init__(self, releases: Releases, nudges: Nudges) -> None:
        self._releases = releases
        self._nudges = nudges

    async def deliver(
        self, request: Message, agent: str, call_id: str, response: Json, held: Held | None
    ) -> Json:
        origin = Origin.GATEWAY if held else Origin.TOOL
        if held and request.method in ("tools/call", "tasks/result"):
            # As an error, since a client checks any other result against the tool's output schema.
            response = wire.result(request.id, text_result(request, held.stub, failed=True))
        elif held:
            response = wire.error(request.id, wire.GATEWAY_ERROR, held.stub)
        content = wire.part(response, "result").get("content")
        if isinstance(content, list):
            released, nudge = await self._releases.notice(agent), self._nudges.take(agent)
            label = {wire.LABEL_KEY: {"origin": Origin.GATEWAY}}
            for text in filter(None, (nudge.text if nudge else None, released)):
                content.append({"type": "text", "text": text, "_meta": label})
        if "result" in response:
            labelled(response["result"], origin, call_id)
        return response


def labelled(result: Json, origin: Origin, call_id: str) -> Json:
    result["_meta"] = {**wire.part(result, "_meta"), wire.LABEL_KEY: {"origin": origin, "call": call_id}}
    return result


def text_result(request: Message, text: str, *, failed: bool = False) -> Json:
    kind = {"resultType": "complete"} if request.stateless else {}
    return {"content": [{"type": "text", "text": text}], "isError": failed, **kind}


def text_of(response: Json) -> str:
    """All that a model could read in a response, wherever the server put it."""
    return "\n".join(text for text in _texts(body_of(response)) if text is not None)


async def texts_in(value: Any) -> str:
    """The same for any part of a message. Other calls go on meanwhile, however many pieces it has."""
    texts = []
    for count, text in enumerate(_texts(value), 1):
        if text is not None:
            texts.append(text)
        if count % _STEPS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return "\n".join(texts)


def body_of(response: Json) -> Any:
    return response.get("result") or response.get("error")


def recorded(text: str) -> Json:
    return {"text": text} if len(text) <= _RECORDED else {"text": text[:_RECORDED], "truncated": True}


def _texts(value: Any) -> Iterator[str | None]:
    """A text, or None, for each step of the walk.

    Where the protocol has a name, such as a key or a MIME type, only what does not look like one is a text.
    """
    pending = [(value, False)]
    while pending:
        node, is_a_name = pending.pop()
        yield node if isinstance(node, str) and not (is_a_name and _NAME.fullmatch(node)) else None
        if isinstance(node, list):
            pending += zip(reversed(node), repeat(is_a_name))
        elif isinstance(node, dict):
            binary = "data" if node.get("type") in _BINARY else "blob"
            for key, inner in reversed(node.items()):
                if key == "structuredContent":
                    pending.append((wire.encode(inner).decode(), False))
                elif not (key == binary and isinstance(inner, str) and inner.isascii() and " " not in inner):
                    pending.append((inner, is_a_name or key in _NOT_TEXT))
                pending.append((key, True))
                yield None


# MERGED
# Saying no in JSON-RPC.


_FAILURES = (Code.OUTCOME_UNKNOWN, Code.UPSTREAM_UNREACHABLE)
_CODES = {
    **dict.fromkeys(("bad_json", "bad_encoding", "duplicate_key", "too_deep"), wire.PARSE_ERROR),
    **dict.fromkeys(("batch", "invalid_request", "too_large"), wire.INVALID_REQUEST),
    "unknown_method": wire.METHOD_NOT_FOUND,
    "invalid_params": wire.INVALID_PARAMS,
    "header_mismatch": wire.HEADER_MISMATCH,
}
_LONGEST_GLANCE = 256 * 1024


def refused(request: Message, refusal: Refusal) -> Json:
    """A refused tool call is a result, which the model is sure to be shown. A failure is an error."""
    text = signed(refusal.detail, refusal.facts)
    label = label_of(refusal)
    if request.method == "tools/call" and refusal.code not in _FAILURES:
        return wire.result(request.id, text_result(request, text, failed=True) | {"_meta": label})
    return wire.error(request.id, wire.GATEWAY_ERROR, text, {"_meta": label})


def label_of(refusal: Refusal) -> Json:
    return {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": refusal.code, **refusal.facts}}


async def refuse(exchange: Exchange, problem: Problem) -> None:
    """For what never became a call. The HTTP status stays, since MCP gives it meaning."""
    if exchange.replying:
        return
    sent: Json = {}
    if len(content := await exchange.glance()) <= _LONGEST_GLANCE:
        with suppress(ValueError):
            sent = wire.decode(content)
    request_id = sent.get("id") if wire.is_id(sent.get("id")) and "method" in sent else None
    label = {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": problem.code}}
    code = _CODES.get(problem.code, wire.GATEWAY_ERROR)
    response = wire.error(request_id, code, f"Anchorgate: {problem.detail}", {"_meta": label})
    status = problem.status
    if code == wire.METHOD_NOT_FOUND and wire.VERSION_KEY not in wire.part(sent, "params", "_meta"):
        status = 400 if request_id is None else 200  # with a handshake, a 404 says that the session is over
    await exchange.reply(
        status, [(b"content-type", b"application/json"), *problem.headers], wire.encode(response)
    )
