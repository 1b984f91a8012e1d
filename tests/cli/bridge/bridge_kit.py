"""A mock of Telegram's Bot API, and a bridge that runs against it."""

import json
import os
import threading
import time
from pathlib import Path

from tests.rig import Gateway, Upstream, eventually, forks

OPERATOR, STRANGER = 4711, 900
BOT_TOKEN = "123456:the-bots-secret"
SETTINGS = f"wait: 0s\nchannels:\n  chat: {{operators: [{OPERATOR}]}}\n"
POLICY = "version: 1\n"
# The tests wait for conditions, so this only makes them end sooner.
HURRY = """
from gateway.cli.bridge import notifier, relay
relay._TICK_SECONDS, notifier._PATIENCE_SECONDS = 0.1, 0.2"""


class BotApi(Upstream):
    """An update is repeated until a higher offset confirms it, and comes in a batch of at most `limit`."""

    def __init__(self):
        super().__init__()
        self.waiting, self.sent = [], []
        self.refusals = {"getUpdates": [], "sendMessage": []}  # each (status, more) answers one request
        self.next_id = 5000
        self._news = threading.Condition()
        for method in ("getMe", "getUpdates", "sendMessage"):
            self.on(f"/bot{BOT_TOKEN}/{method}")(lambda request, method=method: self._answer(request, method))

    def say(self, text, sender=OPERATOR, chat="private", **more):
        with self._news:
            place = {"id": sender if chat == "private" else -100, "type": chat}
            message = {"message_id": self.next_id, "date": int(time.time()), "from": {"id": sender}}
            return self.post(message | {"chat": place, "text": text} | more)

    def post(self, message, kind="message"):
        with self._news:
            self.waiting.append({"update_id": self.next_id, kind: message})
            self.next_id += 1
            self._news.notify_all()
        return message

    def settle(self):
        eventually(lambda: not self.waiting)

    def answers_to(self, message):
        replies = (each for each in self.sent if "reply_parameters" in each)
        return [
            each["text"]
            for each in replies
            if each["reply_parameters"]["message_id"] == message["message_id"]
        ]

    def answer(self, message, having=""):
        return eventually(lambda: [text for text in self.answers_to(message) if having in text], 60)[0]

    def _answer(self, request, method):
        body = json.loads(request.body or "{}")
        if self.refusals.get(method):
            status, more = self.refusals[method].pop(0)
            refusal = {"ok": False, "error_code": status, "description": f"Refused {request.path}", **more}
            return request.reply(refusal, status)
        result = {"username": "Anchor_Bot"}
        if method == "sendMessage":
            self.sent.append(body | {"at": time.monotonic()})
        elif method == "getUpdates":
            with self._news:
                self.waiting = [each for each in self.waiting if each["update_id"] >= body["offset"]]
                result = self._news.wait_for(lambda: self.waiting[: body["limit"]], 0.5)
        request.reply({"ok": True, "result": result})


def start_gateway(folder, policy=POLICY, prelude=None):
    gateway = Gateway(folder, SETTINGS, policy)
    gateway.prelude = prelude
    gateway.start()
    gateway.bridge_tokens = {
        "TELEGRAM_BOT_TOKEN": BOT_TOKEN,
        "ANCHORGATE_CHANNEL_TOKEN": gateway.issue("chat", "channel"),
        "ANCHORGATE_STOP_TOKEN": gateway.issue("phone", "stop"),
    }
    return gateway


def places(gateway, telegram):
    return ["--gateway", gateway.agent_url, "--url", gateway.operator_url, "--telegram", telegram.url]


def stage(gateway, **whose):
    return gateway.operator.get("/v1/kill", params=whose).json()["stage"]


class Bridge:
    """`anchorgate bridge telegram` as a process of its own, with `folder` for its home and its console."""

    def __init__(self, gateway, telegram, folder):
        self.folder = folder
        self.env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **gateway.bridge_tokens}
        self.process = None
        self._words = ["bridge", "telegram", "--home", str(folder / "home"), *places(gateway, telegram)]

    def start(self, *words, prelude=""):
        with Path(os.devnull).open() as nothing, (self.folder / "console").open("a") as console:
            streams, words = (nothing, console, console), [*self._words, *map(str, words)]
            self.process = forks.start(words, self.env, streams, prelude=f"{HURRY}\n{prelude}")
        return self

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            assert "Traceback" not in self.console, self.console
            assert not any(
                token in self.console for token in (BOT_TOKEN, self.env["ANCHORGATE_CHANNEL_TOKEN"])
            )

    @property
    def console(self):
        return (self.folder / "console").read_text()
