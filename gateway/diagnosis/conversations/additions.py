"""What one request and its reply add to the log, and with which labels.

`add_request` and `read_reply` may run on another thread, since their work grows with the new text. They
use only what the agent's lock guards.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from gateway.base.call import Conversation
from gateway.base.origin import Origin
from gateway.diagnosis.conversations.calls import MadeCall, WaitingCalls
from gateway.diagnosis.conversations.entries import entry_of, matched_entries
from gateway.diagnosis.conversations.memory import Memory, Place, Request, is_input
from gateway.diagnosis.conversations.quotations import GAP
from gateway.diagnosis.conversations.summaries import Summaries, is_asked_for, is_put_in
from gateway.diagnosis.matching import is_sentence
from gateway.diagnosis.provenance.briefs import without_briefs
from gateway.diagnosis.provenance.index.reports import plain_ref
from gateway.diagnosis.provenance.recent import RecentRecords
from gateway.diagnosis.screening.texts import Delivery
from gateway.harnesses.model_clients import NoClient
from gateway.harnesses.model_replies import Reply
from gateway.harnesses.model_requests import Kind, Part, parts_of
from gateway.log import Entry
from gateway.log.records import Background, HeardRecord, without_none
from gateway.state.tables import now

_MOST_RECORDS = 500  # for each stretch of a request. Older texts share one for each side.
_MOST_UNUSED = 8
_MOST_TASKS = 8  # A subagent's task is among the last few texts of its first request.


class UnusedSummary(NamedTuple):
    """The model's answer to a request for a summary. It mostly comes back at once, as a compaction."""

    entry: HeardRecord
    within: Conversation
    asked_at: datetime
    made_at: float


@dataclass
class Agent:
    memory: Memory = field(default_factory=Memory)
    calls: WaitingCalls = field(default_factory=WaitingCalls)
    summaries: Summaries = field(default_factory=Summaries)
    unused_summaries: deque[UnusedSummary] = field(default_factory=lambda: deque(maxlen=_MOST_UNUSED))
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    writes: set[asyncio.Task[None]] = field(default_factory=set)
    timer: asyncio.TimerHandle | None = None


