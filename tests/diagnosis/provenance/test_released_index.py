"""The index that release 0.1 stored is replaced, and no answer changes before, during or after."""

import gzip
import shutil

import pytest

from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.history.calls import CallFilter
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
