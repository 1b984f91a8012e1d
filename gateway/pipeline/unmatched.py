"""Telling the operator of a call that was denied only because no entry describes it, and how to mend that.

- There is one alert for each tool, across restarts. An HTTP upstream gets another once the policy has
  changed, since a different route may be missing by then.
- An agent can invent names, so each agent raises only so many in an hour, and then one that says so.
- The command is meant to be pasted into a shell, so it has only names that are plain.
"""

import re

from cachetools import LRUCache, TTLCache

from gateway.base.call import Call
from gateway.base.folding import shortened
from gateway.base.tool_names import server_of
from gateway.policy import Decision, Policy, Verdict, is_unmatched
from gateway.state.alerts.raising import Alerts

MOST_AN_HOUR = 20

_HOUR = 3600
_MOST_REMEMBERED = 10_000
_LONGEST_QUOTE = 80
_PLAIN_TOOL = re.compile(r"\w[\w./:-]{0,199}", re.ASCII)
_PLAIN_ROUTE = re.compile(r"[A-Z]{1,12} /[\w./:@=+~,-]{0,199}", re.ASCII)


class UnmatchedCalls:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self._told: LRUCache[tuple[str, str], bool] = LRUCache(_MOST_REMEMBERED)
        self._lately: TTLCache[str | None, list[str]] = TTLCache(_MOST_REMEMBERED, _HOUR)

    def report(self, call: Call, decision: Decision, policy: Policy) -> None:
        if decision.verdict is not Verdict.DENY or not is_unmatched(decision, policy):
            return None
        key, agent = (call.tool, policy.hash if call.via.speaks_http else ""), call.agent
        if self._told.get(key):
            return None
        if len(lately := self._lately.setdefault(agent, [])) >= MOST_AN_HOUR:
            text = (
                f"{agent} has tried more tools that the policy does not know.\n"
                "`anchorgate policy replay` lists them."
            )
            return self._alerts.report("unmatched_call", text, agent, merge_for=_HOUR)
        self._told[key] = True
        lately.append(call.tool)
        route = f"{call.method} {call.path}" if call.via.speaks_http and call.path else ""
        name = repr(shortened(f"{call.tool} {route}".strip(), _LONGEST_QUOTE))
        text = f"{agent} was denied {name}, which the policy does not know."
        if command := _mending_command(call, route):
            text += f"\nIf the agent should have it, run `{command}`."
        self._alerts.report_once("unmatched_call", text, agent, about=repr(key))


def _mending_command(call: Call, route: str) -> str | None:
    server = server_of(call.tool)
    is_served = call.via.speaks_mcp or call.announces_mcp_call
    if is_served and call.tool.startswith(f"{server}."):
        return f"anchorgate policy suggest {server} --apply"
    if not _PLAIN_TOOL.fullmatch(call.tool):
        return None
    if not route or call.via.any_host:
        return f"anchorgate policy suggest --tool {call.tool} --apply"
    if _PLAIN_ROUTE.fullmatch(route):  # Naming the upstream binds its pack first, if there is one.
        return f"anchorgate policy suggest {call.tool} --tool {call.tool} --route '{route}' --apply"
    return None
