import json
import re

import pytest

from tests.rig import refusal


@pytest.fixture
def document(agent):
    return agent.get("/openapi.json").raise_for_status().json()


def test_the_document_needs_a_token_and_names_none_of_the_operators_powers(gateway, document):
    assert refusal(gateway.client(gateway.agent_url, None).get("/openapi.json"))[0] == 401
    assert {"/proxy/{upstream}/{path}", "/v1/calls", "/v1/approvals/{approval_id}"} <= set(document["paths"])
    assert not re.search(r"kill|resume|/approve", json.dumps(document))
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(document))) <= set(
        document["components"]["schemas"]
    )


def test_a_route_that_checks_a_body_describes_it(gateway, agent, document):
    channel = gateway.client(gateway.agent_url, gateway.issue("described", "channel"))
    posts = {path: methods["post"] for path, methods in document["paths"].items() if "post" in methods}
    for path, operation in posts.items():
        client = channel if "`channel`" in operation["description"] else agent
        status = client.post(re.sub(r"{\w+}", "x", path), json={"no such key": 1}).status_code
        assert status not in (403, 405), path
        assert status != 422 or "requestBody" in operation, path
        assert operation["summary"], path
