"""Telling a quiet log from one that is being written."""

from types import SimpleNamespace

import pytest

from gateway.log import Log, activity


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def is_quiet(watched):
    watched.look()
    return watched.is_quiet


@pytest.mark.parametrize("chain", ["gateway", "command"])
def test_a_record_in_an_old_chain_or_a_new_one_ends_the_quiet(tmp_path, clock, chain):
    def write(chain):
        with Log(tmp_path / "log", chain, tmp_path / "key") as log:
            log.write({"kind": "text", "text": "a remark"})

    write("gateway")
    watched = activity.Activity(tmp_path / "log")
    assert not is_quiet(watched)
    clock.now += activity.QUIET_SECONDS
    assert is_quiet(watched)
    write(chain)
    assert not is_quiet(watched)
