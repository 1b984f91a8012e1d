"""Recording what is new in a request to a model, and the model's reply.

- A request's records are synced before it is sent, and so are those of a twin that was under way.
- If the log fails, the agent's memory is dropped, so that the next request is compared with the index.
- A text is screened while the model works, since the door could not withhold it anyway.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gateway.base.background import offload
from gateway.base.call import Call, Conversation
from gateway.base.loose_json import Json, is_larger_than
from gateway.base.origin import Origin
from gateway.base.refusal import Refusal
from gateway.base.web.exchange import PARSE_INLINE, parsing
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.regrounding import News, Regrounding, Reporter
from gateway.diagnosis.conversations.additions import Additions, Agent
from gateway.diagnosis.conversations.entries import entry_of, matched_entries
from gateway.diagnosis.conversations.memory import Memory, Request
from gateway.diagnosis.conversations.recall import on_record
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.provenance.index.reports import said_key
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.rules import ECHO
from gateway.diagnosis.screening.texts import HARNESS_RULE, Texts
from gateway.harnesses.model_replies import Reply
from gateway.harnesses.model_requests import Kind, Part
from gateway.log import Entry, Log
from gateway.log.records import HeardRecord
from gateway.pipeline import Pipeline
from gateway.state.tables import Source

logger = logging.getLogger(__name__)

_INDEX_SECONDS = 5
_SCREEN_AFTER_SECONDS = 0.02  # By then the request has left, and the model has yet to answer.
_WAITS_SECONDS = 30.0  # A call or a summary is recorded after so long, if nothing else has told of it.
_MOST_MATCHED = 32  # Only so many of a tail's last texts are compared with the hooks' prompts.


@dataclass
class Turn:
    """One request and its reply."""

    _conversations: "Conversations"
    _additions: Additions
    _writes: list[asyncio.Task[None]]
    _suspects: list[tuple[Part, str | None]]
    _screening: asyncio.Task[None] | None = None
    _reply: Reply = field(default_factory=Reply)
    _our_words: str | None = None
    _ending: asyncio.Task[None] | None = None

    def __post_init__(self) -> None:
        if self._suspects:
            asyncio.get_running_loop().call_later(_SCREEN_AFTER_SECONDS, self._screen)

    @property
    def session(self) -> str:
        return self._additions.within.session

    @property
    def subagent(self) -> str | None:
        return self._additions.within.subagent

    @property
    def asks_for_summary(self) -> bool:
        return self._additions.request.asks_for_summary

    async def recorded(self) -> None:
        """Returns once what is new in the request is synced. Raises Refusal if the log fails."""
        for write in self._writes:
            await asyncio.shield(write)

    def hear(self, event: Json) -> None:
        """Takes each event of a stream in order, or the whole body of a reply that is not streamed."""
        self._reply.add(event)

    def answered_by_gateway(self, text: str) -> None:
        """Takes what the door says in the model's place, which will come back in the history."""
        self._our_words = text

    async def end(self) -> None:
        """Records the reply as far as it came, once. Raises Refusal if the log fails."""
        self._screen()
        if self._ending is None:
            self._ending = self._conversations.reply(self._additions, self._reply, self._our_words)
        for task in filter(None, (self._ending, self._screening)):
            await asyncio.shield(task)

    def _screen(self) -> None:
        if self._suspects and self._screening is None:
            self._screening = self._conversations.screen(self._additions.within, self._suspects)


