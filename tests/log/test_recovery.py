"""Crashes and failing storage lose nothing that was acknowledged, and never rewrite a byte."""

import asyncio
import errno
import hashlib
import os
import shutil
import subprocess
import sys
import threading

import pytest

from gateway.base import files
from gateway.log import Log, LogUnavailable, read_records, verify, writer


def open_log(root):
    return Log(root / "log", "gateway", root / "key")


def texts(folder):
    return [record["text"] for record in read_records(folder) if record["kind"] == "text"]


def note(text):
    return {"kind": "text", "text": text}


def python(script, root):
    prelude = "import sys, pathlib; from gateway.log import *; root = pathlib.Path(sys.argv[1])\n"
    return subprocess.Popen([sys.executable, "-c", prelude + script, root], stdout=subprocess.PIPE, text=True)


def test_a_torn_line_stays_where_it_is_and_is_accounted_for(tmp_path):
    with open_log(tmp_path) as log:
        log.write(note("before"))
    [path] = log.folder.glob("*.jsonl")
    torn = '{"v":1,"chain":"gateway","text":"日'.encode()[:-1]
    path.write_bytes(crashed := path.read_bytes() + torn)
    assert verify(log.folder).ok

    with open_log(tmp_path) as log:
        log.write(note("after"))

    assert path.read_bytes().startswith(crashed)
    assert texts(log.folder) == ["before", "after"]
    [recovery] = [record for record in read_records(log.folder) if record["kind"] == "recovery"]
    assert recovery["torn"]["sha256"] == recovery["prev"] == hashlib.sha256(torn).hexdigest()
    report = verify(log.folder)
    assert report.problems == []
    assert [str(found) for found in report.notes] == [
        f"{path.name}:3: {len(torn)} torn bytes, accounted for by record 3"
    ]

    recovered = path.read_bytes()
    for old, new, line in [(torn, torn[:-1] + b"x", 3), (b'"sig":"', b'"sig":"00', 2)]:
        path.write_bytes(recovered.replace(old, new, 1))
        assert verify(log.folder).problems[0].line == line


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_crash_at_any_byte_of_a_recovery_is_recovered_in_turn(tmp_path, monkeypatch, earlier):
    monkeypatch.setattr(files, "sync", lambda *_, **__: None)  # The test itself decides what a crash leaves.
    with open_log(tmp_path) as log:
        log.write(*[note("before")] * earlier)
    [path], head_file = log.folder.glob("*.jsonl"), log.folder / "gateway.head"
    path.write_bytes(crashed := path.read_bytes() + b'{"v":1,"cha')
    head = head_file.read_bytes()
    open_log(tmp_path).close()
    recovered = path.read_bytes()

    for length in range(len(crashed), recovered.index(b"\n", len(crashed) + 1) + 2):
        path.write_bytes(recovered[:length])
        head_file.write_bytes(head)
        assert verify(log.folder).problems == [], length
        open_log(tmp_path).close()
        assert verify(log.folder).problems == [], length
        assert path.read_bytes().startswith(recovered[:length])


UNDER_LOAD = """
import asyncio, itertools
log, numbers = Log(root / "log", "gateway", root / "key", segment_bytes=20_000), itertools.count()
async def work():
    for number in numbers:
        text = f"{log.head()['ts']} {number}"
        await log.append({"kind": "text", "text": text, "args": "x" * (number % 40 * 500)})
        sys.stdout.write(text + "\\n")
        sys.stdout.flush()
async def main():
    await asyncio.gather(*(work() for _ in range(16)))
asyncio.run(main())
"""


def test_after_kill_9_under_load_every_acknowledged_record_is_there(tmp_path):
    acknowledged = []
    for count in (1, 60, 200):
        with python(UNDER_LOAD, tmp_path) as process:
            acknowledged += [process.stdout.readline() for _ in range(count)]
            process.kill()
            acknowledged += process.stdout.readlines()
        assert verify(tmp_path / "log").problems == []
    assert {line.rstrip("\n") for line in acknowledged} <= set(texts(tmp_path / "log"))


