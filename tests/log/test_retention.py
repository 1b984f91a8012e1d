"""Old segments move into archives, and every reader either follows them there or says what it missed."""

import errno
import json
import os
import re
import shutil
import time
import zipfile
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import pytest

from gateway.base import files
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.replay import Asked, PastCalls
from gateway.diagnosis.watch.storage import HomeStorage
from gateway.log import Log, archives, chain, read_period, read_records, read_tail, retention, tail, verify
from gateway.log.encoding import now, sha256
from gateway.log.follow import FileSource, Follower, Place
from gateway.log.heads import Signer
from gateway.log.reading import Cursor, Sifter
from gateway.log.verification import Walk
from gateway.state.settings import protected
from tests.policy.policy_kit import judge, load
from tests.rig import Gateway, eventually
from tests.rig.home import records_in
from tests.state.operations_kit import command, contents

LONG_AGO = "2020-01-01T00:00:00.000000Z"
SHARED, OLD_ONLY = "shared " * 3000, "forgotten " * 3000
TEXTS = ["the first words", OLD_ONLY, SHARED, "the third words", "the latest words", SHARED]


def texts_of(records):
    return [record["text"] for record in records if record["kind"] == "text"]


def said(text):
    return {"kind": "text", "role": "output", "agent": "a", "origin": "agent", "text": text}


def fill(home, monkeypatch):
    """Three old segments and a new one. Each is more than a week older than the next write."""
    with monkeypatch.context() as past:
        past.setattr(chain, "now", lambda: LONG_AGO)
        for texts in (["the first words", OLD_ONLY], [SHARED], ["the third words"]):
            with Log(home.log, "gateway", home.log_key) as log:
                log.write(*map(said, texts))
                held = log.head()
    with Log(home.log, "gateway", home.log_key) as log:
        log.write(said("the latest words"), said(SHARED))
    for blob in (home.log / "blobs").iterdir():
        os.utime(blob, (0, 0))
    return held


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    (tmp_path / "held.json").write_text(json.dumps(fill(home, monkeypatch)))
    return home


@pytest.fixture
def archived(home):
    assert command(home, "log", "archive", "--older-than", "30d").exit_code == 0
    return home


def exported(home, *flags):
    result = command(home, "log", "export", "--kind", "text", *flags)
    return result.exit_code, [json.loads(line)["text"] for line in result.stdout.splitlines()]


def problems(home, *flags):
    return [
        each["reason"]
        for each in json.loads(command(home, "log", "verify", "--json", *flags).stdout)["problems"]
    ]


@pytest.mark.parametrize("off", ["never", "null"])
def test_nothing_is_archived_against_the_settings_or_before_its_time(home, off):
    home.settings.write_text(f"retention: {{archive_after: {off}}}")
    before = contents(home)
    assert command(home, "log", "archive").exit_code == 2
    assert command(home, "log", "archive", "--older-than", "1h").exit_code == 2
    assert "No finished segment" in command(home, "log", "archive", "--older-than", "30000d").stdout
    assert contents(home) == before


def test_old_segments_leave_with_their_own_blobs_and_nothing_is_lost(home):
    before, segments = exported(home), {path: path.read_bytes() for path in home.log.glob("*.jsonl")}
    result = json.loads(command(home, "log", "archive", "--older-than", "30d", "--json").stdout)

    assert [item["records"] for item in result["items"]] == [3, 2, 2]
    assert [blob.read_text() for blob in (home.log / "blobs").iterdir()] == [json.dumps(SHARED)]
    assert {path.stat().st_mode & 0o777 for path in home.archive.iterdir()} == {0o600}
    assert (exported(home), problems(home)) == (before, [])
    assert len([each for each in read_records(home.log) if each.get("event") == "archived"]) == 3

    for file in home.archive.iterdir():
        shutil.unpack_archive(file, home.log)
    assert {path: path.read_bytes() for path in segments} == segments
    assert problems(home) == []


