import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.rig import Gateway, Upstream, mail
from tests.rig.page import POLICY, SETTINGS, Browser

expect.set_options(timeout=30_000)


def impatient(chromium, gateway):
    """Its views update themselves every half second, in place of every two."""
    browser = Browser(chromium, gateway.operator_url)
    browser.context.add_init_script(
        "const later = setTimeout; setTimeout = (act, ms) => later(act, ms === 2000 ? 500 : ms)"
    )
    return browser


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def phone():
    """What receives the notifications."""
    receiver = Upstream()
    yield receiver
    receiver.close()


@pytest.fixture(scope="module")
def served(tmp_path_factory, lasting_upstream, phone):
    more = f"{SETTINGS}notify: ['{phone.url.replace('http', 'json')}/']"
    settings = mail.settings(lasting_upstream, more)
    gateway = Gateway(tmp_path_factory.mktemp("home"), settings, POLICY, {"MAIL_KEY": mail.KEY})
    yield gateway.start()
    gateway.close()


@pytest.fixture
def gateway(served, upstream):
    yield served
    served.resume()


@pytest.fixture(scope="module")
def lasting_browser(chromium, served):
    browser = impatient(chromium, served)
    browser.sign_in(served.operator.token)
    return browser


@pytest.fixture
def browser(lasting_browser, gateway):
    """Signed in, at a phone's width."""
    yield lasting_browser
    lasting_browser.tidy()


@pytest.fixture
def stranger(chromium, gateway):
    browser = impatient(chromium, gateway)
    yield browser
    browser.context.close()


@pytest.fixture(scope="module")
def chat(served):
    """A messenger's bridge."""
    return served.client(served.agent_url, served.issue("chat", "channel"))
