"""How far the index is behind the log. It reads one line of each chain, however far that is."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from gateway.base.home import Home
from gateway.diagnosis.provenance.history import store
from gateway.log.encoding import parse
from gateway.log.segments import lines_forward, list_chains

if TYPE_CHECKING:
    from gateway.log.postgres.database import SharedLog


def lag(home: Home, shared: "SharedLog | None" = None) -> float:
    """The age in seconds of the oldest record that the index lacks, or 0."""
    if shared:
        from gateway.diagnosis.provenance.history.postgres.lag import shared_so_far

        places, waited = shared_so_far(shared)
    else:
        places, waited = _places(home), 0
    now, times = datetime.now(UTC), map(datetime.fromisoformat, _next_times(home, places))
    return max([waited, *((now - time).total_seconds() for time in times)])


def _next_times(home: Home, places: dict[str, tuple[str, int]]) -> Iterator[str]:
    for chain, segments in list_chains(home.log).items():
        segment, offset = places.get(chain, ("", 0))
        ahead = [path for path in segments if path.name >= segment]
        resumes = bool(ahead) and ahead[0].name == segment
        lines = lines_forward(ahead, offset if resumes else 0)
        if resumes:
            next(lines, None)  # the last line that it has
        if record := next(filter(None, (parse(line.data) for line in lines)), None):
            yield record["ts"]


def _places(home: Home) -> dict[str, tuple[str, int]]:
    with suppress(sqlite3.DatabaseError), store.opened(home.index) as db:
        rows = db.execute("SELECT chain, segment, offset FROM main.positions")
        return {chain: (segment, offset) for chain, segment, offset in rows}
    return {}
