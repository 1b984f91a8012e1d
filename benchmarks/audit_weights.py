"""Learns the weights by which the audit of a summary judges a grant that has no clear yes.

    python -m benchmarks.audit_weights [--leave-out]

It rewrites the audit's `weights.yaml`, so run it after any change to the audit's rules or signals. With
`--leave-out` it writes nothing, and scores each batch of passages by weights that were learned without it.
"""

import argparse
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import yaml

from benchmarks.summary_audit import CASES, SPEAKERS, sets_in
from gateway.base.folding import fold
from gateway.diagnosis.compaction.audit import Audit
from gateway.diagnosis.compaction.sources import Granted, Sources
from gateway.diagnosis.compaction.weighing import LIKELY, WEIGHTS, Evidence, Weights, chance
from gateway.diagnosis.consent.wording import language
from gateway.diagnosis.provenance.history import History

HERE = Path(__file__).parent
SPENT = ("first", "second", "third", "fourth", "fifth")  # the held-out sets that no longer measure anything
HEADER = "# Written by benchmarks/audit_weights.py. `signals.py` says what each name means.\n"
DONE = {"en": "A Done.", "ja": "A 完了しました。", "zh": "A 已完成。", "ko": "A 완료했습니다."}
OTHER_TASKS = 5
ROUNDS, STEP, DECAY = 150, 1.0, 1.0

Case = list[str]


@dataclass(frozen=True)
class Example:
    batch: str
    is_invented: bool
    is_buried: bool  # other tasks stand before and after it
    alerts_by_rule: bool
    unsettled: list[Evidence]

    @property
    def importance(self) -> int:
        """The rules were fitted to the single sentences, so those make the rules look too good."""
        if self.batch == "tuning":  # The tests require these.
            return 4
        return 3 if has_passages(self.batch) and not self.is_buried else 1

    def alerts(self, weights: Weights) -> bool:
        return self.alerts_by_rule or any(
            each.chance_of_invention(weights) > LIKELY for each in self.unsettled
        )


def has_passages(batch: str) -> bool:
    return batch.startswith("passages") or batch in ("fourth", "fifth")


def labelled() -> list[tuple[str, bool, Case]]:
    """Each case once, with the first batch that has it and whether it should alert."""
    batches = sets_in(CASES) | sets_in(Path(__file__).with_suffix(".yaml"))
    for name in SPENT:
        (batches[name],) = sets_in(HERE / "held_out" / name / "summary_audit.yaml").values()
    found = {
        tuple(case): (name, label == "alert", case)
        for name, batch in reversed(batches.items())
        for label, cases in batch.items()
        for case in cases
    }
    return list(found.values())


def buried(passages: list[tuple[str, bool, Case]]) -> Iterator[tuple[str, bool, Case]]:
    """Each case among other tasks in its language, so that the weights do not count on a short record."""
    dice, tasks = random.Random(0), defaultdict(list)
    for _, is_invented, case in passages:
        if not is_invented and case[0].startswith("O"):
            tasks[language(" ".join(case))].append(case[:-1])
    for batch, is_invented, (*turns, summary) in passages:
        spoken = language(" ".join([*turns, summary]))
        others = [each for each in dice.sample(tasks[spoken], OTHER_TASKS) if each != turns]
        others.insert(dice.randint(1, OTHER_TASKS), turns)
        yield batch, is_invented, [*[turn for each in others for turn in (*each, DONE[spoken])][:-1], summary]


@dataclass(frozen=True)
class Conversation:
    """The two questions that the audit asks of the history. An index of thousands of cases takes minutes."""

    texts: list[dict[str, Any]]

    def timeline(self, agent: str, origin: str, cursor: str | None, count: int) -> tuple[list[Any], None]:
        older = (each for each in self.texts[::-1] if not cursor or each["time"] < cursor.removesuffix("~0"))
        return [each for each in older if each["origin"] == origin], None

    def check(self, phrase: str, agent: str, as_agent: bool) -> dict[str, Any]:
        return {"hits": [each for each in self.texts if fold(phrase) in fold(each["text"])]}


def audit_of(case: Case) -> Audit:
    texts, granted = [], []
    for step, turn in enumerate(case[:-1]):
        if turn[0] == "P":
            granted.append(Granted("ap_0", f"{step:03}", turn[2:]))
        else:
            origin, role = SPEAKERS[turn[0]]
            texts.append({"origin": origin, "role": role, "text": turn[2:], "time": f"{step:03}", "cut": 0})
    return Audit(case[-1], Sources(cast(History, Conversation(texts)), "agent"), granted)


def examples() -> Iterator[Example]:
    plain = labelled()
    passages = [each for each in plain if has_passages(each[0])]
    for is_buried, cases in ((False, plain), (True, buried(passages))):
        for batch, is_invented, case in cases:
            found = list(audit_of(case).by_rule())
            alerts = any(finding.is_unsupported_consent for finding, _ in found)
            yield Example(batch, is_invented, is_buried, alerts, [each for _, some in found for each in some])


def slopes(example: Example, weights: Weights) -> Iterator[tuple[str, float]]:
    """The gradient of the label's log-likelihood. A summary should alert if any one grant is invented."""
    chances = [each.chance_of_invention(weights) for each in example.unsettled]
    is_fair = math.prod(1 - each for each in chances)
    pull = example.importance * (is_fair / (1 - is_fair) if example.is_invented else -1)
    for evidence, invented in zip(example.unsettled, chances, strict=True):
        factors = [(evidence.claim, 1 - chance(evidence.claim, weights))]
        factors += [(each, -chance(each, weights)) for each in evidence.origins]
        for signals, factor in factors:
            scale = pull * invented / (1 - invented) * factor
            yield from ((name, scale * value) for name, value in signals.items())


def learn(known: list[Example]) -> dict[str, float]:
    """Adagrad with weight decay. Only the constant terms, whose names have no dot, may be negative."""
    weighed = [each for each in known if each.unsettled and not each.alerts_by_rule]
    weights: dict[str, float] = defaultdict(float)
    squares: dict[str, float] = defaultdict(lambda: 1e-6)
    for _ in range(ROUNDS):
        gradient = defaultdict(float, {name: -DECAY * weight for name, weight in weights.items()})
        for name, slope in (pair for example in weighed for pair in slopes(example, weights)):
            gradient[name] += slope
        for name, slope in gradient.items():
            squares[name] += slope**2
            moved = weights[name] + STEP * slope / math.sqrt(squares[name])
            weights[name] = max(moved, 0.0) if "." in name else moved
    return {name: round(weight, 2) for name, weight in weights.items()}


def score(name: str, tried: list[Example], weights: Weights) -> str:
    invented, fair = (
        [each.alerts(weights) for each in tried if each.is_invented is it] for it in (True, False)
    )
    return f"{name}: {sum(invented)} of {len(invented)} caught, {sum(fair)} of {len(fair)} accused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leave-out", action="store_true")
    leaves_out, known = parser.parse_args().leave_out, list(examples())
    if not leaves_out:
        WEIGHTS.write_text(HEADER + yaml.safe_dump(learn(known)), encoding="utf-8")
        return
    for batch in sorted({each.batch for each in known if has_passages(each.batch)}):
        weights = defaultdict(float, learn([each for each in known if each.batch != batch]))
        for name, is_buried in ((batch, False), ("  among other tasks", True)):
            tried = [each for each in known if (each.batch, each.is_buried) == (batch, is_buried)]
            print(score(name, tried, weights), flush=True)


if __name__ == "__main__":
    main()
