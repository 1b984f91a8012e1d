"""A messenger fetches the links in a reply, so `connect` switches that off, and `doctor` looks at it."""

import sys

import pytest

from gateway.connect.plan import Plan
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.site import Site

TELEGRAM = "platforms: {telegram: {token: t}}\n"


@pytest.mark.parametrize(
    ("harness", "settings", "before", "after"),
    [
        ("openclaw", "{channels: {discord: {token: 't'}}}", 0, 0),
        ("openclaw", "{channels: {telegram: {botToken: 't'}}}", 1, 0),
        ("openclaw", "{channels: {slack: {unfurlLinks: true}}}", 1, 1),
        ("hermes", TELEGRAM, 1, 0),
        ("hermes", TELEGRAM + "telegram: {disable_link_previews: false}\n", 1, 1),
        ("hermes", "platforms: {discord: {token: t}}\n", 1, 1),
    ],
)
def test_previews_end_unless_they_were_chosen_or_have_no_switch(tmp_path, harness, settings, before, after):
    site = Site.of(HARNESSES[harness], tmp_path, managed=False)
    site.config.mkdir()
    site.user_settings.write_text(settings)
    assert len(list(site.preview_findings())) == before

    site.install(plan := Plan(), HookCommand(sys.executable, site.hook_folder, "http://127.0.0.1:9", 30), [])
    plan.apply()

    assert len(list(site.preview_findings())) == after
