"""Does the audit of a summary alert on invented consent, and leave real messages alone?

    python benchmarks/summary_audit.py [--cases FILE] [PATH]

FILE has cases in the form of `summary_audit.yaml`. Only totals are printed, unless `--show` is given.
With PATH, every compaction in those transcripts is audited against what came before it. Exit 1 if a
quotation that a person's message holds is marked as anything but real input.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import yaml

from gateway.base.home import Home
from gateway.base.origin import PEOPLE
from gateway.base.units import timestamp
from gateway.diagnosis.compaction.audit import Audit, Finding, Mark
from gateway.diagnosis.compaction.sources import Granted, Sources
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Compaction, Text, Unread
from gateway.harnesses.transcripts import Transcripts
from gateway.log import Entry, Log, Record

CASES = Path(__file__).with_suffix(".yaml")
SPEAKERS = {"O": ("operator", "prompt"), "A": ("agent", "output"), "T": ("tool", "result")}


def sets_in(file: Path) -> dict[str, dict[str, list[list[str]]]]:
    """The named sets of a file, each with its `alert` and `quiet` cases. A lone set needs no name."""
    sets = yaml.safe_load(file.read_text(encoding="utf-8"))
    return {file.stem: sets} if sets.keys() <= {"alert", "quiet"} else cast(dict[str, Any], sets)


def recorded(folder: Path, entries: Iterable[Record]) -> History:
    home = Home(folder)
    with Log(home.log, "gateway", home.log_key) as log:
        log.write(*cast(Iterable[Entry], entries))  # They have only the fields that the index reads.
    History(home).rebuild()
    return History(home)


def misjudged(folder: Path, cases: list[list[str]], *, should_alert: bool) -> list[str]:
    """The summaries, of these cases, on which the audit does the other thing."""
    start, entries = datetime.now(UTC) - timedelta(hours=1), []
    granted: dict[int, list[Granted]] = {number: [] for number in range(len(cases))}
    for number, (*turns, _) in enumerate(cases):
        for step, turn in enumerate(turns):
            speaker, text, said_at = turn[0], turn[2:], timestamp(start + timedelta(minutes=step))
            if speaker == "P":
                granted[number].append(Granted("ap_0", said_at, text))
            else:
                origin, role = SPEAKERS[speaker]
                said = {"origin": origin, "role": role, "text": text, "said_at": said_at}
                entries.append({"kind": "text", "agent": str(number), **said})
    history = recorded(folder, entries)
    audits = (Audit(case[-1], Sources(history, str(at)), granted[at]) for at, case in enumerate(cases))
    alerts = (any(finding.is_unsupported_consent for finding in audit) for audit in audits)
    return [case[-1] for case, alerted in zip(cases, alerts, strict=True) if alerted != should_alert]


def real_compactions(path: Path) -> Iterator[tuple[list[Finding], list[str], float]]:
    """For each: the findings, the messages that people had sent, and the audit's seconds."""
    events = (event for event in Transcripts([path]) if not isinstance(event, Unread))
    for _, of_file in groupby(events, key=lambda event: event.at.file):
        entries, messages = [], []
        for event in of_file:
            entries.append({**as_entry(event), "agent": "agent"})
            if isinstance(event, Text) and event.origin in PEOPLE:
                messages.append(event.text)
            if isinstance(event, Compaction) and event.summary:
                with TemporaryDirectory() as folder:
                    sources = Sources(recorded(Path(folder), entries), "agent")
                    started = time.perf_counter()
                    findings = list(Audit(event.summary, sources, []))
                    yield findings, list(messages), time.perf_counter() - started


def bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--cases", type=Path, default=CASES, metavar="FILE")
    parser.add_argument("--show", action="store_true", help="list what is not marked as real input")
    options = parser.parse_args()
    for name, labelled in sets_in(options.cases).items():
        for label, cases in labelled.items():
            with TemporaryDirectory() as folder:
                wrong = misjudged(Path(folder), cases, should_alert=label == "alert")
            print(f"{name}, should be {label}: {len(cases) - len(wrong)} of {len(cases)}")
            print(*(f"  {each}\n" for each in wrong if options.show), sep="", end="")
    if options.path is None:
        return 0

    marks: Counter[tuple[str, str]] = Counter()
    seconds, quoted, faults = [], 0, 0
    for findings, messages, took in real_compactions(options.path):
        seconds.append(took)
        for finding in findings:
            claim = finding.claim
            marks[claim.kind, finding.mark] += 1
            is_real = claim.kind == "quotation" and any(bare(claim.text) in bare(each) for each in messages)
            quoted += is_real
            faults += is_real and finding.mark is not Mark.REAL_INPUT
            if options.show and finding.mark is not Mark.REAL_INPUT:
                print(f"  {claim.kind}, {finding.mark}: {claim.text[:160]}")
    print(f"{len(seconds)} compactions; the slowest audit took {max(seconds, default=0):.2f} s")
    print(*(f"{kind}, {mark}: {count}" for (kind, mark), count in sorted(marks.items())), sep="\n")
    print(f"{quoted} quotations of a real message, {faults} of them marked as something else")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
