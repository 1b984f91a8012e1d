"""One gateway with its cast, and the faults that can befall it."""

import json
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit

from gateway.base.role import Role
from gateway.state.database import open_database
from gateway.state.home.replica import command_log
from gateway.state.keys import Keyring
from tests.faults.actors import POLICY, Agent, Operator
from tests.faults.history import History
from tests.faults.levers import Levers
from tests.faults.stores import Sqlite
from tests.faults.witness import Witness
from tests.rig import Gateway

_AGENTS = ("ada", "bo", "cy")
_ROLES = {**dict.fromkeys(_AGENTS, Role.AGENT), "on-call": Role.OPERATOR}
_BEYOND_EVERY_JUMP = timedelta(days=1000)
_HOUR, _DAY = 3600, 24 * 3600


class Scene:
    def __init__(self, folder, library, engine):
        self.history, self.levers = History(), Levers.at(folder / "levers")
        self.tokens, self.is_up = {}, threading.Event()
        self.agents = {name: Agent(self, name) for name in _AGENTS}
        self.operator = Operator(self, "on-call")
        self.owes_an_alarm = False  # something was lost of which the gateway must tell
        with ExitStack() as opened:
            self.store = opened.enter_context(closing(engine(folder)))
            self.witness = witness = opened.enter_context(closing(Witness(self.history, self.levers, folder)))
            upstreams = {
                "web": {"url": witness.url},
                "tools": {"mcp": {"url": f"{witness.url}/mcp"}},
                "piped": {"mcp": {"command": witness.stdio_command}},
            }
            settings = json.dumps({"wait": "40ms", "upstreams": upstreams, **self.store.settings})
            env = {"LD_PRELOAD": str(library), "LEVERS": str(folder / "levers")}
            self.gateway = opened.enter_context(closing(Gateway(folder / "home", settings, POLICY, env)))
            self.issue(_ROLES)
            self._start()
            self.close = opened.pop_all().close
        self.is_up.set()

    def issue(self, roles):
        with self._keyring() as (keyring, log):
            for name, role in roles.items():
                self.tokens[name] = keyring.issue(name, role, _BEYOND_EVERY_JUMP, log, "test")[1]

    def revoke(self, name):
        with self._keyring() as (keyring, log):
            log.write(*keyring.revoke(name, "test"))

    def copy_state(self):
        self.store.take_copy()
        self.older_latch = self.gateway.home.latch.read_bytes(), time.time_ns()

    def crash(self):
        self.is_up.clear()
        self.gateway.stop(signal.SIGKILL)

    def revive(self):
        """Starts the gateway if it has died, with the faults in force. It may die again as it recovers."""
        while (status := self.gateway.process.poll()) is not None:
            self.is_up.clear()
            if status != -signal.SIGKILL or "Traceback" in self.gateway.output:
                self.history.surprises.append(f"it ended with {status}: {self.gateway.output}")
                self.levers.release()
            self.history.restarts.append(time.time_ns())
            self.store.mend()
            try:
                self._start()
            except AssertionError:
                if self.gateway.process.poll() == 1 and (self.levers.is_full or self.levers.good_syncs < 0):
                    self.levers.release()  # it may refuse to start on a failing disk, but not on a mended one
                    self._start()
                elif self.gateway.process.poll() != -signal.SIGKILL:
                    raise
            finally:
                self.is_up.set()

    def _start(self):
        """It takes new ports each time, since another shard may have taken the old ones."""
        self.gateway.agent_url = self.gateway.operator_url = None
        self.gateway.start()
        listeners = ("Agent", "Operator", "Proxy")
        self.addresses = {each: urlsplit(self.gateway.announced(f"{each} URL")) for each in listeners}

    @contextmanager
    def _keyring(self):
        home = self.gateway.home
        with closing(open_database(home)) as database, command_log(home) as log:
            yield Keyring(database, home.keys_stamp), log


