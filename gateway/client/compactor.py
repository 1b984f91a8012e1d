"""The two compactors. They differ only in whether `step` blocks or is awaited."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from gateway.client.answers import field
from gateway.client.clients import AsyncClient, Client
from gateway.client.compacting import scheduler
from gateway.client.compacting.handover import Brief, Said
from gateway.client.compacting.scheduler import Ask, LookUp, Need, Outcome, Reach, Scheduler, Steps, Timing
from gateway.client.link import Flow
from gateway.client.rubric import load_rubric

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
        self._client: ClientT = client
        self._ask = ask
        self._course = Scheduler(
            load_rubric(rubric), Timing(window, min_rounds, min_tokens, probe_every, backstop)
        )

    @property
    def last(self) -> Outcome:
        """What the last step did: `compacted`, the `reason` in words, and the `error` if one stopped it."""
        return self._course.last

    def _steps(self, messages: list[T], usage: Any, force: bool) -> Steps[list[T]]:
        messages = yield from self._course.step(messages, usage, force)
        level = logging.WARNING if self.last.error else logging.INFO if self.last.compacted else logging.DEBUG
        logger.log(level, "%s: %s", "Compacted" if self.last.compacted else "Not compacted", self.last.reason)
        return messages

    def _meet(self, need: Need) -> Any:
        """The answer, or what to await for it."""
        if isinstance(need, Ask):
            return self._ask(messages=need.messages)
        if isinstance(need, Reach):
            return self._client._run(self._client._flows.ready())
        if isinstance(need, LookUp):
            return self._client._run(self._hits(need.phrase))
        return self._client._run(self._reground(need.summary))

    def _hits(self, phrase: str) -> Flow[list[Any]]:
        return field((yield from self._client._flows.check(phrase)), "hits", list)

    def _reground(self, summary: str) -> Flow[Brief]:
        yield from self._client._flows.record("summary", summary)
        answer = yield from self._client._flows.brief()
        whole = [each for each in field(answer, "operator_messages", list) if not field(each, "cut", int)]
        said = [Said(*(field(each, name, str) for name in Said._fields)) for each in whole]
        return Brief(field(answer, "text", str), said)


class Compactor(_BaseCompactor[Client]):
    """Compacts one conversation at a moment that its model chooses, and re-grounds it."""

    def step(self, messages: list[T], usage: Any = None, *, force: bool = False) -> list[T]:
        """Call it before each request. Returns a new, shorter list, or else `messages` itself, unchanged.

        Args:
            usage: That of the last response. Without it, tokens are estimated from the messages.
            force: Compact without asking the model, as at the backstop.
        """
        return scheduler.run(self._steps(messages, usage, force), self._meet)


class AsyncCompactor(_BaseCompactor[AsyncClient]):
    """`Compactor` for asyncio. Its `ask` is awaited."""

    async def step(self, messages: list[T], usage: Any = None, *, force: bool = False) -> list[T]:
        """See `Compactor.step`."""
        return await scheduler.arun(self._steps(messages, usage, force), self._meet)
