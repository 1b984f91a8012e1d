"""The real OpenClaw, with a scripted model and the stand-in for Telegram."""

import itertools
import json

import pytest

from tests.rig import eventually
from tests.rig.model import Use
from tests.rig.sandbox import TOOLS
from tests.rig.telegram import BOT_TOKEN, OPERATOR, STRANGER

PROGRAM = "openclaw/node_modules/openclaw/openclaw.mjs"
PATIENCE = 240  # OpenClaw takes most of a minute for its start and first turn, and more on a busy machine.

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
