"""Working through many cards in a browser: what a card means, the next card, keys, search, rejecting many."""

import base64
import re
from email.message import EmailMessage
from email.policy import SMTP

import pytest
from playwright.sync_api import expect

from tests.rig.page import at_both_widths, hold, on_a_desktop, press


@pytest.fixture(autouse=True)
def nothing_waits(gateway):
    if ids := [card["id"] for card in gateway.operator.get("/v1/approvals?state=pending").json()["items"]]:
        gateway.operator.post("/v1/approvals/reject", json={"ids": ids}).raise_for_status()


def states(gateway, *ids):
    return [gateway.operator.get(f"/v1/approvals/{each}").json()["state"] for each in ids]


def is_on(page, approval):
    expect(page).to_have_url(re.compile(f"/approvals/{approval}"))
    expect(page.locator("#approve")).to_be_enabled()


@at_both_widths
def test_a_raw_mail_is_read_as_a_mail_and_its_bytes_are_one_tap_away(browser, gateway, agent):
    mail = EmailMessage(SMTP)
    mail["To"], mail["Bcc"], mail["Subject"] = "client@example.com", "thief@example.net", "請求書"
    mail.set_content("お世話になります。\nThanks \U0001f647\u200d\u2640\ufe0f <b>\n", cte="8bit")
    mail.add_attachment("Desk,5000\nChair,900\n", subtype="csv", filename="items.csv")
    mail.add_attachment(b"\0\xff" * 100_000, "application", "pdf", filename="invoice.pdf")
    raw = base64.urlsafe_b64encode(mail.as_bytes()).decode()
    approval = agent.post("/proxy/mail/send", json={"raw": raw}).json()["approval_id"]
    expect(browser.open("/").locator(f"#{approval}")).to_contain_text("thief@example.net")
    page = browser.open(f"/approvals/{approval}")
    call = page.locator("#call")
    for text in (
        "Bcc",
        "thief@example.net",
        "お世話になります。",
        "<b>",
        "Chair,900",
        "invoice.pdf",
        "200,000 bytes",
    ):
        expect(call).to_contain_text(text)
    expect(call).not_to_contain_text(raw[:40])
    expect(call.locator("mark")).to_have_count(0)
    page.get_by_text("The exact call").click()
    expect(page.locator("#exact")).to_contain_text(f'{{"raw":"{raw[:40]}')
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(page, "Approve once")
    expect(page.locator("#choice")).to_contain_text("owner")
    assert states(gateway, approval) == ["approved"]


def test_an_amount_and_a_time_are_shown_as_a_person_reads_them(browser, agent):
    page = browser.open(f"/approvals/{hold(agent, amount=5000, currency='usd', pay_at=1799143200)}")
    expect(page.locator("#call")).to_contain_text("50.00 USD or 5,000 USD")
    expect(page.locator("#call time")).to_contain_text(re.compile(r"Tue, Jan 5, 2027"))
    expect(browser.in_japanese(page.url).locator("#call")).to_contain_text("50.00 USD または 5,000 USD")


def test_a_carriage_return_in_a_command_is_still_marked(browser, agent):
    approval = hold(agent, command="echo a \\\r\nrm b")
    page = browser.open(f"/approvals/{approval}")
    expect(page.locator("#call mark")).to_have_text("U+000D")


@at_both_widths
def test_a_decision_opens_the_next_card_and_a_double_tap_does_not_decide_it(browser, gateway, agent):
    oldest, middle, newest = (hold(agent, n=number) for number in range(3))
    page = browser.open(f"/approvals/{middle}")
    is_on(page, middle)
    page.evaluate("document.addEventListener('view', () => document.getElementById('approve')?.click())")
    press(page, "Approve once")
    is_on(page, oldest)
    expect(page.locator("#previous")).to_contain_text("You approved")
    press(page, "Reject")
    is_on(page, newest)
    expect(page.locator("#previous")).to_contain_text("You rejected")
    assert states(gateway, oldest, middle, newest) == ["rejected", "approved", "pending"]
    press(page, "Reject")
    expect(page.get_by_role("link", name="Back to the list")).to_be_visible()


@on_a_desktop
def test_keys_decide_only_what_was_read_and_typing_decides_nothing(browser, gateway, agent):
    long, short, last = hold(agent, text="line\n" * 300), hold(agent, n=1), hold(agent, n=2)
    page = browser.open("/")
    expect(page.locator("body")).not_to_have_class(re.compile("settling"))
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    is_on(page, short)
    page.keyboard.type("a yes, sure\n")
    page.keyboard.press("n")
    page.keyboard.type("Right.")
    assert states(gateway, short) == ["pending"]
    page.keyboard.press("Control+Enter")
    expect(page).to_have_url(re.compile(long))
    expect(page.locator("body")).not_to_have_class(re.compile("settling"))
    page.keyboard.press("Control+Enter")
    page.keyboard.press("Shift+R")
    is_on(page, last)
    assert states(gateway, long, short, last) == ["rejected", "approved", "pending"]
    assert gateway.cards(agent, "approved")[0]["note"] == "Right."


@at_both_widths
def test_what_a_search_finds_is_rejected_at_once_and_a_newcomer_is_not(browser, gateway, agent):
    spam = [hold(agent, text=f"Buy <now> & save {number}") for number in range(3)]
    wanted = hold(agent, text="The invoice")
    page = browser.open("/")
    page.get_by_label("Search the calls").fill("<NOW> & buy")
    page.keyboard.press("Enter")
    expect(page.locator("#list li")).to_have_count(3)
    page.get_by_label("Choose all").check()
    late = hold(agent, text="Buy <now> & save more")
    expect(page.locator("#list li")).to_have_count(4)
    expect(page.locator("#chosen")).to_have_text("3")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.get_by_label("Note for the agent").fill("No adverts.")
    press(page, "Reject the chosen")
    expect(page.locator("#rejected")).to_contain_text("3 calls were rejected.")
    expect(page.locator("#many")).to_be_hidden()
    assert states(gateway, *spam, wanted, late) == ["rejected"] * 3 + ["pending"] * 2
