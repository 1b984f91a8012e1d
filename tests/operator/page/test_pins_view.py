"""Setting and lifting pins in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.mail import MAIL
from tests.rig.page import at_both_widths, press


@pytest.fixture(autouse=True)
def no_pins_afterwards(gateway):
    yield
    for pin in pins(gateway):
        gateway.operator.delete(f"/v1/pins/{pin['id']}")


def pins(gateway):
    return gateway.operator.get("/v1/pins").json()["items"]


def write_to_the_operator(agent):
    return agent.post("/proxy/mail/send", json=MAIL | {"to": "me@example.com"}).status_code


@at_both_widths
def test_no_outbound_warns_that_it_blocks_messages_to_the_operator_and_can_spare_them(browser, agent):
    page = browser.open("/")
    page.get_by_role("link", name="Pins").click()
    expect(page.locator("#pin-warning")).to_contain_text("also block the agent's messages to you")
    expect(page.locator("#pin-warning")).to_be_in_viewport()
    press(page, "No outbound")
    expect(page.locator("#list")).to_contain_text(re.compile("08:00.*Also blocks.*mail-to-me", re.S))
    assert write_to_the_operator(agent) == 403
    press(page, "Lift")
    expect(page.locator("#list li")).to_have_class(re.compile("gone"))

    page.get_by_label("Keep open: mail-to-me").check()
    press(page, "No outbound")
    expect(page.locator("#list li:not(.gone)")).to_contain_text("Still open: mail-to-me")
    assert write_to_the_operator(agent) == 200


@at_both_widths
def test_a_double_tap_makes_one_pin_on_a_slow_network_and_on_a_fast_one(gateway, traveller, network):
    page = traveller.open("/pins")
    page.get_by_label("For how long").select_option("1h")
    slow = network.delay("POST /pins")
    page.get_by_role("button", name="No billing").dblclick()
    slow.wait()
    slow.end()
    expect(page.locator("#list li")).to_have_count(1)
    with page.expect_response(lambda response: response.request.method == "POST"):
        press(page, "No billing")
    assert (len(slow.caught), len(pins(gateway))) == (1, 1)


@at_both_widths
def test_an_error_is_a_sentence_beside_the_form_in_both_languages(gateway, browser):
    page = browser.open("/pins")
    expect(page.locator("#tools option", has_text="look_up")).to_be_attached()
    for typed, said in [("mial", "did you mean `mail`?"), ("my mail", "Give one name, such as `mail`")]:
        page.locator("[name=tool]").fill(typed)
        press(page, "Read only")
        expect(page.get_by_role("alert")).to_contain_text(said)
        expect(page.get_by_role("alert")).to_be_in_viewport()

    page = browser.in_japanese("/pins")
    page.locator("[name=tool]").fill("mail, chat")
    page.locator("[value=billing]").click()
    expect(page.get_by_role("alert")).to_contain_text("ツール名として使えません")
    page.locator("[name=tool]").fill("\uff4dail\u3000")
    page.locator("[value=billing]").click()
    expect(page.locator("#list li")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert pins(gateway)[0]["tool"] == "mail"
