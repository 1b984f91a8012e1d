"""The gateway's side of the watchdog: it keeps one running, and carries out what any leaves in the home."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from gateway.base.background import Ticker
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.diagnosis.watch.process import FreezeMonitor
from gateway.server.children import Child, OptionalChild
from gateway.server.parts import Parts
from gateway.state.watchdog_orders import requested_kills

_LOOK_SECONDS = 0.2
_QUIET_LOOK_SECONDS = 0.5
_DELAY = 2.0  # This lets the gateway start first, unless a crash in that time could be told to someone.
_LINGERS = 90.0
_PATIENCE = 30.0
_STRANGERS_PATIENCE = 60.0  # One that is not our child shows its progress only every ten seconds.
_FROZEN = "The watchdog that holds this home has stopped making progress."


@contextmanager
def watched(parts: Parts) -> Iterator[None]:
    with closing(OptionalChild()) as child:
        collect = partial(_collect, parts, FreezeMonitor(parts.home, _STRANGERS_PATIENCE), child)
        with closing(Ticker("orders", partial(_pause, parts), collect)):
            yield


def kill_as_asked(parts: Parts, requests: Iterator[tuple[int, str | None]]) -> None:
    for stage, agent in requests:
        if stage > parts.switch.order.stage_of(agent):
            parts.switch.wait_for(parts.switch.kill(Stage(stage), agent, "watchdog", Origin.GATEWAY))


def _pause(parts: Parts) -> float:
    return _QUIET_LOOK_SECONDS if parts.activity.is_quiet else _LOOK_SECONDS


def _child(parts: Parts) -> Child:
    return Child(
        "watchdog",
        "gateway.diagnosis.watch",
        [str(parts.home.root)],
        delay=0 if parts.settings.notify else _DELAY,
        lingers=_LINGERS,
        patience=_PATIENCE,
        on_end=partial(parts.alerts.report, "watchdog_ended"),
        on_frozen=partial(parts.alerts.report, "watchdog_frozen"),
    )


def _collect(parts: Parts, monitor: FreezeMonitor, child: OptionalChild) -> None:
    rules = parts.live_watch_rules.current
    runs_its_own = rules is None or rules.with_serve
    child.keep(_child(parts) if runs_its_own else None)
    try:
        parts.nudges.refresh(parts.home)
        kill_as_asked(parts, requested_kills(parts.home))
        if monitor.sees_a_freeze():
            remedy = "The gateway's own takes over." if runs_its_own else "Restart it."
            parts.alerts.report("watchdog_frozen", f"{_FROZEN} {remedy}")
            if runs_its_own:
                monitor.depose()
    except OSError as error:
        parts.alerts.report("watchdog_unheard", f"The watchdog's orders cannot be collected: {error}")
