"""Asking `History` from an event loop. Each caller has a thread, so nobody waits for another's search."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from gateway.base.background import FairQueue
from gateway.base.home import Home
from gateway.base.web.problem import Problem
from gateway.diagnosis.provenance.history import BadPhrase, History

logger = logging.getLogger(__name__)

T = TypeVar("T")


class AsyncHistory:
    def __init__(self, home: Home) -> None:
        self._history = History(home)
        self._queues: dict[str, FairQueue] = defaultdict(partial(FairQueue, "search"))

    async def check_own(self, agent: str, phrase: str) -> dict[str, Any]:
        """The reality check as an agent gets it: its own history, and no held text."""
        return await self.ask(agent, lambda history: history.check(phrase, agent, as_agent=True))

    async def ask(self, caller: str, question: Callable[[History], T]) -> T:
        try:
            return await self._queues[caller].do(caller, lambda: question(self._history))
        except BadPhrase as error:
            raise Problem(422, "invalid_request", str(error)) from None
        except OSError as error:
            logger.error("The log cannot be searched: %s", error)
            raise Problem(503, "log_unavailable", "The record cannot be searched just now.") from None
