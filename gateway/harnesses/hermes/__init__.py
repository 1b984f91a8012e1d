"""The adapter for Hermes Agent. `plugin/` is what runs inside it."""

import re

from gateway.base.loose_json import mapping
from gateway.harnesses.hermes.site import HermesSite
from gateway.harnesses.hermes.transcript import HermesFormat
from gateway.harnesses.plugin import PluginHarness, PluginPayload


class HermesPayload(PluginPayload):
    @property
    def tool(self) -> str:
        """Two tools do one of two jobs, by an argument. The second goes by its usual name in a policy."""
        args = mapping(self.tool_input)
        if self.tool_name == "patch" and args.get("mode") == "patch":
            return "apply_patch"
        if self.tool_name == "search_files" and args.get("target") in ("files", "find"):
            return "glob"
        return super().tool

    @staticmethod
    def spelling(name: str) -> str:
        return re.sub(r"\W", "_", name, flags=re.ASCII)


class Hermes(PluginHarness):
    name = "hermes"
    title = "Hermes Agent"
    site = HermesSite
    transcript = HermesFormat
    payload = HermesPayload

    tools = (
        *("terminal", "process", "execute_code", "read_file", "write_file", "patch", "search_files"),
        *("web_search", "web_extract", "vision_analyze", "image_generate", "text_to_speech", "clarify"),
        *("browser_navigate", "browser_snapshot", "browser_click", "browser_type", "browser_scroll"),
        *("browser_back", "browser_press", "browser_get_images", "browser_vision", "browser_console"),
        *("skills_list", "skill_view", "skill_manage", "memory", "session_search", "todo"),
        *("delegate_task", "cronjob", "cron_script"),
    )
    scheduling_tools = ("cronjob",)


HARNESS = Hermes()
