"""Turning a harness's entry for an MCP server into an upstream that gives the server what the harness did.

The agent may have written the entry. So when it has an account of its own, the server gets no variable of
ours, and the gateway's account runs nothing from a place that the agent can change.
"""

import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.base.loose_json import mapping, strings
from gateway.base.tool_names import OWN_SERVER
from gateway.connect.accounts import Account
from gateway.harnesses.settings_files import at
from gateway.harnesses.site import Site
from gateway.state.settings import Upstream

_SIGNS_IN = ("oauth", "oauth_resource")
_MAKES_HEADERS = ("headersHelper", "authProviderType")
# Our name for each key of an entry's `oauth`.
_OAUTH_KEYS = {
    "clientId": "client_id",
    "client_id": "client_id",
    "clientSecret": "client_secret",
    "tokenUrl": "token_url",
    "authorizationUrl": "authorize_url",
    "redirectUri": "redirect_url",
}
_OF_THIS_SHELL = frozenset({"_", "PWD", "OLDPWD", "SHLVL"})


class CannotMove(Exception):
    """The server stays with the agent. The message says why."""


def needs_login(name: str) -> str:
    return f"it needs a login. To move it, run this command again with `--login {name}`"


@dataclass(frozen=True)
class Moved:
    upstream: dict[str, Any]  # as gateway.yaml has it, but for `env_file`
    inherited: dict[str, str] = field(default_factory=dict)
    needs_folder: bool = False

    def is_served_by(self, known: Any) -> bool:
        """Whether an upstream is this server already. Another harness gives other timeouts and variables."""
        keys = ("url", "command", "env", *(["cwd"] if self.needs_folder else []))
        paths = [("headers",), *(("mcp", key) for key in keys)]
        return all(at(known, *path) == at(self.upstream, *path) for path in paths)


@dataclass(frozen=True)
class Surroundings:
    """What is the same for all of a harness's servers."""

    site: Site
    home: Home
    workspaces: Sequence[Path]
    gateways_variables: Collection[str]  # those that gateway.yaml names
    logins: Collection[str]  # the servers that the operator will sign in to

    @cached_property
    def agent(self) -> Account:
        return Account.owning(self.site.agent_home)

    @cached_property
    def is_apart(self) -> bool:
        """Whether the gateway has another account than the agent."""
        return self.home.root.stat().st_uid != self.agent.uid

    @cached_property
    def shell(self) -> dict[str, str]:
        """The variables that the harness starts with. We know them only if it runs on our own account."""
        if self.agent.uid != os.geteuid():
            return {}
        names = (name for name in os.environ if not name.startswith("ANCHORGATE_"))
        found = {name: os.environ[name] for name in names} | {"HOME": str(self.site.agent_home)}
        # Our own virtual environment was activated for this command, and lacks the packages of a server.
        if "VIRTUAL_ENV" in found and Path(found["VIRTUAL_ENV"]).resolve() == Path(sys.prefix).resolve():
            ours, folders = f"{found.pop('VIRTUAL_ENV')}/bin", os.get_exec_path()
            found["PATH"] = os.pathsep.join(sorted(folders, key=lambda folder: folder == ours))
        return found

    @cached_property
    def folder(self) -> Path | None:
        """Where the harness is started, as far as we can tell."""
        here = [Path.cwd()] if self.shell else []
        return next(filter(os.path.isdir, [*self.workspaces, *here]), None)


