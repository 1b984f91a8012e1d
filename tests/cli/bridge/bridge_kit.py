"""A bridge that runs against the stand-in for Telegram."""

import os
from pathlib import Path

from tests.rig import Gateway, forks
from tests.rig.telegram import BOT_TOKEN, OPERATOR

SETTINGS = f"wait: 0s\nchannels:\n  chat: {{operators: [{OPERATOR}]}}\n"
POLICY = "version: 1\n"
# The tests wait for conditions, so this only makes them end sooner.
HURRY = """
from gateway.cli.bridge import notifier, relay
relay._TICK_SECONDS, notifier._PATIENCE_SECONDS = 0.1, 0.2"""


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
