"""The kill screen in Chromium, also behind a network that is slow, fails, and reorders."""

import json
import re
import resource
import shlex
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from playwright.sync_api import expect

from gateway.base.files import make_folder
from gateway.base.sandbox_wire import SandboxFiles
from tests.rig import eventually
from tests.rig.page import DESKTOP, PHONE, at_both_widths, hold, press

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def pair(served):
    return served.agent(), served.agent()


def order(page, button, agent=None):
    page.locator("#target").select_option(agent.name if agent else "")
    press(page.locator("#stages"), button)


def resume(page, agent=None):
    """Returns the question that was asked."""
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    order(page, "Resume", agent)
    return asked[0]


def calls(page, agent):
    return page.locator(f"[data-agent='{agent.name}'] [data-calls]")


def processes(page, agent):
    return page.locator(f"[data-agent='{agent.name}'] [data-processes]")


def receipts(page, state):
    return page.locator(f"#notices [data-state={state}]")


def headline(page):
    """What the heading says of the receipts, which a small phone has below the fold."""
    return page.evaluate("getComputedStyle(receipt, '::after').content").strip('"')


def is_refused(agent):
    return agent.get("/proxy/mail/messages/1").status_code == 423


@at_both_widths
def test_each_agent_is_shown_as_it_stands_and_a_resume_names_whom_it_releases(gateway, browser, pair):
    first, second = pair
    page = browser.open("/timeline")
    page.get_by_role("link", name="Stop").click()
    order(page, "Halt", first)
    expect(receipts(page, "confirmed")).to_contain_text(f"Confirmed: Halt · {first.name}")
    order(page, "Snapshot")
    expect(receipts(page, "confirmed")).to_contain_text("Snapshot · All agents")
    expect(calls(page, first)).to_have_text("All refused")
    expect(processes(page, first)).to_contain_text("Not known")
    expect(calls(page, second)).to_have_text("Not stopped")

    assert resume(page, first) == f"Let {first.name} act again?"
    expect(calls(page, first)).to_have_text("Not stopped")
    expect(page.locator("#status")).not_to_contain_text("Halt")
    assert not is_refused(first)

    order(page, "Halt")
    order(page, "Snapshot", first)
    expect(receipts(page, "confirmed").first).to_contain_text(f"Snapshot · {first.name}")
    expect(calls(page, first)).to_have_text("All refused")
    resume(page, first)
    expect(receipts(page, "refused")).to_contain_text("All agents are stopped")
    assert headline(page) == "Not done"
    assert "ALL agents" in resume(page)
    expect(calls(page, second)).to_have_text("Not stopped")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_each_agent_is_shown_as_confined_or_not(gateway, browser, agent, pair):
    files = SandboxFiles(gateway.home)
    make_folder(files.of(agent.name))
    files.note_start(agent.name)
    page = browser.open("/kill")
    row = page.locator(f"[data-agent='{agent.name}'] [data-confined]")
    expect(row).to_have_text("Confined")
    expect(page.locator(f"[data-agent='{pair[0].name}'] [data-confined]")).to_have_text("Not confined")
    order(page, "Halt", agent)
    expect(processes(page, agent)).to_contain_text("Stopped")
    assert is_refused(agent)  # This call comes from no sandbox.
    expect(row).to_have_text("Not confined")
    expect(processes(page, agent)).to_contain_text("Not known")


@pytest.mark.parametrize("screen", [{"width": 320, "height": 568}], ids=["small phone"])
def test_the_header_says_in_full_that_only_some_are_refused(gateway, browser, agent):
    gateway.kill(3, agent=agent.name)
    page = browser.open("/kill")
    chip, stop = (page.get_by_role("link", name=name).bounding_box() for name in ("Refusing some", "Stop"))
    assert chip["x"] + chip["width"] <= stop["x"]


