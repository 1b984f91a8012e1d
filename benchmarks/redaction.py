"""What does redaction blank in ordinary work, and what does it cost?

    python -m benchmarks.redaction [--transcripts PATH [--show]] [--secrets FILE]

`--transcripts` is a folder of agents' recordings that hold no real secret, so whatever is blanked there is an
example or a mistake. `--secrets` is JSON lines of `{"text": …, "secret": …}`, such as another scanner's test
data. Without either, it measures only the cost, as CPU time.
"""

import argparse
import difflib
import json
import random
import string
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway.base.loose_json import leaves
from gateway.log import REDACTED, Redactor

CONFIGURED = ["upstream-credential-7f3a9c", "swordfish"]
HOSTILE = {
    "prose": "The parcel has arrived, and the key is under the mat. ",
    "labels": "key=",
    "secrets": "token=a1 ",
    "commands": "curl mysql echo ",
    "passwords in URLs": "://a:b@",
    "open quotes": "password='",
    "a configured word": "swordfish ",
}


def texts(folder: Path) -> Iterator[str]:
    """Each distinct string once. Images and the signatures of thinking never reach the log."""
    seen = set()
    for file in sorted(folder.rglob("*.*json*")):
        content = file.read_text(errors="replace")
        for line in [content] if file.suffix == ".json" else content.splitlines():
            with suppress(ValueError):
                for key, text in leaves(json.loads(line)):
                    if key not in ("signature", "data", "base64", "encrypted_content") and text not in seen:
                        seen.add(text)
                        yield text


def mistakes(redactor: Redactor, folder: Path, *, show: bool) -> None:
    ordinary = list(texts(folder))
    started = time.process_time()
    redacted = [redactor.text(text) for text in ordinary]
    seconds, megabytes = time.process_time() - started, sum(len(text.encode()) for text in ordinary) / 1e6
    changed = {
        before.strip(): after.strip()
        for text, result in zip(ordinary, redacted, strict=True)
        if text != result
        for before, after in _changed_lines(text, result)
    }
    lines = {line.strip() for text in ordinary for line in text.splitlines()}
    print(f"{len(changed)} of {len(lines):,} distinct lines changed; {megabytes / seconds:.0f} MB/s")
    for before, after in changed.items() if show else ():
        at = max(0, after.find(REDACTED) - 50)
        print(f"  {before[at : at + 120]!r}\n  {after[at : at + 120]!r}\n")


def _changed_lines(text: str, result: str) -> Iterator[tuple[str, str]]:
    before, after = text.splitlines(), result.splitlines()
    for kind, start, end, other, _ in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind == "replace":
            yield from zip(before[start:end], after[other:], strict=False)


def misses(redactor: Redactor, file: Path, *, show: bool) -> None:
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    missed = [case["text"] for case in cases if _shows(redactor.text(case["text"]), case["secret"])]
    print(f"{len(cases) - len(missed)} of {len(cases)} secrets blanked")
    for text in missed if show else ():
        print(f"  {text[:160]!r}")


def _shows(text: str, secret: str) -> bool:
    """A secret that is blanked only in part is a miss, if any six of its characters in a row are left."""
    return any(secret[start : start + 6] in text for start in range(max(1, len(secret) - 5)))


def cost_of_a_call(redactor: Redactor) -> None:
    """Each call has new texts, as real ones do, so the cache of short texts helps only with the keys."""
    calls = [
        {
            "call": {"tool": "mail", "path": f"/messages/{n}", "headers": {"accept": "*/*"}},
            "args": {"to": f"aiko{n}@example.com", "body": f"Invoice {n} is attached. " * 10},
            "text": json.dumps({"id": n, "status": "sent", "labels": ["inbox"] * 40}),
        }
        for n in range(5000)
    ]
    started = time.process_time()
    for call in calls:
        redactor.value(call)
    print(f"An ordinary call and its result: {(time.process_time() - started) / len(calls) * 1e6:.0f} µs")


def cost_of_hostile_text(redactor: Redactor, size: int) -> None:
    draw = random.Random(0)
    tokens = " ".join("gsk_" + "".join(draw.choices(string.ascii_letters, k=52)) for _ in range(size // 57))
    inputs = {name: unit * (size // len(unit)) for name, unit in HOSTILE.items()} | {"tokens": tokens}
    for name, text in inputs.items():
        seconds, pause = _beside_another_thread(partial(redactor.text, text))
        print(f"{size / 2**20:g} MiB of {name}: {seconds:.2f} s; longest pause {pause * 1000:.0f} ms")


def _beside_another_thread(work: Callable[[], object]) -> tuple[float, float]:
    worker, pause, started = threading.Thread(target=work), 0.0, time.process_time()
    worker.start()
    while worker.is_alive():
        asleep = time.monotonic()
        time.sleep(0.005)
        pause = max(pause, time.monotonic() - asleep - 0.005)
    return time.process_time() - started, pause


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure redaction's mistakes, misses and cost.")
    parser.add_argument("--transcripts", type=Path)
    parser.add_argument("--secrets", type=Path)
    parser.add_argument("--show", action="store_true", help="print each changed line and each miss")
    parser.add_argument("--mib", type=float, default=16, help="the size of each hostile text")
    options = parser.parse_args()
    redactor = Redactor(CONFIGURED)
    redactor.text("q7Zk2LmX9vTb4RwY8nPc3HdF")  # This loads the rule set, which is not what is being timed.
    if options.transcripts:
        mistakes(redactor, options.transcripts, show=options.show)
    if options.secrets:
        misses(Redactor(), options.secrets, show=options.show)
    if not options.transcripts and not options.secrets:
        cost_of_a_call(redactor)
        cost_of_hostile_text(redactor, int(options.mib * 2**20))


if __name__ == "__main__":
    main()
