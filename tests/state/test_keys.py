"""Checking a token does not wait for a database that hangs."""

import threading
from contextlib import closing
from datetime import timedelta

import pytest

from gateway.base.role import Role
from gateway.log import Log
from gateway.state.database import Database, StateUnavailable
from gateway.state.keys import BadToken, Keyring
from tests.rig import eventually


def test_the_last_known_keys_serve_only_urgent_checks_until_the_database_answers(tmp_path, monkeypatch):
    with (
        closing(Database(tmp_path / "state.db")) as database,
        Log(tmp_path / "log", "command", tmp_path / "key") as log,
    ):
        command = Keyring(database, tmp_path / "keys.stamp")
        _, token = command.issue("me", Role.OPERATOR, timedelta(1), log, "test")
        gateway = Keyring(database, tmp_path / "keys.stamp")
        command.revoke("me", "test")

        answers, readings, reading = threading.Event(), [], database.reading
        monkeypatch.setattr(database, "reading", lambda: (readings.append(1), answers.wait(), reading())[-1])
        for _ in range(100):
            assert gateway.identify(token, even_if_stale=True).name == "me"
            with pytest.raises(StateUnavailable, match="cannot be read in time"):
                gateway.identify(token)
        assert len(readings) == 1

        answers.set()
        eventually(lambda: not gateway.keys)
        with pytest.raises(BadToken):
            gateway.identify(token, even_if_stale=True)
