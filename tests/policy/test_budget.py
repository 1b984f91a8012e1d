from datetime import datetime

import pytest

from gateway.base.call import Call
from gateway.base.document import DocumentError
from gateway.policy import Verdict, decide, load_policy
from gateway.policy.budget import BudgetTerms, as_text


@pytest.fixture
def load(tmp_path):
    def load(budget):
        action = f"{{id: pay, class: billing, match: {{tool: pay}}, budget: {budget}}}"
        (file := tmp_path / "policy.yaml").write_text(f"actions:\n  - {action}")
        return load_policy(file)

    return load


def amount(arg="amount", **call):
    found = BudgetTerms(arg=arg, max=1, per="day").amount_of(Call("pay", **call))
    return None if found is None else as_text(found)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ({"args": {"amount": 1200}}, "1200"),
        ({"args": {"amount": "+19.99"}}, "19.99"),
        ({"args": {"amount": 5e4}}, "50000"),
        ({"args": {"amount": [0.1, 0.2]}}, "0.3"),
        ({"args": {"amount": 1e-300}}, "0.000001"),
        ({"args": {"amount": 10**300}}, str(10**300)),
        ({"args": {"amount": -500}}, "0"),
        ({"args": {"amount": ["900", "-900"]}}, "900"),
        ({"args": {"amount": 1, "Amount": 900, "amount[]": 90}, "query": {"amount": ("9",)}}, "1000"),
        ({"args": {"amount": 1, "[amount]": 900, "amount]": 90, "amount\0x": 9}}, "1000"),
        ({"arg": "item.price", "args": {"item[price]": 1, "[item][price]": 20, "item]price": 300}}, "321"),
        ({"args": {"[amount]": 1}}, None),
        ({"query": {"amount": ("7",)}}, "7"),
        ({"arg": "items.price", "args": {"items": [{"price": 3}, {"price": "4"}]}}, "7"),
        ({"arg": "items.price", "args": {"items[0][price]": "3", "items[1][price]": "4"}}, "7"),
        ({"arg": "items[price]", "args": {"items": {"price": 3}}, "query": {"items.price": ("4",)}}, "7"),
        ({"arg": "items.price", "args": {"items": [{"price": 3}, {"sku": 4}]}}, None),
        ({"args": {"Amount": 1}}, None),
        ({"args": {"charge": "ch_1"}, "query": {"amount": ("1",)}}, None),
        ({"opaque_body": True, "query": {"amount": ("1",)}}, None),
        ({"args": {"amount": 1, "amount[cents]": 9}}, None),
        ({"args": {"amount": [1] * 1000}}, "1000"),
        ({"args": {"amount": [1] * 1001}}, None),
        ({}, None),
    ],
)
def test_an_amount_is_the_most_that_a_server_could_take_it_for(call, expected):
    assert amount(**call) == expected


@pytest.mark.parametrize("path", ["/v1/refunds", "/v1/charges/ch_1/refund", "/v1/charges/ch_1/refunds"])
def test_a_budget_on_stripes_refunds_counts_every_route_that_makes_one(tmp_path, path):
    override = "{id: payments-refund, budget: {arg: amount, max: 100, per: day}}"
    (file := tmp_path / "policy.yaml").write_text(f"packs: {{pay: stripe-api}}\noverrides: [{override}]")
    decision = decide(Call("pay", "http", method="POST", path=path, args={"amount": "7"}), load_policy(file))
    assert [as_text(each.amount) for each in decision.charges] == ["7"]


def test_what_is_no_plain_number_is_denied(load):
    policy = load("{arg: amount, max: 100, per: day}")
    texts = ["", "NaN", "Infinity", "50000e-4", "0x10", "1,000", "1_000", " 5", "5\n", "５", "9" * 101]
    for value in (None, True, [], {}, float("nan"), float("inf"), *texts):
        decision = decide(Call("pay", args={"amount": value}), policy)
        assert (decision.verdict, decision.rules, decision.charges) == (Verdict.DENY, ("pay",), ()), value


@pytest.mark.parametrize(
    ("per", "zone", "moment", "begins", "ends"),
    [
        ("day", "UTC", "2026-12-31T23:59Z", "2026-12-31T00:00Z", "2027-01-01T00:00Z"),
        ("month", "UTC", "2028-02-29T12:00Z", "2028-02-01T00:00Z", "2028-03-01T00:00Z"),
        ("month", "Asia/Tokyo", "2026-12-31T15:00Z", "2026-12-31T15:00Z", "2027-01-31T15:00Z"),
        ("day", "America/New_York", "2026-03-08T12:00Z", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
        # This day has no midnight.
        ("day", "America/Havana", "2026-03-08T12:00Z", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
    ],
)
def test_a_period_follows_the_calendar_of_its_zone(per, zone, moment, begins, ends):
    moment, *period = map(datetime.fromisoformat, (moment, begins, ends))
    assert BudgetTerms(arg="a", max=1, per=per, zone=zone).period_at(moment) == tuple(period)


@pytest.mark.parametrize(
    ("budget", "cause"),
    [
        ("{arg: amount, max: '50,000', per: day}", "budget.max: expected a number"),
        ("{arg: amount, max: -1, per: day}", "budget.max: expected a number"),
        ("{arg: amount, max: 1, per: week}", "'day' or 'month'"),
        ("{arg: 'a, b', max: 1, per: day}", "one argument's name"),
        ("{arg: amount, max: 1, per: day, zone: JST+9}", "no time zone `JST"),
        ("{max: 1, per: day}", "`arg` is missing"),
    ],
)
def test_a_mistake_is_named(load, budget, cause):
    with pytest.raises(DocumentError, match=f"policy.yaml:2: .*{cause}"):
        load(budget)
