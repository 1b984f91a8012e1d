"""The SQLite index's FTS5 table, which narrows a search to the rows that may match. SQL tests each of those.

- A text and a call that come from one record have one id, and one document, so arguments are indexed once.
- Beside its text a document has tags, each of which is one trigram: its agent, its origin, a call's outcome,
  and a call's labels. So one expression serves any mix of words and filters.
- Labels recur from call to call. A search looks in a table for those with its word, and asks for their tags.
- A document only ever gains trigrams, since one too many costs no more than a row's test.
"""

import math
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from gateway.base.folding import fold
from gateway.diagnosis.provenance.index.store import EVERY_ROW, REFUSED, SENT, CallRow, Filter, TextRow

# It keeps no texts and no positions. Small pages let a search skip through the lists of common trigrams.
TABLES = """
CREATE VIRTUAL TABLE grams
    USING fts5(folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1');
INSERT INTO grams (grams, rank) VALUES ('pgsz', 1000);
CREATE VIRTUAL TABLE postings USING fts5vocab(grams, instance);
CREATE TABLE labels (label PRIMARY KEY) WITHOUT ROWID;
"""

_WEIGHED, _RAREST = 32, 6  # Of a needle's trigrams, so many are compared, and so many asked for.
_SAMPLE = 64  # A trigram is the rarer, the longer it took to occur in so many rows.
_MOST_LABELS = 32  # A call's further labels are indexed as text, and a word that is in more narrows nothing.
_LONGEST_LABEL = 200
_MOST_LISTED = 20_000  # A needle that is in more rows is soon found by a scan.
_MOST_READ = 3000  # Reading more listed rows for their origins takes longer than going through the tags.
_IS_A_CALL, _MAY_BE_SETTLED = "is call", "may be settled"
_LAST_CHARACTER = "\U0010ffff"


