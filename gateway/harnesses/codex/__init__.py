"""The adapter for Codex: its hooks and its settings.

Codex silently skips a user's hook until its config holds a digest of that hook.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from gateway.harnesses.codex.model import CodexModel
from gateway.harnesses.codex.transcript import CodexFormat
from gateway.harnesses.harness import Harness, Moment, Name, Payload
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.settings_files import Table, at, table
from gateway.harnesses.site import Edits, Finding, Site, our_hooks, seconds_in

_CALL_SECONDS = 300
_INHERITED = re.compile(
    r"HOME|LOGNAME|USER|PATH|SHELL|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING"
    r"|SSL_CERT_(FILE|DIR)|\w+_(CA_BUNDLE|CA_CERTS?|CAINFO)|(?i:npm_config_cafile)"
)
_LONGEST_CONTEXT = 10_000  # in Codex's tokens, which are four bytes each


class CodexSite(Site):
    program = "codex"
    folder = ".codex"
    moved_by = "CODEX_HOME"
    managed_settings = Path("/etc/codex/requirements.toml")
    managed_only = "allow_managed_hooks_only"
    hooks_switch = ("features", "hooks")
    hooks_file = "hooks.json"
    settings_file = "config.toml"
    settings_files = (hooks_file, settings_file)
    guarded_files = ("hooks.json", "config.toml", "auth.json", ".credentials.json")
    transcripts = "sessions/**/*.jsonl"
    project_file = ".codex/config.toml"
    servers_key = "mcp_servers"
    gives_roots = False
    model_variable = "OPENAI_BASE_URL"
    model_hosts = ("api.openai.com", "chatgpt.com", "auth.openai.com")
    model_settings = CodexModel
    own_variables = ("OPENAI_*", "CODEX_*")
    helper_programs = ("codex-code-mode-host",)
    code_folders = ("hooks", "plugins", "packages")
    session_folders = ("shell_snapshots", "tmp", "app-server-control", "app-server-daemon")
    uncovered = "Its hosted web search reaches no hook. A halt refuses its calls, but cannot end its turn."

    def model_url(self) -> object:
        config = self.read(self.user_settings)
        provider = at(config, "model_providers", str(config.get("model_provider")))
        return at(provider, "base_url") or config.get("openai_base_url") or super().model_url()

    def switch_on(self, edits: Edits, settings: Table) -> None:
        if self.managed:
            # With `unified_exec`, Codex shows the model what a running command has printed, and calls no
            # hook. Only a managed requirement turns that off.
            table(settings, "features").update(hooks=True, unified_exec=False)
            return
        with edits.settings(self.user_settings, self.agent_home) as config:
            for key, digest in self._digests(settings):
                table(config, "hooks", "state", key)["trusted_hash"] = digest

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        if (fault := super().switched_off(user, managed)) or self.managed:
            return fault
        for key, digest in self._digests(self.read(self.hook_settings)):
            state = at(user, "hooks", "state", key)
            if at(state, "trusted_hash") != digest or at(state, "enabled") is False:
                return "they are not marked as trusted and enabled"
        return None

    def findings(self, workspaces: Sequence[Path]) -> Iterator[Finding]:
        if not (self.managed and at(self.read(self.hook_settings), "features", "unified_exec") is False):
            text = "Codex shows the model what a running command prints, and no hook can withhold that."
            yield Finding("running_output", "warn", text, "sudo anchorgate connect codex --managed")

    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        return {
            ("analytics", "enabled"): False,
            ("check_for_update_on_startup",): False,
            ("features", "daemon_auto_start"): False,  # It would install a copy of itself in `packages`.
            ("features", "plugins"): False,  # With them, every start fetches a catalogue from GitHub.
            ("projects", str(workspace), "trust_level"): "trusted",
        }

    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        return {"url": address, "http_headers": headers}

    def inherited(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in environment.items() if _INHERITED.fullmatch(name)}

    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        seconds = seconds_in(entry.get("tool_timeout_sec"), _CALL_SECONDS)
        return seconds, seconds

    def _entry(self, event: str, command: HookCommand) -> dict[str, Any]:
        """Codex would otherwise cut the middle out of a brief that is longer than 10,000 bytes."""
        entry = super()._entry(event, command)
        if event in self.harness.carry_context:
            entry["hooks"][0]["additionalContextLimit"] = _LONGEST_CONTEXT
        return entry

    def _digests(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """For each of our hooks, its key under `hooks.state` and the digest that Codex expects there."""
        for event in self.harness.events:
            label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
            for index in our_hooks(settings, event):
                hook = {**settings["hooks"][event][index]["hooks"][0], "async": False}
                identity = {"event_name": label, "hooks": [hook]}
                text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                digest = hashlib.sha256(text.encode()).hexdigest()
                yield f"{self.hook_settings}:{label}:{index}:0", f"sha256:{digest}"


class CodexPayload(Payload):
    turn: Name | None = Field(None, alias="turn_id")

    @staticmethod
    def spelling(name: str) -> str:
        """Codex makes an identifier of the name, so `my-files` arrives as `my_files`."""
        return re.sub(r"\W", "_", name, flags=re.ASCII)

    def shortened(self, spelt: str) -> str | None:
        """Codex ends a name with a hash when it is too long, or when two are spelt alike."""
        hashed = re.fullmatch(r"(.+?)_?[0-9a-f]{12}", spelt)
        return hashed[1] if hashed else None


class Codex(Harness):
    name = "codex"
    title = "Codex"
    site = CodexSite
    transcript = CodexFormat
    payload = CodexPayload

    events: Mapping[str, Moment] = {
        "SessionStart": Moment.SESSION_START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "Stop": Moment.TURN_END,
        "SubagentStop": Moment.SUBAGENT_END,
        "PostCompact": Moment.COMPACTED,
    }
    carry_context = ("SessionStart", "UserPromptSubmit", "PostToolUse")
    halt_at = ("PostToolUse",)  # before a tool, Codex takes a halt for a broken answer and runs the tool

    tools = (
        *("Bash", "write_stdin", "apply_patch", "view_image", "clockcurr_time", "clocksleep"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "list_agent_models"),
        *("create_goal", "get_goal", "update_goal", "message_userrequest_user_input"),
        *("request_user_input_async", "send_message_to_user_async", "collaborationfollowup_task"),
        *("collaborationspawn_agent", "collaborationinterrupt_agent", "collaborationlist_agents"),
        *("collaborationsend_message", "collaborationwait_agent"),
    )
    question_tools = ("request_user_input",)
    mcp_meta_keys = r"(codex[/_]|x-codex-).+|(call|item|session|thread|window)Id"

    def size_of(self, context: str) -> int:
        return len(context.encode(errors="replace"))


HARNESS = Codex()
