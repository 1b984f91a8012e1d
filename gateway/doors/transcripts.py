"""An agent's own past: `/v1/transcripts` adds to it, and `/v1/check` searches it."""

import asyncio

from pydantic import Field

from gateway.base.background import FairQueue
from gateway.base.call import LONGEST_NAME, Call
from gateway.base.latch import Stage
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.log import LogUnavailable, Record

# Some harnesses often give unscreened results, and a suspect one has an alert of its own.
_ONE_ALERT_FOR = 24 * 3600


class _Question(strict_json.Strict):
    phrase: str


class _Piece(strict_json.Strict):
    file: str = Field(min_length=1, max_length=4096)
    after: str | None = Field(default=None, max_length=LONGEST_NAME)
    until: str | None = Field(default=None, min_length=1, max_length=LONGEST_NAME)
    text: str = ""


class TranscriptDoor:
    def __init__(self, services: Services) -> None:
        self._services = services
        soon = asyncio.get_running_loop().call_soon_threadsafe
        self._feeds = services.feeds(lambda entry: soon(self._added, entry))
        self._unscreened: list[Record] = []
        self._queue = FairQueue("ingest")
        self.routes = [
            Route("POST", "/v1/check", self._check, "Find who said a phrase first", _Question),
            Route("POST", "/v1/transcripts", self._ingest, "Add transcript records", _Piece),
        ]

    async def _check(self, visit: Visit) -> None:
        question = await visit.exchange.json_as(_Question)
        self._services.pipeline.refuse_if_stopped(visit.agent, Stage.HALT)
        await visit.exchange.reply_json(await self._services.history.check_own(visit.agent, question.phrase))

    async def _ingest(self, visit: Visit) -> None:
        """This works for a stopped agent too: that is when the operator most needs the record.

        A piece past a halted agent's quota is refused, so its sender keeps it until after the resume.
        """
        piece = await visit.exchange.json_as(_Piece)
        if piece.text and not piece.until:
            raise Problem(422, "invalid_request", "until: a text needs the cursor at which it ends")
        admits = self._services.pipeline.quota_admits
        if piece.until and not admits(visit.agent, "transcripts", (piece.file, piece.text)):
            raise Problem(429, "throttled", "This agent is paused. The rest is taken in once it runs again.")
        try:
            answer = await self._queue.do(
                visit.agent,
                lambda: self._feeds.take(visit.agent, piece.file, piece.after, piece.until, piece.text),
            )
        except (LogUnavailable, OSError):
            raise Problem(503, "log_unavailable", "The gateway cannot keep its records just now.") from None
        while self._unscreened:
            await self._screen_late(self._unscreened.pop(0))
        await visit.exchange.reply_json(answer)

    def _added(self, entry: Record) -> None:
        self._services.regrounding.ingested(entry)
        self._services.texts.recent.ingested(entry)
        if entry.get("unscreened"):
            self._unscreened.append(entry)

    async def _screen_late(self, result: Record) -> None:
        """The model has read this result, and no hook saw it. All that is left is to tell the operator."""
        agent = result["agent"]
        call = Call(result.get("tool", ""), "hook", agent, result.get("session"))
        await self._services.holding.result(call, result["call"], result["text"], seen=True)
        text = f"{agent} has read a tool's output that no hook could screen first. Its transcript has it."
        self._services.alerts.report("unscreened_result", text, agent, merge_for=_ONE_ALERT_FOR)
