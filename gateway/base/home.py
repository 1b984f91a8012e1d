"""The home is the folder that holds all that a gateway keeps. This module names its files."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.base.files import opened_folder, try_lock


@dataclass(frozen=True)
class _File:
    """An attribute of a home that gives the path of one of its files or folders."""

    name: str

    def __get__(self, home: "Home", owner: type) -> Path:
        return home.root / self.name


@dataclass(frozen=True)
class Home:
    root: Path

    settings = _File("gateway.yaml")
    policy = _File("policy.yaml")
    screen = _File("screen.yaml")  # The operator's own screening rules. It need not exist.
    watch_rules = _File("watch.yaml")

    log = _File("log")
    log_key = _File("checkpoint.key")  # It is kept outside `log`, so that the log can be shared without it.
    archive = _File("archive")  # The log's old segments. Its files may be moved away.
    index = _File("index.db")  # The reality check builds it from the log, so it may be deleted.
    index_lock = _File("index.lock")

    database = _File("state.db")
    moved_database = _File("state.db.moved")  # The database, once its state has moved to the replicas' one.
    id = _File("home.id")  # It tells a replica's home from the others.
    keys_stamp = _File("keys.stamp")
    logins_stamp = _File("logins.stamp")
    daily_stamp = _File("daily.stamp")
    restoring = _File(".restoring")  # A backup is unpacked here. While it exists, the home is not whole.

    latch = _File("kill.latch")
    snapshots = _File("snapshots")
    addresses = _File("addresses.json")  # It says where the running gateway listens.
    wardens = _File("wardens.json")  # It says which wardens answer the running gateway.
    bridges = _File("bridges")  # The messages that each bridge has taken on and not finished.
    feeds = _File("feeds")  # For each connected harness with a transcript store, its token and where that is.
    watch = _File("watch")  # The watchdog's lock, its place in the log, and what it leaves for the gateway.

    servers = _File("servers")  # A stdio server sees the folder of its name here, and no more of the home.
    services = _File("services")  # The variables of what `service install` has set up.

    @classmethod
    def at(cls, folder: Path | None) -> "Home":
        """The home in `folder`, or by default in the user's state folder."""
        return cls((folder or _state_folder() / "anchorgate").expanduser().absolute())

    def ledger(self, home_id: str) -> Path:
        """What the log says has been taken away. A home that joins replicas begins another, under its id."""
        return self.root / (f"ledger-{home_id}.json" if home_id else "ledger.json")

    def low_disk_stamp(self, path: Path) -> Path:
        """It exists while the operator knows that the disk of this part of the home is low."""
        return self.root / ("low-disk.stamp" if path == self.root else f"low-disk-{path.name}.stamp")

    def announced(self, what: str) -> str | None:
        """What the running gateway says of itself, which holds even if its settings have changed since."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            return str(json.loads(self.addresses.read_bytes())[what])
        return None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep out any other `serve` or `restore`. The lock is on the folder, and ends with its process."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with opened_folder(self.root) as descriptor:
            if not try_lock(descriptor):
                raise ExplainedError("Another gateway is already serving this home.")
            yield


def _state_folder() -> Path:
    if configured := os.environ.get("XDG_STATE_HOME"):
        return Path(configured)
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/state")


def url_at(host: str, port: int) -> str:
    """Where a listener that is bound to `host` is reached from this machine."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
