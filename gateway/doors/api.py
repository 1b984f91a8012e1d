"""For agents with their own loop: `/v1/calls` for tools that run in their process, `/v1/events` for text."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from pydantic import Field

from gateway.base.call import LONGEST_NAME, Call, Conversation
from gateway.base.latch import Stage
from gateway.base.web import strict_json
from gateway.base.web.exchange import parsing
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.regrounding import Regrounding, Reporter
from gateway.diagnosis.compaction.timing import CompactRequest, Ruling
from gateway.diagnosis.screening.texts import Texts
from gateway.doors.routes import About, Route, Visit
from gateway.pipeline import Attempt, Pipeline, StoredRequest
from gateway.pipeline.content.files import CAN_READ_HEADER, Reports
from gateway.pipeline.own_approvals import own_approval
from gateway.pipeline.safeguards import Held
from gateway.policy import incidental_args
from gateway.server.parts import Parts
from gateway.state.approvals import Approvals, state_of
from gateway.state.database import StateThread
from gateway.state.watchdog_orders import Nudges


class _Asked(strict_json.Strict):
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


class ApiDoor:
    def __init__(self, pipeline: Pipeline, texts: Texts, nudges: Nudges, regrounding: Regrounding) -> None:
        self._regrounding = regrounding
        self._pipeline = pipeline
        self._texts = texts
        self._nudges = nudges
        self.routes = [
            Route(
                "POST",
                "/v1/calls",
                self._ask,
                About("Ask before running a tool in the agent's process", _Asked),
            ),
            Route(
                "POST",
                r"/v1/calls/([\w-]+)/result",
                self._report,
                About("Report what that tool returned", _Result),
            ),
            Route(
                "POST", "/v1/events", self._event, About("Record an output, a prompt or a summary", _Event)
            ),
        ]

    async def _ask(self, visit: Visit) -> None:
        try:
            value, content = await visit.exchange.json()
            asked = strict_json.validated(_Asked, value)
            session = asked.session or visit.session
        except Problem as problem:
            await self._pipeline.turn_away(
                Call("", "api", visit.agent, visit.agent), problem.code, problem.detail
            )
            raise
        call = Call(asked.tool, "api", visit.agent, session, args=asked.args or {}, cwd=asked.cwd)

        def effect() -> Any:
            incidental = incidental_args(call, self._pipeline.policy())
            return [asked.cwd, strict_json.exact_args(content, "args", incidental)]

        attempt = Attempt(call, visit.exchange, effect, token=visit.token, size=len(content))
        attempt.files = asked.files
        attempt.can_read_files = asked.files is not None or CAN_READ_HEADER in visit.exchange.headers
        await self._pipeline.run(attempt)
        await self._answer(visit, session, {"id": attempt.id})

    async def _report(self, visit: Visit, call_id: str) -> None:
        result = await visit.exchange.json_as(_Result)
        running = self._pipeline.unfinished.find(visit.agent, call_id=call_id)
        held = await self._pipeline.holding.result(running.call, call_id, result.text) if running else None
        outcome = {"text": result.text, **(held.facts if held else {})}
        if not await self._pipeline.finish(visit.agent, outcome, call_id=call_id):
            raise Problem(404, "not_found", "You have no call with this id that awaits a result.")
        await visit.exchange.reply_json({"id": call_id, "origin": "tool", **_withheld(held)})

    async def _event(self, visit: Visit) -> None:
        event = await visit.exchange.json_as(_Event)
        within = Conversation(visit.agent, event.session or visit.session)
        held = None
        if event.kind == "prompt":
            entry, held = await self._texts.prompt(within, event.text)
        elif event.kind == "output":
            entry = await self._texts.output(within, event.text)
        else:
            await self._regrounding.compacted(within, event.text, Reporter.EVENT)
            entry = await self._texts.compaction(within, event.text)
        await self._answer(
            visit, within.session, {"id": entry["id"], "origin": entry["origin"], **_withheld(held)}
        )

    async def _answer(self, visit: Visit, session: str, answer: dict[str, Any]) -> None:
        if nudge := self._nudges.take(visit.agent, session):
            answer["nudge"] = {"id": nudge.id, "text": nudge.text}
        await visit.exchange.reply_json(answer)


def _withheld(held: Held | None) -> dict[str, Any]:
    return {"held": True, "stub": held.stub} if held else {"held": False}


# MERGED
# `/v1/approvals/{id}`: an agent looks at its own approval, or spends it without retyping the call.


RunStored = Callable[[Visit, StoredRequest, str], Awaitable[None]]


class OwnApprovals:
    def __init__(self, approvals: Approvals, state: StateThread, doors: Mapping[str, RunStored]) -> None:
        self._approvals = approvals
        self._state = state
        self._doors = doors
        self.routes = [
            Route("GET", r"/v1/approvals/([\w-]+)", self._show, About("The state of an approval")),
            Route(
                "POST",
                r"/v1/approvals/([\w-]+)/run",
                self._run,
                About("Spend an approval on its stored call", foreign=True),
            ),
        ]

    async def _show(self, visit: Visit, approval_id: str) -> None:
        approval = await own_approval(self._approvals, self._state, visit.agent, approval_id)
        facts = {
            "state": state_of(approval),
            "note": approval.note,
            "expires_at": approval.expires_at.isoformat(),
        }
        await visit.exchange.reply_json({"id": approval.id, **facts})

    async def _run(self, visit: Visit, approval_id: str) -> None:
        await visit.exchange.body()  # read and ignored: only the stored call can run
        approval = await own_approval(self._approvals, self._state, visit.agent, approval_id)
        held = await self._state.run(self._approvals.held_call, approval.id)
        if held is None:
            raise Problem(410, "approval_expired", "This approval's call is no longer kept. It did not run.")
        if held.request is None:
            raise Problem(
                400, "not_stored", "This tool runs on your side; repeat the call to use its approval."
            )
        await self._doors[held.shown["door"]](visit, StoredRequest(held.request, held.body), approval.id)


# MERGED
# `/v1/nudges/{id}`: an agent confirms that a note really came from the gateway.


class OwnNudges:
    def __init__(self, nudges: Nudges, regrounding: Regrounding) -> None:
        self._nudges = nudges
        self._regrounding = regrounding
        self.routes = [
            Route(
                "GET", r"/v1/nudges/([\w-]+)", self._show, About("Confirm that a note came from the gateway")
            )
        ]

    async def _show(self, visit: Visit, nudge_id: str) -> None:
        if self._regrounding.issued(visit.agent, nudge_id):  # a brief is such a note too
            return await visit.exchange.reply_json({"id": nudge_id})
        if (nudge := self._nudges.shown_to(visit.agent, nudge_id)) is None:
            raise Problem(404, "not_found", "You have no note with this id.")
        await visit.exchange.reply_json(nudge)


# MERGED
# `/v1/reground` gives the grounding brief, and `/v1/compact` rules on the moment of a compaction.


class _Reground(strict_json.Strict):
    session: str | None = Field(default=None, max_length=LONGEST_NAME)


class CompactionDoor:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.routes = [
            Route("POST", "/v1/reground", self._reground, About("The grounding brief", _Reground)),
            Route(
                None,
                "/v1/compact",
                self._compact,
                About("The `compact` tool, and its ruling", CompactRequest, ("GET", "POST")),
            ),
        ]

    async def _reground(self, visit: Visit) -> None:
        content = await visit.exchange.body() or b"{}"
        value = await parsing(len(content), lambda: strict_json.loads(content))
        within = Conversation(visit.agent, strict_json.validated(_Reground, value).session or visit.session)
        self._parts.pipeline.flights.refuse_if_stopped(visit.agent, Stage.HALT)
        brief = await self._parts.regrounding.asked_for(within, visit.exchange)
        await visit.exchange.reply_json(brief.as_json())

    async def _compact(self, visit: Visit) -> None:
        """A GET gives the tool's definition, for an agent with its own loop to offer to its model."""
        timing = self._parts.timing
        if visit.exchange.method == "GET":
            tool = {"name": "compact", "description": timing.description}
            return await visit.exchange.reply_json(
                {**tool, "input_schema": CompactRequest.model_json_schema()}
            )
        if visit.exchange.method != "POST":
            raise Problem(405, "method_not_allowed", "This route takes GET or POST.")
        self._parts.pipeline.flights.refuse_if_stopped(visit.agent, Stage.HALT)
        try:
            ruling = await timing.rule(visit.agent, visit.session, (await visit.exchange.json())[0])
        except Problem as problem:
            ruling = Ruling(False, problem.detail)
        await visit.exchange.reply_json(ruling.as_json())
