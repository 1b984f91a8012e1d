"""Where a harness keeps its settings on the agent's machine, and whose they are."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gateway.harnesses.harness import CLAUDE_CODE, CODEX, GEMINI, Harness

_MAC = sys.platform == "darwin"
_SUPPORT = Path("/Library/Application Support")


@dataclass(frozen=True)
class _Layout:
    folder: str
    moved_by: str | None  # the variable that names another folder
    hooks: str
    managed: Path
    transcripts: str  # a glob, below the folder
    project_servers: str  # the file in a project that names its MCP servers


_LAYOUTS = {
    CLAUDE_CODE.name: _Layout(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        "settings.json",
        (_SUPPORT / "ClaudeCode" if _MAC else Path("/etc/claude-code")) / "managed-settings.json",
        "projects/**/*.jsonl",
        ".mcp.json",
    ),
    CODEX.name: _Layout(
        ".codex",
        "CODEX_HOME",
        "hooks.json",
        Path("/etc/codex/requirements.toml"),
        "sessions/**/*.jsonl",
        ".codex/config.toml",
    ),
    GEMINI.name: _Layout(
        ".gemini",
        None,
        "settings.json",
        (_SUPPORT / "GeminiCli" if _MAC else Path("/etc/gemini-cli")) / "settings.json",
        "tmp/*/chats/**/*.json*",
        ".gemini/settings.json",
    ),
}


@dataclass(frozen=True)
class Site:
    harness: Harness
    agent_home: Path
    config: Path  # the harness's folder for this account
    managed: bool

    @classmethod
    def of(cls, harness: Harness, agent_home: Path | None, *, managed: bool) -> "Site":
        """Our own environment says where the settings are only when the agent's account is ours."""
        layout, home = _LAYOUTS[harness.name], (agent_home or Path.home()).absolute()
        moved = None if agent_home else os.environ.get(layout.moved_by or "")
        return cls(harness, home, Path(moved).absolute() if moved else home / layout.folder, managed)

    @property
    def hook_settings(self) -> Path:
        return self.managed_settings if self.managed else self.config / _LAYOUTS[self.harness.name].hooks

    @property
    def managed_settings(self) -> Path:
        return _LAYOUTS[self.harness.name].managed

    def is_own(self, file: Path) -> bool:
        """Whether it is the account's file of MCP servers, which belongs to no project."""
        return os.path.realpath(file) == os.path.realpath(self.mcp_settings)

    def project_servers(self, folder: Path) -> Path:
        return folder / _LAYOUTS[self.harness.name].project_servers

    @property
    def hook_folder(self) -> Path:
        return Path("/etc/anchorgate") / self.harness.name if self.managed else self.config / "anchorgate"

    @property
    def hook_owner(self) -> Path | None:
        """The folder whose owner reads and writes the hook's files. Managed ones are root's."""
        return None if self.managed else self.agent_home

    @property
    def transcripts(self) -> str:
        """A glob, below `config`."""
        return _LAYOUTS[self.harness.name].transcripts

    @property
    def user_settings(self) -> Path:
        return self.config / ("config.toml" if self.harness is CODEX else "settings.json")

    @property
    def mcp_settings(self) -> Path:
        if self.harness is not CLAUDE_CODE:
            return self.user_settings
        inside = self.config / ".claude.json"
        is_moved = self.config != self.agent_home / ".claude"
        return inside if is_moved or inside.exists() else self.agent_home / ".claude.json"


@contextmanager
def as_owner_of(folder: Path | None, file: Path | None = None) -> Iterator[None]:
    """When root works in someone's folder, it does so as them.

    What it creates is then theirs, and a link that they planted leads nowhere they could not go themselves.
    If the folder is root's, the first on the way to `file` that is someone else's counts.
    """
    way = [folder.resolve(), *reversed(file.parents if file else ())] if folder and os.geteuid() == 0 else []
    owners = (each.lstat() for each in way if os.path.lexists(each))
    owner = next((each for each in owners if each.st_uid != 0), None)
    if owner is None:
        yield
        return
    group, groups = os.getegid(), os.getgroups()
    os.setgroups([])
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)
