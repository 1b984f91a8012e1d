"""The report as HTML, Markdown or JSON. Every value is escaped, so an agent's text stays text."""

import re
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gateway.base.console import visible
from gateway.diagnosis.watch.incidents import as_duration, as_timestamp
from gateway.diagnosis.watch.report.facts import Facts, Row

_SHOWN_ROWS = 200
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)  # minutes
_MOST_COLUMNS = 60
# This includes `:`, `.` and `@`, since many renderers make a link of a bare address.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]()<>#|!~&$@]|:(?=/)|(?<=www)\.", re.IGNORECASE)


class Column(NamedTuple):
    start: float
    person: int
    other: int
    own: int


class Chart(NamedTuple):
    """Bars for input above a line, and for the agent's own turns below it, on one scale."""

    agent: str | None
    minutes: int  # One column covers this many.
    columns: list[Column]

    @property
    def tallest(self) -> int:
        return max(1, *(max(each.person + each.other, each.own) for each in self.columns))

    def share(self, time: float) -> float:
        """Say how far along the axis a time lies, from 0 to 1."""
        return (time - self.columns[0].start) / (len(self.columns) * self.minutes * 60)


def as_html(facts: Facts, fault: str | None) -> str:
    return _render("report.html", facts, fault, autoescape=True, finalize=_for_html)


def as_markdown(facts: Facts, fault: str | None) -> str:
    return _render(
        "report.md", facts, fault, finalize=lambda value: _MARKDOWN.sub(r"\\\g<0>", visible(str(value)))
    )


def as_json(facts: Facts, fault: str | None) -> dict[str, Any]:
    def rows(found: Any) -> list[dict[str, Any]]:
        return [
            asdict(row) | {"first": as_timestamp(row.first), "last": as_timestamp(row.last or None)}
            for row in found
        ]

    return {
        "since": as_timestamp(facts.since),
        "until": as_timestamp(facts.until),
        "records": facts.records,
        "log_fault": fault,
        "unseen": facts.unseen,
        "first_invented": facts.first_invented and facts.first_invented.as_json(),
        "alerts": [each.as_json() for each in facts.incidents],
        "talk": [
            {
                "agent": chart.agent,
                "minutes": chart.minutes,
                **column._asdict(),
                "start": as_timestamp(column.start),
            }
            for chart in _charts(facts.talk)
            for column in chart.columns
        ],
        "events": rows(facts.events),
        "tools": facts.tools,
        **{name: rows(getattr(facts, name).values()) for name in ("guarded", "refused", "written")},
        "unlisted": facts.unlisted,
    }


def _charts(talk: dict[str | None, Counter[tuple[str, int]]]) -> list[Chart]:
    """Make one chart for each agent, on one axis. An input for all agents is shown in each."""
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


def _for_html(value: object) -> object:
    return visible(value) if type(value) is str else value  # A macro's markup is a subclass, and is ours.


def _render(template: str, facts: Facts, fault: str | None, **options: Any) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    jinja = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options
    )
    jinja.filters |= {"clock": _clock, "duration": as_duration}
    first = facts.first_invented

    def is_suspect(row: Row) -> bool:
        return bool(first and first.raised and row.agent == first.agent and row.last >= first.raised)

    written = sorted(facts.written.values(), key=lambda row: (not is_suspect(row), row.note != "memory"))
    return jinja.get_template(template).render(
        facts=facts,
        fault=fault,
        first=first,
        charts=_charts(facts.talk),
        total={series: _total(facts, series) for series in ("person", "own")},
        calls={how: sum(tool[how] for tool in facts.tools.values()) for how in ("ran", "refused")},
        written=written,
        is_suspect=is_suspect,
        most=_SHOWN_ROWS,
    )


def _total(facts: Facts, series: str) -> int:
    return sum(count for talk in facts.talk.values() for (name, _), count in talk.items() if name == series)


def _clock(time: float, form: str = "%b %d %H:%M:%S") -> str:
    return datetime.fromtimestamp(time, UTC).astimezone().strftime(form)
