"""Following the replicas' copy of the log."""

from gateway.log import follow
from gateway.log.follow import Follower
from gateway.log.postgres import reading
from gateway.log.postgres.reading import CopySource
from tests.log.postgres.shared_log_kit import said
from tests.rig.postgres import needs_postgres, sql

pytestmark = needs_postgres


def news(follower, sharer, **options):
    with sharer.shared.connection() as db:
        return [record["text"] for record in follower.news(CopySource(db, **options)) if "text" in record]


def test_a_chain_that_leaves_the_copy_is_reported_once_and_the_others_go_on(pair):
    (a, b), follower = pair, Follower({})
    a.ship(said("one"))
    b.ship(said("two"))
    assert (news(follower, a), follower.lost) == (["one", "two"], None)
    sql(a.url, "DELETE FROM log_homes WHERE key = %s", [b.shared.key])
    a.ship(said("three"))
    assert (news(follower, a), "no longer holds gateway-b" in follower.lost) == (["three"], True)
    follower.lost = None
    assert (news(follower, a), follower.lost, follower.doubts_a_link) == ([], None, False)


def test_lines_that_were_deleted_from_the_copy_are_doubted_and_not_waited_for(pair):
    (a, _), follower = pair, Follower({})
    a.ship(said("one"), said("two"))
    sql(a.url, "DELETE FROM log_lines WHERE number > 1")
    assert (news(follower, a), follower.doubts_a_link) == (["one"], True)
    assert a.history.check("two")["coverage"]["unread"] == 1
    a.ship(said("three"))
    assert news(follower, a) == ["three"]


def test_records_come_in_time_order_though_a_replica_shares_late(pair, monkeypatch):
    a, b = pair
    for each in pair:
        each.serve()
    sql(a.url, "UPDATE log_homes SET seen_at = now() + interval '1 hour'")
    follower = Follower({})
    b.write(said("first"))
    a.ship(said("second"))
    assert news(follower, a, in_order=True) == []
    b.ship()
    assert news(follower, a, in_order=True) == ["first", "second"]

    b.write(said("too late"))
    a.ship(said("third"))
    sql(a.url, "UPDATE log_lines SET shared_at = now() - interval '1 minute'")
    assert news(follower, a, in_order=True) == ["third"]
    b.ship()
    a.ship()
    assert news(follower, a, in_order=True) == ["too late"]

    monkeypatch.setattr(reading, "_BATCH", 2)
    monkeypatch.setattr(follow, "_BATCH", 3)
    follower = Follower({})
    read = news(follower, a, in_order=True)
    while follower.is_behind:
        read += news(follower, a, in_order=True)
    assert (read, follower.doubts_a_link) == (["first", "second", "too late", "third"], False)
