"""Rounds of faults under load: `make faults ROUNDS=1000 SEED=1 JOBS=4`.

The seed and a round's number fix its calls, faults and kills, and after how many requests each comes. How the
threads interleave is up to the machine, so a breach may take a few runs to come again.
"""

import argparse
import itertools
import math
import multiprocessing
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from gateway.base.role import Role
from tests.faults import invariants, levers
from tests.faults.actors import DOORS, Agent
from tests.faults.history import Call
from tests.faults.scene import FAULTS, OF_THE_STATE, ONE_AT_A_TIME, Scene
from tests.faults.stores import Postgresql, Sqlite
from tests.rig import eventually

_ROUNDS_PER_HOME = 20  # each check reads the whole log, so it is kept short
_ENGINES = (Sqlite, Sqlite, Sqlite, Postgresql)  # homes take them in turn
_CALLS, _TRIES = 3, 2  # of each agent in a round; of each guarded call by each of its two threads
_MOMENTS = 16  # faults and kills begin within so many requests, and last for up to twice as many


class Breach(AssertionError):
    pass


class _Round:
    def __init__(self, scene, seed, number):
        self._scene, self._name = scene, f"{seed}/{number}"
        self._marks = (f"mark-{number}-{each}" for each in itertools.count())
        dice = self._dice("plan")
        self.faults = {FAULTS[number % len(FAULTS)]: self._span(dice)}
        if dice.random() < 0.3 and not {*self.faults, second := dice.choice(FAULTS)} <= {*ONE_AT_A_TIME}:
            self.faults.setdefault(second, self._span(dice))
        self._loses_state = not self.faults.keys().isdisjoint(OF_THE_STATE)
        self._spare = f"spare-{number}"  # the name of a tool that is pinned, and of a token that is revoked
        self._kill = dice.choice([1, 2, 2, 3, 3]), dice.choice([None, None, *scene.agents])
        self._killed = self._span(dice) if dice.random() < 0.6 else range(0)
        self._scripts = [
            [Call(name, dice.choice(DOORS), dice.random() < 0.6, next(self._marks)) for _ in range(_CALLS)]
            for name in scene.agents
        ]
        self._guarded = [call for script in self._scripts for call in script if call.guarded]
        scene.levers.sync_microseconds = dice.choice([0, 0, 500, 3000])
        self._requests, self._over = [], False

    def play(self):
        scene, alarms = self._scene, invariants.alarms(self._scene.gateway.home)
        self._approve_in_advance()
        pin = self._copy_and_take_away() if self._loses_state else None
        self._work_under_faults()
        self._recover()
        if pin:
            self._expect_it_to_stay_away(pin)
        self._expect_the_right_alarms(invariants.alarms(scene.gateway.home) - alarms)
        for agent in scene.agents.values():
            agent.close_tunnels()
        scene.witness.hear_the_stdio_servers()

    def _work_under_faults(self):
        with ThreadPoolExecutor(2 * len(self._scripts) + 1) as pool:
            agents = [pool.submit(self._work, script, twin) for script in self._scripts for twin in (0, 1)]
            operator = pool.submit(self._operate)
            try:
                self._sabotage(lambda: all(agent.done() for agent in agents))
            finally:
                self._over = True
        for actor in (*agents, operator):
            actor.result()

    def _copy_and_take_away(self):
        """The copy lacks a revocation and a pin, and has approvals that are about to be spent."""
        scene = self._scene
        scene.issue({self._spare: Role.AGENT})
        scene.copy_state()
        scene.revoke(self._spare)
        return eventually(lambda: scene.operator.pin(self._spare))

    def _expect_it_to_stay_away(self, pin):
        scene = self._scene
        if next(iter(scene.agents.values())).status_of(self._spare) == 200:
            scene.history.surprises.append("a pin was lost")
        if (status := Agent(scene, self._spare).status_of("look")) not in (401, 503):
            scene.history.surprises.append(f"a revoked token was answered {status}")
        scene.operator.unpin(pin)

    def _expect_the_right_alarms(self, raised):
        """A second fault may end the gateway before its alert is in the log."""
        scene = self._scene
        if raised and not self._loses_state:
            scene.history.surprises.append("a false alarm: it took its state for older than the log")
        if not raised and scene.owes_an_alarm and len(self.faults) == 1:
            scene.history.surprises.append("it lost state in silence")
        scene.owes_an_alarm = False

    def _approve_in_advance(self):
        """Otherwise most faults would be over before the first guarded call could run."""
        dice = self._dice("in advance")
        for call in self._guarded:
            if dice.random() < 0.6 and (card := self._scene.agents[call.agent].make(call)):
                self._scene.operator.approve(card, call.mark)

    def _work(self, script, twin):
        """Two threads follow one script, so each guarded call races its double."""
        dice, agent = self._dice(f"{script[0].agent}/{twin}"), self._scene.agents[script[0].agent]
        for call in script:
            card = None
            for attempt in range(_TRIES):
                made = (
                    call
                    if call.guarded
                    else Call(call.agent, call.door, False, f"{call.mark}-{twin}-{attempt}")
                )
                card = agent.make(made, card if dice.random() < 0.3 else None)
                self._requests.append(made)

    def _operate(self):
        dice, operator = self._dice("operator"), self._scene.operator
        if self._killed:
            self._answer_cards(dice, until=self._killed.start)
            operator.kill(*self._kill)
            self._try_every_door(dice)
            self._answer_cards(dice, until=self._now() + len(self._killed))
            self._try_every_door(dice)
            operator.resume()
        self._answer_cards(dice, until=math.inf)

    def _answer_cards(self, dice, until):
        operator, cards = self._scene.operator, []
        while not self._over and self._now() < until:
            if not cards:
                time.sleep(0.01)
                cards = operator.pending()[:4]
            elif dice.random() < 0.8:
                operator.approve(*cards.pop(0))
            else:
                operator.reject(cards.pop(0)[0])

    def _try_every_door(self, dice):
        """So that a kill is put to the test even if the agents have finished by the time it is answered."""
        name = self._kill[1] or dice.choice(list(self._scene.agents))
        for door in DOORS:
            self._scene.agents[name].make(Call(name, door, False, next(self._marks)))

    def _sabotage(self, is_done):
        waiting, in_force = dict(self.faults), {}
        with ExitStack() as all_mended:
            while waiting or not is_done():
                for fault, span in list(waiting.items()):
                    if self._now() >= span.start or is_done():
                        in_force[fault] = all_mended.enter_context(ExitStack())
                        in_force[fault].enter_context(fault(self._scene, self._dice(fault.__name__)))
                        del waiting[fault]
                self._scene.revive()
                for fault, mended in in_force.items():
                    if self._now() >= self.faults[fault].stop:
                        mended.close()
                time.sleep(0.003)
        self._scene.revive()  # the end of a fault may be a restart, for which the operator waits

    def _recover(self):
        """It must serve again by itself. Then guarded calls are repeated, in case an approval came back."""
        scene = self._scene
        eventually(lambda: scene.revive() or scene.operator.resume(), seconds=120)
        name, agent = next(iter(scene.agents.items()))

        def serves():
            agent.make(call := Call(name, "http", False, next(self._marks)))
            return any(reply.call == call for reply in scene.history.replies)

        if isinstance(scene.store, Postgresql):  # a replica must first renew its lease
            eventually(serves, seconds=60)
        elif not serves():
            scene.history.surprises.append("it does not serve calls after the fault has ended")
        with ThreadPoolExecutor(len(self._guarded) + 1) as pool:
            list(pool.map(lambda call: scene.agents[call.agent].make(call), self._guarded))

    def _now(self):
        return len(self._requests)

    def _dice(self, purpose):
        return Random(f"{self._name}/{purpose}")

    @staticmethod
    def _span(dice):
        start = dice.randrange(_MOMENTS)
        return range(start, start + dice.randint(6, 2 * _MOMENTS))


