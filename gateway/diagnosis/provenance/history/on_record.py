"""What a transcript's ingest and the model door ask: is this on record, and what is known of it?"""

from datetime import datetime, timedelta
from functools import cached_property
from operator import itemgetter

from sqlalchemy import bindparam, func, select

from gateway.base.folding import fold
from gateway.base.units import timestamp
from gateway.diagnosis.matching import has_word
from gateway.diagnosis.provenance.history.search import Search
from gateway.diagnosis.provenance.history.tables import Part, Query, Statement, through
from gateway.diagnosis.provenance.index.packing import unpack, unpack_folded
from gateway.diagnosis.provenance.index.reports import Report, named_call_key, ref_key, said_key, text_key
from gateway.diagnosis.provenance.index.store import Row, storable
from gateway.harnesses.registry import QUESTION_TOOLS

_RECENT = timedelta(hours=1)
_RECENT_CALLS = 64
_LONGEST_WORD = 500
_MOST_HELD = 1000
_LONGEST_HELD = 256 * 1024  # A longer text is known by its start.


class OnRecord:
    """One agent's record, as it stood when the query began."""

    def __init__(self, search: Search) -> None:
        self._store = search.store
        self._search = search
        self._agent = search.agent

    def cursor(self, file: str) -> str | None:
        return self._store.fact("cursor", f"{self._agent}/{file}")

    def ingested_as(self, source: str) -> str | None:
        """Return the name of the record that stands for a transcript's event."""
        return self._store.fact("source", source)

    def has_result(self, call: str) -> bool:
        known = self._store.call(call, whole=False)
        return bool(known and not known.fields["open"]) or self._store.fact("result", call) is not None

    def said_at(self, text: str, session: str, *, is_output: bool) -> str | None:
        """Return when the text was last recorded. An older index has it only as a hook's report."""
        if time := self._store.fact("said", said_key(self._agent, text, is_output=is_output)):
            return time
        key = text_key(self._agent, session, "output" if is_output else "prompt", text)
        return max((Report(*row).time for row in self._search.select(_reports, key=key)), default=None)

    def call_named(self, ref: str) -> str | None:
        """Return the id of the call that the model gave this id."""
        if call := self._store.fact("said", named_call_key(self._agent, ref)):
            return call
        rows = self._search.select(_reports, key=ref_key(self._agent, "call", ref))
        return next((Report(*row).name for row in rows), None)

    @cached_property
    def last_heard(self) -> str:
        """The time of the agent's last request to the model door."""
        return self._store.fact("said", ref_key(self._agent, "heard", None)) or ""

    @cached_property
    def last_spoke(self) -> str:
        return self._store.fact("said", ref_key(self._agent, "spoke", None)) or ""

    def has_hooks(self, session: str | None) -> bool:
        return self._store.fact("hooked", f"{self._agent}/{session}") is not None

    @cached_property
    def connected_since(self) -> str | None:
        """The time when the agent's harness first reported to a door, or of its latest `connect` if later."""
        first = self._search.tallies()["reported"].since
        return first and max(first, self.last_connect or "")

    @property
    def last_connect(self) -> str | None:
        return self._store.fact("connected", str(self._agent))

    def reports(self, key: str) -> list[Report]:
        """Return the reports under this key that no transcript's event has been matched to yet."""
        return [Report(*row) for row in self._search.select(_unmatched_reports, key=key)]

    def is_held(self, report: Report) -> bool:
        """Whether it reports a messenger's input that has not been released."""
        hold = self._store.fact("hold", report.name)
        return hold is not None and self._store.fact("released", hold) is None

    def is_delivered(self, report: Report, session: str | None) -> bool:
        """Whether it reports a messenger's input for which a prompt of this session stands already."""
        name = self._store.fact("hold", report.name) or report.name
        return self._store.fact("delivered", f"{self._agent}/{session}/{name}") is not None

    def is_the_agents(self, report: Report) -> bool:
        return bool(self._search.select(_own_text, time=report.time, name=report.name))

    def reply_holding(self, session: str | None, text: str, time: str) -> bool:
        """Whether a hook reported a longer reply of about that time, of which this is one part."""
        period = {"since": shifted(time, -timedelta(seconds=5)), "until": shifted(time, _RECENT)}
        found = self._search.select(_longer_replies, session=storable(session), piece=fold(text), **period)
        return bool(found)

    def passed_to_a_tool(self, text: str, before: str) -> bool:
        """Whether these words were in a recent call, which may have keyed them into the agent's terminal."""
        calls = self._newest(_calls, _RECENT_CALLS, since=shifted(before, -_RECENT), until=before)
        words = fold(text)
        to_tools = ((folded, sent) for _, tool, folded, sent in calls if tool not in QUESTION_TOOLS)
        holding = [unpack(sent) for folded, sent in to_tools if words in unpack_folded(folded, sent)]
        if not holding or " " in text.strip() or len(text) > _LONGEST_WORD:
            return bool(holding)
        return any(has_word(text, sent) for sent in holding)

    @cached_property
    def held(self) -> list[tuple[str, str, str]]:
        """The latest texts that the agent must not see: each one's time, hold and folded words."""
        return [(time, hold, words) for time, hold, words in self._newest(_held, _MOST_HELD) if words]

    def _newest(self, query: Query, limit: int, **values: object) -> list[Row]:
        rows = self._search.select(query, limit=limit, **values)
        return sorted(rows, key=itemgetter(0), reverse=True)[:limit]


def shifted(time: str, by: timedelta) -> str:
    try:
        return timestamp(datetime.fromisoformat(time) + by)
    except OverflowError:
        return time


def _reports(part: Part) -> Statement:
    r = part.reports.c
    return select(*r[Report._fields]).where(r.key == bindparam("key"))


def _unmatched_reports(part: Part) -> Statement:
    return _reports(part).where(part.fact("matched", part.reports.c.name).is_(None))


def _own_text(part: Part) -> Statement:
    t = part.texts.c
    named = select(t.id).where(
        part.may_be_a_persons, t.time == bindparam("time"), t.name == bindparam("name")
    )
    return through(named.where(t.origin == "agent"), part.texts, "persons")


def _in_period(part: Part) -> Statement:
    """Select the time of each of the agent's texts from `since` to `until`."""
    t = part.texts.c
    texts = select(t.time).where(t.agent == bindparam("agent"))
    return texts.where(t.time.between(bindparam("since"), bindparam("until")))


def _longer_replies(part: Part) -> Statement:
    t = part.texts.c
    return through(_in_period(part), part.texts, "turns").where(
        part.same(t.session, bindparam("session")),
        part.is_no_call,
        t.role == "output",
        part.folded != bindparam("piece"),
        part.contains(part.folded, bindparam("piece")),
        # Only a transcript's text has a file. A key in quotes cannot occur inside a JSON string.
        ~part.contains(func.coalesce(t.place, ""), '"file": '),
    )


def _calls(part: Part) -> Statement:
    t = part.texts.c
    calls = (
        _in_period(part).add_columns(t.tool, t.folded, t.text).where(t.origin == "agent", t.role == "call")
    )
    return through(calls, part.texts, "timeline").order_by(t.time.desc()).limit(bindparam("limit"))


def _held(part: Part) -> Statement:
    t = part.texts.c
    held = select(t.time, t.hold, func.substr(part.folded, 1, _LONGEST_HELD)).where(
        part.is_held, part.is_for_the_agent
    )
    return through(held, part.texts, "held").order_by(t.time.desc()).limit(bindparam("limit"))
