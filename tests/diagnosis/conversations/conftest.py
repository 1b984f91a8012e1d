from contextlib import closing

import pytest

from tests.diagnosis.conversations.talk_kit import POLICY, SYSTEM, Talk
from tests.rig.pipeline import PipelineRig

SETTINGS = """\
wait: 0s
channels: {chat: {operators: [ann]}}
upstreams: {llm: {model: {url: "http://127.0.0.1:1"}}}  # The tests play the door's part, so nothing is sent.
"""


@pytest.fixture
def rig(tmp_path):
    with closing(PipelineRig(tmp_path / "home", POLICY, SETTINGS)) as rig:
        yield rig


@pytest.fixture
def talk(rig):
    return Talk(rig, SYSTEM)
