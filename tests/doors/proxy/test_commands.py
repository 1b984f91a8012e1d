"""One action costs one approval: an approved command reaches the hosts that its card named."""

import pytest

from tests.rig.gateway import read_reply


@pytest.fixture
def running(proxy, agent, host, upstream):
    """The id of an approved command that has not yet reported its result."""
    command = f"curl http://held.test:{upstream.server_port}/ " + " ".join(
        f"https://{name}.test:{host.port}/" for name in ("held", "never", "public")
    )
    call = {"tool": "Bash", "args": {"command": command}}
    approval = proxy.approve(agent.post("/v1/calls", json=call))
    return agent.post("/v1/calls", json=call).raise_for_status().json()["id"], approval


def test_a_command_opens_tunnels_to_its_hosts_while_it_runs(proxy, agent, running, host, upstream):
    call_id, approval = running
    with proxy.tunnel(agent, f"held.test:{host.port}"), proxy.tunnel(agent, f"HELD.test.:{host.port}"):
        assert proxy.browser(agent).get(f"http://held.test:{upstream.server_port}/").status_code == 200
    assert len(proxy.records(door="proxy", covered_by=approval)) == 3 and not proxy.cards(agent)
    agent.post(f"/v1/calls/{call_id}/result", json={"text": "done"}).raise_for_status()
    assert read_reply(proxy.send(agent, f"CONNECT held.test:{host.port}")) == (428, "approval_pending")


def test_it_covers_no_other_host_or_agent_and_lifts_no_refusal(proxy, agent, running, host):
    tries = [(agent, "other"), (proxy.agent(), "held"), (agent, "never"), (agent, "public")]
    statuses = [read_reply(proxy.send(who, f"CONNECT {name}.test:{host.port}"))[0] for who, name in tries]
    assert statuses == [428, 428, 403, 403] and not host.was_dialled