def test_with_the_archives_moved_away_every_reader_says_what_it_did_not_see(archived, tmp_path):
    whole = exported(archived)
    vault = archived.archive.rename(tmp_path / "vault")

    result = command(archived, "log", "verify")
    assert result.exit_code == 0 and f"not seen: 7 records from {LONG_AGO}" in result.stdout
    assert exported(archived) == (1, ["the latest words", SHARED])
    assert exported(archived, "--since", "1d") == (0, ["the latest words", SHARED])
    assert (
        "gateway-000000000001.zip" in command(archived, "report", "--since", "2019-12-31", "-o", "-").stdout
    )

    assert (exported(archived, "--archive", vault), problems(archived, "--archive", vault)) == (whole, [])
    min(vault.iterdir()).unlink()
    assert problems(archived, "--archive", vault) == [
        "3 records are in archives that none of the folders holds"
    ]


@pytest.mark.parametrize("how", ["--older-than", "the setting"])
def test_deleting_an_archive_that_nobody_asked_for_is_damage_until_an_age_is_chosen(home, tmp_path, how):
    command(home, "log", "archive")
    vault = home.archive.rename(tmp_path / "vault")
    command(home, "log", "archive")
    command(home, "log", "archive", "--older-than", "30000d")
    assert [each.partition(".")[0] for each in problems(home)] == ["this archive is gone"] * 3
    assert "gateway-000000000001.zip: this archive is gone" in HomeStorage(home, 1).log_fault()
    assert problems(home, "--archive", vault) == []

    home.settings.write_text("retention: {archive_after: 30d}" if how == "the setting" else "")
    allowed = command(home, "log", "archive", *([how, "30d"] if how == "--older-than" else []))
    assert allowed.stdout.count("may now be moved away") == 3
    assert problems(home) == problems(home, "--archive", vault) == []
    assert [each["kept"] for each in records_in(home, event="archived")] == [True] * 3 + [False] * 3
    assert "kept" not in json.loads(seal_file(home, 0).read_bytes())


@pytest.mark.parametrize("how", ["dropped", "moved into ts", "a stranger's"])
def test_only_the_homes_key_lets_an_archive_leave(home, how):
    command(home, "log", "archive")
    min(home.archive.iterdir()).unlink()
    seal = archives.read_seal(seal_file(home, 0))
    forged = {
        "dropped": replace(seal, kept=False),
        "moved into ts": replace(seal, kept=False, ts=f"{seal.ts} kept"),
        "a stranger's": seal.signed(Signer.load_or_create(home.root / "other.key")),
    }
    seal_file(home, 0).write_bytes(forged[how].as_bytes())
    command(home, "log", "archive", "--older-than", "30d")
    assert problems(home)


def test_the_watchdog_finds_a_disks_own_damage_to_an_archive_within_a_week(archived, monkeypatch):
    watched = HomeStorage(archived, 1)
    assert watched.log_fault() is None
    monkeypatch.setattr(zipfile, "crc32", lambda *_: 0)
    assert watched.log_fault() is None
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 7 * 86400)
    assert "is damaged" in watched.log_fault()


@pytest.mark.parametrize("name", ["log", "archive"])
def test_the_built_in_rules_guard_a_folder_that_was_linked_to_another_disk(archived, tmp_path, name):
    (archived.root / name).symlink_to((archived.root / name).rename(tmp_path / "disk"))
    archived.settings.write_text("")
    policy = load('actions: [{id: all, class: read, match: {tool: "*"}}]', protected(archived))
    for line in ("rm -r {}/disk", "cat {}/disk/*", "cat {}/other"):
        decision = judge(policy, door="hook", tool="Bash", args={"command": line.format(tmp_path)})
        assert ("builtin:gateway-files" in decision.rules) == ("disk" in line)


def test_a_checkpoint_is_not_taken_as_met_in_an_archive_that_was_not_seen(archived, tmp_path):
    assert problems(archived, "--checkpoint", tmp_path / "held.json") == []
    shutil.rmtree(archived.archive)
    assert "was not found" in problems(archived, "--checkpoint", tmp_path / "held.json")[0]
    with (tmp_path / "held.json").open("a") as held:
        held.write(command(archived, "log", "checkpoint").stdout)
    assert problems(archived, "--checkpoint", tmp_path / "held.json") == []


