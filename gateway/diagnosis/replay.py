"""What a policy would have said about past calls. The verdicts are those of the gateway's own `decide`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from gateway.base.call import Call
from gateway.base.folding import shortened
from gateway.base.home import Home
from gateway.base.origin import Origin
from gateway.base.tool_names import policy_name
from gateway.harnesses.events import ToolCall, ToolResult, digest, log_time
from gateway.harnesses.transcripts import Transcripts
from gateway.log import LogUnavailable, Record, blobs, without_copy
from gateway.log.encoding import parse
from gateway.log.folder import LogFolder, Segment, segment_at
from gateway.policy import Decision, Policy, Verdict, decide, incidental_args

_CALL_FIELDS = tuple(each.name for each in fields(Call))
_EXAMPLE_LENGTH = 120
_OPAQUE = "builtin:opaque"


class Asked(NamedTuple):
    id: str
    call: Call
    time: str | None
    where: str
    verdict: str | None = None  # This is what the gateway said at the time.


class Ran(NamedTuple):
    """The call went ahead, so it would have spent its approval."""

    id: str


class PastCalls:
    """Reads calls from homes, log folders, segments, archives, transcripts, and folders of the last two."""

    def __init__(self, paths: Iterable[Path]) -> None:
        paths, others = list(dict.fromkeys(paths)), []
        self._segments: dict[Path, Segment] = {}  # by file, so that one which is named twice counts once
        for path in paths:
            if (segments := _segments(path, moved_to=paths)) is None:
                others.append(path)
            else:
                self._segments |= {(each.file() or each.path).absolute(): each for each in segments}
        self._transcripts = Transcripts(others)
        self._unread = 0

    @property
    def unread(self) -> int:
        return self._unread + self._transcripts.unread

    def __iter__(self) -> Iterator[Asked | Ran]:
        for file, segment in sorted(self._segments.items(), key=lambda each: each[1].name):
            try:
                for number, line in enumerate(segment.lines(), start=1):
                    try:
                        yield from _logged(parse(line.data), segment, f"{file}:{number}")
                    except (LogUnavailable, LookupError, TypeError, AttributeError):
                        self._unread += 1
            except LogUnavailable:  # Its archive is gone or damaged.
                self._unread += seal.records if (seal := segment.seal()) else 1
        for event in self._transcripts:
            if isinstance(event, ToolCall):
                at, tool = event.at, policy_name(event.tool)
                call = Call(tool, "hook", session=at.session, args=event.args, cwd=event.cwd)
                yield Asked(event.ref, call, at.time, f"{at.file}:{at.line}")
            elif isinstance(event, ToolResult) and event.origin is Origin.TOOL:
                yield Ran(event.ref)


def _segments(path: Path, moved_to: list[Path]) -> list[Segment] | None:
    """Return the log's segments under a path, or None if it is no part of a log."""
    if not path.is_dir():
        return [segment] if (segment := segment_at(path)) else None
    home = Home(path)
    for log in (LogFolder(folder, moved_to) for folder in (home.log, path) if folder.is_dir()):
        if log.chains():
            return [segment for chain in log.chains() for segment in log.segments(chain)]
    archived = list(filter(None, map(segment_at, path.glob("*.zip"))))
    return archived if archived or home.settings.exists() else None


def _logged(record: Record | None, segment: Segment, where: str) -> Iterator[Asked | Ran]:
    if record is None:
        raise LogUnavailable("not a record")
    match record := without_copy(record):
        # A malformed request never comes to the policy, whatever that says.
        case {"kind": "call"} if record.get("tool") and not record.get("malformed"):
            whole = blobs.expand(segment.blob, record)
            time = whole.get("said_at", whole["ts"])
            yield Asked(whole["call"], call_in(whole), time, where, whole.get("verdict"))
            if whole.get("verdict") == "allow":
                yield Ran(whole["call"])
        case {"kind": "result", "outcome": "completed"} | {"kind": "approval", "event": "spent"}:
            yield Ran(record["call"])


def call_in(record: Record) -> Call:
    """A record or a card holds the call as it was judged, so nothing is decoded or normalised again."""
    given = {name: record[name] for name in _CALL_FIELDS if name in record}
    for name, value in given.items():
        if name != "args" and isinstance(value, list):
            given[name] = tuple(value)
        elif name not in ("args", "headers") and isinstance(value, dict):
            given[name] = {key: tuple(values) for key, values in value.items()}
    return Call(**given)


