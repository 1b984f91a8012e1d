"""When a warden lifts a stage, and when it does not."""

import errno
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from gateway.base.latch import Order
from gateway.base.warden_wire import Wanted
from gateway.warden.applied_stage import AppliedStage, StageLatch


def follow(applied, order, source="token"):
    wanted = Wanted(stage=order.stage_of("a"), killed=order.killed("a"), resumed=order.resumed("a"))
    return applied.following(wanted, order.epoch, source)


KILLED = Order().resuming(None).resuming(None).killing(3, "a")
HALTED = follow(AppliedStage(), KILLED)


@pytest.mark.parametrize(
    ("order", "stage"),
    [
        (KILLED.resuming("a"), 0),
        (KILLED.resuming(None), 0),
        (KILLED.resuming("b"), 3),
        (KILLED.killing(1, None), 3),
        (KILLED.resuming("a").killing(1, None), 1),
        (KILLED.resuming(None).killing(3, "a"), 3),
        (KILLED.resuming("a").killing(2, "b").resuming("b"), 0),
        (Order(), 3),
        (Order(epoch=99), 3),
        (Order().resuming(None), 3),
    ],
)
def test_only_a_newer_resume_that_covers_the_agent_lifts_a_stage(order, stage):
    assert follow(HALTED, order).stage == stage


@pytest.mark.parametrize(
    ("applied", "order", "source"),
    [
        pytest.param(HALTED, Order().resuming(None), "token", id="a home from a backup"),
        pytest.param(HALTED, Order(epoch=99).resuming(None), "another", id="another gateway"),
        pytest.param(HALTED.killing(2), KILLED.resuming(None), "token", id="a resume before a local kill"),
    ],
)
def test_a_resume_that_may_be_the_older_is_passed_over_and_the_next_one_counts(applied, order, source):
    applied = follow(follow(applied, order, source), order, source)
    assert applied.stage == 3
    assert follow(applied, order.resuming("a"), source).stage == 0


def test_a_kill_of_another_agent_takes_no_snapshot_of_this_one():
    assert follow(HALTED, KILLED.killing(3, "b")).snapshot == HALTED.snapshot
    assert follow(HALTED, KILLED.killing(1, "a")).snapshot != HALTED.snapshot


def test_two_processes_see_each_others_changes_and_the_first_note_stands(tmp_path):
    service, command = StageLatch(tmp_path / "latch"), StageLatch(tmp_path / "latch")
    assert service.refresh().stage == 0
    command.change(lambda applied: applied.killing(2).noting("timers", ["a.timer"]))
    applied = service.change(lambda applied: applied.noting("timers", []))
    assert (applied.stage, applied.suspended) == (2, {"timers": ["a.timer"]})


def test_an_unreadable_latch_means_a_halt(tmp_path):
    (tmp_path / "latch").write_text("torn")
    assert StageLatch(tmp_path / "latch").refresh().stage == 3


def test_a_read_error_at_start_lifts_nothing(tmp_path, monkeypatch):
    StageLatch(tmp_path / "latch").change(lambda applied: applied.killing(3))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
        assert StageLatch(tmp_path / "latch").refresh().stage == 3
    assert StageLatch(tmp_path / "latch").refresh().stage == 3


def test_a_local_kill_does_not_wait_for_an_event_loop_or_an_http_client_to_load():
    script = "import sys, gateway.cli.kill, gateway.warden.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"asyncio", "httpx", "sqlalchemy"} & {*loaded}