@contextmanager
def kill_9(scene, dice):
    scene.crash()
    scene.levers.crash_in = dice.choice([0, 0, dice.randint(1, 12)])
    yield
    scene.levers.crash_in = 0


@contextmanager
def kill_9_in_a_write(scene, dice):
    scene.levers.tears_the_log = dice.random() < 0.5
    scene.levers.crash_in = dice.randint(1, 5 if scene.levers.tears_the_log else 40)
    yield
    scene.levers.crash_in = scene.levers.tears_the_log = 0


@contextmanager
def full_disk(scene, dice):
    scene.levers.room, scene.levers.is_full = dice.randrange(dice.choice([1, 400, 4000, 30_000])), True
    yield
    scene.levers.is_full = False


@contextmanager
def failing_fsync(scene, dice):
    scene.levers.good_syncs, scene.levers.bad_syncs = dice.randrange(8), dice.choice([1, 3, 10**6])
    yield
    scene.levers.good_syncs = scene.levers.bad_syncs = 0


@contextmanager
def locked_database(scene, dice):
    """Calls queue behind the lock, so a timer ends it. A few outlast the five seconds that they wait."""
    with scene.store.locked() as unlock:
        timer = threading.Timer(5.5 if dice.random() < 0.04 else dice.uniform(0.05, 0.3), unlock)
        timer.start()
        yield
        timer.join()


@contextmanager
def clock_jump(scene, dice):
    scene.levers.clock_offset = dice.choice([1, 1, -1]) * dice.choice([30, 2 * _HOUR, 2 * _DAY, 400 * _DAY])
    yield
    scene.levers.clock_offset = 0


@contextmanager
def dying_upstream(scene, dice):
    scene.witness.dice, scene.levers.servers_die = dice, dice.choice([0, 1, 30])
    yield
    scene.witness.dice, scene.levers.servers_die = None, 0


@contextmanager
def vanishing_clients(scene, dice):
    for agent in scene.agents.values():
        agent.dice = dice
    yield
    for agent in scene.agents.values():
        agent.dice = None


@contextmanager
def older_database(scene, dice):
    scene.crash()
    is_mixed = isinstance(scene.store, Sqlite) and dice.random() < 0.4
    scene.owes_an_alarm = not is_mixed  # the `-wal` file may have all that the copy lacks
    if not scene.store.put_back(beside_its_wal=is_mixed):
        scene.store.lose()
        scene.issue(_ROLES)
    yield


@contextmanager
def lost_database(scene, dice):
    scene.crash()
    scene.store.lose(emptied=dice.random() < 0.5)
    scene.store.mend()
    scene.owes_an_alarm = True
    scene.issue(_ROLES)
    yield


@contextmanager
def older_latch(scene, dice):
    scene.crash()
    content, copied_at = scene.older_latch
    scene.gateway.home.latch.write_bytes(content)
    scene.history.latch_put_back.append(range(copied_at, time.time_ns()))
    yield


@contextmanager
def database_away(scene, dice):
    """SQLite's file is swapped under the running gateway, which then needs a restart."""
    store = scene.store
    if isinstance(store, Sqlite):
        store.put_back()
        scene.owes_an_alarm = True
        yield
        scene.crash()
        store.put_back()
        return
    timer = threading.Timer(2.5 if dice.random() < 0.15 else dice.uniform(0.05, 0.5), store.mend)
    lose_an_answer = partial(store.wire.lose_the_answer_to_a_commit, b"UPDATE approvals")
    dice.choice([store.wire.cut, store.wire.hang, lose_an_answer, store.crash])()
    timer.start()
    yield
    timer.join()


OF_THE_STATE = (older_database, lost_database, older_latch, database_away)
ONE_AT_A_TIME = (*OF_THE_STATE, locked_database)  # each needs the database to itself
FAULTS = (
    kill_9,
    kill_9_in_a_write,
    full_disk,
    failing_fsync,
    clock_jump,
    dying_upstream,
    vanishing_clients,
    *ONE_AT_A_TIME,
)
