"""The client that forwards calls, against a server that writes exactly the bytes that it is given."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
import uvloop
from yarl import URL

from gateway.base.refusal import Code, Refusal
from gateway.upstream.http.client import new_session, send

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"content-length: 2\r\n\r\nhi"
CHUNKED = OK + b"transfer-encoding: chunked\r\n\r\n"
HANG_UP, STALL = None, object()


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
                    if piece is STALL:
                        return await writer.wait_closed()
                    writer.write(piece)
                    await writer.drain()
                    self.written += len(piece)
                    await asyncio.sleep(0)

    def sending(self, method="GET", headers={}, content=b"", patience=20):  # noqa: B006
        return send(self.session, method, self.url, headers, content, patience)

    async def ask(self, *args, **more):
        async with self.sending(*args, **more) as response:
            return response.status, await response.content.read()


@asynccontextmanager
async def serving(script):
    server = Scripted(script)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0)
    server.url = URL(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/a?b=c")
    async with new_session() as server.session:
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
        ("HEAD", [OK + b"content-length: 9\r\n\r\n"], (200, b""), 1),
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
        [b"SSH-2.0-OpenSSH\r\n"],
        [OK + b"content-length: 2\r\ncontent-length: 3\r\n\r\nhi!"],
        [OK + b"content-length: 2\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"],
        [OK + b"a: b\r\n" * 300 + b"\r\n"],
        [OK + b"endless: ", b"x" * 2**20],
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


def test_a_malformed_chunk_fails_the_read_that_waits_for_it():
    async def test(server):
        with pytest.raises(Refusal, match="cut short or could not be read"):
            async with server.sending() as response:
                server.writers[0].write(b"no size\r\n")
                await asyncio.wait_for(response.content.read(), 5)
        return await server.ask()

    assert against([CHUNKED], test) == (200, b"hi")


def test_a_server_that_stops_writing_and_never_reads_is_given_up():
    async def test(server):
        async with asyncio.timeout(5):
            with pytest.raises(Refusal):
                async with server.sending("POST", content=b"x" * 2**25, patience=0.3) as response:
                    server.writers[0].write_eof()
                    await response.content.read()

    against([CHUNKED, STALL], test)


def test_a_body_is_not_read_faster_than_it_is_taken():
    pieces = [b"x" * 2**20] * 64

    async def test(server):
        async with server.sending() as response:
            for _ in range(2000):
                await asyncio.sleep(0)
            ahead = server.written
            return ahead, sum([len(piece) async for piece in response.content.iter_any()])

    ahead, size = against([OK + b"content-length: %d\r\n\r\n" % 2**26, *pieces], test)
    assert ahead < size / 2
    assert size == 2**26
