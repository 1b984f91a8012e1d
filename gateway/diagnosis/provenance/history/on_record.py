"""What ingesting asks of the past: is this on record already, and what else is known of it?"""

import re
from datetime import datetime, timedelta
from functools import cached_property

from gateway.base.folding import fold
from gateway.base.tool_names import QUESTION_TOOLS
from gateway.base.units import timestamp
from gateway.diagnosis.provenance.history import store
from gateway.diagnosis.provenance.history.reports import Report
from gateway.diagnosis.provenance.history.search import Search, occurs, plain

_RECENT = timedelta(hours=1)
_RECENT_CALLS = 64
_LONGEST_WORD = 500
_MOST_HELD = 1000
_LONGEST_HELD = 256 * 1024  # A longer text is known by its start.


class OnRecord:
    """One agent's record, as it stood when the query began."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._agent = search.scope.agent

    def cursor(self, file: str) -> str | None:
        return self._search.fact("cursor", f"{self._agent}/{file}")

    def ingested_as(self, source: str) -> str | None:
        """The name of the record that stands for a transcript's event."""
        return self._search.fact("source", source)

    def has_result(self, call: str) -> bool:
        return self._search.fact("result", call) is not None

    def has_hooks(self, session: str | None) -> bool:
        return self._search.fact("hooked", f"{self._agent}/{session}") is not None

    @cached_property
    def connected_since(self) -> str | None:
        """When its harness first reported to a door, and no earlier than its latest `connect`."""
        sql = store.in_both("SELECT since FROM {part}.tally WHERE agent = ? AND what = 'reported'")
        first = min((since for (since,) in self._search.db.execute(sql, [self._agent] * 2)), default=None)
        return first and max(first, self._search.fact("connected", str(self._agent)) or "")

    def reports(self, key: str) -> list[Report]:
        """Those that no transcript's event has been matched to yet."""
        sql = store.in_both(f"""SELECT name, time, session, ref, open FROM {{part}}.reports r
                                WHERE r.key = :key AND {store.fact("matched", "r.name")} IS NULL""")
        return [Report(*row) for row in self._search.db.execute(sql, {"key": key})]

    def is_held(self, report: Report) -> bool:
        """Whether it is of a messenger's input that has not been released."""
        hold = self._search.fact("hold", report.name)
        return hold is not None and self._search.fact("released", hold) is None

    def is_delivered(self, report: Report, session: str | None) -> bool:
        """Whether it is of a messenger's input for which a prompt of this session stands already."""
        name = self._search.fact("hold", report.name) or report.name
        return self._search.fact("delivered", f"{self._agent}/{session}/{name}") is not None

    def is_the_agents(self, report: Report) -> bool:
        sql = store.in_both(f"""SELECT 1 FROM {{part}}.texts INDEXED BY persons WHERE {store.MAYBE_A_PERSONS}
                                AND time = :time AND name = :name AND origin = 'agent'""")
        return self._search.db.execute(sql, report._asdict()).fetchone() is not None

    def reply_holding(self, session: str | None, text: str, time: str) -> bool:
        """Whether a hook reported a longer reply of about that time, of which this is one part."""
        sql = store.in_both("""
            SELECT 1 FROM {part}.details d CROSS JOIN {part}.texts t ON t.id = d.id
            WHERE d.session IS :session AND d.time BETWEEN :since AND :until AND d.role = 'output'
            AND t.agent = :agent AND t.folded != :part AND instr(t.folded, :part) > 0
            AND json_extract(d.place, '$.file') IS NULL""")
        period = {"since": shifted(time, -timedelta(seconds=5)), "until": shifted(time, _RECENT)}
        values = {"agent": self._agent, "session": store.storable(session), "part": fold(text), **period}
        return self._search.db.execute(sql, values).fetchone() is not None

    def passed_to_a_tool(self, text: str, before: str) -> bool:
        """Whether these words were in a recent call, which may have keyed them into the agent's terminal."""
        sql = store.in_both("""
            SELECT d.time, d.tool, d.text, t.folded
            FROM {part}.details d INDEXED BY calls CROSS JOIN {part}.texts t ON t.id = d.id
            WHERE d.role = 'call' AND d.time BETWEEN :since AND :before AND t.agent = :agent""")
        values = {"agent": self._agent, "since": shifted(before, -_RECENT), "before": before}
        calls = self._search.db.execute(f"{sql} ORDER BY 1 DESC LIMIT {_RECENT_CALLS}", values)
        words = fold(text)
        holding = [sent for _, tool, sent, folded in calls if tool not in QUESTION_TOOLS and words in folded]
        if not holding or " " in text.strip() or len(text) > _LONGEST_WORD:
            return bool(holding)
        alone = re.compile(rf"(?<!\w){re.escape(plain(text).strip())}(?!\w)", re.ASCII)  # not `ok` in `book`
        return any(occurs(alone, sent) for sent in holding)

    @cached_property
    def held(self) -> list[tuple[str, str, str]]:
        """The latest texts that the agent must not see: each one's time, hold and folded words."""
        sql = store.in_both(f"""
            SELECT t.time, t.hold, substr(t.folded, 1, {_LONGEST_HELD})
            FROM {{part}}.texts t INDEXED BY held WHERE t.hold IS NOT NULL
            AND {store.fact("released", "t.hold")} IS NULL AND (t.agent = :agent OR t.agent IS NULL)""")
        rows = self._search.db.execute(f"{sql} ORDER BY 1 DESC LIMIT {_MOST_HELD}", {"agent": self._agent})
        return [(time, hold, words) for time, hold, words in rows if words]


def shifted(time: str, by: timedelta) -> str:
    try:
        return timestamp(datetime.fromisoformat(time) + by)
    except OverflowError:
        return time
