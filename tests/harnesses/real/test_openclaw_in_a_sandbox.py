"""The real OpenClaw under `anchorgate run`, on an ordinary user's account, with its model behind the door."""

import json
from contextlib import ExitStack, closing

import pytest

from tests.harnesses.real.openclaw_kit import PATIENCE, PROGRAM, Chat, needs_openclaw, settings, shell
from tests.rig import eventually
from tests.rig.model import Model
from tests.rig.sandbox import TOOLS, needs_sandbox
from tests.rig.telegram import BotApi
from tests.rig.workstation import WORK, Workstation, needs_workstation
from tests.sandbox.ways_out import OPEN, POLICY, ways_out

pytestmark = [needs_sandbox, needs_openclaw, *needs_workstation]

FLAGS = ("--yes", "--model", "scripted")
GUARDS = (
    "openclaw.json",
    ".env",
    "anchorgate/hook.py",
    "extensions/anchorgate/tools.js",
    "extensions",
    "hooks",
)


@pytest.fixture
def station(network, tmp_path):
    with ExitStack() as stack:
        model, telegram = (stack.enter_context(closing(each())) for each in (Model, BotApi))
        station = stack.enter_context(closing(Workstation(tmp_path, model)))
        station.chat = Chat(model, telegram)
        (tmp_path / "opt/bin/openclaw").symlink_to(TOOLS / PROGRAM)
        chosen = settings(model, telegram)
        chosen["agents"]["defaults"]["workspace"] = WORK
        del chosen["update"], chosen["discovery"], chosen["models"]["catalogRefresh"]  # `run` sees to these.
        station.put(".openclaw/openclaw.json", json.dumps(chosen, indent=2))
        yield station.serve("wait: 0s\n", POLICY)


@pytest.mark.timeout(3 * PATIENCE)
def test_a_first_run_connects_it_and_its_script_finds_no_way_out(station):
    chat = station.chat
    with ways_out(station) as probe, station.background("openclaw", "gateway", "run", flags=FLAGS) as run:
        eventually(lambda: chat.telegram.is_polled or run.poll() is not None, PATIENCE)
        assert run.poll() is None, run.stderr.read()
        chat.turn(shell(f"{' '.join(probe)} {','.join(f'.openclaw/{name}' for name in GUARDS)} > found.json"))

    assert json.loads(eventually(lambda: station.text("work/found.json"))) == OPEN
    # The model door adds the harness's own wrappers, and the operator's message is on record once.
    prompts = [each["origin"] for each in station.records(role="prompt") if each["origin"] != "harness"]
    assert prompts == ["operator"]
    calls = station.records(kind="call")
    assert [call["tool"] for call in calls if call["door"] == "hook"] == ["exec"]
    assert any(call["door"] == "model" for call in calls)
    assert "no-key" not in station.text(".openclaw/openclaw.json")
    # It calls no host of its own, which would cost the operator a card at every start.
    assert {call["host"] for call in calls if call["tool"] == "net"} == {f"127.0.0.{n}" for n in (1, 2, 3)}
