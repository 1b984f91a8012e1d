"""One upstream server as the door uses it: who may use it, and its link within bounds of time and size.

A server is open to an agent while some call to it could run, at once or on approval. Otherwise it is closed,
and nothing passes in either direction. Being open allows no call: each still gets its own verdict.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import aiohttp

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import Event, upon
from gateway.doors.mcp.continuations import Questions
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.doors.services import Services
from gateway.log.records import McpServerOutputRecord
from gateway.pipeline.pinning import paused
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.policy.mcp_servers import possible_calls
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import Reply, Session, ToClient, unreachable
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.transports import link_to
from gateway.upstream.mcp.wire import Json

logger = logging.getLogger(__name__)

_MOST_EVENTS = 100_000  # before one response
_MOST_CACHED = 1000
_LONGEST_OUTPUT = 2000  # characters


class Server:
    def __init__(
        self, name: str, services: Services, http: aiohttp.ClientSession, sessions: Sessions, tasks: Tasks
    ) -> None:
        upstream = services.settings.upstreams[name]
        assert upstream.mcp is not None
        self.name = name
        self.sessions = sessions
        self.tasks = tasks
        self.questions = Questions()
        self.passed_headers = frozenset(each for each in upstream.pass_headers if not each.startswith("mcp-"))
        # The roots that it is told in place of a client's. With None it gets the client's.
        self.roots = (upstream.mcp.roots or []) if upstream.mcp.command else upstream.mcp.roots
        self.size_limit = services.settings.limits.body
        self._longest_silence = upstream.timeout
        self._longest_call = upstream.mcp.longest_call
        self._services = services
        self._pipeline = services.pipeline
        self._cached_for: Policy | None = None
        self._possible: dict[tuple[str, str], list[tuple[Call, Decision]]] = {}
        is_isolated = partial(services.pipeline.is_stopped, stage=Stage.ISOLATE)
        self.link = link_to(name, services.settings, http, self._report_failure, is_isolated)

    def why_closed(self, agent: str, conversation: str) -> Refusal | None:
        """Returns None for an open server. Streams ask this many times a second, so it raises no alert."""
        policy, pin = self._pipeline.policy(), None
        for call, decision in self._possible_calls(policy, agent, conversation):
            if (pin := self._pipeline.pin_on(call, decision, policy)) is None:
                return None
        if pin:
            detail = f"The operator has paused {paused(pin)}. Carry on with other work."
            return Refusal(Code.PINNED, detail, until=pin.until and pin.until.isoformat())
        decision = decide(Call(f"{self.name}.*", "mcp", agent, conversation, "tools/call"), policy)
        is_unmentioned = decision == policy.unmatched
        detail = "The policy permits no use of this server." if is_unmentioned else decision.reason
        return Refusal(Code.DENIED, detail, rules=decision.rules)

    def is_open_to(self, agent: str, conversation: str, token: str) -> bool:
        return self._pipeline.token_stands(token) and not self.why_closed(agent, conversation)

    def verdict(self, call: Call) -> Verdict:
        """The policy's verdict on a call, or DENY while a pin covers it."""
        decision = decide(call, policy := self._pipeline.policy())
        return Verdict.DENY if self._pipeline.pin_on(call, decision, policy) else decision.verdict

    async def ready(self, session: Session, request: Message, to_client: ToClient) -> None:
        """Get the server ready for a request. Whatever fails here, the request itself was not sent."""
        if self.link.is_ready(session):
            return
        known_as = session.upstream_id
        try:
            # One period is for finding that the server is lost, and one for starting again.
            async with asyncio.timeout(2 * self._longest_silence):
                await self.link.ready(session, request, to_client)
        except (TimeoutError, Refusal) as error:
            if isinstance(error, Refusal) and error.code is not Code.OUTCOME_UNKNOWN:
                raise
            raise unreachable("it is busy, or did not open a session") from None
        if session.upstream_id != known_as:
            await self.sessions.save(session)

    async def request(
        self, session: Session, request: Message, to_client: ToClient, gone: Event, given_up: Event
    ) -> Reply:
        """`gone` is done once the client has left, and `given_up` once the response is no longer wanted."""
        clock = asyncio.get_running_loop().time
        endless = request.method == "subscriptions/listen"
        latest, events, size = clock() + self._longest_call, 0, 0
        # A person may take long over a server's question, and `tasks/result` waits by design.
        may_be_silent = request.method == "tasks/result"

        def deadline() -> float | None:
            if given_up.done():
                return 0
            if endless and events:
                return None
            if may_be_silent and not gone.done():
                return latest
            return min(latest, clock() + self._longest_silence)

        def reset_timer() -> None:
            if not scope.expired():
                scope.reschedule(deadline())

        async def on_message(message: Json | None) -> None:
            nonlocal events, size, may_be_silent
            if message is None:
                return reset_timer()
            events, size = events + 1, size + len(wire.encode(message))
            if not endless and (events > _MOST_EVENTS or size > self.size_limit):
                raise Refusal.outcome_unknown("the server sent events without end")
            may_be_silent = "id" in message or request.method == "tasks/result"
            reset_timer()
            await to_client(message)

        try:
            async with asyncio.timeout_at(deadline()) as scope:
                with upon((gone, given_up), reset_timer):
                    return await self.link.request(session, request, on_message)
        except TimeoutError:
            if given_up.done():
                raise Refusal.outcome_unknown("the client cancelled it") from None
            if scope.when() == latest:
                raise Refusal.outcome_unknown(f"it took over {self._longest_call:g} seconds") from None
            raise self._silent() from None

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """Give a block as long as the server may be silent."""
        try:
            async with asyncio.timeout(self._longest_silence):
                yield
        except TimeoutError:
            raise self._silent() from None

    def _silent(self) -> Refusal:
        return Refusal.outcome_unknown(f"the server was silent for {self._longest_silence:g} seconds")

    def _possible_calls(self, policy: Policy, agent: str, conversation: str) -> list[tuple[Call, Decision]]:
        if policy is not self._cached_for or len(self._possible) > _MOST_CACHED:
            self._cached_for, self._possible = policy, {}
        if (key := (agent, conversation)) not in self._possible:
            self._possible[key] = possible_calls(policy, self.name, agent, conversation)
        return self._possible[key]

    def _report_failure(self, what: str, output: str) -> None:
        """An alert leaves this machine, so it has only our words. The server's go to the log and console."""
        log, alert = self._services.log, what
        if output:
            # It is redacted before it is cut, since half a secret would not be recognised.
            text = log.redactor.text(output)[-_LONGEST_OUTPUT:]
            logger.warning("%s %r", what, text)
            record = McpServerOutputRecord(
                kind="admin",
                origin=Origin.TOOL,
                event="mcp_server_output",
                upstream=self.name,
                reason=what,
                text=text,
            )
            log.post(record)
            alert += "\nThe details are on the gateway's console, and in the log as `mcp_server_output`."
        self._services.alerts.report("mcp_server", alert, about=what)
