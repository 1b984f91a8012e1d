"""The warden's one request to the gateway: it reports the state of every agent, and gets its orders back.

Every request carries the whole state, so a gateway that has just started knows it after one. While
nothing happens the gateway keeps the request open, and so a kill arrives at once.
"""

import hashlib
import logging
import ssl
import threading
import time
from functools import partial
from typing import Any, NoReturn

import httpx

from gateway.base.warden_wire import POLL_SECONDS, ROUTE, Orders, Report
from gateway.warden.agents import GuardedAgents
from gateway.warden.applied_stage import AppliedStage
from gateway.warden.settings import Refused

logger = logging.getLogger(__name__)

_BUSY_SECONDS = 0.05
_RETRY_SECONDS = 0.5


class Link:
    def __init__(self, agents: GuardedAgents, token: str, answered: threading.Event) -> None:
        self._agents = agents
        self._answered = answered
        self._source = hashlib.sha256(token.encode()).hexdigest()[:16]
        self._epoch: int | None = None
        self._client = httpx.Client(
            base_url=agents.settings.gateway,
            headers={"Authorization": f"Bearer {token}"},
            timeout=POLL_SECONDS + 3,
            verify=ssl.create_default_context(),
            trust_env=False,  # a proxy named in the environment must not be shown the token
        )

    def poll_forever(self) -> NoReturn:
        logged = None
        while True:
            try:
                pause, state = self._exchange(), "The gateway answers."
            except (httpx.HTTPError, Refused, OSError, ValueError) as error:
                self._epoch, pause = None, _RETRY_SECONDS
                state = f"No orders from {self._client.base_url}, so nothing is lifted: {error}"
            if state != logged:
                logger.info("%s", logged := state)
            time.sleep(pause)

    def _exchange(self) -> float:
        """Report once and apply the answer. Returns how long to pause before the next report."""
        self._agents.check_listener()
        guards = self._agents.guards
        reported = {name: guard.latch.applied for name, guard in guards.items()}
        is_current = all(applied.epoch == self._epoch for applied in reported.values())
        states = {name: guards[name].host_state(applied) for name, applied in reported.items()}
        report = Report(epoch=self._epoch if is_current else None, agents=states)
        response = self._client.post(
            ROUTE, content=report.model_dump_json(), extensions={"trace": self._check_new_connection}
        )
        if not response.is_success:
            raise Refused(f"status {response.status_code}, {response.text[:200]}")
        orders = Orders.model_validate_json(response.content)
        if missing := guards.keys() - orders.agents.keys():
            raise Refused(f"the answer leaves out {', '.join(missing)}")
        for name, guard in guards.items():
            guard.log_head = orders.log_head
            guard.latch.change(partial(self._follow, name, orders, reported[name].turn))
        self._epoch = orders.epoch
        self._answered.set()
        return _BUSY_SECONDS if report.is_busy else 0

    def _check_new_connection(self, event: str, facts: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            connection = facts["return_value"].get_extra_info("socket")
            try:
                self._agents.check_connection(connection)
            except (Refused, OSError):
                connection.close()
                raise

    def _follow(self, agent: str, orders: Orders, reported_turn: int, applied: AppliedStage) -> AppliedStage:
        if applied.turn != reported_turn:  # These orders know nothing of a local kill that came meanwhile.
            return applied
        return applied.following(orders.agents[agent], orders.epoch, self._source)
