"""How fast is the reality check, beside a plain scan of the same log?

    python -m benchmarks.reality_check [--records N] [--home FOLDER] [--database URL] [--transcripts FOLDER]

The records are synthetic, half English and half Japanese, with words drawn by Zipf's law. They are written
by the real log and indexed by the real indexer. That takes minutes, so the home stays in `--home` or
`.bench-check-N`, and a later run adds only what it lacks.
With `--database`, which must be an empty PostgreSQL database, the home is a replica's.
With `--transcripts`, a second home has their texts, repeated until it has a tenth as many records. They are
far longer, and repeating them makes every phrase commoner than it would be in a real log.
"""

import argparse
import json
import os
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, count, islice
from pathlib import Path
from typing import cast

from gateway.base.folding import fold
from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.harnesses.events import Unread
from gateway.harnesses.transcripts import Transcripts
from gateway.log import Entry, Log, Record, read_records, read_tail
from gateway.state.home.whole_log import shared_log

WORDS = 30_000
LETTERS = (
    "eeeeeeeeeeeettttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
)
KANJI = [chr(code) for code in range(0x4E00, 0x4E00 + 2000)]
ENDINGS = [
    "の",
    "を",
    "に",
    "は",
    "が",
    "と",
    "で",
    "します。",
    "しました。",
    "してください。",
    "から",
    "です。",
]
GOAL = 50  # ms
ROOT = Path(__file__).parents[1]
TAIL = 100  # records left unindexed, as on a running gateway


class Language:
    def __init__(self, rng: random.Random, *, japanese: bool) -> None:
        self.rng, self.japanese = rng, japanese
        self.words = [self._word(rank) for rank in range(WORDS)]
        self._weights = list(accumulate(1 / (rank + 1) for rank in range(WORDS)))

    def _word(self, rank: int) -> str:
        if self.japanese:
            return "".join(self.rng.choices(KANJI, k=2)) + self.rng.choice(ENDINGS)
        length = self.rng.randint(2, 4) if rank < 100 else self.rng.randint(4, 10)
        return "".join(self.rng.choices(LETTERS, k=length)) + " "

    def text(self, words: int) -> str:
        return "".join(self.rng.choices(self.words, cum_weights=self._weights, k=words))


def entries(rng: random.Random, languages: list[Language], first_turn: int = 0) -> Iterator[Record]:
    for turn in count(first_turn):
        text = languages[turn % 2].text
        whose = {"agent": f"agent{turn % 3}", "session": f"s{turn // 300}"}
        if turn % 5 == 0:
            yield {"kind": "text", **whose, "role": "prompt", "origin": "terminal", "text": text(12)}
        yield {"kind": "text", **whose, "role": "output", "origin": "agent", "text": text(rng.randint(8, 40))}
        note, call = text(12), {**whose, "call": f"call_{turn}"}
        yield {"kind": "call", **call, "origin": "agent", "tool": "notes", "args": {"text": note}}
        reply = note if turn % 10 == 0 else text(rng.randint(8, 60))
        yield {"kind": "result", **call, "origin": "tool", "outcome": "completed", "text": reply}


def repeated(records: list[Record], start: int) -> Iterator[Record]:
    """In each round they are another agent's, under other names, and are said at the time of writing."""
    for number in count(start):
        round_, at = divmod(number, len(records))
        record = {key: value for key, value in records[at].items() if key != "said_at"}
        names = {key: f"{record[key]}-{round_}" for key in ("session", "call", "ref") if key in record}
        yield record | names | {"agent": f"agent{round_ % 3}"}


def write(home: Home, source: Iterator[Record], records: int) -> None:
    abridged = cast(Iterator[Entry], source)  # They have only the fields that the index reads.
    with Log(home.log, "gateway", home.log_key) as log:
        for done in range(0, records, 5000):
            log.write(*islice(abridged, min(5000, records - done)))