@at_both_widths
def test_a_second_tap_keeps_the_counts_and_a_resume_elsewhere_ends_the_receipt(gateway, browser, agent):
    hold(agent, text="hello")
    page = browser.open("/kill")
    for _ in range(2):
        epoch = gateway.operator.get("/v1/kill").json()["epoch"]
        order(page, "Halt", agent)
        expect(page.locator("#status")).to_have_attribute("data-version", str(epoch + 1))
        expect(page.locator("[data-step=void_approvals]")).to_contain_text(re.compile("verified.*1 voided"))
    gateway.resume()
    expect(page.locator("#notices li, [data-step], #stopped a")).to_have_count(0)
    expect(page.locator("#status")).not_to_contain_text("Halt")


@at_both_widths
def test_presses_go_out_at_once_each_to_the_agent_that_was_on_screen(gateway, traveller, network, pair):
    first, second = pair
    page = traveller.open("/kill")
    slow = network.delay("POST /kill")
    order(page, "Snapshot", first)
    order(page, "Halt", first)
    order(page, "Isolate", second)
    page.locator("#target").select_option("")
    slow.wait(3)
    expect(receipts(page, "confirmed")).to_have_count(0)
    slow.end()
    expect(receipts(page, "confirmed")).to_have_count(3)
    status = gateway.operator.get("/v1/kill").json()
    assert (status["stage"], status["agents"]) == (0, {first.name: 3, second.name: 2})


def test_the_chosen_agent_stays_chosen_when_the_screen_is_loaded_again(gateway, traveller, network):
    page = traveller.open("/kill")
    newcomer = gateway.agent()
    expect(page.locator("#target")).to_contain_text(newcomer.name)
    slow = network.delay("GET /kill")
    page.get_by_role("link", name="Stop").click()
    page.locator("#target").select_option(newcomer.name)
    page.locator("main").evaluate("main => main.id = 'before'")
    slow.end()
    expect(page.locator("#before")).to_have_count(0)
    expect(page.locator("#target")).to_have_value(newcomer.name)


def test_a_halt_goes_out_while_earlier_presses_hold_every_connection(traveller, network, agent):
    page = traveller.open("/kill")
    stuck = network.delay("POST /kill stage=1|GET /(kill|pulse)")
    for _ in range(7):
        order(page, "Snapshot")
    order(page, "Halt")
    expect(receipts(page, "confirmed").filter(has_text="Halt")).to_be_visible(timeout=10_000)
    assert is_refused(agent) and stuck.caught


@pytest.mark.parametrize(
    ("screen", "status"), [(PHONE, 502), (DESKTOP, 200), (PHONE, 0)], ids=["bad gateway", "portal", "hung up"]
)
def test_a_halt_that_failed_says_so_with_a_curl_line_until_it_is_in_force(
    gateway, traveller, network, agent, status
):
    page = traveller.open("/kill")
    network.fail("POST /kill", status)
    place = page.locator("#stages .danger").bounding_box()
    order(page, "Halt", agent)
    failure = receipts(page, "unconfirmed")
    expect(failure).to_contain_text(f"Not confirmed: Halt · {agent.name}")
    expect(failure.locator("code")).to_be_in_viewport()
    assert page.locator("#stages .danger").bounding_box() == place
    assert headline(page) == "Not confirmed"

    page.get_by_role("link", name="Pins").click()
    expect(page.get_by_role("heading", name="Pins")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Pins")).to_be_visible()
    _, url, _, header, _, body = shlex.split(failure.locator("code").inner_text())
    assert (url, header) == (f"{network.url}/v1/kill", "Authorization: Bearer $ANCHORGATE_TOKEN")
    assert not is_refused(agent)

    gateway.operator.post("/v1/kill", json=json.loads(body)).raise_for_status()
    expect(failure).to_have_count(0)
    assert is_refused(agent)


def test_silence_is_reported_and_an_answer_that_comes_after_all_confirms(traveller, network, agent):
    page = traveller.open("/kill")
    slow = network.delay(".")
    order(page, "Halt")
    expect(receipts(page, "unconfirmed")).to_contain_text("has not answered")
    expect(page.locator("#out-of-date")).to_be_visible()
    expect(calls(page, agent)).to_have_text("Not stopped")
    slow.end()
    expect(receipts(page, "confirmed")).to_contain_text("Halt")
    expect(page.locator("#out-of-date")).to_be_hidden()


@at_both_widths
def test_a_halt_whose_answer_is_lost_is_confirmed_by_the_status(traveller, network, agent):
    page = traveller.open("/kill")
    network.fail("POST /kill", 504, on_the_way_back=True)
    order(page, "Halt", agent)
    expect(receipts(page, "confirmed")).to_contain_text(f"Halt · {agent.name}")


def test_a_halt_that_a_proxy_turned_into_a_question_is_not_confirmed(browser, agent):
    """A proxy that renews its own sign-in redirects, and the browser then repeats a POST as a GET."""
    page = browser.open("/kill")
    page.route(
        "**/kill",
        lambda it: (
            it.fulfill(status=302, headers={"location": "/kill"})
            if it.request.method == "POST"
            else it.fallback()
        ),
    )
    order(page, "Halt")
    expect(receipts(page, "unconfirmed")).to_contain_text(re.compile("does not have this order.*curl", re.S))
    assert not is_refused(agent)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_confirmed_halt_that_the_gateway_lost_is_confirmed_no_longer(gateway, browser, agent):
    """That is what a restart does to a kill that could not be saved."""
    page = browser.open("/kill")
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (0, -1))
    order(page, "Halt")
    expect(receipts(page, "confirmed")).to_be_visible()
    expect(page.locator("[data-step=latch]")).to_contain_text("failed")
    gateway.restart()
    assert not is_refused(agent)
    expect(receipts(page, "unconfirmed")).to_contain_text("does not have this order")


