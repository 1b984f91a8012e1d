"""Who may be a replica, and for how long. These need the database, but no gateway."""

import asyncio
from contextlib import ExitStack, closing
from ipaddress import ip_address
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from gateway.base.call import Call
from gateway.base.refusal import Refusal
from gateway.doors.proxy.dialer import Dialer
from gateway.policy import Protected
from gateway.server.replica import PolicyDrift
from gateway.state.database import Database, StateUnavailable
from gateway.state.kill import fleet
from gateway.state.membership import Membership, Peer
from tests.rig import eventually, postgres
from tests.rig.postgres import needs_postgres


@pytest.fixture(scope="module")
def url():
    return postgres.cluster().fresh()


@pytest.fixture
def join(url):
    with ExitStack() as cleanup:

        def join(name, home):
            database = cleanup.enter_context(closing(Database(url)))
            membership = cleanup.enter_context(closing(Membership(database, url, name, home, lease=1)))
            membership.start()
            return membership, database

        yield join


@needs_postgres
def test_a_second_replica_of_one_name_or_from_a_copied_home_is_refused(join):
    join("a", "first")
    with pytest.raises(StateUnavailable, match="named `a` already runs"):
        join("a", "second")
    with pytest.raises(StateUnavailable, match="copy of this home already runs"):
        join("b", "first")


@needs_postgres
def test_a_kill_from_a_replica_that_has_lost_its_name_reaches_the_one_that_has_it(join):
    old, olds_database = join("c", "old")
    old.close()
    heard, database = [], join("c", "new")[1]
    database.news.subscribe(fleet._TOPIC, heard.append)
    with fleet._changing(olds_database):
        pass
    eventually(lambda: heard)


@needs_postgres
def test_a_replica_that_runs_loses_its_lease_when_a_later_release_migrates(join, url):
    (membership, database), reasons = join("d", "home"), []
    membership.on_lost = reasons.append
    postgres.sql(url, "update alembic_version set version_num = '9999'")
    try:
        eventually(lambda: reasons)
        assert not membership.holds_lease()
    finally:
        postgres.sql(url, "update alembic_version set version_num = %s", [database.version])
    eventually(membership.holds_lease)


def test_policies_that_differ_for_longer_than_a_roll_out_are_reported_by_one_replica():
    def reports(replica, *hashes_of_b, answering=True):
        policies = PolicyDrift(replica, alerts := Mock())
        for look, theirs in enumerate(hashes_of_b):
            peers = [Peer("a", True, None, {"policy": "x"}), Peer("b", answering, None, {"policy": theirs})]
            policies.compare(peers, 40 * look)
        return [call.args[0] for call in alerts.report.call_args_list]

    assert reports("a", *"yyy") == ["policies_differ"]
    assert reports("b", *"yyy") == reports("a", *"yyxyy") == reports("a", *"yyy", answering=False) == []


def test_the_proxy_does_not_dial_the_address_that_the_databases_name_stands_for(monkeypatch):
    monkeypatch.setattr("gateway.doors.proxy.dialer.may_reach", lambda *_: True)
    builtin = SimpleNamespace(protected=Protected(None, None, database=(("localhost", 5432),)))

    with closing(Dialer(Mock(pipeline=Mock(policy=lambda: SimpleNamespace(builtin=builtin))), ())) as dialer:
        with pytest.raises(Refusal, match="not available"):
            asyncio.run(dialer.checked_addresses(Call("net", "proxy", host="127.0.0.1", port=5432)))
        dialled = asyncio.run(dialer.checked_addresses(Call("net", "proxy", host="127.0.0.1", port=443)))
    assert dialled == [ip_address("127.0.0.1")]
