"""The upstreams. Each notes when each call arrived, and how much of the log was durable."""

import json
import socket
import struct
import sys
import time

from tests.faults import stdio_witness
from tests.faults.history import Run
from tests.faults.levers import Levers
from tests.rig.upstream import Handler, Upstream

_SO_TIMESTAMPNS = 35
RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


class Witness(Upstream):
    def __init__(self, history, levers, folder):
        super().__init__()
        self.RequestHandlerClass = _Handler
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self.history, self.levers = history, levers
        self.dice = None  # while there are dice, it dies in most replies
        notes = folder / "stdio-calls"
        notes.touch()
        self._notes, self._far_ends = notes.open("rb"), {}
        offsets = (Levers.log_synced.offset, Levers.servers_die.offset)
        words = (sys.executable, "-I", "-S", stdio_witness.__file__, notes, folder / "levers", *offsets)
        self.stdio_command = [str(word) for word in words]

    def close(self):
        for opened in (self._notes, *self._far_ends.values()):
            opened.close()
        super().close()

    def far_end(self, call):
        """The address of a port that is this tunnel's alone. The policy guards one of the two hosts."""
        if call.mark not in self._far_ends:
            listener = socket.create_server(("127.0.0.2" if call.guarded else "127.0.0.1", 0))
            if (kept := self._far_ends.setdefault(call.mark, listener)) is not listener:
                listener.close()
            self.history.tunnels[kept.getsockname()] = call.mark
        return self._far_ends[call.mark].getsockname()

    def hear_the_stdio_servers(self):
        """A pipe has no time of arrival, so a call is only known to have come after it was asked for."""
        for mark, read_at, log_synced in map(json.loads, self._notes.readlines()):
            run = Run(self.history.calls[mark], self.history.first_asked[mark], read_at, log_synced)
            self.history.runs.append(run)


class _Handler(Handler):
    def handle_one_request(self):
        # The kernel's time of arrival: this thread may get to a call long after a kill that came later.
        _, notes, *_ = self.connection.recvmsg(1, 64, socket.MSG_PEEK)
        self.arrived = None
        for *_, stamp in notes:
            seconds, nanoseconds = struct.unpack("ll", stamp)
            self.arrived = seconds * 10**9 + nanoseconds
        super().handle_one_request()

    def answer(self):
        witness = self.server
        sent = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        reply = {"ran": True}
        if self.path == "/mcp":
            reply = {"jsonrpc": "2.0", "id": sent.get("id"), "result": stdio_witness.result_of(sent)}
            if sent["method"] != "tools/call":
                return self.reply(reply)
            mark = sent["params"]["arguments"]["mark"]
        else:
            mark = sent.get("mark") or self.path.partition("?mark=")[2]
        when = (self.arrived, self.arrived) if self.arrived else (0, time.time_ns())
        witness.history.runs.append(Run(witness.history.calls[mark], *when, witness.levers.log_synced))
        if (dice := witness.dice) and dice.random() < 0.7:
            return self._die(dice, json.dumps(reply).encode())
        self.reply(reply)

    def _die(self, dice, body):
        self.close_connection = True
        match dice.choice(["in silence", "in the head", "in the body", "in a stream"]):
            case "in the head":
                self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-le")
            case "in the body":
                self.begin({"content-type": "application/json", "content-length": len(body)})
                self.wfile.write(body[: dice.randrange(len(body))])
            case "in a stream":
                self.begin_stream()
                self.chunk(b"data: " + body[: dice.randrange(len(body))])
        if dice.random() < 0.5:
            self.connection.setsockopt(*RESET_ON_CLOSE)
            self.rfile.close()
            self.connection.close()
