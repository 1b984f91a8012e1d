"""A result on its way to the model: the text that is recorded of it, and the last changes to it."""

import asyncio
import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from gateway.mcp import wire
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline.holding import Held
from gateway.pipeline.releases import Releases
from gateway.provenance.origin import Origin
from gateway.watch.orders import Nudges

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
