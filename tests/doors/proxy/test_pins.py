"""A pin on the forward proxy, where one call can last for hours."""

import pytest

from tests.rig import eventually
from tests.rig.gateway import read_reply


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


def test_a_pin_that_comes_during_the_look_up_stops_a_plain_request(proxy, agent, site, upstream):
    hangs, asked = proxy.home.root.with_name("resolver-hangs"), len(proxy.looked_up)
    hangs.touch()
    try:
        waiting = proxy.send(agent, f"GET {site}/", "host: site.test")
        eventually(lambda: len(proxy.looked_up) > asked)
        proxy.operator.post(
            "/v1/pins", json={"agent": agent.name, "classes": ["outbound"]}
        ).raise_for_status()
    finally:
        hangs.unlink()
    assert read_reply(waiting) == (403, "pinned") and not upstream.seen
