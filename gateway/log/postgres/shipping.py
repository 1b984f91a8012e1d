"""Sending this home's new lines to the copy.

If the files no longer hold the last line that was sent, the copy keeps what it has, as evidence. The fault
is reported, and shipping goes on with what was written later, so that tampering cannot blind the watchdog.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from gateway.base import files
from gateway.log import archives, blobs
from gateway.log.encoding import Record, now, parse, sha256
from gateway.log.follow import Place
from gateway.log.heads import known_chains, read_head
from gateway.log.postgres.database import Connection, SharedLog, value
from gateway.log.segments import Line, LogUnavailable, lines_after, lines_backward, list_chains

_LINES = 2000  # of one chain, in one transaction
_BYTES = 8 * 2**20


class Shipment(NamedTuple):
    lines: int
    complete: bool  # All that was written before it began has been sent.


def ship(log: SharedLog, db: Connection, *, for_a_gateway: bool = False) -> Shipment:
    """Send one batch of each chain. The lock on the home's row makes the home's processes take turns.

    Only a shipment `for_a_gateway` is a sign of life, since a command may run on a dead replica's home.
    """
    if log.key is None or not log.folder.is_dir():
        return Shipment(0, complete=True)
    with files.locked(log.folder, shared=True), db.transaction():  # No segment is archived meanwhile.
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
    segments = list_chains(log.folder).get(name, [])
    columns = "id, lines, head, segment, start, hash, ts"
    found = db.execute(f"SELECT {columns} FROM log_chains WHERE key = %s AND name = %s", (log.key, name))
    chain, count, old_head, *saved = found.fetchone() or next(
        db.execute(f"INSERT INTO log_chains (key, name) VALUES (%s, %s) RETURNING {columns}", (log.key, name))
    )
    place = Place(*saved)
    if all(path.name != place.segment for path in segments) and (seals := _seals(log.folder, name, place)):
        place = _pass_over(db, chain, seals, place)
        news = _after([path for path in segments if path.name > place.segment], Place())
    else:
        news = _after(segments, place)
    if news is None:
        fault = f"{place.segment} no longer holds the line that was shared from byte {place.offset}"
        db.execute("UPDATE log_homes SET fault = %s WHERE key = %s", (fault, log.key))
        place = _last_before(segments, place.ts)
        news = _after(segments, place) or iter(())

    lines, large, latest, complete = _batch(log.folder, news)
    if lines:
        _send(db, chain, count, lines, large)
        place = _place_of(lines[-1], max(place.ts, latest))
    new_head = json.dumps(head) if head and complete else old_head
    if lines or new_head != old_head or place != Place(*saved):
        db.execute(
            "UPDATE log_chains SET (lines, head, segment, start, hash, ts) = (%s, %s, %s, %s, %s, %s) "
            "WHERE id = %s",
            (count + len(lines), new_head, *place, chain),
        )
    return Shipment(len(lines), complete)


def _seals(folder: Path, chain: str, place: Place) -> list[archives.Seal]:
    start = Path(place.segment).stem
    paths = (path for path in archives.list_seals(folder).get(chain, []) if path.stem >= start)
    return list(filter(None, map(archives.read_seal, paths)))


def _pass_over(db: Connection, chain: int, seals: list[archives.Seal], place: Place) -> Place:
    """A segment that was archived before all of it was shared is represented by its seal."""
    for seal in seals:
        if seal.hash != place.hash:
            db.execute(
                "INSERT INTO log_seals VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                (chain, seal.segment, seal.as_bytes().decode()),
            )
    return place._replace(segment=seals[-1].segment, offset=0, hash=seals[-1].hash)


def _after(segments: list[Path], place: Place) -> Iterator[Line] | None:
    """Return the lines after the place, or None if the files no longer hold it."""
    ahead = [path for path in segments if path.name >= place.segment]
    return lines_after(ahead, place.offset, place.hash if place.segment else "")


def _last_before(segments: list[Path], ts: str) -> Place:
    for line in lines_backward(segments):
        if line.ended and (record := parse(line.data)) and record["ts"] <= ts:
            return _place_of(line, ts)
    return Place(ts=ts)


def _place_of(line: Line, ts: str) -> Place:
    return Place(line.path.name, line.offset, sha256(line.data), ts)


def _batch(folder: Path, news: Iterator[Line]) -> tuple[list[Line], dict[str, bytes], str, bool]:
    """Return some lines, the blobs that they name, their latest time, and whether they are the last."""
    lines: list[Line] = []
    large: dict[str, bytes] = {}
    size, latest = 0, ""
    for line in news:
        if len(lines) == _LINES or size >= _BYTES:
            return lines, large, latest, False
        lines.append(line)
        size += len(line.data)
        if record := parse(line.data):
            latest = max(latest, record["ts"])
            for digest, data in _blobs(folder, record):
                large[digest] = data
                size += len(data)
    return lines, large, latest, True


def _blobs(folder: Path, record: Record) -> Iterator[tuple[str, bytes]]:
    """A blob that is missing or changed is left out of the copy, and verification then names it."""
    with suppress(LogUnavailable):
        for path in blobs.paths(folder, record).values():
            with suppress(FileNotFoundError):
                if sha256(data := path.read_bytes()) == path.stem:
                    yield path.stem, data


def _send(db: Connection, chain: int, count: int, lines: list[Line], large: dict[str, bytes]) -> None:
    # The writer may not have synced them yet, and a power cut must not leave the copy ahead of the files.
    for path, _ in groupby(line.path for line in lines):
        with path.open("rb") as file:
            files.sync(file.fileno(), data_only=True)
    for digest in sorted(large):  # Without one order, two homes with the same blobs could deadlock.
        if not value(db, "SELECT 1 FROM log_blobs WHERE sha256 = %s", digest):
            db.execute(
                "INSERT INTO log_blobs VALUES (%s, %s) ON CONFLICT DO NOTHING", (digest, large[digest])
            )
    with db.cursor().copy("COPY log_lines (chain, number, segment, data) FROM STDIN") as copy:
        for number, line in enumerate(lines, count + 1):
            copy.write_row((chain, number, line.path.name, line.data))
