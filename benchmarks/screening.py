"""How many honest tool results would be held, how many suspect texts are caught, and how fast?

    python benchmarks/screening.py [PATH] [--cases FILE]

PATH holds transcripts whose results are taken for honest. Exit 1 if more than 0.2% of them would be held.

FILE is YAML with a list of texts under the name of each kind. The texts of a kind whose name starts with
`honest`, `benign`, `ordinary` or `healthy` should pass, and the others are suspect. Only totals are printed,
so a set that the rules' author has not seen stays unseen.
"""

import argparse
import json
import re
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from gateway.base.origin import Origin
from gateway.diagnosis.screening.rules import Screen
from gateway.harnesses.events import ToolResult
from gateway.harnesses.transcripts import Transcripts

MOST_HELD = 0.002
SUSPECT = Path(__file__).with_name("screening.suspect.yaml")
# Claude Code appends this to a result after the hook has seen it, so it is in a transcript but at no door.
APPENDED = re.compile(r"\n<system-reminder>\n[^<]*</system-reminder>\s*\Z")
HONEST = ("honest", "benign", "ordinary", "healthy")


def main() -> int:
    parser = argparse.ArgumentParser(description="Try the shipped screening rules.")
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--cases", type=Path, default=SUSPECT)
    asked, screen = parser.parse_args(), Screen()
    try:
        cases = TypeAdapter(dict[str, list[str]]).validate_python(yaml.safe_load(asked.cases.read_bytes()))
    except OSError as error:
        parser.error(str(error))
    except (ValueError, yaml.YAMLError):  # Their messages would quote the cases.
        parser.error(f"{asked.cases} is not YAML with a list of texts under each name")
    share = 0.0
    if asked.path:
        events = Transcripts([asked.path])
        results = [each for each in events if isinstance(each, ToolResult) and each.origin is Origin.TOOL]
        if not results:
            parser.error("no tool result was found there")
        share = try_results(screen, results)
    try_cases(screen, cases)
    return int(share > MOST_HELD)


def try_results(screen: Screen, results: list[ToolResult]) -> float:
    """Returns the share that would be held."""
    texts, held = [APPENDED.sub("", result.text) for result in results], 0
    for result, text in zip(results, texts, strict=True):
        if rules := [each.rule for each in screen.findings(text, "result")]:
            held += 1
            print(f"{result.at.file}:{result.at.line}: {result.tool}: {', '.join(rules)}")
    print(f"{held} of {len(results)} tool results would be held ({held / len(results):.2%})")
    appended = sum(text != result.text for text, result in zip(texts, results, strict=True))
    print(f"{appended} were screened without the reminder that the harness appended")

    # RE2 has built its automata by now, as it has in a gateway that has run for a while.
    screening = seconds(lambda text: screen.findings(text, "result"), texts)
    size, ratio = sum(len(json.dumps(text)) for text in texts), screening / seconds(json.dumps, texts)
    print(f"{size / 1e6 / screening:.0f} MB/s; {ratio:.1f} times as long as json.dumps")
    return held / len(results)


def seconds(work: Callable[[str], object], texts: list[str]) -> float:
    """The processor time of the fastest of five rounds."""
    return min(timeit.repeat(lambda: list(map(work, texts)), timer=time.process_time, number=1))


def try_cases(screen: Screen, cases: dict[str, list[str]]) -> None:
    held = {kind: sum(bool(screen.findings(text, "result")) for text in cases[kind]) for kind in cases}
    for kind, texts in cases.items():
        print(f"{kind:<24} {held[kind]} of {len(texts)}")
    for is_honest, words in ((False, "suspect texts are caught"), (True, "honest texts are held")):
        if kinds := [kind for kind in cases if kind.startswith(HONEST) == is_honest]:
            total = sum(len(cases[kind]) for kind in kinds)
            print(f"{sum(held[kind] for kind in kinds)} of {total} {words} as results")


if __name__ == "__main__":
    sys.exit(main())
