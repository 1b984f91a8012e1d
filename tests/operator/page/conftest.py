import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.rig import Gateway, Upstream, mail
from tests.rig.network import Network
from tests.rig.page import PHONE, POLICY, SETTINGS, Browser

expect.set_options(timeout=30_000)


def impatient(chromium, url, **options):
    """Its views update themselves every half second, in place of every two."""
    browser = Browser(chromium, url, **options)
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
    browser = impatient(chromium, served.operator_url)
    browser.sign_in(served.operator.token)
    return browser


@pytest.fixture
def screen():
    """The marks `at_both_widths` and `on_a_desktop` override it."""
    return PHONE


@pytest.fixture
def browser(lasting_browser, gateway, screen):
    """It is signed in."""
    lasting_browser.page.set_viewport_size(screen)
    yield lasting_browser
    lasting_browser.tidy()


@pytest.fixture
def stranger(chromium, gateway, screen):
    browser = impatient(chromium, gateway.operator_url, viewport=screen)
    yield browser
    browser.context.close()


@pytest.fixture(scope="module")
def chat(served):
    """A messenger's bridge."""
    return served.client(served.agent_url, served.issue("chat", "channel"))


@pytest.fixture(scope="module")
def lasting_network(served):
    with closing(Network(served.operator_url)) as network:
        yield network


@pytest.fixture
def network(lasting_network):
    """What lies between `traveller` and the gateway."""
    yield lasting_network
    lasting_network.mend()


@pytest.fixture(scope="module")
def lasting_traveller(chromium, served, lasting_network):
    browser = impatient(chromium, lasting_network.url)
    browser.sign_in(served.operator.token)
    return browser


@pytest.fixture
def traveller(lasting_traveller, gateway, network, screen):
    """Like `browser`, but it reaches the gateway through `network`."""
    lasting_traveller.page.set_viewport_size(screen)
    yield lasting_traveller
    network.mend()
    lasting_traveller.tidy()
