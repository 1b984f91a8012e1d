"""The key by which agents know their gateway, in a home from release 0.1."""

import pytest

from gateway.client import Client, Refused
from tests.state.test_released_homes import facts, old, release  # noqa: F401


def test_a_client_with_an_old_token_works_and_learns_the_key(old, facts):  # noqa: F811
    client = Client(old.agent_url, facts["tokens"]["secretary"])
    for _ in range(2):
        with pytest.raises(Refused) as refused:
            client.guard(lambda: None, tool="wipe")()
        assert refused.value.code == "denied"
    assert client._flows.link._key
