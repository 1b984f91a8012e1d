"""A database that is locked or frozen holds up neither a kill nor the requests behind the first."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from gateway.state import breaker, engines, health
from gateway.state.database import Database, StateUnavailable
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL

REFUSED_AT_ONCE = "still locked"


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as squatter:
        squatter.execute("begin immediate")
        yield


def test_after_one_writer_has_waited_in_vain_the_others_do_not_until_the_lock_is_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "_LOCK_TIMEOUT", 0.3)
    monkeypatch.setattr(breaker, "_STALL_SECONDS", 0.1)
    with closing(Database(tmp_path / "state.db")) as database:
        with locked(tmp_path / "state.db"):
            with pytest.raises(StateUnavailable, match="database is locked"):
                health.try_writing(database)
            for _ in range(3):
                with pytest.raises(StateUnavailable, match=REFUSED_AT_ONCE):
                    health.try_writing(database)
            assert health.backlog(database).approvals == 0  # Readers are not affected.
        monkeypatch.setattr(breaker, "_GRACE_SECONDS", 30)
        health.try_writing(database)


def test_a_kill_overtakes_the_requests_that_wait_for_a_locked_database(own_gateway):
    gateway = own_gateway()
    agent, other = gateway.agent(), gateway.agent()
    card = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    with ThreadPoolExecutor(100) as pool, locked(gateway.home.database):
        calls = [pool.submit(other.post, "/proxy/mail/send", json=MAIL | {"body": n}) for n in range(40)]
        taps = [pool.submit(gateway.operator.post, f"/v1/approvals/{card}/reject") for _ in range(60)]
        eventually(lambda: len(gateway.records(kind="call", agent=other.name)) == len(calls))

        assert gateway.operator.get("/static/page.js").status_code == 200
        assert gateway.kill(3, agent=agent.name)["stage"] == 3
        assert other.get("/proxy/mail/messages").status_code == 200
        assert not any(each.done() for each in calls + taps)
        # If each waited for the lock in its turn, the client would give up on them.
        assert {refusal(each.result()) for each in calls + taps} == {(503, "state_unavailable")}
    eventually(lambda: other.post("/proxy/mail/send", json=MAIL).status_code == 428)
