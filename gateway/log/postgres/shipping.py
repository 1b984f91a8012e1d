"""Sending this home's new lines to the copy.

If the files no longer hold the last line that was sent, the copy keeps what it has, as evidence. The fault
is reported, and shipping goes on with what was written later, so that tampering cannot blind the watchdog.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from gateway.base import files
from gateway.log import blobs
from gateway.log.archives import Seal
from gateway.log.encoding import Record, now, parse, sha256
from gateway.log.folder import LogFolder, Segment
from gateway.log.follow import Place, PlaceLost, lines_after
from gateway.log.heads import known_chains, read_head
from gateway.log.postgres.database import Connection, SharedLog, value
from gateway.log.segments import Line, LogUnavailable

_LINES = 2000  # of one chain, in one transaction
_BYTES = 8 * 2**20


class Shipment(NamedTuple):
    lines: int
    complete: bool  # All that was written before it began has been sent.


@dataclass
class _Batch:
    place: Place  # where it ends
    lines: list[Line] = field(default_factory=list)
    large: dict[str, bytes] = field(default_factory=dict)  # the blobs that the lines name, by their hashes
    seals: list[Seal] = field(default_factory=list)  # Each stands for lines whose archive cannot be read.
    complete: bool = False


def ship(log: SharedLog, db: Connection, *, for_a_gateway: bool = False) -> Shipment:
    """Send one batch of each chain. The lock on the home's row makes the home's processes take turns.

    Only a shipment `for_a_gateway` is a sign of life, since a command may run on a dead replica's home.
    """
    if log.key is None or not log.folder.is_dir():
        return Shipment(0, complete=True)
    with db.transaction():
        db.execute(
            """INSERT INTO log_homes (key, replica, seen_at) VALUES (%s, %s, now())
               ON CONFLICT (key) DO UPDATE
               SET seen_at = CASE WHEN %s THEN clock_timestamp() ELSE log_homes.seen_at END""",
            (log.key, log.key[:8], for_a_gateway),  # The key stands in until `serve` names the replica.
        )
        began = now()
        shipped = [_ship_chain(log, db, name) for name in sorted(known_chains(log.folder))]
        total = Shipment(sum(each.lines for each in shipped), all(each.complete for each in shipped))
        if total.complete:
            db.execute(
                "UPDATE log_homes SET complete_at = now(), complete_until = %s WHERE key = %s",
                (began, log.key),
            )
        if not total.lines:
            db.execute("SET LOCAL synchronous_commit = off")
    return total


def ship_all(log: SharedLog, db: Connection) -> int:
    lines, complete = ship(log, db)
    while not complete:
        more, complete = ship(log, db)
        lines += more
    return lines


def _ship_chain(log: SharedLog, db: Connection, name: str) -> Shipment:
    head = read_head(log.folder, name)  # It is read first, so that it is never ahead of the lines.
    folder = LogFolder(log.folder)
    columns = "id, lines, head, segment, start, hash, ts"
    found = db.execute(f"SELECT {columns} FROM log_chains WHERE key = %s AND name = %s", (log.key, name))
    chain, count, old_head, *saved = found.fetchone() or next(
        db.execute(f"INSERT INTO log_chains (key, name) VALUES (%s, %s) RETURNING {columns}", (log.key, name))
    )
    place = Place(*saved)
    try:
        batch = _batch_after(folder, name, place)
    except PlaceLost:
        fault = f"{place.segment} no longer holds the line that was shared from byte {place.offset}"
        db.execute("UPDATE log_homes SET fault = %s WHERE key = %s", (fault, log.key))
        batch = _batch_after(folder, name, _last_before(folder.segments(name), place.ts))

    for seal in batch.seals:
        db.execute(
            "INSERT INTO log_seals VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            (chain, seal.segment, seal.as_bytes().decode()),
        )
    if batch.lines:
        _send(db, chain, count, batch.lines, batch.large)
    new_head = json.dumps(head) if head and batch.complete else old_head
    if batch.lines or new_head != old_head or batch.place != place:
        db.execute(
            "UPDATE log_chains SET (lines, head, segment, start, hash, ts) = (%s, %s, %s, %s, %s, %s) "
            "WHERE id = %s",
            (count + len(batch.lines), new_head, *batch.place, chain),
        )
    return Shipment(len(batch.lines), batch.complete)


def _last_before(segments: list[Segment], ts: str) -> Place:
    for segment in reversed(segments):
        try:
            for line in segment.lines_backward():
                if line.ended and (record := parse(line.data)) and record["ts"] <= ts:
                    return Place(segment.name, line.offset, sha256(line.data), ts)
        except LogUnavailable:
            continue
    return Place(ts=ts)


def _batch_after(folder: LogFolder, chain: str, place: Place) -> _Batch:
    """Raises PlaceLost if the files no longer hold the place."""
    batch, size, latest = _Batch(place), 0, place.ts
    for segment, found in lines_after(folder.segments(chain, place.segment), place):
        if isinstance(found, Seal):
            batch.seals.append(found)
            batch.place = Place(found.segment, 0, found.hash, latest)
            continue
        if len(batch.lines) == _LINES or size >= _BYTES:
            return batch
        batch.lines.append(found)
        size += len(found.data)
        if record := parse(found.data):
            latest = max(latest, record["ts"])
            for digest, data in _blobs(segment, record):
                batch.large[digest] = data
                size += len(data)
        batch.place = Place(segment.name, found.offset, sha256(found.data), latest)
    batch.complete = True
    return batch


def _blobs(segment: Segment, record: Record) -> Iterator[tuple[str, bytes]]:
    """A blob that is missing or changed is left out of the copy, and verification then names it."""
    with suppress(LogUnavailable):
        for name in blobs.names(record).values():
            data = segment.blob(name)  # An error of the disk is raised, so that the blob is tried again.
            if data is not None and sha256(data) == blobs.digest_of(name):
                yield blobs.digest_of(name), data


def _send(db: Connection, chain: int, count: int, lines: list[Line], large: dict[str, bytes]) -> None:
    # The writer may not have synced them yet, and a power cut must not leave the copy ahead of the files.
    for path, _ in groupby(line.path for line in lines):
        with suppress(FileNotFoundError), path.open("rb") as file:  # An archive is synced already.
            files.sync(file.fileno(), data_only=True)
    for digest in sorted(large):  # Without one order, two homes with the same blobs could deadlock.
        if not value(db, "SELECT 1 FROM log_blobs WHERE sha256 = %s", digest):
            db.execute(
                "INSERT INTO log_blobs VALUES (%s, %s) ON CONFLICT DO NOTHING", (digest, large[digest])
            )
    with db.cursor().copy("COPY log_lines (chain, number, segment, data) FROM STDIN") as copy:
        for number, line in enumerate(lines, count + 1):
            copy.write_row((chain, number, line.path.name, line.data))
