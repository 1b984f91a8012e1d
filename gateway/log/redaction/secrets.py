"""The credentials that this process holds, and those that it held before a reload or a refresh."""

import threading
from collections.abc import Iterable, Iterator

from gateway.log.redaction.known import known_secrets

# A replaced credential may still be valid, but a token that rotates every few minutes must not pile up.
_MOST_REPLACED = 32


class Secrets:
    """Iterating gives every credential to be blanked. Any thread may use it."""

    def __init__(self, configured: Iterable[str] = ()) -> None:
        self._lock = threading.Lock()
        self._held: dict[str, frozenset[str]] = {}
        self._replaced: dict[str, list[str]] = {}
        self.hold("settings", configured)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def hold(self, holder: str, secrets: Iterable[str], *, remember: int = _MOST_REPLACED) -> None:
        """Make these the holder's credentials. Call it before they are first used."""
        with self._lock:
            held = frozenset(secrets)
            earlier = [*self._replaced.get(holder, ()), *self._held.get(holder, ())]
            self._replaced[holder] = [each for each in earlier if each not in held][-remember:]
            self._held[holder] = held
            everything = frozenset[str]().union(*self._held.values(), *self._replaced.values())
            # Compiling comes first, so that it delays the caller and not the next reply.
            self.known, self._all = known_secrets(everything, None), everything
