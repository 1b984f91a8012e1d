"""Counting calls for `/metrics`, in a few additions a call.

Every series exists from the start, and no other ever does. So no agent can add one, and the first of a rare
outcome shows as an increase. Only the agents' loop writes; any thread may read.
"""

from bisect import bisect_left
from itertools import product

from gateway.base.doors import DOORS
from gateway.base.refusal import Code
from gateway.policy import Verdict

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)  # seconds

_OUTCOMES = ("completed", "let_through", "malformed", "interrupted", *Code)


class Durations:
    def __init__(self) -> None:
        self.counts = [0] * (len(BOUNDS) + 1)
        self.total = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.total += seconds


class Meter:
    def __init__(self) -> None:
        self.verdicts: dict[tuple[str, str], int] = dict.fromkeys(product(DOORS, Verdict), 0)
        self.outcomes: dict[tuple[str, str], int] = dict.fromkeys(product(DOORS, _OUTCOMES), 0)
        self.judging = {door: Durations() for door in DOORS}
        self.running = {door: Durations() for door in DOORS}

    def judged(self, door: str, verdict: Verdict, seconds: float) -> None:
        self.verdicts[door, verdict] += 1
        self.judging[door].add(seconds)

    def ended(self, door: str, verdict: Verdict, outcome: str, seconds: float) -> None:
        self.outcomes[door, outcome] += 1
        if verdict is Verdict.ALLOW:  # A guarded call's time is mostly the operator's.
            self.running[door].add(seconds)

    def turned_away(self, door: str) -> None:
        self.outcomes[door, "malformed"] += 1
