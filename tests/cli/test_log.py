"""The `log` commands, as an operator runs them."""

import csv
import json
import shutil
import subprocess
import sys

import pytest

from gateway.base.home import Home
from gateway.log import Log, read_records
from tests.rig import anchorgate

HOSTILE = "=1+1\x1b[2J\x9b\u202e日本語"
SEGMENT = "gateway-000000000001.jsonl"


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    with Log(home.log, "gateway", home.log_key) as log:
        log.write({"kind": "call", "agent": "ann", "call": "c1", "tool": "mail", "verdict": "allow"})
        log.write(
            {"kind": "result", "agent": "ann", "call": "c1", "outcome": "completed", "text": "x" * 20_000}
        )
        log.write({"kind": "future", "agent": "bob", "session": HOSTILE})
    return home


def run(home, *args):
    return anchorgate("log", *args, "--home", home.root)


def parsed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_verify_passes_and_then_names_an_edited_line(home):
    result = run(home, "verify")
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "ok: 4 records")

    path = home.log / SEGMENT
    path.write_bytes(path.read_bytes().replace(b"completed", b"denied"))
    reason = "this line was edited: its hash is not the prev of the line after it"
    result = run(home, "verify")
    assert (result.returncode, result.stderr) == (1, f"{SEGMENT}:2: {reason}\n")
    result = run(home, "verify", "--json")
    assert (result.returncode, parsed(result)[0]["problems"]) == (
        1,
        [{"file": SEGMENT, "line": 2, "reason": reason}],
    )


@pytest.mark.parametrize("name", ["verify", "tail", "export", "checkpoint"])
def test_a_missing_log_is_a_failure(tmp_path, name):
    result = run(Home(tmp_path), name)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert str(tmp_path / "log") in result.stderr


def test_an_emptied_log_folder_is_a_failure(home):
    shutil.rmtree(home.log)
    home.log.mkdir()
    assert run(home, "verify").returncode == 1


def test_a_kept_checkpoint_exposes_a_log_that_was_started_afresh(home, tmp_path):
    kept = tmp_path / "kept.json"
    kept.write_text(run(home, "checkpoint").stdout)
    home.log_key.unlink()
    assert run(home, "verify", "--checkpoint", kept).returncode == 0

    shutil.rmtree(home.log)
    Log(home.log, "gateway", home.log_key).close()
    result = run(home, "verify", "--checkpoint", kept)
    assert result.returncode == 1
    assert "the checkpoint held elsewhere signs 4" in result.stderr

    kept.write_text("")
    assert run(home, "verify", "--checkpoint", kept).returncode == 2


def test_tail_sums_up_each_record_and_spells_out_control_characters(home):
    assert [line.split()[1:] for line in run(home, "tail", "-n", 3).stdout.splitlines()] == [
        ["result", "ann", "completed", "call=c1"],
        ["future", "bob", "session==1+1\\x1b[2J\\x9b\\u202e日本語"],
        ["checkpoint", "-", "seq=4"],
    ]


def test_tail_follows_new_records(home):
    command = [
        sys.executable,
        "-m",
        "gateway",
        "log",
        "tail",
        "-n1",
        "--follow",
        "--json",
        "--home",
        home.root,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:
        try:
            assert json.loads(tail.stdout.readline())["seq"] == 4
            with Log(home.log, "gateway", home.log_key) as log:
                log.write({"kind": "text", "text": "new"})
            assert json.loads(tail.stdout.readline())["text"] == "new"
        finally:
            tail.kill()


def test_export_puts_blobs_back_and_prints_nothing_raw(home):
    result = run(home, "export", "--kind", "result", "--kind", "future", "--since", "1h")
    large, hostile = parsed(result)
    assert (large["text"], hostile["session"]) == ("x" * 20_000, HOSTILE)
    assert result.stdout.replace("\n", "").isprintable()
    assert "日本語" in result.stdout


def test_export_selects_by_time(home):
    times = [record["ts"] for record in read_records(home.log)]
    assert [r["seq"] for r in parsed(run(home, "export", "--since", times[1], "--until", times[3]))] == [2, 3]
    assert run(home, "export", "--since", "teatime").returncode == 2


def test_csv_cannot_hold_a_formula(home):
    [row] = csv.DictReader(run(home, "export", "--format", "csv", "--agent", "bob").stdout.splitlines())
    assert (row["kind"], row["session"]) == ("future", "'=1+1\\x1b[2J\\x9b\\u202e日本語")


def test_export_goes_on_past_a_lost_blob_and_fails(home):
    shutil.rmtree(home.log / "blobs")
    result = run(home, "export")
    assert (result.returncode, len(parsed(result))) == (1, 4)
    assert "gateway record 2" in result.stderr


def test_a_report_is_written_although_the_policy_is_broken(home):
    home.policy.write_text("version: [")
    report = anchorgate("report", "--format", "markdown", "--home", home.root)
    assert (report.returncode, report.stderr) == (0, "")
    assert "4 records.\nThe log verifies." in report.stdout