@dataclass
class _Cause:
    rule: str
    verdict: str
    example: str
    where: str
    calls: int = 0
    approvals: int = 0


@dataclass
class _Pending:
    """The approvals that would be open, by the call that each is bound to.

    An approval is spent by the call that runs. So a repeat of a waiting call costs nothing while that call
    has not run and its approval has not expired, but a repeat of one that ran needs another.
    """

    policy: Policy
    lifetime: timedelta
    since: dict[str, datetime | None] = field(default_factory=dict)
    bound: dict[str, str] = field(default_factory=dict)

    def needs_another(self, asked: Asked, time: datetime | None) -> bool:
        key = self.bound[asked.id] = _effect(asked.call, self.policy)
        opened = self.since.get(key)
        if key in self.since and not (opened and time and abs(time - opened) > self.lifetime):
            return False
        self.since[key] = time
        return True

    def spend(self, ran: Ran) -> None:
        self.since.pop(self.bound.pop(ran.id, ""), None)


def replay(past: PastCalls, policy: Policy, pending_for: timedelta) -> dict[str, Any]:
    """Count the verdicts, and the approvals that they would have cost the operator."""
    verdicts = dict.fromkeys(Verdict, 0)
    days: Counter[str] = Counter()
    changes: Counter[tuple[str, str]] = Counter()
    causes: dict[tuple[str, str], _Cause] = {}
    pending, approvals = _Pending(policy, pending_for), 0
    for asked in past:
        if isinstance(asked, Ran):
            pending.spend(asked)
            continue
        decision = decide(asked.call, policy)
        time = datetime.fromisoformat(written) if (written := log_time(asked.time)) else None
        cost = int(decision.verdict is Verdict.APPROVE and pending.needs_another(asked, time))
        verdicts[decision.verdict] += 1
        approvals += cost
        if time:
            days[time.date().isoformat()] += cost
        if asked.verdict:
            changes[asked.verdict, decision.verdict] += 1
        for rule in _blamed(decision, asked.call, policy):
            first = _Cause(rule, decision.verdict, _example(asked.call), asked.where)
            cause = causes.setdefault((rule, decision.verdict), first)
            cause.calls += 1
            cause.approvals += cost

    changed = [{"from": old, "to": new, "calls": n} for (old, new), n in changes.most_common() if old != new]
    costliest = sorted(causes.values(), key=lambda cause: (-cause.approvals, -cause.calls, cause.rule))
    return {
        "calls": sum(verdicts.values()),
        "verdicts": verdicts,
        "approvals": approvals,
        "approvals_per_day": round(days.total() / len(days), 1) if days else None,
        "days": dict(sorted(days.items())),
        "rules": [asdict(cause) for cause in costliest],
        "changed": sum(n for (old, new), n in changes.items() if old != new) if changes else None,
        "changes": changed,
        "unread": past.unread,
    }


def _blamed(decision: Decision, call: Call, policy: Policy) -> list[str]:
    """Return the rules behind a verdict. A decision also lists those that matched and had no objection."""
    if decision.verdict is Verdict.ALLOW:
        return []
    milder = {rule.id for rule in policy.rules.all} | {"builtin:workspace"}
    milder -= {rule.id for rule in policy.rules.all if rule.decision.verdict is decision.verdict}
    rules = [rule for rule in decision.rules if rule not in milder] or list(decision.rules)
    if rules == [_OPAQUE] and decision.guarded:  # That rule alone would not say what needs an entry.
        return [f"opaque: {name}" for name in decision.guarded]
    return rules or [f"unmatched: {call.tool}"]


def _effect(call: Call, policy: Policy) -> str:
    args, incidental = call.args, incidental_args(call, policy)
    if isinstance(args, dict):
        args = {name: value for name, value in args.items() if name not in incidental}
    effect = call.as_json() | {"args": args, "session": None}
    return digest(json.dumps(effect, sort_keys=True))


def _example(call: Call) -> str:
    args = call.args if isinstance(call.args, dict) else {}
    command = args.get("command") if call.via.in_process else None
    shown = command or (json.dumps(call.args, ensure_ascii=False) if call.args else None)
    line = " ".join(str(part) for part in (call.tool, call.method, call.path, shown) if part)
    return shortened(line, _EXAMPLE_LENGTH)
