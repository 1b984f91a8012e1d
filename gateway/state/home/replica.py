"""Whether a home is a replica, and the names of its chains. Without `database`, a home is alone."""

import secrets
from typing import Literal

from gateway.base.document import Document
from gateway.base.files import create_once
from gateway.base.home import Home
from gateway.log import Log
from gateway.state.settings import Settings, load_settings


def database_url(home: Home) -> str | None:
    """Return the shared PostgreSQL's URL, which holds a password. Raises DocumentError."""
    return load_settings(home, only="database").database


def is_replica(home: Home) -> bool:
    """Unlike `database_url`, this needs no variable to be set. Raises DocumentError."""
    written = Document.read(home.settings).data if home.settings.exists() else None
    return isinstance(written, dict) and written.get("database") is not None


def home_id(home: Home) -> str:
    """Return the id that tells this home from the others, whatever name it is served under."""
    if not home.id.exists():
        create_once(home.id, f"{secrets.token_hex(4)}\n".encode())
    return home.id.read_text().strip()


def gateway_chain(settings: Settings) -> str:
    return f"gateway-{settings.replica}" if settings.database else "gateway"


def chain_of(home: Home, writer: Literal["command", "watchdog"]) -> str:
    """These writers use the home's id, since the replica's name may be known only to `serve`."""
    return f"{writer}-{home_id(home)}" if is_replica(home) else writer


def command_log(home: Home) -> Log:
    """All commands write one chain, so each waits for its turn."""
    return Log(home.log, chain_of(home, "command"), home.log_key, wait_for_chain=True)
