"""One service behind every door: a bank that takes HTTP, MCP, proxied requests and tunnels on one port."""

import itertools
import json
import socket
from urllib.parse import urlsplit

import httpx
import yaml

from tests.rig import Gateway, Upstream

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
TOOLS = ("pay", "pay_in_steps", "note", "balance", "purge", "old__find")
_ACTIONS = [
    {"id": "pay", "class": "billing", "match": {"tool": ["bank.pay", "bank.pay_in_steps"]}},
    {"id": "payout", "class": "billing", "match": {"tool": ["rest", "net"], "path": "/payouts"}},
    {"id": "note", "class": "outbound", "match": {"tool": ["bank.note", "mail"]}},
    {"id": "look", "class": "read", "match": {"tool": ["bank.balance", "bank.purge", "bank.old__*"]}},
    {"id": "news", "class": "read", "match": {"tool": "rest", "path": "/news"}},
    {"id": "net", "class": "outbound", "match": {"tool": "net", "host": "127.0.0.1"}},
    {"id": "shell", "class": "outbound", "match": {"program": "curl"}},
]
_ids = itertools.count()


def policy(deny=(), exceptions=(), actions=()):
    denies = [{"id": f"no-{number}", "match": match} for number, match in enumerate(deny)]
    waivers = [{"id": f"ok-{n}", "because": "It is a test.", **each} for n, each in enumerate(exceptions)]
    return yaml.safe_dump({"actions": [*_ACTIONS, *actions], "deny": denies, "exceptions": waivers})


class Bank(Upstream):
    def reset(self):
        super().reset()
        self.on("/mcp")(self._mcp)

    @property
    def arrived(self):
        """What has reached a tool. Listing the tools is the gateway's own business."""
        return [each for each in self.seen if b"tools/list" not in each.body]

    @staticmethod
    def _mcp(request):
        message = json.loads(request.body)
        params = message["params"]
        if message["method"] == "tools/list":
            result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
        elif params["name"].endswith("steps") and "requestState" not in params:
            question = {"method": "elicitation/create", "params": {"message": "Sure?"}}
            result = {"resultType": "input_required", "requestState": "s1", "inputRequests": {"q": question}}
        else:
            result = {"content": [{"type": "text", "text": "done"}]}
        request.reply({"jsonrpc": "2.0", "id": message["id"], "result": {"resultType": "complete", **result}})


def start(folder, bank):
    upstreams = {"rest": {"url": bank.url}, "bank": {"mcp": {"url": f"{bank.url}/mcp"}}}
    settings = yaml.safe_dump({"wait": "0s", "approvals": {"max_pending": 1000}, "upstreams": upstreams})
    return Gateway(folder, settings, policy()).start()


class Answer:
    """What any door said: the code of its refusal, or None if the call ran or may run."""

    def __init__(self, code=None, approval_id=None, **more):
        self.code, self.approval_id = code, approval_id
        self.__dict__.update(more)

    @classmethod
    def of(cls, response):
        if response.is_success:
            return cls()
        return cls(response.json()["code"], response.json().get("approval_id"))


class Doors:
    """One agent's ways in."""

    def __init__(self, gateway, agent):
        self.gateway, self.agent = gateway, agent
        self._proxy_port = urlsplit(gateway.announced("Proxy URL")).port

    def http(self, path, **body):
        return Answer.of(self.agent.post(f"/proxy/rest{path}", json=body))

    def api(self, tool, **args):
        return Answer.of(self.agent.post("/v1/calls", json={"tool": tool, "args": args}))

    def mcp(self, tool, arguments, server="bank", meta=None, method="tools/call", **more):
        params = {"name": tool, "arguments": arguments, "_meta": META | (meta or {}), **more}
        headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": tool}
        message = {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}
        response = self.agent.post(f"/mcp/{server}", json=message, headers=headers)
        said = response.json().get("result") or response.json()["error"]["data"]
        label = said.get("_meta", {}).get("anchorgate/label", {})
        return Answer(label.get("code"), label.get("approval_id"), result=said)

    def answer(self, arguments, content):
        """The second request of `pay_in_steps`."""
        answers = {"q": {"action": "accept", "content": content}}
        return self.mcp("pay_in_steps", arguments, requestState="s1", inputResponses=answers)

    def hook(self, tool, args, harness="claude-code", **more):
        """A hook's answer has no code, so that comes from the call's record."""
        ref = f"toolu_{next(_ids)}"
        if (
            not self.event("PreToolUse", harness, tool_name=tool, tool_input=args, tool_use_id=ref, **more)
            .get("hookSpecificOutput", {})
            .get("permissionDecision")
        ):
            return Answer(ref=ref)
        result = self.gateway.records(kind="result", agent=self.agent.name)[-1:] or [{}]
        return Answer(result[0].get("outcome", "refused"), result[0].get("approval"), ref=ref)

    def result(self, tool, answer, text="done"):
        return self.event("PostToolUse", tool_name=tool, tool_use_id=answer.ref, tool_response=text)

    def event(self, name, harness="claude-code", **fields):
        payload = {"hook_event_name": name, "session_id": "s", "cwd": "/work", **fields}
        return self.agent.post(f"/hooks/{harness}", json=payload).json()

    def plain(self, method, url, **body):
        proxy = f"http://agent:{self.agent.token}@127.0.0.1:{self._proxy_port}"
        with httpx.Client(proxy=proxy, trust_env=False, verify=False) as client:
            return Answer.of(client.request(method, url, json=body or None))

    def connect(self, port):
        connection = socket.create_connection(("127.0.0.1", self._proxy_port), timeout=30)
        head = f"CONNECT 127.0.0.1:{port} HTTP/1.1\r\nproxy-authorization: Bearer {self.agent.token}\r\n\r\n"
        connection.sendall(head.encode())
        status, body = _read_reply(connection)
        if status == 200:
            return Answer(tunnel=connection)
        connection.close()
        return Answer(body["code"], body.get("approval_id"))


def _read_reply(connection):
    with connection.makefile("rb") as stream:
        status = int(stream.readline().split()[1])
        headers = dict(line.lower().strip().split(b": ", 1) for line in iter(stream.readline, b"\r\n"))
        return status, json.loads(stream.read(int(headers.get(b"content-length", 0))) or "{}")


def carries(tunnel):
    """Whether a request through the tunnel is answered."""
    try:
        tunnel.sendall(b"GET /inside HTTP/1.1\r\nhost: bank\r\n\r\n")
        return _read_reply(tunnel)[0] == 200
    except (OSError, IndexError):
        return False


def is_cut(tunnel):
    """Waits for it, and sends nothing."""
    with tunnel:
        try:
            return tunnel.recv(1) == b""
        except ConnectionResetError:
            return True