@dataclass
class Conversations:
    """It is used on the agents' event loop only, but for `close`."""

    _pipeline: Pipeline
    _texts: Texts
    _holding: Holding
    _regrounding: Regrounding
    _history: AsyncHistory
    _log: Log

    def __post_init__(self) -> None:
        self._agents: dict[str, Agent] = defaultdict(Agent)
        self._tasks: set[asyncio.Task[None]] = set()

    async def request(
        self, agent: str, session: str, headers: Mapping[str, str], body: Json, *, size: int
    ) -> Turn:
        """Begins to record what is new in the request.

        `session` is the agent's name if it names none. `size` leaves out what the door had parsed before.
        """
        state = self._agents[agent]
        async with state.lock:
            try:
                memory = state.memory
                history = await parsing(size, partial(memory.compare, body))
                read = partial(memory.read, session, headers, history)
                request = await offload(read) if is_larger_than(history.unread, PARSE_INLINE) else read()
                additions = await self._additions(state, Conversation(agent, session), request)
            except BaseException:
                state.memory = Memory()  # It takes for known what is not on record.
                raise
            self._write(state, additions.take_entries())
            return Turn(self, additions, list(state.writes), additions.take_texts_to_screen())

    def screen(self, within: Conversation, suspects: list[tuple[Part, str | None]]) -> asyncio.Task[None]:
        return self._start(self._screen(within, suspects))

    def reply(self, additions: Additions, reply: Reply, our_words: str | None) -> asyncio.Task[None]:
        """The task goes on if its caller is cancelled, so a stream that was cut is on record too."""
        return self._start(self._reply(additions, reply, our_words))

    def close(self) -> None:
        for state in self._agents.values():
            self._log.post(*self._overdue(state, time.monotonic()))

    async def _additions(self, state: Agent, named: Conversation, request: Request) -> Additions:
        client, texts = request.client, self._texts
        session = client.session if named.session == named.agent else named.session
        prompts = [part for part in request.tail if part.kind is not Kind.RESULT][-_MOST_MATCHED:]
        prompts.sort(key=lambda part: part.kind is Kind.INSTRUCTIONS)
        is_errand = request.is_side_request and not request.has_replies  # It may quote a prompt that waits.
        said = [] if is_errand else [part.text for part in prompts]
        rests, hooked = texts.recent.take_prompts(named.agent, session, said)
        if session:
            within = Conversation(named.agent, session, client.subagent)
        else:
            within = hooked or (request.follows.within if request.follows else named)
        additions = Additions(state, texts.recent, within, request)
        for part, rest in zip(prompts, rests, strict=False):
            if rest is not None:
                additions.reported(part, rest)
            elif part.kind in (Kind.PROMPT, Kind.SUMMARY) and not within.subagent:
                await self._deliver(additions, part)
        if request.is_unfamiliar:
            additions.known(await self._recall(additions))
        await self._match(additions, request.respelt)
        additions.settle_calls()
        await parsing(additions.size, partial(additions.add_request, self._regrounding.issued))
        await self._follow_up(additions)
        return additions

    async def _deliver(self, additions: Additions, prompt: Part) -> None:
        """A bridge may have handed in these words, and then their sender is known."""
        within = additions.within
        if delivery := await self._texts.delivered_by(prompt.text, refused=False):
            if not await self._holding.findings(delivery.frame or "", "prompt"):
                additions.delivers(prompt, delivery)
        elif prompt.origin is Origin.UNVERIFIED:
            prompt.origin = self._texts.authors.origin_of(
                within.agent, within.session, prompt.text, typed=False
            )

    async def _recall(self, additions: Additions) -> list[Part]:
        """If the index cannot tell, a text is recorded twice and not lost."""
        agent = additions.within.agent
        query = partial(on_record, additions.within.session, additions.request, self._log.redactor)
        try:
            async with asyncio.timeout(_INDEX_SECONDS):
                return await self._history.ask(agent, lambda history: history.on_record(agent, query))
        except (Problem, TimeoutError) as error:
            logger.warning("The history that %s sends could not be compared with the index: %r", agent, error)
            return []

    async def _match(self, additions: Additions, parts: list[Part]) -> None:
        """Tells the index that other records stand for these, or they would look new after a restart."""

        def key_of(part: Part) -> str:
            text = self._log.redactor.text(part.text or str(part.ref))
            return said_key(additions.within.agent, text, is_output=part.is_the_models)

        if parts:
            additions.matched |= await offload(lambda: dict.fromkeys(map(key_of, parts), ""))

    async def _reply(self, additions: Additions, reply: Reply, our_words: str | None) -> None:
        state = additions.agent
        async with state.lock:
            parts = await offload(additions.read_reply, reply, our_words)
            additions.add_reply(parts, our_words)
            await self._follow_up(additions)
            write = self._write(state, additions.take_entries())
        if state.calls.all or state.unused_summaries:
            self._wake_later(state)
        if write:
            await write
        # These are the results of the tools that the provider has run.
        await self._screen(additions.within, additions.take_texts_to_screen())

    async def _follow_up(self, additions: Additions) -> None:
        """Tells the other parts of the gateway what they would have heard from a hook."""
        within = additions.within
        for entry in additions.entries:
            if entry.get("role") == "call":
                call = Call(
                    str(entry.get("tool")), "api", within.agent, within.session, args=entry.get("args")
                )
                self._texts.authors.saw(call)
            elif entry.get("role") == "output" and entry.keys().isdisjoint(("background", "thinking")):
                self._holding.sent.note(within.agent, entry.get("text"))
        if additions.summary:
            await self._compacted(additions, *additions.summary)
            additions.summary = None

    async def _compacted(self, additions: Additions, summary: Part, is_on_record: bool) -> None:
        within = additions.within
        await self._match(additions, [summary])
        additions.agent.unused_summaries.clear()
        news = await self._regrounding.compacted(within, summary.text, Reporter.MODEL_DOOR)
        entry = entry_of(within, summary)
        if is_on_record or not summary.text:
            del entry["text"]
        if news is News.COMPACTION:
            del entry["role"]
            additions.entries.insert(0, entry | HeardRecord(kind="compaction"))
        elif news is News.SUMMARY and "text" in entry:
            additions.entries.insert(0, entry)

    async def _screen(self, within: Conversation, suspects: list[tuple[Part, str | None]]) -> None:
        holding = self._holding
        for part, call in suspects:
            is_result = part.origin is Origin.TOOL or part.kind is Kind.RESULT
            if part.origin is Origin.ECHO:
                findings = [ECHO] if holding.screen.holds_echoes else []
            else:
                findings = await holding.findings(part.text, "result" if is_result else "prompt")
            if part.kind is Kind.PROMPT and part.origin is not Origin.UNVERIFIED:  # Its tag has labelled it.
                findings = [each for each in findings if each.rule != HARNESS_RULE]
            if findings:
                about = {"agent": within.agent, "session": within.session, "tool": part.tool, "call": call}
                source = Source.RESULT if is_result else Source.PROMPT
                await holding.withhold(source, part.text, findings, origin=part.origin, seen=True, **about)

    def _wake_later(self, state: Agent) -> None:
        def wake() -> None:
            state.timer = None
            self._write(state, self._overdue(state, time.monotonic() - _WAITS_SECONDS))
            if any(not each.is_overdue for each in state.calls.all) or state.unused_summaries:
                self._wake_later(state)

        state.timer = state.timer or asyncio.get_running_loop().call_later(_WAITS_SECONDS / 2, wake)

    def _overdue(self, state: Agent, before: float) -> list[Entry]:
        """A hook may yet be asked about a call that waits behind another, so with hooks it waits on."""
        entries: list[Entry] = []
        for call in list(state.calls.all):
            if call.made_at <= before and not call.is_overdue:
                call.is_overdue = True
                if not self._texts.recent.has_hooks(call.within.agent):
                    matched: dict[str, str] = {}
                    entries += call.entry(self._texts.recent, matched)
                    entries += matched_entries(call.within.agent, matched)
        for summary in [each for each in state.unused_summaries if each.made_at <= before]:
            state.unused_summaries.remove(summary)
            last = self._regrounding.last_of(summary.within)
            if not (last and last.summary and last.created_at >= summary.asked_at):
                entries.append(summary.entry)
                state.summaries.recorded(summary.entry["text"])
        return entries

    def _write(self, state: Agent, entries: list[Entry]) -> asyncio.Task[None] | None:
        async def write() -> None:
            try:
                await self._pipeline.record(*entries)
            except Refusal:
                state.memory = Memory()
                raise

        if not entries:
            return None
        state.writes.add(task := self._start(write()))
        task.add_done_callback(state.writes.discard)
        return task

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        """A refusal has raised its alert, whether or not anyone still waits for it."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Refusal):
            logger.error("A conversation could not be followed.", exc_info=error)
