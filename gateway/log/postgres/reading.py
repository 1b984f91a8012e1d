"""Reading the copy. Like the readers of files, these pass over torn lines and check no link."""

import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from gateway.log import blobs
from gateway.log.archives import Seal
from gateway.log.encoding import Record, parse, sha256
from gateway.log.postgres.database import Connection, SharedLog, value
from gateway.log.reading import Period
from gateway.log.segments import LogUnavailable

BATCH = 1000


class Chain(NamedTuple):
    id: int
    key: str
    replica: str
    name: str
    lines: int
    head: str | None
    segment: str  # the one that is being shared


class Row(NamedTuple):
    number: int
    segment: str
    data: bytes
    age: float  # seconds since it was shared


def chains(db: Connection) -> list[Chain]:
    rows = db.execute(
        """SELECT id, key, replica, name, lines, head, segment FROM log_chains JOIN log_homes USING (key)
           ORDER BY replica, name, id"""
    )
    return [Chain(*row) for row in rows]


def seals(db: Connection, chain: Chain) -> list[Seal]:
    """Those of the segments that were archived before all of their lines were shared."""
    rows = db.execute("SELECT seal FROM log_seals WHERE chain = %s ORDER BY segment", [chain.id])
    return [Seal(**seal) for (seal,) in rows]


def unshared(db: Connection) -> int:
    """How many segments only their seals stand for."""
    return int(value(db, "SELECT count(*) FROM log_seals"))


def batch(db: Connection, chain: int, after: int, limit: int = BATCH) -> list[Row]:
    rows = db.execute(
        """SELECT number, segment, data, extract(epoch FROM clock_timestamp() - shared_at)::float8
           FROM log_lines WHERE chain = %s AND number > %s ORDER BY number LIMIT %s""",
        (chain, after, limit),
    )
    return [Row(*row) for row in rows]


def rows(db: Connection, chain: Chain, after: int = 0) -> Iterator[Row]:
    """As far as the chain reached when it was listed."""
    while after < chain.lines and (some := batch(db, chain.id, after, min(BATCH, chain.lines - after))):
        yield from some
        after = some[-1].number


def records(db: Connection, chain: Chain, after: int = 0) -> Iterator[Record]:
    return (record for row in rows(db, chain, after) if (record := parse(row.data)))


def in_time_order(chains: list[Iterator[Record]]) -> Iterator[Record]:
    return heapq.merge(*chains, key=itemgetter("ts"))


def of_other_homes(log: SharedLog, since: str | None, until: str | None) -> Period:
    """A record whose large fields cannot be put back keeps its references to them."""
    with log.connection() as db:
        theirs = [chain for chain in chains(db) if chain.key != log.key]
        unseen = [seal for chain in theirs for seal in seals(db, chain)]

    def within(first: str, last: str) -> bool:
        return (not since or last >= since) and (not until or first < until)

    def read() -> Iterator[Record]:
        with log.connection() as db:
            for record in in_time_order([records(db, chain) for chain in theirs]):
                if within(record["ts"], record["ts"]):
                    with suppress(LogUnavailable):
                        record = expand(db, record)
                    yield record

    return Period(read(), [seal for seal in unseen if within(seal.since, seal.until)])


def large_fields(db: Connection, record: Record) -> dict[str, bytes]:
    """Raises LogUnavailable if one is missing or changed."""
    found = {}
    for field, path in blobs.paths(Path(), record).items():
        found[field] = value(db, "SELECT data FROM log_blobs WHERE sha256 = %s", path.stem)
        if found[field] is None or sha256(found[field]) != path.stem:
            raise LogUnavailable(f"{path} {'is missing' if found[field] is None else 'was changed'}")
    return found


def expand(db: Connection, record: Record) -> Record:
    """The record with its large fields put back. Raises LogUnavailable if one is missing or changed."""
    if "blobs" not in record:
        return record
    large = {field: json.loads(data) for field, data in large_fields(db, record).items()}
    return {field: each for field, each in record.items() if field != "blobs"} | large
