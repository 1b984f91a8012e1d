"""For agents with their own loop: `/v1/calls` for tools that run in their process, `/v1/events` for text."""

from typing import Any, Literal

from pydantic import Field

from gateway.call import Call
from gateway.compaction.regrounding import Regrounding, Reporter
from gateway.pipeline import Attempt, Pipeline
from gateway.pipeline.content.files import CAN_READ_HEADER, Reports
from gateway.pipeline.holding import Held
from gateway.pipeline.texts import Conversation, Texts
from gateway.policy import incidental_args
from gateway.watch.orders import Nudges
from gateway.web import strict_json
from gateway.web.problem import Problem
from gateway.web.route import About, Route
from gateway.web.visit import LONGEST_NAME, Visit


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
