"""The index's tables, and the interface that a database provides for them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

from gateway.base.folding import encodable
from gateway.base.loose_json import Json
from gateway.base.refusal import Code
from gateway.log.follow import Place

T = TypeVar("T")
Row = tuple[Any, ...]
Values = Mapping[str, object] | Sequence[object]

VERSION = 5  # An index of another version is rebuilt. Raise it when the tables or the folding change.

COLUMNS = {
    # A search scans only `texts`, so whatever only a hit needs is in `details`.
    "texts": ("id", "agent", "origin", "time", "hold", "name", "folded"),
    "details": ("id", "session", "subagent", "time", "role", "tool", "place", "text"),
    # In these three, a new row replaces the one that has the same first two columns.
    "facts": ("kind", "key", "value"),
    "reports": ("key", "name", "time", "session", "ref", "open"),
    "tally": ("agent", "what", "count", "since", "until"),
}
# An index of this version may lack these tables, and gains them when it is next written.
LATER_COLUMNS = {
    # The texts up to `last_id` that cannot change, counted. One minute may have several rows.
    "minutes": ("agent", "minute", "origin", "count", "last_id"),
    # A new row replaces the one that has the same first column. The large columns come last.
    "outcomes": ("id", "name", "agent", "tool", "outcome", "summary", "folded", "rest"),
    "discards": ("hold", "time"),
}

RAN, REFUSED = "ran", "refused"
SENT = (RAN, Code.OUTCOME_UNKNOWN.value)  # Every other outcome of a call promises that nothing was sent.
LONGEST_FILTER = 256  # Calls are filtered by this many characters of an agent's or a tool's name.

# Only these texts can be a person's. They have an index, so the last such message is found without a scan.
MAYBE_A_PERSONS = "(origin IN ('operator', 'terminal') OR name IS NOT NULL)"
# No later record can release or settle these. An empty text only marks a turn, unless it is a call.
CANNOT_CHANGE = "(hold IS NULL AND origin != 'unverified' AND (origin = 'agent' OR folded != ''))"
MINUTE = len("2026-03-01T12:00")  # This many characters of a time name its minute.
SESSION_PREFIX = 200  # PostgreSQL indexes only this many characters of a session's name.
BATCH = 2000  # records
STILL_INDEXING = "The index is still being built, so the latest calls are missing."


class Subject(Enum):
    """The index has two halves, and each follows the log by itself. The value names its table of places.

    So a query reads only the records that its own half lacks, and the calls can be added to an index that has
    only texts, some of which may be from archives that have since been moved away.
    """

    TEXTS = "positions"
    CALLS = "call_positions"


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
    subject: Subject  # Only this half is up to date.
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

    def call(self, name: str, *, whole: bool = True) -> tuple[int, Json] | None:
        """Return the id of a call's latest row, and the call: whole, or as a list shows it."""
        columns = "id, summary, rest" if whole else "id, summary, '{}'"
        for prefix in reversed(self.prefixes):
            sql = f"SELECT {columns} FROM {prefix}outcomes WHERE name = {self.placeholder}"
            for number, summary, rest in self.execute(sql, (storable(name),)):
                call = json.loads(summary) | json.loads(rest)
                return number, {key: value for key, value in call.items() if not (whole and key == "cut")}
        return None

    @abstractmethod
    def execute(self, sql: str, values: Values = (), *, stream: bool = False) -> Iterable[Row]:
        """With `stream`, rows need not fit in memory together. Read them all before the next query."""

    @abstractmethod
    def trigram_filter(self, prefix: str, needle: str) -> str | None:
        """A filter for one part's trigrams that every text with this needle passes, if there is one."""

    @abstractmethod
    def call_filter(self, prefix: str, words: Sequence[str], facets: Mapping[str, str]) -> str | None:
        """The same for the calls that have all these words, and these values in their columns."""

    @abstractmethod
    def places(self) -> dict[str, Place]:
        """How far each chain has been indexed."""

    @abstractmethod
    def save_places(self, places: Mapping[str, Place]) -> None: ...

    @abstractmethod
    def add(self, name: str, rows: Sequence[Row]) -> None:
        """Add one or more rows to the table of this name."""


class Index(Protocol):
    """Where the index is kept, and how its writers take turns. Every method may raise OSError."""

    def catch_up(self, limit: int = BATCH) -> int:
        """Index a batch for each half, and return the larger size: 0 if none, or another writer works."""

    def rebuild(self) -> int:
        """Index the whole log afresh, and return the number of records."""

    def ask(
        self, query: Callable[[Store], T], subject: Subject = Subject.TEXTS, *, for_ingest: bool = False
    ) -> T:
        """Run a query on one unchanging view of all that was recorded before it began.

        A query for calls does not wait for an index that is far behind, as it is after an upgrade. The page
        repeats it every few seconds, and other searches queue behind it. Its `gaps` has STILL_INDEXING then.
        """

    def lag(self) -> float:
        """Return the age in seconds of the oldest record that the index lacks, or 0."""


def storable(value: object) -> str | None:
    """Return a text without half surrogate pairs, which SQLite refuses, and None for anything but a text."""
    return encodable(str(value)) if isinstance(value, str) else None
