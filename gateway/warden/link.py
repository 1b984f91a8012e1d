"""The warden's one conversation: it reports all that it holds, and the answer is its orders.

Every request carries the whole state, so a gateway that has just started knows it after one. While
nothing happens the gateway holds the request open, and so a kill arrives at once.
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
from gateway.warden import refusals
from gateway.warden.applied_stage import AppliedStage
from gateway.warden.guard import GuardedAgents
from gateway.warden.refusals import Refused

logger = logging.getLogger(__name__)

_BUSY_SECONDS = 0.05
_RETRY_SECONDS = 0.5


class Link:
    def __init__(self, posts: GuardedAgents, token: str, news: threading.Event) -> None:
        self._posts = posts
        self._news = news
        self._source = hashlib.sha256(token.encode()).hexdigest()[:16]
        self._epoch: int | None = None
        self._client = httpx.Client(
            base_url=posts.settings.gateway,
            headers={"Authorization": f"Bearer {token}"},
            timeout=POLL_SECONDS + 3,
            verify=ssl.create_default_context(),
            trust_env=False,  # a proxy named in the environment must not be shown the token
        )

    def keep(self) -> NoReturn:
        said = None
        while True:
            try:
                pause, state = self._exchange(), "The gateway answers."
            except (httpx.HTTPError, Refused, OSError, ValueError) as error:
                self._epoch, pause = None, _RETRY_SECONDS
                state = f"No orders from {self._client.base_url}, so nothing is lifted: {error}"
            if state != said:
                logger.info("%s", said := state)
            time.sleep(pause)

    def _exchange(self) -> float:
        """Returns how long to pause before the next."""
        refusals.check_listener(self._posts.settings.gateway, self._posts.users)
        guards = self._posts.guards
        holds = {name: guard.latch.hold for name, guard in guards.items()}
        is_current = all(hold.epoch == self._epoch for hold in holds.values())
        agents = {name: guards[name].held(hold) for name, hold in holds.items()}
        report = Report(epoch=self._epoch if is_current else None, agents=agents)
        response = self._client.post(ROUTE, content=report.model_dump_json(), extensions={"trace": self._vet})
        if not response.is_success:
            raise Refused(f"status {response.status_code}, {response.text[:200]}")
        orders = Orders.model_validate_json(response.content)
        if missing := guards.keys() - orders.agents.keys():
            raise Refused(f"the answer leaves out {', '.join(missing)}")
        for name, guard in guards.items():
            guard.log_head = orders.log_head
            guard.latch.change(partial(self._follow, name, orders, holds[name]))
        self._epoch = orders.epoch
        self._news.set()
        return _BUSY_SECONDS if report.is_busy else 0

    def _vet(self, event: str, facts: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            connection = facts["return_value"].get_extra_info("socket")
            try:
                refusals.check_connection(connection, self._posts.settings.gateway, self._posts.users)
            except (Refused, OSError):
                connection.close()
                raise

    def _follow(self, agent: str, orders: Orders, reported: AppliedStage, hold: AppliedStage) -> AppliedStage:
        if hold.turn != reported.turn:  # a local kill came meanwhile, which these orders know nothing of
            return hold
        return hold.following(orders.agents[agent], orders.epoch, self._source)
