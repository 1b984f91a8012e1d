"""Reads `gateway.yaml` and the files that it names, and says which of them the agent must not reach."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gateway.base.credentials import database_passwords
from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.base.loose_json import mapping
from gateway.base.web import tls
from gateway.policy import Protected
from gateway.state.env_file import loaded_files, read_env_file
from gateway.state.settings.database_url import database_addresses
from gateway.state.settings.schema import Settings
from gateway.state.settings.upstream import Upstream
from gateway.state.substitution import Substitutions


def load_settings(home: Home, only: str | Collection[str] = (), *, is_reload: bool = False) -> Settings:
    """Read the settings, or `only` some keys of them, so that a command needs no upstream's variables.

    On a reload, a missing file or a misspelt key must not put the defaults in the place of what is in force.
    """
    file = home.settings
    document = Document.read(file) if is_reload or file.exists() else Document(file)
    if only and isinstance(document.data, dict):
        wanted = {only} if isinstance(only, str) else set(only)
        if is_reload:
            wanted |= document.data.keys() - Settings.model_fields
        document.data = {key: value for key, value in document.data.items() if key in wanted}
    return settings_in(document, home)


def load_upstream(home: Home, name: str) -> Upstream | None:
    """Read one upstream, so that a command needs no other's variables."""
    document = Document.read(home.settings)
    written = mapping(mapping(document.data).get("upstreams"))
    document.data = {"upstreams": {name: written[name]} if name in written else {}}
    return settings_in(document, home).upstreams.get(name)


def settings_in(document: Document, home: Home) -> Settings:
    """Validate a document, and read the files that it names. Raises DocumentError."""
    found = Substitutions(home.root)
    settings = found.validate(document, Settings)
    public = [*filter(None, [settings.compaction.rubric_file(home)])]
    for name, upstream in settings.upstreams.items():
        try:
            if (server := upstream.mcp) and server.env_file:
                place = ["mcp", "env_file"]
                found.files.append(home.root / server.env_file)
                server.env.update(read_env_file(found.files[-1]) | server.env)
            if upstream.ca is not None:
                place = ["ca"]
                public.append(home.root / Path(upstream.ca).expanduser())
                upstream._authorities = tls.read_authorities(public[-1])
        except (ValueError, RuntimeError) as error:
            problem = document.problem(("upstreams", name, *place), str(error))
            raise DocumentError([problem], [*found.files, *public]) from None
    found.secrets.update(settings.notify, *(each.credentials() for each in settings.upstreams.values()))
    found.secrets.update(database_passwords(settings.database or ""))
    settings._secrets, settings._credential_files = frozenset(found.secrets), tuple(found.files)
    settings._files = (*found.files, *public)
    return settings


def protected(home: Home, settings: Settings | None = None, pids: tuple[int, ...] = ()) -> Protected:
    """What the built-in rules guard for this home."""
    files = settings.credential_files if settings else credential_files(home)
    if settings is None:
        settings = load_settings(home, only="listen")
        with suppress(DocumentError):  # Trying out a policy must work without the database's password.
            settings = settings.model_copy(update={"database": load_settings(home, only="database").database})
    listen, database = settings.listen, database_addresses(settings.database) if settings.database else ()
    hosts = (listen.operator_host, *listen.names)
    on_other_disks = (folder.resolve() for folder in (home.log, home.archive) if folder.is_symlink())
    secret = tuple(map(str, (*files, *own_key_files(home, settings), *on_other_disks)))
    return Protected(str(home.root), listen.operator_port, hosts, pids, database, listen.agent_urls, secret)


def own_key_files(home: Home, settings: Settings) -> list[Path]:
    """The files of `--env-file` and of the operator's TLS key, which may lie outside the home."""
    tls_files = settings.listen.operator_tls
    return [*sorted(loaded_files), *([home.root / tls_files.key] if tls_files else ())]


def credential_files(home: Home) -> tuple[Path, ...]:
    """They are named even if this command can read neither them nor the variables."""
    found = Substitutions(home.root)
    with suppress(DocumentError):
        document = Document.read(home.settings)
        for upstream in mapping(mapping(document.data).get("upstreams")).values():
            if isinstance(env_file := mapping(mapping(upstream).get("mcp")).get("env_file"), str):
                with suppress(ValueError):
                    found.files.append(home.root / found.expand(env_file, "env_file"))
        found.validate(document, Settings)
        return settings_in(document, home).credential_files
    return tuple(found.files)
