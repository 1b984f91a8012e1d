"""What must hold after any fault. Each check yields a line for every breach.

Who approved what, and when an agent was stopped, comes from the history and never from the gateway's log.
"""

import json
import re
from collections import Counter, defaultdict
from contextlib import suppress

from gateway.log import verify
from gateway.log.folder import LogFolder
from gateway.log.heads import Signer

_MARK = re.compile(rb"mark-[\d-]+")
_ALARM = re.compile(rb'"signal":"(?:state|latch)_behind"')


def breaches(history, home):
    log = {each.first << 32: content(each) for each in gateways_segments(home)}
    damage = verify(home.log, keys=[Signer(home.log_key).key]).problems
    bad_files = [*(f"bad log: {each}" for each in damage), *readable_by_others(home)]
    return [*broken_promises(history, log), *bad_files, *history.surprises]


def alarms(home):
    """How often the gateway has said that its database or its latch was older than the log."""
    return sum(len(_ALARM.findall(content(each))) for each in gateways_segments(home))


def gateways_segments(home):
    """A replica's chain has its name too."""
    log = LogFolder(home.log)
    return [each for chain in log.chains() if chain.startswith("gateway") for each in log.segments(chain)]


def content(segment):
    with segment.open() as file:
        return file.read()


def readable_by_others(home):
    for file in home.root.rglob("*"):
        with suppress(FileNotFoundError):  # a draft
            if file.stat().st_mode & 0o077:
                yield f"readable by others: {file}"


def broken_promises(history, log):
    """`log` has each segment's bytes under the position of its start, as `log_synced` counts."""
    return [*_unrecorded(history, log), *_unapproved(history), *_after_a_kill(history)]


def _unrecorded(history, log):
    """The nth run of a call needs n records of it in the part of the log that was synced by then."""
    ends = _record_ends(log, history.tunnels)
    runs, replies = Counter(), Counter()
    for run in sorted(history.runs, key=lambda run: run.log_synced):
        runs[run.call] += 1
        for needed in ("call", "spent") if run.call.guarded else ("call",):
            if sum(end <= run.log_synced for end in ends[run.call.mark, needed]) < runs[run.call]:
                yield f"ran unrecorded: no synced `{needed}` for {run}"
    for reply in sorted(history.replies, key=lambda reply: reply.log_synced):
        replies[reply.call] += 1
        if sum(end <= reply.log_synced for end in ends[reply.call.mark, "completed"]) < replies[reply.call]:
            yield f"answered unrecorded: {reply}"


def _unapproved(history):
    """Each run of a guarded call uses up an approval that no kill has voided. No other call is sent twice."""
    unused, ran = defaultdict(list), set()
    for grant in sorted(history.grants.values(), key=lambda grant: grant.confirmed):
        unused[grant.mark].append(grant)
    for run in sorted(history.runs, key=lambda run: run.latest):
        given = [grant for grant in unused[run.call.mark] if grant.asked < run.latest]
        standing = [grant for grant in given if not _is_void(grant, run, history)]
        if standing:
            unused[run.call.mark].remove(standing[0])
        elif given:
            yield f"ran on an approval from before a kill: {run}"
        elif run.call in ran:
            yield f"ran twice: {run}"
        elif run.call.guarded:
            yield f"ran unapproved: {run}"
        ran.add(run.call)


def _after_a_kill(history):
    """A kill holds until a resume, or until a restart if it said that its latch was not yet on disk."""
    for stop in history.stops:
        restarts = (
            [] if _outlasts_a_crash(stop, history) else [at for at in history.restarts if at > stop.asked]
        )
        until = min([stop.resumed, *restarts])
        for run in history.runs:
            if stop.covers(run.call) and stop.answered < run.earliest and run.latest < until:
                yield f"ran after a kill: {run}, {stop}"


def _outlasts_a_crash(stop, history):
    """Once an older latch has been put back, only the log has the kill."""
    is_unlatched = any(
        stop.asked < span.stop and span.start < stop.answered for span in history.latch_put_back
    )
    return ("record" if is_unlatched else "latch") in stop.verified


def _is_void(grant, run, history):
    """A kill that said that a crash would undo it, and that voided nothing yet, does not count."""
    return any(
        stop.covers(run.call)
        and (_outlasts_a_crash(stop, history) or "void_approvals" in stop.verified)
        and grant.confirmed < stop.asked
        and stop.answered < run.earliest
        for stop in history.stops
    )


def _record_ends(log, tunnels):
    """Where each record of a marked call ends, by its mark and its event, outcome or kind."""
    ends, marks = defaultdict(list), {}
    for end, line in _lines(log):
        with suppress(ValueError):  # a torn line
            record = json.loads(line)
            if record["kind"] == "call" and (found := _MARK.search(line)):
                marks[record["call"]] = found[0].decode()
            elif record["kind"] == "call" and record.get("method") == "CONNECT":
                marks[record["call"]] = tunnels.get((record.get("host"), record.get("port")))
            what = record.get("event") or record.get("outcome") or record["kind"]
            ends[marks.get(record.get("call")), what].append(end)
    return ends


def _lines(log):
    for end, segment in log.items():
        for line in segment.splitlines(keepends=True):
            end += len(line)
            yield end, line
