"""A gateway whose log is quiet holds less and looks less often, and guards as before."""

import pytest

from gateway.diagnosis.provenance.history import History
from gateway.log import read_records
from tests.rig import eventually
from tests.server.test_children import indexers

# Each process of the gateway runs this, and so rests after three seconds. It tells of each rest and load.
HASTY = """
import pathlib, sys
from gateway.base import memory
from gateway.log import activity
from gateway.log.redaction import vendors

def telling(event, work):
    def tell():
        with pathlib.Path(__file__).with_name("serve" if "serve" in sys.argv else "child").open("a") as file:
            print(event, file=file)
        return work()
    return tell

activity.QUIET_SECONDS = 3
memory.trim, vendors._load = telling("rests", memory.trim), telling("loads", vendors._load)
"""
TOKEN = "ghp_" + "R4nd0mT0k3nAbCdEfGhIjKlMnOpQrS3AxCbD"


@pytest.fixture
def resting(own_gateway, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(HASTY)
    gateway = own_gateway(prefix=["env", f"PYTHONPATH={tmp_path}"])
    gateway.home.watch_rules.write_text("with_serve: true")
    agent = gateway.agent()
    agent.post("/v1/events", json={"kind": "output", "text": "a remark"}).raise_for_status()
    eventually(lambda: indexers(gateway.home.root))
    eventually(lambda: (tmp_path / "child").exists() and not indexers(gateway.home.root))
    assert "rests" in (tmp_path / "serve").read_text()
    return gateway, agent


def test_after_a_rest_it_indexes_redacts_and_watches_with_the_rules_that_it_had(resting, tmp_path):
    gateway, agent = resting
    text = f'See {TOKEN}\n<invoke name="Bash">'
    agent.post("/v1/events", json={"kind": "output", "text": text}).raise_for_status()

    assert TOKEN not in str(list(read_records(gateway.home.log)))
    assert (tmp_path / "serve").read_text().count("loads") == 1
    eventually(lambda: gateway.alerts("leaked_tool_syntax"))
    eventually(lambda: History(gateway.home).check("a remark")["coverage"]["lag"]["records"] == 0)
    assert "indexer" not in gateway.output


def test_an_edit_of_the_log_is_noticed_at_rest(resting):
    gateway, _ = resting
    [segment] = gateway.home.log.glob("gateway-*.jsonl")
    with segment.open("r+b") as file:
        file.seek(segment.read_bytes().index(b"a remark"))
        file.write(b"A")

    eventually(lambda: gateway.alerts("log_damaged"))
