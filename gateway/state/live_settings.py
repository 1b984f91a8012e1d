"""The settings in force. Those that a running gateway cannot change keep the values that it started with."""

from collections.abc import Iterator

from pydantic import BaseModel

from gateway.base.home import Home
from gateway.base.live import Live, Loaded, versions_of
from gateway.state.settings import Settings, load_settings

# Sockets, their budgets and the database's connections are made once.
_FIXED = ("limits", "database", "replica", "lease")
_LIVE_IN_LISTEN = ("names", "public_url")


class LiveSettings(Live[Settings]):
    def __init__(self, home: Home, started_with: Settings) -> None:
        """`started_with` has the command's flags and the ports that were bound. Raises DocumentError."""
        self._home = home
        self._started_with = started_with
        self._first: Settings | None = None
        super().__init__(home.settings, self._read)

    def _read(self) -> Loaded[Settings]:
        written = load_settings(self._home, is_reload=self._first is not None)
        self._first = self._first or written
        listen = {name: getattr(written.listen, name) for name in _LIVE_IN_LISTEN}
        fixed = {name: getattr(self._started_with, name) for name in _FIXED}
        settings = written.model_copy(
            update={**fixed, "listen": self._started_with.listen.model_copy(update=listen)}
        )
        waiting = [key for key in changed_keys(self._first, written) if _needs_restart(key)]
        return Loaded(settings, (written, versions_of(*written.files)), written.files, waiting)


def changed_keys(old: Settings, new: Settings) -> list[str]:
    """Such as `wait` and `upstreams.mail`. Values are left out, since any may be a credential."""
    before, after = dict(_entries(old)), dict(_entries(new))
    return sorted(key for key in before | after if before.get(key) != after.get(key))


def _entries(settings: Settings) -> Iterator[tuple[str, object]]:
    for name, value in settings:
        if isinstance(value, dict | BaseModel):
            yield from ((f"{name}.{key}", inner) for key, inner in dict(value).items())
        else:
            yield name, value


def _needs_restart(key: str) -> bool:
    section, _, name = key.partition(".")
    return section in _FIXED or (section == "listen" and name not in _LIVE_IN_LISTEN)
