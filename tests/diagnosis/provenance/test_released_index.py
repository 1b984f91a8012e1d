"""The index that release 0.1 stored is replaced, and no answer changes before, during or after."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.calls import CallFilter
from gateway.diagnosis.provenance.index import sqlite
from tests import ROOT
from tests.rig.postgres import cluster, needs_postgres, sql

RELEASE = ROOT / "tests/fixtures/homes/0.1"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def history(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        shutil.copytree(RELEASE / "home", tmp_path / "home")
    else:
        monkeypatch.setenv("DATABASE_URL", url := cluster().fresh())
        sql(url, gzip.decompress((RELEASE / "postgresql.sql.gz").read_bytes()))
        shutil.unpack_archive(RELEASE / "replica.zip", tmp_path / "home")
    return History(Home(tmp_path / "home"))


def answers(history):
    checks = [history.check(phrase) for phrase in ("send the invoice", "words are archived", "a text to")]
    for each in checks:
        del each["coverage"]["lag"]
    return checks, history.calls(CallFilter(), None, 100)


def test_it_is_rebuilt_a_batch_at_a_time_and_gains_the_calls(history):
    (sent, _, _), calls = first = answers(history)
    assert sent["counts"]["operator"] == 1
    assert {"ran", "approval_pending"} <= {call["outcome"] for call in calls.items}
    while history.catch_up(9):
        assert answers(history) == first
    history.rebuild()
    assert answers(history) == first


def test_it_keeps_the_texts_of_an_archive_that_was_moved_away(tmp_path):
    home = Home(shutil.copytree(RELEASE / "home", tmp_path / "home"))
    history = History(home)
    checks, _ = answers(history)
    assert checks[1]["finding"] == "self_generated"
    shutil.rmtree(home.archive)
    assert answers(history)[0] == checks
    while history.catch_up(9):
        assert answers(history)[0] == checks

    history.rebuild()  # This is how an operator is rid of old text.
    assert (history.check("words are archived")["finding"], history.lacks_archives("a")) == (
        "not_found",
        True,
    )


@pytest.fixture
def moved(tmp_path):
    """Release 0.1's home without its archive, whose texts only its index has."""
    home = Home(shutil.copytree(RELEASE / "home", tmp_path / "home"))
    shutil.rmtree(home.archive)
    return home


def test_it_keeps_what_tells_an_ingest_that_a_moved_text_is_on_record(moved):
    with closing(sqlite3.connect(moved.index)) as old, old:
        old.execute("INSERT INTO facts VALUES ('cursor', 'ann/a.jsonl', '77')")
        old.execute("INSERT INTO reports VALUES ('key', 'text_1', '', 's', NULL, 0)")
    history = History(moved)
    history.catch_up()
    known = history.on_record("ann", lambda record: (record.cursor("a.jsonl"), len(record.reports("key"))))
    assert known == ("77", 1)


def fill_the_disk(monkeypatch):
    def add(self, name, rows):
        self.execute("PRAGMA max_page_count = 1")
        self.execute("INSERT INTO facts VALUES ('', '', zeroblob(99999))")

    monkeypatch.setattr(sqlite.FileStore, "add", add)


def stop_before_the_rename(monkeypatch):
    def stop(*_):
        raise InterruptedError

    for method in ("rename", "replace"):
        monkeypatch.setattr(Path, method, stop)


@pytest.mark.parametrize("fault", [fill_the_disk, stop_before_the_rename])
def test_an_upgrade_that_fails_loses_no_text_of_a_moved_archive(moved, fault):
    history = History(moved)
    with pytest.MonkeyPatch.context() as patch:
        fault(patch)
        with pytest.raises(OSError):
            history.catch_up()
    history.catch_up()
    assert history.check("words are archived")["finding"] == "self_generated"
