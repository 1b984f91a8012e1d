"""Gemini CLI loads no hook in a folder that it does not trust, not even the user's or the managed ones."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gateway.connect.plan import Plan, read_settings
from gateway.harnesses.settings_files import CannotConnect, at
from gateway.harnesses.site import Site

_TRUSTED, _PARENT_TRUSTED, _DISTRUSTED = "TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"


def trust(plan: Plan, site: Site, workspaces: Iterable[Path]) -> None:
    """A folder that the user has chosen to distrust is theirs to decide on, so it ends the plan."""
    if not _is_enforced(site):
        return
    with plan.settings(_rules_file(site), site.agent_home) as rules:
        for folder in workspaces:
            if _level(rules, folder) is None:
                rules[str(folder)] = _TRUSTED
                plan.notes.append(
                    f"Gemini CLI runs hooks only in a folder that it trusts, so it will trust {folder}. "
                    "It then also loads that folder's own settings."
                )
            if refused := _untrusted(rules, [folder]):
                raise CannotConnect(
                    f"{refused[0]} is not trusted, so no hook would run there. Change that first."
                )
        if not rules:
            plan.notes.append(
                "Gemini CLI trusts no folder yet, so no hook will run. --workspace DIR adds one."
            )


def without_hooks(site: Site, folders: Iterable[Path]) -> list[Path]:
    """Those of the folders, and of the folders within them, in which no hook would run."""
    return (
        _untrusted(read_settings(_rules_file(site), site.agent_home), folders) if _is_enforced(site) else []
    )


def trusts_any(site: Site) -> bool:
    levels = read_settings(_rules_file(site), site.agent_home).values()
    return not _is_enforced(site) or any(level in (_TRUSTED, _PARENT_TRUSTED) for level in levels)


def visited(site: Site) -> list[Path]:
    """The folders in which Gemini CLI has been started."""
    projects = read_settings(site.config / "projects.json", site.agent_home).get("projects")
    return (
        [Path(folder) for folder in projects if Path(folder).is_dir()] if isinstance(projects, dict) else []
    )


def _rules_file(site: Site) -> Path:
    return site.config / "trustedFolders.json"


def _is_enforced(site: Site) -> bool:
    for file in (site.managed_settings, site.user_settings):  # the first overrides the second
        enabled = at(read_settings(file, site.agent_home), "security", "folderTrust", "enabled")
        if enabled is not None:
            return bool(enabled)
    return True


def _untrusted(rules: Mapping[str, Any], folders: Iterable[Path]) -> list[Path]:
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
