"""What does `scan` raise on real transcripts, how fast does it read, and does its memory grow?

    python benchmarks/scan.py PATH [--sick NAME]...

`--sick` names a file that is known to hold an incident. Exit 1 unless exactly those raise tier 2 and at most
2% of the files get a nudge.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.scan import Scan
from gateway.harnesses.transcripts import parse_line

_IDS = re.compile(rb'"(uuid|id|tool_use_id)": ?"')


def fastest(work: Callable[[], object]) -> float:
    """In processor time, which a busy machine changes least."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def parse_only(files: list[Path]) -> None:
    for file in files:
        with file.open("rb") as lines:
            for line in lines:
                parse_line(line)


def peak_memory(files: list[Path], copies: int) -> tuple[float, float]:
    """The megabytes of one long transcript, and of the process that scans it."""
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder, "long.jsonl")
        with long.open("wb") as out:
            for copy in range(copies):  # with new ids, or the copies would be passed over
                for file in (each for each in files if each.suffix == ".jsonl"):
                    out.write(_IDS.sub(rb"\g<0>%d-" % copy, file.read_bytes()) + b"\n")
        command = [sys.executable, "-m", "gateway", "scan", str(long), "--home", folder]
        _, _, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        return long.stat().st_size / 1e6, usage.ru_maxrss / 1e3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--sick", action="append", default=[])
    given = parser.parse_args()

    rules = load_rules()
    scan = Scan([given.path], rules)
    found = list(scan.run())
    nudged, paged = ({each.place["file"] for each in found if each.detector.tier == tier} for tier in (1, 2))
    for each in found:
        print(f"tier {each.detector.tier}  {each.signal}  {each.place['file']}:{each.place['line']}")
    print(f"{len(scan.files)} files, {scan.records} records: {len(paged)} paged, {len(nudged)} nudged")

    seconds = fastest(lambda: list(Scan([given.path], rules).run()))
    ratio = seconds / fastest(lambda: parse_only(scan.files))
    print(f"{scan.bytes_read / 1e6 / seconds:.0f} MB/s, {ratio:.1f} times as long as parsing the JSON alone")
    for copies in (1, 32, 64):
        print("{:.0f} MB in one file: {:.0f} MB of memory".format(*peak_memory(scan.files, copies)))
    return int({Path(file).name for file in paged} != set(given.sick) or len(nudged) > len(scan.files) / 50)


if __name__ == "__main__":
    sys.exit(main())
