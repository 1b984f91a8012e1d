"""The watchdog on the shared copy, round by round."""

import json
from contextlib import closing

import pytest

from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.watchdog import Watchdog
from gateway.log.postgres import DatabaseUnavailable
from gateway.state.settings import Settings
from tests.log.postgres.shared_log_kit import Sharer, said
from tests.rig import eventually
from tests.rig.postgres import cluster, sql
from tests.rig.wire import Wire

pytestmark = pytest.mark.system

UNGATED = {"kind": "text", "role": "call", "agent": "ann", "origin": "agent", "tool": "Bash", "ungated": True}


@pytest.fixture
def watchdog_of():
    def make(sharer, settings=None):
        sharer.home.watch.mkdir(exist_ok=True)
        sharer.home.watch_rules.write_text("signals: {gateway_down: {after: 0.1s}}")
        rules = load_rules(sharer.home.watch_rules, live=True)
        return closing(Watchdog(sharer.home, settings or Settings(), rules))

    return make


def raised(watchdog):
    watchdog.round(wait=True)
    told, watchdog.responder.raised[:] = [each.what for each in watchdog.responder.raised], []
    return told


def test_one_is_on_duty_and_its_successor_goes_on_where_it_ended(pair, watchdog_of):
    a, b = pair
    b.ship(UNGATED)
    with watchdog_of(b) as second:
        with watchdog_of(a) as first:
            assert (len(raised(first)), raised(second), second.storage.stands_by) == (1, [], True)
            assert (
                "on duty for this database" in Sharer(a.home.root, "c", a.url).run("watch", "--once").output
            )
            (incident,) = first.incidents.open.values()
        eventually(lambda: raised(second) or not second.storage.stands_by)
        assert [each.id for each in second.incidents.open.values()] == [incident.id]
        assert second.responder.raised == []
    alerts = b.run("log", "export", "--kind", "alert").stdout.splitlines()
    assert [json.loads(line)["alert"] for line in alerts] == [incident.id]


def test_a_page_that_is_owed_is_handed_over_and_delivered_once(pair, watchdog_of, upstream):
    a, b = pair
    settings = Settings(notify=[upstream.url.replace("http", "json") + "/phone"])
    upstream.on("/phone")(lambda request: request.reply(status=500))
    b.ship(UNGATED)
    with watchdog_of(a, settings) as first:
        raised(first)
        first.flush()
    with watchdog_of(b, settings) as successor:
        eventually(lambda: raised(successor) or successor.storage.is_on_duty)
        successor.flush()
        assert [each.title for each in successor.outbox.owed()] == ["ungated call"]
    upstream.reset()
    with watchdog_of(b, settings) as restarted:
        restarted.flush()  # Its own file's copy is delivered before it reads the shared one.
        eventually(lambda: raised(restarted) or restarted.storage.is_on_duty)
        restarted.flush()
    assert len(upstream.seen) == 1


def test_each_replica_that_stops_is_told_once(pair, watchdog_of, monkeypatch):
    a, _ = pair
    monkeypatch.setattr("gateway.diagnosis.watch.postgres._LOOK_SECONDS", 0)
    monkeypatch.setattr("gateway.diagnosis.watch.postgres._LEAST_PATIENCE", 0.1)
    for each in pair:
        each.serve()
        each.ship()
    sql(a.url, "UPDATE log_homes SET seen_at = now() + interval '1 hour'")
    with watchdog_of(Sharer(a.home.root, "c", a.url)) as watchdog:
        assert raised(watchdog) == []
        sql(a.url, "UPDATE log_homes SET seen_at = now() - interval '1 hour' WHERE replica = 'a'")
        assert eventually(lambda: raised(watchdog)) == ["The replica a has stopped: nothing comes from it"]
        sql(a.url, "UPDATE log_homes SET trouble = 'it hangs', trouble_since = now() WHERE replica = 'b'")
        assert eventually(lambda: raised(watchdog)) == ["The replica b has stopped: it hangs"]
        assert raised(watchdog) == []
        sql(a.url, "UPDATE log_homes SET serving = false")
        assert (raised(watchdog), watchdog.incidents.open) == ([], {})


def test_a_death_that_its_own_watchdog_told_is_not_told_again_by_the_next(pair, watchdog_of):
    a, b = pair
    a.serve()
    with watchdog_of(a) as first:
        first.gateway_died()
        (incident,) = first.responder.raised
    with watchdog_of(b) as second:
        eventually(lambda: raised(second) or not second.storage.stands_by)
        assert [each.id for each in second.incidents.open.values()] == [incident.id]


def test_damage_at_a_replica_is_told(pair, watchdog_of):
    a, b = pair
    b.ship(said("plum"))
    with watchdog_of(a) as watchdog:
        assert raised(watchdog) == []
        b.segment.write_bytes(b"")
        b.ship()
        assert "no longer holds the line" in eventually(lambda: raised(watchdog))[0]


def test_it_says_when_the_database_is_lost_and_then_misses_nothing(pair, watchdog_of, tmp_path):
    _, b = pair
    with closing(Wire(cluster().port)) as wire:
        c = Sharer(tmp_path, "c", b.url.replace(f":{cluster().port}/", f":{wire.port}/"))
        with watchdog_of(c) as watchdog:
            assert raised(watchdog) == []
            wire.cut()
            assert eventually(lambda: raised(watchdog))[0].startswith("No replica is being watched")
            b.ship(UNGATED)
            assert raised(watchdog) == []
            wire.mend()
            assert len(eventually(lambda: raised(watchdog))) == 1
            assert [signal for _, signal in watchdog.incidents.open] == ["ungated_call"]


def test_an_outage_is_kept_on_file_if_it_comes_while_a_watchdog_takes_over(pair, watchdog_of, monkeypatch):
    def lost(_):
        raise DatabaseUnavailable("it is gone")

    monkeypatch.setattr("gateway.state.watchdog_bulletins.BulletinOrders.read_nudges", lost)
    with watchdog_of(pair[0]) as watchdog:
        [told] = eventually(lambda: raised(watchdog))
        assert [each.what for each in watchdog.incidents.open.values()] == [told]


def test_a_watchdog_that_starts_without_the_database_says_so_once(tmp_path, dead_port):
    a = Sharer(tmp_path, "a", cluster().url(port=dead_port))
    a.home.watch_rules.write_text("signals: {gateway_down: {after: 0.1s}}")
    first, again = (a.run("watch", "--once", "--json") for _ in range(2))
    (alert,) = json.loads(first.stdout)["alerts"]
    assert (first.exit_code, alert["signal"]) == (1, "gateway_down")
    assert alert["seen"].startswith("No replica is being watched, since the database cannot be used")
    assert [each["id"] for each in json.loads(again.stdout)["alerts"]] == [alert["id"]]
