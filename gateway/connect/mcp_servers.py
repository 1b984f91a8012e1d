"""Moving a harness's MCP servers behind the gateway, and their secrets out of the agent's files."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from jose import JOSEError, jwt

from gateway.base.document import Document
from gateway.base.home import Home
from gateway.base.tool_names import OWN_SERVER
from gateway.connect import yaml_edit
from gateway.connect.plan import Change, Plan, read_settings
from gateway.harnesses.harness import CLAUDE_CODE, CODEX, GEMINI
from gateway.harnesses.hook_command import TOKEN
from gateway.harnesses.settings_files import CannotConnect, Table, at, plain, table
from gateway.harnesses.site import Site

_BRACED = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")
_BRACED_OR_BARE = re.compile(r"\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)(?::-(?P<default>[^}]*))?\})")
# The keys that say how a server is reached. Any other, such as a list of allowed tools, stays with the agent.
_OVER_STDIO = ("command", "args", "env", "env_vars", "cwd")
_OVER_HTTP = ("url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var")
_TRANSPORT = frozenset({"type", "headersHelper", *_OVER_STDIO, *_OVER_HTTP})
_HEADERS_HELPER = """printf '{{"Authorization": "Bearer %s"}}' "$(cat {})" """.strip()
_SIGNS_IN = ("oauth", "headersHelper", "authProviderType", "oauth_resource")


class _Stays(Exception):
    """Why a server cannot be moved."""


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
            table(data, _servers_key(self._site))[OWN_SERVER] = self._pointer(OWN_SERVER, {})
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
        site, is_own = self._site, self._site.is_own(file)
        with self._plan.settings(file, site.agent_home) as data:
            for servers, name, project in servers_in(data):
                server = plain(servers[name])
                try:
                    if not (is_behind(server, self._url, name) or _has_token_for(server, name)):
                        if not moving:
                            continue
                        folder = project or (None if is_own else file.parent)
                        upstream = _upstream(site, name, server, folder, self._plan.secrets)
                        self._check_name_is_free(name, is_own)
                        _add(self._settings, self.upstreams, name, upstream)
                except _Stays as why:
                    note = f"The MCP server `{name}` stays where it is, judged at the hook: {why}."
                    self._plan.notes.append(note)
                    continue
                self._plan.needs.add(f"{name}: {{mcp:")
                if is_own:
                    servers[name] = self._pointer(name, server)
                else:
                    self._point_from_project(file, servers, name)

    def _check_name_is_free(self, name: str, is_own: bool) -> None:
        """Codex and Gemini CLI get a project's pointer in the account's settings, by the same name."""
        if not is_own and self._site.harness is not CLAUDE_CODE:
            with self._plan.settings(self._site.mcp_settings, self._site.agent_home) as own:
                other = plain(at(own, _servers_key(self._site), name))
            if other is not None and not is_behind(other, self._url, name):
                raise _Stays("the account has another server of that name")

    def _point_from_project(self, file: Path, servers: Table, name: str) -> None:
        """Claude Code can ask a command for the header, in a trusted folder or a file named by a flag.

        In any other folder it needs the entry that the account keeps for that project.
        """
        site, pointer = self._site, self._pointer(name, plain(servers[name]))
        with self._plan.settings(site.mcp_settings, site.agent_home) as own:
            if site.harness is not CLAUDE_CODE:
                table(own, _servers_key(site))[name] = pointer
                del servers[name]
                return
            if file == site.project_servers(file.parent):
                table(table(table(own, "projects"), str(file.parent)), "mcpServers").setdefault(name, pointer)
        helper = _HEADERS_HELPER.format(shlex.quote(str(site.hook_folder / TOKEN)))
        servers[name] = {key: each for key, each in pointer.items() if key != "headers"} | {
            "headersHelper": helper
        }

    def _pointer(self, name: str, server: Mapping[str, Any]) -> dict[str, Any]:
        address, headers = f"{self._url}/mcp/{quote(name)}", {"Authorization": f"Bearer {self._token}"}
        kept = {key: value for key, value in server.items() if key not in _TRANSPORT}
        if self._site.harness is CODEX:
            return {"url": address, "http_headers": headers, **kept}
        if self._site.harness is GEMINI:
            return {"httpUrl": address, "headers": headers, **kept}
        return {"type": "http", "url": address, "headers": headers, **kept}


def tokens_in_projects(site: Site, files: Iterable[Path]) -> dict[Path, set[str]]:
    """Release 0.1 wrote the agent's token into a project's file. An unreadable file is passed over."""
    found = {}
    for file in files:
        with suppress(CannotConnect, OSError):
            if not site.is_own(file) and file.is_file():
                servers = [each[name] for each, name, _ in servers_in(read_settings(file, site.agent_home))]
                found[file] = {token for server in servers if (token := _token_of(server))}
    return {file: tokens for file, tokens in found.items() if tokens}


def projects_of(site: Site) -> list[Path]:
    """The folders that the account's settings know as projects."""
    projects = read_settings(site.mcp_settings, site.agent_home).get("projects")
    return [Path(folder) for folder in projects] if isinstance(projects, dict) else []


