"""A bare MCP client, the fixture server as a process, and the settings that the MCP tests share."""

import itertools
import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.rig import eventually

META = "io.modelcontextprotocol/"
LABEL = "anchorgate/label"
HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
KEY = "mcp-" + "credential&5e1b7d"
FIXTURE = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
STDIO = [FIXTURE[0], "-S", FIXTURE[1]]

POLICY = """\
version: 1
actions:
  - id: look
    class: read
    match:
      tool: ["*.echo", "*.test_*", "*.verbatim", "*.about", "*.history", "*.describe", "*.roots", "*.large",
             "*.chatter", "*.endless_line", "*.crash", "*.freeze"]
  - {id: send, class: outbound, match: {tool: "*.send*"}}
  - {id: resources, class: read, match: {tool: "*:resource", args: {uri: {regex: "test://.*"}}}}
  - {id: prompts, class: read, match: {tool: "*:prompt", args: {name: "test_*"}}}
deny:
  - {id: no-wipe, match: {tool: "*.wipe"}, because: Nothing is wiped here.}
"""


def settings(upstreams, **more):
    return json.dumps({"wait": "0s", **more, "upstreams": upstreams})


def has_ended(process):
    """Takes the `process` that the tool `about` gave."""
    return sys.platform != "linux" or process not in Path("/proc/net/unix").read_text(errors="replace")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Fixture:
    """The fixture server over HTTP. It keeps its port through a restart."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.port = taken.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen([*FIXTURE, str(self.port)])
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()

    def state(self):
        return httpx.get(f"{self.url}/seen", trust_env=False, verify=False).json()

    def seen(self, mark):
        """What has arrived that holds `mark`."""
        return [each for each in self.state()["seen"] if mark in json.dumps(each["message"])]


class Mcp:
    def __init__(self, agent, upstream, era=HANDSHAKE, capabilities=None):
        self.agent, self.path, self.era = agent, f"/mcp/{upstream}", era
        self.headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": era}
        self._ids = itertools.count(1)
        if era != STATELESS:
            hello = {"capabilities": capabilities or {}, "clientInfo": {"name": agent.name, "version": "1"}}
            response = self.post(self.request("initialize", protocolVersion=era, **hello))
            assert "result" in last(response), response.text
            if session := response.headers.get("mcp-session-id"):
                self.headers["mcp-session-id"] = session
            assert self.notify("initialized").status_code == 202

    def request(self, method, **params):
        if self.era == STATELESS:
            envelope = {META + "protocolVersion": STATELESS, META + "clientCapabilities": {}}
            params["_meta"] = {**envelope, **params.get("_meta", {})}
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    def tool_call(self, name, **arguments):
        return self.request("tools/call", name=name, arguments=arguments)

    def headers_for(self, message):
        params = message.get("params", {})
        mirrored = {"mcp-method": message.get("method"), "mcp-name": params.get("name") or params.get("uri")}
        return self.headers | {
            name: text for name, text in mirrored.items() if text and self.era == STATELESS
        }

    def post(self, message, **headers):
        return self.agent.post(self.path, json=message, headers=self.headers_for(message) | headers)

    def notify(self, method, **params):
        return self.post({"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params})

    def ask(self, method, **params):
        return last(self.post(self.request(method, **params)))

    def call(self, name, **arguments):
        return last(self.post(self.tool_call(name, **arguments)))

    @contextmanager
    def stream(self, message=None):
        """The messages of a reply as they come; with no message, those of the session's own stream."""
        method, headers = ("POST", self.headers_for(message)) if message else ("GET", self.headers)
        with self.agent.stream(method, self.path, json=message, headers=headers) as response:
            assert response.headers["content-type"] == "text/event-stream", response.read()
            yield events(response.iter_lines())


def events(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:"))


def messages(response):
    streamed = response.headers["content-type"] == "text/event-stream"
    return list(events(response.text.split("\n"))) if streamed else [response.json()]


def last(response):
    return messages(response)[-1]


def said(response):
    assert not response["result"].get("isError"), response
    return response["result"]["content"][0]["text"]


def label(response):
    return (response.get("result") or response["error"]["data"])["_meta"][LABEL]


def code(response):
    return label(response).get("code")


class Scripted:
    """An MCP server over HTTP whose every result a test sets, on the rig's upstream."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.results = {"tools/call": {"content": [{"type": "text", "text": "ran"}]}}
        self.events = []  # these come before the next result
        upstream.on("/mcp")(self._answer)

    def got(self, method):
        sent = (json.loads(each.body) for each in self.upstream.seen if each.body)
        return [message for message in sent if message.get("method") == method]

    def _answer(self, handler):
        if handler.command == "GET":
            handler.begin_stream()
            return handler.rfile.read()
        message = json.loads(handler.body or "{}")
        if "method" not in message or "id" not in message:
            return handler.reply(b"", 202)
        result = self.results.get(message["method"], {})
        result = result(message) if callable(result) else result
        if message["method"] == "initialize":
            result = {"protocolVersion": message["params"]["protocolVersion"], "capabilities": {}, **result}
        events, self.events = self.events, []
        handler.begin_stream()
        for each in (*events, {"id": message["id"], "result": result}):
            handler.chunk(b"data: %s\n\n" % json.dumps({"jsonrpc": "2.0", **each}).encode())
        return handler.chunk(b"")
