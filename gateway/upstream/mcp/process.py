"""One stdio server's process, and JSON-RPC over its pipes.

- The process and all that it starts end with the gateway, even after `kill -9`.
- Requests get ids of our own, so that clients which share the process cannot receive each other's responses.
- A line that is too long or cannot be read fails only the request that it answers.
"""

import asyncio
import itertools
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from subprocess import DEVNULL, PIPE

from gateway.base.refusal import Refusal
from gateway.state.settings import McpServer
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import OnMessage, Reader, Reply, ReportFailure, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

_LEADER = ("/bin/sh", "-c", "trap '' TERM HUP INT; read -r _; kill -s KILL 0", "anchorgate-keeper")
_INHERITED = ("PATH", "HOME")
_GRACE_SECONDS = 0.5  # for the server to end by itself, and again after SIGTERM
_ENDLESS = 4  # A line that is this many times the limit is taken to have no end.
_ID_WINDOW = 300  # bytes at each end of a line in which its id is looked for
_OUTPUT_KEPT = 8192
# SDKs write the id first or last, so it can be found in a line that cannot be parsed.
_ID_FIRST = re.compile(rb'\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d{1,18})\s*,\s*"(?!method)')
_ID_LAST = re.compile(rb'"id"\s*:\s*(\d{1,18})\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*\Z')


class ProcessGroup:
    """A server's process, in a group whose leader is a shell that waits on a pipe from the gateway.

    The leader kills the group when the pipe closes, which needs nothing of the gateway. While the leader
    lives, the group's id cannot pass to a stranger, so signalling it is safe.
    """

    def __init__(self, server: McpServer) -> None:
        """Raises OSError or ValueError if the command cannot be started."""
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | server.env
        self._leader = subprocess.Popen(
            _LEADER, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={}, process_group=0
        )
        try:
            self.process = subprocess.Popen(
                server.command,
                bufsize=0,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=environment,
                cwd=server.cwd,
                process_group=self._leader.pid,
            )
        except BaseException:
            self._leader.communicate()
            raise

    async def end(self) -> None:
        """Call this once the server's standard input is closed, which is how MCP asks it to leave."""
        try:
            await self._wait_for_exit()
            self._signal(signal.SIGTERM)
            await self._wait_for_exit()
        finally:
            self._signal(signal.SIGKILL)
        await asyncio.to_thread(self._reap)

    async def _wait_for_exit(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self.process.poll() is None:  # noqa: ASYNC110 (no portable event says so)
                    await asyncio.sleep(0.01)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._leader.pid, number)

    def _reap(self) -> None:
        self.process.kill()  # It may have left the group.
        self.process.wait()
        self._leader.communicate()
        # As process 1 of a container we inherit the group's orphans, and nobody else would reap them.
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-self._leader.pid, 0)


class Mailbox:
    """Queues messages for one client. Beyond `limit` bytes, a slow client misses all but the response."""

    def __init__(self, limit: int) -> None:
        self._queue: asyncio.Queue[tuple[Json, int] | Refusal] = asyncio.Queue()
        self._room = limit

    def put(self, message: Json, size: int) -> None:
        if size <= self._room or "method" not in message:
            self._room -= size
            self._queue.put_nowait((message, size))

    def fail(self, refusal: Refusal) -> None:
        self._queue.put_nowait(refusal)

    async def take(self) -> tuple[Json, int]:
        item = await self._queue.get()
        if isinstance(item, Refusal):
            raise item
        self._room += item[1]
        return item


@dataclass(slots=True)
class _Pending:
    request: Message
    mailbox: Mailbox
    token: str | int | None  # the progress token that the server was given
    cancelled: bool = False


class _OutputTail(asyncio.Protocol):
    text = b""

    def data_received(self, data: bytes) -> None:
        self.text = (self.text + data)[-_OUTPUT_KEPT:]


