"""`anchorgate warden`, `anchorgate kill --local` and `anchorgate firewall`."""

import logging
import os
import re
import signal
import socket
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from gateway.base.latch import Stage
from gateway.base.warden_wire import Held
from gateway.warden import firewall
from gateway.warden.agents import GuardedAgents
from gateway.warden.guard import Guard
from gateway.warden.measure import Failed, locked, run, wait_until
from gateway.warden.settings import Refused

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_REHEARSAL_SECONDS = 60
_START_SECONDS = 20
_NOTIFY_SECONDS = 1


def serve(agents: GuardedAgents, token: str) -> NoReturn:
    """Run until the process is ended, which lifts no stage. Raises Refused or OSError, at start only."""
    agents.allocate_files()
    guards = agents.guards.values()
    with locked(agents.settings.state, patience=0) as is_alone:
        if not is_alone:
            raise Refused(f"Another warden is already using {agents.settings.state}.")
        if not any(guard.latch.applied.stage for guard in guards):  # A stage must return regardless.
            agents.check_listener()
        # This comes before the slow import and the first orders, as the agent may be starting right now.
        for guard in guards:
            guard.start_due_steps()
        from gateway.warden.link import Link

        answered = threading.Event()
        _rehearse(guards)
        link = threading.Thread(target=Link(agents, token, answered).poll_forever, daemon=True)
        rehearsal = threading.Thread(target=_keep_rehearsing, args=[guards], daemon=True)
        for thread in (link, rehearsal, threading.Thread(target=_announce_ready, args=[guards], daemon=True)):
            thread.start()
        while link.is_alive() and rehearsal.is_alive():
            answered.wait(_TICK_SECONDS)
            answered.clear()
            for guard in guards:
                guard.start_due_steps()
            if "WATCHDOG_USEC" in os.environ:  # systemd replaces a warden that stops saying this.
                with suppress(OSError):
                    _tell_systemd(b"WATCHDOG=1")
    raise Refused("The warden has stopped listening for orders.")


def kill_here(agents: GuardedAgents, guards: Mapping[str, Guard], stage: Stage) -> dict[str, Held]:
    """Latch, act and verify with no gateway, whether or not the warden's service is running."""
    with suppress(OSError):  # The steps will report what fails because of it.
        agents.allocate_files()
    for guard in guards.values():
        guard.latch.change(lambda applied: applied.killing(stage))
    while True:
        for guard in guards.values():
            guard.start_due_steps()
        states = {name: guard.host_state(guard.latch.applied) for name, guard in guards.items()}
        if all(step.state != "running" for each in states.values() for step in each.steps):
            return states
        time.sleep(0.02)


def keep_firewall(file: Path) -> NoReturn:
    """Load the rules and keep them in force. SIGHUP loads them again. Raises Failed or OSError, at start."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    copies = firewall.OwnedCopies()
    logger.info("The firewall is in force: %s.", _load_rules(file, copies))
    _tell_systemd(b"READY=1")
    while True:
        try:
            if signal.sigtimedwait([signal.SIGHUP], firewall.POLL_SECONDS):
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
        if guard.latch.applied.stage < Stage.ISOLATE:  # From that stage on, the real steps say more.
            failed = [step for step in guard.rehearse(Stage.HALT) if step.state == "failed"]
            guard.faults = [f"{step.name}: {step.detail}" for step in failed]


def _keep_rehearsing(guards: Collection[Guard]) -> NoReturn:
    while True:
        time.sleep(_REHEARSAL_SECONDS)
        _rehearse(guards)


def _announce_ready(guards: Collection[Guard]) -> None:
    """systemd starts cron and the agent only after this, so a stage is back in force before they run."""

    def is_busy(guard: Guard) -> bool:
        steps = guard.host_state(guard.latch.applied).steps
        return any(step.state == "running" and step.name != "host_snapshot" for step in steps)

    wait_until(lambda: not any(map(is_busy, guards)), _START_SECONDS, 0.02)
    logger.info("The warden is ready.")
    _tell_systemd(b"READY=1")


def _tell_systemd(message: bytes) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):  # sd_notify(3)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(_NOTIFY_SECONDS)
            manager.sendto(message, "\0" + address[1:] if address[0] == "@" else address)
