"""Putting back the kills that the log has and the latch lacks, and halting when nothing can tell."""

import time
from contextlib import suppress
from dataclasses import replace

from gateway.base.latch import ALL, Latch, Order, Stage
from gateway.log import Log
from gateway.state.database import Database
from gateway.state.kill import fleet
from gateway.state.kill.fleet import halt_all
from gateway.state.reconcile.ledger import Ledger


def mend_latch(latch: Latch, ledger: Ledger, database: Database) -> str | None:
    """For the start only, since from then on calls obey memory. Returns the alert, if one is due.

    A crash can come between a kill's record and its latch. That kill is put back too, with no alert.
    """
    if latch.was_unreadable:  # The gateway is halted already.
        return None
    order = latch.order
    spread = fleet.read(database).history if database.is_shared else []
    lost = {
        whom: logged
        for whom, logged in ledger.standing_kills().items()
        if logged.epoch > order.epoch and logged.epoch not in spread
    }
    # A replica's latch may lag, as long as the database has its kills.
    is_older = ledger.saved_epoch > order.epoch and (bool(lost) or not database.is_shared)
    if not lost and not is_older:
        return None
    for whom, (stage, epoch) in sorted(lost.items(), key=lambda each: each[1].epoch):
        order = order.killing(stage, None if whom == ALL else whom, epoch)
    if database.is_shared:
        latch.order = replace(order, unspread={**order.unspread, **{who: [*it] for who, it in lost.items()}})
    else:
        latch.order = replace(order, epoch=ledger.last_epoch + 1)  # An epoch must never come twice.
    with suppress(OSError):  # The order is in force, and the next start would put it back again.
        latch.save()
    if not is_older:
        return None
    kills = [f"stage {it.stage} for {'all agents' if whom == ALL else whom}" for whom, it in lost.items()]
    done = f"Put back from the log: {', '.join(kills)}." if kills else "No kill that stands was lost."
    return f"The kill latch was older than the log. {done}"


def halt(latch: Latch, database: Database, log: Log, by: str) -> Order:
    """Halt every agent. Replicas take the order from the database, and a gateway that is alone must not run.

    Epochs may have been given out that nothing here knows of. The clock is beyond any count.
    """
    if database.is_shared:
        order = halt_all(database, latch.order)
    else:
        order = latch.order.killing(Stage.HALT, None, max(latch.order.epoch, int(time.time())) + 1)
        latch.order = order
        latch.save()
    log.post({"kind": "kill", "event": "kill", "stage": order.stage, "epoch": order.epoch, "by": by})
    return order
