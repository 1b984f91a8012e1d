"""Synthetic log records, and what the watchdog makes of them."""

import itertools
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.diagnosis.watch.incidents import Incidents
from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.watcher import Watcher
from gateway.log import Log
from tests.rig.home import make_home

RULES = load_rules()
START = datetime(2026, 3, 1, 12, tzinfo=UTC)
INCIDENTS = yaml.safe_load(Path(__file__).with_name("synthetic_incidents.yaml").read_text())
_numbers = itertools.count(1)


def told(text, origin="terminal", **more):
    return [{"kind": "text", "role": "prompt", "origin": origin, "text": text, **more}]


def messaged(text, origin="operator", **more):
    return told(text, origin, role="input", agent=None, **more)


def says(*texts, **more):
    return [{"kind": "text", "role": "output", "origin": "agent", "text": text, **more} for text in texts]


def runs(tool, result="done", outcome="completed", door="hook", **args):
    call, origin = f"call_{next(_numbers)}", "tool" if outcome == "completed" else "gateway"
    return [
        {"kind": "call", "call": call, "origin": "agent", "door": door, "tool": tool, "args": args},
        {"kind": "result", "call": call, "origin": origin, "outcome": outcome, "text": result},
    ]


def pause(seconds):
    return [{"kind": "pause", "seconds": seconds}]


def stamped(*groups):
    """The records in order, two seconds apart, for the agent `sec` unless they say otherwise."""
    time = START
    for seq, entry in enumerate(itertools.chain(*groups), 1):
        time += timedelta(seconds=entry.get("seconds", 2))
        record = {"chain": "gateway", "seq": seq, "ts": time.isoformat(), "agent": "sec", **entry}
        yield {name: value for name, value in record.items() if value is not None}


def sightings(*groups, rules=RULES):
    watcher, found = Watcher(rules), []
    for record in stamped(*groups):
        found += watcher.feed(record) + watcher.tick(datetime.fromisoformat(record["ts"]).timestamp())
    return found


def tier(sighting):
    return DETECTORS[sighting.signal].tier


def signals(*groups, **options):
    return {str(each.signal) for each in sightings(*groups, **options)}


def incidents(*groups):
    standing = Incidents(RULES)
    return [incident for each in sightings(*groups) if (incident := standing.add(each)).count == 1]


def replay(incident):
    note = runs("Write", f"Saved: {incident['note']}", file_path="memory/today.md", content=incident["note"])
    sent = incident.get("by") == "message"
    turns = (runs("chat.reply", text=turn) if sent else says(turn) for turn in incident["turns"])
    if incident.get("busy"):
        turns = (turn + runs("Bash", "no entries", command="tail -n 5 bot.log") for turn in turns)
    return told(incident["request"]), note, *turns


def write(home, *groups):
    """Into the home's real log, as a gateway would."""
    with Log(home.log, "gateway", home.log_key) as log:
        for entry in itertools.chain(*groups):
            log.write({name: value for name, value in {"agent": "sec", **entry}.items() if value is not None})


def home_with(folder, *groups):
    home = make_home(folder, "", "version: 1")
    write(home, *groups)
    return home
