"""Finding secrets in settings files, so that a diff hides them, and the copies that remain of a moved key.

Moving a key to the gateway does not take it out of a harness's backups, its store of sign-ins or a shell's
profile. We name each such file, and delete none of them.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from gateway.base.console import visible
from gateway.base.credentials import credentials_in
from gateway.connect.plan import Plan
from gateway.connect.server_entry import is_path
from gateway.harnesses.hook_command import TOKEN
from gateway.harnesses.settings_files import CannotConnect, as_owner_of, at, parse, plain
from gateway.harnesses.site import Site
from gateway.log import Redactor
from gateway.log.redaction.shapes import is_secret_key

_PRIVATE = ("env", "headers", "http_headers", "notify")
_ADDRESS = re.compile(r"https?://\S+")
_SHORTEST_KEY = 12  # a shorter value is more likely a setting, and would be found by chance
_MOST_FILES = 50_000
_MOST_BYTES = 256 * 1024 * 1024


def redactor_for(plan: Plan) -> Redactor:
    found = (_secrets_in(each.file, text) for each in plan.changes for text in (each.before, each.after))
    # The operator is agreeing to run these, so a variable with the same text must not hide one.
    commands = (at(each.upstream, "mcp", "command") for each in plan.moving.values())
    programs = "\0".join(str(command[0]) for command in commands if command)
    secrets = {each for each in plan.secrets.union(*found) if each not in programs}
    return Redactor(secrets | {each.replace("'", "''") for each in secrets})  # as YAML may quote them


def redacted_diffs(plan: Plan) -> dict[str, str]:
    """A diff for each file, with the secrets blanked. Our programs, token and variables are only named."""
    redactor, diffs = redactor_for(plan), {}
    for change in plan.changes:
        shown = redactor.text(change.diff())
        if change.file.name == TOKEN or change.file.suffix in (".py", ".js") or not shown:
            shown = f"{'---' if change.after is None else '+++'} {change.file}"
        elif change.file.suffix == ".env":
            names = (line.partition("=")[0] for line in (change.after or "").split("\n") if line)
            shown = f"+++ {change.file}: {' '.join(names)}" if change.after else f"--- {change.file}"
        diffs[str(change.file)] = "\n".join(map(visible, shown.replace("\t", "    ").split("\n")))
    return diffs


def _secrets_in(file: Path, text: str | None) -> set[str]:
    """Looks at the whole file, since a diff also shows lines that we did not change."""
    try:
        data = yaml.safe_load(text or "") if file.suffix == ".yaml" else plain(parse(file, text))
        return set(_secrets(data))
    except (CannotConnect, yaml.YAMLError, ValueError, RecursionError):
        return set()  # not a settings file; the redactor still knows secrets by their shape


def _secrets(value: Any, key: str = "", *, private: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _secrets(each, str(name), private=private or name in _PRIVATE)
    elif isinstance(value, list):
        for flag, word in pairwise(["", *value]):
            name = flag if isinstance(flag, str) and flag.startswith("-") and "=" not in flag else ""
            yield from _secrets(word, name, private=private or name in ("--header", "-H"))
    elif isinstance(value, str) and not is_path(value):
        name, _, assigned = value.partition("=")
        if private or is_secret_key(key):
            yield value
        elif is_secret_key(name) and assigned and "://" not in name:
            yield assigned
        elif address := _ADDRESS.search(value):
            # Hosted servers often have the key in their path, so any address may be a way to sign in.
            yield from (address[0].partition("?")[2], *credentials_in("auth", address[0]))


def key_copies(site: Site, upstreams: Any, folders: Iterable[Path], plan: Plan | None = None) -> list[str]:
    """A sentence for each file with a copy. A file that `plan` changes is read as the plan leaves it."""
    if not (upstreams and isinstance(upstreams, Mapping)):
        return []
    keys = {name: _keys_of(each) for name, each in upstreams.items()}
    planned = {file: (change.after or "").encode() for file, change in (plan.files if plan else {}).items()}
    with as_owner_of(site.agent_home):
        files, room = _files(site, folders), _MOST_BYTES
        found = []
        for size, file in files:
            if (room := room - size) < 0:
                found.append(f"{file} and any larger files were not searched for copies of keys.")
                break
            with suppress(OSError):
                content = planned[file] if file in planned else file.read_bytes()
                if names := [name for name, own in keys.items() if _holds(site, file, content, name, own)]:
                    found.append(f"A key of `{'`, `'.join(names)}` remains in {file}.")
    return found


def _keys_of(upstream: Any) -> set[bytes]:
    """A header's value may start with a scheme, such as `Bearer`, which a copy need not have."""
    values = (each.rpartition(" ")[2] for each in _secrets(upstream))
    return {each.encode(errors="replace") for each in values if _may_be_key(each)}


def _may_be_key(value: str) -> bool:
    is_plain_address = "://" in value and "@" not in value and "?" not in value
    return len(value) >= _SHORTEST_KEY and "$" not in value[:1] and not is_plain_address


def _holds(site: Site, file: Path, content: bytes, name: str, keys: set[bytes]) -> bool:
    """A sign-in to the server opens it as well as its key does. Each harness files one under its name."""
    signed_in = file.name == site.sign_ins_file and f'"{name}"'.encode() in content
    return signed_in or any(key in content for key in keys)


def _files(site: Site, folders: Iterable[Path]) -> list[tuple[int, Path]]:
    """The files below the harness's folder, and at the top of the home and of each project, by size."""
    paths: list[Path] = []
    for folder in (site.agent_home, *folders):
        for each in (folder, folder / site.config.name):
            with suppress(OSError):
                paths += each.iterdir()
    for parent, _, names in os.walk(site.config):
        paths += (Path(parent, name) for name in names)
        if len(paths) > _MOST_FILES:
            break
    sized = set()
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG((status := path.stat()).st_mode):
                sized.add((status.st_size, path))
    return sorted(sized)
