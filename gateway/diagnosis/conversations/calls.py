"""The model's calls, from its reply until their results come back in a request.

Most calls pass another door, which judges and records them. So a call waits here, and becomes a `text` record
with the role `call` only if no other door has seen it by the time of its result.
"""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gateway.base.call import Conversation
from gateway.base.loose_json import strings
from gateway.diagnosis.conversations.entries import entry_of
from gateway.diagnosis.provenance.index.reports import named_call_key, plain_ref
from gateway.diagnosis.provenance.recent import KnownCall, RecentRecords
from gateway.harnesses.model_requests import Part
from gateway.log.encoding import now
from gateway.log.records import HeardRecord
from gateway.state.tables import new_id

_MOST_WAITING = 256
_MOST_COMPARED = 32


@dataclass(eq=False)
class MadeCall:
    part: Part
    within: Conversation
    since: float  # when the request began
    said_at: str = field(default_factory=now)
    made_at: float = field(default_factory=time.monotonic)
    id: str | None = None  # of its record, once it has one
    elsewhere: KnownCall | None = None
    is_same_call: bool = False  # Otherwise the other door has seen only a step of a script.
    is_overdue: bool = False

    @cached_property
    def ref(self) -> str | None:
        return plain_ref(self.part.ref)

    def entry(self, recent: RecentRecords, matched: dict[str, str]) -> list[HeardRecord]:
        """The call's record, unless it has one. If only its words show that, `matched` is told."""
        part, agent = self.part, self.within.agent
        if self.id:
            return []
        if found := recent.take_call(agent, self.since, part.ref, str(part.tool), part.args):
            self.elsewhere, self.is_same_call = found
            self.id = self.elsewhere.id
            if part.ref and self.elsewhere.ref != self.ref:
                matched[named_call_key(agent, part.ref)] = self.id
            return []
        self.id = new_id("read")
        return [entry_of(self.within, part) | HeardRecord(call=self.id, said_at=self.said_at)]


class WaitingCalls:
    def __init__(self) -> None:
        self.all: deque[MadeCall] = deque()

    def add(self, call: MadeCall) -> MadeCall | None:
        """Returns the oldest, if it has had to make room."""
        self.all.append(call)
        return self.all.popleft() if len(self.all) > _MOST_WAITING else None

    def awaited(self) -> set[str | None]:
        """The plain ids of the calls whose results have yet to come."""
        return {call.ref for call in self.all}

    def take(self, result: Part, asked: Mapping[str | None, str]) -> MadeCall | None:
        """`asked` has the arguments that the history gives for each plain id.

        They count too, since some providers use an id again, and some clients replace it.
        """
        ref = plain_ref(result.ref)

        def likeness(call: MadeCall) -> int:
            return 2 * (call.ref == ref) + (call.part.text == asked.get(ref))

        call = max(reversed(self.all), key=likeness, default=None)
        if call is None or not likeness(call):
            return None
        self.all.remove(call)
        return call

    def passing_on(self, prompt: str) -> MadeCall | None:
        """The call that has this very prompt among its arguments, as one that starts a subagent does."""
        latest, words = list(self.all)[-_MOST_COMPARED:], prompt.strip()
        return next((each for each in latest if words in map(str.strip, strings(each.part.args))), None)
