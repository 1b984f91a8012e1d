"""The JSON API for agents with their own loop.

Such an agent runs its tools in its own process. It asks here before each call, reports the result and what
was said, and can look up its approvals, the gateway's notes and its grounding brief.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from pydantic import Field

from gateway.base.call import LONGEST_NAME, Call, Conversation
from gateway.base.latch import Stage
from gateway.base.web import strict_json
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.regrounding import Reporter
from gateway.diagnosis.compaction.timing import CompactRequest, Ruling
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.log.records import Outcome
from gateway.pipeline import Attempt, Held, StoredRequest
from gateway.pipeline.content.files import CAN_READ_HEADER, Reports
from gateway.policy import incidental_args

# Sends a stored call on the approval with this id, and replies to the visit.
RunStored = Callable[[Visit, StoredRequest, str], Awaitable[None]]

_ID = r"([\w-]+)"


class _ToolCall(strict_json.Strict):
    tool: str = Field(min_length=1, max_length=LONGEST_NAME)
    args: dict[str, Any] | None = None
    session: str | None = Field(default=None, max_length=LONGEST_NAME)
    cwd: str | None = Field(default=None, max_length=4096)
    files: Reports | None = Field(default=None, description="The answer to `content_required`.")


class _Result(strict_json.Strict):
    text: str


class _Event(_Result):
    kind: Literal["output", "prompt", "summary"]
    session: str | None = Field(default=None, max_length=LONGEST_NAME)


class _Reground(strict_json.Strict):
    session: str | None = Field(default=None, max_length=LONGEST_NAME)


class ApiDoor:
    def __init__(self, services: Services, run_stored: Mapping[str, RunStored]) -> None:
        """`run_stored` says how to send a stored call, by the name of the door that it came in at."""
        self._services = services
        self._pipeline = services.pipeline
        self._run_stored = run_stored
        self.routes = [
            Route(
                "POST", "/v1/calls", self._ask, "Ask before running a tool in the agent's process", _ToolCall
            ),
            Route("POST", f"/v1/calls/{_ID}/result", self._finish, "Report what that tool returned", _Result),
            Route("POST", "/v1/events", self._event, "Record an output, a prompt or a summary", _Event),
            Route("GET", f"/v1/approvals/{_ID}", self._approval, "The state of an approval"),
            Route(
                "POST",
                f"/v1/approvals/{_ID}/run",
                self._run_approved,
                "Spend an approval on its stored call",
                foreign=True,
            ),
            Route("GET", f"/v1/nudges/{_ID}", self._nudge, "Confirm that a note came from the gateway"),
            Route("POST", "/v1/reground", self._reground, "The grounding brief", _Reground),
            Route(
                None,
                "/v1/compact",
                self._compact,
                "The `compact` tool, and its ruling",
                CompactRequest,
                methods=("GET", "POST"),
            ),
        ]

    async def _ask(self, visit: Visit) -> None:
        try:
            value, content = await visit.exchange.json()
            asked = strict_json.validated(_ToolCall, value)
            session = asked.session or visit.session
        except Problem as problem:
            unread = Call("", "api", visit.agent, visit.agent)
            await self._pipeline.turn_away(unread, problem.code, problem.detail)
            raise
        call = Call(asked.tool, "api", visit.agent, session, args=asked.args or {}, cwd=asked.cwd)

        def effect() -> Any:
            incidental = incidental_args(call, self._pipeline.policy())
            return [asked.cwd, strict_json.exact_args(content, "args", incidental)]

        attempt = Attempt(call, visit.exchange, effect, token=visit.token, size=len(content))
        attempt.files = asked.files
        attempt.can_read_files = asked.files is not None or CAN_READ_HEADER in visit.exchange.headers
        await self._pipeline.run(attempt)
        await self._reply_with_news(visit, session, {"id": attempt.id})

    async def _finish(self, visit: Visit, call_id: str) -> None:
        result = await visit.exchange.json_as(_Result)
        running = self._pipeline.open_call(visit.agent, call_id=call_id)
        held = await self._services.holding.result(running.call, call_id, result.text) if running else None
        outcome: Outcome = {**Outcome(text=result.text), **(held.facts if held else {})}
        if not await self._pipeline.finish(visit.agent, outcome, call_id=call_id):
            raise Problem(404, "not_found", "You have no call with this id that awaits a result.")
        await visit.exchange.reply_json({"id": call_id, "origin": "tool", **_withheld(held)})

    async def _event(self, visit: Visit) -> None:
        event = await visit.exchange.json_as(_Event)
        within = Conversation(visit.agent, event.session or visit.session)
        texts, held = self._services.texts, None
        if event.kind == "prompt":
            entry, held = await texts.prompt(within, event.text)
        elif event.kind == "output":
            entry = await texts.output(within, event.text)
        else:
            await self._services.regrounding.compacted(within, event.text, Reporter.EVENT)
            entry = await texts.compaction(within, event.text)
        answer = {"id": entry["id"], "origin": entry["origin"], **_withheld(held)}
        await self._reply_with_news(visit, within.session, answer)

    async def _reply_with_news(self, visit: Visit, session: str, answer: dict[str, Any]) -> None:
        if nudge := self._services.nudges.take(visit.agent, session):
            answer["nudge"] = {"id": nudge.id, "text": nudge.text}
        if notice := await self._services.notices.take(visit.agent, session):
            answer["notice"] = notice
        await visit.exchange.reply_json(answer)

    async def _approval(self, visit: Visit, approval_id: str) -> None:
        status = await self._services.approvals.status(visit.agent, approval_id)
        await visit.exchange.reply_json(status._asdict() | {"expires_at": status.expires_at.isoformat()})

    async def _run_approved(self, visit: Visit, approval_id: str) -> None:
        await visit.exchange.body()  # It is read and ignored, since only the stored call can run.
        stored = await self._services.approvals.stored_call(visit.agent, approval_id)
        if stored is None:
            raise Problem(410, "approval_expired", "This approval's call is no longer kept. It did not run.")
        if stored.request is None:
            detail = "This tool runs on your side; repeat the call to use its approval."
            raise Problem(400, "not_stored", detail)
        await self._run_stored[stored.shown["door"]](
            visit, StoredRequest(stored.request, stored.body), approval_id
        )

    async def _nudge(self, visit: Visit, nudge_id: str) -> None:
        if self._services.regrounding.issued(visit.agent, nudge_id):  # A brief is such a note too.
            return await visit.exchange.reply_json({"id": nudge_id})
        if (nudge := self._services.nudges.shown_to(visit.agent, nudge_id)) is None:
            raise Problem(404, "not_found", "You have no note with this id.")
        await visit.exchange.reply_json(nudge)

    async def _reground(self, visit: Visit) -> None:
        content = await visit.exchange.body() or b"{}"
        value = await parsing(len(content), lambda: strict_json.loads(content))
        within = Conversation(visit.agent, strict_json.validated(_Reground, value).session or visit.session)
        self._pipeline.refuse_if_stopped(visit.agent, Stage.HALT)
        brief = await self._services.regrounding.asked_for(within, visit.exchange)
        await visit.exchange.reply_json(brief.as_json())

    async def _compact(self, visit: Visit) -> None:
        """A GET gives the tool's definition, for the agent to offer to its model. A POST calls the tool."""
        timing, exchange = self._services.timing, visit.exchange
        if exchange.method == "GET":
            tool = {"name": "compact", "description": timing.description}
            return await exchange.reply_json({**tool, "input_schema": CompactRequest.model_json_schema()})
        if exchange.method != "POST":
            raise Problem(405, "method_not_allowed", "This route takes GET or POST.")
        self._pipeline.refuse_if_stopped(visit.agent, Stage.HALT)
        try:
            ruling = await timing.rule(visit.agent, visit.session, (await exchange.json())[0])
        except Problem as problem:
            ruling = Ruling(False, problem.detail)
        await exchange.reply_json(ruling.as_json())


def _withheld(held: Held | None) -> dict[str, Any]:
    return {"held": True, "stub": held.stub} if held else {"held": False}
