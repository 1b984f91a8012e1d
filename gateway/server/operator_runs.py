"""Sending an approved call at the operator's wish, with no agent waiting for it.

The stored call goes to the door that it came in by, as if the agent had asked for it by its approval's id.
So it takes the whole path of a call, and whatever would refuse the agent's repeat refuses this too. The
door's reply is kept for that repeat.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from starlette.types import Message

from gateway.base import background
from gateway.base.refusal import Code
from gateway.base.role import RunToken
from gateway.base.web.connection import GONE
from gateway.base.web.exchange import Exchange
from gateway.base.web.problem import Problem
from gateway.doors.api import RunStored
from gateway.doors.routes import Visit
from gateway.pipeline import StoredRequest
from gateway.pipeline.repeats import STAND_IN_HOST
from gateway.state import admission, outcomes
from gateway.state.alerts.raising import Alerts
from gateway.state.approvals import Approvals
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.outcomes import COMPLETED, CallOutcome, is_overtaken, outcome_of
from gateway.state.runs import StoredReply
from gateway.state.settings import Limits
from gateway.state.tables import Approval, ApprovalState

_LARGEST_KEPT = 2**20  # bytes; of a larger reply, the agent is told the start
_LONGEST_STREAM = 600  # seconds; no client is there to hang up on a stream that never ends


@dataclass
class _Recorder:
    """Stands in for the agent's connection."""

    status: int = 0
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    is_whole: bool = False
    _has_begun: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def reply(self) -> StoredReply | None:
        is_kept = self.is_whole and len(self.body) <= _LARGEST_KEPT
        return StoredReply(self.status, self.headers, bytes(self.body)) if is_kept else None

    async def receive(self) -> Message:
        return {"type": "http.request", "body": b"", "more_body": False}

    async def listen(self) -> None:
        """Returns when it gives up on a reply that does not end."""
        await self._has_begun.wait()
        await asyncio.sleep(_LONGEST_STREAM)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":  # A stub may take the place of a stream that has begun.
            pairs = ((name.decode("latin-1"), value.decode("latin-1")) for name, value in message["headers"])
            self.status, self.body = message["status"], bytearray()
            self.headers = [pair for pair in pairs if pair[0] != "content-length"]
            self._has_begun.set()
        elif len(self.body) <= _LARGEST_KEPT:
            self.body += message["body"]
            self.is_whole = not message["more_body"]


@dataclass
class OperatorRuns:
    _approvals: Approvals
    _state: StateThread
    _alerts: Alerts
    _loop: asyncio.AbstractEventLoop  # the agents'
    _doors: Mapping[str, RunStored] = field(default_factory=dict)
    _under_way: set[Future[None]] = field(default_factory=set)

    @asynccontextmanager
    async def through(self, doors: Mapping[str, RunStored]) -> AsyncIterator[None]:
        """The doors stay open until every call has ended. A shutdown cuts these as it does any other."""
        self._doors = doors
        try:
            yield
        finally:
            await asyncio.gather(*map(asyncio.wrap_future, self._under_way.copy()), return_exceptions=True)

    def start(self, approval: Approval, operator: str) -> Future[None]:
        """Safe from any thread. The call goes on whether or not anyone waits for it."""
        running = asyncio.run_coroutine_threadsafe(self._run(approval, operator), self._loop)
        self._under_way.add(running)
        running.add_done_callback(self._under_way.discard)
        return running

    async def _run(self, approval: Approval, operator: str) -> None:
        background.caller.set(approval.agent)
        recorder, problem = _Recorder(), None
        try:
            await self._send(approval, RunToken(approval.agent, operator), recorder)
        except Exception as error:
            problem = admission.as_problem(error)
        with suppress(StateUnavailable):
            await self._state.run(self._end, approval.id, problem, None if problem else recorder.reply)

    async def _send(self, approval: Approval, token: RunToken, recorder: _Recorder) -> None:
        stored = await self._state.run(self._approvals.stored_call, approval.id)
        assert stored and stored.request, "only a stored call can be approved to run"
        method = "HEAD" if stored.shown.get("method") == "HEAD" else "POST"
        scope = {"method": method, GONE: asyncio.create_task(recorder.listen())}
        exchange = Exchange(scope, recorder.receive, recorder.send, Limits(), {"host": STAND_IN_HOST})
        await exchange.body()
        try:
            request = StoredRequest(stored.request, stored.body)
            await self._doors[stored.shown["door"]](
                Visit(exchange, approval.agent, token), request, approval.id
            )
        finally:
            exchange.gone.cancel()

    def _end(self, approval_id: str, problem: Problem | None, reply: StoredReply | None) -> None:
        """The operator may have moved on to the next card, so any end but a good one raises an alert."""
        approval = self._approvals.get(approval_id)
        if approval.state in (ApprovalState.PENDING, ApprovalState.REJECTED) or is_overtaken(approval):
            return  # Meanwhile the operator has withdrawn it, or the agent has sent it.
        if problem and approval.state != ApprovalState.SPENT:
            outcomes.settle(self._state.database, approval_id, None, _as_outcome(problem))
        elif problem and problem.facts.get("call") != approval.spent_on and problem.code != "internal_error":
            return  # The agent's own repeat, or another press of the button, was quicker.
        else:
            self._approvals.runs.end(approval_id, reply)
        self._report(self._approvals.get(approval_id))

    def _report(self, approval: Approval) -> None:
        which, outcome = f"{approval.summary} ({approval.id})", outcome_of(approval)
        if outcome is None or outcome.code == Code.OUTCOME_UNKNOWN:
            text = f"A call that you approved may have run, but its reply was lost: {which}"
        elif not outcome.was_sent:
            text = f"A call that you approved was not sent: {which}"
        elif outcome.code != COMPLETED:
            text = f"A call that you approved was sent, but did not succeed: {which}"
        else:
            return
        link = f"/approvals/{approval.id}"
        self._alerts.report("approved_call_failed", text, approval.agent, about=approval.id, link=link)


def _as_outcome(problem: Problem) -> CallOutcome:
    if problem.code == Code.APPROVAL_PENDING:
        reason = "What this call acts on has changed since you saw it, so it has a new card. It did not run."
        return CallOutcome(code=Code.APPROVAL_VOID, reason=reason)
    return CallOutcome(code=problem.code, reason=problem.detail)