class Additions:
    def __init__(self, agent: Agent, recent: RecentRecords, within: Conversation, request: Request) -> None:
        self.agent = agent
        self.within = within
        self.request = request
        self.entries: list[HeardRecord] = []
        self.matched: dict[str, str] = {}  # the index's keys for what another record stands for
        self._to_screen: list[tuple[Part, str | None]] = []
        self.summary: tuple[Part, bool] | None = None  # and whether its words are on record
        self._recent = recent
        self._began, self._asked_at = time.monotonic(), now()
        self._known: set[Part] = set()
        self._deliveries: dict[Part, Delivery] = {}
        self._calls: dict[Part, str] = {}  # for a result, the id of its call's record
        self._call_entries: dict[Part, list[HeardRecord]] = {}  # These go just before the part's own.
        self._has_hooked_prompt = False
        self._is_about_a_conversation = request.has_replies

    @property
    def size(self) -> int:
        return sum(len(part.text) + 100 for part in self.request.past + self.request.tail)

    def take_entries(self) -> list[Entry]:
        entries: list[Entry] = [*self.entries, *matched_entries(self.within.agent, self.matched)]
        self.entries, self.matched = [], {}
        return entries

    def take_texts_to_screen(self) -> list[tuple[Part, str | None]]:
        """Each comes with the id of its call, if it has one."""
        texts, self._to_screen = self._to_screen, []
        return texts

    def known(self, parts: list[Part]) -> None:
        """A result that a waiting call expects is new, although the same words were a result before."""
        awaited = self.agent.calls.awaited()
        self._known.update(
            it for it in parts if it.kind is not Kind.RESULT or plain_ref(it.ref) not in awaited
        )

    def reported(self, prompt: Part, rest: str) -> None:
        """A hook has told what the prompt was, so its harness has added the rest."""
        self._has_hooked_prompt = True
        if prompt.text == self.request.last_prompt:
            self.request.is_side_request = self.request.asks_for_summary = False
        if prompt.kind is Kind.SUMMARY and len(rest) > len(prompt.text) // 2:
            return
        if not any(map(str.isalnum, rest.replace("</channel>", "")[:1000])):
            self._known.add(prompt)
        elif prompt.kind is not Kind.INSTRUCTIONS:
            prompt.kind, prompt.origin, prompt.text = Kind.PROMPT, Origin.HARNESS, rest
        else:
            prompt.text = rest

    def delivers(self, prompt: Part, delivery: Delivery) -> None:
        self._deliveries[prompt] = delivery

    def settle_calls(self) -> None:
        """Joins each new result to its call, and a subagent's task to the call that gave it."""
        request = self.request
        asked = {plain_ref(part.ref): part.text for part in request.last_reply[-_MOST_RECORDS:] if part.tool}
        for part in (request.past + request.tail)[-_MOST_RECORDS:]:
            if part in self._known or part in self._deliveries:
                continue
            if part.kind is Kind.RESULT and (call := self.agent.calls.take(part, asked)):
                self._answers(call, part)
            elif self._may_be_a_task(part) and (call := self.agent.calls.passing_on(part.text)):
                self._call_entries[part] = call.entry(self._recent, self.matched)
                part.origin = Origin.AGENT

    def add_request(self, was_issued: Callable[[str, str], bool]) -> None:
        request, memory = self.request, self.agent.memory
        for part in self._known:
            memory.remember(part)
        self._find_summary()
        for stretch, add in ((request.past, self._past), (request.tail, self._tail)):
            parts = [part for part in stretch if part not in self._known or part in self._call_entries]
            self._merge(parts[:-_MOST_RECORDS])
            for part in parts[-_MOST_RECORDS:]:
                self.entries += self._call_entries.get(part, ())
                if part.origin in (Origin.GATEWAY, Origin.HARNESS):
                    part.text = without_briefs(part.text, partial(was_issued, self.within.agent))
                if part not in self._known:
                    add(part)
                    memory.remember(part)

    def read_reply(self, reply: Reply, our_words: str | None) -> list[Part]:
        parts = [part for message in reply.messages() for part in parts_of(message, NoClient({}))]
        self.agent.memory.answered(parts, Place(self.within, self.request.length), reply.id)
        if reply.is_whole and not our_words:
            self.agent.memory.completed(self.request)
        return parts

    def add_reply(self, parts: list[Part], our_words: str | None) -> None:
        request, agent, within = self.request, self.agent, self.within
        for part in parts:
            if part.kind is Kind.CALL:
                if oldest := agent.calls.add(MadeCall(part, within, self._began)):
                    self.entries += oldest.entry(self._recent, self.matched)
            elif part.kind is Kind.RESULT:  # The provider has run the tool.
                if call := agent.calls.take(part, {}):
                    self._answers(call, part)
                self.entries += self._call_entries.get(part, ())
                self._add(part, "side" if request.is_side_request else None)
            elif part.kind is Kind.SUMMARY:
                self.summary = part, False
            elif part.kind is Kind.OUTPUT:
                self._output(part)
            elif part.kind is Kind.THINKING:
                self._add(part, "side" if request.is_side_request else None)
        if our_words and agent.memory.is_new_of_ours(our_words):
            self._add(Part(Kind.OUTPUT, Origin.GATEWAY, our_words))

    def _output(self, part: Part) -> None:
        request, agent = self.request, self.agent
        if request.asks_for_summary:
            entry = entry_of(self.within, Part(Kind.SUMMARY, Origin.SUMMARY, part.text))
            agent.unused_summaries.append(UnusedSummary(entry, self.within, self._asked_at, time.monotonic()))
        elif not self._recent.take_output(self.within.agent, part.text):
            self._add(part, "side" if request.is_side_request else None)
        if request.asks_for_summary or (self._is_about_a_conversation and is_asked_for(request)):
            agent.summaries.written(request, part.text, is_on_record=not request.asks_for_summary)

    def _may_be_a_task(self, part: Part) -> bool:
        is_opening = not self.request.has_replies and part in self.request.tail[-_MOST_TASKS:]
        is_unknown = part.kind is Kind.PROMPT and part.origin is Origin.UNVERIFIED
        return is_opening and is_unknown and is_sentence(part.text[:100])

    def _answers(self, call: MadeCall, result: Part) -> None:
        self._call_entries[result] = call.entry(self._recent, self.matched)
        result.tool, other = call.part.tool, call.elsewhere
        if other and other.via.from_harness and self.within.session == self.within.agent:
            self.within = other.within
        if other and other.returned(result.text, is_same_call=call.is_same_call):
            self._known.add(result)
        elif call.id and not (other and other.result is not None):
            self._calls[result] = call.id

    def _find_summary(self) -> None:
        """A text that follows a reply has replaced nothing, whatever it calls itself."""
        request = self.request
        for part in request.tail if request.has_replies and not request.has_shrunk else ():
            if part.kind is Kind.SUMMARY and part.text:
                part.kind, part.origin = Kind.PROMPT, Origin.UNVERIFIED
        new = [
            part
            for part in request.past + request.tail
            if part not in self._known and part not in self._deliveries
        ]
        marked = [part for part in new if part.kind is Kind.SUMMARY]
        if marked and request.asks_for_summary and not request.has_replies:
            return  # It is material for the next summary.
        answer = self.agent.summaries.come_back(request)
        if marked:
            self.summary = marked[-1], bool(answer and answer.is_on_record)
            if not self.summary[1]:
                self._known.add(marked[-1])
                self.agent.memory.remember(marked[-1])
        elif answer:
            self.summary = Part(Kind.SUMMARY, Origin.SUMMARY, answer.text), answer.is_on_record

    def _past(self, part: Part) -> None:
        if part.is_the_models:  # Nobody has said it to the agent, but only the client vouches for its author.
            kind = Kind.OUTPUT if part.kind is Kind.CALL else part.kind
            part.kind, part.origin = kind, Origin.ECHO
        if part in self._calls:
            return self._add(part)
        if part.kind is Kind.RESULT:
            return self._add(part, "history")
        return self._add_new_lines(part, "instructions" if part.kind is Kind.INSTRUCTIONS else "history")

    def _tail(self, part: Part) -> None:
        request = self.request
        if delivery := self._deliveries.get(part):
            entry = entry_of(self.within, Part(Kind.PROMPT, delivery.input.origin, delivery.text))
            self.entries.append(
                without_none(entry | HeardRecord(delivers=delivery.input.id, frame=delivery.frame))
            )
        elif part.kind is Kind.RESULT:
            self._add(part)
        elif part.kind is Kind.INSTRUCTIONS:
            self._add_new_lines(part, "instructions")
        elif request.is_side_request and (not request.has_replies or part.text == request.last_prompt):
            self._add_new_lines(replace(part, kind=Kind.PROMPT, origin=Origin.HARNESS), "side")
        elif is_input(part) or not (request.has_input or self._has_hooked_prompt):
            self._prompt(part)
        else:
            self._add_new_lines(part, "instructions")

    def _prompt(self, part: Part) -> None:
        """It gives the model something to answer, so it has a record even if it has no new word."""
        request, memory = self.request, self.agent.memory
        if part.origin is Origin.UNVERIFIED and is_sentence(part.text[:100]):
            replies = (
                each.text.strip() for each in request.last_reply[-_MOST_RECORDS:] if each.kind is Kind.OUTPUT
            )
            if part.text.strip() in replies:
                part.origin = Origin.ECHO
            elif memory.is_said_by_the_model(part.text):  # One of its conversations speaks to another.
                part.origin = Origin.AGENT
        if part.origin in (Origin.ECHO, Origin.AGENT):
            return self._add(part)
        rest = memory.lines.abridged(part.text)
        is_a_quotation = rest.quotes_the_model and (self.summary is not None or not request.has_replies)
        if not (rest.is_retelling or is_a_quotation or (rest.omitted and part.origin is Origin.HARNESS)):
            return self._add(part)
        if is_a_quotation and not request.has_replies:
            self._is_about_a_conversation = True
            if rest.is_retelling and not self.summary and is_asked_for(request):
                request.asks_for_summary = request.is_side_request = True
                return self._add_new_lines(replace(part, origin=Origin.HARNESS), "side")
        last_line = "" if is_a_quotation else part.text.strip().rpartition("\n")[2][-500:]
        return self._add(replace(part, text=rest.text or GAP + last_line), omitted=rest.omitted)

    def _add_new_lines(self, part: Part, background: Background) -> None:
        """What a harness writes around a message often quotes short lines too."""
        is_quoting = background == "side" or (part.kind is Kind.PROMPT and part.origin is Origin.HARNESS)
        rest = self.agent.memory.lines.abridged(part.text, short_ones_too=is_quoting)
        if not rest.text:
            return
        part = replace(part, text=rest.text)
        may_be_a_summary = part.kind is Kind.INSTRUCTIONS or (background == "history" and not part.tool)
        if may_be_a_summary and not self.summary and is_put_in(self.request, rest.text):
            self.summary = Part(Kind.SUMMARY, Origin.SUMMARY, rest.text), False
        else:
            self._add(part, background, omitted=rest.omitted)

    def _merge(self, parts: list[Part]) -> None:
        for part in parts:
            self.entries += self._call_entries.get(part, ())
        new = [part for part in parts if part not in self._known]
        for kind, origin in ((Kind.PROMPT, Origin.UNVERIFIED), (Kind.OUTPUT, Origin.ECHO)):
            if texts := [part.text for part in new if part.is_the_models == (kind is Kind.OUTPUT)]:
                self._add(Part(kind, origin, "\n".join(texts)), "history")

    def _add(self, part: Part, background: Background | None = None, *, omitted: int = 0) -> None:
        call = self._calls.get(part)
        more = HeardRecord(call=call, background=background, omitted=omitted or None)
        self.entries.append(without_none(entry_of(self.within, part) | more))
        # A harness's notices are full of orders. Only those that a tool could have forged are screened.
        is_foreign = part.origin not in (Origin.AGENT, Origin.GATEWAY, Origin.HARNESS, Origin.SUMMARY)
        if not part.is_the_models and (is_foreign or part.ref):
            self._to_screen.append((part, call))
