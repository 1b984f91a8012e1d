"""Every home that a release has made opens whole. Mend the code or add a migration; never remake a home."""

import gzip
import json
import shutil
from contextlib import closing

import pytest

from gateway.base.home import Home
from gateway.client import Client, Refused
from tests import ROOT
from tests.rig import Gateway, postgres, refusal
from tests.rig.postgres import needs_postgres
from tests.state.operations_kit import command

RELEASES = ROOT / "tests/fixtures/homes"


@pytest.fixture(scope="module", params=sorted(path.parent.name for path in RELEASES.glob("*/facts.json")))
def release(request):
    return RELEASES / request.param


@pytest.fixture(scope="module")
def facts(release):
    facts = json.loads((release / "facts.json").read_text())
    return facts | {"tokens": {name: ".".join(parts) for name, parts in facts["token_parts"].items()}}


def loaded(release):
    url = postgres.cluster().fresh()
    postgres.sql(url, gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
    return url


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def old(request, release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old") / "home"
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "sqlite":
            shutil.copytree(release / "home", folder)
        else:
            patch.setenv("DATABASE_URL", loaded(release))
            shutil.unpack_archive(release / "replica.zip", folder)
        with closing(Gateway(folder)) as old:
            yield old.start()


@pytest.fixture(scope="module")
def operator(old, facts):
    return old.client(old.operator_url, facts["tokens"]["keeper"])


def test_its_state_is_all_there_and_still_holds(old, operator, facts):
    for what, field in (("approvals", "state"), ("holds", "state"), ("alerts", "state"), ("pins", "note")):
        listed = {item["id"]: item[field] for item in operator.get(f"/v1/{what}").json()["items"]}
        assert facts[what] and facts[what].items() <= listed.items()
    assert len(set(facts["approvals"].values())) == 6
    pending = operator.get("/v1/approvals?state=pending").json()["items"][0]["id"]
    assert operator.get(f"/v1/approvals/{pending}").json()["call"]["args"] == {"to": "pending"}
    assert operator.get("/v1/kill").json()["agents"] == {"stopped": 2}

    agent, stopped, chat = (
        old.client(old.agent_url, facts["tokens"][name]) for name in ("secretary", "stopped", "chat")
    )

    def post(client, to):
        return client.post("/v1/calls", json={"tool": "post", "args": {"to": to, "text": "請求書"}})

    assert [post(agent, "approved").status_code for _ in range(2)] == [200, 428]
    assert refusal(post(agent, "spent")) == (428, "approval_pending")
    assert refusal(post(agent, "rejected")) == (403, "rejected")
    assert refusal(post(stopped, "me")) == (423, "stopped")
    assert refusal(agent.post("/v1/calls", json={"tool": "refund"})) == (403, "pinned")
    assert refusal(agent.post("/v1/calls", json={"tool": "wipe"})) == (403, "denied")
    assert [each["text"] for each in chat.get("/v1/inputs/released").json()["items"]] == [
        "A text to release."
    ]
    assert "Please send the invoice." in agent.post("/v1/reground", json={}).json()["text"]
    assert old.client(old.operator_url, facts["tokens"]["prometheus"]).get("/metrics").status_code == 200


def test_its_log_verifies_goes_on_and_can_be_searched(old, operator, facts, tmp_path):
    (held := tmp_path / "held.json").write_text(json.dumps(facts["checkpoints"]))
    verified = command(
        old.home, "log", "verify", "--json", "--checkpoint", held, "--archive", old.home.archive
    )
    assert json.loads(verified.stdout)["problems"] == []

    watched = json.loads(old.command("watch", "--once", "--json").stdout)
    exported = command(old.home, "log", "export")
    assert exported.exit_code == 0 and len(exported.stdout.splitlines()) > facts["records"]
    assert "These words are archived." in exported.stdout and "These words are in a blob." in exported.stdout
    assert operator.post("/v1/check", json={"phrase": "send the invoice"}).json()["counts"]["operator"] == 1
    assert "log_damaged" not in [alert["signal"] for alert in watched["alerts"]]
    assert watched["records"] <= len(exported.stdout.splitlines()) - facts["records"]


def test_a_client_with_an_old_token_works_and_learns_the_key(old, facts):
    client = Client(old.agent_url, facts["tokens"]["secretary"])
    for _ in range(2):
        with pytest.raises(Refused) as refused:
            client.guard(lambda: None, tool="wipe")()
        assert refused.value.code == "denied"
    assert client._flows.link._key


@needs_postgres
def test_its_backup_is_restored(release, tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", loaded(release))
    done = command(Home(tmp_path), "restore", release / "replica.zip", "--keep-token", "keeper", "--json")
    assert json.loads(done.stdout).items() >= {"approvals_voided": 2, "holds_held_again": 1}.items()
    assert json.loads(command(Home(tmp_path), "log", "verify", "--json").stdout)["problems"] == []
