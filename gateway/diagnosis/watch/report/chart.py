"""Input against the agent's own output: bars above a line and below it, on one scale."""

from collections import Counter
from typing import NamedTuple

_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)  # minutes
_MOST_COLUMNS = 60


class Column(NamedTuple):
    start: float
    person: int
    other: int
    own: int


class Chart(NamedTuple):
    agent: str | None
    minutes: int  # in one column
    columns: list[Column]

    @property
    def tallest(self) -> int:
        return max(1, *(max(each.person + each.other, each.own) for each in self.columns))

    def share(self, time: float) -> float:
        """How far along the axis a time lies, from 0 to 1."""
        return (time - self.columns[0].start) / (len(self.columns) * self.minutes * 60)


def charts(talk: dict[str | None, Counter[tuple[str, int]]]) -> list[Chart]:
    """One for each agent, with the input for all agents in each. They share one axis."""
    minutes = [minute for counts in talk.values() for _, minute in counts]
    if not minutes:
        return []
    first, last = min(minutes), max(minutes)
    least = (last - first) // _MOST_COLUMNS + 1
    step = next((step for step in _STEPS if step >= least), -(-least // _STEPS[-1]) * _STEPS[-1])
    found = []
    agents: list[str | None] = [agent for agent in talk if agent is not None]
    for agent in agents or [None]:
        sums: Counter[tuple[str, int]] = Counter()
        for whose in {agent, None}:
            for (series, minute), count in talk.get(whose, {}).items():
                sums[series, minute // step] += count
        columns = [
            Column(index * step * 60, sums["person", index], sums["other", index], sums["own", index])
            for index in range(first // step, max(last // step, first // step + 11) + 1)
        ]
        found.append(Chart(agent, step, columns))
    return found
