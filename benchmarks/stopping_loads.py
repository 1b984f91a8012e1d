"""The loads of `benchmarks.stopping`. Each goes to loopback only, and is bounded in count.

Run by itself with two ports, it is the relay in front of PostgreSQL that one of them freezes.
"""

import asyncio
import json
import socket
import sqlite3
import ssl
import sys
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import psutil

from gateway.base.home import Home
from gateway.base.web import tls

_MOST_REQUESTS = 2000  # of one sender
_LARGE = 15 * 2**20  # bytes, just under the limit of a body
_MARKS = "a" + "\u0301" * 30_000 + "\u0316" * 30_000
_SECRETS = "://a:b@"  # the costliest text to redact that we know of
_HOOK = "/hooks/claude-code"
_SIGN_IN = b"POST /sign-in HTTP/1.1\r\nhost: localhost\r\nhx-request: 1\r\ncontent-length: 9\r\n\r\nt"
_STALLS = (b"", b"GET / HTTP/1.1\r\nx-", _SIGN_IN, _SIGN_IN.replace(b"/sign-in", _HOOK.encode()))

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass
class Scene:
    home: Home
    pid: int
    tokens: dict[str, str]
    agent_port: int
    operator_port: int
    proxy_port: int
    has_tls: bool
    database_relay: psutil.Process | None = None
    answers: Counter[str] = field(default_factory=Counter)
    is_on: asyncio.Event = field(default_factory=asyncio.Event)
    held: list[object] = field(default_factory=list)  # what must stay open while the load lasts

    def request(self, path: str, body: Any = None, name: str = "loud") -> bytes:
        content = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
        lines = (
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1",
            f"host: localhost\r\nauthorization: Bearer {self.tokens[name]}\r\nconnection: close",
            f"content-type: application/json\r\ncontent-length: {len(content)}\r\n\r\n",
        )
        return "\r\n".join(lines).encode() + content

    async def send(self, request: bytes, port: int | None = None) -> bytes:
        """Returns the reply's body."""
        reader, writer = await asyncio.open_connection("127.0.0.1", port or self.agent_port)
        writer.write(request)
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        self.answers[head[9:12].decode()] += 1
        return body

    async def repeat(self, at_once: int, *requests: bytes, port: int | None = None, pause: float = 0) -> None:
        async def sender(first: int) -> None:
            for number in range(first, first + _MOST_REQUESTS):
                await self.send(requests[number % len(requests)], port)
                await asyncio.sleep(pause)

        self.is_on.set()
        await asyncio.gather(*map(sender, range(at_once)))

    async def stall(self, port: int, first: bytes) -> Streams:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(first)
        self.answers["opened"] += 1
        return reader, writer


@dataclass(frozen=True)
class Load:
    title: str
    run: Callable[[Scene], Coroutine[Any, Any, None]]
    needs: Literal["", "TLS", "PostgreSQL", "a blocked console"] = ""
    times_as_long: int = 1  # A large text needs longer to get through every stage.


async def _idle(scene: Scene) -> None:
    scene.is_on.set()


def _hook(event: str, **fields: Any) -> dict[str, Any]:
    return {"hook_event_name": event, "session_id": "s", "cwd": "/work", **fields}


