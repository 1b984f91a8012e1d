import json
import re

import pytest

from tests.rig import refusal


@pytest.fixture
def document(gateway):
    return gateway.operator.get("/openapi.json").raise_for_status().json()


def test_every_described_route_asks_for_the_token_that_it_says(gateway, agent, document):
    nobody, stranger = (gateway.client(gateway.operator_url, token) for token in (None, agent.token))
    assert document["security"] == [{"bearer": []}]
    assert {"/v1/approvals", "/v1/alerts", "/v1/pins", "/v1/kill"} <= set(document["paths"])
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if operation.get("security") == []:
                assert nobody.request(method, path).status_code == 200
                continue
            for client, status in ((nobody, 401), (stranger, 403)):
                assert refusal(client.request(method, path))[0] == status
                assert list(operation["responses"][str(status)]["content"]) == ["application/problem+json"]


def test_failures_are_described_as_the_problems_that_they_are(gateway, document):
    schemas = document["components"]["schemas"]
    assert set(re.findall(r"#/components/schemas/([\w.-]+)", json.dumps(document))) <= set(schemas)
    assert "application/problem+json" in document["paths"]["/v1/pins"]["post"]["responses"]["422"]["content"]
    assert set(schemas["Problem"]["required"]) <= set(gateway.operator.post("/v1/pins", json={}).json())
