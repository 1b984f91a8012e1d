"""A hook whose payload the gateway could not take, because it was too large or too deep, or had a bad token.

A harness ignores an answer in the shape of another event, so the event has to be told from what little can
be read. A tool call or a prompt is then refused, and a result is withheld.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from gateway.call import Call
from gateway.harness import CLAUDE_CODE, Answer, Harness, Moment
from gateway.pipeline import Pipeline
from gateway.refusal import signed
from gateway.result_stubs import UNSCREENED, replacing
from gateway.web.exchange import Exchange
from gateway.web.problem import Problem
from gateway.web.visit import Visit

_NAMES = re.compile(rb'"(hook_event_name|tool_name)":\s*"([\w.-]{1,256})"')


@dataclass(frozen=True)
class Unread:
    harness: Harness
    event: str
    tool: str
    result: Any  # as far as it was read

    @classmethod
    def of(cls, harness: Harness, opening: bytes) -> "Unread":
        """`opening` is the start of the payload. When in doubt, the harness was about to run a tool."""
        opening = opening.partition(b"\0")[0]
        # A harness writes these two before the arguments and the result, so the first of each is its own.
        fields: Any = {name.decode(): value.decode() for name, value in reversed(_NAMES.findall(opening))}
        with suppress(ValueError):
            fields = from_json(opening.decode(errors="ignore"), allow_partial="trailing-strings")
        match fields:
            case {"hook_event_name": str(event)} if event in harness.events:
                return cls(
                    harness, event, str(fields.get("tool_name", ""))[:256], fields.get("tool_response")
                )
        return cls(harness, harness.tool_event, "", None)

    @property
    def is_result(self) -> bool:
        return self.harness.events[self.event] is Moment.AFTER_TOOL

    def may_be_shown(self, *, by_program: bool) -> bool:
        """Whether the model may get this result whatever we answer.

        Claude Code takes a stub for a built-in tool only in the shape of the whole result. Our hook program
        has all of it, and makes that stub by itself.
        """
        if not self.is_result or self.harness is not CLAUDE_CODE:
            return False
        return self.event.endswith("Failure") or not (by_program or self.tool.startswith("mcp__"))

    def answer(self, problem: Problem) -> Answer:
        if not self.is_result:
            return self.harness.refusal(self.event, signed(f"Not run. {problem.detail}", problem.facts))
        if self.event.endswith("Failure"):
            return {}
        return replacing(self.harness.name, self.event, self.tool, self.result, UNSCREENED)


def is_from_newer_program(exchange: Exchange) -> bool:
    """The hook program of release 0.1 says `1`, and cannot withhold a result by itself."""
    return exchange.headers.get("anchorgate-hook", "1") != "1"


async def record_unread(pipeline: Pipeline, visit: Visit, harness: Harness, problem: Problem) -> None:
    unread, agent = Unread.of(harness, await visit.exchange.skim()), visit.agent
    reason = f"Its result could not be read. {problem.detail}" if unread.is_result else problem.detail
    await pipeline.turn_away(Call(unread.tool, "hook", agent, agent), problem.code, reason)
    if unread.may_be_shown(by_program=is_from_newer_program(visit.exchange)):
        text = f"{agent} may have read a result that could be neither screened nor withheld ({problem.code})."
        pipeline.alerts.report("unscreened_result", text, agent)


async def refuse_guessed_path(pipeline: Pipeline, exchange: Exchange, call: Call) -> None:
    """Gemini CLI looks for a missing file in folders that no hook is told of, so nobody can judge the call.

    Only the hook program can see that the file is missing.
    """
    if "anchorgate-missing" in exchange.headers:
        problem = Problem(422, "invalid_request", "There is no file at this path. Give its absolute path.")
        await pipeline.turn_away(call, problem.code, problem.detail)
        raise problem