def servers_in(data: Mapping[str, Any]) -> Iterator[tuple[Table, str, Path | None]]:
    """Each server's table, its name there, and the project that it belongs to."""
    projects = data.get("projects")
    scopes = [
        (None, data),
        *(
            (Path(folder), each)
            for folder, each in (projects.items() if isinstance(projects, Mapping) else ())
        ),
    ]
    for project, scope in scopes:
        servers = scope.get("mcpServers", scope.get("mcp_servers")) if isinstance(scope, Mapping) else None
        if isinstance(servers, MutableMapping):
            yield from ((servers, name, project) for name in list(servers))


def is_behind(server: Any, url: str, name: str) -> bool:
    if not isinstance(server, Mapping):
        return False
    return f"{url}/mcp/{quote(name)}" == server.get("httpUrl", server.get("url")) and "command" not in server


def _add(settings: Change, upstreams: dict[str, Any], name: str, upstream: dict[str, Any]) -> None:
    if name not in upstreams:
        settings.after = yaml_edit.add_entry(settings.after or "", "upstreams", upstream, name)
    if upstreams.setdefault(name, upstream) != upstream:
        raise _Stays("the gateway has another upstream of that name")


def _servers_key(site: Site) -> str:
    return "mcp_servers" if site.harness is CODEX else "mcpServers"


def _token_of(server: Any) -> str | None:
    """The token of a gateway's that the server's entry sends, if it sends one."""
    header = at(server, "headers", "Authorization") or at(server, "http_headers", "Authorization")
    token = str(header).removeprefix("Bearer ")
    with suppress(JOSEError):
        return token if jwt.get_unverified_claims(token).get("aud") == "anchorgate" else None
    return None


def _has_token_for(server: Any, name: str) -> bool:
    """Whether it is a pointer of ours, though the gateway may have had another address then."""
    address = at(server, "httpUrl") or at(server, "url")
    return bool(_token_of(server)) and str(address).endswith(f"/mcp/{quote(name)}")


def _upstream(site: Site, name: str, server: Any, folder: Path | None, secrets: set[str]) -> dict[str, Any]:
    if name == OWN_SERVER or not re.fullmatch(r"\w[\w-]{0,63}", name) or "__" in name:
        raise _Stays("an upstream cannot have that name")
    if not isinstance(server, dict) or server.get("enabled") is False or server.get("disabled"):
        raise _Stays("it is switched off")
    if "command" in server:
        return _over_stdio(site, server, folder, secrets)
    return _over_http(site, server, secrets)


def _over_stdio(site: Site, server: dict[str, Any], folder: Path | None, secrets: set[str]) -> dict[str, Any]:
    env = {name: _variable(site, name) for name in _listed(server, "env_vars", list)}
    env |= _values(site, server, "env")
    secrets.update(env.values())
    command = [_expanded(site, word) for word in (server["command"], *_listed(server, "args", list))]
    if not shutil.which(command[0], path=os.defpath) and (found := shutil.which(command[0])):
        env.setdefault("PATH", f"{Path(found).parent}:{os.defpath}")
    cwd = server.get("cwd") or folder
    place = {"cwd": str((folder or site.agent_home) / _expanded(site, cwd))} if cwd else {}
    return {"mcp": {"command": command, **({"env": env} if env else {}), **place}}


def _over_http(site: Site, server: dict[str, Any], secrets: set[str]) -> dict[str, Any]:
    headers = _values(site, server, "headers") | _values(site, server, "http_headers")
    headers |= {
        header: _variable(site, name) for header, name in _listed(server, "env_http_headers", dict).items()
    }
    if variable := server.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer {_variable(site, variable)}"
    secrets.update(headers.values())
    address = _expanded(site, server.get("httpUrl") or server.get("url") or "")
    if (
        server.get("type") in ("sse", "ws")
        or not address.startswith(("http://", "https://"))
        or address.endswith("/sse")
    ):
        raise _Stays("the gateway speaks only stdio and Streamable HTTP")
    has_key = headers or urlsplit(address).query or address.startswith("http://")
    if not has_key or any(key in server for key in _SIGNS_IN):
        raise _Stays("it may sign in by OAuth, which the gateway cannot do for it")
    return {"mcp": {"url": address}, **({"headers": headers} if headers else {})}


def _listed(server: dict[str, Any], key: str, kind: type) -> Any:
    found = server.get(key) or kind()
    if not isinstance(found, kind):
        raise _Stays(f"its `{key}` is malformed")
    return found


def _values(site: Site, server: dict[str, Any], key: str) -> dict[str, str]:
    return {name: _expanded(site, each) for name, each in _listed(server, key, dict).items()}


def _expanded(site: Site, written: object) -> str:
    """As the harness would have filled it in, so that the gateway needs none of the agent's variables."""
    text = str(written)
    if site.harness is not CODEX:
        pattern = _BRACED if site.harness is CLAUDE_CODE else _BRACED_OR_BARE
        text = pattern.sub(lambda found: _variable(site, found["name"], found["default"]), text)
    if "${" in text or re.search(r"(^|\s)\$[A-Z_]\w*$", text):
        raise _Stays("one of its values would be read as a variable in gateway.yaml")
    return text


def _variable(site: Site, name: Any, default: str | None = None) -> str:
    """The agent may have written the name, so it gets no value that its own account does not have."""
    is_ours = str(name).startswith("ANCHORGATE_") or site.agent_home.stat().st_uid != os.geteuid()
    if is_ours and str(name) in os.environ:
        raise _Stays(f"it needs the variable {name}, whose value here is not the agent's")
    if (value := os.environ.get(str(name), default)) is None:
        raise _Stays(f"it needs the variable {name}, which is not set here")
    return value
