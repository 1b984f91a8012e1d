"""A site's plain reply is recorded and screened however it is disguised, and no placeholder is saved."""

import gzip

import pytest

from gateway.base.credentials import PLACEHOLDER
from tests.rig import refusal
from tests.rig.disguises import DISGUISES, INJECTION


@pytest.fixture
def browser(proxy, agent):
    return proxy.browser(agent)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_injection_is_recorded_and_withheld(proxy, browser, site, upstream, disguise):
    upstream.on("/page")(DISGUISES[disguise])
    reply = browser.get(f"{site}/page")
    [result] = proxy.records(kind="result", call=reply.headers["anchorgate-call"])
    assert result["hold"] == reply.headers["anchorgate-hold"]
    assert INJECTION in result["text"].replace("\0", " ").replace("\ufffd", "")


@pytest.mark.parametrize("encoding", ["br", "gzip, gzip", "gzip"])
def test_a_reply_that_we_cannot_read_is_not_delivered(browser, site, upstream, encoding):
    bomb = gzip.compress(bytes(2**20)) * 32
    upstream.on("/page")(lambda request: request.reply(bomb, headers={"content-encoding": encoding}))
    assert refusal(browser.get(f"{site}/page")) == (424, "outcome_unknown")


def test_a_placeholder_is_not_saved_through_the_proxy(browser, site, upstream):
    reply = browser.post(f"{site}/orders", json={"wipe": False, "key": PLACEHOLDER})
    assert "overwrite the real value" in reply.json()["detail"]
    assert upstream.seen == []
