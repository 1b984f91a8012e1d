"""How the orders of replicas that were out of touch come together."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlmodel import delete

from gateway.base.latch import Order
from gateway.state.database import Database
from gateway.state.kill.fleet import Fleet, SharedOrder


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "state.db")) as database:
        yield database


@pytest.fixture
def fleets(database):
    return [Fleet(database, SimpleNamespace(number=number)) for number in range(2)]


def resumed(fleet):
    before = fleet.exchange(Order())
    assert fleet.resume(before, before.resuming(None, fleet.epoch_after(before.epoch)))
    return fleet.exchange(before)


def test_replicas_that_cannot_hear_each_other_never_give_out_one_epoch(fleets):
    ahead = Order(epoch=10**17, base=10**17)  # so that both start from the same count
    epochs = [fleet.killing(ahead, 3, None).epoch for fleet in fleets]
    assert ahead.epoch < epochs[0] < epochs[1]


def test_a_kill_during_a_resume_stands_though_the_clock_has_gone_back(fleets):
    a = fleets[0]
    before = a.exchange(Order(epoch=10**17, stage=1))
    after, killed = before.resuming(None, a.epoch_after(before.epoch)), a.killing(before, 3, None)
    assert a.resume(before, after)
    assert a.exchange(killed).stage == 3


def test_a_kill_is_spread_once_however_often_it_is_offered(fleets):
    a, b = fleets
    local = a.killing(a.exchange(Order()), 3, None)
    assert a.exchange(local).epoch == local.epoch
    lifted = resumed(b)
    assert a.exchange(local) == lifted
    assert a.exchange(a.killing(local, 2, "x")).agents == {"x": 2}


def test_a_resume_lifts_what_it_knew_of_and_no_more(fleets):
    a, b = fleets
    known = a.exchange(a.killing(a.exchange(Order()), 3, "known"))
    local = a.killing(known, 2, "unheard")
    lifted = resumed(b)
    merged = a.exchange(local)
    assert (merged.agents, merged.killed("unheard") > lifted.epoch) == ({"unheard": 2}, True)
    assert not b.resume(lifted, lifted.resuming(None))


def test_a_kill_that_the_database_has_lost_is_spread_again(fleets, database):
    a, b = fleets
    held = a.exchange(a.killing(a.exchange(Order()), 3, None))
    with database.writing() as session:
        session.exec(delete(SharedOrder))
    resumed(b)
    assert (a.exchange(held).stage, b.exchange(Order()).stage) == (3, 3)
