from gateway.client import Client


def test_each_replica_proves_itself_to_the_same_token(pair):
    agent = pair[0].agent()
    assert [Client(replica.agent_url, agent.token).take_released() for replica in pair] == [[], []]
