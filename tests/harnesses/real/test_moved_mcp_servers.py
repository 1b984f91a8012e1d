"""After `connect` has moved a real stdio server, a turn of each real CLI uses it through the gateway."""

import re
from types import SimpleNamespace

import pytest

from gateway.diagnosis.provenance.index.reports import call_key
from tests.harnesses.real.cli_kit import RUN, SETTINGS, add_servers, files_server, served, use
from tests.rig import Gateway
from tests.rig.mcp_programs import UNCONFINED
from tests.rig.model import Model
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

POLICY = "version: 1\nactions: [{id: write, class: irreversible, match: {tool: my-files.write_file}}]\n"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def connected(tmp_path_factory, notes):
    """The gateway and each harness's sandbox, which share the server."""
    with private_network():
        gateway, model = Gateway(tmp_path_factory.mktemp("home"), UNCONFINED, POLICY).start(), Model()
        try:
            boxes = {harness: Sandbox(tmp_path_factory.mktemp(harness), model) for harness in RUN}
            for harness, box in boxes.items():
                add_servers(box, harness, {"my-files": files_server(notes)})
                done = box.anchorgate(gateway, "connect", harness, "--agent", harness, "--workspace", WORK)
                assert done.returncode == 0, done.stderr
            served(gateway, "my-files")
            yield gateway, boxes
        finally:
            model.close()
            gateway.close()


@needs_sandbox
@pytest.mark.parametrize("harness", RUN)
def test_a_guarded_call_costs_one_approval_and_no_refusal_looks_like_a_way_around(connected, notes, harness):
    gateway, boxes = connected
    box, note = boxes[harness], notes / harness
    token = re.search(r"Bearer ([\w.-]+)", (box.home / SETTINGS[harness]).read_text())[1]
    write = use(harness, "my-files", "write_file", path=str(note), content="hello")
    turned_away = use(harness, "my-files", "write_file", path=str(note), content=token)

    def once_approved():
        ids = [gateway.approve(card["id"]) for card in gateway.cards(SimpleNamespace(name=harness))]
        return use(harness, "anchorgate", "approval_status", approval_id="".join(ids))

    box.model.scripts["go"] = [turned_away, write, once_approved, write]
    done = box.run(*RUN[harness], "Please #go")

    outcomes = [each["outcome"] for each in gateway.records(kind="result", agent=harness)]
    assert outcomes == ["token_in_call", "approval_pending", *["completed"] * 4], done.stderr
    assert gateway.records(kind="call", agent=harness)[-1]["grant"] == "ticket"
    assert note.read_text() == "hello"
    assert len(gateway.records(event="requested", agent=harness)) == 1
    assert not gateway.records(signal="ungated_call", agent=harness)


@pytest.mark.parametrize("told", ["mcp__mcp_time__now", "mcp_mcp_time_now"])
def test_a_transcripts_call_is_known_as_the_doors_even_if_the_servers_name_starts_with_mcp(told):
    assert call_key("a", told, {}) == call_key("a", "mcp_time.now", {}) != call_key("a", "time.then", {})
