"""`log verify`, `log export` and `report` on a replica."""

import json
import shutil

import pytest

from gateway.log import chain
from gateway.log.postgres.verification import audit
from tests.log.postgres.shared_log_kit import said
from tests.rig.postgres import needs_postgres, sql

pytestmark = needs_postgres

LARGE = "filler " * 4000
SEGMENT = "gateway-b-000000000001.jsonl"
OF_B = "chain = (SELECT id FROM log_chains WHERE name = 'gateway-b')"


@pytest.fixture
def pair(pair):
    for each in pair:
        each.serve()
        each.ship(said(f"from {each.name}"), said("plum"), said(LARGE))
    sql(pair[0].url, "UPDATE log_homes SET serving = false")
    return pair


def test_every_chain_is_verified_exported_and_reported(pair):
    a, b = pair
    a.write(said("not shared yet"))
    report = json.loads(a.run("log", "verify", "--json").stdout)
    assert report["ok"]
    assert [(each["chain"], each["records"], each["key"]) for each in report["chains"]] == [
        *(("gateway-a", 6, a.shared.key), ("gateway-b", 4, b.shared.key))
    ]
    exported = [
        json.loads(line)["text"] for line in a.run("log", "export", "--kind", "text").stdout.splitlines()
    ]
    assert exported == ["from a", "plum", LARGE, "from b", "plum", LARGE, "not shared yet"]
    assert json.loads(a.run("report", "--json").stdout)["records"] == 10


EDIT = "UPDATE log_lines SET data = overlay(data PLACING 'figs' FROM position('plum' IN data))"


@pytest.mark.parametrize(
    ("change", "line", "reason"),
    [
        (f"{EDIT} WHERE {OF_B} AND number = 2", 2, "was edited"),
        (f"DELETE FROM log_lines WHERE {OF_B} AND number > 2", 3, "cut or edited"),
        (f"DELETE FROM log_lines WHERE {OF_B} AND number = 2", 2, "lines are missing"),
    ],
    ids=["edit", "cut", "gap"],
)
def test_a_change_to_the_copy_is_named_at_either_replica(pair, change, line, reason):
    a, b = pair
    sql(a.url, change)
    file, number, why = a.problems()[0]
    assert (file, number, reason in why) == (f"database/b/{SEGMENT}", line, True)
    assert b.problems()
    assert a.counts("from") == {"agent": 2}


def test_a_home_that_is_deleted_from_the_copy_is_shared_afresh(pair):
    a, b = pair
    sql(a.url, f"{EDIT} WHERE {OF_B} AND number = 2")
    assert a.counts("figs") == {"agent": 1}
    sql(a.url, "DELETE FROM log_homes WHERE replica = 'b'")
    assert b.run("index", "rebuild").exit_code == 0
    assert (a.problems(), a.counts("figs"), a.counts("plum")) == ([], {}, {"agent": 2})


def test_a_changed_blob_is_named(pair):
    sql(pair[0].url, "UPDATE log_blobs SET data = '\"short\"'")
    assert [(file, line) for file, line, why in pair[0].problems() if "was changed" in why] == [
        (f"database/{name}/gateway-{name}-000000000001.jsonl", 3) for name in "ab"
    ]


def test_keys_and_checkpoints_held_elsewhere_bind_other_replicas_too(pair, tmp_path):
    a, b = pair
    assert a.problems("--key", b.shared.key) == []
    assert "unexpected key" in a.problems("--key", "00" * 32)[0][2]
    (held := tmp_path / "held.json").write_text(b.run("log", "checkpoint").stdout)
    assert a.problems("--checkpoint", held) == []
    sql(a.url, f"DELETE FROM log_lines WHERE {OF_B}")
    sql(a.url, "UPDATE log_chains SET lines = 0, head = NULL WHERE name = 'gateway-b'")
    assert "the checkpoint held elsewhere signs 4" in a.problems("--checkpoint", held)[0][2]


def test_a_tail_that_was_cut_along_with_its_head_shows_against_the_copy(pair, tmp_path):
    a, b = pair
    shutil.copytree(b.home.log, tmp_path / "earlier")
    b.ship(said("what must not be known"))
    shutil.copytree(tmp_path / "earlier", b.home.log, dirs_exist_ok=True)
    assert b.problems() == [(SEGMENT, 5, "cut: the database has this line, and the file does not")]

    b.ship(said("life goes on"))
    assert b.problems()[0] == (SEGMENT, 5, "this line differs from the database's copy of it")
    assert "no longer holds the line" in a.problems()[-1][2]
    assert [a.counts(each) for each in ("from b", "must not be known", "life goes on")] == [{"agent": 1}] * 3


def test_a_replica_tells_the_others_of_its_own_files(pair):
    a, b = pair
    whole = b.segment.read_bytes()
    b.segment.write_bytes(whole.replace(b"plum", b"figs"))
    audit(b.shared)
    assert [(file, f"{SEGMENT}:2: this line was edited" in why) for file, _, why in a.problems()] == [
        ("replica b", True)
    ]
    b.segment.write_bytes(whole)
    audit(b.shared)
    assert a.problems() == []


@pytest.mark.parametrize("shared_before", [0, 1, 2])
@pytest.mark.parametrize("is_there", [False, True])
def test_archiving_breaks_nothing_however_far_sharing_had_come(pair, monkeypatch, shared_before, is_there):
    a, b = pair
    b.chain = "gateway-old"
    with monkeypatch.context() as past:
        past.setattr(chain, "now", lambda: "2020-01-01T00:00:00.000000Z")
        for number in (1, 2):
            b.write(said("long ago"))
            if number <= shared_before:
                b.ship()
    b.write(said("today"))
    assert "Archived" in b.run("log", "archive", "--older-than", "30d").stdout
    if not is_there:
        shutil.rmtree(b.home.archive)
    assert b.ship() and not b.ship()
    assert a.problems() == b.problems() == []
    shared = 2 if is_there else shared_before
    assert (a.counts("today"), a.counts("long ago").get("agent", 0)) == ({"agent": 1}, shared)
    assert bool(a.gaps()) == (shared < 2)
