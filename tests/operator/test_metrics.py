import re
import sqlite3
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from tests import ROOT
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        (sample.name.removeprefix("anchorgate_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_calls_are_counted_and_no_agent_can_add_a_series(gateway, agent):
    before = scrape(gateway.operator)
    agent.get("/proxy/mail/messages")
    agent.post("/proxy/mail/send", json=MAIL)
    agent.post("/v1/calls", json={"tool": "look_up"})
    agent.post("/v1/calls", json={"tool": "made-up", "session": "made-up"})
    agent.post("/v1/calls", content=b"{")
    gateway.kill(1, agent=agent.name)
    after = scrape(gateway.operator)

    assert {key for key in after.keys() ^ before.keys() if not key[0].startswith("index")} == set()
    counted = {key: after[key] - before[key] for key in after if key[0].endswith(("s_total", "_count"))}
    assert {key: more for key, more in counted.items() if more and not key[0].startswith("process")} == {
        ("calls_total", "http", "allow"): 1,
        ("calls_total", "http", "approve"): 1,
        ("calls_total", "api", "allow"): 1,
        ("calls_total", "api", "deny"): 1,
        ("call_outcomes_total", "http", "completed"): 1,
        ("call_outcomes_total", "http", "approval_pending"): 1,
        ("call_outcomes_total", "api", "let_through"): 1,
        ("call_outcomes_total", "api", "denied"): 1,
        ("call_outcomes_total", "api", "malformed"): 1,
        ("judging_seconds_count", "http"): 2,
        ("judging_seconds_count", "api"): 2,
        ("allowed_call_seconds_count", "http"): 1,
        ("allowed_call_seconds_count", "api"): 1,
    }
    assert after["approvals_pending",] >= 1 and after["approvals_oldest_seconds",] > 0
    assert (after["kill_stage", "all"], after["kill_stage", "named"]) == (0, 1)


def test_the_manual_names_exactly_the_metrics_that_there_are(gateway):
    manual = (ROOT / "docs" / "operations.md").read_text()
    served = eventually(lambda: "index_lag" in (text := gateway.operator.get("/metrics").text) and text)
    assert set(re.findall(r"anchorgate_\w+", manual)) == set(re.findall(r"TYPE (anchorgate_\w+)", served))


def test_a_scrapers_token_can_do_nothing_else_and_works_with_the_database_broken(own_gateway):
    gateway = own_gateway()
    token = gateway.issue("prometheus", "metrics")
    scraper = gateway.client(gateway.operator_url, token)
    assert scrape(scraper)["ready", "log"] == 1
    assert refusal(scraper.get("/v1/approvals")) == refusal(scraper.post("/v1/resume")) == (403, "forbidden")
    assert gateway.client(gateway.agent_url, token).get("/proxy/mail/messages").status_code == 403

    with closing(sqlite3.connect(gateway.home.database)) as database:
        for table in ("keys", "holds", "limit_uses"):
            database.execute(f"drop table {table}")
    gateway.home.keys_stamp.touch()
    eventually(lambda: scrape(scraper)["ready", "database"] == 0)
    assert ("approvals_pending",) not in scrape(scraper)
