"""A gateway whose log is quiet holds less and looks less often, and guards as before."""

from gateway.diagnosis.provenance.history import History
from gateway.log import read_records
from tests.rig import eventually
from tests.server.test_children import indexers

# Each process of the gateway runs this, and so rests after three seconds. The serving one tells when it has.
HASTY = """
import pathlib, sys
from gateway.log import activity
from gateway.log.redaction import vendors

activity.QUIET_SECONDS = 3
if "serve" in sys.argv:
    def unload(unload=vendors.unload):
        if vendors._loaded:
            unload()
            pathlib.Path(__file__).with_name("rested").write_text(str(vendors._loaded))
    vendors.unload = unload
"""
TOKEN = "ghp_" + "R4nd0mT0k3nAbCdEfGhIjKlMnOpQrS3AxCbD"


def test_after_a_rest_it_indexes_redacts_and_watches_again(own_gateway, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(HASTY)
    gateway = own_gateway(prefix=["env", f"PYTHONPATH={tmp_path}"])
    gateway.home.watch_rules.write_text("with_serve: true")
    agent = gateway.agent()
    agent.post("/v1/events", json={"kind": "output", "text": "a remark"}).raise_for_status()
    eventually(lambda: indexers(gateway.home.root) and (gateway.home.watch / "state.json").exists())
    eventually(lambda: (tmp_path / "rested").exists() and not indexers(gateway.home.root))
    assert (tmp_path / "rested").read_text() == "None"

    text = f'See {TOKEN}\n<invoke name="Bash">'
    agent.post("/v1/events", json={"kind": "output", "text": text}).raise_for_status()

    assert TOKEN not in str(list(read_records(gateway.home.log)))
    eventually(lambda: "leaked_tool_syntax" in gateway.operator.get("/v1/alerts").text)
    eventually(lambda: History(gateway.home).check("a remark")["coverage"]["lag"]["records"] == 0)
    assert "indexer" not in gateway.output
