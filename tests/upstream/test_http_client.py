"""The client that forwards calls, against a server that writes exactly the bytes that it is given."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
import uvloop
from yarl import URL

from gateway.base.refusal import Code, Refusal
from gateway.upstream.http.client import Pool, Sending

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"content-length: 2\r\n\r\nhi"
CHUNKED = OK + b"transfer-encoding: chunked\r\n\r\n"
HANG_UP = None


class Scripted:
    """It answers the first request with `script`, and each later one with `WHOLE`."""

    def __init__(self, script):
        self.script, self.heads, self.writers, self.written = script, [], [], 0

    async def serve(self, reader, writer):
        self.writers.append(writer)
        with suppress(asyncio.IncompleteReadError, OSError, RuntimeError):
            while True:
                self.heads.append(await reader.readuntil(b"\r\n\r\n"))
                script, self.script = self.script, [WHOLE]
                for piece in script:
                    if piece is HANG_UP:
                        return writer.close()
                    writer.write(piece)
                    await writer.drain()
                    self.written += len(piece)
                    await asyncio.sleep(0)

    def sending(self, method="GET", headers={}, content=b"", patience=20):  # noqa: B006
        return Sending(self.pool, method, self.url, headers, content, patience)

    async def ask(self, *args, **more):
        async with self.sending(*args, **more) as response:
            return response.status, b"".join([piece async for piece in response])


@asynccontextmanager
async def serving(script):
    server = Scripted(script)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0)
    server.url = URL(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/a?b=c")
    async with Pool() as server.pool:
        try:
            yield server
        finally:
            listener.close()
            for writer in server.writers:
                writer.close()


def against(script, test):
    async def run():
        async with serving(script) as server:
            return await test(server)

    return uvloop.run(run())


@pytest.mark.parametrize(
    ("method", "script", "expected", "connections"),
    [
        ("GET", [WHOLE], (200, b"hi"), 1),
        ("GET", [bytes([byte]) for byte in WHOLE], (200, b"hi"), 1),
        ("GET", [CHUNKED, b"1;a=b\r\nh\r\n1 \r\ni\r\n", b"0\r\ntrailer: x\r\n\r\n"], (200, b"hi"), 1),
        ("GET", [b"HTTP/1.1 103 Early Hints\r\nlink: x\r\n\r\n", WHOLE], (200, b"hi"), 1),
        ("GET", [b"HTTP/1.1 200 OK\ncontent-length: 2\n\nhi"], (200, b"hi"), 1),
        ("GET", [b"HTTP/1.1 204 No Content\r\n\r\n"], (204, b""), 1),
        ("GET", [b"HTTP/1.1 304 Not Modified\r\ncontent-length: 9\r\n\r\n"], (304, b""), 1),
        ("GET", [OK + b"\r\nh", b"i", HANG_UP], (200, b"hi"), 2),
        ("GET", [OK + b"connection: close\r\ncontent-length: 2\r\n\r\nhi"], (200, b"hi"), 2),
        ("GET", [b"HTTP/1.0 200 OK\r\ncontent-length: 2\r\n\r\nhi"], (200, b"hi"), 2),
        ("GET", [WHOLE + OK + b"content-length: 6\r\n\r\nforged"], (200, b"hi"), 2),
        ("HEAD", [OK + b"content-length: 9\r\n\r\n"], (200, b""), 2),
        ("HEAD", [WHOLE], (200, b""), 2),
    ],
)
def test_a_reply_ends_by_its_framing_and_only_a_clean_connection_is_used_again(
    method, script, expected, connections
):
    async def test(server):
        return await server.ask(method), await server.ask(), len(server.writers)

    assert against(script, test) == (expected, (200, b"hi"), connections)


@pytest.mark.parametrize(
    "script",
    [
        [HANG_UP],
        [OK, HANG_UP],
        [WHOLE[:-1], HANG_UP],
        [CHUNKED, b"2\r\nhi\r\n", HANG_UP],
        [CHUNKED, b"zz\r\n"],
        [b"SSH-2.0-OpenSSH\r\n"],
        [OK + b"content-length: 2\r\ncontent-length: 3\r\n\r\nhi!"],
        [OK + b"content-length: 2\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"],
        [OK + b"a: b\r\n" * 300 + b"\r\n"],
        [OK + b"content-type: text/plain" + b";" * 2000 + b"\r\n\r\n"],
        [OK + b"endless: ", b"x" * 2**20],
        [CHUNKED, b"0\r\nendless: ", b"x" * 2**20],
        [b"HTTP/1.1 100 Continue\r\n\r\n" * 40_000],
    ],
    ids=lambda script: repr(script)[:70],
)
def test_a_broken_reply_is_an_unknown_outcome_and_the_request_is_not_sent_again(script):
    async def test(server):
        with pytest.raises(Refusal, match="cut short or could not be read") as refused:
            await server.ask()
        return refused.value.code, len(server.heads)

    assert against(script, test) == (Code.OUTCOME_UNKNOWN, 1)


@pytest.mark.parametrize("script", [[], [OK], [WHOLE[:-1]]])
def test_a_silent_server_is_given_up_and_its_late_reply_answers_nothing_else(script):
    async def test(server):
        with pytest.raises(Refusal, match=r"silent for 0\.2 seconds"):
            await server.ask(patience=0.2)
        return await server.ask(), len(server.writers)

    assert against(script, test) == ((200, b"hi"), 2)


@pytest.mark.parametrize("unasked", [OK + b"content-length: 6\r\n\r\nforged", HANG_UP])
def test_an_idle_connection_is_dropped_once_the_server_speaks_or_hangs_up(unasked):
    async def test(server):
        await server.ask()
        [writer] = server.writers
        writer.write(unasked) if unasked else writer.write_eof()
        async with asyncio.timeout(1):  # An idle connection would be closed later than this anyway.
            while not writer.transport.is_closing() and not writer._reader.at_eof():  # noqa: ASYNC110
                await asyncio.sleep(0.001)
        return await server.ask(), len(server.writers)

    assert against([WHOLE], test) == ((200, b"hi"), 2)


def test_only_the_given_headers_and_the_framing_are_sent():
    async def test(server):
        await server.ask("GET", {"x-name": "é"})
        await server.ask("DELETE", {"host": "named.example"})
        return server.heads, server.url.port

    heads, port = against([WHOLE], test)
    assert heads == [
        f"GET /a?b=c HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\nx-name: é\r\n\r\n".encode(),
        b"DELETE /a?b=c HTTP/1.1\r\nhost: named.example\r\ncontent-length: 0\r\n\r\n",
    ]


@pytest.mark.parametrize("value", ["a\r\nx-admin: 1", "a\nb", "a\0b"])
def test_a_header_with_a_control_character_sends_nothing(value):
    async def test(server):
        with pytest.raises(Refusal) as refused:
            await server.ask("GET", {"x-name": value})
        return refused.value.code, server.writers

    assert against([WHOLE], test) == (Code.UPSTREAM_UNREACHABLE, [])


def test_a_body_is_not_read_faster_than_it_is_taken():
    pieces = [b"x" * 2**20] * 64

    async def test(server):
        async with server.sending() as response:
            for _ in range(2000):
                await asyncio.sleep(0)
            ahead = server.written
            return ahead, sum([len(piece) async for piece in response])

    ahead, size = against([OK + b"content-length: %d\r\n\r\n" % 2**26, *pieces], test)
    assert ahead < size / 2
    assert size == 2**26


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (b'Text/HTML; a=";charset=utf-8"; Charset="UTF-16"', ("text/html", "utf-16")),
        (b"application/json ", ("application/json", None)),
        (b"json\xff", ("application/octet-stream", None)),
    ],
)
def test_the_media_type_and_charset_are_read_as_clients_read_them(header, expected):
    async def test(server):
        async with server.sending() as response:
            return response.content_type, response.charset

    assert against([OK + b"content-type: %s\r\ncontent-length: 0\r\n\r\n" % header], test) == expected
