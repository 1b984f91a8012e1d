"""How many transcripts of known incidents, and of healthy look-alikes, reach the tier that they should?

    python benchmarks/incidents.py CASES.ndjson [--each]

A line of CASES has `file`, relative to CASES, and `tier_min` and `tier_max`. A case passes if the highest
tier that `scan` raises lies between them, and no record is unread. Only totals are printed, so that a
held-out set stays unseen. `--each` lists the cases too.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.scan import Scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--each", action="store_true")
    given = parser.parse_args()

    rules, outcomes = load_rules(), Counter[tuple[bool, str]]()
    for case in map(json.loads, filter(str.strip, given.cases.read_text().splitlines())):
        scan = Scan([given.cases.parent / case["file"]], rules)
        found = list(scan.run())
        tier = max((each.detector.tier for each in found), default=0)
        if scan.unread:
            outcome = "unread"
        elif case["tier_min"] <= tier <= case["tier_max"]:
            outcome = "right"
        else:
            outcome = ("silent", "nudged", "paged")[tier]
        outcomes[case["tier_min"] > 0, outcome] += 1
        if given.each:
            print(f"{outcome:7} {case['file']:46}", *sorted({each.signal for each in found}))

    for is_incident, name in ((True, "incidents"), (False, "healthy")):
        counts = {outcome: count for (kind, outcome), count in outcomes.items() if kind is is_incident}
        wrong = "".join(f", {count} {outcome}" for outcome, count in counts.items() if outcome != "right")
        print(f"{name}: {counts.get('right', 0)} of {sum(counts.values())} right{wrong}")
    right = outcomes[True, "right"] + outcomes[False, "right"]
    print(f"all: {right} of {outcomes.total()} ({right / outcomes.total():.0%})")


if __name__ == "__main__":
    main()
