"""Whether a policy leaves an agent any use of an MCP server.

The answer does not depend on what the server offers, since asking it would already be a use. It comes from
judging one sample call for each tool pattern of the policy, with arguments that could be anything.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import re2

from gateway.base.call import Call
from gateway.policy.decision import Decision, Verdict, strictest
from gateway.policy.load import Policy
from gateway.policy.match import listed
from gateway.policy.rules import Rule

_NO_SERVER = "\0"  # no name of a server starts with it
_MOST_COMBINATIONS = 64  # of the exceptions that may apply to one call


def possible_calls(policy: Policy, server: str, agent: str, session: str) -> list[tuple[Call, Decision]]:
    """Samples of every kind of call to `server` that could run, at once or on approval, with its decision."""
    any_tool, found = f"{server}.*", []
    written = list(_tool_conditions(policy))
    # No sample can be made from a regular expression, so one that could name this server counts for any tool.
    by_regex = {name for name, tool in written if _may_start_with(tool, f"{server}.")}
    tools = {
        any_tool,
        *(name for _, tool in written for glob in listed(tool) for name in _samples(glob, server)),
    }
    methods = dict.fromkeys(sorted(tools), "tools/call")
    methods |= {f"{server}:resource": "resources/read", f"{server}:prompt": "prompts/get"}
    for tool, method in methods.items():
        call = Call(tool, "mcp", agent, session, method, opaque_body=True)
        also = [rule for rule in policy.rules.all if rule.id in by_regex] if tool == any_tool else []
        found += [(call, decision) for decision in _decisions(call, policy, also)]
    return found


def _decisions(call: Call, policy: Policy, also: list[Rule]) -> Iterator[Decision]:
    """With an opaque body, a rule answers None if it depends on the arguments, and True if it does not."""
    answers = {rule: rule.match(call) for rule in policy.rules.candidates(call)}
    certain = [rule for rule, answer in answers.items() if answer]
    possible = [
        *also,
        *(rule for rule, answer in answers.items() if answer is None and _is_a_use(rule, call)),
    ]
    if not certain and call.method == "tools/call" and policy.unmatched.verdict is not Verdict.DENY:
        yield policy.unmatched
    for rules in [certain] if certain else [[rule] for rule in possible]:
        for decisions in islice(product(*(_outcomes(rule, call) for rule in rules)), _MOST_COMBINATIONS):
            if (decision := strictest(decisions)).verdict is not Verdict.DENY:
                yield decision


def _is_a_use(rule: Rule, call: Call) -> bool:
    """An action that asks for approval of certain arguments at any server is a precaution, and opens none."""
    elsewhere = replace(call, tool=_NO_SERVER + call.tool)
    return rule.decision.verdict is Verdict.ALLOW or bool(rule.waivers) or rule.match(elsewhere) is False


def _outcomes(rule: Rule, call: Call) -> list[Decision]:
    return [rule.decision, *(waiver.decision for waiver in rule.waivers if waiver.match(call) is not False)]


def _tool_conditions(policy: Policy) -> Iterator[tuple[str, Any]]:
    for document in policy.documents:
        for action in (document.data or {}).get("actions") or ():
            yield action["id"], action["match"].get("tool")


def _samples(glob: str, server: str) -> set[str]:
    """Names of this server's tools that the glob may match. A star in one stands for an unknown name."""
    if "*" not in glob:
        return {glob} if glob.startswith(f"{server}.") else set()
    ends = {glob.partition(".")[2], *(glob[at:] for at, char in enumerate(glob) if char == "*")}
    return {f"{server}.{end}" for end in ends if end}


def _may_start_with(tool: Any, prefix: str) -> bool:
    if not isinstance(tool, dict) or "regex" not in tool:
        return False
    start = prefix.encode()
    try:
        lowest, highest = re2.compile(tool["regex"].encode()).possiblematchrange(len(start))
    except re2.error:  # it can start with anything
        return True
    return bool(lowest[: len(start)] <= start <= highest)