def repack(home, change):
    file = min(home.archive.iterdir())
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in change(members).items():
            archive.writestr(name, data)


def seal_file(home, number):
    return sorted((home.log / "archived").iterdir())[number]


def reseal(home, key_file, **changes):
    shutil.rmtree(home.archive)
    seal = replace(archives.read_seal(seal_file(home, 1)), **changes)
    signed = seal.signed(Signer.load_or_create(key_file)) if key_file else seal
    seal_file(home, 1).write_bytes(signed.as_bytes())


TAMPERING = {
    "an archived line is edited": lambda home: repack(
        home, lambda all: {name: data.replace(b"first words", b"other words") for name, data in all.items()}
    ),
    "an archive is cut": lambda home: repack(
        home, lambda all: {name: b"".join(data.splitlines(True)[:2]) for name, data in all.items()}
    ),
    "an archived blob is gone": lambda home: repack(home, lambda all: dict([*all.items()][:1])),
    "an archive gains a file": lambda home: repack(home, lambda all: all | {"gateway.head": b""}),
    "an archive is no archive": lambda home: min(home.archive.iterdir()).write_bytes(b"junk"),
    "the first seal is deleted": lambda home: seal_file(home, 0).unlink(),
    "the last seal is deleted": lambda home: seal_file(home, -1).unlink(),
    "a seal is edited": lambda home: reseal(home, None, until="2019"),
    "a seal is signed by a stranger": lambda home: reseal(home, home.root / "other.key"),
    "a seal names another hash": lambda home: reseal(home, home.log_key, hash="0" * 64),
    "all but the seals is deleted": lambda home: [path.unlink() for path in home.log.glob("gateway*")],
}


@pytest.mark.parametrize("how", TAMPERING)
def test_verify_notices_when(archived, how):
    TAMPERING[how](archived)
    assert problems(archived)


def test_a_seal_cannot_tie_a_rewritten_past_to_a_checkpoint_held_elsewhere(archived, tmp_path):
    (held := tmp_path / "held.json").write_text(command(archived, "log", "checkpoint").stdout)
    with Log(tmp_path / "forged", "gateway", archived.log_key) as log:
        log.write(said("the other words"), said("never said"))
    forged = shutil.copy(min((tmp_path / "forged").glob("*.jsonl")), archived.log)
    reseal(archived, archived.log_key, prev=sha256(Path(forged).read_bytes().splitlines()[-1]))
    for flags in ((), ("--checkpoint", held)):
        assert "nothing later vouches for the records before it" in problems(archived, *flags)[0]


def test_an_archive_of_an_earlier_log_is_not_written_over(archived, monkeypatch):
    kept = {file: file.read_bytes() for file in archived.archive.iterdir()}
    shutil.rmtree(archived.log)
    with monkeypatch.context() as past:
        past.setattr(chain, "now", lambda: LONG_AGO)
        with Log(archived.log, "gateway", archived.log_key) as log:
            log.write(said("a new beginning"))
    fill(archived, monkeypatch)
    result = command(archived, "log", "archive", "--older-than", "30d")
    assert result.exit_code == 1 and "is in the way" in result.stderr
    assert {file: file.read_bytes() for file in archived.archive.iterdir()} == kept


def test_a_run_that_fills_the_disk_still_frees_and_records_what_it_had_archived(home, monkeypatch):
    def pack(*args, real=retention._pack):
        if list(home.archive.iterdir()):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*args)

    monkeypatch.setattr(retention, "_pack", pack)
    result = command(home, "log", "archive", "--older-than", "30d")
    assert result.exit_code == 1 and "No space left" in result.stderr
    assert [path.suffix for path in (home.log / "archived").iterdir()] == [".seal"]
    assert [each["first"] for each in read_records(home.log) if each.get("event") == "archived"] == [1]


