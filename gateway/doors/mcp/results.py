"""A result on its way to the model: the text that is recorded of it, and the last changes to it."""

import re
from collections.abc import Iterator
from typing import Any

from gateway.mcp import wire
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline.holding import Held
from gateway.pipeline.releases import Releases
from gateway.provenance.origin import Origin
from gateway.watch.orders import Nudges

_RECORDED = 2**20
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
    return texts_in(response.get("result") or response.get("error"))


def texts_in(value: Any) -> str:
    return "\n".join(_texts(value))


def recorded(text: str) -> Json:
    return {"text": text} if len(text) <= _RECORDED else {"text": text[:_RECORDED], "truncated": True}


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, dict):
            binary = "data" if node.get("type") in _BINARY else "blob"
            for key, inner in reversed(node.items()):
                if key == "structuredContent":
                    pending.append(wire.encode(inner).decode())
                elif key in _NOT_TEXT:
                    pending += (text for text in _leaves(inner) if not _is_a_name(text))
                elif not (key == binary and isinstance(inner, str) and inner.isascii() and " " not in inner):
                    pending.append(inner)
                if not _is_a_name(key):
                    pending.append(key)


def _leaves(value: Any) -> Iterator[str]:
    """Every key and every text."""
    pending = [value]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            pending += (*node, *node.values())
        elif isinstance(node, list):
            pending += node


def _is_a_name(text: str) -> bool:
    """Such as `text/plain`. Nothing makes a server keep to those where the protocol expects them."""
    return _NAME.fullmatch(text) is not None
