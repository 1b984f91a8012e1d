"""Following the log into an index, for either database.

A batch and the places where it ends are one transaction, so a crash repeats nothing and skips nothing.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from gateway.diagnosis.provenance.index.projection import Projection
from gateway.diagnosis.provenance.index.store import CANNOT_CHANGE, MINUTE, Progress, Store
from gateway.harnesses.events import log_time
from gateway.log import Record
from gateway.log.follow import FileSource, Place, PlaceLost, Source, steps_after

_CHARACTERS_PER_RECORD = 2000  # A batch ends early if its records are larger than this on average.
_COUNTED_AT_ONCE = 1000
_LONGEST_KEY = 500  # No door writes a longer one, and PostgreSQL's B-trees might refuse it.


def index_batch(store: Store, source: Source, limit: int | None = None) -> Progress:
    """Add up to `limit` of the records that the store lacks. Raises PlaceLost before it has added any.

    They are read in time order, because a result's row depends on its call, which may be in another chain.
    """
    projection = Projection(store)
    moved, count, oldest, has_more = dict[str, Place](), 0, None, False
    for chain, place, record, is_whole, archived in steps_after(source, store.places()):
        if limit is not None and (count >= limit or projection.characters >= limit * _CHARACTERS_PER_RECORD):
            has_more = True
            break
        if archived:
            if store.fact("kept", place.segment) is None:
                projection.count({}, "archived", archived)
        elif record is None or _has_a_long_key(record):
            projection.count({}, "unread")
        else:
            if not is_whole:
                projection.count(record, "unread")
            projection.add(record)
        moved[chain], count, oldest = place, count + 1, oldest or place.ts
    if moved:
        projection.flush()
        store.save_places(moved)
    if len(store.prefixes) == 1:  # A query's tail is not worth counting.
        _count_by_minute(store, *store.prefixes)
    return Progress(count, oldest, has_more)


def _has_a_long_key(record: Record) -> bool:
    longest = max(len(record["ts"]), len(str(record.get("agent"))), len(str(record.get("role"))))
    return longest > _LONGEST_KEY


def _count_by_minute(store: Store, prefix: str) -> None:
    """Count the new texts once there are many, so that a minute has few rows."""
    ((done,),) = store.execute(f"SELECT coalesce(max(last_id), 0) FROM {prefix}minutes")
    ((last_id,),) = store.execute(f"SELECT coalesce(max(id), 0) FROM {prefix}texts")
    if last_id - done >= _COUNTED_AT_ONCE:
        counts = f"""SELECT agent, substr(time, 1, {MINUTE}), origin, count(*), {last_id} FROM {prefix}texts
                     WHERE id > {done} AND {CANNOT_CHANGE} GROUP BY 1, 2, 3"""
        store.add("minutes", list(store.execute(counts)))


def waiting_time(log: Path, places: Mapping[str, Place]) -> float:
    """Return the age in seconds of the oldest record after these places, or 0. It reads one line a chain."""
    times = (step.place.ts for step in steps_after(FileSource(log), places) if step.record)
    try:
        return age(next(times, None))
    except PlaceLost:
        return waiting_time(log, {})


def age(time: str | None) -> float:
    written = log_time(time)
    return max(0.0, (datetime.now(UTC) - datetime.fromisoformat(written)).total_seconds()) if written else 0.0
