"""The warnings that come before a token expires."""

from contextlib import closing
from datetime import timedelta

import pytest
from sqlmodel import update

from gateway.base.role import Role
from gateway.log import Log
from gateway.state.database import Database, open_database
from gateway.state.keys import Keyring
from gateway.state.tables import Key, now
from gateway.state.token_expiry import warn_of_expiry
from tests.rig import eventually
from tests.rig.home import make_home


class Tokens:
    """A keyring, and the alerts that its tokens raise as the days pass."""

    def __init__(self, folder, database, log):
        self.database, self.log = database, log
        self.keyring = Keyring(database, folder / "keys.stamp")
        self.raised = []

    def issue(self, days, name="me"):
        return self.keyring.issue(name, Role.OPERATOR, days and timedelta(days), self.log, "test")

    def report(self, signal, text, about):
        self.raised.append((signal, text))

    def on_day(self, day, keys=None):
        self.raised = []
        self.keyring.reload()
        warn_of_expiry(keys or self.keyring.keys, self.database, self, now() + timedelta(day))
        return self.raised

    def days_of_warning(self, days):
        return [day for day in days if self.on_day(day)]


@pytest.fixture
def tokens(tmp_path):
    home = make_home(tmp_path, "", "version: 1")
    with closing(Database(home.database)) as database, Log(home.log, "command", home.log_key) as log:
        yield Tokens(tmp_path, database, log)


@pytest.mark.parametrize(
    ("lifetime", "warned_on"),
    [(365, [335, 358, 364, 365]), (31, [24, 30, 31]), (7, [6, 7]), (2, []), (1, []), (None, [])],
)
def test_each_warning_comes_once_and_none_in_the_first_half_of_a_life(tokens, lifetime, warned_on):
    tokens.issue(lifetime)
    assert tokens.days_of_warning([*range(40), *range(330, 370)]) == warned_on


def test_after_a_long_downtime_only_the_most_urgent_warning_comes(tokens):
    key, _ = tokens.issue(365)
    ((signal, text),) = tokens.on_day(360)
    assert signal == "token_expiring"
    assert text.startswith(f"The operator token `me` ({key.id}) expires within 7 days.")
    assert text.endswith("`anchorgate token issue me --role operator`.")
    assert tokens.on_day(340) == []  # the clock was set back
    assert [signal for signal, _ in tokens.on_day(366)] == ["token_expired"]


def test_a_token_that_expired_long_ago_raises_nothing(tokens):
    tokens.issue(365)
    assert tokens.on_day(400) == []


def test_a_replica_that_has_not_heard_of_a_warning_does_not_repeat_it(tokens):
    tokens.issue(365)
    before = tokens.keyring.keys
    assert len(tokens.on_day(340)) == 1
    assert tokens.on_day(340, keys=before) == []


def test_a_successor_silences_the_warnings_until_it_is_revoked(tokens):
    tokens.issue(100)
    tokens.issue(365, name="someone-else")
    successor, _ = tokens.issue(365)
    assert tokens.on_day(80) == []
    tokens.keyring.revoke(successor.id, "test")
    assert len(tokens.on_day(80)) == 1


def test_a_gateway_warns_as_it_starts_and_not_again_after_a_restart(own_gateway):
    gateway = own_gateway()

    def age(name):
        gateway.issue(name, "warden")
        with closing(open_database(gateway.home)) as database, database.writing() as session:
            times = {"issued_at": now() - timedelta(360), "expires_at": now() + timedelta(5)}
            session.exec(update(Key).where(Key.name == name).values(**times))
        gateway.restart()
        eventually(lambda: any(name in alert["text"] for alert in gateway.alerts("token_expiring")))

    age("first-host")
    age("second-host")
    assert [alert["count"] for alert in gateway.alerts("token_expiring")] == [1, 1]
