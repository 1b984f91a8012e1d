"""A real browser in front of the operator's page."""

import warnings

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.rig import eventually, mail

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
# The fixtures `browser` and `stranger` are a phone, unless the test has one of these marks.
at_both_widths = pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
on_a_desktop = pytest.mark.parametrize("screen", [DESKTOP], ids=["desktop"])

SETTINGS = "wait: 0s\nchannels: {chat: {operators: ['4711'], others: hold}}\n"
POLICY = mail.POLICY.replace("version: 1", "version: 1\nunmatched: approve")


class Browser:
    def __init__(self, chromium, url, **options):
        options = {"viewport": PHONE, "locale": "en-GB", **options}
        self.context = chromium.new_context(base_url=url, **options)
        self.context.set_default_timeout(30_000)
        self.faults = []
        self.context.on("weberror", lambda error: self.faults.append(error.error))
        self.context.on("console", lambda said: "Content Security" in said.text and self.faults.append(said))
        self.failed_requests = []
        self.context.on("requestfailed", lambda it: self.failed_requests.append((it.url, it.failure)))
        self.page = self.context.new_page()

    def open(self, path, page=None):
        page = page or self.page
        page.goto(path)
        page.wait_for_selector("main")
        return page

    def tab(self, path):
        page = self.context.new_page()
        page.set_viewport_size(self.page.viewport_size)
        return self.open(path, page)

    def in_japanese(self, path):
        """It stays Japanese until the test ends."""
        self.page.evaluate("localStorage.language = 'ja'")
        return self.open(path)

    def offer(self, token, path="/"):
        try:
            page = self.open(path)
        except PlaywrightTimeout:
            # A new Chromium's first load stays blank on rare occasions. The warning is to show why.
            warnings.warn(
                f"The first load failed: {self.failed_requests} {self.page.content()}", stacklevel=1
            )
            page = self.open(path)
        page.get_by_label("Operator token").fill(token)
        page.keyboard.press("Enter")
        return page

    def sign_in(self, token, path="/"):
        # A busy machine may be slow to read a token that was issued a moment ago.
        eventually(
            lambda: self.context.request.get("/v1/kill", headers={"authorization": f"Bearer {token}"}).ok
        )
        self.offer(token, path).wait_for_selector(".tabs", state="attached")
        return self.page

    def tidy(self):
        for page in self.context.pages[1:]:
            page.close()
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.goto("/static/htmx.LICENSE")  # It is of our origin, and asks nothing until the next test.
        self.page.evaluate("delete localStorage.language; sessionStorage.clear()")
        faults, self.faults = self.faults, []
        assert not faults


def press(page, name):
    page.get_by_role("button", name=name).click()


def hold(agent, tool="post", **args):
    """The id of the approval that this call now waits for."""
    return agent.post("/v1/calls", json={"tool": tool, "args": args}).json()["approval_id"]
