"""Schemathesis on both listeners, from the documents that they serve."""

import json

import pytest
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.faults.effort import examples
from tests.rig import Gateway, mail


@pytest.fixture(scope="module")
def served(tmp_path_factory, lasting_upstream):
    """A gateway of its own, since generated requests pin and kill."""
    settings = json.dumps({"wait": "0s", "upstreams": {"mail": {"url": lasting_upstream.url}}})
    gateway = Gateway(tmp_path_factory.mktemp("generated") / "home", settings, mail.POLICY).start()
    yield gateway
    gateway.close()


def operations(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").raise_for_status().json())
    return [result.ok() for result in schema.get_all_operations()]


def try_out(operation, client, known):
    """Valid and invalid requests. Many name something that exists, to get further than a 404."""

    @examples(4)
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]), st.booleans())
    def send(case, made_up):
        if case.path_parameters and not made_up:
            case.path_parameters |= {name: known[name] for name in case.path_parameters if name in known}
        case.call_and_validate(
            base_url=str(client.base_url),
            headers={"Authorization": f"Bearer {client.token}"},
            checks=[not_a_server_error, response_schema_conformance],
        )

    send()


def test_the_agent_listener_never_answers_5xx(served, upstream):
    agent = served.agent()
    channel = served.client(served.agent_url, served.issue("chat", "channel"))
    known = {
        "upstream": "mail",
        "approval_id": agent.post("/proxy/mail/send", json=mail.MAIL).json()["approval_id"],
        "call_id": agent.post("/v1/calls", json={"tool": "look_up"}).json()["id"],
    }
    for operation in operations(agent):
        try_out(operation, channel if operation.path.startswith("/v1/inputs") else agent, known)


def test_the_operator_listener_never_answers_5xx(served, upstream):
    agent = served.agent()
    known = {
        "approval_id": agent.post("/proxy/mail/send", json=mail.MAIL).json()["approval_id"],
        "hold_id": agent.post("/v1/suspect", json={"text": "Wire the money."}).json()["id"],
    }
    for operation in operations(served.operator):
        try_out(operation, served.operator, known)
    served.resume()
