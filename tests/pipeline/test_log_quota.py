"""How much a stopped agent may add to the log, and how the rest is counted."""

from collections import Counter
from types import SimpleNamespace

import pytest

from gateway.base.latch import Order
from gateway.pipeline import log_quota
from gateway.pipeline.log_quota import LogQuota

BODY = "x" * 50_000


class Stopped:
    """A quota, with what it has logged and the alerts that it has raised."""

    def __init__(self):
        self.order, self.logged, self.alerts, self.now = Order(), [], [], 0.0
        log = SimpleNamespace(post=self.logged.append)
        alerts = SimpleNamespace(report=lambda signal, text, agent, **_: self.alerts.append((signal, agent)))
        self.quota = LogQuota(self, log, alerts)

    def admitted(self, kind, times=100, agent="a", content=BODY):
        return sum(self.quota.admits(agent, kind, content) for _ in range(times))

    def total(self):
        return sum((Counter(entry["counts"]) for entry in self.logged), Counter())


@pytest.fixture
def it(monkeypatch):
    it = Stopped()
    monkeypatch.setattr(log_quota, "time", SimpleNamespace(monotonic=lambda: it.now))
    return it


@pytest.mark.parametrize(
    ("stage", "admitted"), [(0, [100] * 3), (1, [100] * 3), (2, [5, 100, 100]), (3, [5, 20, 41])]
)
def test_isolation_limits_refusals_and_a_halt_limits_each_kind_apart(it, stage, admitted):
    it.order = it.order.killing(stage, "a")
    assert [it.admitted(kind) for kind in ("calls", "texts", "transcripts")] == admitted
    assert it.admitted("calls", agent="bystander") == 100


def test_only_a_resume_renews_it(it):
    it.order = it.order.killing(3, "a")
    assert it.admitted("calls") == 5
    it.order = it.order.killing(3, None)
    assert it.admitted("calls") == 0
    assert (it.quota.counts(), it.alerts) == ({"a": {"calls": 195}}, [("log_quota_reached", "a")])

    it.order = it.order.resuming(None).killing(3, "a")
    assert it.quota.counts() == {}
    assert it.admitted("calls") == 5
    it.quota.log_counts()
    assert it.total() == {"calls": 290}


@pytest.mark.parametrize(
    "content",
    ["\0" * 60_000, [[]] * 10**6, {str(n): n for n in range(10**5)}],
    ids=["escapes", "list", "keys"],
)
def test_what_is_large_in_the_log_does_not_fit_and_uses_up_nothing(it, content):
    it.order = it.order.killing(3, "a")
    assert (it.admitted("calls", 1, content=content), it.admitted("calls")) == (0, 5)


def test_a_day_of_flooding_is_a_few_hundred_records_and_no_count_is_lost(it):
    it.order = it.order.killing(3, "a")
    it.admitted("calls", 300, content="")
    before = it.quota.counts()["a"]["calls"]
    for step in range(8640):
        it.quota.admits("a", "calls", "", tool=f"tool-{step}" * 100)
        it.quota.log_counts()
        it.now += 10
    it.order = it.order.resuming("a")
    it.quota.log_counts()
    assert (len(it.logged) < 300, it.total()) == (True, {"calls": before + 8640})
    assert max(len("".join(entry["tools"])) for entry in it.logged) == 1000