def test_a_log_that_may_not_be_removed_stays_whole_and_is_archived_once_it_may(home, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    with monkeypatch.context() as append_only:
        append_only.setattr(Path, "rename", refuse)
        result = command(home, "log", "archive")
    assert result.exit_code == 1 and "append-only" in result.stderr
    assert (exported(home), problems(home)) == ((0, TEXTS), [])
    assert command(home, "log", "archive").stdout.count("Archived") == 3


def test_a_segment_stays_if_its_archive_does_not_read_back(home, monkeypatch):
    monkeypatch.setattr(retention, "_add", lambda archive, _, name, __: archive.writestr(name, b""))
    result = command(home, "log", "archive")
    assert result.exit_code == 1 and "did not read back" in result.stderr
    assert (list(home.archive.iterdir()), exported(home), problems(home)) == ([], (0, TEXTS), [])


def test_the_segment_of_a_lagging_head_stays_so_that_the_writer_can_go_on(home, tmp_path):
    shutil.copy(tmp_path / "held.json", home.log / "gateway.head")
    assert command(home, "log", "archive").stdout.count("Archived") == 2
    with Log(home.log, "gateway", home.log_key) as log:
        log.write(said("after the crash"))
    assert problems(home) == []


def test_a_damaged_chain_is_not_archived(home):
    segment = min(home.log.glob("*.jsonl"))
    segment.write_bytes(segment.read_bytes().replace(b"first words", b"other words"))
    result = command(home, "log", "archive", "--older-than", "30d")
    assert result.exit_code == 1 and f"{segment.name}:1: this line was edited" in result.stderr
    assert segment.exists() and not home.archive.exists()


def test_a_blob_that_a_writer_has_just_stored_again_stays_until_a_later_run(home):
    with Log(home.log, "other", home.log_key) as log:
        log.write(said(OLD_ONLY))
    for path in home.log.glob("other*"):  # as if its record were still on its way
        path.unlink()
    command(home, "log", "archive", "--older-than", "30d")
    assert len(list((home.log / "blobs").iterdir())) == 2
    assert not retention.waiting(home.log, "2021")

    for path in home.log.glob("*/*"):
        os.utime(path, (0, 0))
    assert retention.waiting(home.log, "2021")
    command(home, "log", "archive", "--older-than", "30d")
    assert [blob.read_text() for blob in (home.log / "blobs").iterdir()] == [json.dumps(SHARED)]
    assert not retention.waiting(home.log, "2021")


def test_after_a_crash_at_any_step_the_log_verifies_and_the_next_run_finishes(home, tmp_path, monkeypatch):
    class Crash(BaseException):
        pass

    def run(home):
        retention.archive_before(home.log, home.log_key, "2021")

    def dying(real, steps, last):
        def step(*args, **options):
            if next(steps) >= last:  # nor does any cleaning up happen
                raise Crash
            return real(*args, **options)

        return step

    monkeypatch.setattr(os, "fsync", lambda fd: None)
    whole = verify(home.log).records
    for last in count():
        copy, steps = Home(shutil.copytree(home.root, tmp_path / str(last))), count()
        with monkeypatch.context() as patch, suppress(Crash):
            for owner, name in (
                (Path, "replace"),
                (Path, "rename"),
                (Path, "unlink"),
                (files, "sync_folder"),
            ):
                patch.setattr(owner, name, dying(getattr(owner, name), steps, last))
            run(copy)
            break
        for _ in ("after the crash", "after the next run"):
            report = verify(copy.log)
            assert (report.problems, report.records) == ([], whole)
            run(copy)
        assert [len(list(each.iterdir())) for each in (copy.archive, copy.log / "blobs")] == [3, 1]
        assert not list(copy.log.glob("archived/*.leaving"))
    assert last > 20


@pytest.mark.parametrize("indexed", [0, 1, 100])
def test_the_reality_check_searches_archives_however_far_its_index_had_got(home, indexed):
    history = History(home)
    history.catch_up(indexed)
    command(home, "log", "archive", "--older-than", "30d")
    for change in (lambda: None, lambda: history.catch_up(1), history.catch_up, history.rebuild):
        change()
        found = [history.check(phrase) for phrase in ("the first words", "forgotten", "the third words")]
        assert [sum(each["counts"].values()) for each in found] == [1, 1, 1]
        assert not history.lacks_archives("a")


def test_without_an_archive_the_reality_check_keeps_what_it_had_and_says_what_it_had_not(home):
    history = History(home)
    assert [history.catch_up(1) for _ in range(3)] == [1, 1, 1]  # all of the first segment
    command(home, "log", "archive", "--older-than", "30d")
    first, second, _ = sorted(home.archive.iterdir())
    first.unlink()
    second.write_bytes(b"junk")
    for change, finding, missed in (
        (history.catch_up, "self_generated", 2),
        (history.rebuild, "not_found", 5),
    ):
        change()
        found = history.check("the first words")
        assert found["finding"] == finding and history.lacks_archives("a")
        assert f"Old records that were archived, and not searched: {missed}." in found["coverage"]["gaps"]
        assert history.check("the third words")["finding"] == "self_generated"


def test_the_index_lags_by_the_age_of_the_first_record_that_it_lacks(home):
    History(home).catch_up(1)
    assert History(home).lag() > 365 * 86400
    History(home).catch_up()
    assert History(home).lag() == 0


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize("is_recent", [False, True])
def test_a_watchdog_follows_its_place_into_an_archive_and_no_seal_hides_today(home, is_recent, is_there):
    first = min(home.log.glob("*.jsonl"))
    place = Place(first.name, 0, sha256(first.read_bytes().splitlines()[0]), now() if is_recent else LONG_AGO)
    command(home, "log", "archive", "--older-than", "30d")
    if not is_there:
        shutil.rmtree(home.archive)
    follower = Follower({"gateway": place})
    texts = texts_of(follower.news(FileSource(home.log)))
    expected = TEXTS[1:] if is_there else [] if is_recent else TEXTS[-2:]
    assert (bool(follower.lost), texts) == (is_recent and not is_there, expected)


@pytest.mark.parametrize(
    "reader",
    [
        lambda home: read_period(home.log, ()).records,
        lambda home: Follower({}).news(FileSource(home.log)),
        lambda home: Sifter(home.log).sift("gateway", Cursor(), re.compile(b'"text"'), expand=True),
    ],
    ids=["export", "follower", "check of lost state"],
)
def test_a_reader_loses_nothing_when_its_segment_and_blobs_are_archived_under_it(home, reader):
    first = next(records := reader(home))
    assert len(retention.archive_before(home.log, home.log_key, "2021").seals) == 3
    assert texts_of([first, *records]) == TEXTS


def test_verify_passes_while_the_log_is_archived_under_it(home, monkeypatch):
    def archive_first(*args, real=Walk.check_record):
        monkeypatch.undo()
        assert retention.archive_before(home.log, home.log_key, "2021").seals
        real(*args)

    whole = verify(home.log).records
    monkeypatch.setattr(Walk, "check_record", archive_first)
    assert ((report := verify(home.log)).problems, report.records) == ([], whole)


def test_a_repeated_check_reads_an_archive_again_only_when_it_has_changed(archived, monkeypatch):
    sound, read, real = {}, [], archives.opened
    whole = verify(archived.log, sound=sound).records
    monkeypatch.setattr(archives, "opened", lambda file, name: read.append(file) or real(file, name))
    assert (verify(archived.log, sound=sound).records, read) == (whole, [])
    TAMPERING["an archived line is edited"](archived)
    assert verify(archived.log, sound=sound).problems and verify(archived.log, sound=sound).problems


def test_tail_and_the_recovery_at_start_read_back_into_the_archives(home):
    def tails():
        shown = command(home, "log", "tail", "-n", "100", "--json")
        records = [each for each in map(json.loads, shown.stdout.splitlines()) if each["chain"] == "gateway"]
        assert records == read_tail(home.log, "gateway", 2**20)
        return records, shown.stderr

    before = tails()
    command(home, "log", "archive", "--older-than", "30d")
    assert tails() == before
    min(home.archive.iterdir()).unlink()
    assert tails() == (before[0][3:], "Older records are left out: gateway-000000000001.zip was not found\n")
    shutil.rmtree(home.archive)
    assert command(home, "log", "tail", "-n", "5").stderr == ""


def test_a_tail_that_follows_misses_nothing_that_was_archived_while_it_slept(tmp_path):
    def write(text):
        with Log(tmp_path / "log", "gateway", tmp_path / "key", segment_bytes=1) as log:
            log.write(said(text))

    write("seen")
    assert next(following := tail(tmp_path / "log", 1, follow=True, poll_seconds=0))["kind"] == "checkpoint"
    write("archived")
    write("new")
    assert len(retention.archive_before(tmp_path / "log", tmp_path / "key", "9999").seals) == 2
    assert texts_of(islice(following, 4)) == ["archived", "new"]


def test_replay_reads_archives_wherever_they_are_and_counts_what_is_gone(tmp_path):
    home, call = Home(tmp_path / "home"), {"kind": "call", "door": "hook", "tool": "Read", "verdict": "allow"}
    for number in range(3):
        with Log(home.log, "gateway", home.log_key, segment_bytes=1) as log:
            log.write(call | {"call": f"c{number}", "args": {"note": f"{number} {SHARED}"}})
    for blob in (home.log / "blobs").iterdir():
        os.utime(blob, (0, 0))
    retention.archive_before(home.log, home.log_key, "9999")

    def replayed(*paths):
        past = PastCalls(paths)
        return [each.call.args["note"][0] for each in past if isinstance(each, Asked)], past.unread

    everything = (["0", "1", "2"], 0)
    assert replayed(home.root) == replayed(home.log) == replayed(home.log, home.archive) == everything
    vault = home.archive.rename(tmp_path / "vault")
    assert replayed(home.root) == (["2"], 4)
    assert replayed(home.root, vault) == everything
    assert (replayed(vault), replayed(min(vault.iterdir()))) == ((["0", "1"], 0), (["0"], 0))


def test_packing_leaves_room_for_the_records_of_calls(home, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20))
    result = command(home, "log", "archive", "--older-than", "30d")
    assert result.exit_code == 1 and "Too little space" in result.stderr
    assert (list(home.archive.iterdir()), exported(home), problems(home)) == ([], (0, TEXTS), [])


