"""What a connected harness needs inside the sandbox of `anchorgate run`.

A harness obeys its project's settings, which the agent can write, and those can switch a user's hooks off or
rewrite a call after our verdict. So inside, the hooks are in managed settings, in the sandbox's own /etc.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from gateway.base.files import write_whole
from gateway.connect import programs
from gateway.harnesses.harness import Harness
from gateway.harnesses.hook_command import TOKEN, HookCommand
from gateway.harnesses.settings_files import Table, parse, plain, read, render, table
from gateway.harnesses.site import Site, hook_groups


@dataclass
class _EditsInMemory:
    texts: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def settings(self, file: Path, owner: Path | None) -> Iterator[Table]:
        yield (data := parse(file, self.texts.get(file) or read(file, owner)))
        self.texts[file] = render(file, data, None)


@dataclass(frozen=True)
class SandboxedHarness:
    site: Site
    command: HookCommand | None  # None if it is not connected.

    @classmethod
    def of(cls, harness: Harness) -> "SandboxedHarness":
        for managed in (True, False):
            site = Site.of(harness, None, managed=managed)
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

    def state(self) -> list[Path]:
        """What it writes: its sign-in, its history and its transcripts."""
        site = self.site
        site.config.mkdir(mode=0o700, parents=True, exist_ok=True)
        return [
            site.config,
            *([] if site.mcp_settings.is_relative_to(site.config) else [_made(site.mcp_settings)]),
        ]

    def read_only(self, folder: Path) -> list[Path]:
        """Its hooks and their settings. `folder` is the one that it starts in."""
        site = self.site
        files = [site.hook_folder, *(_made(site.config / name) for name in site.settings_files)]
        if (
            site.checks_managed_owner
        ):  # Then only this keeps a project's settings from switching the hooks off.
            files.append(folder / site.folder)
            if not os.path.lexists(files[-1]):
                files[-1].mkdir()
        return files

    def settings_inside(self, workspace: Path) -> dict[Path, bytes]:
        """The files that it finds in place of the host's."""
        site, edits = self.site, _EditsInMemory()
        with edits.settings(site.user_settings, None) as user:
            for (*parents, key), value in site.sandbox_defaults(workspace).items():
                table(user, *parents).setdefault(key, value)
        if self.command and not (site.managed or site.checks_managed_owner):
            with edits.settings(site.managed_settings, None) as managed:
                # Managed hooks shut the user's own out, so those are copied.
                for event, group in hook_groups(site.read(site.hook_settings)):
                    hooks = table(managed, "hooks")
                    hooks[event] = [*plain(hooks.get(event, [])), group]
            replace(site, managed=True).install(edits, self.command, ())
        return {file: text.encode() for file, text in edits.texts.items()}

    def local_model(self) -> tuple[str, int] | None:
        """The host and port of a model on this machine, whose loopback is not the sandbox's."""
        url = str(self.site.model_url() or "")
        with suppress(ValueError):
            if is_loopback(url) and (parts := urlsplit(url)).port:
                return str(parts.hostname), parts.port
        return None


def is_loopback(url: str) -> bool:
    try:
        return (host := urlsplit(url).hostname) == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _made(file: Path) -> Path:
    """Only a file that exists can be mounted. The agent could create one that does not."""
    if not os.path.lexists(file):
        write_whole(file, b"{}\n" if file.suffix == ".json" else b"")
    return file
