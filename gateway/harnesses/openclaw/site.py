"""OpenClaw as it is installed for one account: its settings, and what in them gets around the plugin."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from gateway.base.loose_json import mapping, strings
from gateway.harnesses.openclaw.model import OpenClawModel, provider_in
from gateway.harnesses.plugin_site import PluginSite, Switch
from gateway.harnesses.settings_files import CannotConnect, Table, at, table
from gateway.harnesses.site import Edits, Finding, seconds_in

_ID = "anchorgate"
_CALL_SECONDS = 60
_MESSENGERS = {
    "telegram": ("https://api.telegram.org",),
    "discord": ("https://discord.com", "https://gateway.discord.gg"),
    "slack": ("https://slack.com", "https://wss-primary.slack.com"),
}
_NO_PREVIEWS = {
    "telegram": ("linkPreview", False),
    "discord": ("suppressEmbeds", True),
    "slack": ("unfurlLinks", False),
}
_TIME_LIMITS = ("timeoutMs", "timeouts")  # These replace the plugin's own, which allow for an approval.


class OpenClawSite(PluginSite):
    program = "openclaw"
    folder = ".openclaw"
    moved_by = "OPENCLAW_STATE_DIR"
    plugin_place = f"extensions/{_ID}"
    settings_file = "openclaw.json"
    settings_files = (settings_file, ".env")
    guarded_files = (*settings_files, "extensions", "credentials")
    transcripts = "agents/*/agent/openclaw-agent.sqlite"
    older_transcripts = "agents/*/sessions/*.jsonl"
    project_file = ".openclaw/mcp.json"
    servers_key = "mcp.servers"
    gives_roots = False
    model_settings = OpenClawModel
    model_variable = "OPENAI_BASE_URL"
    model_hosts = (
        "api.anthropic.com",
        "api.openai.com",
        "generativelanguage.googleapis.com",
        "openrouter.ai",
    )
    own_variables = ("OPENCLAW_*", "ANTHROPIC_*", "OPENAI_*", "GEMINI_*", "OPENROUTER_*")
    sandbox_variables: ClassVar[Mapping[str, str]] = {
        "OPENCLAW_CONFIG_READONLY": "1",
        "OPENCLAW_NO_AUTO_UPDATE": "1",
    }
    code_folders = ("extensions", "hooks", "npm")
    uncovered = "Its scheduled jobs of the kind `command`, and other plugins' own code, reach no hook."

    def model_url(self) -> object:
        return provider_in(self.read(self.user_settings))[1].get("baseUrl")

    def messenger_urls(self) -> Sequence[str]:
        """A messenger that is not listed here is reached through the forward proxy, with an approval."""
        channels = mapping(self.read(self.user_settings).get("channels"))
        urls = {name: list(_MESSENGERS.get(name, ())) for name in channels}
        if own := at(channels, "telegram", "apiRoot"):
            urls["telegram"] = [str(own)]
        return [url for name in urls if at(channels, name, "enabled") is not False for url in urls[name]]

    def preview_switches(self, settings: Mapping[str, Any]) -> Mapping[str, Switch | None]:
        """Only Telegram shows them by default, so the others count once their setting is there."""
        return {
            name: (("channels", name, key), value)
            for name, (key, value) in _NO_PREVIEWS.items()
            if (own := mapping(at(settings, "channels", name))) and (name == "telegram" or key in own)
        }

    def switch_on(self, edits: Edits, settings: Table) -> None:
        if any("$include" in mapping(settings.get(key)) for key in ("plugins", "tools")):
            raise CannotConnect(
                f"{self.user_settings} takes `plugins` or `tools` from another file. Move them in."
            )
        plugins = table(settings, "plugins")
        if plugins.get("enabled") is False:
            raise CannotConnect(f"{self.user_settings} switches all plugins off. Remove `plugins.enabled`.")
        if plugins.get("allow") and _ID not in plugins["allow"]:
            plugins["allow"] = [*plugins["allow"], _ID]
        if _ID in (plugins.get("deny") or ()):
            plugins["deny"] = [each for each in plugins["deny"] if each != _ID]
        table(plugins, "entries", _ID)["enabled"] = True
        hooks = table(plugins, "entries", _ID, "hooks")
        hooks["allowConversationAccess"] = True
        for key in ("allowPromptInjection", *_TIME_LIMITS):
            hooks.pop(key, None)
        _confine_scripts(table(settings, "tools"))

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        plugins = mapping(user.get("plugins"))
        entry = mapping(at(plugins, "entries", _ID))
        if plugins.get("enabled") is False or entry.get("enabled") is not True:
            return "the plugin is not enabled"
        if _ID not in (plugins.get("allow") or [_ID]) or _ID in (plugins.get("deny") or ()):
            return "`plugins.allow` or `plugins.deny` keeps the plugin out"
        hooks = mapping(entry.get("hooks"))
        if hooks.get("allowConversationAccess") is not True or hooks.get("allowPromptInjection") is False:
            return "the plugin may not see turns, or add to them"
        if any(key in hooks for key in _TIME_LIMITS):
            return "the plugin's hooks are given a time limit"
        return None

    def findings(self, workspaces: Sequence[Path]) -> Iterator[Finding]:
        settings = self.read(self.user_settings)
        agents = [at(settings, "agents", "defaults"), *mapping(at(settings, "agents", "entries")).values()]
        executors = {at(each, "tools", "codeMode", "executor") for each in (settings, *agents)}
        search = at(settings, "tools", "toolSearch")
        if "node" in executors or search is True or at(search, "mode") == "code":
            text = (
                "The model's scripts run in Node, where they can act with no tool, so each needs an approval."
            )
            fix = 'Set `tools.codeMode.executor` to "quickjs", and remove `tools.toolSearch`.'
            yield Finding("scripts", "warn", text, fix)
        usual = self.config / "workspace"
        named = {self._path(each) for agent in agents for each in strings(at(agent, "workspace"))}
        for folder in sorted(named or [usual]):
            if not any(map(folder.is_relative_to, workspaces)):
                text = f"OpenClaw works in {folder}, where the policy holds each change for approval."
                yield Finding("workspace", "warn", text, "Add the folder to `workspace` in the policy.")
        others = [
            each for each in self.agent_home.glob(".openclaw-*/openclaw.json") if each != self.user_settings
        ]
        for other in (each.parent for each in others if not (each.parent / self.plugin_place).is_dir()):
            text = f"The profile in {other} is not connected, and runs its tools unjudged."
            yield Finding("profiles", "warn", text, f"{self.moved_by}={other} {self.connect_command}")
        moved = os.environ.get("OPENCLAW_CONFIG_PATH")
        if moved and self._path(moved) != self.user_settings:
            text = f"OPENCLAW_CONFIG_PATH makes OpenClaw read {moved}, where the plugin is not enabled."
            yield Finding(
                "settings_path", "fail", text, f"Unset it, and keep the settings in {self.user_settings}."
            )

    def owners(self) -> Mapping[str, Sequence[str]]:
        found: dict[str, list[str]] = {}
        for owner in strings(at(self.read(self.user_settings), "commands", "ownerAllowFrom")):
            channel, _, account = owner.partition(":")
            if account and account != "*":
                found.setdefault(channel, []).append(account.removeprefix("user:"))
        return found

    def sends_to(self, channel: str, account: str) -> Iterator[dict[str, Any]]:
        targets = [account, f"{channel}:{account}", f"user:{account}"]
        args = {"action": "send", "channel": {"equals": channel}, "target": {"in": targets}}
        only_args = [*args, "message", "replyTo", "silent", "final"]
        yield {"waives": "openclaw-send", "match": {"tool": "message", "args": args}, "only_args": only_args}

    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        return {
            ("update", "checkOnStart"): False,
            ("models", "catalogRefresh", "enabled"): False,
            ("discovery", "mdns", "mode"): "off",
        }

    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        return {"url": address, "transport": "streamable-http", "headers": headers}

    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        seconds = seconds_in(entry.get("requestTimeoutMs"), _CALL_SECONDS, per_second=1000)
        return seconds, seconds

    def _path(self, written: str) -> Path:
        return self.agent_home / written.removeprefix("~/")


def _confine_scripts(tools: Table) -> None:
    """Chooses QuickJS for Code Mode, and leaves it as it was whether Code Mode is used."""
    if not isinstance(mode := tools.get("codeMode", "auto"), Mapping):
        tools["codeMode"] = {"enabled": mode}
    table(tools, "codeMode").setdefault("executor", "quickjs")
