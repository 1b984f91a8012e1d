"""Replicas spend from one budget for a model."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

from gateway.state.database import Database
from gateway.state.settings.model_api import ModelApi
from gateway.state.spending import Spending, Spent, budget_of
from tests.rig import eventually, postgres
from tests.rig.postgres import needs_postgres

pytestmark = needs_postgres

API = ModelApi(url="https://models.example.com", budget={"tokens": 1000, "per": "month"})
BUDGET = budget_of("brain", API)


def spend(replica):
    replica.add(Spent("brain", API, "secretary", "house", {"tokens": 7, "usd": 1}))
    replica.save()


def test_nothing_is_lost_in_a_race_and_an_idle_replica_does_not_trust_its_old_count():
    url, log = postgres.cluster().fresh(), SimpleNamespace(post=lambda *records: None)
    with closing(Database(url)) as first, closing(Database(url)) as second, ThreadPoolExecutor(4) as pool:
        a, b, idle = Spending(first, log), Spending(second, log), Spending(second, log)
        assert idle.standing(BUDGET).used == 0
        list(pool.map(spend, [a, b] * 10))
        eventually(lambda: idle.known(BUDGET) is None)
        assert idle.standing(BUDGET).used == 140
