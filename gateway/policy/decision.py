"""What the policy says about a call, and how several such answers become one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gateway.policy.budget import Charge


class Verdict(StrEnum):
    ALLOW = "allow"
    APPROVE = "approve"
    DENY = "deny"


_STRICTEST_FIRST = {Verdict.DENY: 0, Verdict.APPROVE: 1, Verdict.ALLOW: 2}


@dataclass(frozen=True, slots=True, order=True)
class Limit:
    """At most `count` calls under `rule` in any `seconds`. The pipeline does the counting."""

    rule: str
    count: int
    seconds: int


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    classes: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    reason: str = ""  # The agent reads it, so it never says how to change the answer.
    limits: tuple[Limit, ...] = ()
    remote: bool = False  # The call uses the network, although it runs in the agent's process.
    report: bool = False  # A built-in rule fired, and the operator should hear of it.
    hosts: tuple[str, ...] = ()  # Each host and port that a shell line or an in-process tool names.
    guarded: tuple[str, ...] = ()  # What in such a call needs approval, such as "git push".
    charges: tuple[Charge, ...] = ()  # What the call asks of budgets. The pipeline does the counting.

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "classes": list(self.classes),
            "rules": list(self.rules),
            "reason": self.reason,
        }


def destination(host: str, port: int) -> str:
    """One entry of `Decision.hosts`."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def allowed(class_: str, *rules: str) -> Decision:
    return Decision(Verdict.ALLOW, (class_,), rules, f"This is a {class_} action.")


def needing_approval(class_: str, rule: str, name: str | None = None) -> Decision:
    reason = f"This {class_} action needs the operator's approval."
    return Decision(Verdict.APPROVE, (class_,), (rule,), reason, guarded=(name[:80],) if name else ())


def built_in_denial(name: str) -> Decision:
    reason = "This is not available to the agent."
    return Decision(Verdict.DENY, rules=(f"builtin:{name}",), reason=reason, report=True)


def strictest(decisions: Sequence[Decision]) -> Decision:
    """The strictest verdict, with everything that any of them found. Their order never shows."""
    if len(decisions) == 1:
        return decisions[0]
    first = min(decisions, key=lambda each: (_STRICTEST_FIRST[each.verdict], not each.report, each.reason))
    limits = {limit for each in decisions for limit in each.limits}
    return Decision(
        first.verdict,
        classes=tuple(sorted({name for each in decisions for name in each.classes})),
        rules=tuple(sorted({rule for each in decisions for rule in each.rules})),
        reason=first.reason,
        limits=() if first.verdict is Verdict.DENY else tuple(sorted(limits)),
        remote=any(each.remote for each in decisions),
        report=first.report,
        guarded=tuple(sorted({name for each in decisions for name in each.guarded})),
        charges=() if first.verdict is Verdict.DENY else _largest_charges(decisions),
    )


def _largest_charges(decisions: Sequence[Decision]) -> tuple[Charge, ...]:
    """The decisions are about one call, so each budget is charged once."""
    charges = (charge for each in decisions for charge in each.charges)
    by_amount = sorted(charges, key=lambda charge: (charge.amount, repr(charge.budget)))
    return tuple({charge.budget: charge for charge in by_amount}.values())
