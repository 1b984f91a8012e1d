"""Staying signed in, and getting back in."""

import resource
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.rig.page import at_both_widths, press


@at_both_widths
def test_a_restart_signs_nobody_out(gateway, browser):
    page = browser.open("/kill")
    gateway.stop()
    expect(page.locator("#offline")).to_be_visible()
    gateway.start()
    expect(page.locator("#offline")).to_be_hidden()
    press(page, "Snapshot")
    expect(page.locator("#notices")).to_contain_text("Confirmed: Snapshot")


@at_both_widths
def test_the_command_on_the_sign_in_page_lets_an_operator_without_a_token_back_in(gateway, stranger):
    line = stranger.open("/").locator("#no-token code")
    expect(line).to_be_in_viewport()
    token = gateway.command(*shlex.split(line.inner_text())[1:]).stdout.strip()
    expect(stranger.sign_in(token).locator("h1")).to_have_text("Approvals")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_signing_in_stopping_and_signing_out_need_no_disk(gateway, stranger, agent):
    agent.get("/proxy/mail/messages/1")
    before = resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (0, -1))
    try:
        page = stranger.sign_in(gateway.operator.token, "/kill")
        press(page, "Halt")
        expect(page.locator("#notices")).to_contain_text("Confirmed: Halt")
        press(page, "Sign out")
        expect(page.get_by_label("Operator token")).to_be_visible()
    finally:
        resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, before)
    assert gateway.operator.get("/v1/kill").json()["stage"] == 3
    gateway.restart()
