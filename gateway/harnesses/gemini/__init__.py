"""The adapter for Gemini CLI: its hooks and its settings.

Gemini CLI loads no hook in a folder that it does not trust, not even a managed one.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from gateway.base.loose_json import mapping
from gateway.harnesses.gemini.standalone import GeminiStandalone
from gateway.harnesses.gemini.transcript import GeminiFormat
from gateway.harnesses.harness import Answer, Harness, Moment, Name, Payload, text_of
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.settings_files import CannotConnect, Table, at, read, table
from gateway.harnesses.site import Edits, Finding, Site, seconds_in

_MANAGED = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
_CALL_SECONDS = 600
# A server does not inherit a variable that looks like a secret, by its name or by a password in its URL.
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CRED(ENTIAL|S)|PRIVATE|CERT", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"://[^:/\s]+:[^@/\s]+@|-----BEGIN ")
_TRUST_RULES = "trustedFolders.json"
_TRUSTED, _PARENT_TRUSTED, _DISTRUSTED = "TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"


class GeminiSite(Site):
    program = "gemini"
    folder = ".gemini"
    managed_settings = Path(_MANAGED, "settings.json")
    checks_managed_owner = True
    hooks_switch = ("hooksConfig", "enabled")
    sign_ins_file = "mcp-oauth-tokens.json"
    settings_files = guarded_files = ("settings.json", _TRUST_RULES)
    transcripts = "tmp/*/chats/**/*.json*"
    project_file = ".gemini/settings.json"
    variable = re.compile(r"\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)(?::-(?P<default>[^}]*))?\})")
    model_variable = "GOOGLE_GEMINI_BASE_URL"
    model_hosts = (
        "generativelanguage.googleapis.com",
        "cloudcode-pa.googleapis.com",
        "oauth2.googleapis.com",
    )
    own_variables = ("GEMINI_API_*", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_GE*", "GOOGLE_CLOUD_*")
    # With the opposite in a project's `.env`, the folder would be distrusted, and no hook would run.
    sandbox_variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_RESTRICTED_MODE": "false"}  # noqa: RUF012
    code_folders = ("hooks", "extensions")
    uncovered = "`!command` and `@file` in a prompt reach no hook. A variable can move its settings."

    def install(self, edits: Edits, command: HookCommand, workspaces: Sequence[Path]) -> None:
        if self._enforces_trust():
            self._trust(edits, workspaces)
        super().install(edits, command, workspaces)

    def hook(self, command: HookCommand, *, gate: bool) -> dict[str, Any]:
        """Gemini CLI counts the timeout in milliseconds."""
        return super().hook(command, gate=gate) | {"timeout": command.timeout(gate=gate) * 1000}

    def switch_on(self, edits: Edits, settings: Table) -> None:
        if self.managed or "hooksConfig" in settings:
            table(settings, "hooksConfig")["enabled"] = True

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        if any("anchorgate" in str(name) for name in at(user, "hooksConfig", "disabled") or ()):
            return "`hooksConfig.disabled` names them"
        return super().switched_off(user, managed)

    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        return {
            ("privacy", "usageStatisticsEnabled"): False,
            ("general", "enableAutoUpdate"): False,
            ("general", "enableAutoUpdateNotification"): False,
        }

    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        return {"httpUrl": address, "headers": headers}

    def environment(self, shell: Mapping[str, str], folder: Path | None) -> dict[str, str]:
        """The nearest `.env` file adds to the shell's variables."""
        from dotenv import dotenv_values

        places = [*([folder, *folder.parents] if folder else ()), self.agent_home]
        for file in (place / name for place in places for name in (f"{self.folder}/.env", ".env")):
            with suppress(CannotConnect, OSError):
                if (text := read(file, self.agent_home)) is not None:
                    found = dotenv_values(stream=StringIO(text.removeprefix("\ufeff")), interpolate=False)
                    return {name: value for name, value in found.items() if value is not None} | dict(shell)
        return dict(shell)

    def inherited(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {
            name: value
            for name, value in environment.items()
            if not (_SECRET_NAME.search(name) or _SECRET_VALUE.search(value))
        }

    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        seconds = seconds_in(entry.get("timeout"), _CALL_SECONDS, per_second=1000)
        return seconds, seconds

    def findings(self, workspaces: Sequence[Path]) -> Iterator[Finding]:
        rules = self.read(self.config / _TRUST_RULES) if self._enforces_trust() else {"/": _TRUSTED}
        again = f"{self.connect_command} --workspace DIR"
        fix, needed = f"Trust it in Gemini CLI, or run `{again}`.", _untrusted(rules, workspaces)
        for folder in needed:
            text = f"Gemini CLI does not trust {folder}, so it runs no hook there."
            yield Finding("folder_trust", "fail", text, fix)
        visited = map(Path, mapping(self.read(self.config / "projects.json").get("projects")))
        for folder in _untrusted(rules, filter(Path.is_dir, visited)):
            if folder not in needed:
                text = f"Gemini CLI was started in {folder}, which it does not trust. It runs no hook there."
                yield Finding("folder_trust", "warn" if workspaces else "fail", text, fix)
        if workspaces and not needed:
            text = "Gemini CLI trusts the workspace, so it runs the hooks there."
            yield Finding("folder_trust", "ok", text)
        elif not (workspaces or any(level in (_TRUSTED, _PARENT_TRUSTED) for level in rules.values())):
            yield Finding("folder_trust", "fail", "Gemini CLI trusts no folder, so it runs no hook.", again)

    def _enforces_trust(self) -> bool:
        for file in (self.managed_settings, self.user_settings):  # the first overrides the second
            if (enabled := at(self.read(file), "security", "folderTrust", "enabled")) is not None:
                return bool(enabled)
        return True

    def _trust(self, edits: Edits, workspaces: Iterable[Path]) -> None:
        """A folder that the user has chosen to distrust is theirs to decide on, so it ends the plan."""
        with edits.settings(self.config / _TRUST_RULES, self.agent_home) as rules:
            for folder in workspaces:
                if _level(rules, folder) is None:
                    rules[str(folder)] = _TRUSTED
                    edits.notes.append(
                        f"Gemini CLI runs hooks only in a folder that it trusts, so it will trust {folder}. "
                        "It then also loads that folder's own settings."
                    )
                if refused := _untrusted(rules, [folder]):
                    text = f"{refused[0]} is not trusted, so no hook would run there. Change that first."
                    raise CannotConnect(text)
            if not rules:
                text = "Gemini CLI trusts no folder yet, so no hook will run. --workspace DIR adds one."
                edits.notes.append(text)


def _untrusted(rules: Mapping[str, Any], folders: Iterable[Path]) -> list[Path]:
    """Those of the folders, and of the folders within them, in which no hook would run."""
    refused = [Path(name) for name, level in rules.items() if level == _DISTRUSTED]
    found = (each for folder in folders for each in (folder, *refused) if _is_within(each, folder))
    return [each for each in dict.fromkeys(found) if _level(rules, each) not in (_TRUSTED, _PARENT_TRUSTED)]


def _level(rules: Mapping[str, Any], folder: Path) -> Any:
    """Of the rules that cover the folder, the one with the longest name decides."""
    covering = [
        name
        for name, level in rules.items()
        if _is_within(folder, Path(name).parent if level == _PARENT_TRUSTED else Path(name))
    ]
    return rules[max(covering, key=len)] if covering else None


def _is_within(folder: Path, outer: Path) -> bool:
    return Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(outer))


