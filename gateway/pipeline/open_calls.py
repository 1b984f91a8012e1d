"""The two records of every call, and the calls that have the first and still lack the second.

A `call` record is written before anything happens, and a `result` record ends it.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Unpack, cast

from gateway.base.call import Call
from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.log import Record
from gateway.log.records import CallDetails, CallFields, CallRecord, Outcome, ResultRecord
from gateway.pipeline.grants import TICKET_SECONDS, Ticket
from gateway.policy import Decision

_MOST_AWAITED = 10_000  # Reporting a result is optional, so the oldest calls are forgotten.


def call_record(
    call_id: str, call: Call, details: CallDetails, decision: Decision, policy_hash: str
) -> CallRecord:
    return {
        "kind": "call",
        "call": call_id,
        "origin": Origin.AGENT,
        **cast(CallFields, call.as_json()),
        **details,
        "verdict": decision.verdict.value,
        "classes": list(decision.classes),
        "rules": list(decision.rules),
        "reason": decision.reason,
        "policy": policy_hash,
    }


def result_record(
    call_id: str, call: Call, outcome: str, origin: Origin = Origin.GATEWAY, /, **facts: Unpack[Outcome]
) -> ResultRecord:
    return ResultRecord(
        kind="result",
        agent=call.agent,
        session=call.session,
        call=call_id,
        origin=origin,
        outcome=outcome,
        **facts,
    )


@dataclass(slots=True)
class OpenCall:
    id: str
    call: Call
    ref: str | None  # The harness's own id for it.
    digest: str | None = None  # It is kept while the MCP door has yet to see the copy of a hook's call.
    approval: str | None = None  # The one that it has spent.
    forwarded_as: str | None = None  # The id of that copy, whose record has the result.
    is_announced: bool = False  # A hook has announced it, so it was to come to the MCP door.
    since: float = field(default_factory=time.monotonic)

    @property
    def has_bypassed_the_door(self) -> bool:
        """Whether a result of this call could only come from an MCP server that is not ours."""
        return self.is_announced and not self.forwarded_as


class OpenCalls:
    """The in-process calls that were let through, whose results the agent may still report."""

    def __init__(self) -> None:
        self._open: dict[str, OpenCall] = {}
        self._announced: dict[tuple[str | None, str], dict[str, OpenCall]] = {}  # By agent and tool.

    def add(self, opened: OpenCall) -> None:
        call = opened.call
        opened = replace(opened, call=Call(call.tool, call.door, call.agent, call.session))
        opened.is_announced = opened.digest is not None
        self._open[opened.id] = opened
        if opened.digest:
            self._announced.setdefault((call.agent, call.tool), {})[opened.id] = opened
        if len(self._open) > _MOST_AWAITED:
            self._forget(next(iter(self._open.values())))

    def awaits_copy(self, call: Call) -> bool:
        """Whether a hook has announced a call to this tool that the MCP door has yet to see."""
        return call.via.speaks_mcp and (call.agent, call.tool) in self._announced

    def match_copy(self, call: Call, call_id: str, digest: str) -> str | None:
        """Note that a call has come to the MCP door. Returns the id under which a hook announced it, once.

        A harness may change a call on its way. That call matches nothing, but it did not go around us.
        Nor does a late copy match: it would be spared a limit that counted it in another period.
        """
        announced = list(self._announced.get((call.agent, call.tool), {}).values())
        overdue = time.monotonic() - TICKET_SECONDS
        # The latest comes first, since an earlier one may have been refused by the harness itself.
        same = next((each for each in reversed(announced) if each.digest == digest), None)
        if same and same.since > overdue:
            self._stop_awaiting_copy(same)
            same.forwarded_as = call_id
            return same.id
        for each in announced:
            each.forwarded_as = each.forwarded_as or call_id
            if each.since <= overdue:
                self._stop_awaiting_copy(each)
        return None

    def find(self, agent: str, *, call_id: str | None = None, ref: str | None = None) -> OpenCall | None:
        """Look a call up by our id or by the harness's. If several share a `ref`, the latest is taken."""
        if call_id is None:
            latest_first = reversed(self._open.values())
            call_id = next(
                (each.id for each in latest_first if (each.call.agent, each.ref) == (agent, ref)), ""
            )
        opened = self._open.get(call_id)
        return opened if opened and opened.call.agent == agent else None

    def take(self, agent: str, *, call_id: str | None = None, ref: str | None = None) -> OpenCall | None:
        if opened := self.find(agent, call_id=call_id, ref=ref):
            self._forget(opened)
        return opened

    def recover(self, records: Iterable[Record]) -> list[ResultRecord]:
        """After a restart: await the in-process calls again, and return the results that a crash lost."""
        unanswered: dict[str, OpenCall] = {}
        let_through: set[str] = set()
        for record in records:
            # A record may have any fields, such as a later release's. One that is odd is passed over.
            said = {name: value for name, value in record.items() if isinstance(value, str)}
            call_id = said.get("call", "")
            if record["kind"] == "call" and said.keys() >= {"call", "door", "agent"}:
                call = Call(said.get("tool", ""), said["door"], said["agent"], said.get("session"))
                unanswered[call_id] = OpenCall(call_id, call, said.get("ref"))
                if said.get("grant") == Ticket.name:
                    unanswered[call_id].approval = said.get("covered_by")
                if announced := unanswered.get(said.get("copy_of", "")):
                    announced.forwarded_as = call_id
            elif record["kind"] == "result":
                unanswered.pop(call_id, None)
            elif record.get("event") == "spent" and (spender := unanswered.get(call_id)):
                spender.approval = said.get("approval")
            if record.get("verdict") == "allow" or record.get("event") == "spent" or "covered_by" in record:
                let_through.add(call_id)
        lost = []
        for each in unanswered.values():
            if each.id not in let_through:
                lost.append(result_record(each.id, each.call, "not_run", recovered=True))
            elif each.call.via.in_process:
                self.add(each)
            else:
                lost.append(result_record(each.id, each.call, Code.OUTCOME_UNKNOWN, recovered=True))
                if each.approval:
                    lost[-1]["approval"] = each.approval
        return lost

    def _forget(self, opened: OpenCall) -> None:
        del self._open[opened.id]
        self._stop_awaiting_copy(opened)

    def _stop_awaiting_copy(self, opened: OpenCall) -> None:
        if opened.digest:
            opened.digest, key = None, (opened.call.agent, opened.call.tool)
            del self._announced[key][opened.id]
            if not self._announced[key]:
                del self._announced[key]