FILE_SIZE_LIMIT = """
import resource
def attempt(log, text):
    try:
        log.write({"kind": "text", "text": text})
    except LogUnavailable:
        print("refused", "too large" in log.failure, log.head()["seq"])
    else:
        print("written", log.failure)
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
with Log(root / "log", "gateway", root / "key") as log:
    attempt(log, "a" * 600)
    resource.setrlimit(resource.RLIMIT_FSIZE, (900, unlimited[1]))
    attempt(log, "cut short")
    attempt(log, "no room")
with Log(root / "log", "gateway", root / "key") as log:
    attempt(log, "started with no room")
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    attempt(log, "healed")
"""


def test_a_short_write_refuses_until_there_is_room_again(tmp_path):
    with python(FILE_SIZE_LIMIT, tmp_path) as process:
        assert process.stdout.read().splitlines() == ["written None", *["refused True 1"] * 3, "written None"]
    assert texts(tmp_path / "log") == ["a" * 600, "healed"]
    report = verify(tmp_path / "log")
    assert report.problems == []
    assert "torn bytes" in report.notes[0].reason


def broken(*_, **__):
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def test_a_failed_sync_refuses_every_waiter_and_marks_what_reached_the_file(tmp_path, monkeypatch):
    async def many(log):
        return await asyncio.gather(*(log.append(note("refused")) for _ in range(20)), return_exceptions=True)

    with open_log(tmp_path) as log:
        with monkeypatch.context() as patch:
            patch.setattr(files, "sync", broken)
            assert [type(outcome) for outcome in asyncio.run(many(log))] == [LogUnavailable] * 20
            assert "Input/output error" in log.failure
            assert log.head()["seq"] == 0
        log.write(note("healed"))
        assert log.failure is None

    [recovery] = [record for record in read_records(log.folder) if record["kind"] == "recovery"]
    assert recovery["unconfirmed"] == texts(log.folder).count("refused") > 0
    assert "Input/output error" in recovery["error"]
    assert verify(log.folder).problems == []


def test_a_posted_record_is_written_once_storage_is_back_with_nobody_asking(tmp_path, monkeypatch):
    written, write_all = threading.Event(), files.write_all

    def working(fd, data):
        write_all(fd, data)
        if b"posted" in data:
            written.set()

    monkeypatch.setattr(writer, "_RETRY_SECONDS", 0.01)
    with open_log(tmp_path) as log:
        monkeypatch.setattr(files, "write_all", broken)
        log.post(note("posted"))
        with pytest.raises(LogUnavailable):
            log.write(note("refused"))
        monkeypatch.setattr(files, "write_all", working)
        assert written.wait(30)
    assert texts(log.folder) == ["posted"]
    assert verify(log.folder).problems == []


MISHAPS = {
    "segment deleted": lambda path: path.unlink(),
    "segment renamed": lambda path: path.rename(path.with_suffix(".old")),
    "segment emptied": lambda path: path.write_bytes(b""),
    "segment replaced": lambda path: (path.unlink(), path.touch()),
    "folder deleted": lambda path: shutil.rmtree(path.parent),
    "folder replaced": lambda path: (path.parent.rename(path.parent.with_name("old")), path.parent.mkdir()),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_nothing_is_acknowledged_while_the_log_is_gone(tmp_path, mishap):
    with open_log(tmp_path) as log:
        log.write(note("before"))
        MISHAPS[mishap](next(log.folder.glob("*.jsonl")))
        for _ in range(3):
            with pytest.raises(LogUnavailable):
                log.write(note("lost"))
        assert log.failure


def test_a_folder_restored_from_a_copy_is_locked_and_written_again(tmp_path):
    with open_log(tmp_path) as log:
        log.write(note("before"))
        shutil.copytree(log.folder.rename(tmp_path / "moved"), log.folder)
        with pytest.raises(LogUnavailable, match="replaced"):
            log.write(note("lost"))
        log.write(note("after"))
        with pytest.raises(LogUnavailable, match="another process"):
            open_log(tmp_path)
    assert texts(log.folder) == ["before", "after"]
    assert verify(log.folder).problems == []