class _McpTool(BaseModel):
    server_name: Name
    tool_name: Name


class GeminiPayload(Payload):
    last_words: Any = Field(None, alias="prompt_response")
    mcp_context: _McpTool | None = None

    @property
    def mcp_names(self) -> tuple[str, str] | None:
        return (self.mcp_context.server_name, self.mcp_context.tool_name) if self.mcp_context else None

    @property
    def result_text(self) -> str:
        """The model gets `llmContent`. The rest of the result is the same again, for the terminal."""
        return text_of(mapping(self.result).get("llmContent", self.result))

    @property
    def failed(self) -> bool:
        return bool(mapping(self.result).get("error"))


class Gemini(Harness):
    name = "gemini"
    title = "Gemini CLI"
    site = GeminiSite
    transcript = GeminiFormat
    payload = GeminiPayload
    standalone = GeminiStandalone()

    events: Mapping[str, Moment] = {
        "SessionStart": Moment.SESSION_START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.BEFORE_TOOL,
        "AfterTool": Moment.AFTER_TOOL,
        "AfterAgent": Moment.TURN_END,
    }
    carry_context = ("SessionStart", "BeforeAgent", "AfterTool")
    halt_at = ("BeforeTool", "AfterTool")

    tools = (
        *("run_shell_command", "list_background_processes", "read_background_output", "list_directory"),
        *("read_file", "write_file", "replace", "glob", "grep_search", "web_fetch", "google_web_search"),
        *("invoke_agent", "activate_skill", "update_topic", "ask_user", "enter_plan_mode", "exit_plan_mode"),
        *("list_mcp_resources", "read_mcp_resource"),
    )
    question_tools = ("ask_user",)

    def server_name(self, name: str) -> str:
        return name

    def blocking(self, event: str, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}


HARNESS = Gemini()