@pytest.mark.parametrize(("settings", "missed"), [("", True), ("retention: {archive_after: 2d}", False)])
def test_serve_archives_by_itself_and_runs_on_without_the_archives(tmp_path, monkeypatch, settings, missed):
    gateway = Gateway(tmp_path / "home", settings, "version: 1")
    fill(gateway.home, monkeypatch)
    with closing(gateway.start()):
        eventually(lambda: "archived" in command(gateway.home, "log", "tail").stdout)
        shutil.rmtree(gateway.home.archive)
        gateway.restart()
        History(gateway.home).rebuild()
        assert "archived and not searched" in gateway.agent().post("/v1/reground", json={}).json()["text"]
        assert gateway.operator.get("/v1/kill").json()["stage"] == 0
        assert bool(problems(gateway.home)) == missed
    assert signals(gateway.home) == []


def test_serve_says_that_it_cannot_archive(tmp_path, monkeypatch):
    gateway = Gateway(tmp_path / "home", "", "version: 1")
    fill(gateway.home, monkeypatch)
    gateway.home.archive.mkdir()
    (gateway.home.archive / "gateway-000000000001.zip").write_bytes(b"of an earlier log")
    with closing(gateway.start()):
        eventually(lambda: signals(gateway.home))
    assert signals(gateway.home) == ["archiving_failed"]


def signals(home):
    return [each["signal"] for each in read_records(home.log) if each["kind"] == "alert"]
