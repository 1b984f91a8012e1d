"""Trying MCP servers through the running gateway, as the agent will reach them.

A service manager or a container can hide a program, a folder or a host that `trial` could still use.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from urllib.parse import quote

import httpx

from gateway.base.refusal import Code
from gateway.client.sealing import credentials
from gateway.connect.trial import SECONDS
from gateway.harnesses.settings_files import at
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import OWN_HANDSHAKE, own_request
from gateway.upstream.mcp.message import Message

_UNKNOWN = "unknown_upstream"
_NOT_LOADED = (_UNKNOWN, Code.DENIED)  # until the gateway has taken on the new settings and policy
_FAILED = (Code.UPSTREAM_UNREACHABLE, Code.OUTCOME_UNKNOWN)
_PAUSE_SECONDS = 0.1


def failures(url: str, token: str, names: Sequence[str]) -> dict[str, str]:
    """Why each server that fails does so. A gateway that is down, or refuses the agent, fails none.

    The gateway's files must have the servers already, and its policy must let the agent use them.
    """
    with httpx.Client(base_url=url, timeout=SECONDS, trust_env=False) as http, ThreadPoolExecutor() as pool:
        found = zip(names, pool.map(partial(_failure, http, token), names), strict=True)
        return {name: why for name, why in found if why}


def _failure(http: httpx.Client, token: str, name: str) -> str | None:
    ask, deadline = partial(_refusal, http, token, f"/mcp/{quote(name)}"), time.monotonic() + SECONDS
    handshake, method = own_request("initialize", OWN_HANDSHAKE), "server/discover"
    discovery = own_request(method, {"_meta": wire.stateless_meta()}, wire.stateless_headers(method))
    try:
        while (code := ask(handshake)) in _NOT_LOADED and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
        # A server that speaks only the stateless revision may break off a handshake.
        if code in _FAILED and ask(discovery) in _FAILED:
            return "it works from this shell, but not in the running gateway, whose console says why"
    except httpx.ReadTimeout:
        return f"it did not answer through the running gateway within {SECONDS} seconds"
    except (httpx.HTTPError, ValueError):
        return None
    return (
        "the running gateway did not load its settings, and its console says why"
        if code == _UNKNOWN
        else None
    )


def _refusal(http: httpx.Client, token: str, path: str, request: Message) -> object:
    """The code with which the gateway refused the request, or None if the server answered it."""

    def send(method: str, headers: dict[str, str], body: bytes = b"") -> httpx.Response:
        authorization, _ = credentials(token, method, path.encode(), body)
        return http.request(method, path, content=body, headers=headers | {"authorization": authorization})

    kinds = {"accept": "application/json", "content-type": "application/json"}
    response = send("POST", {**kinds, **request.headers}, request.content)
    if session := response.headers.get("mcp-session-id"):
        with suppress(httpx.HTTPError):
            send("DELETE", {"mcp-session-id": session})
    answer = response.json()
    return at(at(answer, "result") or at(answer, "error", "data"), "_meta", wire.LABEL_KEY, "code")
