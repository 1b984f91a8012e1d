"""Hermes Agent as it is installed. Each of its profiles is a home of its own, which needs the plugin too."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from gateway.harnesses.hermes.model import PROVIDERS, HermesModel
from gateway.harnesses.hook_command import TOKEN, HookCommand
from gateway.harnesses.plugin_site import PluginSite, Switch
from gateway.harnesses.settings_files import CannotConnect, Table, as_owner_of, at, plain, read, table
from gateway.harnesses.site import Edits, Finding, seconds_in

_PLUGIN = "anchorgate"
_CALL_SECONDS = 300
_SAFE_MODE = "HERMES_SAFE_MODE"
_NO_PROOF_OF_SENDER = ("EMAIL", "SMS", "GATEWAY")  # Anyone can write an address; the last is no channel.
_MESSENGERS = {
    "telegram": ["https://api.telegram.org"],
    "discord": ["https://discord.com", "https://gateway.discord.gg"],
    "slack": ["https://slack.com", "https://wss-primary.slack.com"],
}
_NO_PREVIEWS = "disable_link_previews"
_INHERITED = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR")


class HermesSite(PluginSite):
    program = "hermes"
    folder = ".hermes"
    moved_by = "HERMES_HOME"
    plugin_place = f"plugins/{_PLUGIN}"
    managed_settings = Path("/etc/hermes/config.yaml")
    settings_file = "config.yaml"
    settings_files = (settings_file, ".env")
    guarded_files = (*settings_files, "auth.json")
    transcripts = "state.db profiles/*/state.db"
    project_file = ".hermes/no-project-settings.yaml"
    servers_key = "mcp_servers"
    variable = re.compile(r"\$\{(?:env:)?(?P<name>[^}]+)\}(?P<default>(?!))?")
    reads_cwd = False
    gives_roots = False
    model_variable = "OPENAI_BASE_URL"
    model_hosts = (
        *("openrouter.ai", "inference-api.nousresearch.com", "portal.nousresearch.com"),
        *("api.anthropic.com", "api.openai.com", "chatgpt.com", "auth.openai.com"),
    )
    own_variables = ("HERMES_*", "OPENROUTER_*", "OPENAI_*", "ANTHROPIC_*")
    # It would look up Telegram's address at two public resolvers, and then dial it around the proxy.
    sandbox_variables: ClassVar[Mapping[str, str]] = {
        "TELEGRAM_FALLBACK_IPS": "149.154.167.220",
        "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1",
    }
    model_settings = HermesModel
    code_folders = ("plugins", "hooks", "scripts", "bin", "hermes-agent", "node", "profiles")
    uncovered = "What a script of `execute_code` does by itself reaches no plugin, so each needs approval."

    @property
    def profiles(self) -> list[Path]:
        """Those that are connected along with this home."""
        return [profile for profile, is_separate in self._all_profiles().items() if not is_separate]

    def plugin_files(self, command: HookCommand) -> dict[Path, str]:
        own = super().plugin_files(command)
        homes = (self.config, *self.profiles)
        return {home / self.plugin_place / file.name: text for home in homes for file, text in own.items()}

    def install(self, edits: Edits, command: HookCommand, workspaces: Sequence[Path]) -> None:
        super().install(edits, command, workspaces)
        with edits.settings(self.user_settings, self.agent_home) as settings:
            # Or it works in the home, where a search would reach its keys and each note would be a card.
            if workspaces and at(settings, "terminal", "cwd") in (None, "", ".", "./", "auto", "cwd"):
                table(settings, "terminal")["cwd"] = str(workspaces[0])
        for profile in self.profiles:
            with edits.settings(profile / self.settings_file, self.agent_home) as settings:
                self.switch_on(edits, settings)
                self.stop_previews(settings)

    def switch_on(self, edits: Edits, settings: Table) -> None:
        plugins = table(settings, "plugins")
        enabled, disabled = (plain(plugins.get(key)) or [] for key in ("enabled", "disabled"))
        if not isinstance(enabled, list) or not isinstance(disabled, list):
            raise CannotConnect("`plugins.enabled` and `plugins.disabled` should be lists")
        if _PLUGIN not in enabled:
            plugins["enabled"] = [*enabled, _PLUGIN]
        if _PLUGIN in disabled:
            plugins["disabled"] = [name for name in disabled if name != _PLUGIN]

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        if not _is_enabled(user, managed):
            file = self.managed_settings if _is_enabled(user, {}) else self.user_settings
            return f"the plugin is not enabled in {file}"
        for profile in self.profiles:
            if not _is_enabled(self.read(profile / self.settings_file), managed):
                return f"the plugin is not enabled in the profile `{profile.name}`"
        return None

    def findings(self, workspaces: Sequence[Path]) -> Iterator[Finding]:
        homes = (self.config, *self.profiles)
        places = {
            str(file): self._variables(file)
            for file in (each / ".env" for each in (*homes, self.managed_settings.parent))
        }
        for place, variables in {**places, "this shell": dict(os.environ)}.items():
            if variables.get(_SAFE_MODE, "").strip().lower() in ("1", "true", "yes", "on"):
                text = f"{_SAFE_MODE} is set in {place}, so Hermes loads no plugin and runs every call."
                yield Finding("safe_mode", "fail", text, f"Take {_SAFE_MODE} out of {place}.")
        for file in (home / self.settings_file for home in homes):
            yield from _bypasses(file, self.read(file))
        for profile in sorted(self._all_profiles().keys() - homes):
            text = f"The profile `{profile.name}` is connected by itself, and is not checked here."
            yield Finding("profiles", "note", text, f"{self.moved_by}={profile} anchorgate doctor hermes")

    def owners(self) -> Mapping[str, Sequence[str]]:
        """Hermes has no owner. Where one account alone may use a messenger, it is taken for theirs."""
        variables = self._variables(self.config / ".env")
        lists = (
            (name.removesuffix("_ALLOWED_USERS"), ids)
            for name, ids in variables.items()
            if name.endswith("_ALLOWED_USERS")
        )
        return {
            channel.lower(): [ids.strip()]
            for channel, ids in lists
            if re.fullmatch(r"[^\s,*]+", ids.strip()) and channel not in _NO_PROOF_OF_SENDER
        }

    def model_url(self) -> object:
        model = self.read(self.user_settings).get("model")
        provider = PROVIDERS.get(str(at(model, "provider")))
        return at(model, "base_url") or (provider and provider.url)

    def messenger_urls(self) -> Sequence[str]:
        settings = self.read(self.user_settings)
        urls: list[str] = []
        for name in self._messengers(settings):
            own = at(settings, "platforms", name, "extra", "base_url")
            urls += [str(own)] if own else _MESSENGERS[name]
        return urls

    def preview_switches(self, settings: Mapping[str, Any]) -> Mapping[str, Switch | None]:
        """Only Telegram has one. A new `telegram` block would hide what is set under `platforms`."""
        is_in_block = at(settings, "telegram", _NO_PREVIEWS) is not None
        place = ("telegram",) if is_in_block else ("platforms", "telegram", "extra")
        switch = (*place, _NO_PREVIEWS), True
        return {name: switch if name == "telegram" else None for name in self._messengers(settings)}

    def _messengers(self, settings: Mapping[str, Any]) -> list[str]:
        variables = self._variables(self.config / ".env")
        return [
            name
            for name in _MESSENGERS
            if variables.get(f"{name.upper()}_BOT_TOKEN") or at(settings, "platforms", name, "token")
        ]

    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        return {
            ("model_catalog", "enabled"): False,
            ("security", "allow_lazy_installs"): False,
            ("security", "tirith_enabled"): False,  # It would be fetched from GitHub, into `bin`.
            ("terminal", "cwd"): str(workspace),
        }

    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        return {"url": address, "headers": headers}

    def environment(self, shell: Mapping[str, str], folder: Path | None) -> dict[str, str]:
        return {**shell, **self._variables(self.config / ".env")}

    def inherited(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {
            name: value
            for name, value in environment.items()
            if name in _INHERITED or name.startswith("XDG_")
        }

    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        seconds = seconds_in(entry.get("timeout"), _CALL_SECONDS)
        return seconds, seconds

    def has_signed_in(self, server: str) -> bool:
        name = re.sub(r"[^\w-]", "_", server).strip("_")
        return read(self.config / "mcp-tokens" / f"{name}.json", self.agent_home) is not None

    def _all_profiles(self) -> dict[Path, bool]:
        """Each with whether it has been connected by itself, as another agent."""
        with as_owner_of(self.agent_home):
            found = sorted(each for each in self.config.glob("profiles/*") if each.is_dir())
            return {each: (each / self.hook_folder.name / TOKEN).exists() for each in found}

    def _variables(self, file: Path) -> dict[str, str]:
        from dotenv import dotenv_values

        text = (read(file, self.agent_home) or "").removeprefix("\ufeff")
        found = dotenv_values(stream=io.StringIO(text), interpolate=False)
        return {name: value for name, value in found.items() if value is not None}


def _is_enabled(user: Mapping[str, Any], managed: Mapping[str, Any]) -> bool:
    """A list in the managed settings takes the place of the user's."""

    def is_in(key: str) -> bool:
        names = at(user if at(managed, "plugins", key) is None else managed, "plugins", key)
        return isinstance(names, list) and _PLUGIN in names

    return is_in("enabled") and not is_in("disabled")


def _bypasses(file: Path, settings: Mapping[str, Any]) -> Iterator[Finding]:
    if at(settings, "model", "openai_runtime") == "codex_app_server":
        text = "Hermes hands its turns to another program, whose calls reach no plugin, so none is let run."
        yield Finding("runtime", "fail", text, f"Take `model.openai_runtime` out of {file}.")
    if (backend := at(settings, "terminal", "backend")) not in (None, "local"):
        text = (
            f"Its commands run on `{backend}`, but links are followed and files are shown from this machine."
        )
        yield Finding(
            "backend", "warn", text, f"Set `terminal.backend: local` in {file}, and use `anchorgate run`."
        )
    enabled = at(settings, "plugins", "enabled")
    if others := [str(name) for name in enabled if name != _PLUGIN] if isinstance(enabled, list) else []:
        text = f"These plugins run beside ours, and can act or change a call unseen: {', '.join(others)}."
        yield Finding("plugins", "note", text)
