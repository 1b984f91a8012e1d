"""The role `stop` can raise the kill stage and read it, and nothing else."""

import json
import re

import pytest

from tests.rig import eventually


@pytest.fixture
def phone(gateway):
    return gateway.client(gateway.operator_url, gateway.issue("phone", "stop", lifetime=None))


def test_it_has_no_expiry_unless_it_is_given_one(gateway):
    def issued(*words):
        return json.loads(gateway.command("token", "issue", *words, "--json").stdout)

    lasting = issued("cron", "--role", "stop")
    assert lasting["expires_at"] is None
    assert gateway.client(gateway.operator_url, lasting["token"]).get("/v1/kill").status_code == 200
    assert re.search(r"cron\W+stop\W+never", gateway.command("token", "list").stdout)
    assert issued("cron", "--role", "stop", "--expires", "90d")["expires_at"]
    assert issued("scraper", "--role", "metrics")["expires_at"]


def test_it_raises_the_stage_and_cannot_lower_it(gateway, agent, phone):
    assert phone.post("/v1/kill", json={"stage": 3, "agent": agent.name}).json()["stage"] == 3
    assert phone.post("/v1/kill", json={"stage": 1, "agent": agent.name}).json()["stage"] == 3
    assert phone.post("/v1/kill", json={"stage": 0, "agent": agent.name}).status_code == 422
    assert phone.post("/v1/resume", json={"agent": agent.name}).status_code == 403
    assert phone.get("/v1/kill", params={"agent": agent.name}).json()["stage"] == 3
    eventually(lambda: len(gateway.records(event="kill", agent=agent.name, by="phone")) == 2)


def test_every_other_route_and_the_page_refuse_it(gateway, phone):
    paths = gateway.operator.get("/openapi.json").json()["paths"]
    answers = {
        (method, path): phone.request(method, re.sub(r"{\w+}", "x", path)).status_code
        for path, methods in paths.items()
        for method in methods
        if path not in ("/v1/kill", "/healthz")
    }
    assert set(answers.values()) == {403}, answers
    assert gateway.client(gateway.agent_url, phone.token).post("/v1/events", json={}).status_code == 403
    browser = {"origin": gateway.operator_url, "hx-request": "true"}
    signed_in = gateway.client(gateway.operator_url, None).post(
        "/sign-in", data={"token": phone.token}, headers=browser
    )
    assert signed_in.status_code == 403
    assert "operator" in signed_in.text


def test_it_reads_how_each_step_went_but_no_path_and_no_other_name(gateway, agent, phone):
    gateway.issue("secret-host", "warden")
    ordered = phone.post("/v1/kill", json={"stage": 1})
    assert {"name": "latch", "state": "verified"}.items() <= ordered.json()["steps"][0].items()
    mistyped = phone.get("/v1/kill", params={"agent": "nobody"})
    for reply in (ordered, phone.get("/v1/kill"), mistyped):
        for private in (str(gateway.home.root), "secret-host", agent.name):
            assert private not in reply.text
    assert gateway.command("token", "revoke", "secret-host").returncode == 0


def test_the_command_stops_with_it(gateway, phone):
    assert "Only an operator's" in gateway.command("kill", "--dry-run", token=phone.token).stderr
    assert gateway.command("kill", "--stage", "2", token=phone.token).returncode == 0
    assert gateway.command("resume", token=phone.token).returncode == 1
    assert gateway.operator.get("/v1/kill").json()["stage"] == 2
