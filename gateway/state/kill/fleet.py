"""One kill order for all replicas, shared through a table. Calls obey each replica's own latch.

- A kill is latched where it is asked, database or not, and stays `unspread` there until the database has it.
- It is spread once, on top of whatever the others have ordered meanwhile. So a resume lifts only the kills
  that the database had, and no clock decides which came first.
- If the database has lost orders, as after a restore, the kills that a replica still holds are spread again.
- An epoch is the time in milliseconds, followed by three digits that are this replica's alone. Replicas that
  cannot reach each other never give out the same one, and an older resume does not look newer to a warden.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel

from gateway.base.latch import ALL, Order, Stage
from gateway.base.warden_wire import Step
from gateway.state.database import Database
from gateway.state.membership import Membership
from gateway.state.replicas import MOST_REPLICAS
from gateway.state.tables import now

_TOPIC = "kill"
_HISTORY = 1000
_LATCH_WITHIN = 0.8  # An answer waits this many seconds for the other replicas.


class SharedOrder(SQLModel, table=True):
    __tablename__ = "kill_order"

    id: str = Field(default="only", primary_key=True)
    terms: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    history: list[int] = Field(default_factory=list, sa_type=JSON)  # The latest epochs that were merged in.


def read(database: Database) -> SharedOrder:
    with database.reading() as session:
        return _only(session)


@contextmanager
def _changing(database: Database) -> Iterator[SharedOrder]:
    """It waits for no other kind of writer, so one replica's stuck disk cannot hold up a kill."""
    with database.writing(apart=True) as session:
        session.add(row := _only(session))
        yield row
        database.news.tell(session, _TOPIC)


def _only(session: Session) -> SharedOrder:
    return session.get(SharedOrder, "only") or SharedOrder()


@dataclass(frozen=True)
class Replica:
    name: str
    answering: bool
    latched: bool  # it has the current order in force
    last_heard: datetime
    policy: str | None  # the hash of the one in force there


class Fleet:
    def __init__(self, database: Database, membership: Membership) -> None:
        self._database = database
        self._membership = membership
        self._counting = threading.Lock()
        self._tick = 0

    def follow(self, order: Callable[[], Order], catch_up: Callable[[], object]) -> None:
        self._database.news.subscribe(_TOPIC, lambda _: catch_up())
        self._membership.facts["epoch"] = lambda: order().epoch
        self._membership.after_beat.append(lambda: order().unspread and catch_up())

    def is_in_touch(self) -> bool:
        return self._membership.holds_lease()

    def epoch_after(self, *epochs: int) -> int:
        """No epoch comes twice, since a kill with that of a resume under way would count as spread."""
        with self._counting:
            self._tick = max(self._tick + 1, max(epochs) // MOST_REPLICAS + 1, int(now().timestamp() * 1000))
            return self._tick * MOST_REPLICAS + self._membership.number

    def killing(self, order: Order, stage: int, agent: str | None) -> Order:
        """Return the order with a kill added that is yet to be spread. It does no I/O."""
        epoch, whom = self.epoch_after(order.epoch), agent or ALL
        highest = max(stage, order.unspread.get(whom, [stage])[0])
        unspread = {**order.unspread, whom: [highest, epoch]}
        return replace(order.killing(stage, agent, epoch), unspread=unspread)

    def exchange(self, local: Order) -> Order:
        """Give the database what only `local` has, and return the shared order. It may be repeated."""
        row = read(self._database)
        if _is_known(local, row):
            return _order_in(row)
        with _changing(self._database) as row:
            if not _is_known(local, row):
                _store(row, self._merged(local, row), local.epoch, *(at for _, at in local.unspread.values()))
        return _order_in(row)

    def resume(self, before: Order, after: Order) -> bool:
        """Store `after`, or return False if the shared order is no longer `before`."""
        with _changing(self._database) as row:
            if unchanged := _order_in(row).epoch == before.epoch:
                _store(row, after)
        return unchanged

    def wait_for_all(self, order: Order) -> None:
        self._membership.wait_until(lambda peer: peer.facts.get("epoch", 0) >= order.epoch, _LATCH_WITHIN)

    def roll_call(self, order: Order) -> list[Replica]:
        """Without the database, this replica can speak only for itself."""
        own, in_touch = self._membership.name, self.is_in_touch()
        return [
            Replica(
                peer.name,
                answering=peer.name == own or (in_touch and peer.answering),
                latched=peer.name == own or peer.facts.get("epoch", -1) >= order.epoch,
                last_heard=peer.last_heard,
                policy=peer.facts.get("policy"),
            )
            for peer in self._membership.peers
        ]

    def step(self, order: Order) -> Step:
        """Say which replicas have the order in force."""
        if not self.is_in_touch():
            return Step("replicas", "failed", "This replica has lost the database, and the others with it.")
        roll = self.roll_call(order)
        if behind := [each.name for each in roll if each.answering and not each.latched]:
            return Step("replicas", "running", f"Yet to latch: {', '.join(behind)}.")
        detail = f"Latched: {', '.join(each.name for each in roll if each.latched)}."
        if silent := [each.name for each in roll if not each.latched]:
            detail += f" Silent, and so refusing every call: {', '.join(silent)}."
        return Step("replicas", "verified", detail)

    def _merged(self, local: Order, row: SharedOrder) -> Order:
        order = _order_in(row)
        if local.base == order.epoch:
            return local
        if local.base in (0, *row.history):
            missing = {
                whom: stage for whom, (stage, epoch) in local.unspread.items() if epoch not in row.history
            }
        else:
            missing = {ALL: local.stage, **local.agents}
        epoch = self.epoch_after(order.epoch, local.epoch)
        for whom, stage in missing.items():
            if stage:
                order = order.killing(stage, None if whom == ALL else whom, epoch)
        return replace(order, epoch=epoch)


def halt_all(database: Database, local: Order) -> Order:
    """Halt while no replica runs, so that whichever starts first starts halted, whatever its latch says."""
    with _changing(database) as row:
        shared = _order_in(row)
        epoch = max(shared.epoch + 1, local.epoch + 1, int(now().timestamp() * 1000) * MOST_REPLICAS)
        order = replace(shared, agents={**local.agents, **shared.agents}).killing(Stage.HALT, None, epoch)
        _store(row, order)
    return _order_in(row)


def _is_known(local: Order, row: SharedOrder) -> bool:
    """Whether the database has this order. An epoch from before the home joined may be another home's."""
    return local.epoch == 0 or (local.base is not None and local.epoch in row.history)


def _order_in(row: SharedOrder) -> Order:
    return Order(**row.terms, base=row.terms.get("epoch", 0))


def _store(row: SharedOrder, order: Order, *taken_in: int) -> None:
    row.terms = {name: value for name, value in asdict(order).items() if name not in ("base", "unspread")}
    row.history = list(dict.fromkeys([*row.history, *taken_in, order.epoch]))[-_HISTORY:]
