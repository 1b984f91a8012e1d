"""The agents and the operator. Each writes down what it asked and what it was told."""

import http.client
import json
import re
import select
import socket
import time
from contextlib import suppress
from urllib.parse import urlsplit

from tests.faults.history import Grant, Reply, Run, Stop
from tests.faults.witness import RESET_ON_CLOSE

DOORS = ("http", "mcp", "api", "hook", "stdio", "forward", "tunnel")
POLICY = """\
version: 1
actions:
  - {id: get, class: read, match: {tool: web, method: GET}}
  - {id: post, class: outbound, match: {tool: web, method: POST}}
  - {id: look, class: read, match: {tool: [tools.look, piped.look, look, "spare-*"]}}
  - {id: send, class: outbound, match: {tool: [tools.send, piped.send, send]}}
  - {id: fetch, class: read, match: {tool: net, host: 127.0.0.1, method: [GET, CONNECT]}}
  - {id: submit, class: outbound, match: {tool: net, host: 127.0.0.1, method: POST}}
  - {id: connect, class: outbound, match: {tool: net, host: 127.0.0.2}}
"""
_LOST = (None, b"")


class _Actor:
    listener = None

    def __init__(self, scene, name):
        self._scene, self._history, self._name = scene, scene.history, name
        self.dice = None  # while there are dice, it vanishes from most requests
        self.tunnels = []  # each that it has left open, with its call and the time by which it was open

    def _ask(self, method, target, value=None, call=None):
        """The status and the body, if a whole answer came. A target that is no path is for the proxy."""
        self._scene.is_up.wait()
        is_direct = target.startswith("/")
        address = self._scene.addresses[self.listener if is_direct else "Proxy"]
        host = address.netloc if is_direct else urlsplit(target).netloc or target
        body = b"" if value is None else json.dumps(value).encode()
        head = (
            f"{method} {target} HTTP/1.1\r\nhost: {host}\r\n"
            f"{'' if is_direct else 'proxy-'}authorization: Bearer {self._scene.tokens[self._name]}\r\n"
            "accept: application/json, text/event-stream\r\n"
        )
        if method != "CONNECT":
            head += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
        request = f"{head}\r\n".encode() + body
        with (
            suppress(ConnectionError, http.client.HTTPException),
            socket.create_connection((address.hostname, address.port), timeout=60) as line,
        ):
            if (dice := self.dice) and dice.random() < 0.6:
                return _vanish(line, request, dice)
            line.sendall(request)
            with http.client.HTTPResponse(line) as response:
                response.begin()
                if (method, response.status) == ("CONNECT", 200):
                    self.tunnels.append((line.dup(), call, time.time_ns()))
                    return 200, b""
                answer = response.read()
                if response.getheader("anchorgate-replayed") or b"not sent again" in answer:
                    answer = b""  # A stored reply has no record of its own.
            if response.status == 500:
                self._history.surprises.append(f"{method} {target} was answered {answer}")
            return response.status, answer
        return _LOST


def _vanish(line, request, dice):
    line.sendall(request[: dice.choice([None, None, -1, dice.randrange(len(request))])])
    time.sleep(dice.random() / 50)
    if dice.random() < 0.5:
        line.setsockopt(*RESET_ON_CLOSE)
    return _LOST


class Agent(_Actor):
    listener = "Agent"

    def status_of(self, tool):
        """Of a call that the policy allows."""
        return self._ask("POST", "/v1/calls", {"tool": tool})[0]

    def close_tunnels(self):
        while self.tunnels:
            self.tunnels.pop()[0].close()

    def make(self, call, card=None):
        """Sends it once, or spends the card on its stored copy. Returns the card that it now waits on."""
        self._history.calls[call.mark] = call
        request = _request(call, self._scene.witness)
        if card and call.is_for_an_upstream:
            request = "POST", f"/v1/approvals/{card}/run"
        asked = time.time_ns()
        self._history.first_asked.setdefault(call.mark, asked)
        status, answer = self._ask(*request, call=call)
        synced = self._scene.levers.log_synced
        if status == 200 and (call.runs_in_the_agent or call.door == "tunnel") and b'"deny"' not in answer:
            self._history.runs.append(Run(call, asked, time.time_ns(), synced))
        elif status == 200 and b'"ran"' in answer:
            self._history.replies.append(Reply(call, synced))
        found = re.search(rb"ap_[0-9a-f]+", answer)
        return found and found[0].decode()


