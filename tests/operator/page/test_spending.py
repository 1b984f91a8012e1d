"""The view of spending on models, with its routes."""

import pytest
from playwright.sync_api import expect

from gateway.state.tables import now
from tests.operator.page.test_accessibility import AXE, findings
from tests.rig import Gateway, eventually
from tests.rig.page import Browser

pytestmark = pytest.mark.skipif(not AXE.exists(), reason="needs axe-core; run .ci/tools")

HOSTILE = "<img src=x onerror=alert(1)>"
SETTINGS = """
upstreams:
  brain:
    model: {url: "%s", budget: {usd: 5, per: month, zone: %s}, prices: {house: {input: 2, output: 10}}}
  spare: {model: {url: "%s"}}
"""


@pytest.fixture
def spent(tmp_path, upstream):
    @upstream.on("/v1/messages")
    def answer(request):
        request.reply({"content": [], "usage": {"input_tokens": 1_000_000, "output_tokens": 10_000}})

    zone = "Etc/GMT-12" if now().hour in (23, 0) else "UTC"  # No month ends during the test.
    gateway = Gateway(tmp_path, SETTINGS % (upstream.url, zone, upstream.url), "version: 1\n").start()
    agent = gateway.agent()
    for name, model in [("brain", "house"), ("brain", "house"), ("spare", HOSTILE)]:
        body = {"model": model, "max_tokens": 5, "messages": [{"role": "user", "content": "Hello."}]}
        assert agent.post(f"/model/{name}/v1/messages", json=body).status_code == 200
    eventually(lambda: gateway.alerts("budget_warning"))
    yield gateway
    gateway.close()


def test_the_operator_sees_who_spent_what_and_can_correct_a_count(spent, chromium):
    hours = spent.operator.get("/v1/spending").json()["items"]
    assert {each["usd"] is None for each in hours if each["upstream"] == "spare"} == {True}
    assert sum(each["tokens"] for each in hours) == 3_030_000

    browser = Browser(chromium, spent.operator_url)
    browser.sign_in(spent.operator.token)
    for path in ("/spending", "/spending?by=day"):
        page = browser.open(path)
        expect(page.locator("#spending-brain")).to_contain_text("$4.20 of $5.00 used this month, $0.80 left.")
        expect(page.locator("#spending-spare")).to_contain_text(HOSTILE)
        expect(page.locator("#spending-spare")).to_contain_text("price unknown · 1,010,000 tokens")
        assert not findings(page)

    assert spent.command("budgets", "set", "brain:usd", "5", token=spent.operator.token).returncode == 0
    expect(browser.open("/spending").locator("#spending-brain")).to_contain_text("The budget is used up")
    browser.context.close()
