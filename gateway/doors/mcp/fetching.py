"""The read that an action's `content` names, as a call to a tool of the same server in the same session."""

import json

from gateway.call import Call
from gateway.doors.mcp.binding import without_unbound
from gateway.doors.mcp.line import Line
from gateway.doors.mcp.tools import Tools
from gateway.mcp import wire
from gateway.mcp.link import own_request
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.policy.content import Fetch


def read_for(tools: Tools, line: Line, request: Message, fetch: Fetch) -> Read:
    """`request` is the guarded call, whose `_meta` and headers may say whose content is meant."""
    server, session, tool = line.server, line.session, fetch.entry.tool
    if tool is None:
        raise NotFetched("the policy names an HTTP read for it, and this is an MCP server")

    async def decline(message: Json) -> None:
        """The client knows nothing of this request, so it hears nothing of it either."""
        if "id" in message:
            nobody = wire.error(message["id"], wire.METHOD_NOT_FOUND, "No client is there to answer.")
            await server.link.tell(session, Message.of(nobody))

    async def send() -> Fetched:
        message, gone = _message(without_unbound(request), tool, fetch.args), line.answer.gone
        await server.ready(session, message, decline)
        await tools.refresh(line, message)
        if refusal := tools.objection(session, tool):
            raise refusal
        async with server.in_time():
            reply = await server.ask(session, message, decline, gone, gone)
        return Fetched(_content(wire.part(reply.response, "result")))

    call = Call(
        f"{server.name}.{tool}", "mcp", session.agent, line.conversation, "tools/call", args=fetch.args
    )
    return Read(call, f"{call.tool} {json.dumps(fetch.args, ensure_ascii=False)}", send)


def _message(request: Message, tool: str, args: Json) -> Message:
    meta = {key: value for key, value in wire.part(request.params, "_meta").items() if key != "progressToken"}
    headers = {name: text for name, text in request.headers.items() if not name.startswith("mcp-param-")}
    if request.stateless:
        headers |= {"mcp-method": "tools/call", "mcp-name": wire.to_header(tool)}
    params = {"name": tool, "arguments": args, **({"_meta": meta} if meta else {})}
    return Message.of(own_request("tools/call", params).value, headers)


def _content(result: Json) -> bytes:
    """The result in its plainest form. Its text only repeats its structured content, if it has that."""
    blocks = result.get("content")
    if result.get("isError") or not isinstance(blocks, list):
        raise NotFetched("the server answered its read with an error or a question")
    match result.get("structuredContent"):
        case {"result": str(text), **others} if not others:  # how the SDKs wrap a tool's plain text
            return text.encode(errors="backslashreplace")
        case dict(structured) if structured:
            return wire.encode(structured)
    texts = [block.get("text") if isinstance(block, dict) else None for block in blocks]
    if all(isinstance(text, str) for text in texts):
        return "\n".join(map(str, texts)).encode(errors="backslashreplace")
    return wire.encode({"content": blocks})
