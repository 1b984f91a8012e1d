"""The format on disk, group commit, rotation, blobs and reading back."""

import asyncio
import copy
import hashlib
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http import HTTPMethod

import pytest

from gateway.base import files
from gateway.log import (
    Log,
    LogUnavailable,
    Redactor,
    blobs,
    expand,
    read_records,
    read_tail,
    tail,
    verify,
    writer,
)
from gateway.log.heads import read_head


@pytest.fixture
def open_log(tmp_path):
    def opened(chain="gateway", **options):
        return Log(tmp_path / "log", chain, tmp_path / "key", **options)

    return opened


def notes(records):
    return [record for record in records if record["kind"] == "text"]


def numbers(records):
    return [record["n"] for record in notes(records)]


def note(number, **fields):
    return {"kind": "text", "n": number, **fields}


class Gate:
    """Holds the writer inside a sync, so that a test decides what shares the next batch."""

    def __init__(self, monkeypatch):
        self.reached, self.opened, self.syncs, sync = threading.Event(), threading.Event(), 0, files.sync

        def held(fd, **options):
            self.reached.set()
            assert self.opened.wait(30)
            sync(fd, **options)
            self.syncs += 1

        monkeypatch.setattr(files, "sync", held)


def test_lines_are_chained_across_segments_and_restarts(open_log):
    for start in (0, 10):
        with open_log(segment_bytes=700) as log:
            for number in range(start, start + 10):
                log.write(note(number))

    prev, seq, paths = "0" * 64, 0, sorted(log.folder.glob("*.jsonl"))
    assert len(paths) > 3
    for path in paths:
        assert path.name == f"gateway-{seq + 1:012d}.jsonl"
        for line in path.read_bytes().splitlines():
            record, seq = json.loads(line), seq + 1
            assert (record["v"], record["chain"], record["seq"], record["prev"]) == (1, "gateway", seq, prev)
            assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", record["ts"])
            prev = hashlib.sha256(line).hexdigest()
        assert record["kind"] == "checkpoint"
    assert (log.head()["seq"], log.head()["hash"]) == (seq, prev)
    assert numbers(read_records(log.folder)) == list(range(20))


def test_everything_is_private_to_its_owner(open_log, tmp_path):
    with open_log(inline_bytes=10) as log:
        log.write(note(1, text="long enough for a blob"))
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_text_stays_readable_and_on_one_line(open_log):
    text = "承認します\n\r\x0b\x1c\x85\u2028\u2029"
    with open_log() as log:
        log.write(note(1, text=text))
    line, _checkpoint = next(log.folder.glob("*.jsonl")).read_text().splitlines()
    assert "承認します" in line
    assert json.loads(line)["text"] == text


def test_an_entry_cannot_set_the_envelope_and_is_not_changed(open_log):
    entry = note(1, seq=9, chain="x", prev="", ts="", v=2, blobs={"a": 1}, args={"password": "hunter22"})
    before = copy.deepcopy(entry)
    with open_log() as log:
        log.write(entry)
    assert entry == before
    [record] = notes(read_records(log.folder))
    assert (record["seq"], record["args"], "blobs" in record) == (1, {"password": "[redacted]"}, False)
    assert verify(log.folder).ok


def test_odd_values_are_written_as_plain_json(open_log):
    with open_log() as log:
        log.write(note(1, args=("\\\ud800", float("nan"), b"\xffa", {1: {2}}, HTTPMethod.GET)))
    assert notes(read_records(log.folder))[0]["args"] == ["\\\\ud800", "nan", "\\xffa", {"1": [2]}, "GET"]


def test_an_entry_that_cannot_be_written_fails_only_its_own_caller(open_log):
    loop = []
    loop.append(loop)
    bad = [note(0, args=loop), note(0, args=10**5000), {"kind": "checkpoint"}, {"text": "no kind"}]

    async def together(log):
        return await asyncio.gather(*map(log.append, [note(1), *bad, note(2)]), return_exceptions=True)

    with open_log() as log:
        outcomes = asyncio.run(together(log))
    assert [isinstance(outcome, LogUnavailable) for outcome in outcomes] == [False, *[True] * 4, False]
    assert numbers(read_records(log.folder)) == [1, 2]


