"""`anchorgate warden`, `anchorgate kill --local` and `anchorgate firewall`."""

import logging
import os
import re
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from gateway.base.latch import Stage
from gateway.base.warden_wire import HostState
from gateway.warden import refusals
from gateway.warden.guard import Guard, GuardedAgents
from gateway.warden.host import firewall
from gateway.warden.host.measure import Failed, run
from gateway.warden.host.waiting import locked
from gateway.warden.refusals import Refused

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_REHEARSAL_SECONDS = 60
_START_SECONDS = 20
_NOTIFY_SECONDS = 1


def serve(posts: GuardedAgents, token: str) -> NoReturn:
    """Until the process is ended, which lifts nothing. Raises Refused or OSError, at start only."""
    posts.make_room()
    guards = posts.guards.values()
    with locked(posts.settings.state, patience=0) as is_alone:
        if not is_alone:
            raise Refused(f"Another warden is already using {posts.settings.state}.")
        if not any(guard.latch.hold.stage for guard in guards):  # nothing may keep a stage from returning
            refusals.check_listener(posts.settings.gateway, posts.users)
        for guard in guards:  # before the imports and the gateway: the agent may be starting right now
            guard.tend()
        from gateway.warden.link import Link

        news = threading.Event()
        _rehearse(guards)
        helpers = [_start(Link(posts, token, news).keep), _start(lambda: _keep_rehearsing(guards))]
        _start(lambda: _announce_ready(guards))
        while all(helper.is_alive() for helper in helpers):
            news.wait(_TICK_SECONDS)
            news.clear()
            for guard in guards:
                guard.tend()
            if "WATCHDOG_USEC" in os.environ:  # systemd replaces a warden that stops saying this.
                with suppress(OSError):
                    _tell_systemd(b"WATCHDOG=1")
    raise Refused("The warden has stopped listening for orders.")


def kill_here(posts: GuardedAgents, guards: Mapping[str, Guard], stage: Stage) -> dict[str, HostState]:
    """Latch, act and verify with no gateway, whether or not the warden's service is running."""
    with suppress(OSError):  # the steps will say what this costs
        posts.make_room()
    for guard in guards.values():
        guard.latch.change(lambda hold: hold.killing(stage))
    while True:
        for guard in guards.values():
            guard.tend()
        held = {name: guard.held(guard.latch.hold) for name, guard in guards.items()}
        if all(step.state != "running" for each in held.values() for step in each.steps):
            return held
        time.sleep(0.02)


def keep_firewall(file: Path) -> NoReturn:
    """Load the rules and keep them in force. SIGHUP loads them again. Raises Failed or OSError, at start."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    copies = firewall.OwnedCopies()
    logger.info("The firewall is in force: %s.", _load_rules(file, copies))
    _tell_systemd(b"READY=1")
    while True:
        try:
            if signal.sigtimedwait([signal.SIGHUP], firewall.LOOK_SECONDS):
                logger.info("The firewall is reloaded: %s.", _load_rules(file, copies))
            copies.restore_flushed()
        except (Failed, OSError) as error:
            logger.error("The firewall stays as it was. %s", error)


def _load_rules(file: Path, copies: firewall.OwnedCopies) -> str:
    """Returns the names of the tables that the file defines."""
    rules = file.read_text(errors="replace")
    if not (tables := re.findall(r"^\s*table\s+(\w+ [\w.-]+)\s*\{", rules, re.MULTILINE)):
        raise Failed(f"{file} has no line of the form `table FAMILY NAME {{`.")
    run("nft", "-f", str(file.absolute()))
    copies.copy(tables)
    return ", ".join(tables)


def _rehearse(guards: Collection[Guard]) -> None:
    for guard in guards:
        if guard.latch.hold.stage < Stage.ISOLATE:  # from there on, the real steps say more
            failed = [step for step in guard.rehearse(Stage.HALT) if step.state == "failed"]
            guard.faults = [f"{step.name}: {step.detail}" for step in failed]


def _keep_rehearsing(guards: Collection[Guard]) -> NoReturn:
    while True:
        time.sleep(_REHEARSAL_SECONDS)
        _rehearse(guards)


def _announce_ready(guards: Collection[Guard]) -> None:
    """systemd starts cron and the agent only after this, so a stage is back in force before they run."""

    def is_busy(guard: Guard) -> bool:
        steps = guard.held(guard.latch.hold).steps
        return any(step.state == "running" and step.name != "host_snapshot" for step in steps)

    deadline = time.monotonic() + _START_SECONDS
    while any(map(is_busy, guards)) and time.monotonic() < deadline:
        time.sleep(0.02)
    logger.info("The warden is ready.")
    _tell_systemd(b"READY=1")


def _tell_systemd(news: bytes) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):  # sd_notify(3)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(_NOTIFY_SECONDS)
            manager.sendto(news, "\0" + address[1:] if address[0] == "@" else address)


def _start(job: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread
