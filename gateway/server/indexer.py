"""The gateway's side of the indexer: it keeps one running, and a replica says that it serves."""

import logging
from contextlib import ExitStack
from functools import partial

from gateway.server.children import Child
from gateway.server.parts import Parts
from gateway.state.home.whole_log import shared_log

logger = logging.getLogger(__name__)

_DELAY = 3  # seconds; until it runs, a search reads from the log what the index lacks
_REPLACED = (
    "A new home has taken the name `{}` from one that was not shut down. That one's last records, "
    "and any kill that it could not spread, may be only in its own files."
)


def indexer(parts: Parts, after_the_log: ExitStack) -> Child:
    """`after_the_log` must unwind once the log is closed, so that its last records are shared too."""
    root, replica = str(parts.home.root), parts.settings.replica
    child = partial(Child, "indexer", on_frozen=partial(parts.alerts.report, "indexer_frozen"))
    if not parts.settings.database or (log := shared_log(parts.home)) is None:
        return child("gateway.diagnosis.provenance.history", [root], delay=_DELAY, niceness=10)
    from gateway.log.postgres import homes, shipping

    def leave() -> None:
        try:
            with log.connection() as db:
                shipping.ship_all(log, db)
                homes.set_serving(log, db, replica, is_serving=False)
        except OSError as error:
            logger.warning("The last records will be shared at the next start, since %s", error)

    with log.connection() as db:
        if homes.take_over(log, db, replica):
            parts.alerts.report("replica_replaced", _REPLACED.format(replica))
    after_the_log.callback(leave)
    # Other replicas wait for it, so it starts at once and is not niced.
    return child("gateway.server.shared_indexer", [root, replica])
