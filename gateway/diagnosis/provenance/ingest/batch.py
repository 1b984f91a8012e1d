"""Whether a call or a result that no door recorded should have come to one. Only the result can tell."""

import re
from dataclasses import dataclass, field, replace
from datetime import timedelta

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.base.tool_names import policy_name
from gateway.diagnosis.provenance.history.on_record import OnRecord, shifted
from gateway.diagnosis.provenance.history.reports import Report, ref_key
from gateway.diagnosis.provenance.ingest.deduplicate import twin_of
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Compaction, Event, Text, ToolCall, ToolResult, Unread, digest
from gateway.harnesses.standalone import UNSCREENED
from gateway.log import Entry, Redactor
from gateway.log.encoding import now

# The model's provider runs these, or the harness shows them to no hook.
_HOOKLESS = frozenset({"web_search", "web_fetch", "update_plan", "write_stdin", "request_user_input"})
_TURNED_DOWN = re.compile(
    r"<tool_use_error>|PreToolUse:\S+ hook error|Command blocked by PreToolUse hook|Tool execution blocked"
    r"|unsupported (custom tool )?call|failed to parse function arguments|apply_patch verification failed"
    r"|aborted|\[Operation Cancelled\]"
)
# Codex's words for an MCP call that got no result, as when the gateway was down or turned it away.
_MCP_ERROR = re.compile(r"(Wall time: .*\nOutput:\s+)?tool call error: ")


def went_around(call: ToolCall, result: ToolResult | None) -> bool:
    if call.tool in _HOOKLESS:
        return False
    if result is None:
        return True
    if call.tool.startswith("mcp__") and _MCP_ERROR.match(result.text):
        return False
    return _ran(result)


def went_unscreened(result: ToolResult) -> bool:
    """Given a result that no hook reported: whether the model read a tool's words in it."""
    if result.partial:
        return bool(result.text.partition("\nOutput:\n")[2].strip())
    # Claude Code shows a failed call's output whatever a hook says, so there a stub's text proves nothing.
    withheld = not result.failed and UNSCREENED in result.text[: 2 * len(UNSCREENED)]
    return result.tool not in _HOOKLESS and _ran(result) and not withheld


def _ran(result: ToolResult) -> bool:
    # A harness checks a call before it asks a hook. A failure with an exit code is from one that ran.
    rejected = result.failed and not result.text.startswith("Exit code")
    return result.origin is Origin.TOOL and not rejected and not _TURNED_DOWN.match(result.text)


# MERGED
# What a file's new events add to the log: a record, a settled origin, nothing, or nothing yet.
#
# A transcript can be ahead of the hooks. So an event that a hook may still report waits, until a later event
# shows that the hook has had its turn, or for a few seconds. A call waits for its result.


_MOST_OPEN = 1000
_DISTINCTIVE_BYTES = 16
_LATEST_HOOK = timedelta(minutes=1)  # for a text; a call can queue behind another for far longer
_LATEST_CALL = timedelta(hours=1)
_LATEST_COPY = timedelta(hours=1)  # of a held text, in a typed prompt


@dataclass
class Backlog:
    events: list[Event] = field(default_factory=list)
    calls: dict[str, str] = field(default_factory=dict)  # our name for each call that has no result yet


