"""The upstream of every benchmark, and the simplest peer: `python -m benchmarks.echo PORT [UPSTREAM]`.

At `/mcp` it is the server of `mcp_echo`, and anywhere else it answers with the request's body.
With an upstream's URL it is a bare relay on the gateway's own libraries: no token, policy or log.
"""

import sys
from functools import cache

import aiohttp
import uvicorn
from starlette.types import Receive, Scope, Send

from benchmarks.mcp_echo import answer


@cache
def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(sys.argv[2], headers={"content-type": "application/json"})


async def body_of(receive: Receive) -> bytes:
    messages = [await receive()]
    while messages[-1].get("more_body"):
        messages.append(await receive())
    return b"".join(message.get("body", b"") for message in messages)


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    status, body = 200, await body_of(receive)
    if len(sys.argv) > 2:
        async with _session().post(scope["path"], data=body) as response:
            status, body = response.status, await response.read()
    elif scope["path"] == "/mcp":
        body = await answer(body)
        status = 405 if scope["method"] != "POST" else 200 if body else 202
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), lifespan="off", log_level="error", timeout_keep_alive=300)
