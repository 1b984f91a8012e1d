"""The kill switch's view says how much a stopped agent sent that was not stored."""

from playwright.sync_api import expect


def test_the_count_shows_until_the_resume(gateway, browser):
    agent = gateway.agent()
    gateway.kill(3, agent=agent.name)
    for _ in range(3):
        agent.post("/v1/calls", json={"tool": "post", "args": {"text": "word " * 60_000}})
    notice = browser.open("/kill").locator("[data-counted]")
    expect(notice).to_have_text(f"{agent.name} Sent while stopped, and counted but not stored: 3")
    gateway.resume()
    expect(notice).to_have_count(0)
