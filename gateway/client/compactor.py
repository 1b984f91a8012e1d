"""The two compactors. They differ only in whether `step` blocks or is awaited."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from gateway.client.clients import AsyncClient, Client
from gateway.client.link import run_blocking
from gateway.client.rubric import load_rubric
from gateway.client.scheduler import Outcome, Purpose, Scheduler, Timing

T = TypeVar("T")
ClientT = TypeVar("ClientT", Client, AsyncClient)

logger = logging.getLogger("gateway.client")


class _BaseCompactor(Generic[ClientT]):
    def __init__(
        self,
        client: ClientT,
        ask: Callable[..., Any],
        *,
        window: int,
        rubric: str | Path = "agent",
        min_rounds: int = Timing.min_rounds,
        min_tokens: int = Timing.min_tokens,
        probe_every: int = Timing.probe_every,
        backstop: float = Timing.backstop,
    ) -> None:
        """
        Args:
            client: The gateway, which records each summary and gives the brief.
            ask: `ask(messages=…)` returns the model's whole response. Use the loop's own model, system prompt
                and tools, so that the endpoint's cache can serve the request.
            window: How many tokens the model's context holds.
            rubric: `agent`, `math`, or the path of a YAML file.
            min_rounds: The model is not asked before this many replies since the last compaction,
            min_tokens: nor while the context is smaller than this,
            probe_every: nor more often than once in this many replies.
            backstop: At this share of the window it compacts without asking.
        """
        if isinstance(client, AsyncClient) != isinstance(self, AsyncCompactor):
            raise TypeError("A Compactor takes a Client, and an AsyncCompactor an AsyncClient.")

        async def ask_model(purpose: Purpose, messages: list[Any]) -> Any:
            response = ask(messages=messages)
            return await response if isinstance(client, AsyncClient) else response

        timing = Timing(window, min_rounds, min_tokens, probe_every, backstop)
        self._scheduler = Scheduler(load_rubric(rubric), timing, ask_model, client._flows)

    @property
    def last(self) -> Outcome:
        """What the last step did: `compacted`, the `reason` in words, and the `error` if one stopped it."""
        return self._scheduler.last

    async def _step(self, messages: list[T], usage: Any, force: bool) -> list[T]:
        messages = await self._scheduler.step(messages, usage, force)
        level = logging.WARNING if self.last.error else logging.INFO if self.last.compacted else logging.DEBUG
        logger.log(level, "%s: %s", "Compacted" if self.last.compacted else "Not compacted", self.last.reason)
        return messages


class Compactor(_BaseCompactor[Client]):
    """Compacts one conversation at a moment that its model chooses, and re-grounds it."""

    def step(self, messages: list[T], usage: Any = None, *, force: bool = False) -> list[T]:
        """Call it before each request. Returns a new, shorter list, or else `messages` itself, unchanged.

        Args:
            usage: That of the last response. Without it, tokens are estimated from the messages.
            force: Compact without asking the model, as at the backstop.
        """
        return run_blocking(self._step(messages, usage, force))


class AsyncCompactor(_BaseCompactor[AsyncClient]):
    """`Compactor` for asyncio. Its `ask` is awaited."""

    async def step(self, messages: list[T], usage: Any = None, *, force: bool = False) -> list[T]:
        """See `Compactor.step`."""
        return await self._step(messages, usage, force)
