"""The site of a harness that loads a plugin of ours, whose files are the adapter's `plugin/` folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar

from gateway.base.loose_json import decoded
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.settings_files import Table, at, read, table
from gateway.harnesses.site import Edits, Finding, Site

Switch = tuple[Sequence[str], bool]  # the path to a setting, and its value

_COMMAND_FILE = "hook.json"


class PluginSite(Site):
    """An adapter's `switch_on` enables the plugin in the user's settings, and `switched_off` checks that."""

    installs = "plugin"
    plugin_place: ClassVar[str]  # the plugin's folder within `config`
    managed_settings = Path(os.devnull)  # for a harness that has none
    can_be_managed = False

    @property
    def plugin_folder(self) -> Path:
        return self.config / self.plugin_place

    @property
    def hook_settings(self) -> Path:
        return self.user_settings

    def plugin_files(self, command: HookCommand) -> dict[Path, str]:
        shipped = files(f"gateway.harnesses.{self.harness.name}") / "plugin"
        texts = {each.name: each.read_text(encoding="utf-8") for each in shipped.iterdir() if each.is_file()}
        if any(name.endswith(".py") for name in texts):
            # Python would run a cache of bytecode in place of the source that `doctor` checks.
            texts["__pycache__"] = "This is a file so that no bytecode is cached here.\n"
        texts[_COMMAND_FILE] = json.dumps({"command": command.words, "seconds": command.seconds}) + "\n"
        return {self.plugin_folder / name: text for name, text in sorted(texts.items())}

    def install(self, edits: Edits, command: HookCommand, workspaces: Sequence[Path]) -> None:
        for file, text in self.plugin_files(command).items():
            edits.put(file, self.agent_home, text)
        with edits.settings(self.user_settings, self.agent_home) as settings:
            self.switch_on(edits, settings)
            self.stop_previews(settings)

    def preview_switches(self, settings: Mapping[str, Any]) -> Mapping[str, Switch | None]:
        """For each messenger in use, the setting and the value that end its link previews, if there are any.

        A messenger fetches a link to preview it, so even a reply to the operator could carry data to a host.
        """
        return {}

    def stop_previews(self, settings: Table) -> None:
        """A choice that the user has made stays."""
        for (*parents, key), value in filter(None, self.preview_switches(settings).values()):
            table(settings, *parents).setdefault(key, value)

    def preview_findings(self) -> Iterator[Finding]:
        settings = self.read(self.user_settings)
        for name, switch in self.preview_switches(settings).items():
            text = f"On {name}, a link in a reply to you is fetched for a preview, with no card."
            if switch is None:
                yield Finding("link_previews", "warn", text, f"Switch previews off in {name} itself.")
            elif at(settings, *switch[0]) is not switch[1]:
                fix = f"Set `{'.'.join(switch[0])}` to {json.dumps(switch[1])} in {self.user_settings}."
                yield Finding("link_previews", "warn", text, fix)

    def installed(self) -> HookCommand | None:
        match decoded(read(self.plugin_folder / _COMMAND_FILE, self.agent_home) or ""):
            case {"command": [str(python), _, _, str(program), str(url)], "seconds": int(seconds)}:
                return HookCommand(python, Path(program).parent, url, seconds)
        return None

    def altered(self, command: HookCommand) -> str | None:
        ours = self.plugin_files(command)
        for file, text in ours.items():
            if file.is_dir() or read(file, self.agent_home) != text:
                return f"{file} is missing, changed or from another release"
        for folder in dict.fromkeys(file.parent for file in ours):
            if other := next((each for each in sorted(folder.iterdir()) if each not in ours), None):
                return f"{other} is no part of the plugin, and may be loaded with it; remove it"
        return None

    def plain_http_hooks(self) -> Iterator[str]:
        yield from ()

    def owners(self) -> Mapping[str, Sequence[str]]:
        """By channel, the accounts that the harness's own settings take for its owner's.

        The first `connect` proposes them as the operator's, unless it is given others.
        """
        return {}

    def sends_to(self, channel: str, account: str) -> Iterator[dict[str, Any]]:
        """For each tool that can message this account, the `waives`, `match` and `only_args` of an exception.

        `connect` adds each to the policy, for the operator's accounts.
        """
        yield from ()
