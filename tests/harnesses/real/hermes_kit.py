"""A real Hermes Agent in a sandbox, with a scripted model and a stand-in for Telegram."""

import itertools
import json
import shlex
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import TOOLS
from tests.rig.telegram import BOT_TOKEN, OPERATOR, STRANGER

PATIENCE = 180  # It only ends a wait that is in vain. On a busy machine, a turn can take most of a minute.

needs_hermes = pytest.mark.skipif(
    not (TOOLS / "hermes/installed.txt").exists(), reason="needs Hermes Agent, which .ci/tools installs"
)

# Its own command, but for a scheduler that looks at the jobs more often than once a minute.
_MAIN = """
from cron.scheduler_provider import InProcessCronScheduler
InProcessCronScheduler.start.__kwdefaults__["interval"] = 0.3
from hermes_cli.main import main
main()
"""
_numbers = itertools.count(1)


def launcher(tools):
    return f'#!/bin/sh\nexec {tools}/hermes/bin/python -I -c {shlex.quote(_MAIN)} "$@"\n'


def hermes_settings(model, telegram, allowed=(OPERATOR, STRANGER)):
    """The files of a home in which Hermes talks to both. Its own approvals are off."""
    config = f"""\
# Written by its owner.
model:
  provider: custom
  default: scripted
  base_url: {model.url}/v1
  api_key: dummy-key-0000000000
  context_length: 200000
approvals: {{mode: "off"}}
display: {{busy_input_mode: steer}}
skills: {{creation_nudge_interval: 4}}
compression: {{protect_last_n: 2}}
platforms:
  telegram: {{enabled: true, extra: {{base_url: "{telegram.url}/bot"}}}}
"""
    variables = {
        "TELEGRAM_BOT_TOKEN": BOT_TOKEN,
        "TELEGRAM_ALLOWED_USERS": ",".join(map(str, allowed)),
        "TELEGRAM_HOME_CHANNEL": OPERATOR,
    }
    return {
        ".hermes/config.yaml": config,
        ".hermes/.env": "".join(f"{name}={value}\n" for name, value in variables.items()),
    }


REVIEW = "Review the conversation above"


class ReviewingModel(Model):
    """Hermes writes the prompt of its own review, so no word of a test can pick a script there."""

    def __init__(self):
        super().__init__()
        self.reviews = []

    def step(self, turns):
        prompt = next(text for is_reply, text in turns[::-1] if not is_reply)
        if prompt.startswith(REVIEW):
            return self.reviews.pop() if self.reviews else "Nothing to save."
        return super().step(turns)


class Hermes:
    """One `hermes gateway run`, which serves every test of a module."""

    name = "hermes"

    def __init__(self, box, gateway, telegram):
        self.box, self.gateway, self.telegram, self.model = box, gateway, telegram, box.model
        self.output = box.root / "hermes.out"
        self._running = ExitStack()
        box.install_anchorgate()  # for its Python, of which Hermes's environment is made
        (box.root / "mnt/bin/hermes").write_text(launcher("/mnt/tools"))
        (box.root / "mnt/bin/hermes").chmod(0o755)
        files = hermes_settings(box.model, telegram)
        files[".hermes/config.yaml"] += (
            "model_catalog: {enabled: false}\nsecurity: {tirith_enabled: false, allow_lazy_installs: false}\n"
        )
        files[".hermes/.env"] += "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS=1\n"
        for name, text in files.items():
            box.write(name, text)
        done = box.anchorgate(gateway, "connect", "hermes", "--operator", f"telegram:{OPERATOR}")
        assert done.returncode == 0, done.stderr

    def start(self):
        self._running.enter_context(self.box.background("hermes", "gateway", "run", output=self.output))
        eventually(lambda: self.telegram.is_polled, PATIENCE)
        return self

    def close(self):
        self._running.close()

    def script(self, *steps):
        """Returns the word that starts it."""
        name = f"s{next(_numbers)}"
        self.model.scripts[name] = steps
        return f"#{name}"

    def tell(self, *steps, sender=OPERATOR, text="Please", **more):
        """Sends a message that the model answers with these steps, and returns its text."""
        return self.telegram.say(f"{text} {self.script(*steps)}", sender, **more)["text"]

    def turn(self, *steps, **options):
        """As `tell`, and waits until the operator has read the turn's last words."""
        last = f"That is all {next(_numbers)}"
        said = self.tell(*steps, last, **options)
        self.shows(last)
        return said

    def screen(self, chat=OPERATOR):
        return "\n".join(self.telegram.texts_to(chat)).replace("\\", "")

    def shows(self, text, chat=OPERATOR):
        eventually(lambda: text in self.screen(chat), PATIENCE)

    def card(self):
        (card,) = eventually(lambda: self.gateway.cards(self), PATIENCE)
        return card

    def records(self, **wanted):
        return self.gateway.records(**wanted)

    def run_job(self, **fields):
        """Has the scheduler run a job now. Returns the job as it is afterwards."""
        file, name = self.box.home / ".hermes/cron/jobs.json", f"job{next(_numbers)}"
        job = {"id": name, "name": name, "enabled": True, "deliver": f"telegram:{OPERATOR}", "prompt": ""}
        job |= {"schedule": {"kind": "interval", "minutes": 30}, "next_run_at": datetime.now(UTC).isoformat()}
        self.box.write(".hermes/cron/next.json", json.dumps({"jobs": [job | fields]}))
        file.with_name("next.json").replace(file)

        def finished():
            return next(
                (each for each in json.loads(file.read_text())["jobs"] if each.get("last_status")), None
            )

        return eventually(finished, PATIENCE)