def test_waiters_share_one_sync_and_none_returns_before_it(open_log, monkeypatch):
    async def scenario(log, gate):
        tasks = [asyncio.create_task(log.append(note(0)))]
        await asyncio.to_thread(gate.reached.wait)
        tasks += [asyncio.create_task(log.append(note(number))) for number in range(1, 50)]
        await asyncio.sleep(0)
        assert not any(task.done() for task in tasks)
        tasks.pop(7).cancel()
        gate.opened.set()
        await asyncio.gather(*tasks)

    with open_log() as log:
        asyncio.run(scenario(log, gate := Gate(monkeypatch)))
        assert gate.syncs == 2
    assert numbers(read_records(log.folder)) == list(range(50))


@pytest.mark.parametrize("payload", ["x" * 200_000, [{"a": 1}] * 5000], ids=["long", "many"])
def test_a_large_entry_holds_up_only_its_own_call(open_log, payload):
    released = threading.Event()

    class Slow(Redactor):
        def field(self, key, value):
            assert key != "args" or released.wait(30)
            return super().field(key, value)

    with open_log(redactor=Slow()) as log:
        log.post(note(1, call="large", args=payload))
        log.post(note(2, call="large"))
        log.write(note(3, call="small"))
        released.set()
    assert numbers(read_records(log.folder)) == [3, 1, 2]


def test_a_loop_leaves_large_entries_and_blobs_to_the_logs_threads_and_keeps_a_calls_order(
    open_log, monkeypatch
):
    released, storing, store = threading.Event(), set(), blobs.store
    monkeypatch.setattr(blobs, "store", lambda *args: storing.add(threading.current_thread()) or store(*args))

    class Slow(Redactor):
        def field(self, key, value):
            assert key != "args" or released.wait(30)
            return super().field(key, value)

    async def appending(log):
        large = asyncio.gather(
            log.append(note(1, call="large", args="x" * 10_000)), log.append(note(2, call="large"))
        )
        await asyncio.sleep(0)
        await log.append(note(3, call="small", text="y " * 100))
        released.set()
        await large

    with open_log(redactor=Slow(), inline_bytes=100) as log:
        asyncio.run(appending(log))
    records = notes(read_records(log.folder))
    assert [(record["n"], [*record.get("blobs", ())]) for record in records] == [
        (3, ["text"]),
        (1, ["args"]),
        (2, []),
    ]
    assert threading.current_thread() not in storing


def test_a_loop_spends_only_so_much_of_a_turn_on_costly_entries_and_keeps_their_order(open_log):
    redacted_on = []

    class Costly(Redactor):
        def record(self, fields, spared):
            redacted_on.append(threading.current_thread())
            time.sleep(writer._TURN_SECONDS)
            return super().record(fields, spared)

    async def appending(log):
        await asyncio.gather(*(log.append(note(n)) for n in range(5)))
        await log.append(note(5))

    with open_log(redactor=Costly()) as log:
        asyncio.run(appending(log))
    assert [each is threading.current_thread() for each in redacted_on] == [True, *[False] * 4, True]
    assert numbers(read_records(log.folder)) == [*range(6)]


@pytest.mark.parametrize("is_busy", [False, True])
def test_the_head_catches_up_whether_or_not_the_log_pauses(open_log, monkeypatch, is_busy):
    if is_busy:
        monkeypatch.setattr(writer, "_QUIET_SECONDS", 60)
    deadline = time.monotonic() + 20
    with open_log(checkpoint_records=10**9) as log:
        log.write(note(0))
        while read_head(log.folder, "gateway")["seq"] == 0:
            assert time.monotonic() < deadline
            log.write(note(1)) if is_busy else time.sleep(0.001)


def test_a_loop_that_has_closed_does_not_stop_the_writer(open_log, monkeypatch):
    with open_log() as log:
        gate = Gate(monkeypatch)
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(log.append(note(1)), 0.01))
        gate.opened.set()
        log.write(note(2))
    assert numbers(read_records(log.folder)) == [1, 2]


def test_threads_and_loops_write_at_once_and_each_keeps_its_order(open_log):
    async def appending(agent):
        for number in range(100):
            await log.append(note(number, agent=agent))

    def blocking(agent):
        for number in range(100):
            (log.write if number % 2 else log.post)(note(number, agent=agent))

    with open_log(segment_bytes=9000) as log, ThreadPoolExecutor(4) as pool:
        running = [pool.submit(asyncio.run, appending(agent)) for agent in "ab"]
        for future in running + [pool.submit(blocking, agent) for agent in "cd"]:
            future.result()
    for agent in "abcd":
        assert numbers(r for r in read_records(log.folder) if r.get("agent") == agent) == list(range(100))
    assert verify(log.folder).ok