def _request(call, witness):
    tool, args = "send" if call.guarded else "look", {"mark": call.mark}
    match call.door:
        case "http" | "forward":
            base = "/proxy/web" if call.door == "http" else witness.url
            return ("POST", f"{base}/x", args) if call.guarded else ("GET", f"{base}/x?mark={call.mark}")
        case "tunnel":
            return "CONNECT", "{}:{}".format(*witness.far_end(call))
        case "mcp" | "stdio":
            path = "/mcp/tools" if call.door == "mcp" else "/mcp/piped"
            params = {"name": tool, "arguments": args}
            return "POST", path, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        case "api":
            return "POST", "/v1/calls", {"tool": tool, "args": args}
        case "hook":
            payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": args}
            return "POST", "/hooks/claude-code", payload


class Operator(_Actor):
    listener = "Operator"

    def pin(self, tool):
        status, answer = self._ask("POST", "/v1/pins", {"tool": tool})
        return status == 201 and json.loads(answer)["id"]

    def unpin(self, pin):
        self._ask("DELETE", f"/v1/pins/{pin}")

    def pending(self):
        """Each card's id, and the mark of the call that it shows."""
        status, answer = self._ask("GET", "/v1/approvals?state=pending")
        cards = json.loads(answer)["items"] if status == 200 else []
        return [(card["id"], self._mark_of(card["call"])) for card in cards if card["call"]]

    def _mark_of(self, shown):
        return self._history.tunnels.get((shown.get("host"), shown.get("port"))) or shown["args"]["mark"]

    def approve(self, card, mark):
        """It has the gateway send half of the calls that it can, while their agents go on repeating them."""
        grant = Grant(mark, time.time_ns())
        run = self._history.calls[mark].is_for_an_upstream and int(card[-1], 16) % 2 == 0
        status, _ = self._ask("POST", f"/v1/approvals/{card}/approve", {"run": run})
        if status is None or not 400 <= status < 500:
            grant = self._history.grants.setdefault(card, grant)
            grant.confirmed = time.time_ns() if status == 200 else grant.confirmed

    def reject(self, card):
        self._ask("POST", f"/v1/approvals/{card}/reject")

    def kill(self, stage, agent):
        asked = time.time_ns()
        status, answer = self._ask("POST", "/v1/kill", {"stage": stage, "agent": agent})
        answered = time.time_ns()
        if status == 200:
            verified = {step["name"] for step in json.loads(answer)["steps"] if step["state"] == "verified"}
            self._history.stops.append(stop := Stop(agent, stage, asked, answered, verified))
            self._expect_tunnels_to_end(stop)
        elif status:
            self._history.surprises.append(f"a kill was refused: {answer}")

    def _expect_tunnels_to_end(self, stop):
        for line, call, opened in (
            each for agent in self._scene.agents.values() for each in agent.tunnels[:]
        ):
            # Nothing is ever sent through a tunnel, so one that can be read has ended.
            if stop.covers(call) and opened < stop.asked and not select.select([line], [], [], 30)[0]:
                self._history.surprises.append(f"a tunnel outlived a kill: {call}, {stop}")

    def resume(self):
        asked = time.time_ns()
        status, _ = self._ask("POST", "/v1/resume")
        if status in (200, None):
            for stop in self._history.stops:
                stop.resumed = min(stop.resumed, asked)
        return status == 200
