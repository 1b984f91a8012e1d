"""How far the shared index is behind: in this home's files, and in the copy of every home's."""

from gateway.diagnosis.provenance.history.postgres import tables
from gateway.log.postgres.database import SharedLog, value


def shared_so_far(log: SharedLog) -> tuple[dict[str, tuple[str, int]], float]:
    """Where the copy of each of this home's chains ends, and how long a line of it has gone unindexed."""
    with log.connection() as db:
        rows = db.execute("SELECT name, segment, start FROM log_chains WHERE key = %s", (log.key,))
        places = {chain: (segment, start) for chain, segment, start in rows}
        indexed = "(SELECT lines FROM index_positions WHERE chain = id)" if tables.is_current(db) else "NULL"
        waited = value(
            db,
            f"""SELECT extract(epoch FROM now() - min(shared_at))::float8 FROM log_chains
                JOIN log_lines ON chain = id AND number = coalesce({indexed}, 0) + 1""",
        )
    return places, waited or 0
