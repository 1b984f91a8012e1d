"""What a door keeps for each upstream, and what a change of that upstream's settings does to its calls.

- A call keeps the settings that it arrived under, so it is forwarded as it was judged.
- If the name is removed or leads elsewhere, nothing more is sent to the old place, and what is open is cut.
- After any other change, such as a rotated key, only what could go on for long must begin again.
"""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from gateway.base.refusal import Code, Refusal
from gateway.doors.services import Services
from gateway.state.settings import Settings, Upstream

T = TypeVar("T")

_CHANGED = "The upstream's settings have just changed. The call did not run; repeat it."


class PerUpstream(Generic[T]):
    """One object for each upstream of a door, which is built anew when its settings change.

    It is used on the agents' event loop only.
    """

    def __init__(
        self,
        services: Services,
        build: Callable[[str, Upstream], T | None],
        retire: Callable[[T], object] = lambda old: None,
    ) -> None:
        """`build` returns None for an upstream of another door."""
        self._services = services
        self._build = build
        self._retire = retire
        self._built_for: Settings | None = None
        self._built: dict[str, T] = {}

    @property
    def current(self) -> Mapping[str, T]:
        if (settings := self._services.settings) is not self._built_for:
            before = self._built_for.upstreams if self._built_for else {}
            for name in before | settings.upstreams:
                if (upstream := settings.upstreams.get(name)) != before.get(name):
                    self._replace(name, upstream)
            self._built_for = settings
        return self._built

    def _replace(self, name: str, upstream: Upstream | None) -> None:
        old = self._built.pop(name, None)
        if upstream and (new := self._build(name, upstream)):
            self._built[name] = new
        if old:
            self._retire(old)


def objection_to(services: Services, name: str, began_under: Upstream, *, is_waiting: bool) -> Refusal | None:
    """Why something that began under these settings may not go on.

    What `is_waiting`, for an approval or for a server's news, has no outcome to lose by beginning again.
    """
    upstream = services.settings.upstreams.get(name)
    if upstream is began_under or upstream == began_under:
        return None
    if upstream and upstream.destination == began_under.destination and not is_waiting:
        return None
    return Refusal(Code.UPSTREAM_UNREACHABLE, _CHANGED)