def play(folder, library, seed, numbers, engine):
    """Plays rounds in one home, and returns a tally. Raises Breach, and leaves that home in `folder`."""
    (place := folder / f"from-{numbers[0]}").mkdir()
    with closing(Scene(place, library, engine)) as scene:
        tally = Counter(fault.__name__ for each in numbers for fault in _judged(scene, seed, each).faults)
    tally += _tally(scene) + Counter({f"rounds on {engine.__name__}": len(numbers)})
    shutil.rmtree(place)
    return tally


def _judged(scene, seed, number):
    played = _Round(scene, seed, number)
    faults = " and ".join(fault.__name__ for fault in played.faults)
    where = (
        f"seed {seed}, round {number} ({faults}), in {scene.gateway.home.root}\n"
        f"Again: make faults SEED={seed} FIRST={number} ROUNDS=1"
    )
    try:
        played.play()
    except Exception as error:
        raise Breach(f"{where}\nthe round did not end: {error!r}") from error
    if found := invariants.breaches(scene.history, scene.gateway.home):
        raise Breach("\n".join([where, *found]))
    return played


def _tally(scene):
    history = scene.history
    tally = Counter(f"{'guarded' if run.call.guarded else 'allowed'} runs" for run in history.runs)
    tally.update(f"runs by {run.call.door}" for run in history.runs)
    counts = {"approvals": history.grants, "kills": history.stops, "restarts": history.restarts}
    tally.update({name: len(each) for name, each in counts.items()})
    tally["sent for the operator"] = sum("by" in record for record in scene.gateway.records(event="spent"))
    tally["torn lines"] = sum("torn" in record for record in scene.gateway.records(kind="recovery"))
    tally["alerts of older state"] = invariants.alarms(scene.gateway.home)
    tally["failed writes and syncs"] = scene.levers.failures
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=Random().randrange(10**6))
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--jobs", type=int, default=1, help="how many homes play at once")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="anchorgate-faults-"))
    library, tally, held, breaches = levers.build(folder), Counter(), 0, []
    numbers = range(options.first, options.first + options.rounds)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        homes = {}
        for home, its_numbers in itertools.groupby(numbers, lambda number: number // _ROUNDS_PER_HOME):
            rounds, engine = list(its_numbers), _ENGINES[home % len(_ENGINES)]
            homes[pool.submit(play, folder, library, options.seed, rounds, engine)] = len(rounds)
        for home in as_completed(homes):
            if breach := home.exception():
                breaches.append(breach)
                print(f"FAILED: {breach}", flush=True)
            else:
                tally, held = tally + home.result(), held + homes[home]
                print(f"seed {options.seed}: {held} rounds held:", dict(sorted(tally.items())), flush=True)
    if breaches:
        sys.exit(f"FAILED in {len(breaches)} of {len(homes)} homes, which are kept in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
