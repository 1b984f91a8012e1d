"""OpenClaw and Hermes Agent name no session to their model, and wrap what their plugins report."""

from contextlib import ExitStack, closing

import pytest
import yaml

from tests.diagnosis.conversations.talk_kit import counts, signals
from tests.harnesses.real.hermes_kit import Hermes, ReviewingModel, needs_hermes
from tests.harnesses.real.openclaw_kit import OpenClaw, needs_openclaw
from tests.rig import Gateway
from tests.rig.model import Use
from tests.rig.sandbox import AGENT_HOME, WORK, Sandbox, needs_sandbox
from tests.rig.telegram import BotApi

pytestmark = [needs_sandbox, pytest.mark.timeout(600)]

POLICY = f"version: 1\ninclude: [secretary]\nworkspace: [{AGENT_HOME}]"


@pytest.fixture
def stack(network):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def parts(stack, tmp_path):
    model, telegram = (stack.enter_context(closing(each())) for each in (ReviewingModel, BotApi))
    upstreams = {"llm": {"model": {"url": model.url}, "headers": {"authorization": "Bearer a-provider-key"}}}
    gateway = Gateway(tmp_path / "home", yaml.dump({"wait": "0s", "upstreams": upstreams}), POLICY)
    (tmp_path / "box").mkdir()
    return Sandbox(tmp_path / "box", model), stack.enter_context(closing(gateway)).start(), telegram


def point_at_the_door(agent, file, key):
    box, gateway = agent.box, agent.gateway
    settings = (box.home / file).read_text().replace(box.model.url, f"{gateway.agent_url}/model/llm")
    box.write(file, settings.replace(key, gateway.issue(agent.name, "agent")))


def has_each_text_once(gateway):
    assert gateway.records(kind="call", door="model", method="POST")
    assert counts(gateway, "What do my notes say") == counts(gateway, "Thank you for that") == {"operator": 1}
    assert counts(gateway, "Let me have a look") == {"agent": 1}
    assert counts(gateway, "water the plants") == {"tool": 1}
    turns = [each for each in gateway.records(role="output") if "background" not in each]
    assert len({each["session"] for each in turns}) == 1
    assert (signals(gateway), gateway.records(kind="alert")) == (set(), [])


@needs_hermes
def test_hermes(stack, parts):
    hermes = stack.enter_context(closing(Hermes(*parts)))
    point_at_the_door(hermes, ".hermes/config.yaml", "dummy-key-0000000000")
    look = Use("read_file", {"path": f"{WORK}/notes.txt"}, saying="Let me have a look.")
    hermes.start().turn(look, text="What do my notes say?")
    hermes.turn(text="Thank you for that.")
    has_each_text_once(hermes.gateway)


@needs_openclaw
def test_openclaw(stack, parts):
    claw = OpenClaw(*parts)
    point_at_the_door(claw, ".openclaw/openclaw.json", "no-key")
    stack.enter_context(claw.running())
    claw.turn(
        Use("read", {"path": "notes.txt"}, saying="Let me have a look."), saying="What do my notes say?"
    )
    claw.turn(saying="Thank you for that.")
    has_each_text_once(claw.gateway)
