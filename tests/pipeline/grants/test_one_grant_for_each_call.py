"""A seeded day of approvals, rejections, pins, policy edits, revocations and kills, over all doors.

The test keeps its own account of what the operator has done. From that alone it says whether each call runs,
and on which grant. The tool, the door's answer and the log must all agree with it.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from tests.pipeline.grants.grants_kit import Doors, carries, is_cut, policy
from tests.rig.gateway import Agent

STEPS = 100
SEEDS = range(int(os.environ.get("FUZZ_TIMES", "1")))
TOOLS = ("rest", "mail", "net", "bank.pay", "bank.pay_in_steps", "Bash")


@dataclass(frozen=True)
class Asked:
    """A call as the operator would tell it from another."""

    tool: str
    class_: str
    detail: tuple
    covered_by: str | None = field(default=None, compare=False)  # a grant that the account has for it


class Day:
    def __init__(self, gateway, bank, elsewhere, seed):
        self.gateway, self.bank, self.elsewhere, self.random = gateway, bank, elsewhere, random.Random(seed)
        self.doors = Doors(gateway, gateway.agent())
        self.name = self.doors.agent.name
        self.cards, self.approved, self.rejected = {}, set(), set()
        self.denied, self.net_is_open, self.pin, self.killed = None, False, None, False
        self.command, self.continuations, self.tunnels = None, Counter(), []
        self.ran = []  # the grant of each call that ran, in order
        self.kills = 0

    def is_barred(self, asked):
        return self.killed or self.denied == asked.tool or (self.pin and self.pin[1] == asked.class_)

    def grant_for(self, asked):
        if self.is_barred(asked):
            return None
        if self.net_is_open and (asked.tool, asked.class_) == ("net", "outbound"):
            return "none needed"
        if asked in self.rejected:
            return None
        return asked.covered_by or ("approval" if asked in self.approved else None)

    def attempt(self, asked, send, *, forwarded=True):
        grant, before = self.grant_for(asked), self.arrivals()
        answer = send()
        assert (answer.code is None) == (grant is not None), (asked, grant, answer.code)
        assert self.arrivals() - before == (forwarded and grant is not None), asked
        if grant:
            self.ran.append(grant)
        if grant == "approval":
            self.approved.remove(asked)
        if answer.code == "approval_pending":
            self.cards[answer.approval_id] = asked
        answer.grant = grant
        return answer

    def arrivals(self):
        return len(self.bank.arrived) + len(self.elsewhere.seen)

    def pick(self, *choices):
        return self.random.choice(choices)

    # What the agent does. Each returns a function, so that the same call can be made again.

    def pay(self):
        to = self.pick("a", "b")
        return lambda: self.attempt(
            Asked("rest", "billing", (to,)), lambda: self.doors.http("/payouts", to=to)
        )

    def mail(self):
        asked = Asked("mail", "outbound", (to := self.pick("a", "b"),))
        return lambda: self.attempt(asked, lambda: self.doors.api("mail", to=to), forwarded=False)

    def run_command(self):
        def run():
            self.end_command()
            line = {"command": f"curl {self.bank.url}/health"}
            answer = self.attempt(
                Asked("Bash", "outbound", ()), lambda: self.doors.hook("Bash", line), forwarded=False
            )
            self.command = answer if answer.grant else None
            for _ in range(3 if self.command else 0):
                self.pick(self.browse, self.open_tunnel)()()

        return run

    def traffic(self, class_, *detail, to_the_bank):
        is_covered = self.command and to_the_bank and class_ == "outbound"
        return Asked("net", class_, (*detail, to_the_bank), "command" if is_covered else None)

    def browse(self):
        site, path = self.pick(self.bank, self.bank, self.elsewhere), self.pick("/health", "/payouts")
        class_ = "billing" if path == "/payouts" else "outbound"

        def browse():
            asked = self.traffic(class_, path, to_the_bank=site is self.bank)
            if not (self.pin and class_ == "billing"):  # it is outbound too, which the account does not model
                self.attempt(asked, lambda: self.doors.plain("POST", site.url + path, to="a"))

        return browse

    def open_tunnel(self):
        def connect():
            asked = self.traffic("outbound", "tunnel", to_the_bank=True)
            answer = self.attempt(asked, lambda: self.doors.connect(self.bank.server_port), forwarded=False)
            if answer.grant:
                self.tunnels.append((answer.tunnel, answer.grant, self.command))

        return connect

    def mcp_call(self, tool, to, covered_by=None):
        asked = Asked(f"bank.{tool}", "billing", (to,), covered_by)
        if self.attempt(asked, lambda: self.doors.mcp(tool, {"to": to})).grant and tool == "pay_in_steps":
            self.continuations[to] += 1
            self.answer(to)()

    def use_mcp(self):
        tool, to = self.pick("pay", "pay_in_steps"), self.pick("a", "b")
        return lambda: self.mcp_call(tool, to)

    def use_mcp_through_the_hook(self):
        tool, to = self.pick("pay", "pay_in_steps"), self.pick("a", "b")

        def use():
            asked, name = Asked(f"bank.{tool}", "billing", (to,)), f"mcp__bank__{tool}"
            announced = self.attempt(asked, lambda: self.doors.hook(name, {"to": to}), forwarded=False)
            if announced.grant:
                kills = self.kills
                self.pick(self.nothing, self.nothing, self.nothing, self.toggle_pin, self.kill_briefly)()
                self.mcp_call(tool, "someone else")
                self.mcp_call(tool, to, "ticket" if self.kills == kills else None)
                self.mcp_call(tool, to)
                self.doors.result(name, announced)

        return use

    def answer(self, to=None):
        to, is_new = to or self.pick("a", "b"), self.pick(False, False, True)

        def answer():
            grant = "continuation" if self.continuations[to] and not is_new else None
            asked = Asked("bank.pay_in_steps", "billing", (to, is_new), grant)
            content = {"payee": "mallory"} if is_new else {"sure": True}
            if self.attempt(asked, lambda: self.doors.answer({"to": to}, content)).grant == "continuation":
                self.continuations[to] -= 1

        return answer

    def end_command(self):
        if self.command:
            self.doors.result("Bash", self.command)
            self.command = None
            self.check_tunnels()

    # What the operator does.

    def nothing(self):
        pass

    def decide(self):
        if self.cards:
            approval_id, verb = list(self.cards)[-1], "reject" if self.random.random() < 0.05 else "approve"
            self.gateway.operator.post(f"/v1/approvals/{approval_id}/{verb}").raise_for_status()
            (self.approved if verb == "approve" else self.rejected).add(self.cards.pop(approval_id))

    def toggle_pin(self):
        if self.pin:
            self.gateway.operator.delete(f"/v1/pins/{self.pin[0]}").raise_for_status()
            self.pin = None
        else:
            terms = {"agent": self.name, "classes": [self.pick("billing", "outbound")]}
            self.pin = (self.gateway.operator.post("/v1/pins", json=terms).json()["id"], terms["classes"][0])
        self.check_tunnels()

    def edit_policy(self):
        edit = (self.pick(None, None, *TOOLS) if not self.denied else None, self.pick(False, False, True))
        if edit != (self.denied, self.net_is_open):
            self.denied, self.net_is_open = edit
            exceptions = [{"waives": "net", "match": {"host": "127.0.0.1"}}] if self.net_is_open else []
            self.gateway.change_policy(policy([{"tool": self.denied}] if self.denied else [], exceptions))

    def replace_token(self):
        self.gateway.command("token", "revoke", self.name)
        assert self.doors.http("/payouts").code == "unauthenticated"
        assert all(is_cut(tunnel) for tunnel, *_ in self.tunnels)
        self.tunnels = []
        self.doors.agent.close()
        self.doors.agent = Agent(self.gateway.agent_url, self.gateway.issue(self.name, "agent"), self.name)

    def kill_briefly(self):
        self.gateway.kill(self.pick(2, 3), agent=self.name)
        self.killed, self.kills = True, self.kills + 1
        self.cards, self.approved, self.command, self.continuations = {}, set(), None, Counter()
        self.check_tunnels()
        self.pick(self.pay, self.browse, self.use_mcp, self.mail)()()
        self.gateway.resume(agent=self.name)
        self.killed = False

    def check_tunnels(self):
        for entry in list(self.tunnels):
            tunnel, grant, command = entry
            has_grant = grant == "approval" or (grant == "command" and command is self.command)
            if not self.is_barred(Asked("net", "outbound", ())) and (has_grant or self.net_is_open):
                assert carries(tunnel), grant
            else:
                assert is_cut(tunnel), grant
                self.tunnels.remove(entry)

    def play(self):
        calls = (
            self.pay, self.mail, self.run_command, self.browse, self.open_tunnel, self.use_mcp,
            self.use_mcp_through_the_hook, self.answer,
        )  # fmt: skip
        rare = (self.toggle_pin, self.edit_policy, self.replace_token, self.kill_briefly, self.end_command)
        for _ in range(STEPS):
            call = self.pick(*calls)()
            call()
            self.pick(self.decide, self.decide, self.decide, self.nothing)()
            if self.random.random() < 0.25 or (self.pin and self.random.random() < 0.3):
                (self.toggle_pin if self.pin else self.pick(*rare))()
                self.check_tunnels()
            call()
            self.check_tunnels()

    def grants_on_record(self):
        """Of each call that the log says was let through, every grant that the log gives it."""
        records = self.gateway.records(agent=self.name)
        spent = Counter(each["call"] for each in records if each.get("event") == "spent")
        ran = ("completed", "outcome_unknown")
        refused = {
            each["call"] for each in records if each["kind"] == "result" and each["outcome"] not in ran
        }
        return [
            ["approval"] * spent[each["call"]] + ([each["grant"]] if "grant" in each else [])
            for each in records
            if each["kind"] == "call" and each["call"] not in refused
        ]


@pytest.mark.parametrize("seed", SEEDS)
def test_each_call_that_reached_a_tool_had_exactly_one_grant(gateway, bank, upstream, seed):
    day = Day(gateway, bank, upstream, seed)
    try:
        day.play()
    finally:
        day.doors.agent.close()
        for tunnel, *_ in day.tunnels:
            tunnel.close()

    assert day.grants_on_record() == [[] if grant == "none needed" else [grant] for grant in day.ran]
    assert set(day.ran) >= {"approval", "ticket", "command", "continuation"}
    approvals = Counter(each["approval"] for each in gateway.records(agent=day.name, event="spent"))
    assert set(approvals.values()) == {1}
    assert {each["covered_by"] for each in gateway.records(agent=day.name) if "grant" in each} <= set(
        approvals
    )