class Trigrams:
    """It lasts for one transaction, so what it remembers cannot be stale."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._listed: tuple[str, ...] = ()  # The table `candidates` has the rows for these prefixes.
        self._listed_rows = 0
        self._too_common: set[tuple[str, ...]] = set()
        self._rarities: dict[str, float] = {}

    def add(self, texts: Iterable[TextRow], calls: Iterable[CallRow]) -> None:
        documents = defaultdict[int, str](str)
        labels = set[str]()
        tags: dict[tuple[str | None, ...], str] = {}
        for text in texts:
            if text.folded:
                of_text = text.agent, text.origin, text.name and _MAY_BE_SETTLED
                if of_text not in tags:
                    tags[of_text] = _tags(
                        _agent(text.agent), _facet("origin", text.origin), *filter(None, of_text[2:])
                    )
                documents[text.id] = text.folded + tags[of_text]
        for call in calls:
            if (of_call := (call.agent, call.tool, call.outcome, call.labels)) not in tags:
                tags[of_call] = _of_call(call, labels)
            documents[call.id] += call.folded + tags[of_call]
        self._db.executemany("INSERT OR IGNORE INTO labels VALUES (?)", zip(labels))
        self._insert(documents)

    def settle(self, origins: Mapping[str, str]) -> None:
        """Tag the texts of these names with their settled origins."""
        named = "SELECT id FROM main.texts WHERE name = ?"
        found = (
            (row[0], origin) for name, origin in origins.items() for row in self._db.execute(named, [name])
        )
        self._insert({number: _tags(_facet("origin", origin)) for number, origin in found})

    def text_filter(
        self, needle: str, agent: str | None, origins: Collection[str] | None, *, lacks_settlements: bool
    ) -> Filter:
        of_origins = [_facet("origin", each) for each in origins or ()]
        if of_origins and lacks_settlements:
            of_origins.append(_MAY_BE_SETTLED)
        if len(needle) < 3 and self._list(needle):
            is_narrowed = of_origins and self._listed_rows > _MOST_READ
            return Filter("both", _any_of(of_origins)) if is_narrowed else Filter("listed")
        if agent is None:
            return _all_of(self._spelled(needle), _any_of(of_origins))
        own = _any_of([_agent(agent), _agent(None)])
        if len(needle) < 3:
            return _all_of(own, _any_of(of_origins))
        # AND would read all of the agent's tags, and NOT reads those of the matches. Two tags may be alike,
        # so a text is left out only if it lacks the agent's.
        others = "SELECT DISTINCT agent FROM main.tally WHERE agent NOT IN (?, '') LIMIT ?"
        theirs = _any_of(_agent(name) for (name,) in self._db.execute(others, (agent, _MOST_LABELS)))
        found = _all_of(self._spelled(needle), _any_of(of_origins))
        return Filter("trigrams", f"({found.trigrams}) NOT (({theirs}) NOT ({own}))") if theirs else found

    def call_filter(self, words: Sequence[str], facets: Mapping[str, str]) -> Filter:
        wanted = [_any_of([_facet(*each)]) for each in facets.items()]
        for piece in (piece for word in words for piece in word.split("|") if piece):
            having = "SELECT label FROM labels WHERE instr(label, ?) LIMIT ?"
            labels = [label for (label,) in self._db.execute(having, (piece, _MOST_LABELS + 1))]
            if len(labels) > _MOST_LABELS:
                continue
            if len(piece) >= 3:
                wanted.append(" OR ".join(filter(None, [f"({self._spelled(piece)})", _any_of(labels)])))
            elif self._list(piece, *map(_tags, labels)):
                return Filter("listed")
        return _all_of(*wanted, _any_of([_IS_A_CALL])) if any(wanted) else EVERY_ROW

    def _spelled(self, needle: str) -> str:
        """A common trigram costs the most to ask for, and rules out the fewest rows."""
        starts = range(0, len(needle) - 2, len(needle) // _WEIGHED + 1)
        chosen = sorted({needle[start : start + 3] for start in starts})
        if len(chosen) > _RAREST:
            chosen = sorted(chosen, key=self._rarity)[-_RAREST:]
        # A folded text has no quotation marks, so it cannot break out of these.
        return " ".join(f'"{trigram}"' for trigram in chosen)

    def _rarity(self, trigram: str) -> float:
        if trigram not in self._rarities:
            sample = "SELECT doc FROM postings WHERE term = ? LIMIT 1 OFFSET ?"
            found = self._db.execute(sample, (trigram, _SAMPLE)).fetchall()
            self._rarities[trigram] = found[0][0] if found else math.inf
        return self._rarities[trigram]

    def _insert(self, documents: Mapping[int, str]) -> None:
        """FTS5 writes out what it has gathered whenever an id is not above the last."""
        self._db.executemany("INSERT INTO grams (rowid, folded) VALUES (?, ?)", sorted(documents.items()))

    def _list(self, *prefixes: str) -> bool:
        """Put the rows that have a trigram with one of these prefixes in `candidates`, unless they are many.

        FTS5 finds nothing for fewer than three characters. Every character of a text begins a trigram,
        because tags follow the text.
        """
        if prefixes == self._listed or prefixes in self._too_common:
            return prefixes == self._listed
        ranges = [(prefix, prefix + 3 * _LAST_CHARACTER) for prefix in prefixes]
        postings = f"SELECT doc FROM postings WHERE term >= ? AND term <= ? LIMIT {_MOST_LISTED}"
        counts = (self._db.execute(f"SELECT count(*) FROM ({postings})", each).fetchone() for each in ranges)
        if sum(count for (count,) in counts) >= _MOST_LISTED:
            self._too_common.add(prefixes)
            return False
        self._db.execute("CREATE TABLE IF NOT EXISTS temp.candidates (id INTEGER PRIMARY KEY)")
        self._db.execute("DELETE FROM candidates")
        added = self._db.executemany(f"INSERT OR IGNORE INTO candidates {postings}", ranges)
        self._listed, self._listed_rows = prefixes, added.rowcount
        return True


def _of_call(call: CallRow, labels: set[str]) -> str:
    """Return what a call's columns add to its document, and gather the labels that got tags."""
    every = dict.fromkeys(call.labels.split("|"))
    tagged = [label for label in every if len(label) <= _LONGEST_LABEL][:_MOST_LABELS]
    labels.update(tagged)
    facets = [_facet("agent", call.agent), _facet("tool", call.tool), _facet("outcome", call.outcome)]
    facets += [] if call.outcome in SENT else [_facet("outcome", REFUSED)]
    return " ".join(["", *(every.keys() - tagged)]) + _tags(_IS_A_CALL, *dict.fromkeys(facets + tagged))


def _facet(column: str, value: str) -> str:
    """A label has no space, so only a tool's tag is also a label's, which saves a trigram."""
    return fold(value) if column == "tool" else f"{column} {value}"


def _agent(name: str | None) -> str:
    return "any agent" if name is None else _facet("agent", name)


def _tags(*names: str) -> str:
    """Each is a character from the upper planes between two spaces, which no folded text has."""
    return "".join(f" {chr(0x10000 + zlib.crc32(name.encode()) % 0x100000)}" for name in names) + " "


def _any_of(names: Iterable[str]) -> str:
    return " OR ".join(f'"{_tags(name)}"' for name in names)


def _all_of(*expressions: str) -> Filter:
    joined = " AND ".join(f"({each})" for each in expressions if each)
    return Filter("trigrams", joined) if joined else EVERY_ROW
