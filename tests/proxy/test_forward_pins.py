"""A pin on the forward proxy, where one call can last for hours."""

import pytest

from rig.gateway import read_reply


def test_a_pin_beats_a_running_commands_cover_and_cuts_only_the_tunnels_that_it_covers(proxy, agent, host):
    def open_tunnel(who):
        call = {"tool": "Bash", "args": {"command": f"curl https://held.test:{host.port}/"}}
        proxy.approve(who.post("/v1/calls", json=call))
        who.post("/v1/calls", json=call).raise_for_status()
        return proxy.tunnel(who, f"held.test:{host.port}")

    with open_tunnel(agent) as cut, host.accept(), open_tunnel(proxy.agent()) as spared, host.accept() as far:
        pin = {"agent": agent.name, "classes": ["outbound"]}
        proxy.operator.post("/v1/pins", json=pin).raise_for_status()
        with pytest.raises(ConnectionResetError):
            cut.recv(1)
        spared.sendall(b"x")
        assert far.recv(1) == b"x"
    assert read_reply(proxy.send(agent, f"CONNECT held.test:{host.port}")) == (403, "pinned")