def test_a_tab_that_wakes_shows_no_old_status(gateway, traveller, network, agent):
    gateway.kill(3)
    page = traveller.open("/kill")
    network.delay("GET /kill", on_the_way_back=True, times=1).wait()  # This answer never comes.
    slow = network.delay("GET /kill")
    gateway.resume()
    assert not page.evaluate("""() => {
        document.dispatchEvent(new Event("visibilitychange"));
        return document.getElementById("status").checkVisibility({visibilityProperty: true});
    }""")
    slow.end()
    expect(calls(page, agent)).to_have_text("Not stopped", timeout=15_000)  # A request is given up after 20.
    expect(calls(page, agent)).to_be_visible()


@at_both_widths
def test_a_late_resume_does_not_undo_a_later_halt(gateway, traveller, network, agent):
    gateway.kill(3)
    page = traveller.open("/kill")
    late = network.delay("POST /resume")
    resume(page)
    late.wait()
    order(page, "Halt", agent)
    expect(receipts(page, "confirmed")).to_contain_text("Halt")
    late.end()
    expect(receipts(page, "refused")).to_contain_text("A newer kill stands")
    expect(receipts(page, "refused").locator("code")).to_be_hidden()
    assert headline(page) == "Confirmed"
    assert is_refused(agent)


@at_both_widths
def test_answers_that_overtake_each_other_leave_the_newest_on_screen(gateway, traveller, network, agent):
    gateway.kill(3)
    page = traveller.open("/kill")
    network.delay("GET /(kill|pulse)")  # No later question can put the screen right.
    late = network.delay("POST /resume", on_the_way_back=True)
    resume(page)
    late.wait()
    epoch = gateway.operator.get("/v1/kill").json()["epoch"]
    order(page, "Halt")
    expect(page.locator("#status")).to_have_attribute("data-version", str(epoch + 1))
    with page.expect_event("requestfinished", lambda request: request.url.endswith("/resume")):
        late.end()
    expect(page.locator("#notices li")).to_have_text([re.compile("Confirmed: Halt")])
    assert calls(page, agent).inner_text() == "All refused"


@at_both_widths
def test_no_late_answer_of_an_earlier_view_replaces_the_kill_screen(traveller, network, agent):
    page = traveller.open(f"/approvals/{hold(agent, text='hello')}")
    late = network.delay("POST /approvals|GET /\\s", on_the_way_back=True)
    press(page, "Reject")
    page.get_by_role("link", name="Anchorgate").click()
    late.wait(2)
    page.get_by_role("link", name="Stop").click()
    expect(page.locator("#stages")).to_be_visible()
    late.end()
    expect(page.locator("#notices li")).to_have_count(0)
    assert (page.locator("h1").inner_text(), page.url) == ("Kill switch", f"{network.url}/kill")