async def _texts(unit: str, size: int, scene: Scene, at_once: int = 4) -> None:
    """The text comes as a messenger's input, a prompt, a hook's result, and a call with its reply."""
    text = unit * max(1, size // len(json.dumps(unit, ensure_ascii=False)[1:-1].encode()))
    await scene.repeat(
        at_once,
        scene.request("/v1/inputs", {"sender": "99", "text": text}, "chat"),
        scene.request("/v1/events", {"kind": "prompt", "text": text}),
        scene.request(_HOOK, _hook("PostToolUse", tool_name="WebFetch", tool_response=text)),
        scene.request("/proxy/echo/x", {"text": text}),
    )


async def _searches(scene: Scene) -> None:
    summary = f'The user said "{_MARKS}" and approved {"「" * 30_000}'
    await scene.send(scene.request("/v1/events", {"kind": "output", "text": _MARKS * 16}))
    await scene.repeat(
        4,
        scene.request("/v1/events", {"kind": "summary", "text": summary}),
        scene.request("/v1/reground", {}),
        scene.request("/v1/check", {"phrase": _MARKS[:10_000]}),
        scene.request("/v1/compact", {"answers": "1" * 8000}),
    )


async def _shell_line(command: str, scene: Scene) -> None:
    call = _hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    await scene.repeat(4, scene.request(_HOOK, call))


def _guarded_calls(scene: Scene) -> list[bytes]:
    return [scene.request("/v1/calls", {"tool": "post", "args": {"number": n}}) for n in range(100)]


async def _cards(scene: Scene) -> None:
    """Each new card is a line on the console."""
    await scene.repeat(1, *_guarded_calls(scene), pause=0.05)


async def _slow_sign_ins(scene: Scene) -> None:
    scene.held += [await scene.stall(scene.operator_port, _SIGN_IN) for _ in range(128)]
    scene.is_on.set()


async def _flood(scene: Scene, ports: list[int], stalls: tuple[bytes, ...]) -> None:
    """There are more connections than a listener takes, and each that is dropped comes back at once."""

    async def come_back(port: int, first: bytes, streams: Streams) -> None:
        for _ in range(_MOST_REQUESTS):
            with suppress(OSError):
                await streams[0].read()
            streams[1].close()
            streams = await scene.stall(port, first)

    places = [
        (port, stalls[number % len(stalls)]) for port in ports for number in range(_beyond(scene, port))
    ]
    opened = [(*place, await scene.stall(*place)) for place in places]
    scene.is_on.set()
    await asyncio.gather(*(come_back(*each) for each in opened))


def _beyond(scene: Scene, port: int) -> int:
    return {scene.agent_port: 2500, scene.operator_port: 1400, scene.proxy_port: 800}[port]


async def _stalled_requests(scene: Scene) -> None:
    await _flood(scene, [scene.operator_port, scene.agent_port, scene.proxy_port], _STALLS)


async def _stalled_handshakes(scene: Scene) -> None:
    await _flood(scene, [scene.operator_port], (b"", b"\x16\x03\x01\x02\x00"))


async def _answered_handshakes(scene: Scene) -> None:
    """Each hello is whole, and so costs the gateway a key exchange and a signature."""
    client, hello = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()
    client.set_ecdh_curve(tls.CURVE)  # For any other curve, the gateway would only ask for a new hello.
    with suppress(ssl.SSLWantReadError):
        client.wrap_bio(ssl.MemoryBIO(), hello, False, "x").do_handshake()
    await _flood(scene, [scene.operator_port], (hello.read(),))


async def _unread_replies(scene: Scene) -> None:
    request, loop = scene.request("/proxy/echo/x", {"text": "word " * 2**20}), asyncio.get_running_loop()
    scene.is_on.set()
    for _ in range(32):
        scene.held.append(deaf := socket.socket())
        deaf.setblocking(False)
        await loop.sock_connect(deaf, ("127.0.0.1", scene.agent_port))
        await loop.sock_sendall(deaf, request)
        scene.answers[(await loop.sock_recv(deaf, 12))[9:].decode()] += 1


async def _behind_the_database(jam: Callable[[Scene], object], scene: Scene) -> None:
    calls = _guarded_calls(scene)
    card = f"/v1/approvals/{json.loads(await scene.send(calls[0]))['approval_id']}"
    taps = (scene.request(card, name="owner"), scene.request(f"{card}/reject", {}, "owner"))
    jam(scene)
    await asyncio.gather(
        scene.repeat(40, *calls, pause=1), scene.repeat(60, *taps, port=scene.operator_port, pause=1)
    )


def _lock_sqlite(scene: Scene) -> None:
    scene.held.append(squatter := sqlite3.connect(scene.home.database, isolation_level=None))
    squatter.execute("BEGIN EXCLUSIVE")


def _freeze_postgresql(scene: Scene) -> None:
    assert scene.database_relay
    scene.database_relay.suspend()


async def _halted_agent(scene: Scene) -> None:
    await scene.send(scene.request("/v1/kill", {"stage": 3, "agent": "loud"}, "owner"), scene.operator_port)
    await scene.repeat(32, scene.request("/proxy/echo/x", {"text": "word " * 20_000}))


async def _frozen_watchdog(scene: Scene) -> None:
    [watchdog] = (
        each for each in psutil.Process(scene.pid).children() if "gateway.diagnosis.watch" in each.cmdline()
    )
    watchdog.suspend()
    await scene.repeat(1, scene.request("/v1/events", {"kind": "output", "text": "Working."}), pause=0.05)


LOADS = [
    Load("None", _idle),
    Load("Texts of 60,000 combining marks", partial(_texts, _MARKS, 0)),
    Load("Texts of 15 MiB of combining marks", partial(_texts, _MARKS, _LARGE), times_as_long=5),
    Load("Texts of 15 MiB that swell eighteenfold", partial(_texts, "\ufdfa", _LARGE), times_as_long=5),
    Load("Texts of 15 MiB of JSON escapes", partial(_texts, '["\\u3042\\t', _LARGE), times_as_long=5),
    Load("Texts of 15 MiB that look like secrets", partial(_texts, _SECRETS, _LARGE), times_as_long=5),
    Load("The same in 60 KiB, 32 at once", partial(_texts, _SECRETS, 60 * 1024, at_once=32)),
    Load("Costly summaries, checks and rubric answers", _searches),
    Load("Shell lines of 30,000 `)`", partial(_shell_line, ")" * 30_000)),
    Load("Shell lines of 250 removals", partial(_shell_line, "rm -r a;" * 250)),
    Load("A console that nobody reads", _cards, "a blocked console"),
    Load("128 unfinished sign-ins", _slow_sign_ins),
    Load("4,700 unfinished requests on the three ports, reconnecting", _stalled_requests),
    Load("1,400 unfinished TLS handshakes, reconnecting", _stalled_handshakes, "TLS"),
    Load("The same, each with a whole hello", _answered_handshakes, "TLS"),
    Load("Replies of 5 MiB that nobody reads", _unread_replies),
    Load("SQLite locked, with 100 requests behind it", partial(_behind_the_database, _lock_sqlite)),
    Load(
        "PostgreSQL frozen, with 100 requests behind it",
        partial(_behind_the_database, _freeze_postgresql),
        "PostgreSQL",
    ),
    Load("A halted agent with 32 calls at once", _halted_agent),
    Load("A frozen watchdog", _frozen_watchdog),
]


async def _relay(port: int, target: int) -> None:
    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", target)
        await asyncio.gather(carry(reader, to_server), carry(from_server, writer))

    await (await asyncio.start_server(serve, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_relay(*map(int, sys.argv[1:])))
