"""The socket at which `anchorgate run` gets the terms for a sandbox, reports on it and hears of a kill."""

import errno
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from gateway.base import background
from gateway.base.latch import ALL, Stage, stored_order
from gateway.base.role import Role
from gateway.base.sandbox_wire import Request, Terms, digest_of
from gateway.base.warden_wire import Orders
from gateway.server.parts import Parts
from gateway.server.ports import Ports
from gateway.state.database import StateUnavailable
from gateway.state.keys import BadToken

_REQUEST_SECONDS = 5
_RETRY_SECONDS = 0.1


@contextmanager
def controlling_sandboxes(parts: Parts, ports: Ports) -> Iterator[None]:
    """Each request has a thread of its own, so none waits for an event loop that an agent can flood."""
    take_over = partial(take_over_local_halts, parts)
    with closing(background.Ticker("local halts", parts.sandboxes.pause, take_over)):
        if listening := ports.for_sandboxes.get("control"):
            background.start("sandbox control", _accept, listening, parts, ports)
        try:
            yield
        finally:
            if listening:
                listening.shutdown(socket.SHUT_RDWR)


def take_over_local_halts(parts: Parts) -> None:
    """Turn the word that `kill --local` has left into a kill like any other, which only a resume lifts."""
    files, switch = parts.sandboxes.files, parts.switch
    with suppress(OSError):
        for agent in files.agents():
            if (word := files.local_halt(agent)).exists():
                if switch.order.stage_of(agent) < Stage.HALT:
                    switch.wait_for(switch.kill(Stage.HALT, agent, "kill --local"))
                if (stored := stored_order(parts.home.latch)) and stored.stage_of(agent) == Stage.HALT:
                    word.unlink()


def _accept(listening: socket.socket, parts: Parts, ports: Ports) -> None:
    while listening.fileno() >= 0:
        try:
            background.start("sandbox request", _answer, listening.accept()[0], parts, ports)
        except RuntimeError:  # No thread is to be had for now.
            time.sleep(_RETRY_SECONDS)
        except OSError as error:
            if error.errno in (errno.EINVAL, errno.EBADF):  # It has been shut down.
                return
            time.sleep(_RETRY_SECONDS)


def _answer(connection: socket.socket, parts: Parts, ports: Ports) -> None:
    """After a failure the connection is only closed, and `run` asks again."""
    with connection, connection.makefile("rb") as lines, suppress(OSError, ValueError, StateUnavailable):
        connection.settimeout(_REQUEST_SECONDS)
        request = Request.model_validate_json(lines.readline())
        answer: Orders | Terms
        if request.agent and request.report:
            parts.sandboxes.hear(request.agent, request.run, request.report)
            answer = Orders.for_agents([request.agent], parts.switch.order, parts.log.head())
        else:
            answer = _terms(request, parts, ports)
        if not parts.switch.may_be_stale or parts.switch.order.stage_of(request.agent):
            connection.sendall(answer.model_dump_json().encode() + b"\n")


def _terms(request: Request, parts: Parts, ports: Ports) -> Terms:
    if request.reload:
        parts.live_files.refresh(at_once=True)
    holder = None
    with suppress(BadToken):
        identity = parts.keyring.identify(request.token or "")
        holder = identity.name if identity.role is Role.AGENT else None
    agent, policy, written = request.agent or holder, parts.policy.current, parts.settings.sandboxes
    own = [entry for name, entry in written.items() if name in (ALL, agent)]
    workspaces = [Path(root) for root in policy.workspace.roots]
    models = {name: upstream for name, upstream in parts.settings.upstreams.items() if upstream.model}
    return Terms(
        holder=holder,
        stage=parts.switch.order.stage_of(agent),
        agent_url=ports.urls.agent,
        proxy_url=ports.urls.proxy,
        read=[path.expanduser() for entry in own for path in entry.read],
        write=[path.expanduser() for entry in own for path in entry.write],
        variables=[name for entry in own for name in entry.variables],
        ports=[port for entry in own for port in entry.ports],
        snapshot=[path.expanduser() for entry in own for path in entry.snapshot],
        models={name: upstream.address for name, upstream in models.items()},
        model_keys=[digest_of(key) for upstream in models.values() for key in upstream.credentials()],
        secret=[parts.home.root, *map(Path, policy.builtin.protected.files)],
        guarded=[*policy.files, *parts.settings.files, parts.home.log, parts.home.archive],
        workspaces=workspaces,
        written_before=[
            *workspaces,
            *(path.expanduser() for entry in written.values() for path in entry.write),
        ],
    )
