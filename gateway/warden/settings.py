"""`warden.yaml`, which says all that the warden may do, and what the warden refuses whatever it says.

- Only root may be able to change the settings.
- No refusal rests on anything that the agent can arrange, such as a process's name. It could otherwise make
  itself unstoppable by passing for the gateway.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gateway.base import units
from gateway.base.console import ExplainedError
from gateway.base.document import Document, Section
from gateway.base.role import TOKEN_NAME
from gateway.warden.measure import User
from gateway.warden.systemd import UNIT_NAME

BUILT_IN_STEPS = (
    *("latch", "cut_calls", "void_approvals", "record", "snapshot", "spread", "replicas"),
    *("host", "isolate", "halt"),
    *("host_latch", "host_snapshot", "network", "crontab", "timers", "user_timers", "services", "processes"),
)

_OUR_UNITS = ("anchorgate.service", "anchorgate-warden.service")


class Refused(ExplainedError):
    """The warden will not do what it was asked. The message says why."""


def _absolute(path: Path) -> Path:
    if not path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError("expected a full path below /, with no `~` or `..`")
    return path


def _name(text: str) -> str:
    if not TOKEN_NAME.fullmatch(text):
        raise ValueError("a name is up to 64 letters, digits, `_`, `-`, `.` or `@`")
    return text


def _unit(kind: str) -> AfterValidator:
    def check(text: str) -> str:
        if not (UNIT_NAME.fullmatch(text) and text.endswith(kind)):
            raise ValueError(f"expected a unit's full name, such as agent{kind}")
        return text

    return AfterValidator(check)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that starts with http:// or https://")
    # `localhost` is two addresses, and the agent could listen on the one that the gateway leaves free.
    return text.rstrip("/").replace("://localhost:", "://127.0.0.1:")


FullPath = Annotated[Path, AfterValidator(_absolute)]
Name = Annotated[str, AfterValidator(_name)]
Seconds = Annotated[float, BeforeValidator(units.seconds), Field(gt=0)]
Words = Annotated[list[str], Field(min_length=1)]


class Plugin(Section):
    name: Name
    stage: int = Field(ge=1, le=3)
    act: Words
    verify: Words
    undo: Words
    timeout: Seconds = 30


class Target(Section):
    user: str | None = None
    folders: list[FullPath] = Field(default_factory=list)
    timers: list[Annotated[str, _unit(".timer")]] = Field(default_factory=list)
    services: list[Annotated[str, _unit(".service")]] = Field(default_factory=list)
    commands: list[Plugin] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.user or self.services or self.commands):
            raise ValueError("nothing would be stopped; give a `user`, `services` or `commands`")
        names = Counter([*BUILT_IN_STEPS, *(plugin.name for plugin in self.commands)])
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"`{twice[0]}` is already the name of a step")
        return self


class SnapshotLimits(Section):
    size: Annotated[int, BeforeValidator(units.size)] = 2**30
    time: Seconds = 60


class Settings(Section):
    gateway: Annotated[str, AfterValidator(_url)] = "http://127.0.0.1:8471"
    gateway_home: FullPath | None = None
    state: FullPath = Path("/var/lib/anchorgate-warden")
    snapshot: SnapshotLimits = Field(default_factory=SnapshotLimits)
    agents: dict[Name, Target] = Field(min_length=1)


def load_settings(file: Path) -> Settings:
    """Raises Refused or DocumentError."""
    if not file.exists():
        raise Refused(f"There is no {file}, so no warden is set up on this host.")
    check_owned_by_root(file)
    return Document.read(file).validate(Settings)


def load_token(settings_file: Path) -> str:
    file = settings_file.with_suffix(".token")
    if not file.exists():
        raise Refused(f"Put the output of `anchorgate token issue NAME --role warden` in {file}.")
    check_owned_by_root(file, secret=True)
    token = file.read_text(errors="replace").strip()
    if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
        raise Refused(f"{file} does not hold a token.")
    return token


def check_owned_by_root(path: Path, *, secret: bool = False) -> None:
    """Only root may be able to change it or any folder above it, also where its links lead."""
    path = path.absolute()
    for step in (path, *path.parents, *path.resolve().parents):
        with suppress(FileNotFoundError):
            found = step.stat()
            if found.st_uid != 0 or found.st_mode & 0o022:
                raise Refused(f"{step} must belong to root, and be writable by nobody else.")
    if secret and path.exists() and path.stat().st_mode & 0o077:
        raise Refused(f"{path} must be readable by root alone.")


def target_user(name: str, gateway_uid: int | None) -> User:
    try:
        user = User.named(name)
    except KeyError:
        raise Refused(f"This host has no user `{name}`.") from None
    spared = {gateway_uid: "the gateway's user", os.getuid(): "the warden's own user", 0: "root"}
    if whose := spared.get(user.uid):
        raise Refused(f"`{name}` is {whose}, which the warden never stops. Give the agent its own user.")
    return user


def check_service(unit: str) -> None:
    own_group = Path("/proc/self/cgroup")
    ours = own_group.read_text().replace("\n", "/").split("/") if own_group.exists() else []
    if unit in (*_OUR_UNITS, *ours):
        raise Refused(f"{unit} runs the gateway or the warden, which the warden never stops.")
