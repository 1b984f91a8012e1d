"""What a connected harness needs inside the sandbox of `anchorgate run`.

A harness obeys its project's settings, which the agent can write, and those can switch a user's hooks off or
rewrite a call after our verdict. So inside, the hooks are in managed settings, in the sandbox's own /etc.
A harness that takes those only from root gets a read-only copy of its project's settings, without hooks.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from gateway.base.console import ExplainedError
from gateway.base.files import write_whole
from gateway.connect import programs
from gateway.harnesses.harness import Harness
from gateway.harnesses.hook_command import TOKEN, HookCommand
from gateway.harnesses.plugin_site import PluginSite
from gateway.harnesses.settings_files import Table, parse, plain, read, render, table
from gateway.harnesses.site import Site, hook_groups
from gateway.sandbox.paths import interpreter_of


@dataclass
class _EditsInMemory:
    texts: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def settings(self, file: Path, owner: Path | None) -> Iterator[Table]:
        yield (data := parse(file, self.texts.get(file) or read(file, owner)))
        self.texts[file] = render(file, data, None)

    def put(self, file: Path, owner: Path | None, text: str) -> None:
        self.texts[file] = text


@dataclass(frozen=True)
class SandboxedHarness:
    site: Site
    command: HookCommand | None  # None if it is not connected.

    @classmethod
    def of(cls, harness: Harness) -> "SandboxedHarness":
        for site in Site.all_of(harness, None):
            if command := site.installed():
                break
        return cls(site, command)

    def token(self) -> str | None:
        return (read(self.site.hook_folder / TOKEN, None) or "").strip() or None

    def is_current(self, agent_url: str, workspace: Path) -> bool:
        """Whether `connect` would have nothing to mend. The agent may have written what we find."""
        site, command = self.site, self.command
        files = programs.feed_files(site)
        return (
            command is not None
            and command.url == f"{agent_url}/hooks/{site.harness.name}"
            and not programs.tampering(site, command)
            and all(read(site.hook_folder / name, None) == text for name, text in files.items())
            and not site.switched_off(site.read(site.user_settings), site.read(site.managed_settings))
            and all(finding.state != "fail" for finding in site.findings([workspace]))
        )

    def check(self) -> None:
        """Raises ExplainedError. It changes nothing, so it can come before `connect`."""
        for file in (self.site.config / name for name in self.site.settings_files):
            if file.is_symlink():
                raise ExplainedError(
                    f"{file} is a link, which the agent could replace, since no link can be made read-only. "
                    f"Put a copy in its place, or make all of {self.site.config} the link."
                )

    def state(self) -> list[Path]:
        """What it writes: its sign-in, its history and its transcripts."""
        site = self.site
        site.config.mkdir(mode=0o700, parents=True, exist_ok=True)
        return [
            site.config,
            *([] if site.mcp_settings.is_relative_to(site.config) else [_made(site.mcp_settings)]),
        ]

    def read_only(self, folder: Path) -> list[Path]:
        """Its settings, and the code that it runs with no tool call. `folder` is where it starts."""
        site = self.site
        files = [site.hook_folder, *(_made(site.config / name) for name in site.settings_files)]
        files += _unlinked(site.config / name for name in site.code_folders)
        if isinstance(site, PluginSite) and self.command:
            files += dict.fromkeys(file.parent for file in site.plugin_files(self.command))
        files += filter(_is_script, site.config.iterdir())
        if program := shutil.which(site.program):
            files += filter(Path.is_file, map(Path(program).resolve().with_name, site.helper_programs))
        if site.checks_managed_owner:
            files += [
                _made_folder(folder / site.folder),
                *filter(os.path.lexists, [folder / site.project_file]),
            ]
        return files

    def scratch(self) -> list[Path]:
        return _unlinked(self.site.config / name for name in self.site.session_folders)

    def settings_inside(
        self, workspace: Path, folder: Path, defaults: Mapping[tuple[str, ...], object]
    ) -> dict[Path, bytes]:
        """The files that it finds in place of the host's."""
        site, edits = self.site, _EditsInMemory()
        if site.checks_managed_owner and (folder / site.project_file).is_file():
            with edits.settings(folder / site.project_file, None) as project:
                for key in ("hooks", *site.hooks_switch[:1]):
                    project.pop(key, None)
        with edits.settings(site.user_settings, None) as user:
            for (*parents, key), value in {**site.sandbox_defaults(workspace), **defaults}.items():
                table(user, *parents).setdefault(key, value)
        if self.command and site.can_be_managed and not (site.managed or site.checks_managed_owner):
            with edits.settings(site.managed_settings, None) as managed:
                # Managed hooks shut the user's own out, so those are copied.
                for event, group in hook_groups(site.read(site.hook_settings)):
                    hooks = table(managed, "hooks")
                    hooks[event] = [*plain(hooks.get(event, [])), group]
            replace(site, managed=True).install(edits, self.command, ())
        return {file: text.encode() for file, text in edits.texts.items()}

    def local_services(self) -> Iterator[tuple[str, int]]:
        """The address of each model or messenger on this machine, whose loopback is not the sandbox's."""
        for url in (str(self.site.model_url() or ""), *self.site.messenger_urls()):
            with suppress(ValueError):
                if is_loopback(url) and (parts := urlsplit(url)).port:
                    yield str(parts.hostname), parts.port


def is_loopback(url: str) -> bool:
    try:
        return (host := urlsplit(url).hostname) == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_script(file: Path) -> bool:
    return not file.is_symlink() and file.is_file() and bool(interpreter_of(file))


def _unlinked(folders: Iterable[Path]) -> list[Path]:
    """Nothing can be mounted on a link. What one leads to is inside only if the settings name it."""
    return [_made_folder(each) for each in folders if not each.is_symlink()]


def _made_folder(folder: Path) -> Path:
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700)
    return folder


def _made(file: Path) -> Path:
    """Only a file that exists can be mounted. The agent could create one that does not."""
    if not os.path.lexists(file):
        write_whole(file, b"{}\n" if file.suffix == ".json" else b"")
    return file
