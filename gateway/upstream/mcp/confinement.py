"""Which sandbox a stdio server gets. On Linux, one that cannot have its sandbox does not start.

Falling back would let whoever can make bubblewrap fail, such as another server, take the sandbox away.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.policy import Policy, load_policy
from gateway.policy.packs import SHIPPED
from gateway.sandbox.servers import Guarded
from gateway.state.settings import Settings, credential_files, load_settings

HAS_SANDBOX = sys.platform == "linux"
NO_SANDBOX = (
    "runs without a sandbox, which needs Linux. It can read the gateway's home and every other server's key. "
    "To accept that, list it under `unconfined_servers` in gateway.yaml."
)
WAY_OUT = "To run it without one, list it under `unconfined_servers` in gateway.yaml."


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
    hidden = set(keys)
    if tls := settings.listen.operator_tls:
        hidden.add(home.root / tls.key)
    upstream = settings.upstreams.get(name)
    if upstream and upstream.mcp and upstream.mcp.env_file:
        hidden.discard(home.root / upstream.mcp.env_file)  # It has these values, and may load them too.
    read_only = {SHIPPED.resolve(), *settings.files, *(each for each in rules if SHIPPED not in each.parents)}
    return Guarded(home.root, home.servers / name, frozenset(hidden), frozenset(read_only))
