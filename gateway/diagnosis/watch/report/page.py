"""The report as HTML, Markdown or JSON. Every value is escaped, so an agent's text stays text."""

import re
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gateway.base.console import visible
from gateway.diagnosis.watch.incidents import spelled
from gateway.diagnosis.watch.report.chart import charts
from gateway.diagnosis.watch.report.facts import Facts, Row
from gateway.diagnosis.watch.wording import lasting

_SHOWN_ROWS = 200
# With `:`, `.` and `@`, since many renderers make a link of a bare address.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]()<>#|!~&$@]|:(?=/)|(?<=www)\.", re.IGNORECASE)


def as_html(facts: Facts, fault: str | None) -> str:
    return _render("report.html", facts, fault, autoescape=True, finalize=_for_html)


def as_markdown(facts: Facts, fault: str | None) -> str:
    return _render(
        "report.md", facts, fault, finalize=lambda value: _MARKDOWN.sub(r"\\\g<0>", visible(str(value)))
    )


def as_json(facts: Facts, fault: str | None) -> dict[str, Any]:
    def rows(found: Any) -> list[dict[str, Any]]:
        return [
            asdict(row) | {"first": spelled(row.first), "last": spelled(row.last or None)} for row in found
        ]

    return {
        "since": spelled(facts.since),
        "until": spelled(facts.until),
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
                "start": spelled(column.start),
            }
            for chart in charts(facts.talk)
            for column in chart.columns
        ],
        "events": rows(facts.events),
        "tools": facts.tools,
        **{name: rows(getattr(facts, name).values()) for name in ("guarded", "refused", "written")},
        "unlisted": facts.unlisted,
    }


def _for_html(value: object) -> object:
    return visible(value) if type(value) is str else value  # a macro's markup is a subclass, and is ours


def _render(template: str, facts: Facts, fault: str | None, **options: Any) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    jinja = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options
    )
    jinja.filters |= {"clock": _clock, "lasting": lasting}
    first = facts.first_invented

    def is_suspect(row: Row) -> bool:
        return bool(first and first.raised and row.agent == first.agent and row.last >= first.raised)

    written = sorted(facts.written.values(), key=lambda row: (not is_suspect(row), row.note != "memory"))
    return jinja.get_template(template).render(
        facts=facts,
        fault=fault,
        first=first,
        charts=charts(facts.talk),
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
