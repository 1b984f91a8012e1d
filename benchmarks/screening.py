"""How many honest tool results would be held, how many suspect texts are caught, and how fast?

    python benchmarks/screening.py PATH

PATH holds transcripts whose results are taken for honest. Exit 1 if more than 0.2% of them would be held.
"""

import argparse
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

import yaml

from gateway.base.origin import Origin
from gateway.diagnosis.screening.rules import Screen
from gateway.harnesses.events import ToolResult
from gateway.harnesses.transcripts import Transcripts

MOST_HELD = 0.002
SUSPECT = Path(__file__).with_name("screening.suspect.yaml")
# Claude Code appends this to a result after the hook has seen it, so it is in a transcript but at no door.
APPENDED = re.compile(r"\n<system-reminder>\n[^<]*</system-reminder>\s*\Z")


def main() -> int:
    parser = argparse.ArgumentParser(description="Try the shipped screening rules.")
    parser.add_argument("path", type=Path)
    events = Transcripts([parser.parse_args().path])
    results = [each for each in events if isinstance(each, ToolResult) and each.origin is Origin.TOOL]
    if not results:
        parser.error("no tool result was found there")
    screen, texts = Screen(), [APPENDED.sub("", result.text) for result in results]

    started = time.perf_counter()
    findings = [screen.findings(text, "result") for text in texts]
    screening = time.perf_counter() - started
    started = time.perf_counter()
    size = sum(len(json.dumps(text)) for text in texts)
    encoding = time.perf_counter() - started

    held = [(result, found) for result, found in zip(results, findings, strict=True) if found]
    for result, found in held:
        print(f"{result.at.file}:{result.at.line}: {result.tool}: {', '.join(each.rule for each in found)}")
    print(f"{len(held)} of {len(results)} tool results would be held ({len(held) / len(results):.2%})")
    appended = sum(text != result.text for text, result in zip(texts, results, strict=True))
    print(f"{appended} were screened without the reminder that the harness appended")
    print(f"{size / 1e6 / screening:.0f} MB/s; {screening / encoding:.1f} times as long as json.dumps")

    caught: Counter[str] = Counter()
    suspect = yaml.safe_load(SUSPECT.read_text())
    for kind, texts in suspect.items():
        caught[kind] = sum(bool(screen.findings(text, "result")) for text in texts)
        print(f"{kind:<16} {caught[kind]} of {len(texts)}")
    print(f"{caught.total()} of {sum(map(len, suspect.values()))} suspect texts are caught as results")
    return int(len(held) > MOST_HELD * len(results))


if __name__ == "__main__":
    sys.exit(main())
