import sys
from contextlib import closing

import pytest

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.database import Database, StateUnavailable
from gateway.state.settings import database_addresses, load_settings
from tests.rig import Gateway, anchorgate, eventually, mail, postgres, refusal
from tests.rig.postgres import needs_postgres
from tests.server.replicas.replicas_kit import read, send, sent, start_all


def home_with(folder, settings):
    folder.mkdir(exist_ok=True)
    (folder / "gateway.yaml").write_text(settings)
    return Home(folder)


@needs_postgres
def test_replicas_that_start_together_migrate_once_and_print_one_pair_of_tokens(tmp_path):
    url, gateways = postgres.cluster().fresh(), []
    for name in "ab":
        home = home_with(tmp_path / name, f'database: "${{DATABASE}}"\nreplica: {name}')
        home.watch_rules.write_text("with_serve: false")
        gateways.append(Gateway(home.root, env={"DATABASE": url}))
    with closing(gateways[0]), closing(gateways[1]):
        start_all(*gateways)
        assert sorted("Operator token" in gateway.output for gateway in gateways) == [False, True]
        assert postgres.sql(url, "select name from keys order by name") == [("agent",), ("operator",)]
        assert gateways[0].stop() == 0
        assert postgres.sql(url, "select name from replicas") == [("b",)]


@needs_postgres
def test_a_home_takes_its_state_along_to_an_empty_database(own_gateway, upstream):
    gateway = own_gateway()
    agent, stopped = gateway.agent(), gateway.agent()
    gateway.approve(send(agent))
    assert all(send(agent, to="me@example.com").is_success for _ in range(2))
    gateway.kill(2, agent=stopped.name)
    gateway.stop()

    url = postgres.cluster().fresh()
    gateway.home.settings.write_text(mail.settings(upstream, f'wait: 0s\ndatabase: "{url}"'))
    gateway.start()
    assert [send(agent).status_code for _ in range(2)] == [200, 428]
    assert [send(agent, to="me@example.com").status_code for _ in range(2)] == [200, 403]
    assert (len(sent(upstream)), refusal(read(stopped))) == (4, (423, "stopped"))
    assert eventually(lambda: postgres.sql(url, "select terms from kill_order"))[0][0]["agents"] == {
        stopped.name: 2
    }
    assert not gateway.home.database.exists()

    gateway.stop()
    gateway.home.database.with_name("state.db.moved").rename(gateway.home.database)
    gateway.start()
    assert eventually(lambda: gateway.alerts("state_left_behind"))
    assert send(agent).status_code == 428  # the file still holds it as approved


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("mysql://gate:hunter2hunter2@db/gate", "starts with postgresql://"),
        ("postgresql://gate:hunter2@hunter2@db/gate", "write @ as %40"),
        ("postgresql://gate:hunter2/hunter2@db/gate", "write @ as %40"),
        ("postgresql://gate:hunter2%hunter2@db/gate", "write @ as %40"),
    ],
)
def test_a_bad_url_is_explained_without_being_repeated(tmp_path, url, complaint):
    with pytest.raises(DocumentError, match=complaint) as raised:
        load_settings(home_with(tmp_path, f'database: "{url}"'))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        ("postgresql://gate:a?b,c@db/gate?sslmode=require", [("db", 5432)]),
        ("postgresql://one:6432,[::1],two:1/gate", [("one", 6432), ("::1", 5432), ("two", 1)]),
        ("postgresql:///gate?host=one,two&port=7", [("one", 7), ("two", 7)]),
        ("postgresql://db?hostaddr=10.0.0.5", [("db", 5432), ("10.0.0.5", 5432)]),
        ("postgresql://%2Frun%2Fpostgresql/gate", []),
    ],
)
def test_the_built_in_rules_are_told_every_address_in_the_url(url, addresses):
    assert list(database_addresses(url)) == addresses


@needs_postgres
def test_a_database_that_cannot_be_reached_is_named_without_its_password(tmp_path, dead_port):
    home_with(tmp_path, f'database: "postgresql://gate:hunter2hunter2@127.0.0.1:{dead_port}/gate"')
    done = anchorgate("token", "list", "--home", tmp_path)
    assert (done.returncode, done.stderr.split(" ")[0]) == (1, f"postgresql://127.0.0.1:{dead_port}/gate:")
    assert "hunter2" not in done.stderr


def test_a_missing_driver_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "gateway.base.postgres", raising=False)
    monkeypatch.delattr("gateway.base.postgres", raising=False)
    with pytest.raises(StateUnavailable, match=r"anchorgate\[postgres\]"):
        Database("postgresql://127.0.0.1/gate")
