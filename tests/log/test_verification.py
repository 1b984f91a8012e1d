"""Whatever happens to an acknowledged line is found, and stays found after the writer has come back."""

import json
import shutil
import threading

import pytest

from gateway.log import Log, read_records, verify
from gateway.log.heads import Signer
from tests.rig import eventually


def open_log(root, key="key", **options):
    return Log(root / "log", "gateway", root / key, **options)


def fill(root, count=7, key="key", word="note"):
    with open_log(root, key, segment_bytes=450) as log:
        for number in range(count):
            log.write({"kind": "text", "text": f"{word} {number}"})
    return root / "log"


def segments(folder):
    return sorted(folder.glob("*.jsonl"))


def first_problem(folder, **options):
    report = verify(folder, **options)
    assert not report.ok
    return report.problems[0].file, report.problems[0].line


def each_line(folder):
    """Yields (path, lines, index) for every line, and restores the file after each."""
    for path in segments(folder):
        original = path.read_bytes()
        for index in range(original.count(b"\n")):
            yield path, original.splitlines(keepends=True), index
            path.write_bytes(original)


@pytest.fixture
def folder(tmp_path):
    folder = fill(tmp_path)
    assert len(segments(folder)) == 3
    return folder


@pytest.fixture
def crashed(tmp_path):
    """As after kill -9: the last line is a plain record, and no checkpoint follows it."""
    with open_log(tmp_path / "live", key="../key") as log:
        log.write(*({"kind": "text", "text": f"note {number}"} for number in range(3)))
        eventually(lambda: verify(log.folder).chains[0].signed_to == 3)
        shutil.copytree(log.folder, tmp_path / "log")
    return tmp_path / "log"


def test_an_untouched_copy_verifies_without_the_private_key(folder, tmp_path):
    report = verify(shutil.copytree(folder, tmp_path / "elsewhere" / "copy"))
    assert (report.problems, report.notes) == ([], [])
    assert report.records == report.chains[0].signed_to == 10


@pytest.mark.parametrize(
    "old, new",
    [
        (b'"ts":"2', b'"ts":"1'),
        (b'"prev":"', b'"prev":"f'),
        (b'"seq":', b'"seq":9'),
        (b"}\n", b"} \n"),
        (b"{", b""),
    ],
)
def test_an_edit_of_any_line_names_that_line(folder, old, new):
    for path, lines, index in each_line(folder):
        lines[index] = lines[index].replace(old, new, 1)
        path.write_bytes(b"".join(lines))
        assert first_problem(folder) == (path.name, index + 1)


def test_a_flipped_bit_in_any_byte_is_found(crashed):
    [path] = segments(crashed)
    original = path.read_bytes()
    for at in range(len(original)):
        path.write_bytes(original[:at] + bytes([original[at] ^ 1]) + original[at + 1 :])
        assert not verify(crashed).ok, at


@pytest.mark.parametrize("copies", [0, 2])
def test_any_dropped_or_repeated_line_is_found(folder, copies):
    for path, lines, index in each_line(folder):
        path.write_bytes(b"".join([*lines[:index], lines[index] * copies, *lines[index + 1 :]]))
        assert not verify(folder).ok, (path, index)


def test_any_two_swapped_lines_are_found_at_the_first(folder):
    files = {path: path.read_bytes().splitlines(keepends=True) for path in segments(folder)}
    places = [(path, index) for path, lines in files.items() for index in range(len(lines))]
    for position, (path, index) in enumerate(places):
        for other, other_index in places[position + 1 :]:
            swapped = {name: list(lines) for name, lines in files.items()}
            swapped[path][index], swapped[other][other_index] = files[other][other_index], files[path][index]
            for name, lines in swapped.items():
                name.write_bytes(b"".join(lines))
            assert first_problem(folder) == (path.name, index + 1)


def test_a_cut_at_any_byte_of_any_segment_is_found(tmp_path):
    folder = fill(tmp_path, count=4)
    assert len(segments(folder)) == 2
    for path in segments(folder):
        original = path.read_bytes()
        for length in range(len(original)):
            path.write_bytes(original[:length])
            assert not verify(folder).ok, (path, length)
        path.write_bytes(original)


@pytest.mark.parametrize("gone", [[0], [1], [2], [0, 1, 2]])
def test_deleted_segments_are_found(folder, gone):
    paths = segments(folder)
    for index in gone:
        paths[index].unlink()
    assert not verify(folder).ok


