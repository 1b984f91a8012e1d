from playwright.sync_api import expect

from rig import eventually, refusal
from rig.page import press


def test_stop_abandons_the_views_that_are_not_being_answered(gateway, browser, agent):
    page, waiting, abandoned = browser.open("/timeline"), [], []
    page.route("**/alerts", lambda route: waiting.append(route))
    page.on("requestfailed", lambda request: abandoned.append(request.url))
    page.get_by_role("link", name="Alerts").click()
    eventually(lambda: page.wait_for_timeout(20) or waiting)

    page.get_by_role("link", name="Stop").click()
    press(page, "Halt")

    expect(page.locator("#status")).to_contain_text("Halt ordered")
    expect(page.locator("#offline")).to_be_hidden()
    assert f"{gateway.operator_url}/alerts" in abandoned
    assert refusal(agent.get("/proxy/mail/messages/1")) == (423, "stopped")
