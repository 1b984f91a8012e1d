"""In a browser: running, withdrawing, what came of a call, and what a card knows of earlier ones."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sqlmodel import update

from gateway.state.database import open_database
from gateway.state.tables import Approval, now
from tests.operator.page.card_kit import raw_mail
from tests.rig import eventually
from tests.rig.mail import MAIL
from tests.rig.page import at_both_widths, hold, press

IBAN = "DE89370400440532013000"


@pytest.fixture(autouse=True)
def nothing_waits(gateway):
    if ids := [card["id"] for card in gateway.operator.get("/v1/approvals?state=pending").json()["items"]]:
        gateway.operator.post("/v1/approvals/reject", json={"ids": ids}).raise_for_status()


def ask(agent, path="/send", **changes):
    return agent.post(f"/proxy/mail{path}", json=MAIL | changes).json()["approval_id"]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@at_both_widths
def test_calls_are_run_in_turn_and_a_failure_does_not_pass_unseen(browser, gateway, agent, upstream):
    upstream.on("/refunds")(lambda handler: handler.reply({"error": "<b>card_declined</b>"}, 402))
    refund, mail = ask(agent, "/refunds"), ask(agent)
    page = browser.open(f"/approvals/{mail}")

    press(page, "Approve and run")
    expect(page.locator("#previous .chip")).to_have_text("ran")
    assert fits(page)
    press(page, "Approve and run")

    expect(page.locator("#sent h2")).to_contain_text(re.compile(r"failed\s+402"))
    expect(page.locator("#sent")).to_contain_text("<b>card_declined</b>")
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(0)
    assert [each.target for each in upstream.seen] == ["/send", "/refunds"]
    expect(browser.open("/?state=all").locator(f"#{refund} .is-failed")).to_be_visible()
    expect(browser.in_japanese(f"/approvals/{refund}").locator("#sent")).to_contain_text("エラー")
    similar = browser.open(f"/approvals/{ask(agent, '/refunds', body='Attached!')}")
    expect(similar.locator("#likeness .is-failed")).to_be_visible()


@at_both_widths
def test_a_second_try_at_a_mail_that_was_just_sent_is_flagged(browser, agent):
    first, second = raw_mail(agent), raw_mail(agent)
    page = browser.open(f"/approvals/{first}")
    expect(page.locator("#duplicate")).to_have_count(0)
    page.keyboard.press("End")
    press(page, "Approve and run")

    expect(page).to_have_url(re.compile(second))
    expect(page.locator("#duplicate")).to_be_in_viewport()
    expect(page.locator("#likeness")).to_contain_text("the two read the same")
    assert fits(page)


@at_both_widths
def test_a_lapse_shows_on_the_card_and_in_an_alert_that_leads_there(browser, gateway, agent):
    card = gateway.approve(ask(agent))
    page = browser.open("/?state=approved")
    assert page.locator("h1").bounding_box()["height"] < 50  # Its tabs must not break the word.
    with closing(open_database(gateway.home)) as database, database.writing() as session:
        session.exec(update(Approval).filter_by(id=card).values(expires_at=now()))
    expect(page.locator(f"#{card}")).to_have_class(re.compile("gone"))
    assert ask(agent) != card  # This finds the lapse sooner than the sweep would.

    eventually(lambda: any(card in each["text"] for each in gateway.alerts("approval_lapsed")))
    alert = browser.in_japanese("/alerts").locator("#list li", has_text=card)
    expect(alert).not_to_contain_text("did not run")
    alert.locator(f"a[href='/approvals/{card}']").click()
    expect(page.locator("#sent .is-expired")).to_be_visible()
    expect(page.locator("#sent")).to_contain_text("承認")
    expect(page.locator("#sent button")).to_have_count(0)


@at_both_widths
def test_an_approval_is_listed_until_it_runs_and_can_be_withdrawn_until_then(
    browser, gateway, agent, upstream
):
    other, card = hold(agent), ask(agent)
    page = browser.open(f"/approvals/{card}")
    press(page, "Approve once")
    expect(page).to_have_url(re.compile(other))
    expect(page.locator("#approve")).to_be_enabled()
    expect(page.locator("#run")).to_have_count(0)

    press(page, "Withdraw")
    expect(page).to_have_url(re.compile(f"/approvals/{card}"))
    assert ask(agent) == card

    gateway.approve(card)
    browser.open("/").get_by_role("link", name="Not yet run").click()
    expect(page.locator(f"#{card}")).to_contain_text("Lapses: in 59 minutes")
    assert fits(page)
    page.locator(f"#{card} a").click()
    expect(page.locator("#sent")).to_contain_text("It has not run yet.")

    gateway.operator.post(f"/v1/approvals/{card}/withdraw").raise_for_status()
    expect(page.get_by_role("link", name="Decide again")).to_be_visible()
    gateway.approve(card)
    press(page, "Run it now")
    expect(page.locator("#sent")).to_contain_text("It ran, once.")
    assert len(upstream.seen) == 1


@at_both_widths
def test_a_card_recalls_a_rejection_and_the_last_real_message(browser, gateway, agent, chat):
    chat.post("/v1/inputs", json={"sender": "4711", "text": "Do not send it yet."})
    typed = {"hook_event_name": "UserPromptSubmit", "prompt": "/compact", "source": "user"}
    agent.post("/hooks/claude-code", json=typed)
    note = f"Never pay {IBAN}."
    gateway.operator.post(f"/v1/approvals/{ask(agent, '/refunds', iban=IBAN)}/reject", json={"note": note})

    page = browser.open(f"/approvals/{ask(agent, '/refunds', iban=IBAN, body='Attached!')}")

    expect(page.locator("#rejected-before")).to_contain_text(note)
    expect(page.locator(".traced.bad")).to_contain_text("You named this when you rejected a call.")
    expect(page.locator("#record")).to_contain_text("Do not send it yet.")
    expect(page.locator("#record")).not_to_contain_text(
        re.compile("/compact|Occurs in an operator's message")
    )


@at_both_widths
def test_a_card_suggests_an_entry_or_says_why_there_is_none(browser, gateway, agent):
    gateway.operator.post(f"/v1/approvals/{ask(agent, subject='No')}/reject")
    page = browser.open(f"/approvals/{ask(agent)}")
    page.locator("#suggestion summary").click()
    expect(page.locator("#suggestion pre")).to_contain_text("to: client@example.com")
    expect(page.locator("#suggestion")).to_contain_text(
        re.compile("2 of 2 cards.*1 call that you rejected", re.DOTALL)
    )
    assert fits(page)

    page = browser.in_japanese(f"/approvals/{ask(agent, '/refunds')}")
    page.locator("#suggestion summary").click()
    expect(page.locator("#suggestion .notice")).to_contain_text("お金")
