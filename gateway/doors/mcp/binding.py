"""What the approval of an MCP request is bound to, and what its card shows: all that is forwarded.

Left out is only the bookkeeping in `_meta` that differs each time a client sends the same call. The
protocol's own is forwarded all the same. A harness's is not, since a server could give it any meaning.
"""

import json
import re
from collections.abc import Collection
from typing import Any, cast

from gateway.base.web import strict_json
from gateway.doors.mcp.continuations import CONTINUING
from gateway.doors.mcp.request_context import RequestContext
from gateway.harnesses.registry import MCP_META_KEYS
from gateway.log.records import CallDetails
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message

_IN_THE_CALL = {
    "tools/call": ("name", "arguments"),
    "prompts/get": ("name", "arguments"),
    "resources/read": ("uri",),
}
# A stateless client repeats in each request what a handshake would have said once.
_HANDSHAKE = frozenset({*wire.CLIENT_KEYS, "io.modelcontextprotocol/logLevel"})
# Each of these names a request or a trace. With a value of any other form, it is bound like the rest.
_IDS = frozenset({"progressToken", "traceparent", "tracestate"})
_ID = re.compile(r"[\w.:=,@/*-]{0,256}", re.ASCII)


def effect(ctx: RequestContext, request: Message, without: Collection[str] = ()) -> Any:
    """What an approval of this request is bound to, less the parameters named in `without`."""
    value = request.editable()
    del value["id"]
    params = value["params"]
    for key in without:
        params.pop(key, None)
    if isinstance(meta := params.pop("_meta", None), dict):
        meta = {key: inner for key, inner in meta.items() if not _is_bookkeeping(key, inner)}
    if meta:
        params["_meta"] = meta
    if request.method == "tools/call" and params.get("arguments") is None:
        params["arguments"] = {}
    return [ctx.server.identity, strict_json.exact(wire.encode(value)), _headers(request)]


def without_unbound(request: Message) -> Message:
    """The request less a harness's bookkeeping, which is how a guarded call is forwarded."""
    if not any(map(MCP_META_KEYS.fullmatch, wire.part(request.params, "_meta"))):
        return request
    value = request.editable()
    meta = value["params"]["_meta"]
    value["params"]["_meta"] = {key: meta[key] for key in meta if not MCP_META_KEYS.fullmatch(key)}
    return Message(value, request.headers)


def call_digest(ctx: RequestContext, request: Message) -> str:
    """A digest that is the same for every request of one call."""
    return wire.digest([ctx.session.agent, ctx.server.name, effect(ctx, request, CONTINUING)])


def task_update_digest(ctx: RequestContext, request: Message, task_id: str) -> str:
    """What `call_digest` gives for an update of the task that `request` made, if it adds only answers."""
    update = wire.request(0, "tasks/update", {"taskId": task_id})
    return call_digest(ctx, Message(update, request.headers_without("mcp-")))


def shown(request: Message) -> CallDetails:
    """All that is forwarded beyond the call's own fields."""
    params = wire.without(request.params, *_IN_THE_CALL.get(str(request.method), ()))
    envelope = wire.without(request.value, "jsonrpc", "id", "method", "params")
    parts = {"params": params, "envelope": envelope, "headers": request.extra_headers}
    return cast(CallDetails, {name: value for name, value in parts.items() if value})


def _is_bookkeeping(key: str, value: Any) -> bool:
    if key in _IDS:
        return wire.is_id(value) and bool(_ID.fullmatch(str(value)))
    return key in _HANDSHAKE or bool(MCP_META_KEYS.fullmatch(key))


def _headers(request: Message) -> dict[str, str]:
    """A header that mirrors an argument adds nothing, since the server must refuse one that differs."""
    values = wire.part(request.params, "arguments").values()
    plain = {it if isinstance(it, str) else json.dumps(it) for it in values if isinstance(it, str | int)}
    return {
        name: text
        for name, text in request.extra_headers.items()
        if not (name.startswith("mcp-param-") and wire.from_header(text) in plain)
    }
