"""Moving a harness's MCP servers behind the gateway, and their secrets out of the agent's files."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from jose import JOSEError, jwt

from gateway.base.document import Document
from gateway.base.home import Home
from gateway.base.loose_json import mapping
from gateway.base.tool_names import OWN_SERVER
from gateway.connect.gateway_files import add_entry
from gateway.connect.plan import Plan
from gateway.harnesses.settings_files import CannotConnect, Table, at, plain, table
from gateway.harnesses.site import Site

# The keys that say how a server is reached. Any other, such as a list of allowed tools, stays with the agent.
_OVER_STDIO = ("command", "args", "env", "env_vars", "cwd")
_OVER_HTTP = ("url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var")
_TRANSPORT = frozenset({"type", "headersHelper", *_OVER_STDIO, *_OVER_HTTP})
_SIGNS_IN = ("oauth", "headersHelper", "authProviderType", "oauth_resource")


class _CannotMove(Exception):
    """The server stays with the agent. The message says why."""


class Mover:
    """The agent's token goes only into the account's own settings, since a project's files get committed."""

    def __init__(self, plan: Plan, home: Home, site: Site, url: str, token: str) -> None:
        self._plan, self._site, self._url, self._token = plan, site, url, token
        self._settings = plan.file(home.settings, home.root)
        known = Document.parse((self._settings.after or "").encode(), home.settings).data or {}
        self.upstreams = dict(known.get("upstreams") or {})

    def move(self, files: list[Path]) -> None:
        """Puts the servers of the account and of these files behind the gateway, and adds its own tools."""
        for file in (self._site.mcp_settings, *files):
            self._edit(file, moving=True)
        with self._plan.settings(self._site.mcp_settings, self._site.agent_home) as data:
            table(data, self._site.servers_key)[OWN_SERVER] = self._entry(OWN_SERVER, {})
        if self._settings.after != self._settings.before:
            self._plan.notes.append(
                "Restart the gateway to serve the moved MCP servers. It runs their commands under its own "
                "account. Their tools are denied until the policy knows them: "
                "see `anchorgate policy suggest`."
            )

    def renew(self, files: Iterable[Path]) -> None:
        """Gives the present token to the servers that are behind the gateway already, and moves no other."""
        for file in (self._site.mcp_settings, *files):
            self._edit(file, moving=False)

    def _edit(self, file: Path, *, moving: bool) -> None:
        site, is_own = self._site, _is_own(self._site, file)
        with self._plan.settings(file, site.agent_home) as data:
            for servers, name, project in servers_in(site, data):
                server = plain(servers[name])
                try:
                    if not (is_behind(server, self._url, name) or _has_token_for(server, name)):
                        if not moving:
                            continue
                        folder = project or (None if is_own else file.parent)
                        upstream = _Server(site, server, folder, self._plan.secrets).as_upstream(name)
                        self._check_name_is_free(name, is_own)
                        self._add_upstream(name, upstream)
                except _CannotMove as why:
                    note = f"The MCP server `{name}` stays where it is, judged at the hook: {why}."
                    self._plan.notes.append(note)
                    continue
                self._plan.needs.add(f"{name}: {{mcp:")
                if is_own:
                    servers[name] = self._entry(name, server)
                else:
                    self._replace_in_project(file, servers, name)

    def _check_name_is_free(self, name: str, is_own: bool) -> None:
        """The entry for a project's server may have to go among the account's own, by the same name."""
        if not (is_own or self._site.keeps_projects_apart):
            with self._plan.settings(self._site.mcp_settings, self._site.agent_home) as own:
                other = plain(at(own, self._site.servers_key, name))
            if other is not None and not is_behind(other, self._url, name):
                raise _CannotMove("the account has another server of that name")

    def _add_upstream(self, name: str, upstream: dict[str, Any]) -> None:
        if name not in self.upstreams:
            self._settings.after = add_entry(self._settings.after or "", "upstreams", upstream, name)
        if self.upstreams.setdefault(name, upstream) != upstream:
            raise _CannotMove("the gateway has another upstream of that name")

    def _replace_in_project(self, file: Path, servers: Table, name: str) -> None:
        site, entry = self._site, self._entry(name, plain(servers[name]))
        with self._plan.settings(site.mcp_settings, site.agent_home) as own:
            stays = site.place_project_server(own, file, name, entry)
        if stays is None:
            del servers[name]
        else:
            servers[name] = stays

    def _entry(self, name: str, server: Mapping[str, Any]) -> dict[str, Any]:
        """What the agent gets in the server's place: the gateway's address, and the token."""
        address, headers = f"{self._url}/mcp/{quote(name)}", {"Authorization": f"Bearer {self._token}"}
        kept = {key: value for key, value in server.items() if key not in _TRANSPORT}
        return self._site.server_entry(address, headers) | kept


def tokens_in_projects(site: Site, files: Iterable[Path]) -> dict[Path, set[str]]:
    """Release 0.1 wrote the agent's token into a project's file. An unreadable file is passed over."""
    found = {}
    for file in files:
        with suppress(CannotConnect, OSError):
            if not _is_own(site, file) and file.is_file():
                servers = [each[name] for each, name, _ in servers_in(site, site.read(file))]
                found[file] = {token for server in servers if (token := _token_of(server))}
    return {file: tokens for file, tokens in found.items() if tokens}


