"""An agent's own past: `/v1/transcripts` adds to it, and `/v1/check` searches it."""

import asyncio
import sqlite3

from pydantic import Field

from gateway.base.background import FairQueue
from gateway.base.call import LONGEST_NAME, Call
from gateway.base.latch import Stage
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.diagnosis.provenance.ingest import Feeds
from gateway.doors.routes import About, Route, Visit
from gateway.log import Entry, LogUnavailable
from gateway.server.parts import Parts

_A_DAY = 24 * 3600  # Codex's running commands make this common, and a suspect one has an alert of its own


class _Question(strict_json.Strict):
    phrase: str


class _Piece(strict_json.Strict):
    file: str = Field(min_length=1, max_length=4096)
    after: str | None = Field(default=None, max_length=LONGEST_NAME)
    until: str | None = Field(default=None, min_length=1, max_length=LONGEST_NAME)
    text: str = ""


class HistoryDoor:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        soon = asyncio.get_running_loop().call_soon_threadsafe
        self._feeds = Feeds(parts.home, parts.log, lambda entry: soon(self._added, entry))
        self._unscreened: list[Entry] = []
        self._desk = FairQueue("ingest")
        self.routes = [
            Route("POST", "/v1/check", self._check, About("Find who said a phrase first", _Question)),
            Route("POST", "/v1/transcripts", self._ingest, About("Add transcript records", _Piece)),
        ]

    async def _check(self, visit: Visit) -> None:
        question = await visit.exchange.json_as(_Question)
        self._parts.pipeline.flights.refuse_if_stopped(visit.agent, Stage.HALT)
        await visit.exchange.reply_json(await self._parts.past.check_own(visit.agent, question.phrase))

    async def _ingest(self, visit: Visit) -> None:
        """It works for a stopped agent too: that is when the operator most needs the record.

        A piece past a halted agent's quota is refused, so its sender keeps it until after the resume.
        """
        piece = await visit.exchange.json_as(_Piece)
        if piece.text and not piece.until:
            raise Problem(422, "invalid_request", "until: a text needs the cursor at which it ends")
        quota = self._parts.pipeline.quota
        if piece.until and not quota.admits(visit.agent, "transcripts", (piece.file, piece.text)):
            raise Problem(429, "throttled", "This agent is paused. The rest is taken in once it runs again.")
        try:
            answer = await self._desk.do(
                visit.agent,
                lambda: self._feeds.take(visit.agent, piece.file, piece.after, piece.until, piece.text),
            )
        except (LogUnavailable, OSError, sqlite3.Error):
            raise Problem(503, "log_unavailable", "The gateway cannot keep its records just now.") from None
        while self._unscreened:
            await self._screen_late(self._unscreened.pop(0))
        await visit.exchange.reply_json(answer)

    def _added(self, entry: Entry) -> None:
        self._parts.regrounding.ingested(entry)
        if entry.get("unscreened"):
            self._unscreened.append(entry)

    async def _screen_late(self, result: Entry) -> None:
        """The model has read this result, and no hook saw it. All that is left is to tell the operator."""
        agent, pipeline = result["agent"], self._parts.pipeline
        call = Call(result.get("tool", ""), "hook", agent, result.get("session"))
        await pipeline.holding.result(call, result["call"], result["text"], seen=True)
        text = f"{agent} has read a tool's output that no hook could screen first. Its transcript has it."
        pipeline.alerts.report("unscreened_result", text, agent, merge_for=_A_DAY)
