"""How much a stopped agent may still add to the log. Past that, what it sends is counted and not stored.

- The quota runs from a kill to the resume. Another kill does not renew it, though a restart does.
- Refusals, texts and transcripts each have their own share, so a flood of one cannot crowd out the others.
- Whatever may still run is recorded as ever. So isolation limits only refusals, and a halt everything.
- The counts reach the log at once, then ever more rarely, and finally at the resume or the shutdown.
"""

import json
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from gateway.base.latch import Latch, Stage
from gateway.base.origin import Origin
from gateway.log import Entry, Log
from gateway.log.records import CountedRecord, Outcome
from gateway.state.alerts.raising import Alerts

Kind = Literal["calls", "malformed", "texts", "results", "holds", "alerts", "transcripts"]


@dataclass(frozen=True, eq=False)
class _Share:
    size: int  # In bytes.
    from_stage: Stage


_REFUSALS = _Share(256 * 1024, Stage.ISOLATE)
_TEXTS = _Share(2**20, Stage.HALT)
_SHARES: dict[Kind, _Share] = {
    "calls": _REFUSALS,
    "malformed": _REFUSALS,
    "texts": _TEXTS,
    "results": _TEXTS,
    "holds": _TEXTS,
    "alerts": _TEXTS,
    "transcripts": _Share(2 * 2**20, Stage.HALT),
}
_RECORD_BYTES = 1024  # It stands for a record's own fields, and for the `result` of a refused call.
_MOST_TOOLS = 10
_LONGEST_TOOL = 100
_LONGEST_PAUSE = 300.0


@dataclass
class _Account:
    """One agent's use of its quota since it was stopped."""

    resumed: int  # The epoch of the resume before that.
    spent: Counter[_Share] = field(default_factory=Counter)
    counted: Counter[str] = field(default_factory=Counter)
    unlogged: Counter[str] = field(default_factory=Counter)
    tools: set[str] = field(default_factory=set)  # Some of those that the unlogged calls named.
    due: float = 0
    pause: float = 1


class LogQuota:
    """Any thread may use it. It takes no lock for an agent that is not stopped."""

    def __init__(self, latch: Latch, log: Log, alerts: Alerts) -> None:
        self._latch = latch
        self._log = log
        self._alerts = alerts
        self._lock = threading.Lock()
        self._accounts: dict[str, _Account] = {}

    def admits(self, agent: str | None, kind: Kind, content: object, *, tool: str = "") -> bool:
        """Whether `content` may be stored. If it may not, it has been counted.

        Ask about a call only once it is certain to be refused.
        """
        share, order = _SHARES[kind], self._latch.order
        if agent is None or order.stage_of(agent) < share.from_stage:
            return True
        with self._lock:
            account = self._account(agent, order.resumed(agent))
            left = share.size - account.spent[share]
            if (size := _size(content, left)) <= left:
                account.spent[share] += size
                return True
            is_first = not account.counted
            account.counted[kind] += 1
            account.unlogged[kind] += 1
            if tool and len(account.tools) < _MOST_TOOLS:
                account.tools.add(tool[:_LONGEST_TOOL])
        if is_first:
            text = f"{agent} is stopped but goes on sending. What exceeds its log quota is only counted."
            self._alerts.report("log_quota_reached", text, agent, about=str(account.resumed), link="/kill")
        return False

    def kept(self, entries: tuple[Entry, ...]) -> list[Entry]:
        """These records, less the texts of a halted agent that do not fit."""
        return list(filter(self._keeps, entries))

    def _keeps(self, entry: Entry) -> bool:
        match entry:
            case {"kind": "text" | "compaction", "agent": str(agent)}:
                return self.admits(agent, "texts", entry)
        return True

    def fitted(self, agent: str, outcome: Outcome) -> Outcome:
        """A call that has run always gets its `result`, if need be without the text."""
        if "text" not in outcome or self.admits(agent, "results", outcome):
            return outcome
        return {**outcome, "text": "", "truncated": True}

    def counts(self) -> dict[str, dict[str, int]]:
        """What was only counted, by agent and kind, for the agents that are still stopped."""
        with self._lock:
            return {
                agent: dict(account.counted)
                for agent, account in self._accounts.items()
                if account.counted and not self._is_over(agent, account)
            }

    def log_counts(self, *, at_once: bool = False) -> None:
        """Post the counts that are due. Call it often, and once more at the shutdown."""
        with self._lock:
            for agent, account in list(self._accounts.items()):
                if is_over := self._is_over(agent, account):
                    del self._accounts[agent]
                if is_over or at_once or time.monotonic() >= account.due:
                    self._post(agent, account)

    def _account(self, agent: str, resumed: int) -> _Account:
        account = self._accounts.get(agent)
        if account is None or account.resumed != resumed:
            if account:
                self._post(agent, account)
            account = self._accounts[agent] = _Account(resumed)
        return account

    def _is_over(self, agent: str, account: _Account) -> bool:
        return self._latch.order.resumed(agent) != account.resumed

    def _post(self, agent: str, account: _Account) -> None:
        if account.unlogged:
            self._log.post(
                CountedRecord(
                    kind="admin",
                    event="counted",
                    origin=Origin.GATEWAY,
                    agent=agent,
                    counts=dict(account.unlogged),
                    tools=sorted(account.tools),
                )
            )
            account.unlogged, account.tools = Counter(), set()
            account.due = time.monotonic() + account.pause
            account.pause = min(2 * account.pause, _LONGEST_PAUSE)


def _size(content: object, most: int) -> int:
    """About how many bytes it takes in the log. It stops counting past `most`, so the work is bounded."""
    size, waiting = _RECORD_BYTES, [content]
    while waiting and size <= most:
        match value := waiting.pop():
            case str():
                size += len(json.dumps(value[: most + 1]))
            case Mapping() | list() | tuple():
                size += 2 * len(value) + 2
                if size <= most:
                    waiting += value.items() if isinstance(value, Mapping) else value
            case _:
                size += len(str(value))
    return size