class Batch:
    """It leaves the backlog that it is given as it is, because a query that fails is run again."""

    def __init__(self, agent: str, known: OnRecord, redactor: Redactor, backlog: Backlog) -> None:
        self.entries: list[Entry] = []
        self.matched: dict[str, str] = {}  # for an event that gets no record: the door's, if there is one
        self.refs: list[str] = []
        self.unread = 0
        self.backlog = Backlog(calls=dict(list(backlog.calls.items())[-_MOST_OPEN:]))
        self._agent, self._known, self._redactor = agent, known, redactor
        self._events = backlog.events
        self._now = now()

    def sort(self, *, patient: bool) -> None:
        sources = [_source(self._agent, event) for event in self._events]
        earlier = [self._known.ingested_as(source) for source in sources]
        twins = self._twins(earlier)
        results = {each.ref: each for each in self._events if isinstance(each, ToolResult)}
        answered = (index for index, each in enumerate(self._events) if isinstance(each, ToolResult))
        proven = max([-1, *twins, *answered])  # up to here, the hooks have had their turn
        for index, (event, source, name) in enumerate(zip(self._events, sources, earlier, strict=True)):
            if name is not None:
                if isinstance(event, ToolCall):
                    self.backlog.calls[event.ref] = name
            elif index in twins:
                self._match(event, source, twins[index])
            elif isinstance(event, ToolCall):
                self._call(event, source, results.get(event.ref), patient)
            elif isinstance(event, ToolResult):
                self._result(event, source)
            elif isinstance(event, Unread):
                self.matched[source] = ""
                self.unread += 1
            elif patient and index > proven and self._hook_may_follow(event):
                self.backlog.events.append(event)
            else:
                self._text(event, source)

    def _twins(self, earlier: list[str | None]) -> dict[int, Report]:
        twins: dict[int, Report] = {}
        taken: set[str] = set()
        for index, event in enumerate(self._events):
            if earlier[index] is not None or isinstance(event, ToolResult | Unread):
                continue
            if twin := twin_of(event, self._agent, self._known, self._redactor, taken):
                twins[index] = twin
                taken.add(twin.name)
        return twins

    def _match(self, event: Event, source: str, twin: Report) -> None:
        self.matched[source] = twin.name
        if isinstance(event, ToolCall):
            self.backlog.calls[event.ref] = twin.name
            self.refs.append(event.ref)
        elif isinstance(event, Compaction) and twin.open and event.summary:
            self._add(Text(event.at, event.id, Origin.SUMMARY, "summary", event.summary), source)
        elif isinstance(event, Text) and twin.open:
            if (origin := self._author(event, twin.time)) is not Origin.UNVERIFIED:
                self._settle(twin, origin, event)
        elif isinstance(event, Text) and event.origin is Origin.TERMINAL and self._known.is_the_agents(twin):
            self._settle(twin, self._author(event, twin.time), event)  # typed, in the words of a schedule

    def _settle(self, prompt: Report, origin: Origin, event: Text) -> None:
        whose = {"agent": self._agent, "session": prompt.session, "file": event.at.file}
        self.entries.append({"kind": "text", **whose, "settles": prompt.name, "origin": origin})

    def _call(self, call: ToolCall, source: str, result: ToolResult | None, patient: bool) -> None:
        time, since = call.at.time, self._known.connected_since
        connected = bool(time and since and time >= since)
        fresh = self._is_within(call, _LATEST_CALL) and len(self.backlog.events) < _MOST_OPEN
        if result is None and connected and fresh and (patient or self._known.has_hooks(call.at.session)):
            self.backlog.events.append(call)
            return
        name = self.backlog.calls[call.ref] = f"read_{source}"
        self.refs.append(call.ref)
        marks = {"ungated": True} if connected and went_around(call, result) else {}
        self._add(call, source, role="call", call=name, tool=policy_name(call.tool), **marks)

    def _result(self, result: ToolResult, source: str) -> None:
        call = self.backlog.calls.pop(result.ref, None)
        stray = self._known.reports(ref_key(self._agent, "result", result.ref))
        if not result.partial and (stray or (call and self._known.has_result(call))):
            self.matched[source] = ""
        else:
            facts = {"tool": result.tool and policy_name(result.tool), "failed": result.failed or None}
            judged = result.partial or (call and not call.startswith("read_"))
            if judged and self._known.has_hooks(result.at.session) and went_unscreened(result):
                facts["unscreened"] = True
            self._inbound(result, source, role="result", call=call or f"read_{source}", **facts)

    def _text(self, event: Text | Compaction, source: str) -> None:
        if isinstance(event, Compaction):
            self._add(event, source)
        elif event.role == "prompt":
            self._inbound(replace(event, origin=self._author(event, self._time(event))), source)
        elif event.role == "output" and self._is_part_of_a_reply(event):
            self.matched[source] = ""
        else:
            self._add(event, source)

    def _inbound(self, event: Text | ToolResult, source: str, **fields: object) -> None:
        """A held text stays held. But a stranger cannot hide a person's "OK", or what they type next day."""
        words = fold(self._redactor.text(event.text)) if self._known.held else ""
        typed, since = event.origin is Origin.TERMINAL, shifted(self._time(event), -_LATEST_COPY)
        for time, hold, held in self._known.held:
            if typed and time < since:
                continue
            distinctive = len(held.encode()) >= _DISTINCTIVE_BYTES
            if held == words and (distinctive or not typed):
                self.matched[source] = ""
                return
            if distinctive and held in words:
                fields["hold"] = hold
        self._add(event, source, **fields)

    def _add(self, event: Event, source: str, **fields: object) -> None:
        entry = as_entry(event) | {"agent": self._agent, "source": source, **fields}
        if isinstance(event, ToolCall | ToolResult):
            entry |= {"kind": "text", "door": None}
        if event.at.time:
            entry["said_at"] = self._time(event)
        self.entries.append({name: value for name, value in entry.items() if value is not None})

    def _author(self, prompt: Text, time: str) -> Origin:
        typed = prompt.origin is Origin.TERMINAL
        own = typed and self._known.passed_to_a_tool(self._redactor.text(prompt.text), time)
        return Origin.UNVERIFIED if own else prompt.origin

    def _is_part_of_a_reply(self, part: Text) -> bool:
        session, text = part.at.session, part.text
        if len(text.encode(errors="replace")) < _DISTINCTIVE_BYTES or not self._known.has_hooks(session):
            return False
        return self._known.reply_holding(session, self._redactor.text(text), self._time(part))

    def _hook_may_follow(self, event: Text | Compaction) -> bool:
        reported = isinstance(event, Compaction) or event.role == "output"  # a prompt's hook comes first
        return reported and self._is_within(event, _LATEST_HOOK) and self._known.has_hooks(event.at.session)

    def _is_within(self, event: Event, age: timedelta) -> bool:
        return self._time(event) >= shifted(self._now, -age)

    def _time(self, event: Event) -> str:
        """Never in the future, or one message could stay "the last" for good."""
        return min(event.at.time or self._now, self._now)


def _source(agent: str, event: Event) -> str:
    """The content counts too, because some ids are only a place in a file, and files are replaced."""
    content = getattr(event, "text", None) or getattr(event, "summary", None) or getattr(event, "args", None)
    return digest(agent, event.id, content)
