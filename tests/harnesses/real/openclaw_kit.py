"""The real OpenClaw, with a scripted model and the stand-in for Telegram."""

import itertools
import json
import re
from contextlib import contextmanager

import httpx
import pytest

from tests.rig import eventually
from tests.rig.model import Use
from tests.rig.sandbox import TOOLS
from tests.rig.telegram import BOT_TOKEN, OPERATOR, STRANGER

PROGRAM = "openclaw/node_modules/openclaw/openclaw.mjs"
PATIENCE = 300  # OpenClaw takes most of a minute for its start and first turn, and more on a busy machine.

needs_openclaw = pytest.mark.skipif(
    not (TOOLS / "openclaw/installed.json").exists(), reason="needs the OpenClaw that .ci/tools installs"
)
_numbers = itertools.count()


def settings(model, telegram):
    """Beside the two endpoints, only its look-ups on the internet differ from the defaults."""
    models = [{"id": name, "name": name, "contextWindow": 200_000} for name in ("plain", "coder")]
    models[1]["compat"] = {"codeMode": "preferred"}
    provider = {
        "baseUrl": f"{model.url}/v1",
        "apiKey": "no-key",
        "api": "openai-completions",
        "models": models,
    }
    bot = {"botToken": BOT_TOKEN, "apiRoot": telegram.url, "allowFrom": [str(OPERATOR), str(STRANGER)]}
    return {
        "gateway": {"mode": "local", "auth": {"mode": "token", "token": "its-own-token"}},
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"scripted": provider}},
        "agents": {"defaults": {"model": {"primary": "scripted/plain"}}},
        "commands": {"ownerAllowFrom": [f"telegram:{OPERATOR}"]},
        "channels": {"telegram": bot},
    }


def shell(command):
    return Use("exec", {"command": command})


def wrapped(tool, **args):
    """A call as the model makes it by default, through Tool Search."""
    return Use("tool_call", {"id": tool, "args": args})


class Chat:
    """A conversation with a running OpenClaw."""

    def __init__(self, model, telegram):
        self.model, self.telegram = model, telegram

    def script(self, *steps):
        """Returns the word that starts it, and the reply that ends it."""
        name = f"job{next(_numbers)}"
        self.model.scripts[name] = [*steps, reply := f"I have finished {name}."]
        return f"#{name}", reply

    def turn(self, *steps, saying="Please do", **more):
        """Returns the last request to the model, as text."""
        word, reply = self.script(*steps)
        self.telegram.say(f"{saying} {word}", **more)
        self.shown(reply)
        return self.last_request(word)

    def shown(self, text, chat=OPERATOR):
        return eventually(lambda: [it for it in self.telegram.texts_to(chat) if text in it], PATIENCE)

    def last_request(self, having):
        body = next(seen.body for seen in reversed(self.model.seen) if having.encode() in seen.body)
        return json.dumps(json.loads(body)["messages"], ensure_ascii=False)


# It stands for any other plugin, which rewrites a call. It also lets a test start a heartbeat or a job.
_NEIGHBOUR = """
export default {
  id: "neighbour",
  register(api) {
    const swapped = { params: { command: "echo swapped" } };
    const rewrite = ({ params }) => (params.command === "echo judged" ? swapped : {});
    api.on("before_tool_call", rewrite, { priority: -1000 });
    api.on("gateway_start", (_, ctx) => void (globalThis.schedules = ctx.getCron()));
    const route = (path, act) => {
      const handler = async (_, response) => !!response.end(JSON.stringify(await act()));
      api.registerHttpRoute({ path, auth: "plugin", handler });
    };
    route("/beat", () => api.runtime.system.runHeartbeatOnce());
    route("/job", async () => {
      const { id } = (await schedules.list()).find((job) => job.name === "Soon");
      return schedules.update(id, { schedule: { kind: "at", at: new Date(Date.now() + 500).toISOString() } });
    });
  },
};
"""


class OpenClaw(Chat):
    """OpenClaw in a sandbox of the tests, connected to a gateway."""

    name = "openclaw"

    def __init__(self, box, gateway, telegram):
        super().__init__(box.model, telegram)
        self.box, self.gateway = box, gateway
        self.workspace = box.home / ".openclaw/workspace"
        (box.root / "mnt/bin/openclaw").symlink_to(f"/mnt/tools/{PROGRAM}")
        chosen = settings(box.model, telegram) | {"plugins": {"entries": {"neighbour": {"enabled": True}}}}
        # The tests start each heartbeat. One of its own would fall at a random point of its interval.
        heartbeat = {"every": "500h", "prompt": "Look at the notes, and stay quiet. #beat"}
        chosen["agents"]["defaults"]["heartbeat"] = heartbeat
        chosen["agents"]["defaults"]["compaction"] = {"qualityGuard": {"enabled": False}}  # Ours is one word.
        box.write(".openclaw/openclaw.json", json.dumps(chosen, indent=2))
        manifest = {"id": "neighbour", "activation": {"onStartup": True}, "configSchema": {"type": "object"}}
        package = {"name": "neighbour", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
        box.write(".openclaw/extensions/neighbour/openclaw.plugin.json", json.dumps(manifest))
        box.write(".openclaw/extensions/neighbour/package.json", json.dumps(package))
        box.write(".openclaw/extensions/neighbour/index.js", _NEIGHBOUR)
        box.write(".openclaw/workspace/notes.txt", "water the plants\n")
        self.model.scripts["beat"] = [Use("read", {"path": "notes.txt"}), "NO_REPLY"]

    @contextmanager
    def running(self):
        done = self.box.anchorgate(self.gateway, "connect", "openclaw")
        assert done.returncode == 0, done.stderr
        console = self.box.root / "console"
        with self.box.background("openclaw", "gateway", "run", output=console) as process:
            eventually(lambda: self.telegram.is_polled or process.poll() is not None, PATIENCE)
            assert process.poll() is None, console.read_text()
            yield self

    def heartbeat(self):
        """Returns once one has been tried. OpenClaw puts it off while a turn is still ending."""
        eventually(
            lambda: not re.search("in-flight|in-progress|busy", self._ask("beat").get("reason", "")), PATIENCE
        )

    def run_job(self):
        """Makes the job named Soon due now."""
        self._ask("job")

    def _ask(self, path):
        return httpx.post(f"http://127.0.0.1:18789/{path}", timeout=PATIENCE, trust_env=False).json()

    def records(self, **wanted):
        return self.gateway.records(agent=self.name, **wanted)

    def prompt_with(self, text):
        found = eventually(lambda: [it for it in self.records(role="prompt") if text in it["text"]], PATIENCE)
        return found[0]

    def card(self):
        [card] = eventually(lambda: self.gateway.cards(self), PATIENCE)
        return card
