"""`anchorgate serve`.

The agents' listener and the forward proxy have the main thread's event loop. The operator's listener has a
thread and a loop of its own, so that an operator's request never queues behind agents' traffic.
"""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, aclosing

import uvloop

from gateway.base.background import start
from gateway.base.home import Home
from gateway.base.web.listener import Listener
from gateway.doors.proxy import ProxyDoor, ProxyListener
from gateway.log.records import ServingRecord
from gateway.log.redaction import vendors
from gateway.operator.app import operator_app
from gateway.server.agent_app import agent_app
from gateway.server.children import Child
from gateway.server.indexer import indexer
from gateway.server.lifecycle import Shutdown
from gateway.server.maintenance import start_maintenance
from gateway.server.parts import Parts
from gateway.server.ports import Ports, Urls, affordable
from gateway.server.reloading import follow_files
from gateway.server.replica import serving_as_replica
from gateway.server.sandbox_control import controlling_sandboxes, take_over_local_halts
from gateway.server.watchdog import watched
from gateway.state.settings import Settings

# A flood pushes out a connection that has yet to send its token after this many others have come.
_OPERATOR_CONNECTIONS = 1024
_OPERATOR_SHARE = 3  # The operator's listener takes at most a third of what the agents' could afford.
# A thread that wants the interpreter's lock waits this long for a busy one, and a kill wants it many times.
_SWITCH_SECONDS = 0.001
_PROXY_SHARE = 4  # The proxy takes a quarter as many connections as the agent listener.

OnReady = Callable[[Parts, Urls], None]


def serve(home: Home, settings: Settings, on_ready: OnReady) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` is called once nothing can stop the start any more."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    signal.signal(signal.SIGHUP, lambda *_: None)  # A reload that comes early must not end the start.
    with ExitStack() as cleanup:
        ports = Ports(home, settings.listen, cleanup)
        settings = settings.model_copy(update={"listen": ports.listen})
        runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
        after_the_log = cleanup.enter_context(ExitStack())
        vendors.preload()
        parts = Parts(home, settings, runner.get_loop(), cleanup)
        follow_files(parts)
        signal.signal(signal.SIGHUP, lambda *_: parts.live_files.ask())
        indexing = cleanup.enter_context(indexer(parts, after_the_log))
        with runner, serving_as_replica(parts, runner.get_loop()), watched(parts):
            runner.run(_run(parts, ports, indexing, on_ready))


async def _run(parts: Parts, ports: Ports, indexing: Child, on_ready: OnReady) -> None:
    readiness, timeout = parts.readiness, parts.settings.limits.read_timeout
    async with (
        agent_app(parts.doors, parts.keyring, readiness, parts.operator_runs) as app,
        aclosing(ProxyDoor(parts.doors, ports.for_agents)) as door,
    ):
        most = affordable(parts.settings.limits.connections)
        for_agents = Listener(app, connections=most, read_timeout=timeout)
        for_proxy = ProxyListener(door, connections=max(1, most // _PROXY_SHARE), read_timeout=timeout)
        for_operator = Listener(
            operator_app(parts),
            connections=affordable(_OPERATOR_SHARE * _OPERATOR_CONNECTIONS) // _OPERATOR_SHARE,
            read_timeout=timeout,
            tls=ports.tls.context if ports.tls else None,
        )
        shutdown = Shutdown(
            lambda: parts.settings.shutdown, readiness, parts.waits, parts.in_flight, [for_agents, for_proxy]
        )
        loop = asyncio.get_running_loop()

        def serve_operator() -> None:
            try:
                uvloop.run(for_operator.serve([ports.operator]))
            finally:
                # Agents are not served while nobody could stop them.
                for_agents.close()
                for_proxy.close()
                loop.call_soon_threadsafe(shutdown.begin)

        shutdown.on_signals()
        await asyncio.to_thread(parts.switch.restore)
        await asyncio.to_thread(take_over_local_halts, parts)
        parts.log.post(ServingRecord(kind="admin", event="started"))
        ports.publish()
        on_ready(parts, ports.urls)
        gc.freeze()  # What start-up made lives for good, so collections need not walk it again.
        operator, maintenance = start("operator", serve_operator), start_maintenance(parts, indexing)
        try:
            with controlling_sandboxes(parts, ports):
                await asyncio.gather(
                    for_agents.serve(ports.sockets("agent")), for_proxy.serve(ports.sockets("proxy"))
                )
        finally:
            shutdown.ignore_signals()
            for_operator.close_soon()
            await asyncio.to_thread(operator.join)
            maintenance.close()
            parts.log.post(ServingRecord(kind="admin", event="stopped"))
            ports.withdraw()
