"""One stdio server's process, and JSON-RPC over its pipes.

- The process and all that it starts end with the gateway, even after `kill -9`.
- A line that is too long or cannot be read fails only the request that it answers.
"""

import asyncio
import itertools
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL, PIPE
from typing import Any

from gateway.base.refusal import Refusal
from gateway.sandbox.servers import Confined, Sandbox
from gateway.state.settings import McpServer
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.channel import Channel, Mailbox
from gateway.upstream.mcp.confinement import command_of
from gateway.upstream.mcp.link import Reader, ReportFailure, unreachable
from gateway.upstream.mcp.wire import Json

_LEADER = ("/bin/sh", "-c", "trap '' TERM HUP INT; read -r _; kill -s KILL 0", "anchorgate-keeper")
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
    lives, the group's id cannot pass to a stranger, so signalling it is safe. With a sandbox, the
    group has bubblewrap in it, and the server has a group of its own that ends when bubblewrap does.
    """

    def __init__(self, server: McpServer, sandbox: Sandbox | None) -> None:
        """Raises CannotConfine, OSError or ValueError if the command cannot be started."""
        self.sandbox = sandbox
        command = command_of(server)
        self._leader = subprocess.Popen(
            _LEADER, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={}, process_group=0
        )
        options: dict[str, Any] = {"bufsize": 0, "stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        options |= {"process_group": self._leader.pid}
        try:
            self.process = (
                sandbox.start(command, **options)
                if sandbox
                else subprocess.Popen(command.words, env=command.variables, cwd=server.cwd, **options)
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
        inner = self._inner_group() if self.process.poll() is None else None
        # SIGTERM would end bubblewrap at once, and with it the server, which is meant to have its time.
        outer = self._leader.pid if number == signal.SIGKILL or not self.sandbox else None
        for group in filter(None, (inner, outer)):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)

    def _inner_group(self) -> int | None:
        return self.process.inner_group() if isinstance(self.process, Confined) else None

    def _reap(self) -> None:
        self.process.kill()  # It may have left the group.
        self.process.wait()
        self._leader.communicate()
        # As process 1 of a container we inherit the group's orphans, and nobody else would reap them.
        for group in filter(None, (self._leader.pid, self._inner_group())):
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-group, 0)
        if isinstance(self.process, Confined):
            self.process.close()


class _OutputTail(asyncio.Protocol):
    text = b""

    def data_received(self, data: bytes) -> None:
        self.text = (self.text + data)[-_OUTPUT_KEPT:]


class Child(Channel):
    def __init__(
        self, group: ProcessGroup, reader: Reader, unsolicited: Mailbox, report: ReportFailure
    ) -> None:
        """`unsolicited` gets what belongs to no request, and `report` what the operator should know."""
        super().__init__(reader.limit, unsolicited)
        self._has_reported_noise = False
        self._group = group
        self.sandbox = group.sandbox
        self._reader = reader
        self._report = report
        self._stderr = _OutputTail()
        self._stdin: asyncio.Future[asyncio.WriteTransport] = asyncio.get_running_loop().create_future()
        self._reading: asyncio.Timeout | None = None
        self.task = asyncio.create_task(self._run())

    @property
    def has_exited(self) -> bool:
        return self._group.process.poll() is not None

    def stop(self, after: float = 0) -> None:
        """`task` ends once the whole group has. What is already written is read for `after` seconds."""
        if self.open and self._reading is not None:
            self._reading.reschedule(asyncio.get_running_loop().time() + after)
        self.open = False

    async def _write(self, value: Json, headers: Mapping[str, str]) -> None:
        stdin = self._stdin.result() if self._stdin.done() else await asyncio.shield(self._stdin)
        if stdin.get_write_buffer_size() > _ENDLESS * self._reader.limit:
            raise unreachable("it has stopped reading")
        self._put(value)

    def _put(self, value: Json) -> None:
        if self._stdin.done() and not (stdin := self._stdin.result()).is_closing():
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
            self._fail_all(Refusal.outcome_unknown("the server's process ended before it answered"))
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
        self._deliver(message, len(line))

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

    def _as_text(self, output: bytes) -> str:
        return self._reader.scrub(output).decode(errors="replace").strip()