class Child:
    def __init__(
        self, group: ProcessGroup, reader: Reader, unsolicited: Mailbox, report: ReportFailure
    ) -> None:
        """`unsolicited` gets what belongs to no request, and `report` what the operator should know."""
        self.used_at = time.monotonic()
        self.may_be_stuck = False  # A request was given up, and the server has said nothing since.
        self.open = True
        self.epoch = object()  # It is replaced when the server announces that its tools have changed.
        self._has_reported_noise = False
        self._group = group
        self._reader = reader
        self._unsolicited = unsolicited
        self._report = report
        self._pending: dict[int, _Pending] = {}
        self._ids = itertools.count(1)
        self._stderr = _OutputTail()
        self._stdin: asyncio.Future[asyncio.WriteTransport] = asyncio.get_running_loop().create_future()
        self._reading: asyncio.Timeout | None = None
        self.task = asyncio.create_task(self._run())

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    @property
    def has_exited(self) -> bool:
        return self._group.process.poll() is not None

    async def request(self, request: Message, on_message: OnMessage) -> Reply:
        if not self.open:
            raise unreachable("its process has just ended")
        own_id, value, token = next(self._ids), request.editable(), request.progress_token
        if token is not None and any(each.token == token for each in self._pending.values()):
            token = value["params"]["_meta"]["progressToken"] = f"anchorgate-{own_id}"
        pending = self._pending[own_id] = _Pending(request, Mailbox(self._reader.limit), token)
        try:
            await self._write({**value, "id": own_id})
            while True:
                message, size = await pending.mailbox.take()
                _restore_ids(message, request)
                if "method" not in message:
                    return Reply(message | {"id": request.id}, size)
                await on_message(message)
        except BaseException:
            self.may_be_stuck = True
            if not pending.cancelled and self._stdin.done():
                self._put(wire.notification("cancelled", requestId=own_id))
            raise
        finally:
            del self._pending[own_id]
            self.used_at = time.monotonic()

    async def send(self, message: Message) -> None:
        value, self.used_at = message.editable(), time.monotonic()
        if message.method == "notifications/cancelled":
            theirs = message.params.get("requestId")
            own_id = next((id for id, each in self._pending.items() if each.request.id == theirs), None)
            if own_id is None:
                return
            value["params"]["requestId"], self._pending[own_id].cancelled = own_id, True
        await self._write(value)

    def stop(self, after: float = 0) -> None:
        """`task` ends once the whole group has. What is already written is read for `after` seconds."""
        if self.open and self._reading is not None:
            self._reading.reschedule(asyncio.get_running_loop().time() + after)
        self.open = False

    async def _write(self, value: Json) -> None:
        stdin = await asyncio.shield(self._stdin)
        if stdin.get_write_buffer_size() > _ENDLESS * self._reader.limit:
            raise unreachable("it has stopped reading")
        self._put(value)

    def _put(self, value: Json) -> None:
        if not (stdin := self._stdin.result()).is_closing():
            stdin.write(wire.encode(value) + b"\n")

    async def _run(self) -> None:
        loop, process = asyncio.get_running_loop(), self._group.process
        stdout, pipes = asyncio.StreamReader(self._reader.limit), []
        try:
            reading = partial(asyncio.StreamReaderProtocol, stdout)
            pipes.append((await loop.connect_read_pipe(reading, process.stdout))[0])
            pipes.append((await loop.connect_read_pipe(lambda: self._stderr, process.stderr))[0])
            self._stdin.set_result((await loop.connect_write_pipe(asyncio.Protocol, process.stdin))[0])
            with suppress(TimeoutError):
                async with asyncio.timeout(None if self.open else 0) as self._reading:
                    await self._read(stdout)
        finally:
            crashed, self.open = self.open or self.has_exited, False
            for pending in self._pending.values():
                pending.mailbox.fail(Refusal.outcome_unknown("the server's process ended before it answered"))
            if self._stdin.done() and not self._stdin.result().is_closing():
                self._stdin.result().abort()
            await self._group.end()
            for pipe in pipes:
                pipe.close()
            if crashed:
                self._report(f"ended with status {process.returncode}.", self._as_text(self._stderr.text))

    async def _read(self, stdout: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, OSError):
            for count in itertools.count(1):
                try:
                    await self._take(await stdout.readuntil())
                except asyncio.LimitOverrunError:
                    if not await self._skip_line(stdout):
                        return
                if count % 64 == 0:
                    await asyncio.sleep(0)  # Lines that are already buffered would never let others run.

    async def _take(self, line: bytes) -> None:
        if (message := await self._reader.read(line)) is None:
            if line.strip() and not self._has_reported_noise:
                self._has_reported_noise = True  # Otherwise a flood of lines would be a flood of alerts.
                noise = self._as_text(line[:_OUTPUT_KEPT])
                self._report("wrote something other than JSON-RPC on its output.", noise)
            if b'"jsonrpc"' in line:
                self._fail(line, line, Refusal.outcome_unknown("its reply could not be read"))
            return
        self.may_be_stuck = False
        if message.get("method") == wire.TOOLS_CHANGED:
            self.epoch = object()
        if mailbox := self._mailbox_for(message):
            mailbox.put(message, len(line))

    async def _skip_line(self, stdout: asyncio.StreamReader) -> bool:
        """Fail the one call whose answer is too long. Returns False if the line seems to have no end."""
        head = tail = await stdout.read(min(_ID_WINDOW, self._reader.limit))
        for _ in range(_ENDLESS):
            try:
                self._fail(head, tail + await stdout.readuntil(), self._reader.too_large())
                return True
            except asyncio.LimitOverrunError as overrun:
                tail = (await stdout.readexactly(overrun.consumed))[-_ID_WINDOW:]
        return False

    def _fail(self, head: bytes, tail: bytes, refusal: Refusal) -> None:
        found = _ID_FIRST.match(head) or _ID_LAST.search(tail[-_ID_WINDOW:])
        if found and (pending := self._pending.get(int(found[1]))):
            pending.mailbox.fail(refusal)

    def _mailbox_for(self, message: Json) -> Mailbox | None:
        params = wire.part(message, "params")
        subscription = wire.part(params, "_meta").get(wire.SUBSCRIPTION_KEY)
        own_id = subscription if "method" in message else message.get("id")
        if own_id is not None or "method" not in message:
            pending = self._pending.get(own_id) if type(own_id) is int else None
            return pending.mailbox if pending else None
        waiting = [each for each in self._pending.values() if each.request.method != "subscriptions/listen"]
        if (token := params.get("progressToken")) is not None:
            return next((each.mailbox for each in waiting if each.token == token), self._unsolicited)
        # Over stdio nothing else says which request it belongs to. Stateless ones may be different clients'.
        calls = [each for each in waiting if each.request.method in (*wire.NAMED_BY, "tasks/result")]
        if len(calls) == 1 or (calls and not calls[-1].request.stateless):
            return calls[-1].mailbox
        return self._unsolicited

    def _as_text(self, output: bytes) -> str:
        return self._reader.scrub(output).decode(errors="replace").strip()


def _restore_ids(message: Json, request: Message) -> None:
    """Put the client's own id and progress token back wherever the server repeats ours."""
    body = wire.part(message, "params" if "method" in message else "result")
    if wire.SUBSCRIPTION_KEY in wire.part(body, "_meta"):
        body["_meta"][wire.SUBSCRIPTION_KEY] = request.id
    if "method" in message and "progressToken" in body:
        body["progressToken"] = request.progress_token