def projects_of(site: Site) -> list[Path]:
    """The folders that the account's settings know as projects."""
    return list(map(Path, mapping(site.read(site.mcp_settings).get("projects"))))


def servers_in(site: Site, data: Mapping[str, Any]) -> Iterator[tuple[Table, str, Path | None]]:
    """Each server's table, its name there, and the project that it belongs to."""
    projects = [(Path(folder), each) for folder, each in mapping(data.get("projects")).items()]
    for project, scope in [(None, data), *projects]:
        servers = at(scope, site.servers_key) or at(scope, "mcpServers")
        if isinstance(servers, MutableMapping):
            yield from ((servers, name, project) for name in list(servers))


def is_behind(server: Any, url: str, name: str) -> bool:
    return _address_of(server) == f"{url}/mcp/{quote(name)}" and "command" not in server


def _address_of(server: Any) -> str:
    return str(at(server, "httpUrl") or at(server, "url") or "")


def _is_own(site: Site, file: Path) -> bool:
    """Whether it is the account's file of MCP servers, which belongs to no project."""
    return os.path.realpath(file) == os.path.realpath(site.mcp_settings)


def _token_of(server: Any) -> str | None:
    """The Anchorgate token that the server's entry sends, if it sends one."""
    header = at(server, "headers", "Authorization") or at(server, "http_headers", "Authorization")
    token = str(header).removeprefix("Bearer ")
    with suppress(JOSEError):
        return token if jwt.get_unverified_claims(token).get("aud") == "anchorgate" else None
    return None


def _has_token_for(server: Any, name: str) -> bool:
    """Whether `connect` wrote this entry, perhaps when the gateway had another address."""
    return bool(_token_of(server)) and _address_of(server).endswith(f"/mcp/{quote(name)}")


@dataclass
class _Server:
    """A server in the harness's settings, to be turned into an upstream of the gateway."""

    site: Site
    entry: Any
    folder: Path | None  # its project's
    secrets: set[str]  # gains the values that the diff must hide

    def as_upstream(self, name: str) -> dict[str, Any]:
        if name == OWN_SERVER or not re.fullmatch(r"\w[\w-]{0,63}", name) or "__" in name:
            raise _CannotMove("an upstream cannot have that name")
        entry = self.entry
        if not isinstance(entry, dict) or entry.get("enabled") is False or entry.get("disabled"):
            raise _CannotMove("it is switched off")
        return self._over_stdio() if "command" in entry else self._over_http()

    def _over_stdio(self) -> dict[str, Any]:
        env = {name: self._variable(name) for name in self._listed("env_vars", list)}
        env |= self._values("env")
        self.secrets.update(env.values())
        command = [self._expanded(word) for word in (self.entry["command"], *self._listed("args", list))]
        if not shutil.which(command[0], path=os.defpath) and (found := shutil.which(command[0])):
            env.setdefault("PATH", f"{Path(found).parent}:{os.defpath}")
        cwd = self.entry.get("cwd") or self.folder
        place = {"cwd": str((self.folder or self.site.agent_home) / self._expanded(cwd))} if cwd else {}
        return {"mcp": {"command": command, **({"env": env} if env else {}), **place}}

    def _over_http(self) -> dict[str, Any]:
        headers = self._values("headers") | self._values("http_headers")
        for header, name in self._listed("env_http_headers", dict).items():
            headers[header] = self._variable(name)
        if variable := self.entry.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {self._variable(variable)}"
        self.secrets.update(headers.values())
        address = self._expanded(_address_of(self.entry))
        is_streamable = self.entry.get("type") not in ("sse", "ws") and not address.endswith("/sse")
        if not (is_streamable and address.startswith(("http://", "https://"))):
            raise _CannotMove("the gateway speaks only stdio and Streamable HTTP")
        has_key = headers or urlsplit(address).query or address.startswith("http://")
        if not has_key or any(key in self.entry for key in _SIGNS_IN):
            raise _CannotMove("it may sign in by OAuth, which the gateway cannot do for it")
        return {"mcp": {"url": address}, **({"headers": headers} if headers else {})}

    def _listed(self, key: str, kind: type) -> Any:
        found = self.entry.get(key) or kind()
        if not isinstance(found, kind):
            raise _CannotMove(f"its `{key}` is malformed")
        return found

    def _values(self, key: str) -> dict[str, str]:
        return {name: self._expanded(each) for name, each in self._listed(key, dict).items()}

    def _expanded(self, written: object) -> str:
        """Fills in variables as the harness would, so that the gateway needs none of the agent's."""
        text = str(written)
        if variable := self.site.variable:
            text = variable.sub(lambda found: self._variable(found["name"], found["default"]), text)
        if "${" in text or re.search(r"(^|\s)\$[A-Z_]\w*$", text):
            raise _CannotMove("one of its values would be read as a variable in gateway.yaml")
        return text

    def _variable(self, name: Any, default: str | None = None) -> str:
        """The agent may have written the name, so it gets no value that its own account does not have."""
        is_ours = str(name).startswith("ANCHORGATE_") or self.site.agent_home.stat().st_uid != os.geteuid()
        if is_ours and str(name) in os.environ:
            raise _CannotMove(f"it needs the variable {name}, whose value here is not the agent's")
        if (value := os.environ.get(str(name), default)) is None:
            raise _CannotMove(f"it needs the variable {name}, which is not set here")
        return value
