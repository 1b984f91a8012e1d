"""An MCP server of both eras to test against: `mcp_server.py PORT` for HTTP, and with no port for stdio.

It shares no code with the gateway. What it offers is in mcp_offers.py.
"""

import asyncio
import itertools
import json
import secrets
import sys
from base64 import b64decode
from contextlib import suppress

from mcp_offers import META, NAMED_BY, Failure, answer, listeners, seen

HANDSHAKES = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
STATELESS = "2026-07-28"
REMOVED = {"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}
CAPABILITIES = {
    **{kind: {"listChanged": True} for kind in ("tools", "prompts")},
    "resources": {"subscribe": True},
    "logging": {},
    "completions": {},
}
INFO = {"name": "fixture", "version": "1"}

sessions = {}  # id: the parameters of its handshake
questions = {}  # id: the future of the client's answer
question_ids = itertools.count()


class Request:
    def __init__(self, message, write, handshake=None):
        self.id, self.method, self.params = message.get("id"), message["method"], message.get("params") or {}
        self.meta = self.params.get("_meta") or {}
        self.stateless = META + "protocolVersion" in self.meta
        self.handshake = handshake
        self.write = write  # takes one line, which need not be JSON

    async def send(self, **message):
        await self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    async def notify(self, method, **params):
        await self.send(method=f"notifications/{method}", params=params)

    async def ask(self, method, **params):
        question = f"q{next(question_ids)}"
        questions[question] = asyncio.get_running_loop().create_future()
        await self.send(id=question, method=method, params=params)
        return await questions[question]


async def respond(request):
    try:
        result = await dispatch(request)
    except Failure as failure:
        return {"jsonrpc": "2.0", "id": request.id, "error": failure.error}
    if request.stateless:
        result = {"resultType": "complete", **result}
        if request.method.endswith(("/list", "/read", "/discover")):
            result |= {"ttlMs": 0, "cacheScope": "private"}
    return {"jsonrpc": "2.0", "id": request.id, "result": result}


async def dispatch(request):
    if request.stateless or request.method == "server/discover":
        if not {META + "protocolVersion", META + "clientCapabilities"} <= request.meta.keys():
            raise Failure(-32602, "Incomplete _meta")
        if (asked := request.meta[META + "protocolVersion"]) != STATELESS:
            raise Failure(-32022, "Unsupported version", supported=[STATELESS], requested=asked)
        if request.method in REMOVED:
            raise Failure(-32601, "Method not found")
    if request.method == "server/discover":
        offer = {"supportedVersions": [STATELESS], "capabilities": CAPABILITIES}
        return {**offer, "_meta": {META + "serverInfo": INFO}}
    if request.method == "initialize":
        asked = request.params["protocolVersion"]
        agreed = asked if asked in HANDSHAKES else HANDSHAKES[0]
        return {"protocolVersion": agreed, "capabilities": CAPABILITIES, "serverInfo": INFO}
    return {} if request.method in REMOVED else await answer(request)


def take(message, headers=None):
    """Whether `message` is a request. Any other is dealt with here."""
    seen.append({"message": message, "headers": headers})
    if "method" not in message:
        questions.pop(message["id"]).set_result(message.get("result") or message["error"])
    return "method" in message and "id" in message


class Http:
    def __init__(self, scope, receive, send):
        self.scope, self.receive, self.send = scope, receive, send
        self.headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        self.session = self.headers.get("mcp-session-id")
        self.streaming = False

    async def start(self, status, kind):
        named = [(b"mcp-session-id", self.session.encode())] if self.session else []
        await self.send(
            {"type": "http.response.start", "status": status, "headers": [(b"content-type", kind), *named]}
        )

    async def reply(self, status, value=None):
        await self.start(status, b"application/json")
        await self.send({"type": "http.response.body", "body": json.dumps(value).encode() if value else b""})

    async def write(self, line, more=True):
        if not self.streaming:
            self.streaming = True
            await self.start(200, b"text/event-stream")
        await self.send({"type": "http.response.body", "body": b"data: %s\n\n" % line, "more_body": more})

    async def serve(self):
        body, more = b"", True
        while more:
            event = await self.receive()
            body, more = body + event.get("body", b""), event.get("more_body")
        if self.headers["host"].rpartition(":")[0] not in ("127.0.0.1", "localhost"):
            return await self.reply(403)
        if self.scope["path"] == "/seen":
            return await self.reply(200, {"seen": seen, "sessions": list(sessions)})
        if self.session and self.session not in sessions:
            return await self.reply(400 if self.scope["path"] == "/like-node" else 404)
        if self.scope["method"] == "DELETE":
            del sessions[self.session]
            return await self.reply(200)
        if self.scope["method"] == "GET":
            listeners.append(listener := Request({"method": "GET"}, self.write))
            await self.write(b"")
            await self.receive()
            return listeners.remove(listener)
        if not take(message := json.loads(body), self.headers):
            return await self.reply(202)
        request = Request(message, self.write, sessions.get(self.session))
        work = asyncio.ensure_future(self.answer(request))
        if request.stateless:
            (gone := asyncio.ensure_future(self.receive())).add_done_callback(lambda _: work.cancel())
            await gone
        with suppress(asyncio.CancelledError):
            await work

    async def answer(self, request):
        if request.stateless and self.mismatched(request):
            return await self.reply(400, {"jsonrpc": "2.0", "id": request.id, "error": Failure(-32020).error})
        if request.method == "initialize" and not request.stateless:
            self.session = secrets.token_hex(8)
            sessions[self.session] = request.params
        response = await respond(request)
        if self.streaming:
            return await self.write(json.dumps(response).encode(), more=False)
        code = response.get("error", {}).get("code")
        stateless = request.stateless or self.headers.get("mcp-protocol-version") == STATELESS
        await self.reply(200 if not (code and stateless) else 404 if code == -32601 else 400, response)

    def mismatched(self, request):
        name = self.headers.get("mcp-name")
        if name and name.startswith("=?base64?"):
            name = b64decode(name[9:-2]).decode()
        said = (self.headers.get("mcp-protocol-version"), self.headers.get("mcp-method"), name)
        named = request.params.get(NAMED_BY[request.method]) if request.method in NAMED_BY else name
        return said != (request.meta[META + "protocolVersion"], request.method, named)


async def app(scope, receive, send):
    await Http(scope, receive, send).serve()


async def stdio():
    lines, tasks, handshake = asyncio.StreamReader(2**26), set(), None
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)

    async def write(line):
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.flush()

    async def serve(request):
        await write(json.dumps(await respond(request)).encode())

    async for line in lines:
        if take(message := json.loads(line)):
            if message["method"] == "initialize":
                handshake = message["params"]
                listeners.append(Request({"method": "GET"}, write))
            tasks.add(asyncio.create_task(serve(Request(message, write, handshake))))


if __name__ == "__main__":
    if sys.argv[1:]:
        import uvicorn

        uvicorn.run(app, port=int(sys.argv[1]), lifespan="off", log_level="error")
    else:
        asyncio.run(stdio())
