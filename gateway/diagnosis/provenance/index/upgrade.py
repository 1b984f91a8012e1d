"""What a rebuild could not read from the log: the texts that only release 0.1's index still has.

An operator may have moved archives away since that index was built. All else is indexed afresh.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from gateway.base.home import Home
from gateway.diagnosis.provenance.index.projection import Projection
from gateway.diagnosis.provenance.index.store import BATCH, Store, TextRow
from gateway.log import archives
from gateway.log.folder import LogFolder

_RELEASED_VERSION = 5
_TEXTS = """SELECT json_extract(place, '$.chain'), json_extract(place, '$.seq'), 0, agent, origin, t.time,
                   hold, name, session, subagent, role, tool, NULL, NULL, NULL, place, folded, text
            FROM texts t JOIN details d ON d.id = t.id ORDER BY t.id"""
# These pass, and the old index must not be replaced before they have.
_PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


def keep_absent_archives(home: Home, store: Store) -> None:
    """Add those texts to an empty store, with the fact `kept` for each segment that is then whole in it."""
    try:
        with closing(sqlite3.connect(f"{home.index.absolute().as_uri()}?mode=ro", uri=True)) as old:
            if old.execute("PRAGMA user_version").fetchone()[0] == _RELEASED_VERSION:
                _keep(old, list(_absent(home)), store)
    except sqlite3.DatabaseError as error:  # What a damaged index lacks is reported as not searched.
        if error.sqlite_errorcode & 0xFF in _PASSING:
            raise


def _absent(home: Home) -> Iterator[archives.Seal]:
    if not home.log.is_dir():
        return iter(())
    log = LogFolder(home.log)
    segments = (segment for chain in log.chains() for segment in log.segments(chain))
    return filter(None, (segment.seal() for segment in segments if not segment.file()))


def _keep(old: sqlite3.Connection, absent: list[archives.Seal], store: Store) -> None:
    if not absent:
        return
    projection, kept = Projection(store), set[archives.Seal]()
    for chain, seq, *row in old.execute(_TEXTS):
        holding = (each for each in absent if each.chain == chain and each.first <= seq <= each.last)
        if seal := next(holding, None):
            projection.add_text(TextRow(*row))
            kept.add(seal)
    projection.flush()
    # Without these a brief would count as evidence, and an ingest would add those texts a second time.
    for table in ("facts", "reports"):
        rows = old.execute(f"SELECT * FROM {table}")
        while batch := rows.fetchmany(BATCH):
            store.add(table, batch)
    places = {chain: (segment, last) for chain, segment, _, last in old.execute("SELECT * FROM positions")}
    for seal in kept:
        segment, last_hash = places[seal.chain]
        if segment > seal.segment or last_hash == seal.hash:
            store.add("facts", [("kept", seal.segment, "")])
