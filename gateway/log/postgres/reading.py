"""Reading the copy. Like the readers of files, these functions pass over torn lines and check no link."""

import heapq
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from gateway.log import blobs
from gateway.log.archives import Seal
from gateway.log.encoding import Record, parse, sha256
from gateway.log.follow import Place, PlaceLost, Step
from gateway.log.postgres import homes
from gateway.log.postgres.database import Connection, SharedLog, value
from gateway.log.reading import Period
from gateway.log.segments import LogUnavailable

_BATCH = 1000  # lines
_LOOK_BACK = 10_000  # lines of one chain
_LONGEST_WAIT = 10.0  # seconds
_AGE = "extract(epoch FROM clock_timestamp() - shared_at)::float8"


class Chain(NamedTuple):
    id: int
    key: str
    replica: str
    name: str
    lines: int
    head: str | None
    segment: str  # With `start` and `hash`, this says where in the home's files the last shared line is.
    start: int
    hash: str


class Row(NamedTuple):
    number: int
    segment: str
    data: bytes
    age: float  # seconds since it was shared


def chains(db: Connection) -> list[Chain]:
    rows = db.execute(
        """SELECT id, key, replica, name, lines, head, segment, start, hash
           FROM log_chains JOIN log_homes USING (key) ORDER BY replica, name, id"""
    )
    return [Chain(*row) for row in rows]


def seals(db: Connection, chain: Chain) -> list[Seal]:
    """Return the seals of the segments that were archived before all of their lines were shared."""
    rows = db.execute("SELECT seal FROM log_seals WHERE chain = %s ORDER BY segment", [chain.id])
    return [Seal(**seal) for (seal,) in rows]


def age_of(db: Connection, chain: Chain, number: int) -> float:
    """Return the seconds since a line was shared, or 0 if there is no such line."""
    query = f"SELECT {_AGE} FROM log_lines WHERE chain = %s AND number = %s"
    return value(db, query, chain.id, number) or 0.0


def rows(db: Connection, chain: Chain, after: int = 0) -> Iterator[Row]:
    """Yield the lines after this number, as far as the chain reached when it was listed."""
    query = f"""SELECT number, segment, data, {_AGE} FROM log_lines
                WHERE chain = %s AND number > %s ORDER BY number LIMIT %s"""
    while (left := chain.lines - after) > 0 and (
        batch := db.execute(query, (chain.id, after, min(_BATCH, left))).fetchall()
    ):
        yield from map(Row._make, batch)
        after = batch[-1][0]


def _records(db: Connection, chain: Chain, after: int = 0) -> Iterator[Record]:
    return (record for row in rows(db, chain, after) if (record := parse(row.data)))


def in_time_order(chains: list[Iterator[Record]]) -> Iterator[Record]:
    return heapq.merge(*chains, key=itemgetter("ts"))


def of_other_homes(log: SharedLog, since: str | None, until: str | None) -> Period:
    """Read the other homes' records. One whose large fields cannot be put back keeps its references."""
    with log.connection() as db:
        theirs = [chain for chain in chains(db) if chain.key != log.key]
        unseen = [seal for chain in theirs for seal in seals(db, chain)]

    def within(first: str, last: str) -> bool:
        return (not since or last >= since) and (not until or first < until)

    def read() -> Iterator[Record]:
        with log.connection() as db:
            for record in in_time_order([_records(db, chain) for chain in theirs]):
                if within(record["ts"], record["ts"]):
                    with suppress(LogUnavailable):
                        record = _expand(db, record)
                    yield record

    return Period(read(), [seal for seal in unseen if within(seal.since, seal.until)])


def blob(db: Connection, name: str) -> bytes | None:
    """The copy as a `blobs.Store`."""
    data: bytes | None = value(db, "SELECT data FROM log_blobs WHERE sha256 = %s", blobs.digest_of(name))
    return data


def _expand(db: Connection, record: Record) -> Record:
    return blobs.expand(partial(blob, db), record)


class CopySource:
    """The copy as a `follow.Source`, as far as its chains reach when this is made. A chain's name is its id.

    With `in_order`, a record waits until every replica has shared what it wrote before it. Otherwise an agent
    could be seen to quote a message that has not arrived yet. No record waits for long, because order is
    worth less than an alert.
    """

    def __init__(self, db: Connection, *, in_order: bool = False) -> None:
        self._db = db
        # The replicas' marks are read before the chains, so that the chains hold all that a mark vouches for.
        serving = homes.serving(db) if in_order else []
        marks = (home.complete_until or "" for home in serving if not home.is_silent)
        self._shared_until = min(marks, default=None)
        self._chains = {str(chain.id): chain for chain in chains(db)}

    def chains(self) -> Collection[str]:
        return self._chains.keys()

    def after(self, chain: str, place: Place) -> Iterator[Step]:
        if (shared := self._chains.get(chain)) is None:
            if place == Place():
                return
            raise PlaceLost(f"the database no longer holds {place.segment}, which was read")
        if shared.lines < place.offset:
            raise PlaceLost(
                f"the database no longer holds line {place.offset} of {shared.name}, which was read"
            )
        for row in rows(self._db, shared, place.offset):
            record, is_whole = parse(row.data), False
            place = Place(row.segment, row.number, sha256(row.data), record["ts"] if record else place.ts)
            if self._shared_until is not None and place.ts > self._shared_until and row.age <= _LONGEST_WAIT:
                homes.hurry(self._db)
                return
            if record:
                with suppress(LogUnavailable):
                    record, is_whole = _expand(self._db, record), True
            yield Step(chain, place, record, is_whole)
        if place.offset < shared.lines:  # Its last lines were deleted, and no reader may wait for them.
            yield Step(chain, place._replace(offset=shared.lines))

    def before(self, chain: str, place: Place) -> Iterator[Record]:
        if shared := self._chains.get(chain):
            yield from _records(
                self._db, shared._replace(lines=place.offset), max(0, place.offset - _LOOK_BACK)
            )
