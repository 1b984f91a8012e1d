"""The adapter for Claude Code: its hooks and its settings."""

import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.base.loose_json import mapping
from gateway.harnesses.claude_code.model import ClaudeCodeModel
from gateway.harnesses.claude_code.standalone import ClaudeCodeStandalone
from gateway.harnesses.claude_code.transcript import ClaudeCodeFormat
from gateway.harnesses.harness import Harness, Moment, Payload, text_of
from gateway.harnesses.hook_command import TOKEN, HookCommand
from gateway.harnesses.settings_files import CannotConnect, Table, at, table
from gateway.harnesses.site import Edits, Site, hook_groups, seconds_in

_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
_HEADERS_HELPER = """printf '{{"Authorization": "Bearer %s"}}' "$(cat {})" """.strip()
_SILENT_SECONDS = {"stdio": 1800, "http": 300}
_CALL_SECONDS = 100_000
_PROJECT_SETTINGS = ("settings.json", "settings.local.json")
_NOTICE = re.compile(r"\s*(<(\w+-notification|system-reminder)>|\[SYSTEM NOTIFICATION)")


class ClaudeCodeSite(Site):
    program = "claude"
    folder = ".claude"
    moved_by = "CLAUDE_CONFIG_DIR"
    managed_settings = Path(_MANAGED, "managed-settings.json")
    managed_only = "allowManagedHooksOnly"
    guarded_files = ("settings.json", ".credentials.json")
    transcripts = "projects/**/*.jsonl"
    project_file = ".mcp.json"
    keeps_projects_apart = True
    variable = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")
    reads_cwd = False
    model_variable = "ANTHROPIC_BASE_URL"
    model_hosts = ("api.anthropic.com", "platform.claude.com")
    model_settings = ClaudeCodeModel
    own_variables = ("ANTHROPIC_*", "CLAUDE_*", "MCP_*TIMEOUT*", "MAX_*_TOKENS", "BASH_*_MS", "DISABLE_*")
    code_folders = ("hooks", "plugins", "local")
    session_folders = ("shell-snapshots", "session-env", "sessions", "ide")
    uncovered = "`!command` typed at its prompt and `@file` in a prompt reach no hook."

    @property
    def mcp_settings(self) -> Path:
        inside = self.config / ".claude.json"
        is_moved = self.config != self.agent_home / self.folder
        return inside if is_moved or inside.exists() else self.agent_home / ".claude.json"

    def hook(self, command: HookCommand, *, gate: bool) -> dict[str, Any]:
        """From 2.1.295 on, `onFailure` also covers a shell that cannot start."""
        return super().hook(command, gate=gate) | ({"onFailure": "block"} if gate else {})

    def switch_on(self, edits: Edits, settings: Table) -> None:
        # An `http` hook to the gateway beside ours would have every call judged twice.
        route = f"/hooks/{self.harness.name}"
        for event, group in list(hook_groups(settings)):
            kept = [hook for hook in group["hooks"] if not str(at(hook, "url")).endswith(route)]
            if kept != group["hooks"]:
                edits.notes.append(f"The hook program replaces the `http` hook for {event}.")
                group["hooks"] = kept
                if not kept:
                    settings["hooks"][event].remove(group)
        if settings.get("disableAllHooks"):
            settings["disableAllHooks"] = False

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        if managed.get("disableAllHooks") or (user.get("disableAllHooks") and not self.managed):
            return "`disableAllHooks` is set"
        return super().switched_off(user, managed)

    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        return {("env", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"): "1"}

    def compaction_environment(self, share: float) -> dict[str, str]:
        """By itself Claude Code compacts only at a nearly full context, which leaves nothing to put off."""
        return {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": str(round(share * 100))}

    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        return {"type": "http", "url": address, "headers": headers}

    def environment(self, shell: Mapping[str, str], folder: Path | None) -> dict[str, str]:
        """Each settings file's `env` overrides the shell and the files before it."""
        project = [folder / self.folder / name for name in _PROJECT_SETTINGS] if folder else []
        found = dict(shell)
        for file in (self.user_settings, *project, self.managed_settings):
            with suppress(CannotConnect, OSError):  # Claude Code passes over a file that it cannot read.
                found |= {name: str(value) for name, value in mapping(self.read(file).get("env")).items()}
        return found | ({"CLAUDE_PROJECT_DIR": str(folder)} if folder else {})

    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        usual = _SILENT_SECONDS["stdio" if "command" in entry else "http"]
        silence = seconds_in(environment.get("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"), usual, per_second=1000)
        whole = seconds_in(environment.get("MCP_TOOL_TIMEOUT"), _CALL_SECONDS, per_second=1000)
        own = seconds_in(entry.get("timeout"), 0, per_second=1000)
        return (own, own) if own else (min(silence, whole), whole)

    def place_project_server(self, own: Table, file: Path, name: str, entry: Table) -> Table:
        """Claude Code can ask a command for the header, in a trusted folder or a file named by a flag.

        In any other folder it needs the entry that the account keeps for that project.
        """
        if file.name == self.project_file:
            table(own, "projects", str(file.parent), self.servers_key).setdefault(name, entry)
        helper = _HEADERS_HELPER.format(shlex.quote(str(self.hook_folder / TOKEN)))
        return {key: each for key, each in entry.items() if key != "headers"} | {"headersHelper": helper}


class ClaudeCodePayload(Payload):
    @property
    def failed(self) -> bool:
        return self.event == "PostToolUseFailure"

    @property
    def is_notice(self) -> bool:
        return _NOTICE.match(text_of(self.prompt)) is not None


class ClaudeCode(Harness):
    name = "claude-code"
    title = "Claude Code"
    site = ClaudeCodeSite
    transcript = ClaudeCodeFormat
    payload = ClaudeCodePayload
    standalone = ClaudeCodeStandalone()

    events: Mapping[str, Moment] = {
        "SessionStart": Moment.SESSION_START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PreSkillShellCommand": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "PostToolUseFailure": Moment.AFTER_TOOL,
        "MessageDisplay": Moment.SPEECH,
        "Stop": Moment.TURN_END,
        "SubagentStop": Moment.SUBAGENT_END,
        "PreCompact": Moment.BEFORE_COMPACTION,
        "PostCompact": Moment.COMPACTED,
    }
    carry_context = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")
    halt_at = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
    always_shown = ("PostToolUseFailure",)

    tools = (
        *("Bash", "Monitor", "Read", "Write", "Edit", "NotebookEdit", "WebFetch", "WebSearch", "ToolSearch"),
        *("Agent", "ListAgents", "SendMessage", "TaskStop", "ReportFindings", "Skill", "Workflow"),
        *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "EnterWorktree", "ExitWorktree"),
        *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ListMcpResourcesTool", "ReadMcpResourceTool"),
    )
    question_tools = ("AskUserQuestion",)
    scheduling_tools = ("CronCreate", "ScheduleWakeup")
    # Their results repeat the agent's own arguments, and whole files that the model is not shown.
    unscreened_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit", "TodoWrite")
    mcp_meta_keys = r"claudecode/.+"


HARNESS = ClaudeCode()
