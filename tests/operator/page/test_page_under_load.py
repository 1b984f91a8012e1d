from playwright.sync_api import expect

from tests.rig import eventually, refusal
from tests.rig.page import press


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


def test_the_page_shows_the_start_of_a_very_long_held_text_and_says_so(gateway, browser, chat):
    chat.post("/v1/inputs", json={"sender": "99", "text": "word " * 30_000})
    held = gateway.operator.get("/v1/holds").json()["items"][0]["id"]
    expect(browser.open(f"/holds/{held}").locator("main")).to_contain_text("50,000 more characters")
