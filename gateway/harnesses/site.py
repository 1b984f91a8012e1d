"""A harness as it is installed for one account: where its settings are, and what `connect` puts in them.

The defaults fit a harness that lists hook commands under `hooks` in a settings file. One that loads a plugin
instead has a `PluginSite`.
"""

import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

from gateway.harnesses.harness import GATES, Harness
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.model_settings import ModelSettings, upstream_behind
from gateway.harnesses.settings_files import CannotConnect, Table, at, parse, plain, read, table


class Edits(Protocol):
    """The changes that `connect` will show to the operator. An adapter writes no file by itself."""

    notes: list[str]

    def settings(self, file: Path, owner: Path | None) -> AbstractContextManager[Table]: ...

    def put(self, file: Path, owner: Path | None, text: str) -> None: ...


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`'s report."""

    check: str
    state: Literal["ok", "warn", "fail", "note"]
    text: str
    fix: str | None = None


@dataclass(frozen=True)
class Site(ABC):
    harness: Harness
    agent_home: Path
    config: Path  # the harness's folder for this account
    managed: bool  # whether the hooks go into the settings that only root can write

    installs: ClassVar[str] = "hooks"  # what `doctor` calls them
    program: ClassVar[str]  # the command that starts it
    folder: ClassVar[str]  # the usual place of `config` in the account's home
    moved_by: ClassVar[str | None] = None  # the variable that names another place
    managed_settings: ClassVar[Path]
    can_be_managed: ClassVar[bool] = True  # whether hooks in those stay on, whatever the account does
    # The managed setting that shuts out the user's hooks, which could rewrite a call after our verdict.
    managed_only: ClassVar[str | None] = None
    hooks_switch: ClassVar[Sequence[str]] = ()  # the path to the setting that turns hooks off by being false
    # These are within `config`.
    hooks_file: ClassVar[str] = "settings.json"
    settings_file: ClassVar[str] = "settings.json"
    settings_files: ClassVar[Sequence[str]] = ("settings.json",)  # those that decide whether its hooks run
    sign_ins_file: ClassVar[str] = ".credentials.json"  # where it keeps its sign-ins to MCP servers
    guarded_files: ClassVar[Sequence[str]]  # those that the policy knows by their usual paths
    transcripts: ClassVar[str]  # a glob, or several with spaces between them
    older_transcripts: ClassVar[str] = ""  # the same for releases that are scanned, but not followed

    project_file: ClassVar[str]  # the file in a project that names its MCP servers
    servers_key: ClassVar[str] = "mcpServers"  # with dots, if they are in a table within another
    keeps_projects_apart: ClassVar[bool] = False  # whether the account's settings list servers by project
    # How a server's entry refers to a variable, with the groups `name` and `default`.
    variable: ClassVar[re.Pattern[str] | None] = None
    reads_cwd: ClassVar[bool] = True  # whether an entry can name its server's working folder
    gives_roots: ClassVar[bool] = True  # whether a server is told of the harness's folder as its root

    model_variable: ClassVar[str]  # the variable that names another endpoint for the model
    model_hosts: ClassVar[Sequence[str]]  # the default hosts for the model, and for renewing a sign-in
    model_settings: ClassVar[type[ModelSettings] | None] = None  # None if it speaks no API of the model door
    own_variables: ClassVar[Sequence[str]]  # patterns for those that `run` lets into its sandbox
    sandbox_variables: ClassVar[Mapping[str, str]] = {}  # set there, so that no project's file can set them
    helper_programs: ClassVar[Sequence[str]] = ()  # those that it expects beside its own
    # These folders of `config` are read-only in a sandbox, since it runs what they hold with no tool call.
    code_folders: ClassVar[Sequence[str]] = ()
    # A sandbox has its own of these, which hold the scripts and sockets of sessions that run outside it.
    session_folders: ClassVar[Sequence[str]] = ()
    # Whether it ignores managed settings that root does not own. In a sandbox, root owns nothing.
    checks_managed_owner: ClassVar[bool] = False
    uncovered: ClassVar[str]  # what no hook sees, for `doctor` to say

    @staticmethod
    def of(harness: Harness, agent_home: Path | None, *, managed: bool) -> "Site":
        """Our own environment says where the settings are only when the agent's account is ours."""
        kind, home = harness.site, (agent_home or Path.home()).absolute()
        moved = None if agent_home else os.environ.get(kind.moved_by or "")
        return kind(harness, home, Path(moved).absolute() if moved else home / kind.folder, managed)

    @staticmethod
    def all_of(harness: Harness, agent_home: Path | None) -> "list[Site]":
        """Each place where it may be connected. The managed one comes first."""
        kinds = (True, False) if harness.site.can_be_managed else (False,)
        return [Site.of(harness, agent_home, managed=managed) for managed in kinds]

    @property
    def user_settings(self) -> Path:
        return self.config / self.settings_file

    @property
    def mcp_settings(self) -> Path:
        """The file with the account's own MCP servers, which belong to no project."""
        return self.user_settings

    @property
    def servers_path(self) -> list[str]:
        return self.servers_key.split(".")

    @property
    def hook_settings(self) -> Path:
        return self.managed_settings if self.managed else self.config / self.hooks_file

    @property
    def hook_folder(self) -> Path:
        return Path("/etc/anchorgate") / self.harness.name if self.managed else self.config / "anchorgate"

    @property
    def hook_owner(self) -> Path | None:
        """The folder whose owner reads and writes the hook's files. Managed ones are root's."""
        return None if self.managed else self.agent_home

    @property
    def connect_command(self) -> str:
        return f"anchorgate connect {self.harness.name}{' --managed' if self.managed else ''}"

    def read(self, file: Path) -> dict[str, Any]:
        """A settings file's content, to be looked at. It is empty if there is no file."""
        return dict(plain(parse(file, read(file, self.agent_home))))

    def model_url(self) -> object:
        """The endpoint that the account has chosen for its model, if it has."""
        in_settings = at(self.read(self.user_settings), "env", self.model_variable)
        return in_settings or os.environ.get(self.model_variable)

    def model_upstream(self, gateway: str) -> str | None:
        """The upstream whose door it uses, at this gateway or where its hooks say that the gateway was."""
        url, command = self.model_url(), self.installed()
        was_at = command.gateway if command else gateway
        return upstream_behind(url, gateway) or upstream_behind(url, was_at)

    def messenger_urls(self) -> Sequence[str]:
        """Where the harness itself reaches the messengers that its settings name."""
        return ()

    def install(self, edits: Edits, command: HookCommand, workspaces: Sequence[Path]) -> None:
        """Plan the changes that make the harness run `command` at each of its events."""
        with edits.settings(self.hook_settings, self.hook_owner) as settings:
            hooks = table(settings, "hooks")
            for event in self.harness.events:
                _put(hooks, event, self._entry(event, command))
            if self.managed and self.managed_only:
                settings[self.managed_only] = True
            self.switch_on(edits, settings)

    def hook(self, command: HookCommand, *, gate: bool) -> dict[str, Any]:
        return {"type": "command", "command": command.line(gate=gate), "timeout": command.timeout(gate=gate)}

    @abstractmethod
    def switch_on(self, edits: Edits, settings: Table) -> None:
        """Plan whatever else the hooks in `settings` need in order to run."""

    @abstractmethod
    def sandbox_defaults(self, workspace: Path) -> dict[tuple[str, ...], object]:
        """User settings for a sandbox, by their paths, where the user has chosen nothing else.

        They keep it from calling home, as each such connection would wait for an approval, and answer the
        questions whose answers it could not save there.
        """

    def compaction_environment(self, share: float) -> dict[str, str]:
        """The `env` settings that make the harness offer a compaction when its context is this full."""
        return {}

    @abstractmethod
    def server_entry(self, address: str, headers: dict[str, str]) -> dict[str, Any]:
        """The entry for an MCP server that is reached over Streamable HTTP."""

    def environment(self, shell: Mapping[str, str], folder: Path | None) -> dict[str, str]:
        """The harness's variables, when it is started in `folder` with those of `shell`."""
        return dict(shell)

    def inherited(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Those of its variables that the harness passes on to a stdio server."""
        return dict(environment)

    @abstractmethod
    def patience(self, entry: Mapping[str, Any], environment: Mapping[str, str]) -> tuple[float, float]:
        """The seconds that the harness waits for a silent server, and for a whole call."""

    def has_signed_in(self, server: str) -> bool:
        return f'"{server}"' in (read(self.config / self.sign_ins_file, self.agent_home) or "")

    def place_project_server(self, own: Table, file: Path, name: str, entry: Table) -> Table | None:
        """Put the entry for a server of a project's `file` into `own`, the account's settings.

        Returns what is to stay in `file`. That must not hold the token, since a project gets committed.
        """
        table(own, *self.servers_path)[name] = entry
        return None

    def installed(self) -> HookCommand | None:
        """The command that runs before a tool, if it looks like ours. The agent may have written it."""
        found = our_hooks(self.read(self.hook_settings), self.harness.tool_event)
        return next(iter(found.values()), None)

    def altered(self, command: HookCommand) -> str | None:
        """The first thing that is not exactly as `install` leaves it, in words."""
        settings = self.read(self.hook_settings)
        for event in self.harness.events:
            found = [settings["hooks"][event][index] for index in our_hooks(settings, event)]
            if found != [self._entry(event, command)]:
                return f"its {event} hook is missing or was changed"
        return None

    def plain_http_hooks(self) -> Iterator[str]:
        """The events with a hook that calls a gateway without our program, and believes whoever answers."""
        for event, group in hook_groups(self.read(self.hook_settings)):
            for hook in group["hooks"]:
                called = f"{at(hook, 'url')} {at(hook, 'command')}"
                is_ours = HookCommand.parse(at(hook, "command"))
                if re.search(rf"https?://\S*/hooks/{self.harness.name}\b", called) and not is_ours:
                    yield event

    def switched_off(self, user: Mapping[str, Any], managed: Mapping[str, Any]) -> str | None:
        """Why the harness does not run the installed hooks, given its user and managed settings."""
        in_force = [managed] if self.managed else [managed, user]
        if False in (at(each, *self.hooks_switch) for each in in_force):
            return "hooks are disabled"
        if not self.managed and self.managed_only and managed.get(self.managed_only):
            return "managed settings allow only managed hooks"
        return None

    def findings(self, workspaces: Sequence[Path]) -> Iterator[Finding]:
        """The checks that `doctor` makes for this harness alone."""
        yield from ()

    def _entry(self, event: str, command: HookCommand) -> dict[str, Any]:
        return {"hooks": [self.hook(command, gate=self.harness.events[event] in GATES)]}


def seconds_in(written: object, default: float, *, per_second: int = 1) -> float:
    """A timeout from a harness's settings. One that is no positive number is ignored."""
    with suppress(ValueError):
        if 0 < (number := float(str(written))) < math.inf:
            return math.ceil(number / per_second)
    return default


def our_hooks(settings: Mapping[str, Any], event: str) -> dict[int, HookCommand]:
    """Our entries for an event, by their places in its list."""
    groups, found = plain(at(settings, "hooks", event)), {}
    for index, group in enumerate(groups if isinstance(groups, list) else ()):
        match group:
            case {"hooks": [{"command": line}]} if command := HookCommand.parse(line):
                found[index] = command
    return found


def hook_groups(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every well-formed entry, ours or not, with its event."""
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            if isinstance(at(group, "hooks"), list):
                yield event, group


def _put(hooks: Table, event: str, group: dict[str, Any]) -> None:
    """An entry keeps its place, because Codex knows the user's other hooks by theirs."""
    if hooks.get(event) is None:
        hooks[event] = [group]
    elif not isinstance(hooks[event], list):
        raise CannotConnect(f"`hooks.{event}` should be a list")
    elif found := our_hooks({"hooks": hooks}, event):
        hooks[event][min(found)] = group
    else:
        hooks[event].append(group)
