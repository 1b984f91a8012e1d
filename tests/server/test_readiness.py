import resource
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from gateway.log import Log
from tests.rig import eventually, refusal


def test_readiness_needs_no_token_and_does_not_show_a_kill_stage(gateway):
    nobody = gateway.client(gateway.agent_url, None)
    eventually(lambda: nobody.get("/readyz").status_code == 200)
    gateway.kill(3)
    assert eventually(lambda: nobody.get("/readyz").json() == {"status": "ok"})


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_it_is_not_ready_while_storage_fails_and_does_not_say_why(own_gateway):
    gateway = own_gateway()
    agent, answers = gateway.agent(), []

    def becomes(status):
        eventually(lambda: answers.append(agent.get("/readyz")) or answers[-1].status_code == status)
        assert agent.get("/healthz").status_code == 200
        return answers[-1]

    before = resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (1, -1))
    full = becomes(503)
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, before)
    becomes(200)

    gateway.home.log.rename(aside := gateway.home.root / "aside")
    assert refusal(agent.get("/proxy/mail/messages")) == (503, "log_unavailable")
    assert becomes(503).json() == full.json()
    aside.rename(gateway.home.log)
    becomes(200)

    with closing(sqlite3.connect(gateway.home.database, isolation_level=None)) as database:
        database.execute("begin immediate")
        assert refusal(becomes(503)) == (503, "not_ready")
    becomes(200)


def test_it_starts_after_any_record_that_is_well_chained(own_gateway):
    gateway = own_gateway()
    gateway.stop(signal.SIGKILL)
    with Log(gateway.home.log, "gateway", gateway.home.log_key) as log:
        log.write(
            {"kind": "call", "call": "no-door", "agent": "a", "verdict": "allow"},
            {"kind": "call", "call": ["odd"], "door": {}, "agent": 1},
            {"kind": "result", "call": {}},
            {"kind": "text", "role": "input", "id": "in_1", "text": "no origin"},
            {"kind": "text", "role": "input", "id": "in_2", "text": 7, "origin": "operator"},
            {"kind": "text", "role": "input", "id": "in_3", "text": "hello", "origin": "martian"},
            {"kind": "call", "call": "sound", "door": "http", "agent": "a", "verdict": "allow"},
        )
    gateway.start()
    assert [each["call"] for each in eventually(lambda: gateway.records(recovered=True))] == ["sound"]