def test_close_writes_what_was_posted_and_then_refuses(open_log):
    with open_log() as log:
        log.post(note(1))
    log.post(note(2))
    with pytest.raises(LogUnavailable, match="closed"):
        log.write(note(3))
    assert [record["kind"] for record in read_records(log.folder)] == ["text", "checkpoint"]


def test_a_chain_has_one_owner_at_a_time(open_log):
    with ThreadPoolExecutor(1) as pool:
        with open_log() as first:
            with pytest.raises(LogUnavailable, match="another process is writing"):
                open_log()
            waiting = pool.submit(open_log, wait_for_chain=True)
            first.write(note(1))
            assert not waiting.done()
        with waiting.result() as second:
            second.write(note(2))
    assert numbers(read_records(first.folder)) == [1, 2]
    assert verify(first.folder).ok


def test_checkpoints_come_by_count(open_log):
    with open_log(checkpoint_records=2) as log:
        for number in range(4):
            log.write(note(number))
    assert [record["kind"] for record in read_records(log.folder)] == ["text", "text", "checkpoint"] * 2


def test_a_checkpoint_comes_by_time_only_when_there_is_something_new(open_log):
    with open_log(checkpoint_seconds=0.01) as log:
        log.write(note(1))
        following = tail(log.folder, 9, follow=True, poll_seconds=0.05)
        assert [next(following)["kind"] for _ in range(2)] == ["text", "checkpoint"]
    assert log.head()["seq"] == 2


def test_a_large_field_is_redacted_stored_once_and_put_back(open_log):
    with open_log(redactor=Redactor(["open-sesame"]), inline_bytes=100) as log:
        log.write(*[note(1, text="語" * 40 + "open-sesame", args={"to": "me"})] * 2)
    [blob] = (log.folder / "blobs").iterdir()
    record = notes(read_records(log.folder))[0]
    digest = hashlib.sha256(blob.read_bytes()).hexdigest()
    assert (record["blobs"], record["args"]) == ({"text": {"sha256": digest, "bytes": 132}}, {"to": "me"})
    assert "text" not in record
    assert expand(log.folder, record)["text"] == "語" * 40 + "[redacted]"
    assert verify(log.folder).ok

    for damage, reason in [(lambda: blob.write_text('"x"'), "was changed"), (blob.unlink, "cannot be read")]:
        damage()
        assert reason in verify(log.folder).problems[0].reason
        with pytest.raises(LogUnavailable, match=reason):
            expand(log.folder, record)


def test_the_fields_that_join_records_are_never_redacted(open_log):
    own = dict.fromkeys(
        ["digest", "policy", "sha256", "call", "approval", "rules", "agent", "token_id"], "a1b2c3"
    )
    with open_log(redactor=Redactor(["a1b2c3"])) as log:
        log.write(note(1, text="a1b2c3", **own))
    assert notes(read_records(log.folder))[0].items() >= (own | {"text": "[redacted]"}).items()


def test_chains_are_merged_by_time(open_log):
    with open_log("gateway") as one, open_log("gateway-2") as other:
        for number in range(6):
            (other if number % 3 else one).write(note(number))
        assert numbers(read_records(one.folder)) == list(range(6))
        assert numbers(read_records(one.folder, chain="gateway")) == [0, 3]
        assert numbers(tail(one.folder, 3)) == [3, 4, 5]


@pytest.mark.parametrize("padding", [10, 150_000])
def test_the_tail_is_the_whole_records_that_fit_even_across_a_rotation(open_log, padding):
    with open_log(segment_bytes=padding * 2 + 300, inline_bytes=10**6) as log:
        for number in range(7):
            log.write(note(number, text="x" * padding))
    lines = b"".join(path.read_bytes() for path in sorted(log.folder.glob("*.jsonl"))).splitlines(True)
    for count in range(1, len(lines) + 1):
        size, expected = sum(map(len, lines[-count:])), [json.loads(line) for line in lines[-count:]]
        assert read_tail(log.folder, "gateway", size) == expected
        assert read_tail(log.folder, "gateway", size - 1) == expected[1:]


def test_following_misses_nothing_over_rotations_and_new_chains(open_log):
    with open_log(segment_bytes=300) as log:
        log.write(note(0), note(1))
        following = (r["n"] for r in tail(log.folder, 1, follow=True, poll_seconds=0.01) if "n" in r)
        assert next(following) == 1
        for number in range(2, 7):
            log.write(note(number))
        with open_log("command") as command:
            command.write(note(7))
        assert [next(following) for _ in range(6)] == [2, 3, 4, 5, 6, 7]
