"""Which sandbox a stdio server gets. On Linux, one that cannot have its sandbox does not start.

Falling back would let whoever can make bubblewrap fail, such as another server, take the sandbox away.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.site import Site
from gateway.policy import Policy, load_policy
from gateway.policy.packs import SHIPPED
from gateway.sandbox import agent_folders
from gateway.sandbox.run_by_others import run_by_others
from gateway.sandbox.server_command import ServerCommand
from gateway.sandbox.servers import Guarded
from gateway.state.settings import McpServer, Settings, credential_files, load_settings, own_key_files

HAS_SANDBOX = sys.platform == "linux"
NO_SANDBOX = (
    "runs without a sandbox, which needs Linux. It can read the gateway's home and every other server's key. "
    "To accept that, list it under `unconfined_servers` in gateway.yaml."
)
WAY_OUT = "To run it without one, list it under `unconfined_servers` in gateway.yaml."

_INHERITED = ("PATH", "HOME")


def command_of(server: McpServer) -> ServerCommand:
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ} | server.env
    return ServerCommand(server.command, variables, Path(server.cwd or "").absolute())


def guarded_by_gateway(name: str, settings: Settings, policy: Policy) -> Guarded | None:
    """By the settings and the policy in force. Returns None if the operator has exempted the server."""
    protected = policy.builtin.protected
    assert protected.home is not None
    return _guarded(name, Home(Path(protected.home)), settings, map(Path, protected.files), policy.files)


def guarded_by_command(name: str, settings: Settings, home: Home) -> Guarded | None:
    """The same for a command, whose `settings` have only this server. The rest is read from the home."""
    keys, rules = (*credential_files(home), *settings.credential_files), list[Path]()
    for key in ("unconfined_servers", "listen"):
        with suppress(DocumentError):
            settings = settings.model_copy(update={key: getattr(load_settings(home, only=key), key)})
    with suppress(DocumentError):
        rules += load_policy(home.policy).files
    return _guarded(name, home, settings, keys, rules)


def _guarded(
    name: str, home: Home, settings: Settings, keys: Iterable[Path], rules: Iterable[Path]
) -> Guarded | None:
    if {name, "*"} & set(settings.unconfined_servers):
        return None
    hidden = {*keys, *own_key_files(home, settings)}
    upstream = settings.upstreams.get(name)
    if upstream and upstream.mcp and upstream.mcp.env_file:
        hidden.discard(home.root / upstream.mcp.env_file)  # It has these values, and may load them too.
    read_only = {SHIPPED.resolve(), *settings.files, *(each for each in rules if SHIPPED not in each.parents)}
    return Guarded(
        home=home.root,
        own_folder=home.servers / name,
        keys=frozenset(hidden),
        read_only=frozenset(read_only),
        run_by_others=partial(_run_by_others, name, settings),
        agent_folders=agent_folders.recorded(home),
    )


def _run_by_others(name: str, settings: Settings) -> Iterator[Path]:
    commands = {
        each: command_of(it.mcp) for each, it in settings.upstreams.items() if it.mcp and it.mcp.command
    }
    if own := commands.pop(name, None):
        yield from run_by_others(own, commands.values())
    for harness in HARNESSES.values():
        site = Site.of(harness, None, managed=False)
        yield from (site.hook_folder, *(site.config / name for name in site.settings_files))
