import pytest

from tests.faults import invariants, rounds
from tests.faults.history import Call, Grant, History, Reply, Run, Stop
from tests.faults.scene import FAULTS, database_away, lost_database, older_database
from tests.faults.stores import Postgresql, Sqlite

SEND, LOOK = Call("ada", "http", True, "mark-1"), Call("ada", "api", False, "mark-2")
LOG = b"""\
{"kind": "call", "call": "a", "args": {"mark": "mark-1"}}
{"kind": "call", "call": "b", "args": {"mark": "mark-2"}}
{"kind": "approval", "call": "a", "event": "spent"}
{"kind": "result", "call": "a", "outcome": "comp"""


@pytest.mark.timeout(600)
def test_the_invariants_hold_through_one_round_of_each_fault(library, tmp_path):
    tally = rounds.play(tmp_path, library, seed=1, numbers=range(len(FAULTS)), engine=Sqlite)

    needed = ("guarded runs", "allowed runs", "kills", "restarts", "failed writes and syncs")
    needed += ("sent for the operator",)
    assert [each for each in needed if not tally[each]] == []


@pytest.mark.timeout(600)
def test_the_invariants_hold_through_the_faults_of_postgresql(library, tmp_path):
    numbers = [FAULTS.index(fault) for fault in (older_database, lost_database, database_away)]

    tally = rounds.play(tmp_path, library, seed=1, numbers=numbers, engine=Postgresql)

    assert tally["allowed runs"] and tally["alerts of older state"]


def ran(call, at, synced=None):
    return Run(call, at, at, len(LOG) if synced is None else synced)


def approved(at):
    return {"ap_1": Grant(SEND.mark, at, at + 1)}


def stopped(stage, *verified):
    return [Stop(None, stage, 10, 11, set(verified), resumed=20)]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (History(runs=[ran(SEND, 5), ran(LOOK, 15)], grants=approved(1), stops=stopped(2, "latch")), []),
        (History(runs=[ran(LOOK, 15)], stops=stopped(3), restarts=[12]), []),
        (History(runs=[ran(LOOK, 5, synced=70)]), ["ran unrecorded"]),
        (History(replies=[Reply(SEND, len(LOG))]), ["answered unrecorded"]),
        (History(runs=[ran(SEND, 5)], grants=approved(6)), ["ran unapproved"]),
        (History(runs=[ran(SEND, 5), ran(SEND, 6)], grants=approved(1)), ["ran unrecorded", "ran twice"]),
        (History(runs=[ran(LOOK, 15)], stops=stopped(3, "latch"), restarts=[12]), ["ran after a kill"]),
        (
            History(runs=[ran(SEND, 25)], grants=approved(1), stops=stopped(2, "latch")),
            ["ran on an approval from before a kill"],
        ),
    ],
)
def test_the_checks_tell_a_breach_from_what_is_allowed(history, expected):
    found = invariants.broken_promises(history, {0: LOG})

    assert {line.partition(":")[0] for line in found} == set(expected)
