"""Moving a harness's MCP servers behind the gateway, and their secrets out of the agent's files."""

import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jose import JOSEError, jwt

from gateway.base.document import Document
from gateway.base.document_edit import add_entry
from gateway.base.loose_json import mapping
from gateway.base.tool_names import OWN_SERVER
from gateway.connect.plan import Plan
from gateway.connect.server_entry import CannotMove, Moved, ServerEntry, Surroundings, address_of
from gateway.harnesses.settings_files import CannotConnect, Table, at, plain, table
from gateway.harnesses.site import Site
from gateway.state.env_file import with_variables

# The keys that say how a server is reached. Any other, such as a list of allowed tools, stays with the agent.
_OVER_STDIO = ("command", "args", "env", "env_vars", "cwd")
_OVER_HTTP = ("url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var")
_TRANSPORT = frozenset(
    {"type", "transport", "headersHelper", "oauth", "oauth_resource", *_OVER_STDIO, *_OVER_HTTP}
)


class Mover:
    """The agent's token goes only into the account's own settings, since a project's files get committed."""

    def __init__(
        self, plan: Plan, around: Surroundings, url: str, token: str, failed: Mapping[str, str]
    ) -> None:
        """`failed` says of each server that has been tried why it must stay."""
        self._plan, self._around, self._url, self._token, self._failed = plan, around, url, token, failed
        self._site, self._home = around.site, around.home
        self._settings = plan.file(self._home.settings, self._home.root)
        known = Document.parse((self._settings.after or "").encode(), self._home.settings).data or {}
        self.upstreams = dict(known.get("upstreams") or {})
        self._added, self._left = set[str](), set[str]()

    @property
    def shared_names(self) -> set[str]:
        """Each is the name of a server that has moved, and of another that has not."""
        return self._added & self._left

    def move(self, files: list[Path]) -> None:
        """Puts the servers of the account and of these files behind the gateway, and adds its own tools."""
        site = self._site
        for file in (site.mcp_settings, *files):
            self._edit(file, moving=True)
        with self._plan.settings(site.mcp_settings, site.agent_home) as data:
            table(data, *site.servers_path)[OWN_SERVER] = self._entry(OWN_SERVER, {})
        for file in {*_project_files(site, self._around.workspaces)}.difference(files):
            for name, entry in _entries(site, file):
                if not is_behind(entry, self._url, name):
                    self._leave(name, f"a project's file is changed only with `--mcp-config {file}`")
        if any("command" in each.upstream["mcp"] for each in self._plan.moving.values()):
            self._plan.notes.append(
                "The gateway will run these commands under its own account, so they get neither the "
                "variables of the agent's shell nor a working folder that the agent can change."
                if self._around.is_apart
                else "Each command keeps the variables that it would inherit here, and its working folder "
                "unless an agent can write that from a sandbox."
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
                        if not moving or _is_off(server):
                            continue
                        folder = project or (None if is_own else self._project_of(file))
                        moved = ServerEntry(self._around, server, folder, self._plan.secrets).moved(name)
                        self._check_name_is_free(name, is_own)
                        self._add_upstream(name, moved)
                except CannotMove as why:
                    self._leave(name, str(why))
                    continue
                self._plan.needs |= {f"  {name}: ", f"tool: {name}."}
                if is_own:
                    servers[name] = self._entry(name, server)
                else:
                    self._replace_in_project(file, servers, name)

    def _check_name_is_free(self, name: str, is_own: bool) -> None:
        """The entry for a project's server may have to go among the account's own, by the same name."""
        if not (is_own or self._site.keeps_projects_apart):
            with self._plan.settings(self._site.mcp_settings, self._site.agent_home) as own:
                other = plain(at(own, *self._site.servers_path, name))
            if other is not None and not is_behind(other, self._url, name):
                raise CannotMove("the account has another server of that name")

    def _project_of(self, file: Path) -> Path | None:
        """A file that the harness is given by a flag belongs to no project."""
        inner = Path(self._site.project_file)
        return file.parents[len(inner.parts) - 1] if file.match(str(inner)) else None

    def _leave(self, name: str, why: str) -> None:
        self._left.add(name)
        note = f"The MCP server `{name}` stays where it is, judged at the hook: {why}."
        if note not in self._plan.notes:
            self._plan.notes.append(note)
        if name != OWN_SERVER and name not in self.upstreams:
            self._plan.staying.add(name_at_hook(self._site, name))

    def _add_upstream(self, name: str, moved: Moved) -> None:
        if name in self._failed:
            raise CannotMove(self._failed[name])
        if name in self.upstreams:
            if not moved.is_served_by(self.upstreams[name]):
                raise CannotMove("the gateway has another upstream of that name")
            self._plan.moving.setdefault(name, Moved(self.upstreams[name]))
            return
        upstream = moved.upstream
        if moved.inherited:
            env_file = f"environments/{name}.env"
            file = self._plan.file(self._home.root / env_file, self._home.root)
            file.after = with_variables("", dict(sorted(moved.inherited.items())))
            upstream = upstream | {"mcp": upstream["mcp"] | {"env_file": env_file}}
        self._settings.after = add_entry(self._settings.after or "", "upstreams", upstream, name)
        self.upstreams[name], self._plan.moving[name] = upstream, moved
        self._added.add(name)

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
        servers = at(scope, *site.servers_path) or at(scope, "mcpServers")
        if isinstance(servers, MutableMapping):
            yield from ((servers, name, project) for name in list(servers))


def is_behind(server: Any, url: str, name: str) -> bool:
    return address_of(server) == f"{url}/mcp/{quote(name)}" and "command" not in server


def entries_in_use(site: Site, workspaces: Iterable[Path]) -> list[tuple[str, Any]]:
    """The servers that the harness starts with, in the account's settings and in each workspace's."""
    files = (site.mcp_settings, *_project_files(site, workspaces))
    return [each for file in files for each in _entries(site, file)]


def name_at_hook(site: Site, server: str) -> str:
    """The name by which the policy knows a server that the harness reaches directly."""
    return site.harness.server_name(server)


def _project_files(site: Site, workspaces: Iterable[Path]) -> list[Path]:
    files = filter(os.path.isfile, (folder / site.project_file for folder in workspaces))
    return [file for file in files if not _is_own(site, file)]


def _entries(site: Site, file: Path) -> list[tuple[str, Any]]:
    """A file that cannot be read gives the harness no server either."""
    with suppress(CannotConnect, OSError):
        found = [(name, each[name]) for each, name, _ in servers_in(site, site.read(file))]
        return [(name, entry) for name, entry in found if not _is_off(entry)]
    return []


def _is_off(entry: Any) -> bool:
    return not isinstance(entry, dict) or entry.get("enabled") is False or bool(entry.get("disabled"))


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
    return bool(_token_of(server)) and address_of(server).endswith(f"/mcp/{quote(name)}")
