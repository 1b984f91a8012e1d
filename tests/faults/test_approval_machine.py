"""Calls, answers, kills, resumes and waits in any order, against a model of what the manual says."""

import itertools
from dataclasses import dataclass
from datetime import timedelta

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.faults.effort import examples
from tests.faults.levers import Levers
from tests.rig import Gateway, eventually, mail

HOUR = 3600
PENDING_FOR, DECIDED_FOR = 24 * HOUR, HOUR
AGENTS = ("ada", "bo")
OPEN = ("pending", "approved")
CLOSED = {"spent": "approval_spent", "expired": "approval_expired", "void": "approval_void"}

agents, anyone = st.sampled_from(AGENTS), st.sampled_from([None, *AGENTS])
subjects = itertools.count()


@pytest.fixture(scope="module")
def served(library, lasting_upstream, tmp_path_factory):
    """A gateway whose clock can be set, with tokens that outlast every jump."""
    folder = tmp_path_factory.mktemp("machine")
    levers = Levers.at(folder / "levers")
    env = {"MAIL_KEY": mail.KEY, "LD_PRELOAD": str(library), "LEVERS": str(folder / "levers")}
    gateway = Gateway(folder / "home", mail.settings(lasting_upstream), mail.POLICY, env).start()
    years = timedelta(days=1000)
    gateway.operator = gateway.client(gateway.operator_url, gateway.issue("on-call", "operator", years))
    clients = {
        name: gateway.client(gateway.agent_url, gateway.issue(name, "agent", years)) for name in AGENTS
    }
    yield gateway, clients, levers
    gateway.close()


def code(response):
    return "ok" if response.status_code == 200 else response.json()["code"]


@dataclass
class Card:
    id: str
    agent: str
    state: str
    deadline: int


class Machine(RuleBasedStateMachine):
    def __init__(self, gateway, clients, levers, upstream):
        super().__init__()
        self.gateway, self.clients, self.levers, self.upstream = gateway, clients, levers, upstream
        self.mail = {**mail.MAIL, "subject": str(next(subjects))}
        self.cards, self.stages, self.sent = [], {}, len(upstream.seen)
        self.epoch = gateway.resume()["epoch"]

    def teardown(self):
        self.levers.release()

    def stage(self, agent):
        return max(self.stages.get(None, 0), self.stages.get(agent, 0))

    def card(self, age):
        return self.cards[-1 - age % len(self.cards)]

    def answer_for(self, card):
        if card.state == "approved":
            card.state, self.sent = "spent", self.sent + 1
            return "ok"
        return {"pending": "approval_pending", "rejected": "rejected", **CLOSED}[card.state]

    @rule(agent=agents)
    def send(self, agent):
        response = self.clients[agent].post("/proxy/mail/send", json=self.mail)
        live = [
            card
            for card in self.cards
            if card.agent == agent and card.state not in CLOSED and card.deadline > self.levers.clock_offset
        ]
        if self.stage(agent) >= 2:
            assert code(response) == "stopped"
        elif live:
            assert code(response) == self.answer_for(*live)
        else:
            assert code(response) == "approval_pending"
            deadline = self.levers.clock_offset + PENDING_FOR
            self.cards.append(Card(response.json()["approval_id"], agent, "pending", deadline))

    @precondition(lambda self: self.cards)
    @rule(agent=agents, age=st.integers(0, 2))
    def run_stored(self, agent, age):
        card = self.card(age)
        found = code(self.clients[agent].post(f"/v1/approvals/{card.id}/run"))
        if agent != card.agent:
            assert found == "not_found"
        else:
            assert found == ("stopped" if self.stage(agent) >= 2 else self.answer_for(card))

    @precondition(lambda self: self.cards)
    @rule(age=st.integers(0, 2), verb=st.sampled_from(["approve", "approve", "reject"]), repeat=st.booleans())
    def decide(self, age, verb, repeat):
        card = self.card(age)
        found = code(self.gateway.operator.post(f"/v1/approvals/{card.id}/{verb}"))
        if card.state == "pending":
            assert found == "ok"
            card.state = "approved" if verb == "approve" else "rejected"
            card.deadline = self.levers.clock_offset + DECIDED_FOR
        else:
            assert found == (CLOSED[card.state] if card.state in ("expired", "void") else "already_decided")
        if repeat:
            self.send(card.agent)

    @rule(agent=agents)
    def read_in_process(self, agent):
        found = code(self.clients[agent].post("/v1/calls", json={"tool": "look_up"}))
        assert found == ("stopped" if self.stage(agent) == 3 else "ok")

    @precondition(lambda self: self.cards)
    @rule(stage=st.integers(1, 3), agent=anyone)
    def kill(self, stage, agent):
        self.gateway.kill(stage, agent=agent)
        eventually(lambda: all(step["state"] != "running" for step in self.status()["steps"]))
        self.stages[agent], self.epoch = max(stage, self.stages.get(agent, 0)), self.epoch + 1
        for card in self.cards:
            if card.state in OPEN and self.stage(card.agent) >= 2:
                card.state = "void"

    @precondition(lambda self: self.stages)
    @rule(agent=anyone)
    def resume(self, agent):
        found = code(self.gateway.operator.post("/v1/resume", json={"agent": agent}))
        if agent and self.stages.get(None, 0) >= 2:
            assert found == "still_stopped"
        else:
            assert found == "ok"
            self.stages = {name: stage for name, stage in self.stages.items() if agent not in (None, name)}
            self.epoch += 1

    @precondition(lambda self: self.cards)
    @rule(seconds=st.sampled_from([HOUR * 3 // 4, HOUR * 3 // 2, 30 * HOUR]))
    def wait(self, seconds):
        self.levers.clock_offset += seconds
        for card in self.cards:
            if card.state in OPEN and card.deadline <= self.levers.clock_offset:
                card.state = "expired"

    def status(self):
        return self.gateway.operator.get("/v1/kill").json()

    @invariant()
    def the_gateway_agrees(self):
        assert len(self.upstream.seen) == self.sent
        status = self.status()
        assert status["epoch"] == self.epoch
        assert {None: status["stage"], **status["agents"]} == {None: 0, **self.stages}
        for card in self.cards[-2:]:
            assert self.clients[card.agent].get(f"/v1/approvals/{card.id}").json()["state"] == card.state


def test_approvals_and_kill_stages_follow_the_manual(served, upstream):
    run_state_machine_as_test(
        lambda: Machine(*served, upstream), settings=examples(8, stateful_step_count=20)
    )


def test_a_kill_voids_an_approval_that_a_wrong_clock_shows_as_expired(served, upstream):
    gateway, clients, levers = served
    gateway.resume()
    gateway.approve(clients["ada"].post("/proxy/mail/send", json=mail.MAIL))

    levers.clock_offset = 2 * DECIDED_FOR
    gateway.kill(2)
    gateway.resume()
    levers.release()

    assert code(clients["ada"].post("/proxy/mail/send", json=mail.MAIL)) == "approval_pending"
    assert upstream.seen == []
