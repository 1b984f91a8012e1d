"""Following every replica's chains in the shared copy, in time order.

- A place is a line's number in its chain. Those are committed in order, so a late commit is never skipped.
- A record waits until every replica has shared what it wrote before it. Otherwise an agent could be seen
  to quote a message that has not arrived yet. None waits for long: order is worth less than an alert.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from gateway.log import LogUnavailable, Record
from gateway.log.encoding import parse, sha256
from gateway.log.follow import Place
from gateway.log.postgres import homes, reading
from gateway.log.postgres.database import Connection

_LOOK_BACK = 10_000  # lines of one chain
_LONGEST_WAIT = 10.0
_END_OF_TIME = "9"


class _New(NamedTuple):
    ts: str
    chain: str
    row: reading.Row
    record: Record | None


class SharedFollower:
    """As `Follower`. With no connection it has no news."""

    def __init__(self, db: Connection | None, places: dict[str, Place]) -> None:
        self.db = db
        self.places = places  # by chain id; an offset is a line's number
        self.keeps_order = True
        self.is_behind = False
        self.doubts_a_link = False
        self.lost: str | None = None

    def recent(self) -> Iterator[Record]:
        if (db := self.db) is None:
            return iter(())
        read = ((chain, self._place(chain).offset) for chain in reading.chains(db))
        return reading.in_time_order(
            [reading.records(db, chain._replace(lines=end), max(0, end - _LOOK_BACK)) for chain, end in read]
        )

    def news(self) -> Iterator[Record]:
        self.is_behind = False
        if (db := self.db) is None:
            return
        # Before the lines are read, so that they include all that it vouches for.
        marks = [home.complete_until or "" for home in homes.serving(db) if not home.is_silent]
        shared_until = min(marks if self.keeps_order else (), default=_END_OF_TIME)
        chains = reading.chains(db)
        for gone in self.places.keys() - {str(chain.id) for chain in chains}:
            self.lost = f"the database no longer holds {self.places.pop(gone).segment}, which was read"
        batches = [self._after(db, chain) for chain in chains]
        # A chain that has more to give may go on with records older than another's.
        full = (max(each.ts for each in batch) for batch in batches if len(batch) == reading.BATCH)
        read_until = min(full, default=_END_OF_TIME)

        def is_due(new: _New) -> bool:
            return new.ts <= read_until and (new.ts <= shared_until or new.row.age > _LONGEST_WAIT)

        due = [list(takewhile(is_due, batch)) for batch in batches]
        self.is_behind = any(len(batch) == reading.BATCH for batch in due)
        if sum(map(len, due)) < sum(map(len, batches)):
            homes.hurry(db)
        for new in heapq.merge(*due, key=attrgetter("ts")):
            record = new.record and self._expanded(db, new.record)
            before = self.places.get(new.chain, Place())
            self.doubts_a_link |= record is None or record["prev"] != before.hash
            self.places[new.chain] = Place(new.row.segment, new.row.number, sha256(new.row.data), new.ts)
            if record:
                yield record

    def _place(self, chain: reading.Chain) -> Place:
        return self.places.get(str(chain.id), Place())

    def _after(self, db: Connection, chain: reading.Chain) -> list[_New]:
        place, news = self._place(chain), []
        if chain.lines < place.offset:
            self.lost = f"the database no longer holds line {place.offset} of {chain.name}, which was read"
            self.places[str(chain.id)] = place._replace(offset=chain.lines)
        ts = place.ts
        for row in reading.batch(db, chain.id, place.offset) if chain.lines > place.offset else ():
            record = parse(row.data)
            ts = min(record["ts"], _END_OF_TIME) if record else ts
            news.append(_New(ts, str(chain.id), row, record))
        return news

    def _expanded(self, db: Connection, record: Record) -> Record:
        with suppress(LogUnavailable):
            return reading.expand(db, record)
        self.doubts_a_link = True
        return record