def test_a_renamed_segment_is_found(folder):
    renamed = segments(folder)[-1].rename(folder / "gateway-000000000099.jsonl")
    assert first_problem(folder) == (renamed.name, 1)


def test_a_stray_file_that_looks_like_the_log_is_found(folder):
    (folder / "extra.jsonl").write_text("{}\n")
    assert first_problem(folder) == ("extra.jsonl", None)


def test_an_object_added_at_the_end_does_not_pass_as_torn(crashed):
    [path] = segments(crashed)
    path.write_bytes(path.read_bytes() + b'{"kind":"text","origin":"operator"}\n')
    assert first_problem(crashed) == (path.name, 4)


def test_a_missing_folder_is_a_failure(tmp_path):
    assert first_problem(tmp_path / "log") == (str(tmp_path / "log"), None)


TAIL_DAMAGE = {
    "dropped": lambda data: b"".join(data.splitlines(keepends=True)[:-1]),
    "edited": lambda data: data.replace(b"note 2", b"note 9"),
    "made to look torn": lambda data: data[:-9],
    "emptied": lambda data: b"",
}


@pytest.mark.parametrize("head_deleted", [False, True])
@pytest.mark.parametrize("damage", TAIL_DAMAGE)
def test_a_restart_does_not_paper_over_a_damaged_last_line(crashed, damage, head_deleted):
    [path] = segments(crashed)
    path.write_bytes(TAIL_DAMAGE[damage](path.read_bytes()))
    if head_deleted:
        (crashed / "gateway.head").unlink()
    assert not verify(crashed).ok

    for _ in range(2):
        with open_log(crashed.parent) as log:
            log.write(*[{"kind": "text"}] * 5)
        assert not verify(crashed).ok
    assert sum("damage" in record for record in read_records(crashed)) == 1


def test_a_longer_forged_chain_does_not_pass_as_lines_that_the_head_had_not_reached(crashed, tmp_path):
    with open_log(tmp_path / "forger") as forger:
        forger.write(*[{"kind": "text", "text": "forged"}] * 5)
        segments(crashed)[0].write_bytes(segments(forger.folder)[0].read_bytes())
    open_log(tmp_path).close()
    assert [problem.reason for problem in verify(crashed).problems] == [
        "the writer found the chain damaged: record 3 was missing or changed"
    ]


def test_a_log_signed_again_with_another_key_fails_against_the_trusted_key(folder, tmp_path):
    trusted = [Signer(tmp_path / "key").key]
    assert verify(folder, keys=trusted).ok
    shutil.rmtree(folder)
    fill(tmp_path, key="other")
    assert "unexpected key" in verify(folder, keys=trusted).problems[0].reason


@pytest.mark.parametrize("count", [0, 3, 12])
def test_only_a_checkpoint_held_elsewhere_exposes_whoever_has_the_key(folder, tmp_path, count):
    with open_log(tmp_path) as log:
        held = log.head()
        log.write({"kind": "text"})
    assert verify(folder, checkpoints=[held]).ok

    shutil.rmtree(folder)
    fill(tmp_path, count, word="rewritten")
    assert verify(folder).ok
    assert "held elsewhere" in verify(folder, checkpoints=[held]).problems[0].reason


def test_an_altered_checkpoint_is_refused(folder):
    held = json.loads((folder / "gateway.head").read_text()) | {"seq": 2}
    assert first_problem(folder, checkpoints=[held]) == ("checkpoint", 1)


def test_chains_with_different_keys_verify_together(folder, tmp_path):
    with Log(folder, "replica-2", tmp_path / "other") as log:
        log.write({"kind": "text"})
    report = verify(folder, keys=[Signer(tmp_path / name).key for name in ("key", "other")])
    assert report.ok
    assert [chain.chain for chain in report.chains] == ["gateway", "replica-2"]


def test_a_writer_that_appends_and_rotates_raises_no_alarm(tmp_path):
    with open_log(tmp_path, segment_bytes=2000) as log:
        writing = threading.Thread(target=lambda: [log.write({"kind": "text"}) for _ in range(400)])
        writing.start()
        problems = verify(log.folder).problems
        while writing.is_alive():
            problems += verify(log.folder).problems
    assert problems == []