class ServerEntry:
    def __init__(self, around: Surroundings, entry: Any, project: Path | None, secrets: set[str]) -> None:
        """`secrets` gains the values that the diff must hide."""
        self._around, self._site, self._entry, self._secrets = around, around.site, entry, secrets
        self._project, self._folder = project, project or around.folder
        self._variables = self._site.environment(around.shell, self._folder)

    def moved(self, name: str) -> Moved:
        if name == OWN_SERVER or not re.fullmatch(r"\w[\w-]{0,63}", name) or "__" in name:
            raise CannotMove("an upstream cannot have that name")
        return self._over_stdio() if "command" in self._entry else self._over_http(name)

    def _over_stdio(self) -> Moved:
        env = {name: self._variable(name) for name in self._listed("env_vars", list)} | self._values("env")
        self._secrets.update(filterfalse(is_path, env.values()))
        command = [self._expanded(word) for word in (self._entry["command"], *self._listed("args", list))]
        inherited = self._inherited()
        if "PATH" not in inherited and not shutil.which(command[0], path=os.defpath):
            inherited["PATH"] = os.environ.get("PATH", os.defpath)

        written = self._site.reads_cwd and self._entry.get("cwd")
        cwd = (self._folder or self._site.agent_home) / self._expanded(written) if written else self._folder
        relative, absolute = _paths_among([*command, *env.values()], cwd)
        needs_folder = bool(written or relative)
        if self._around.is_apart:
            program = shutil.which(command[0], path=env.get("PATH") or inherited.get("PATH"))
            used = [
                cwd if needs_folder else None,
                program and Path(program),
                *filter(os.path.isfile, absolute),
            ]
            if open_to_agent := [each for each in used if each and self._around.agent.can_change(each)]:
                raise CannotMove(f"the agent can change {open_to_agent[0]}, and the gateway would run that")
            if cwd and self._around.agent.can_change(cwd):
                cwd = Path("/")  # `npx` and `python -m` run what they find in their folder.

        # Some servers let roots replace the folders on their command line, so the roots have those too.
        named = [os.path.normpath(each) for each in filter(os.path.isdir, (*relative, *absolute))]
        # The folder that we are in is only a guess, so the server is not told that it may use all of it.
        is_known = self._project or self._folder in self._around.workspaces
        roots = [str(self._folder), *named] if self._site.gives_roots and is_known else []
        server = {"command": command, "env": env, "cwd": cwd and os.path.normpath(cwd)}
        upstream = self._upstream(server | {"roots": list(dict.fromkeys(roots))})
        return Moved(upstream, inherited, needs_folder or self._project is not None)

    def _over_http(self, name: str) -> Moved:
        headers = self._values("headers") | self._values("http_headers")
        for header, variable in self._listed("env_http_headers", dict).items():
            headers[header] = self._variable(variable)
        if variable := self._entry.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {self._variable(variable)}"
        self._secrets.update(headers.values())
        address = self._expanded(address_of(self._entry))
        if not address.startswith(("http://", "https://")):
            raise CannotMove("the gateway speaks only stdio and HTTP")
        if any(key in self._entry for key in _MAKES_HEADERS):
            raise CannotMove(f"{self._site.harness.title} makes its credentials anew each time")
        upstream = self._upstream({"url": address}) | ({"headers": headers} if headers else {})
        if name in self._around.logins:
            return Moved(self._with_login(upstream))
        # Some servers list their tools to anyone, so a trial would not show that the calls need a login.
        if any(key in self._entry for key in _SIGNS_IN) or (not headers and self._site.has_signed_in(name)):
            raise CannotMove(needs_login(name))
        return Moved(upstream)

    def _with_login(self, upstream: dict[str, Any]) -> dict[str, Any]:
        """No trial comes before the login, so this makes sure that gateway.yaml will load."""
        given = mapping(self._entry.get("oauth"))
        oauth: dict[str, Any] = {
            ours: self._expanded(given[key]) for key, ours in _OAUTH_KEYS.items() if given.get(key)
        }
        if port := given.get("callbackPort"):
            oauth["redirect_url"] = f"http://localhost:{self._expanded(port)}/callback"
        if scopes := given.get("scopes") or self._entry.get("scopes"):
            oauth["scopes"] = self._expanded(" ".join(strings(scopes))).split()
        if secret := oauth.get("client_secret"):
            self._secrets.add(secret)
        upstream = upstream | {"oauth": oauth or True}
        try:
            Document(self._around.home.settings, upstream).validate(Upstream)
        except DocumentError as error:
            raise CannotMove(f"the gateway cannot use its login: {error.problems[0].cause}") from None
        return upstream

    def _upstream(self, server: dict[str, Any]) -> dict[str, Any]:
        silence, whole = self._site.patience(self._entry, self._variables)
        given = {key: value for key, value in server.items() if value}
        return {"mcp": given | {"longest_call": f"{whole:.0f}s"}, "timeout": f"{silence:.0f}s"}

    def _inherited(self) -> dict[str, str]:
        left_out = _OF_THIS_SHELL.union(self._around.gateways_variables)
        return {
            name: value
            for name, value in self._site.inherited(self._variables).items()
            if name not in left_out and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and _is_text(value)
        }

    def _listed(self, key: str, kind: type) -> Any:
        found = self._entry.get(key) or kind()
        if not isinstance(found, kind):
            raise CannotMove(f"its `{key}` is malformed")
        return found

    def _values(self, key: str) -> dict[str, str]:
        return {name: self._expanded(each) for name, each in self._listed(key, dict).items()}

    def _expanded(self, written: object) -> str:
        """Fills in variables as the harness would, so that the gateway needs none of the agent's."""
        text = str(written)
        if variable := self._site.variable:
            text = variable.sub(lambda found: self._variable(found["name"], found["default"]), text)
        return _literal(text)

    def _variable(self, name: Any, default: str | None = None) -> str:
        if str(name) in os.environ and str(name) not in self._variables:
            raise CannotMove(f"it needs the variable {name}, whose value here is not the agent's")
        if (value := self._variables.get(str(name), default)) is None:
            raise CannotMove(f"it needs the variable {name}, which is not set here")
        if value != default and not is_path(value):
            self._secrets.add(value)
        return _literal(value)


def address_of(entry: Any) -> str:
    return str(at(entry, "httpUrl") or at(entry, "url") or "")


def is_path(value: str) -> bool:
    """The operator needs to see paths. A key in base64 can start with a slash, but with no real folder."""
    return value.startswith("/") and os.path.lexists("/" + value.split("/")[1])


def _literal(text: str) -> str:
    if "${" in text or re.search(r"(^|\s)\$[A-Z_]\w*$", text):
        raise CannotMove("one of its values would be read as a variable in gateway.yaml")
    return text


def _is_text(value: str) -> bool:
    return value.encode(errors="replace").decode() == value and "\0" not in value


def _paths_among(words: Sequence[str], folder: Path | None) -> tuple[list[Path], list[Path]]:
    """The words that are paths within the folder, and those that are full paths. `--db=PATH` counts."""
    values = [word.partition("=")[2] if word.startswith("-") else word for word in words]
    relative = [
        folder / value
        for value in values
        if folder and value[:1] not in "/" and (value.startswith(".") or os.path.lexists(folder / value))
    ]
    return relative, [Path(value) for value in values if value.startswith("/")]
