"""Which of this shell's variables a service needs. A manager starts it with none of them."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from gateway.base.document import Document
from gateway.base.home import Home
from gateway.harnesses.harness import Harness
from gateway.state.home.replica import is_replica
from gateway.state.settings import load_settings
from gateway.state.substitution import variables_in

BRIDGE_NEEDS = ("TELEGRAM_BOT_TOKEN", "ANCHORGATE_CHANNEL_TOKEN")
SET_BY_SYSTEMD = "CREDENTIALS_DIRECTORY"

_OF_ALL = ("TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")
_OF_THE_GATEWAY = ("ANCHORGATE_REPLICA", "KF_RULE_CACHE_DIR")
_OF_THE_BRIDGE = ("ANCHORGATE_STOP_TOKEN", "ANCHORGATE_OPERATOR_URL")
_OF_A_DATABASE = ("PG*",)


def named_in_settings(home: Home) -> set[str]:
    """The `${NAME}` of `gateway.yaml` and `watch.yaml`. Raises DocumentError."""
    files = filter(Path.exists, (home.settings, home.watch_rules))
    return {name for file in files for name in variables_in(Document.read(file).data)}


def of_gateway(home: Home) -> dict[str, str]:
    database = _OF_A_DATABASE if is_replica(home) else ()
    return _from_shell([*named_in_settings(home) - {SET_BY_SYSTEMD}, *_OF_THE_GATEWAY, *database])


def of_agent(home: Home, agent: str, harness: Harness | None) -> dict[str, str]:
    """Those that `run` would let into its sandbox."""
    sandboxes = load_settings(home, only="sandboxes").sandboxes
    listed = [name for key in ("*", agent) if key in sandboxes for name in sandboxes[key].variables]
    return _from_shell([*listed, *(harness.site.own_variables if harness else ())])


def of_bridge(home: Home, harnesses: Iterable[Harness]) -> dict[str, str]:
    """Its command inherits them, so it also needs those of any agent that it may start."""
    sandboxes = load_settings(home, only="sandboxes").sandboxes
    listed = [name for sandbox in sandboxes.values() for name in sandbox.variables]
    theirs = [name for harness in harnesses for name in harness.site.own_variables]
    return _from_shell([*BRIDGE_NEEDS, *_OF_THE_BRIDGE, *listed, *theirs])


def _from_shell(patterns: list[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if value and any(fnmatchcase(name, each) for each in (*patterns, *_OF_ALL))
    }
