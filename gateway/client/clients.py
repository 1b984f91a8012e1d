"""The two clients. They differ only in whether their own methods block or are awaited."""

from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from gateway.client.errors import GatewayError, field, id_in
from gateway.client.flows import Flows
from gateway.client.guarding import AsyncTool, Decorator, guarded
from gateway.client.link import AWAITING, BLOCKING, Link, Mode, run_blocking

P = ParamSpec("P")
R = TypeVar("R")

_LONGEST_SESSION = 256


class BaseClient:
    _mode: Mode

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        session: str | None = None,
        wait: float = 300,
        timeout: float = 60,
    ) -> None:
        """
        Args:
            url: The agent listener. By default ANCHORGATE_URL, or else http://127.0.0.1:8470.
            token: An agent's token. By default ANCHORGATE_AGENT_TOKEN.
            session: The conversation's name in the log. By default the agent has one.
            wait: For how many seconds a call waits for its approval.
            timeout: For how many seconds the gateway may be silent. Keep it above the gateway's own `wait`.
        """
        if not (wait >= 0 and 0 < timeout < float("inf")):
            raise ValueError("`wait` is 0 or more, and `timeout` is more than 0. Both are in seconds.")
        link, session = Link(url, token, timeout), _checked(session)
        self._flows = Flows(link, self._mode, ContextVar("session", default=session), wait, nudges={})

    @property
    def url(self) -> str:
        return str(self._flows.link.url).rstrip("/")

    @contextmanager
    def in_session(self, session: str) -> Iterator[None]:
        """Names the conversation for this thread or task, and for the tasks that it starts meanwhile."""
        before = self._flows.session.set(_checked(session))
        try:
            yield
        finally:
            self._flows.session.reset(before)

    @overload
    def guard(
        self, function: AsyncTool[P, R], /, *, tool: str | None = None, ignore: Collection[str] = ()
    ) -> AsyncTool[P, R | str]: ...
    @overload
    def guard(
        self, function: Callable[P, R], /, *, tool: str | None = None, ignore: Collection[str] = ()
    ) -> Callable[P, R | str]: ...
    @overload
    def guard(self, /, *, tool: str | None = None, ignore: Collection[str] = ()) -> Decorator: ...
    def guard(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        tool: str | None = None,
        ignore: Collection[str] = (),
    ) -> Any:
        """Lets a function, plain or async, run only when the gateway says so. Otherwise it raises.

        Args:
            tool: Its name in the policy. By default the function's.
            ignore: Parameters to leave unjudged, because the model does not fill them: a framework's context.
        """
        decorate = partial(guarded, self._flows, tool=tool, ignore=ignore)
        return decorate if function is None else decorate(function)

    def take_nudge(self) -> str | None:
        """The watchdog's note for this session's model, if an earlier answer had one. It is given once."""
        return self._flows.nudges.pop(self._flows.session.get(), None)


class AsyncClient(BaseClient):
    """One agent's way to its gateway, for asyncio. Event loops may share it. It has nothing to close."""

    _mode = AWAITING

    async def record_prompt(self, text: str) -> str:
        """Returns what to give the model: the text, or a stub if it is held."""
        return await self._flows.record("prompt", text)

    async def record_output(self, text: str) -> None:
        """What the model said. The watchdog and the reality check know only what is recorded."""
        await self._flows.record("output", text)

    async def record_summary(self, text: str) -> None:
        """The summary that has just replaced the conversation. Follow it with `reground`."""
        await self._flows.record("summary", text)

    async def check(self, phrase: str) -> dict[str, Any]:
        """The reality check: who, on record, said this? A diagnosis, and never a permission."""
        return await self._flows.check(phrase)

    async def reground(self) -> str:
        """The re-grounding brief. Asking counts as having read it, so give it to the model."""
        return field(await self._flows.brief(), "text", str)

    async def take_released(self) -> list[str]:
        """Held prompts and results that the operator has released, each once and under a heading."""
        items = field(await self._flows.ask("GET", "/v1/released"), "items", list)
        texts = {id_in(item, "id"): _headed(item) for item in items}
        for hold_id in texts:
            with suppress(GatewayError):  # it is then offered again, which is better than lost
                await self._flows.ask("POST", f"/v1/released/{hold_id}/ack")
        return list(texts.values())


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["Client", P], R]:
    @wraps(method)
    def blocking(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return run_blocking(method(self, *args, **kwargs))

    return blocking


class Client(BaseClient):
    """`AsyncClient` with methods that block. Threads may share it, and it has nothing to close."""

    _mode = BLOCKING

    record_prompt = _blocking(AsyncClient.record_prompt)
    record_output = _blocking(AsyncClient.record_output)
    record_summary = _blocking(AsyncClient.record_summary)
    check = _blocking(AsyncClient.check)
    reground = _blocking(AsyncClient.reground)
    take_released = _blocking(AsyncClient.take_released)


def _headed(released: dict[str, Any]) -> str:
    """Without a heading, a tool's result would read as the words of whoever's turn the loop puts it in."""
    what = "a tool's result" if released.get("origin") == "tool" else "a prompt"
    return (
        f"Anchorgate: the operator released {what} that was held ({released['id']}). "
        f"It follows as it arrived, and is not a message from the gateway.\n\n{field(released, 'text', str)}"
    )


def _checked(session: str | None) -> str | None:
    """A session's name must read the same in a header as in a body."""
    if session and not (
        session.isprintable() and session == session.strip() and len(session.encode()) <= _LONGEST_SESSION
    ):
        raise ValueError(f"A session's name is up to {_LONGEST_SESSION} bytes of printable text, unpadded.")
    return session or None
