"""The index's tables, and the interface that a database provides for them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, TypeVar

from gateway.base.folding import encodable
from gateway.base.loose_json import Json
from gateway.base.refusal import Code
from gateway.diagnosis.provenance.index.packing import unpack
from gateway.log.follow import Place

T = TypeVar("T")
Row = tuple[Any, ...]
Values = Mapping[str, object] | Sequence[object]

VERSION = 6  # An index of another version is rebuilt. Raise it when the tables or the folding change.


class TextRow(NamedTuple):
    """The large columns come last, so that a query which needs only the others does not read them."""

    id: int  # It is the record's, and grows from one part of the index to the next.
    agent: str | None
    origin: str
    time: str
    hold: str | None
    name: str | None  # Only a text whose origin a later record may settle has one.
    session: str | None
    subagent: str | None
    role: str
    tool: str | None
    chain: str | None
    seq: int | None
    call: str | None
    place: str | None  # In JSON, the file and line or the channel and sender that it came from.
    folded: str
    text: str


class CallRow(NamedTuple):
    """A search looks in `labels`, in `folded`, and in the text that has the same id."""

    id: int
    name: str
    agent: str
    tool: str
    outcome: str
    labels: str  # folded, with `|` between them
    summary: str
    folded: str
    rest: str


COLUMNS = {
    "texts": TextRow._fields,
    "calls": CallRow._fields,  # A new row replaces the one that has the same id.
    # The texts up to `last_id` that cannot change, counted. One minute may have several rows.
    "minutes": ("agent", "minute", "origin", "count", "last_id"),
    # In these three, a new row replaces the one that has the same first two columns.
    "facts": ("kind", "key", "value"),
    "reports": ("key", "name", "time", "session", "ref", "open"),
    "tally": ("agent", "what", "count", "since", "until"),
}

RAN, REFUSED = "ran", "refused"
SENT = (RAN, Code.OUTCOME_UNKNOWN.value)  # Every other outcome of a call promises that nothing was sent.
OF_THE_RESULT = ("result", "result_text")  # A list leaves out these fields of a call.
LONGEST_FILTER = 256  # Calls are filtered by this many characters of an agent's or a tool's name.

# Only these texts can be a person's. They have an index, so the last such message is found without a scan.
MAYBE_A_PERSONS = "(origin IN ('operator', 'terminal') OR name IS NOT NULL)"
# No later record can release or settle these. An empty text only marks a turn, unless it is a call.
CANNOT_CHANGE = "(hold IS NULL AND origin != 'unverified' AND (origin = 'agent' OR folded != ''))"
# Only these texts are looked up by their session.
IS_NO_CALL = "role != 'call'"
MINUTE = len("2026-03-01T12:00")  # This many characters of a time name its minute.
SESSION_PREFIX = 200  # PostgreSQL indexes only this many characters of a session's name.
BATCH = 5000  # records
STILL_INDEXING = "The index is still being built, so the latest calls are missing."


class KnownCall(NamedTuple):
    """The `result_text` among its fields is the id and length of the text that its `result` leaves out."""

    id: int
    fields: Json
    folded: str


class Filter(NamedTuple):
    """A way to the rows that may match a search: a scan, trigrams, the table `candidates`, or both."""

    way: Literal["scan", "trigrams", "listed", "both"]
    trigrams: str | None = None


EVERY_ROW = Filter("scan")


class Progress(NamedTuple):
    """What one batch took in from the log."""

    records: int = 0
    oldest: str | None = None  # The time of the first of them.
    has_more: bool = False  # The batch ended at its limit.


@dataclass
class Tally:
    count: int = 0
    since: str | None = None
    until: str | None = None

    def add(self, count: int, since: str | None, until: str | None) -> None:
        self.count += count
        if since and until:
            self.since, self.until = min(self.since or since, since), max(self.until or until, until)


class Store(ABC):
    """One transaction on an index. It has one or more parts, each of which is a whole set of the tables."""

    dialect: ClassVar[str]
    placeholder: ClassVar[str]
    prefixes: tuple[str, ...]  # Each names one part's tables. New rows go into the last part.
    gaps: Sequence[str] = ()  # These sentences say what the store is known to lack.
    tail = Progress()  # What the index lacked, and was read from the log for this transaction.

    def fact(self, kind: str, key: str | None) -> str | None:
        """Return the latest value of a fact."""
        wanted = f"kind = {self.placeholder} AND key = {self.placeholder}"
        for prefix in reversed(self.prefixes):
            sql = f"SELECT value FROM {prefix}facts WHERE {wanted}"
            for (value,) in self.execute(sql, (kind, storable(key))):
                return str(value)
        return None

    def call(self, name: str, *, whole: bool = True) -> KnownCall | None:
        """Return a call's latest row: whole, or with its large fields abridged or left out."""
        columns = "id, summary, folded, rest" if whole else "id, summary, '', ''"
        for prefix in reversed(self.prefixes):
            sql = f"SELECT {columns} FROM {prefix}calls WHERE name = {self.placeholder}"
            for number, summary, folded, rest in self.execute(sql, (storable(name),)):
                fields = json.loads(unpack(summary)) | json.loads(unpack(rest) or "{}")
                if whole:
                    fields.pop("cut", None)
                return KnownCall(number, fields, unpack(folded))
        return None

    def last_id(self) -> int:
        tables = (prefix + name for prefix in self.prefixes for name in ("texts", "calls"))
        found = (row for table in tables for row in self.execute(f"SELECT coalesce(max(id), 0) FROM {table}"))
        return max(int(number) for (number,) in found)

    @abstractmethod
    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterable[Row]:
        """With `stream`, rows need not fit in memory together. Read them all before the next query."""

    @abstractmethod
    def text_filter(
        self, prefix: str, needle: str, agent: str | None, origins: Collection[str] | None
    ) -> Filter:
        """A filter that each of one part's texts passes if it has the needle, and is for the agent.

        With `origins`, a text may fail unless its settled origin is one of them. The next filter voids it.
        """

    @abstractmethod
    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> Filter:
        """The same for the calls that have all these words, and these values in their columns."""

    @abstractmethod
    def places(self) -> dict[str, Place]:
        """How far each chain has been indexed."""

    @abstractmethod
    def save_places(self, places: Mapping[str, Place]) -> None: ...

    @abstractmethod
    def add(self, name: str, rows: Sequence[Row]) -> None:
        """Add rows to the table of this name, which is neither `texts` nor `calls`."""

    @abstractmethod
    def add_searched(self, texts: Sequence[TextRow], calls: Sequence[CallRow]) -> None:
        """Add rows to the two tables that are searched. Each list is in the order of its ids."""


class Index(Protocol):
    """Where the index is kept, and how its writers take turns. Every method may raise OSError."""

    def catch_up(self, limit: int = BATCH) -> int:
        """Index a batch, and return its size: 0 if there is nothing new, or another writer works."""

    def rebuild(self) -> int:
        """Index the whole log afresh, and return the number of records."""

    def ask(self, query: Callable[[Store], T], *, hurried: bool = False, for_ingest: bool = False) -> T:
        """Run a query on one unchanging view of all that was recorded before it began.

        A `hurried` query does not wait for an index that is far behind, as it is after an upgrade, and its
        `gaps` has STILL_INDEXING then. The page repeats such queries, and other searches queue behind them.
        """

    def lag(self) -> float:
        """Return the age in seconds of the oldest record that the index lacks, or 0."""


def storable(value: object) -> str | None:
    """Return a text without half surrogate pairs, which SQLite refuses, and None for anything but a text."""
    if value is None or (type(value) is str and value.isascii()):
        return value
    return encodable(str(value)) if isinstance(value, str) else None
