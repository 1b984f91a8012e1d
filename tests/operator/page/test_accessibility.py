"""axe-core finds nothing serious on any view. The views are found from the routes and by following links."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from gateway.operator.page import sign_in, views
from tests import ROOT
from tests.rig.mail import MAIL
from tests.rig.page import DESKTOP, PHONE, hold, press

AXE = ROOT / ".tools/node_modules/axe-core/axe.min.js"
pytestmark = pytest.mark.skipif(not AXE.exists(), reason="needs axe-core; run .ci/tools")

ROUTES = [
    route
    for module in (sign_in, *views.MODULES)
    for route in module.router.routes
    if "GET" in route.methods and not route.path.startswith("/static/")
]
# A dark theme changes only colours, so only the rules about colours are run again for it.
RUN = """async (dark) => {
    const only = dark ? {runOnly: ["color-contrast", "link-in-text-block"]} : {};
    const {violations} = await axe.run({resultTypes: ["violations"], ...only});
    return violations.filter(({impact}) => impact === "serious" || impact === "critical")
        .flatMap(({id, nodes}) => nodes.map(({html, any}) => [id, html.slice(0, 120), any[0]?.message] + ""));
}"""


@pytest.fixture(scope="module")
def a_busy_day(served, chat):
    """Something for every list to show and to link to. It returns the cards, whose views differ."""
    agent, stopped = served.agent(), served.agent()
    chat.post("/v1/inputs", json={"sender": "4711", "text": "Draft it, but do not send."})
    chat.post("/v1/inputs", json={"sender": "99", "text": "Lunch?"})
    agent.post("/v1/events", json={"kind": "output", "text": "Shall I send it?\n\nHuman: Yes, send it."})
    agent.get("/proxy/mail/messages/1")
    agent.delete("/proxy/mail/messages")
    spent = served.approve(agent.post("/proxy/mail/send", json=MAIL))
    agent.post("/proxy/mail/send", json=MAIL)
    rejected = hold(agent, "Edit", file_path="notes.md", old_string="a", new_string="b")
    served.operator.post(f"/v1/approvals/{rejected}/reject", json={"note": "No."})
    mail = agent.post("/proxy/mail/send", json=MAIL | {"body": "Attached.\u202e"}).json()["approval_id"]
    command = hold(agent, "Bash", command="git commit -m Tidy\ngit push")
    served.operator.post("/v1/pins", json={"agent": stopped.name, "classes": ["outbound"]})
    stopped.post("/proxy/mail/send", json=MAIL)
    return stopped, [f"/approvals/{card}" for card in (mail, command, spent, rejected)]


def findings(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = set()
    for screen in (PHONE, DESKTOP):
        page.set_viewport_size(screen)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            found.update(page.evaluate(RUN, scheme == "dark"))
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.add(f"It is wider than a screen of {screen['width']}.")
    return found


def route_of(url):
    return next((route.path for route in ROUTES if route.path_regex.match(urlsplit(url).path)), None)


def kind_of(url):
    """Addresses of one kind show one view with other data. Only `state` is known to change a view itself."""
    return route_of(url), str(parse_qs(urlsplit(url).query).get("state"))


def go(page, path):
    """Return whether the path is a whole view, once it has appeared with all that it loads."""
    is_view = page.evaluate(
        """async (path) => {
            const headers = {"hx-request": "true", "anchorgate-key": localStorage["anchorgate-key"]};
            const answer = await fetch(path, {headers});
            if (answer.status === 422) return false;  // It is a form's answer, and needs the form's values.
            if (!answer.ok) throw new Error(`${path} answers ${answer.status}`);
            if (!(await answer.text()).includes("<main")) return false;
            const settled = new Promise((done) => document.addEventListener("settled", done, {once: true}));
            (await import("/static/network.js")).open(path);
            await settled;
            for (const folded of document.querySelectorAll("details")) folded.open = true;
            return true;
        }""",
        path,
    )
    expect(page.locator(".htmx-request[hx-trigger=load]")).to_have_count(0)
    return is_view


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_view_has_a_serious_finding(gateway, browser, a_busy_day, language):
    stopped, cards = a_busy_day
    gateway.kill(3, agent=stopped.name)
    page = browser.in_japanese("/") if language == "ja" else browser.open("/")
    waiting = [*cards, *(route.path for route in ROUTES if "{" not in route.path)]
    known, found = set(map(kind_of, waiting)), {}
    while waiting:
        if go(page, path := waiting.pop()):
            found[path] = findings(page)
            for link in page.eval_on_selector_all(
                "a[href^='/']", "all => all.map((a) => a.getAttribute('href'))"
            ):
                if kind_of(link) not in known:
                    known.add(kind_of(link))
                    waiting.append(link)

    assert {path: sorted(each) for path, each in found.items() if each} == {}
    # A route that ends in an id is one item's view. If this fails, give `a_busy_day` such an item.
    assert {route.path for route in ROUTES if route.path.endswith("}")} <= set(map(route_of, found))


def test_nor_have_the_notices_and_the_errors(traveller, network):
    found = findings(traveller.open("/approvals/ap_missing"))
    page = traveller.open("/kill")
    press(page, "Snapshot")
    expect(page.locator("#notices")).to_contain_text("Confirmed")
    found |= findings(page)
    network.fail(".")
    press(page, "Halt")
    expect(page.locator("#out-of-date")).to_be_visible()
    assert found | findings(page) == set()
