"""The adapter for OpenClaw. Its half inside OpenClaw's own process is in `plugin/`."""

import re
from collections.abc import Collection

from pydantic import field_validator

from gateway.base.loose_json import mapping, strings, word
from gateway.harnesses.openclaw.site import OpenClawSite
from gateway.harnesses.openclaw.tools import TOOLS, hook_name
from gateway.harnesses.openclaw.transcript import OpenClawFormat
from gateway.harnesses.plugin import Outgoing, PluginHarness, PluginPayload

_LONGEST_TOOL_NAME = 64
_ATTACHING = ("media", "mediaUrl", "mediaUrls", "path", "filePath", "fileUrl", "buffer", "attachments")


class OpenClawPayload(PluginPayload):
    @field_validator("tool_name")
    @classmethod
    def _renamed(cls, name: str) -> str:
        return hook_name(name)

    @staticmethod
    def spelling(name: str) -> str:
        return re.sub(r"[^\w-]", "-", name, flags=re.ASCII).lower()

    def shortened(self, spelt: str) -> str | None:
        return spelt if len(self.tool_name.removeprefix("mcp__")) == _LONGEST_TOOL_NAME else None

    @property
    def sends(self) -> Collection[Outgoing]:
        args = mapping(self.tool_input)
        if self.tool_name != "message":
            return ()
        channel, text = word(args.get("channel")), word(args.get("message") or args.get("caption")) or ""
        targets = strings([args.get("target"), args.get("targets")])
        media = list(strings([args.get(name) for name in _ATTACHING]))
        return [Outgoing(channel, _bare(channel, each), text, media) for each in targets]


def _bare(channel: str | None, address: str) -> str:
    """As the plugin's `bareId`."""
    return address.removeprefix(f"{channel}:").removeprefix("user:")


class OpenClaw(PluginHarness):
    name = "openclaw"
    title = "OpenClaw"
    site = OpenClawSite
    transcript = OpenClawFormat
    payload = OpenClawPayload

    tools = TOOLS
    scheduling_tools = ("automations",)


HARNESS = OpenClaw()