@at_both_widths
def test_a_proxys_error_leaves_the_page_and_gives_the_curl_line(traveller, network):
    page = traveller.open("/pins")
    broken = network.fail(".")
    page.get_by_role("link", name="Stop").click()
    expect(receipts(page, "unopened")).to_contain_text(re.compile(r'502.*/v1/kill.*{"stage":3}', re.S))
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Pins")
    broken.end()
    receipts(page, "unopened").get_by_role("link", name="Open").click()
    expect(page.locator("#stages")).to_be_visible()
    expect(page.locator("#notices li")).to_have_count(0)

    broken = network.fail("GET /pins")
    page.go_back()
    expect(receipts(page, "unopened")).to_contain_text("/pins")
    expect(page.locator("#stages")).to_be_visible()


def test_without_its_script_the_page_offers_no_halt_and_names_the_command(traveller, network):
    network.fail("GET /static/kill.js")
    traveller.page.goto("/kill")
    expect(traveller.page.get_by_text("anchorgate kill")).to_be_visible()
    expect(traveller.page.locator("#stages")).to_have_count(0)


def test_a_wardens_steps_are_shown_with_the_failure_first_and_in_japanese(gateway, browser, agent):
    warden = gateway.client(gateway.operator_url, gateway.issue("host-1", "warden"))
    steps = [
        {"name": "crontab", "state": "verified", "detail": "The crontab is empty."},
        {"name": "processes", "state": "failed", "detail": f"These do not end: {HOSTILE}"},
    ]
    held = {agent.name: {"stage": 3, "steps": steps, "faults": [HOSTILE]}}
    page = browser.in_japanese("/kill")
    report = {"epoch": gateway.kill(3, agent=agent.name)["epoch"], "agents": held}
    with ThreadPoolExecutor() as pool:  # The answer to a report waits for the next order.
        pool.submit(warden.post, "/v1/warden", json=report)
        expect(page.locator("#hosts")).to_have_text("host-1 で失敗：processes。")
        status = " ".join(page.locator("#status").inner_text().split())
        assert re.search(
            f"すべて拒否.*失敗した手順.*終了しないプロセス：{re.escape(HOSTILE)}.*確認済み", status
        )
        expect(page.locator("#status img")).to_have_count(0)
        gateway.resume()
    gateway.command("token", "revoke", "host-1")


def test_what_a_stopped_agent_sent_is_counted_until_the_resume(gateway, browser, agent):
    gateway.kill(3, agent=agent.name)
    for _ in range(3):
        agent.post("/v1/calls", json={"tool": "post", "args": {"text": "word " * 60_000}})
    notice = browser.open("/kill").locator("[data-counted]")
    expect(notice).to_have_text(f"{agent.name} Sent while stopped, and counted but not stored: 3")
    gateway.resume()
    expect(notice).to_have_count(0)


def test_signing_in_and_stopping_need_no_database(gateway, stranger, agent):
    with closing(sqlite3.connect(gateway.home.database, isolation_level=None)) as db:
        for table in ("keys", "approvals"):
            db.execute(f"ALTER TABLE {table} RENAME TO lost_{table}")
        try:
            gateway.home.keys_stamp.touch()
            page = stranger.offer(gateway.operator.token)
            expect(page.locator("h1")).to_have_text("That did not work")
            page.get_by_role("link", name="Stop").click()
            order(page, "Halt")
            expect(receipts(page, "confirmed")).to_be_visible()
            expect(page.locator("[data-step=void_approvals]")).to_contain_text("failed")
        finally:
            for table in ("keys", "approvals"):
                db.execute(f"ALTER TABLE lost_{table} RENAME TO {table}")
    # Until the tokens have been read again, a call is refused with 503 instead.
    assert eventually(lambda: is_refused(agent))
    assert not gateway.records(agent=agent.name, outcome="completed")
