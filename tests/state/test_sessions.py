"""The page's sessions: what they outlast, what ends them, and what is stored of them."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from gateway.base.role import Role
from gateway.state import tables
from gateway.state.database import StateUnavailable
from gateway.state.sessions import SESSION_SECONDS, Sessions


def sessions_of(pipeline):
    parts = pipeline.parts
    return Sessions(parts.database, parts.keyring, parts.log)


@pytest.fixture
def pipeline(rig):
    made = rig()
    made.parts.keyring.issue_first([Role.OPERATOR], timedelta(days=1), made.parts.log)
    return made


def test_a_session_needs_both_secrets_and_this_gateway_and_it_expires(pipeline, rig, monkeypatch):
    sessions = sessions_of(pipeline)
    (key, cookie), (other_key, _) = sessions.begin("the-token"), sessions.begin("the-token")
    assert sessions.find(key, ["planted", "é", cookie]).token == "the-token"
    for token in ("x" * length for length in range(48)):  # The cookie's padding depends on the length.
        its_key, its_cookie = sessions.begin(token)
        assert sessions.find(its_key, [its_cookie]).token == token
    assert sessions.find(other_key, [cookie]) is sessions.find("", [cookie]) is sessions.find(key, []) is None
    assert sessions_of(rig()).find(key, [cookie]) is None
    monkeypatch.setattr(tables.clock, "ahead", SESSION_SECONDS + 2)
    assert sessions.find(key, [cookie]) is None


def test_a_restart_keeps_sessions_and_sign_outs_even_one_that_the_database_missed(pipeline):
    sessions = sessions_of(pipeline)
    kept, stored, missed = begun = [sessions.begin("the-token") for _ in range(3)]
    sessions.end(sessions.find(stored[0], stored[1:]), "owner").result()
    with closing(sqlite3.connect(pipeline.home.database, isolation_level=None)) as db:
        db.execute("ALTER TABLE sign_outs RENAME TO lost")
        with pytest.raises(StateUnavailable):
            sessions.end(sessions.find(missed[0], missed[1:]), "owner").result()
        assert sessions.find(missed[0], missed[1:]) is None
        db.execute("ALTER TABLE lost RENAME TO sign_outs")

    pipeline.restart()
    sessions = sessions_of(pipeline)
    assert [bool(sessions.find(key, [cookie])) for key, cookie in begun] == [True, False, False]
    files = b"".join(file.read_bytes() for file in pipeline.home.root.rglob("*") if file.is_file())
    assert not [secret for secret in (*kept, *stored, "the-token") if secret.encode() in files]
