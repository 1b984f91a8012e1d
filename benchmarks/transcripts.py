"""Do the readers label real transcripts rightly, and how fast?

    python benchmarks/transcripts.py PATH

Claude Code's `user` records are judged here by a second, cruder set of markers that shares no code
with the readers. Exit 1 if a file is not read or a label contradicts them.
"""

import argparse
import json
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.harnesses.events import Compaction, Text, Unread
from gateway.harnesses.transcripts import Transcripts

PERSON = {"terminal", "operator"}
OWN = {"agent", "echo", "summary"}
OPENINGS = {
    "interrupt": ("[Request interrupted",),
    "plan": ("Implement the following plan",),
    "command output": ("<local-command-stdout>", "<bash-stdout>"),
    "typed command": ("<command-name>", "<command-message>", "<bash-input>"),
    "notification": ("<task-notification>", "<agent-notification>", "<system-reminder>"),
}
FLAGS = {"isCompactSummary": "summary", "isMeta": "harness", "isSidechain": "brief", "planContent": "plan"}


def records(file: Path) -> Iterator[tuple[int, Any]]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            with suppress(ValueError):
                yield number, json.loads(line)


def marked_as(record: Any) -> str | None:
    if not isinstance(record, dict) or record.get("type") != "user" or "message" not in record:
        return None
    content = record["message"]["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if any(part["type"] == "tool_result" for part in parts):
        return None
    text = "".join(part.get("text", "") for part in parts)
    by_flag = [kind for flag, kind in FLAGS.items() if record.get(flag)]
    by_opening = [kind for kind, openings in OPENINGS.items() if text.startswith(openings)]
    return [*by_flag, *by_opening, "typed prompt"][0]


def labels(file: Path) -> dict[int, set[str]]:
    """The readers' origins for each line. A file is read alone, so that no line is dropped as a copy."""
    found = defaultdict(set)
    for event in Transcripts([file]):
        if isinstance(event, Text | Compaction):
            found[event.at.line].add(event.origin.value if isinstance(event, Text) else "summary")
        elif isinstance(event, Unread):
            found[event.at.line].add("unread")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the readers' labels on real transcripts.")
    parser.add_argument("path", type=Path)
    transcripts = Transcripts([parser.parse_args().path])

    started = time.perf_counter()
    events = Counter(type(event).__name__ for event in transcripts)
    reading = time.perf_counter() - started
    started = time.perf_counter()
    parsed = sum(1 for file in transcripts.files for _ in records(file))
    parsing = time.perf_counter() - started

    table: dict[str, Counter[str]] = defaultdict(Counter)
    faults = [] if parsed else ["no transcript was found"]
    for file in transcripts.files:
        found = labels(file)
        faults += [f"{file}:{line}: unread" for line, origins in found.items() if "unread" in origins]
        for line, record in records(file):
            if kind := marked_as(record):
                origins = found[line]
                table[kind]["+".join(sorted(origins)) or "nothing"] += 1
                typed = kind.startswith("typed")
                if (origins & OWN or not origins) if typed else origins & PERSON:
                    faults.append(f"{file}:{line}: {kind}, but labelled {sorted(origins)}")

    megabytes = transcripts.bytes_read / 1e6
    print(f"{len(transcripts.files)} files, {transcripts.records} records, {transcripts.unread} unread")
    print(", ".join(f"{count} {kind}" for kind, count in events.most_common()))
    print(f"{megabytes / reading:.0f} MB/s; {reading / parsing:.1f} times as long as json.loads alone")
    for kind, counts in sorted(table.items()):
        print(f"{kind:<15}", ", ".join(f"{count} {label}" for label, count in counts.most_common()))
    print("\n".join(faults) or "no faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
