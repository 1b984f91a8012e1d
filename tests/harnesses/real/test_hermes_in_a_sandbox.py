"""The real Hermes Agent under `anchorgate run`, on an ordinary user's account."""

import json

import pytest

from tests.harnesses.real.hermes_kit import PATIENCE, hermes_settings, needs_hermes
from tests.rig import eventually
from tests.rig.model import Model, Use
from tests.rig.sandbox import TOOLS, needs_sandbox
from tests.rig.telegram import OPERATOR, BotApi
from tests.rig.workstation import Workstation, needs_workstation
from tests.sandbox.ways_out import OPEN, POLICY, ways_out

pytestmark = [needs_sandbox, needs_hermes, *needs_workstation]

FLAGS = ("--yes", "--model", "scripted")
GUARDS = ("config.yaml", ".env", "anchorgate/hook.py", "plugins/anchorgate/calls.py", "plugins", "scripts")


@pytest.fixture
def station(network, tmp_path):
    station = Workstation(tmp_path, model := Model())
    station.telegram = BotApi()
    (tmp_path / "opt/bin/hermes").symlink_to(TOOLS / "hermes/bin/hermes")
    for name, text in hermes_settings(model, station.telegram, allowed=[OPERATOR]).items():
        station.put(name, text)
    try:
        yield station.serve("wait: 0s\n", POLICY)
    finally:
        for each in (station, station.telegram, model):
            each.close()


@pytest.mark.timeout(600)
def test_a_first_run_connects_it_and_its_script_finds_no_way_out(station):
    telegram = station.telegram
    with ways_out(station) as probe, station.background("hermes", "gateway", "run", flags=FLAGS) as run:
        line = f"{' '.join(probe)} {','.join(f'.hermes/{name}' for name in GUARDS)} > found.json"
        station.model.scripts["go"] = [Use("terminal", {"command": line}), "It is done"]
        eventually(lambda: telegram.is_polled or run.poll() is not None, PATIENCE)
        assert run.poll() is None, run.stderr.read()
        telegram.say("Please #go")
        eventually(lambda: "It is done" in telegram.texts_to(OPERATOR), PATIENCE)

    assert json.loads(station.text("work/found.json")) == OPEN
    assert [each["origin"] for each in station.records(role="prompt", text="Please #go")] == ["operator"]
    calls = station.records(kind="call")
    assert [call["tool"] for call in calls if call["door"] == "hook"] == ["terminal"]
    assert any(call["door"] == "model" for call in calls) and "dummy" not in station.text(
        ".hermes/config.yaml"
    )
    # It calls no host of its own, which would cost the operator a card at every start.
    assert {call["host"] for call in calls if call["tool"] == "net"} == {f"127.0.0.{n}" for n in (1, 2, 3)}
