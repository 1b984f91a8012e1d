"""The index that release 0.1 stored is used as it is, and a rebuild gives the same answers."""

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


def test_it_is_carried_on_gains_the_calls_and_agrees_with_a_new_one(history, monkeypatch):
    calls = history.calls(CallFilter(), None, 100)
    with monkeypatch.context() as patch:
        for kind in ("sqlite", "postgres"):
            patch.delattr(f"gateway.diagnosis.provenance.index.{kind}._create")  # Nothing is thrown away.
        history.catch_up()
    stored = history.check("send the invoice")
    assert stored["counts"]["operator"] == 1
    assert {"ran", "approval_pending"} <= {call["outcome"] for call in calls.items}
    assert history.calls(CallFilter(), None, 100) == calls
    history.rebuild()
    assert (history.check("send the invoice"), history.calls(CallFilter(), None, 100)) == (stored, calls)
