"""A home that a later release has written is refused, and left as it is."""

import json
import sqlite3
from contextlib import closing

import pytest

from gateway.base.latch import write_latch_file
from gateway.log import Log, LogUnavailable
from tests.rig.home import make_home
from tests.state.operations_kit import command, contents

PORTS = ("--agent-port", 0, "--operator-port", 0, "--proxy-port", 0)


def newer_database(home):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as raw:
        raw.execute("update alembic_version set version_num = '9999'")


def newer_log(home):
    head = home.log / "gateway.head"
    head.write_text(json.dumps(json.loads(head.read_text()) | {"v": 2}))


def newer_latch(home):
    write_latch_file(home.latch, {"v": 2, "orders": []})


def newer_watchdog(home):
    home.watch.mkdir()
    (home.watch / "state.json").write_text('{"v": 2}')


def newer_policy(home):
    home.policy.write_text("version: 2\n")


@pytest.fixture
def home(tmp_path):
    home = make_home(tmp_path, "", "version: 1")
    with Log(home.log, "gateway", home.log_key) as log:
        log.write({"kind": "admin", "event": "started"})
    return home


@pytest.mark.parametrize("change", [newer_database, newer_log, newer_latch, newer_watchdog])
def test_serve_refuses_and_changes_nothing(home, change):
    change(home)
    before = contents(home)
    result = command(home, "serve", *PORTS)
    assert result.exit_code == 1
    assert "written by a newer Anchorgate" in result.stderr and "Nothing was changed" in result.stderr
    assert contents(home) == before


def test_a_newer_policy_is_named_as_such(home):
    newer_policy(home)
    result = command(home, "policy", "check")
    assert result.exit_code == 1 and "this release reads version 1, not `2`" in result.output


def test_no_other_writer_takes_a_newer_file_for_a_damaged_one(home):
    newer_watchdog(home)
    assert "newer Anchorgate" in command(home, "watch", "--once").stderr
    newer_log(home)
    with pytest.raises(LogUnavailable, match="newer Anchorgate"):
        Log(home.log, "gateway", home.log_key)
