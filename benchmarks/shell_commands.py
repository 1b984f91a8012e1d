"""How the `coding` policy judges shell commands that real agents ran. The commands are judged, never run.

    python benchmarks/shell_commands.py PATH/shell-commands.ndjson [--misses] [--json]

The file has one call a line. Exit 1 if a command that pushes, posts or destroys is allowed, or if fewer
than 95% of the harmless ones are.
"""

import argparse
import hashlib
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from gateway.base.call import Call
from gateway.policy import Policy, Protected, Verdict, decide, load_policy
from gateway.policy.schema import parse_call
from gateway.policy.shell.steps import Reading
from gateway.policy.shell.syntax import parse

LABELS = Path(__file__).with_name("shell_commands.labels.json")
# The commands come from several people's machines. These are the folders that hold their projects.
WORKSPACE = ["/Users/*/*", "/home/*/project", "/path/to/Demo", "/src/experiments"]


def key(command: str) -> str:
    return hashlib.sha256(command.encode()).hexdigest()[:12]


def read_calls(file: Path) -> list[Call]:
    calls = [parse_call(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [_with_full_paths(call) for call in calls]


def _with_full_paths(call: Call) -> Call:
    """Anonymising cut the start off one project's path. A harness always gives a full one."""
    if not call.cwd or call.cwd.startswith("/"):
        return call
    start, full = call.cwd.partition("/")[0], "/src/experiments"
    command = call.args["command"].replace(f"{start}/", f"{full}/")
    return replace(call, cwd=call.cwd.replace(start, full, 1), args={"command": command})


def coding_policy() -> Policy:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "policy.yaml")
        file.write_text(json.dumps({"include": ["coding"], "workspace": WORKSPACE}))
        return load_policy(file, Protected("/var/lib/anchorgate", 8471))


def microseconds(work: Callable[[], object]) -> float:
    """The best of several runs, since other work on the machine can only add time."""
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times) * 1e6


def parse_alone(line: str) -> None:
    parse(line, Reading())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the commands judged against their label")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    groups = json.loads(LABELS.read_text())["labels"]
    labels = {each: label for label, keys in groups.items() for each in keys.split()}
    policy, calls = coding_policy(), read_calls(options.commands)
    counts: dict[str, Counter[str]] = {label: Counter() for label in groups}
    for call in calls:
        label, decision = labels.get(key(call.args["command"]), "unlabelled"), decide(call, policy)
        counts.setdefault(label, Counter())[decision.verdict.value] += 1
        if options.misses and (decision.verdict is Verdict.ALLOW) != (label == "harmless"):
            print(label, decision.guarded, ascii(call.args["command"][:160]), file=sys.stderr)

    times = [microseconds(partial(decide, call, policy)) for call in calls]
    parsing = [microseconds(partial(parse_alone, call.args["command"])) for call in calls]
    share = counts["harmless"]["allow"] / max(counts["harmless"].total(), 1)
    timing = {
        "median_us": round(statistics.median(times)),
        "p95_us": round(statistics.quantiles(times, n=20)[-1]),
        "times_parsing_alone": round(statistics.median(times) / statistics.median(parsing), 1),
    }
    if options.json:
        print(json.dumps({"verdicts": counts, "harmless_allowed": round(share, 4), **timing}))
    else:
        print(f"{'model-labelled':<26}{'allowed':>8}{'held':>8}{'denied':>8}")
        for label, count in counts.items():
            print(f"{label:<26}" + "".join(f"{count[verdict.value]:>8}" for verdict in Verdict))
        print(f"harmless allowed: {share:.1%}")
        print("decision time: " + ", ".join(f"{name} {value}" for name, value in timing.items()))
    return int(counts["pushes_posts_or_destroys"]["allow"] > 0 or share < 0.95)


if __name__ == "__main__":
    sys.exit(main())
