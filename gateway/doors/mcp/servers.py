"""One upstream server as the door uses it: its link, what is remembered of it, and who may use it.

A server is open to an agent while some call to it could run, at once or on approval. Otherwise it is closed,
and nothing passes in either direction. Being open allows no call: each still gets its own verdict.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import aiohttp

from gateway.base.call import Call
from gateway.base.credentials import PLACEHOLDER
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.doors.mcp.continuations import Questions
from gateway.doors.mcp.sessions import Sessions
from gateway.doors.mcp.tasks import Tasks
from gateway.doors.services import Services
from gateway.doors.upstreams import objection_to
from gateway.log.records import McpServerOutputRecord
from gateway.pipeline.pinning import paused
from gateway.policy import Decision, Policy, Verdict, decide
from gateway.policy.mcp_servers import possible_calls
from gateway.sandbox.servers import Guarded
from gateway.state.settings import Upstream
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.mcp.confinement import guarded_by_gateway
from gateway.upstream.mcp.link import Link
from gateway.upstream.mcp.transports import link_to

logger = logging.getLogger(__name__)

_MOST_CACHED = 1000
_POLL_SECONDS = 0.2
_LONGEST_OUTPUT = 2000  # characters


class Server:
    def __init__(
        self, name: str, services: Services, http: aiohttp.ClientSession, sessions: Sessions, tasks: Tasks
    ) -> None:
        upstream = services.settings.upstreams[name]
        assert upstream.mcp is not None
        self.name = name
        self.settings = upstream
        self.sessions = sessions
        self.tasks = tasks
        self.questions = Questions()
        # For each agent and list, the cursor that each cursor has led to.
        self.cursors: dict[tuple[str, str | None], dict[str, str]] = {}
        self.passed_headers = frozenset(each for each in upstream.pass_headers if not each.startswith("mcp-"))
        # The roots that it is told in place of a client's. With None it gets the client's.
        self.roots = (upstream.mcp.roots or []) if upstream.mcp.command else upstream.mcp.roots
        self.size_limit = services.settings.limits.body
        self.longest_silence = upstream.timeout
        self.longest_call = upstream.mcp.longest_call
        self._services = services
        self._requests = 0
        self._pipeline = services.pipeline
        self._cached_for: Policy | None = None
        self._possible: dict[tuple[str, str], list[tuple[Call, Decision]]] = {}
        is_isolated = partial(services.pipeline.is_stopped, stage=Stage.ISOLATE)
        secrets = services.log.redactor.secrets
        self.login = services.logins.of(name, upstream)
        self.link = link_to(
            name,
            services.settings,
            http,
            self._report_failure,
            self._guarded,
            is_isolated,
            secrets,
            self.login,
        )
        self.identity = _identity(self.link, upstream, Scrubber(services.settings.secrets))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The link stays open during the block, even if new settings replace this server meanwhile."""
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    async def close_when_unused(self) -> None:
        try:
            while self._requests:  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await self.link.aclose()

    def why_outdated(self, *, is_waiting: bool = False) -> Refusal | None:
        return objection_to(self._services, self.name, self.settings, is_waiting=is_waiting)

    def refuse_if_outdated(self, *, is_waiting: bool = False) -> None:
        if refusal := self.why_outdated(is_waiting=is_waiting):
            raise refusal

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
        is_refused = self.why_outdated(is_waiting=not self._requests) or self.why_closed(agent, conversation)
        return self._pipeline.token_stands(token) and not is_refused

    def verdict(self, call: Call) -> Verdict:
        """The policy's verdict on a call, or DENY while a pin covers it."""
        decision = decide(call, policy := self._pipeline.policy())
        return Verdict.DENY if self._pipeline.pin_on(call, decision, policy) else decision.verdict

    def _possible_calls(self, policy: Policy, agent: str, conversation: str) -> list[tuple[Call, Decision]]:
        if policy is not self._cached_for or len(self._possible) > _MOST_CACHED:
            self._cached_for, self._possible = policy, {}
        if (key := (agent, conversation)) not in self._possible:
            self._possible[key] = possible_calls(policy, self.name, agent, conversation)
        return self._possible[key]

    def _guarded(self) -> Guarded | None:
        return guarded_by_gateway(self.name, self._services.settings, self._pipeline.policy())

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


def _identity(link: Link, upstream: Upstream, scrubber: Scrubber) -> object:
    """What an approval is bound to: where the server is, and the headers or variables that steer it.

    Credentials are left out, so that one can be rotated, and so that the logged digest cannot test guesses.
    """
    given = {**upstream.headers, **(upstream.mcp.env if upstream.mcp else {})}
    blanked = {name: scrubber.whole(value.encode(errors="replace")).decode() for name, value in given.items()}
    steering = {
        name: value for name, value in blanked.items() if value.removeprefix("Bearer ") != PLACEHOLDER
    }
    return [link.identity, steering] if steering else link.identity
