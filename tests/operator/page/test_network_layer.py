"""What every view does when a press or a question goes unanswered, and how lists stay true."""

import re

from playwright.sync_api import expect

from tests.rig.page import at_both_widths, hold, press


def failures(page):
    return page.locator("#notices [data-state=unconfirmed]")


@at_both_widths
def test_a_decision_that_did_not_arrive_leaves_an_error_until_it_is_made(gateway, traveller, network, agent):
    approval = hold(agent, text="hello")
    page = traveller.open(f"/approvals/{approval}")
    broken = network.fail("POST /approvals", 0)
    page.get_by_label("Note for the agent").fill("Not today.")
    press(page, "Reject")
    expect(failures(page)).to_contain_text("Not confirmed: Reject · post")
    expect(page.get_by_label("Note for the agent")).to_have_value("Not today.")

    page.get_by_role("link", name="Anchorgate").click()
    expect(page.locator(f"#{approval}")).to_be_visible()
    with page.expect_response("**/pulse"):  # The gateway's answers to other things do not clear it.
        page.reload()
    failures(page).get_by_role("link", name="Open").click()
    expect(page.locator("#call")).to_be_visible()
    expect(failures(page)).to_be_in_viewport()
    assert [card["id"] for card in gateway.cards(agent)] == [approval]

    broken.end()
    press(page, "Approve once")
    expect(page.locator("#notices li")).to_have_count(0)
    assert gateway.cards(agent, "approved")


def test_an_error_ends_when_the_card_shows_that_the_decision_did_arrive(traveller, network, agent):
    page = traveller.open(f"/approvals/{hold(agent, text='hello')}")
    network.fail("POST /approvals", 502, on_the_way_back=True)
    blind = network.fail("GET /approvals")
    press(page, "Reject")
    expect(failures(page)).to_contain_text("It may or may not have taken effect.")
    blind.end()
    expect(page.locator("#choice")).to_contain_text("rejected")
    expect(failures(page)).to_have_count(0)


def test_a_press_that_was_carried_out_is_not_reported_as_failed_when_the_next_view_fails(
    gateway, browser, agent
):
    page = browser.open(f"/approvals/{hold(agent, text='hello')}")

    def lead_astray(route):
        answer = route.fetch(max_redirects=0)
        route.fulfill(status=303, headers=answer.headers | {"location": "/approvals/ap_missing"})

    page.route(
        "**/approvals/ap_*", lambda it: lead_astray(it) if it.request.method == "POST" else it.fallback()
    )
    press(page, "Reject")
    expect(page.locator("#problem")).to_have_text("No approval has this id.")
    expect(page.locator("#notices li")).to_have_count(0)
    assert gateway.cards(agent, "rejected")


def test_a_decision_that_fails_after_its_view_was_left_is_reported(gateway, traveller, network, agent):
    approval = hold(agent, text="hello")
    page = traveller.open(f"/approvals/{approval}")
    slow = network.delay("POST /approvals")
    press(page, "Approve once")
    page.get_by_role("link", name="Stop").click()
    expect(page.locator("#stages")).to_be_visible()
    gateway.operator.post(f"/v1/approvals/{approval}/reject")
    slow.end()
    expect(page.locator("#notices")).to_contain_text(
        re.compile("Not done: Approve once.*already rejected", re.S)
    )
    press(page, "Dismiss")
    expect(page.locator("#notices li")).to_have_count(0)


@at_both_widths
def test_the_list_of_all_cards_follows_their_states_and_keeps_the_focus(gateway, browser, agent):
    approval = hold(agent, text="hello")
    row = browser.open("/?state=all").locator(f"#{approval}")
    expect(row).to_contain_text("pending")
    row.get_by_role("link").focus()
    gateway.operator.post(f"/v1/approvals/{approval}/reject")
    expect(row).to_contain_text("rejected")
    expect(row.get_by_role("link")).to_be_focused()
