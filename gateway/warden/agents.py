"""The agents that a root warden guards: a `Guard` for each, built from the settings."""

import os
import socket
import sys
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from urllib.parse import urlsplit

from gateway.base.home import Home
from gateway.base.latch import Stage
from gateway.base.warden_wire import Step
from gateway.warden import systemd
from gateway.warden.applied_stage import StageLatch
from gateway.warden.crontab import Crontab, find_spool
from gateway.warden.guard import Guard
from gateway.warden.measure import Commands, Measure, User
from gateway.warden.network import Endpoint, Network, receiver_uid
from gateway.warden.processes import Processes, of_user
from gateway.warden.settings import Refused, Settings, check_owned_by_root, check_service, target_user
from gateway.warden.snapshot import HostSnapshots

_NO_USER = "The settings name no `user`."


@dataclass(frozen=True)
class GuardedAgents:
    settings: Settings
    guards: dict[str, Guard]
    users: list[User]

    @classmethod
    def of(cls, settings: Settings) -> "GuardedAgents":
        """It changes nothing on the host. Raises Refused."""
        if os.geteuid() != 0:
            raise Refused("The warden must run as root.")
        check_owned_by_root(settings.state, secret=True)
        home = settings.gateway_home
        gateway_uid = home.stat().st_uid if home and home.exists() else None
        guards: dict[str, Guard] = {}
        users: list[User] = []
        for name, target in settings.agents.items():
            user = target_user(target.user, gateway_uid) if target.user else None
            if user and any(other.uid == user.uid for other in users):
                raise Refused(f"Two agents share the user `{user.name}`, so neither could be stopped alone.")
            users += [user] if user else []
            for unit in target.services:
                check_service(unit)
            guards[name] = _guard(settings, name, user, gateway_uid)
        return cls(settings, guards, users)

    def allocate_files(self) -> None:
        """Create the folders and latches ahead of any kill, as the disk may be full by then."""
        self.settings.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, guard in self.guards.items():
            (self.settings.state / name / "snapshots").mkdir(parents=True, exist_ok=True)
            guard.latch.refresh()

    def check_listener(self) -> None:
        """Refuse a gateway that runs as an agent's user, or an agent that has taken the gateway's port."""
        parts = urlsplit(self.settings.gateway)
        try:
            address = ip_address(parts.hostname or "")
        except ValueError:
            return
        if address.is_loopback:
            self._check_receiver((address, parts.port or (80 if parts.scheme == "http" else 443)), None)

    def check_connection(self, connection: socket.socket) -> None:
        """Call it before a byte is sent: the agent may have taken the port since `check_listener` looked."""
        ends = (connection.getpeername(), connection.getsockname())
        theirs, ours = ((ip_address(host), port) for host, port, *_ in ends)
        if theirs[0].is_loopback or theirs[0] == ours[0]:
            # The listener comes first, since a connection may have no owner until it is accepted.
            for sender in (None, ours):
                self._check_receiver(theirs, sender)

    def _check_receiver(self, receiver: Endpoint, sender: Endpoint | None) -> None:
        uid = receiver_uid(receiver, sender) if self.users and sys.platform == "linux" else None
        for user in self.users:
            if user.uid == uid:
                raise Refused(
                    f"What listens at {self.settings.gateway} runs as `{user.name}`, "
                    "whom the warden is to stop. Give the gateway and the agent a user each."
                )


def _guard(settings: Settings, name: str, user: User | None, gateway_uid: int | None) -> Guard:
    target, folder, spool = settings.agents[name], settings.state / name, find_spool()
    has_manager = user is not None and systemd.is_running()
    service_units = [*target.services, *([systemd.manager_of(user)] if user and has_manager else [])]
    services = systemd.Units("services", Stage.HALT, service_units) if service_units else None
    timers = systemd.Units("timers", Stage.ISOLATE, target.timers) if target.timers else None
    crontab = Crontab(user, spool) if user and spool else None
    network = Network(user) if user else None
    processes = Processes(user, [gateway_uid] if gateway_uid else [], folder) if user else None
    # They are undone in this order, so the network is back and the halt is over before anything starts.
    built_in: list[tuple[str, Stage, Measure | None, str]] = [
        ("network", Stage.ISOLATE, network, _NO_USER),
        ("processes", Stage.HALT, processes, _NO_USER),
        ("services", Stage.HALT, services, "The settings name none."),
        ("timers", Stage.ISOLATE, timers, "The settings name none."),
        ("crontab", Stage.ISOLATE, crontab, "Cron is not installed." if user else _NO_USER),
    ]
    measures = [measure for _, _, measure, _ in built_in if measure]
    if user and has_manager:
        measures.append(systemd.UserTimers(user))
    for each in sorted(target.commands, key=lambda plugin: plugin.stage):
        measures.append(Commands(each.name, each.stage, each.act, each.verify, each.undo, each.timeout))
    snapshots = HostSnapshots(
        store=folder / "snapshots",
        folders=target.folders,
        running=partial(of_user, user) if user else None,
        user=user,
        crontab=crontab,
        head_file=settings.gateway_home and Home(settings.gateway_home).log / "gateway.head",
        most_bytes=settings.snapshot.size,
        seconds=settings.snapshot.time,
    )
    absent = [
        (stage, Step(step, "not_configured", why)) for step, stage, measure, why in built_in if not measure
    ]
    for stage in (Stage.ISOLATE, Stage.HALT):
        if all(measure.stage != stage for measure in measures):
            word = stage.name.lower()
            absent.append((stage, Step(word, "not_configured", f"Nothing in the settings would {word} it.")))
    return Guard(StageLatch(folder / "hold.latch"), snapshots, measures, absent)