def phrases(rng: random.Random, languages: list[Language], home: Home, records: int) -> dict[str, list[str]]:
    every = islice(read_records(home.log), 0, None, max(1, records // 500) | 1)
    texts: list[str] = [record["text"] for record in every if len(record.get("text", "")) > 40]

    def quote() -> str:
        text = rng.choice(texts)
        length = rng.randint(20, 40) if text.isascii() else rng.randint(8, 20)
        return text[(start := rng.randrange(len(text) - length)) : start + length]

    def words(ranks: range, number: int) -> list[str]:
        drawn = (rng.choice(languages).words[rng.choice(ranks)] for _ in range(10**6))
        return list(islice((word for word in drawn if len(fold(word).rstrip("。")) > 2), number))

    english, japanese = languages
    return {
        "quotation": [quote() for _ in range(200)],
        "absent, with near matches": [rng.choice(languages).text(rng.randint(5, 8)) for _ in range(100)],
        "word": words(range(100, WORDS), 100),
        "one of the 100 commonest words": words(range(100), 50),
        "one or two characters": [
            *(rng.choice(english.words[:3000])[:length] for length in (1, 2) for _ in range(10)),
            *(rng.choice(japanese.words[:3000])[:length] for length in (1, 2) for _ in range(10)),
            "の",
            "。",
        ],
    }


def real_phrases(rng: random.Random, records: list[Record]) -> dict[str, list[str]]:
    texts = [text for record in records if len(fold(text := record.get("text", ""))) > 40]
    words = [word for text in texts for word in text.split()[:60] if word.isalpha() and len(word) > 2]
    ranked = [word for word, _ in Counter(words).most_common()]
    quotations = (text[rng.randrange(len(text) - 40) :][:40] for text in rng.choices(texts, k=100))
    return {
        "quotation": [each for each in quotations if len(fold(each)) > 8],
        "absent, with near matches": [" ".join(rng.choices(words, k=6)) for _ in range(50)],
        "word": rng.choices(ranked, k=50),
        "one of the 100 commonest words": ranked[:100:4],
        "one or two characters": [word[: rng.randint(1, 2)] for word in rng.choices(ranked, k=25)],
    }


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def scan(home: Home, phrase: str) -> int:
    """The peer does what `grep -c` does. It knows nothing of origins, echoes, width or spacing."""
    return sum(segment.read_bytes().count(phrase.encode()) for segment in home.log.glob("*.jsonl"))


def stored(home: Home) -> str:
    if (log := shared_log(home)) is None:
        return f"index {home.index.stat().st_size / 1e6:.0f} MB"
    sizes = """SELECT split_part(tablename, '_', 1), sum(pg_total_relation_size(tablename::text))
               FROM pg_tables WHERE tablename ~ '^(log|index)_' GROUP BY 1"""
    with log.connection() as db:
        return ", ".join(f"shared {what} {int(size) / 1e6:.0f} MB" for what, size in db.execute(sizes))


def fill(home: Home, after: Callable[[int], Iterator[Record]], records: int) -> None:
    """Write and index the records that the home lacks, and then a tail that stays unindexed."""
    latest = read_tail(home.log, "gateway", 2**16) if home.log.exists() else []
    written = latest[-1]["seq"] if latest else 0
    source = after(written)
    write(home, source, records - written)
    started = time.process_time()
    if (indexed := sum(iter(History(home).catch_up, 0))) > 10 * TAIL:
        print(f"indexed {indexed / (time.process_time() - started):.0f} records a second of CPU")
    write(home, source, TAIL)


def measure_synthetic(home: Home, records: int) -> None:
    rng = random.Random(1)
    languages = [Language(rng, japanese=False), Language(rng, japanese=True)]
    fill(home, partial(entries, rng, languages), records)
    report(home, f"{records} synthetic records", phrases(random.Random(2), languages, home, records))


def measure_real(home: Home, records: int, transcripts: Path) -> None:
    real = [as_entry(event) for event in Transcripts([transcripts]) if not isinstance(event, Unread)]
    if not real:
        raise SystemExit(f"{transcripts} holds no transcript.")
    home.root.mkdir(exist_ok=True)
    fill(home, partial(repeated, real), records)
    report(home, f"{records} records from {len(real)} real ones", real_phrases(random.Random(2), real))


def report(home: Home, title: str, kinds: dict[str, list[str]]) -> None:
    history = History(home)
    size = sum(file.stat().st_size for file in home.log.glob("*.jsonl"))
    print(f"{title}; log {size / 1e6:.0f} MB, {stored(home)}")

    peer = statistics.median(timed(scan, home, phrase) for phrase in kinds["quotation"][:5])
    print(f"plain scan: {peer:.0f} ms")
    times = {kind: [timed(history.check, phrase) for phrase in asked] for kind, asked in kinds.items()}
    for kind, taken in times.items():
        p95 = sorted(taken)[int(len(taken) * 0.95)]
        print(
            f"{kind:<32} n {len(taken):>3}  median {statistics.median(taken):7.1f} ms  p95 {p95:7.1f} ms"
            f"  max {max(taken):7.1f} ms  p95/scan {p95 / peer:.2f}  p95/{GOAL} ms {p95 / GOAL:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the reality check.")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path, help="keep the data here")
    parser.add_argument("--database", metavar="URL", help="keep the index in this PostgreSQL")
    parser.add_argument("--transcripts", type=Path, default=os.environ.get("TRANSCRIPTS") or None)
    options = parser.parse_args()
    name = f".bench-check-{options.records}{'-replica' if options.database else ''}"
    home = Home.at(options.home or ROOT / name)
    home.root.mkdir(parents=True, exist_ok=True)
    if options.database:
        home.settings.write_text(json.dumps({"database": options.database}))
    measure_synthetic(home, options.records)
    if options.transcripts:
        beside = Home.at(home.root.with_name(f"{home.root.name}-real"))
        measure_real(beside, options.records // 10, options.transcripts)


if __name__ == "__main__":
    main()
