"""Where in the home each thing lives."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


class HomeBusy(Exception):
    pass


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, folder: Path | None) -> "Home":
        """The home in `folder`, or by default in the user's state folder."""
        return cls((folder or _state_folder() / "anchorgate").expanduser().absolute())

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep out any other `serve` or `restore`. The lock is on the folder, and ends with its process."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HomeBusy("Another gateway is already serving this home.") from None
            yield
        finally:
            os.close(folder)

    @property
    def settings(self) -> Path:
        return self.root / "gateway.yaml"

    @property
    def policy(self) -> Path:
        return self.root / "policy.yaml"

    @property
    def screen(self) -> Path:
        """The operator's own screening rules. It need not exist."""
        return self.root / "screen.yaml"

    @property
    def log(self) -> Path:
        return self.root / "log"

    @property
    def log_key(self) -> Path:
        """Signs checkpoints. It is kept outside `log`, so that the log can be shared without it."""
        return self.root / "checkpoint.key"

    @property
    def database(self) -> Path:
        return self.root / "state.db"

    @property
    def moved_database(self) -> Path:
        """What `database` is renamed to once its state is in the replicas' database."""
        return self.root / "state.db.moved"

    def ledger(self, home_id: str) -> Path:
        """What the log says has been taken away. A home that joins replicas begins another, under its id."""
        return self.root / (f"ledger-{home_id}.json" if home_id else "ledger.json")

    @property
    def id(self) -> Path:
        """Tells a replica's home from the others."""
        return self.root / "home.id"

    @property
    def index(self) -> Path:
        """The reality check's projection of the log. It may be deleted."""
        return self.root / "index.db"

    @property
    def index_lock(self) -> Path:
        return self.root / "index.lock"

    @property
    def keys_stamp(self) -> Path:
        return self.root / "keys.stamp"

    @property
    def daily_stamp(self) -> Path:
        return self.root / "daily.stamp"

    @property
    def latch(self) -> Path:
        return self.root / "kill.latch"

    @property
    def addresses(self) -> Path:
        """Where the running gateway listens."""
        return self.root / "addresses.json"

    @property
    def watch_rules(self) -> Path:
        return self.root / "watch.yaml"

    @property
    def watch(self) -> Path:
        """The watchdog's lock, its place in the log, and what it leaves for the gateway."""
        return self.root / "watch"

    @property
    def wardens(self) -> Path:
        """Which wardens answer the running gateway."""
        return self.root / "wardens.json"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def archive(self) -> Path:
        """The log's old segments. Its files may be moved away."""
        return self.root / "archive"

    @property
    def restoring(self) -> Path:
        """Where a backup is unpacked. While it exists, the home is not whole."""
        return self.root / ".restoring"


def _state_folder() -> Path:
    if configured := os.environ.get("XDG_STATE_HOME"):
        return Path(configured)
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/state")


def url_at(host: str, port: int) -> str:
    """Where a listener that is bound to `host` is reached from this machine."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
