"""How many calls were cut and approvals voided by the kills that stand. A repeated kill adds to them."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gateway.base.latch import ALL, Order, Stage
from gateway.base.warden_wire import Step

_COUNTING_STEPS = ("cut_calls", "void_approvals")


class Tally:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, Counter[str]] = {}  # By the kill's agent or ALL, and then by step.

    def add(self, order: Order, step: str, count: int) -> str:
        """Count what a step did for this order, and return the step's own detail."""
        with self._lock:
            self._counts.setdefault(_latest_stopped(order), Counter())[step] += count
        return _detail(step, count)

    def forget_lifted(self, order: Order) -> None:
        with self._lock:
            self._counts = {whom: counts for whom, counts in self._counts.items() if _is_stopped(order, whom)}

    def summed_up(self, steps: Iterable[Step], order: Order) -> Iterator[Step]:
        """The steps with their totals. Those that count are left out once no call is refused."""
        with self._lock:
            totals = sum(self._counts.values(), Counter[str]())
        for step in steps:
            if step.name in totals and step.state != "failed":
                yield replace(step, detail=_detail(step.name, totals[step.name]))
            elif order.refuses or step.name not in _COUNTING_STEPS:
                yield step


def _detail(step: str, count: int) -> str:
    return f"{count} cut in flight" if step == "cut_calls" else f"{count} voided"


def _is_stopped(order: Order, whom: str) -> bool:
    return order.stage_of(whom) >= Stage.ISOLATE


def _latest_stopped(order: Order) -> str:
    """The agent, or ALL, of the latest kill that refuses calls. What is cut now is cut on its account."""
    if _is_stopped(order, ALL):
        return ALL
    return max((agent for agent in order.agents if _is_stopped(order, agent)), key=order.killed)
